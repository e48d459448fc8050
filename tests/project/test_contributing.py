import re
from types import ModuleType

from harness import ROOT

from jupyter_arraymem import _commands
from jupyter_arraymem._views import answers


def test_the_command_on_the_contributors_page_works_as_printed(shell, monkeypatch):
    page = (ROOT / "docs" / "contributing.md").read_text("utf-8")
    words, command = re.findall(r"```py\n(.*?)```", page, re.S)
    exec(words, view := dict(vars(answers)))
    for name in ("Tally", "tally"):
        monkeypatch.setattr(answers, name, view[name], raising=False)
    module = ModuleType(_commands.__name__)
    module.__package__ = _commands.__name__
    exec(command, vars(module))
    monkeypatch.setitem(_commands.COMMANDS, "count", module.Count)

    shell.run("a = np.ones(100); b = jnp.ones(10)")
    assert shell.run("%live_arrays count") == "2 buffers: 840 B\n"
    assert shell.json("count jax") == {"buffers": 1, "nbytes": 40, "complete": True}
    assert "No array of 'x'" in shell.refuses("count x")
    assert "count [LIBRARY]" in shell.run("%live_arrays --help")

"""What happens after each cell, in a real kernel."""

import pytest
from harness import Kernel

pytestmark = [
    pytest.mark.oldest,
    pytest.mark.newest,
    pytest.mark.ipython8,
    pytest.mark.colab,
    pytest.mark.usefixtures("unhurried"),
]


def test_cells_ids_and_growth(kernel):
    kernel.run("log, host_log, weights = [], [], jnp.ones(50); first = jnp.ones(7)")
    before = kernel.buffer(7)
    for _ in range(4):
        kernel.run("log.append(jnp.ones(100)); host_log.append(np.ones(9)); weights = weights + 1")
    assert sorted(buffer["cell"] for buffer in kernel.buffers(100)) == [4, 5, 6, 7]
    assert kernel.buffer(7) == before
    history = kernel.json("history")
    assert {"name": "log", "nbytes": 1600} in history["growing"]
    assert {root["name"] for root in history["growing"]} <= {"log", "host_log"}
    assert [cell["cell"] for cell in history["cells"]] == list(range(1, 10))
    assert history["cells"][5]["nbytes"] >= 3 * 400 + 228
    assert "█" in kernel.run("%live_arrays history")
    kernel.run("del first; first = jnp.ones(7)")
    assert kernel.buffer(7)["id"] != before["id"]


def test_the_glance_after_a_cell_dates_and_counts_unlisted_arrays(shell):
    shell.run("def make(w):\n    class Net:\n        table = w\n    return Net()\nlog = []")
    shell.cells(*["log.append(make(np.ones(9)))"] * 3)
    history = shell.json("history")
    assert [cell["nbytes"] for cell in history["cells"][-4:]] == [0, 72, 144, 216]
    assert history["growing"] == [{"name": "log", "nbytes": 216}]
    assert [buffer["cell"] for buffer in shell.buffers(9)] == [3, 4, 5]


def test_the_notice_comes_once_at_the_del(kernel):
    kernel.run("%config ArrayMem.notice_threshold = '1MB'")
    assert kernel.cells("x = watch('a', jnp.ones(2**20))", "x") == ""
    assert kernel.run("del x") == (
        "Up to 4.0 MiB of arrays is held by Out[4] alone. Get it back: %live_arrays free\n"
    )
    assert kernel.cells("1", "jnp.ones(10)") == ""
    assert kernel.alive() == {"a"}
    assert kernel.cells("import json; json.kept = jnp.ones(2**20)", "json.kept") == ""
    kernel.run("%config ArrayMem.notice_threshold = None")
    assert kernel.run("jnp.ones(2**20)") == ""


def test_the_output_budget(kernel):
    kernel.cells("%config ArrayMem.output_budget = '1MB'", "x = watch('x', jnp.ones(10**6))", "x")
    assert kernel.cells("watch('a', jnp.ones(10**5))", "watch('b', np.ones(50_000))") == ""
    assert kernel.run("watch('c', jnp.ones(10**5))").startswith("Dropped Out[5] (391 KiB)")
    assert kernel.alive() == {"x", "b", "c"}
    assert "Dropped Out[9] " in kernel.run("watch('huge', jnp.ones(10**6))")
    assert kernel.sent("execute_result")
    assert kernel.alive() == {"x", "b", "c"}
    assert "Dropped Out[4] " in kernel.run("del x")
    assert kernel.alive() == {"b", "c"}
    assert kernel.cells("5", "print(_)") == "5\n"


def test_out_of_memory_help(kernel):
    kernel.cells("weights = jnp.ones(2**22)", "watch('a', jnp.ones(2**18))")
    printed = kernel.cells("jnp.outer(weights, weights).block_until_ready()  # raises")
    assert printed.startswith("Out of memory")
    assert "64.0 TiB" in printed.splitlines()[0]
    assert "so freeing cannot help" in printed
    assert "70368744177664" in kernel.value("str(sys.last_value)")
    wrapped = "try: np.ones(2**47)\nexcept MemoryError as e: raise KeyError(1) from e  # raises"
    assert "asking for 1.0 PiB" in kernel.cells(wrapped)
    assert kernel.cells("1 / 0  # raises") == ""
    assert kernel.cells("%config ArrayMem.explain_oom = False", wrapped) == ""
    assert kernel.alive() == {"a"}


def test_marks_and_diffs(kernel):
    kernel.cells("gone, moves = jnp.ones(1), jnp.ones(2)", "moves", "%live_arrays mark m")
    kernel.cells("%live_arrays save before.json", "%live_arrays --text")
    kernel.run("new = jnp.ones(3); del gone, moves")
    for since in ("m", "before.json", ""):
        changes = kernel.json(f"diff {since}")
        assert {kind: [b["paths"] for b in found] for kind, found in changes.items()} == {
            "new": [["new"]],
            "freed": [["gone"]],
            "moved": [["Out[3]"]],
            "were": [["moves", "Out[3]"]],
        }
    assert "gone" in kernel.run("%live_arrays show before.json --text")


def test_a_scope_puts_names_back_and_says_what_escaped(kernel):
    kernel.run("x, log = 1, []")
    printed = kernel.run(
        "%%live_arrays scope --keep kept\n"
        "x = watch('x', jnp.ones(256)); kept = watch('kept', jnp.ones(2))\n"
        "log.append(watch('logged', jnp.ones(3))); temporary = x\nx"
    )
    assert kernel.sent("execute_result")
    assert "freed 1.0 KiB in 1 buffer, and kept 8 B" in printed
    assert "user: log[0]" in printed
    assert kernel.alive() == {"kept", "logged"}
    kernel.cells("%%live_arrays scope\nx = watch('x', jnp.ones(4))\n1 / 0  # raises")
    assert len(kernel.sent("error")) == 1
    assert kernel.value("[x, 'temporary' in globals()]") == [1, False]
    assert "x" not in kernel.alive()


def test_a_failing_hook_warns_once_and_spares_the_cell(kernel):
    kernel.run("from jupyter_arraymem._tracking import timeline; timeline.CellLog.add = 42; 42")
    assert "stopped tracking" in kernel.stream("stderr")
    assert kernel.sent("execute_result")[0]["data"]["text/plain"] == "42"
    kernel.run("x = jnp.ones(3)")
    assert kernel.stream("stderr") == ""
    assert kernel.buffer(3)["cell"] is None


def test_settings_come_from_the_config_file():
    config = """
c.InteractiveShellApp.extensions = ['jupyter_arraymem']
c.ArrayMem.output_budget = 0
c.ArrayMem.track = False
c.ArrayMem.time_limit = 'soon'
"""
    with Kernel(load=False, config=config) as kernel:
        assert "Dropped" in kernel.cells("import numpy as np", "watch('a', np.ones(3))")
        assert not kernel.alive()
        assert kernel.json("history")["cells"] == []


@pytest.mark.parametrize(
    "setting",
    ["output_budget = 'lots'", "output_budget = -1", "notice_threshold = True", "time_limit = 0"],
)
def test_a_bad_setting_is_refused_when_it_is_set(shell, caplog, setting):
    [settings] = [c for c in shell.ipython.configurables if hasattr(c, "output_budget")]
    name = setting.split()[0]
    before = getattr(settings, name)
    shell.run(f"%config ArrayMem.{setting}")
    assert getattr(settings, name) == before
    assert name in caplog.text + shell.stderr

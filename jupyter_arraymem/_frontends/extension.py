"""Loading and unloading."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from .._heap.reserve import reserve
from .._hosts.ipython import shell_host
from .._questions.inspector import Inspector
from .magics import MAGIC, LiveArraysMagics
from .notebook import Notebook
from .settings import load_settings

# Keys in `shell.meta`, which IPython sets aside for extensions.
_NOTEBOOK = "arraymem_notebook"
_SETTINGS = "arraymem_settings"
_UNLOADED = "arraymem_unloaded"
"""The sidebar reads it, and does not load us again unasked."""


class _WithRoom:
    """IPython needs memory to show that there is none, and has no hook that comes before that."""

    def __init__(self, showtraceback: Callable[..., None]) -> None:
        self.__wrapped__ = showtraceback

    def __call__(self, *arguments: Any, **options: Any) -> None:
        reserve.spend()
        self.__wrapped__(*arguments, **options)


def load(shell: Any) -> None:
    unload(shell)
    shell.meta.pop(_UNLOADED, None)
    if _SETTINGS not in shell.meta:  # They outlast a reload.
        shell.meta[_SETTINGS] = load_settings(shell.config)
    notebook = shell.meta[_NOTEBOOK] = Notebook(shell, shell.meta[_SETTINGS])
    shell.configurables.append(notebook.settings)
    shell.register_magics(LiveArraysMagics(shell, notebook))
    for event, hook in notebook.hooks():
        shell.events.register(event, hook)
    shell.input_transformers_post.insert(0, notebook.watching.rewrite)
    shell.showtraceback = _WithRoom(shell.showtraceback)
    notebook.start()


def unload(shell: Any) -> None:
    notebook = shell.meta.pop(_NOTEBOOK, None)
    if notebook is None:
        return
    shell.meta[_UNLOADED] = True
    for event, hook in notebook.hooks():
        with suppress(ValueError):
            shell.events.unregister(event, hook)
    with suppress(ValueError):
        shell.input_transformers_post.remove(notebook.watching.rewrite)
    reserve.give_up()
    if type(shell.showtraceback) is _WithRoom:
        shell.showtraceback = shell.showtraceback.__wrapped__
    notebook.watching.forget()
    notebook.monitor.close()
    notebook.sidebars.close()
    notebook.widgets.close()
    manager = shell.magics_manager
    magics = manager.registry.pop(LiveArraysMagics.__name__, None)
    for kind in ("line", "cell"):
        manager.magics[kind].pop(MAGIC, None)
    shell.configurables[:] = [
        c for c in shell.configurables if c is not notebook.settings and c is not magics
    ]


def inspector_for(shell: Any) -> Inspector:
    """The Python API works in a shell whether or not the extension is loaded."""
    notebook: Notebook | None = shell.meta.get(_NOTEBOOK)
    return Inspector(lambda: shell_host(shell)) if notebook is None else notebook.inspector()

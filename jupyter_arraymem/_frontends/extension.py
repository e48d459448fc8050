"""Loading and unloading."""

from contextlib import suppress
from typing import Any

from .._hosts.ipython import shell_host
from .._questions.inspector import Inspector
from .magics import MAGIC, LiveArraysMagics
from .notebook import Notebook
from .settings import load_settings

# Keys in `shell.meta`, which IPython sets aside for extensions.
_NOTEBOOK = "arraymem_notebook"
_SETTINGS = "arraymem_settings"


def load(shell: Any) -> None:
    unload(shell)
    if _SETTINGS not in shell.meta:  # They outlast a reload.
        shell.meta[_SETTINGS] = load_settings(shell.config)
    notebook = shell.meta[_NOTEBOOK] = Notebook(shell, shell.meta[_SETTINGS])
    shell.configurables.append(notebook.settings)
    shell.register_magics(LiveArraysMagics(shell, notebook))
    for event, hook in notebook.hooks():
        shell.events.register(event, hook)
    notebook.sidebars.listen()
    notebook.tracker.start()


def unload(shell: Any) -> None:
    notebook = shell.meta.pop(_NOTEBOOK, None)
    if notebook is None:
        return
    for event, hook in notebook.hooks():
        with suppress(ValueError):
            shell.events.unregister(event, hook)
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

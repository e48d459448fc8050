"""This module loads the extension into a shell, wires its parts together, and unloads it."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from IPython.core.getipython import get_ipython

from .._commands import COMMANDS
from .._commands.base import Context, Notebook
from .._hosts.ipython import shell_host
from .._hosts.running import script_host
from .._model import codec
from .._model.errors import InputError
from .._process.reserve import reserve
from .._scan.analysis import Analysis
from .._scan.scanner import Scanner
from .._tracking.cells import Cells
from .._tracking.clock import Clock
from .._tracking.monitor import Monitor
from .._tracking.predecessor import Predecessor
from .._tracking.recorder import Recorder
from .._tracking.tracker import Tracker
from .._views.layout import Query
from .._views.page import Page
from .broadcaster import Broadcaster
from .comms import Sidebars, Widgets
from .magics import MAGIC, LiveArraysMagics
from .requests import Requests, screen
from .settings import ArrayMem, load_settings

# Keys in `shell.meta`, which IPython sets aside for extensions.
_EXTENSION = "arraymem_notebook"
_SETTINGS = "arraymem_settings"
_UNLOADED = "arraymem_unloaded"
"""The sidebar reads it, and does not load us again unasked."""
_FOR_THE_MONITOR = ["memory_guard", "track"]


class Extension:
    """This is all of the extension's state in one shell."""

    def __init__(self, shell: Any, settings: ArrayMem) -> None:
        self._shell, self._settings = shell, settings
        cells = self._cells = Cells(shell)
        self.clock, self.monitor = Clock(shell, cells), Monitor(shell, settings)
        tracker = self.tracker = Tracker(shell, settings, cells, self.monitor)
        broadcaster = Broadcaster(self.clock, self.monitor, tracker.log, settings)
        predecessor = self._predecessor = Predecessor(shell, settings)
        recorder = self._recorder = Recorder(shell, settings, cells, self.clock, tracker.log)
        requests = Requests(shell, tracker, self.clock, predecessor, broadcaster.announce)
        self.widgets, self.sidebars = Widgets(shell, requests), Sidebars(shell, requests)
        broadcaster.audiences += [self.sidebars, self.widgets]
        cells.on_begin += [recorder.begin, broadcaster.begin, self.monitor.begin]
        cells.on_end += [tracker.end, recorder.end, predecessor.tell]
        self.monitor.on_reading.append(recorder.on_reading)
        cells.after_code += [self.clock.note_cell, lambda _: broadcaster.announce()]
        widget = None if getattr(shell, "kernel", None) is None else self._prepare_widget
        notebook = Notebook(
            tracker.scanner, shell, settings, cells, self.monitor, tracker, predecessor, widget
        )
        self._magics = LiveArraysMagics(notebook)
        self._hooks = {"pre_run_cell": cells.pre_run_cell, "post_run_cell": cells.post_run_cell}

    def install(self) -> None:
        shell = self._shell
        shell.configurables.append(self._settings)
        shell.register_magics(self._magics)
        for event, hook in self._hooks.items():
            shell.events.register(event, hook)
        shell.input_transformers_post.insert(0, self._magics.rewrite)
        shell.showtraceback = _WithRoom(shell.showtraceback)
        self._settings.observe(self.monitor.apply_settings, _FOR_THE_MONITOR)
        self._settings.observe(self._recorder.apply_settings, "record")
        self._recorder.start()
        self.sidebars.listen()
        self.tracker.start()
        if (loading := shell.displayhook.exec_result) is not None and not loading.info.silent:
            self._cells.pre_run_cell(loading.info)
            self._predecessor.tell()

    def remove(self) -> None:
        shell, ours = self._shell, (id(self._settings), id(self._magics))
        for event, hook in self._hooks.items():
            with suppress(ValueError):
                shell.events.unregister(event, hook)
        with suppress(ValueError):
            shell.input_transformers_post.remove(self._magics.rewrite)
        with suppress(ValueError):
            self._settings.unobserve(self.monitor.apply_settings, _FOR_THE_MONITOR)
            self._settings.unobserve(self._recorder.apply_settings, "record")
        reserve.give_up()
        if type(shell.showtraceback) is _WithRoom:
            shell.showtraceback = shell.showtraceback.__wrapped__
        for part in (self.monitor, self._recorder, self.sidebars, self.widgets):
            part.close()
        shell.magics_manager.registry.pop(LiveArraysMagics.__name__, None)
        for kind in ("line", "cell"):
            shell.magics_manager.magics[kind].pop(MAGIC, None)
        shell.configurables[:] = [each for each in shell.configurables if id(each) not in ours]

    def _prepare_widget(self, scan: Analysis, query: Query, static: Page) -> Callable[[], None]:
        shown, run = screen(scan, query, self.tracker.log, self.clock), self.monitor.run
        # If nothing follows in its cell, the figures will still be current once that has ended.
        if run and run.is_at_a_question(-1) and self._settings.output_budget is None:
            shown = replace(shown, moment=replace(shown.moment, revision=shown.moment.revision + 1))
        return partial(self.widgets.show, static, query, shown)


class _WithRoom:
    """This spends the reserve before IPython shows an error, since no hook comes that early."""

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
    shell.meta[_EXTENSION] = Extension(shell, shell.meta[_SETTINGS])
    shell.meta[_EXTENSION].install()


def unload(shell: Any) -> None:
    if (extension := shell.meta.pop(_EXTENSION, None)) is not None:
        shell.meta[_UNLOADED] = True
        extension.remove()


def scanner_for(shell: Any) -> Scanner:
    """Returns a scanner for a shell, whether or not it has loaded the extension."""
    extension: Extension | None = shell.meta.get(_EXTENSION)
    return Scanner(lambda: shell_host(shell)) if extension is None else extension.tracker.scanner()


def answer(name: str, request: str, time_limit: float) -> str:
    """Runs a command on an engine of a cluster. Only JSON text crosses the wire."""
    scanner = Scanner(script_host) if (shell := get_ipython()) is None else scanner_for(shell)
    scanner.time_limit = time_limit
    try:
        command: Any = codec.decode(json.loads(request), COMMANDS[name])
        return json.dumps(command.on_an_engine(Context(lambda: scanner)))
    except InputError as error:
        return json.dumps({"error": str(error)})

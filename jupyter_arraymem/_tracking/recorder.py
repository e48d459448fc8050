"""The recorder keeps this kernel's record up to date, for whoever comes after it."""

import atexit
import os
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psutil

from .._model.block import HOST
from .._model.errors import logged
from .._model.kernels import Held, Record
from .._model.sizes import SIZEABLE
from .._model.text import short_path, shortened
from .._process import gauges, kernels, limits
from .._process.record_files import RecordFile
from .cells import Cell, Cells, is_main_shell
from .clock import Clock
from .monitor import Settings
from .readings import HighWaterMark, RunningCell
from .timeline import CellLog

_MOST_READINGS, _MOST_ROOTS = 60, 5
_LONGEST_NAME, _LONGEST_PATH = 40, 250
"""So that a record fits its line, whatever the characters are."""
_FOR_A_CHANGE, _AT_THE_LATEST, _FOR_THE_LIMITS = 0.25, 1.0, 3.0
"""The most seconds until a new line or size is written, until any write, and between two
readings of the limits."""


def this_kernel(shell: Any) -> Record | None:
    """Returns a new record. A shell in a terminal has none, since nothing would follow it."""
    file = getattr(getattr(getattr(shell, "kernel", None), "parent", None), "connection_file", None)
    if type(file) is not str:
        return None
    process, of_vs_code = psutil.Process(), shell.user_ns.get("__vsc_ipynb_file__")
    notebook = of_vs_code if type(of_vs_code) is str else kernels.notebook_of(process)
    notebook, connection = notebook and shortened(notebook, _LONGEST_PATH), os.path.basename(file)
    started = kernels.start_of(process)
    return Record(socket.gethostname(), process.pid, started, notebook, connection[-100:])


class Recorder:
    """This writes the record as each cell begins and ends, and when a reading has news."""

    def __init__(
        self, shell: Any, settings: Settings, cells: Cells, clock: Clock, log: CellLog
    ) -> None:
        self._shell, self._settings, self._cells, self._log = shell, settings, cells, log
        self._clock = clock
        self._record: Record | None = None
        self._file: RecordFile | None = None
        self._workers = 0
        """Their bytes at the last reading of this cell."""
        self._limits_due = self._written_at = self._began_at = 0.0
        self._lock, self._process = threading.RLock(), os.getpid()

    def start(self) -> None:
        atexit.register(self._remove)
        # A kernel that is told to shut down in the middle of a cell is killed soon after.
        self._shell.observe(self._on_exit, "exit_now")
        self.apply_settings()

    def close(self) -> None:
        atexit.unregister(self._remove)
        with suppress(ValueError):
            self._shell.unobserve(self._on_exit, "exit_now")
        self._remove()

    def apply_settings(self, change: object = None) -> None:
        if not self._settings.record:
            self._remove()
        elif self._file is None:
            with logged("Starting the record"):
                if (record := this_kernel(self._shell)) is not None:
                    record.written = record.since = time.time()
                    self._read_the_limits(record, gauges.resident_bytes() or 0)
                    self._record, self._file = record, RecordFile.create(record)
                    cell = self._cells.current
                    self.begin(cell) if cell.info else self.end(cell, None)

    def begin(self, cell: Cell) -> None:
        def change(record: Record) -> None:
            cell_id, self._workers = getattr(cell.info, "cell_id", None), 0
            record.cell = self._clock.now().cell if cell.info.store_history else None
            record.cell_id = cell_id[:64] if type(cell_id) is str and cell_id.isascii() else ""
            self._begin_anew(record, is_running=True)

        if self._follows_this_cell:
            self._write(change)

    def end(self, cell: Cell, result: object) -> None:
        def change(record: Record) -> None:
            record.roots_cell, sizes = (
                self._log.largest if self._settings.track else (None, Counter())
            )
            largest = sizes.most_common(_MOST_ROOTS)
            record.roots = tuple(Held(short_path(n, _LONGEST_NAME), size) for n, size in largest)
            record.cell, record.cell_id = None, ""  # A subshell's may run on.
            self._begin_anew(record, is_running=self._cells.others_are_running)

        if self._follows_this_cell:
            self._write(change)

    def on_reading(self, run: RunningCell, line: int | None) -> None:
        """Runs on the sampler's thread."""
        record, mark = self._record, run.marks.get(HOST)
        if self._file is None or record is None or mark is None:
            return
        now, self._workers = mark.latest, mark.latest.workers

        def change(record: Record) -> None:
            if record.is_running and run.started >= self._began_at:
                record.line, record.workers = line, now.workers
                record.resident = now.in_use - now.workers
                reading = int(1000 * (time.perf_counter() - self._began_at)), now.in_use
                record.readings = (*_thinned(record.readings or ((0, mark.first.in_use),)), reading)
                if time.perf_counter() >= self._limits_due:
                    self._read_the_limits(record, now.in_use)

        if self._has_news(record, mark, line):
            self._write(change)

    @property
    def _follows_this_cell(self) -> bool:
        """A record has one cell: the main shell's, or a subshell's that runs alone."""
        return is_main_shell() or not self._cells.others_are_running

    def _has_news(self, record: Record, mark: HighWaterMark, line: int | None) -> bool:
        used, since = mark.latest.in_use, time.perf_counter() - self._written_at
        has_moved = abs(used - (record.resident or 0) - record.workers) >= max(SIZEABLE, used // 50)
        if has_moved and used >= mark.most:
            return True
        # Early in a cell, each change is worth a write. In a loop, there is one at every reading.
        patience = min(self._written_at - self._began_at, _FOR_A_CHANGE)
        has_changed = has_moved or line not in (None, record.line)
        return since >= (patience if has_changed else _AT_THE_LATEST)

    def _begin_anew(self, record: Record, *, is_running: bool) -> None:
        record.is_running, record.since, record.line = is_running, time.time(), None
        record.resident, record.workers = gauges.resident_bytes(), self._workers
        record.readings = ()
        record.kills, self._began_at = limits.kills(), time.perf_counter()

    def _read_the_limits(self, record: Record, used: int) -> None:
        self._limits_due, in_force = time.perf_counter() + _FOR_THE_LIMITS, limits.in_force()
        record.limit = lowest.size if (lowest := limits.lowest(in_force)) else None
        record.ceiling = min((used + each.left for each in in_force), default=None)
        record.kills = limits.kills()

    def _write(self, change: Callable[[Record], None]) -> None:
        if self._file is not None and self._process == os.getpid():
            with self._lock, logged("Writing the record"):
                if (file := self._file) is not None and (record := self._record) is not None:
                    change(record)
                    record.written, self._written_at = time.time(), time.perf_counter()
                    file.write(record)

    def _on_exit(self, change: Any) -> None:
        if change["new"]:
            self._remove()

    def _remove(self) -> None:
        file, self._file = self._file, None
        if file is not None:
            file.remove()


def _thinned(readings: tuple[tuple[int, int], ...]) -> tuple[tuple[int, int], ...]:
    """Makes room for one more. The first and the latest stay, and the others even out in time."""
    if len(readings) < _MOST_READINGS:
        return readings
    older = range(1, _MOST_READINGS * 2 // 3)
    closest = min(older, key=lambda n: readings[n + 1][0] - readings[n - 1][0])
    return readings[:closest] + readings[closest + 1 :]

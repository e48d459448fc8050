"""One running cell, and its readings so far."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from time import perf_counter
from typing import NamedTuple

from .._heap import stacks
from .._hosts.errand import Errand
from .._hosts.lines import Lines
from .._libraries.internal_parts import DeferredReading
from .._model.block import HOST, Counters
from .._model.sizes import SIZEABLE
from .._process import malloc
from .._scan import counters
from .cells import is_main_shell
from .readings import HighWaterMark


class _Sent(NamedTuple):
    """The readings that the cell's thread has been asked for, by library."""

    errands: dict[str, tuple[Errand, DeferredReading]]
    line: int | None


class RunningCell:
    def __init__(self, lines: Lines) -> None:
        self.lines = lines
        self.thread, self.is_on_main = threading.get_ident(), is_main_shell()
        self.started = perf_counter()
        self.marks: dict[str, HighWaterMark] = {}
        self._read_at: dict[str, float] = {}
        self._unread: frozenset[str] | None = None
        """The libraries that have not been read in this cell. None stands for all."""
        self._sent: _Sent | None = None
        self.devices_due = self.devices_cost = 0.0
        self.wait = 0.0
        self.stopped_at: list[int | None] = []
        """The line of each error that the guard has raised in it."""
        self.lock = threading.RLock()
        """Held for a look, during which the sampler must not read the host."""

    def line(self) -> int | None:
        return self.lines.current(stacks.positions(self.thread))

    def is_at_a_question(self, statement: int) -> bool:
        """Tells whether it is at its first (0) or last (-1) statement, and that is our magic."""
        line = self.line()
        return (
            line is not None
            and line == self.lines.statements[statement]
            and self.lines.is_a_question(line)
        )

    def age(self, device: str) -> float:
        """The seconds since its latest reading."""
        return perf_counter() - self._read_at.get(device, self.started)

    def note(self, readings: Mapping[str, Counters], line: int | None) -> None:
        for device, reading in readings.items():
            if device not in self.marks:
                # If its libraries were read before it turned up, it began with nothing.
                were_read = self._unread is not None and self._unread.isdisjoint(reading.libraries)
                first = Counters(0, None, {}) if were_read and device != HOST else reading
                self.marks[device] = HighWaterMark(device, first)
            self.marks[device].note(reading, line)
            self._read_at[device] = perf_counter()

    def note_devices(self, now: counters.Allocators, line: int | None) -> None:
        self.note(now.counters(), line)
        self._unread = now.unread if self._unread is None else self._unread & now.unread

    def ask_its_thread(self, now: counters.Allocators) -> None:
        """For the readings that are safe only there. Only the main thread can be asked."""
        can_be_asked = self._sent is None and self.thread == threading.main_thread().ident
        if can_be_asked and (wanted := dict(counters.for_the_cells_thread(now))):
            line = self.line()
            self._sent = _Sent({name: (Errand(c.calls), c) for name, c in wanted.items()}, line)

    def with_its_answers(self, now: counters.Allocators) -> counters.Allocators:
        """Notes them, if they have come."""
        if (sent := self._sent) is None or any(e.answers is None for e, _ in sent.errands.values()):
            return now
        answers = {name: calls.levels(e.answers or []) for name, (e, calls) in sent.errands.items()}
        self._sent, now = None, now.updated(answers)
        found = now.counters().items()
        self.note({d: own for d, own in found if answers.keys() & own.libraries}, sent.line)
        return now

    def read_the_host(self, line: int | None) -> int | None:
        with self.lock:
            reading = counters.of_the_host()
            self.note({HOST: reading} if reading else {}, line)
            return reading.in_use if reading else None

    @contextmanager
    def not_counted(self) -> Iterator[None]:
        """For our own work, whose memory is neither the cell's peak nor a cause to stop it."""
        with self.lock:
            before = self.read_the_host(self.line())
            try:
                yield
            finally:
                if before is not None and (after := counters.of_the_host()) is not None:
                    if after.in_use - before > SIZEABLE:
                        malloc.trim()
                    self.marks[HOST].pass_over(counters.of_the_host() or after)

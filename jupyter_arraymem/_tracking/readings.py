"""These classes keep the readings of a running cell, and work its peaks out from them."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from itertools import zip_longest
from time import perf_counter

from .._heap import stacks
from .._hosts.lines import Lines
from .._hosts.pending_calls import Errand
from .._libraries.internal_parts import DeferredReading
from .._model.block import HOST, Counters
from .._model.peaks import Peak
from .._model.sizes import LARGE, NOTABLE, SIZEABLE
from .._process import malloc
from .._process.workers import meter
from .._scan import counters
from .cells import is_main_shell

_MOST_POINTS = 120


class HighWaterMark:
    """This follows one device through one cell, from its readings to its peak."""

    def __init__(self, device: str, first: Counters) -> None:
        self._device, self.first, self.latest = device, first, first
        self._most = self._most_with_a_line = first.in_use
        self._line: int | None = None
        self._last_line: int | None = None
        self._last_rise = self._workers_at_most = 0

    @property
    def most(self) -> int:
        return self._most

    @property
    def is_rising(self) -> bool:
        return self._last_rise > 0

    def note(self, reading: Counters, line: int | None) -> None:
        # An allocator's own peak belongs to this cell only if it has moved.
        moved = (n for name, n in reading.peaks.items() if n != self.latest.peaks.get(name, 0))
        throughout = min(reading.workers, self.latest.workers)
        highest = max([reading.in_use, *(n + throughout for n in moved)])
        if highest > self._most:
            self._workers_at_most = reading.workers if highest == reading.in_use else throughout
        self._most, self.latest = max(self._most, highest), reading
        if (rise := highest - self._most_with_a_line) >= NOTABLE:
            blamed = self._blame(line, rise, has_passed=highest - reading.in_use > rise // 2)
            if blamed is not None or 4 * rise > highest - self.first.in_use:
                self._line = blamed
            self._most_with_a_line = highest
        self._last_line, self._last_rise = line, rise if rise >= NOTABLE else 0

    def add_workers(self, nbytes: int) -> None:
        """Counts workers as having been there from the cell's start."""
        self.first, self.latest = (
            each._replace(in_use=each.in_use + nbytes, workers=nbytes)
            for each in (self.first, self.latest)
        )
        self._most, self._workers_at_most = self._most + nbytes, nbytes
        self._most_with_a_line += nbytes

    def pass_over(self, reading: Counters) -> None:
        """What has happened since the last reading was not the cell's doing."""
        if reading.peaks != self.latest.peaks:
            self.first = self.first._replace(peaks=reading.peaks)
        self.latest = reading

    def peak(self, now: Counters | None, cell: int | None) -> Peak:
        """Returns the peak so far. It changes nothing, since the sampler may be at work."""
        mark = copy(self)
        if now is not None:
            mark.note(now, None)
        first, last = self.first, mark.latest
        has_risen = any(n > first.peaks.get(name, 0) for name, n in last.peaks.items())
        is_exact = now is not None and has_risen and len(last.libraries) <= 1
        is_exact &= not (mark._workers_at_most or last.workers)
        return Peak(
            self._device, mark._most, not is_exact, first.in_use, last.in_use, last.limit, cell,
            mark._line, None, mark._workers_at_most, last.workers,
        )  # fmt: skip

    def _blame(self, line: int | None, rise: int, *, has_passed: bool) -> int | None:
        """The rise came between the last reading and this one, which may be at another line."""
        if line == self._last_line:
            return line
        if self.is_rising and (line is None or has_passed or rise <= 2 * self._last_rise):
            return self._last_line  # The end of a rise that was under way.
        return None if has_passed else line


class Curves:
    """This is memory over time. Each point is its stretch's highest, so that no spike is lost."""

    def __init__(self) -> None:
        self.points: dict[str, list[int]] = {}
        self._latest: dict[str, int] = {}
        self._stretch = 0.02

    @property
    def up_to_now(self) -> dict[str, list[int]]:
        return {device: [*self.points[device], now] for device, now in self._latest.copy().items()}

    def add(self, seconds: float, in_use: Mapping[str, int]) -> None:
        while seconds >= _MOST_POINTS * self._stretch:
            self._stretch *= 2
            self.points = {
                device: list(map(max, zip_longest(own[::2], own[1::2], fillvalue=0)))
                for device, own in self.points.items()
            }
        position = int(seconds / self._stretch)
        for device, nbytes in in_use.items():
            own = self.points.setdefault(device, [])
            own += [own[-1] if own else nbytes] * (position - len(own))
            own[position:] = [max([nbytes, *own[position:]])]
            self._latest[device] = nbytes


class RunningCell:
    """This is one running cell, with its readings so far."""

    def __init__(self, lines: Lines) -> None:
        self.lines = lines
        self.thread, self.is_on_main = threading.get_ident(), is_main_shell()
        self.started = perf_counter()
        self.marks: dict[str, HighWaterMark] = {}
        self._read_at: dict[str, float] = {}
        self._unread: frozenset[str] | None = None
        """The libraries that have not been read in this cell. None stands for all."""
        self._sent: dict[str, tuple[Errand, DeferredReading]] = {}
        """The readings that its thread has been asked for, by library."""
        self._sent_at_line: int | None = None
        self.devices_due = self.devices_cost = 0.0
        self.wait = 0.0
        self._counts_workers = self.has_workers = False
        self.stopped_at: list[int | None] = []
        """The line of each error that the guard has raised in it."""
        self.lock = threading.RLock()
        """Held for a scan, during which the sampler must not read the host."""

    def line(self) -> int | None:
        return self.lines.current(stacks.positions(self.thread))

    def is_at_a_question(self, statement: int) -> bool:
        """Tells whether it is at its first (0) or last (-1) statement, and that is our magic."""
        line = self.line()
        if line is None or line != self.lines.statements[statement]:
            return False
        return self.lines.is_a_question(line)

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
        """Asks for the readings that are safe only there. Only the main thread can be asked."""
        can_be_asked = not self._sent and self.is_on_main
        if can_be_asked and (wanted := dict(counters.for_the_cells_thread(now))):
            self._sent_at_line = self.line()
            self._sent = {name: (Errand(c.calls), c) for name, c in wanted.items()}

    def with_its_answers(self, now: counters.Allocators) -> counters.Allocators:
        """Adds and notes the readings that its thread was asked for, if they have come."""
        if not (sent := self._sent) or any(e.answers is None for e, _ in sent.values()):
            return now
        answers = {name: calls.levels(e.answers or []) for name, (e, calls) in sent.items()}
        line, self._sent, now = self._sent_at_line, {}, now.updated(answers)
        found = now.counters().items()
        self.note({d: own for d, own in found if answers.keys() & own.libraries}, line)
        return now

    def count_workers(self) -> None:
        """Counts them from now on. The sampler asks, so that a short cell pays nothing for them."""
        with self.lock:
            if not self._counts_workers and HOST in self.marks:
                self.marks[HOST].add_workers(meter.recent())
                self._counts_workers = True

    def host_now(self) -> Counters | None:
        if not self._counts_workers:
            return counters.of_the_host()
        reading, most = counters.of_the_host(meter.recent()), self.marks[HOST].most
        # The workers may have ended since, and handed their results over.
        if reading and reading.workers and reading.in_use > most + max(LARGE, most // 50):
            return counters.of_the_host(meter.now())
        return reading

    def read_the_host(self, line: int | None) -> int | None:
        with self.lock:
            reading = self.host_now()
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
                if before is not None and (after := self.host_now()) is not None:
                    if after.in_use - before > SIZEABLE:
                        malloc.trim()
                    self.marks[HOST].pass_over(self.host_now() or after)

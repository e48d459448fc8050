"""One running cell, and its readings so far."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from time import perf_counter

from .._heap import stacks
from .._hosts.lines import Lines
from .._model.block import HOST, Counters
from .._process import malloc
from .._questions import counters
from .._watch.climb import Climb
from .cells import is_main_shell

_WORTH_A_TRIM = 16 * 2**20


class Run:
    def __init__(self, lines: Lines) -> None:
        self.lines = lines
        self.thread, self.is_on_main = threading.get_ident(), is_main_shell()
        self.started = perf_counter()
        self.climbs: dict[str, Climb] = {}
        self.knows_devices = False
        """Whether the devices were read once. One that turns up later began with nothing."""
        self.devices_due = 0.0
        self.wait = 0.0
        self.was_stopped = False
        self.lock = threading.RLock()
        """Held for a look, during which the sampler must not read the host."""

    def line(self) -> int | None:
        return self.lines.current(stacks.positions(self.thread))

    def note(self, readings: Mapping[str, Counters], line: int | None) -> None:
        for device, reading in readings.items():
            if device not in self.climbs:
                is_new = device != HOST and self.knows_devices
                self.climbs[device] = Climb(device, Counters(0, None, {}) if is_new else reading)
            self.climbs[device].note(reading, line)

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
                    if after.in_use - before > _WORTH_A_TRIM:
                        malloc.trim()
                    self.climbs[HOST].pass_over(counters.of_the_host() or after)

"""A tally follows allocations as they come and go, and remembers those of the highest moment."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from threading import RLock
from typing import NamedTuple

from .breakdown import AtPeak, LiveAllocation

Describe = Callable[[], Iterable[LiveAllocation]]
"""It is called only for what is alive at the peak, so it may be slow."""


class _Entry(NamedTuple):
    """This is some memory, with its place in the order of allocation."""

    serial: int
    nbytes: int
    describe: Describe


class _Device:
    """This is the tally of one device. Each step takes constant time."""

    def __init__(self) -> None:
        self.level = self.most = self.serial = self.serial_at_peak = 0
        self.alive: dict[Hashable, _Entry] = {}
        self.gone_since_the_peak: list[_Entry] = []

    def add(self, key: Hashable, nbytes: int, describe: Describe) -> None:
        self.remove(key)
        self.serial += 1
        self.alive[key] = _Entry(self.serial, nbytes, describe)
        self.level += nbytes
        if self.level > self.most:
            self.most, self.serial_at_peak, self.gone_since_the_peak = self.level, self.serial, []

    def remove(self, key: Hashable) -> None:
        if (entry := self.alive.pop(key, None)) is not None:
            self.level -= entry.nbytes
            if entry.serial <= self.serial_at_peak:
                self.gone_since_the_peak.append(entry)

    def at_the_peak(self) -> list[_Entry]:
        older = (entry for entry in self.alive.values() if entry.serial <= self.serial_at_peak)
        return [*older, *self.gone_since_the_peak]


class Tally:
    """This is the tally of every device, which all libraries write to, from any thread."""

    def __init__(self) -> None:
        self._devices = defaultdict[str, _Device](_Device)
        self._lock = RLock()
        self._removed = deque[tuple[str, Hashable]]()
        self._floors: dict[str, int] = {}
        self.refusal: AtPeak | None = None
        """What was alive at the latest request that failed, with that request."""

    def add(self, device: str, key: Hashable, nbytes: int, describe: Describe) -> None:
        """Adds memory, in place of any that has the same key."""
        with self._lock:
            self._catch_up()
            self._devices[device].add(key, nbytes, describe)

    def remove(self, device: str, key: Hashable) -> None:
        """Only takes note, since a finaliser may call it in the middle of any other step."""
        self._removed.append((device, key))

    def reached(self, device: str, nbytes: int) -> None:
        """Notes a level at which the allocations were not seen."""
        self._floors[device] = max(nbytes, self._floors.get(device, 0))

    def refuse(self, request: AtPeak) -> None:
        now = self.now(request.device)
        nbytes, allocations = now.nbytes + request.nbytes, [*now.allocations, *request.allocations]
        self.refusal = AtPeak(request.device, nbytes, allocations)

    def level(self, device: str) -> int:
        with self._lock:
            self._catch_up()
            return self._devices[device].level

    def now(self, device: str) -> AtPeak:
        with self._lock:
            return _described(device, self.level(device), self._devices[device].alive.values())

    def peak(self, device: str) -> AtPeak:
        with self._lock:
            return _described(
                device, self.highs().get(device, 0), self._devices[device].at_the_peak()
            )

    def highs(self) -> dict[str, int]:
        """Returns the peak of each device that has been used."""
        with self._lock:
            most = {name: device.most for name, device in self._devices.items() if device.most}
            return most | {name: n for name, n in self._floors.items() if n > most.get(name, 0)}

    def _catch_up(self) -> None:
        while self._removed:
            device, key = self._removed.popleft()
            self._devices[device].remove(key)


def _described(device: str, nbytes: int, entries: Iterable[_Entry]) -> AtPeak:
    return AtPeak(device, nbytes, [each for entry in list(entries) for each in entry.describe()])

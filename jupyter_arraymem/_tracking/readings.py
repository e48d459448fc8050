"""Follows one device through one cell, from its readings to its peak."""

from collections.abc import Mapping
from copy import copy
from itertools import zip_longest

from .._model.block import Counters
from .._model.peaks import Peak
from .._model.sizes import NOTABLE

_MOST_POINTS = 120


class HighWaterMark:
    def __init__(self, device: str, first: Counters) -> None:
        self._device, self.first, self.latest = device, first, first
        self._most = self._most_with_a_line = first.in_use
        self._line: int | None = None
        self._last_line: int | None = None
        self._last_rise = 0

    @property
    def is_rising(self) -> bool:
        return self._last_rise > 0

    def note(self, reading: Counters, line: int | None) -> None:
        # An allocator's own peak belongs to this cell only if it has moved.
        moved = (n for name, n in reading.peaks.items() if n != self.latest.peaks.get(name, 0))
        highest = max([reading.in_use, *moved])
        self._most, self.latest = max(self._most, highest), reading
        if (rise := highest - self._most_with_a_line) >= NOTABLE:
            blamed = self._blame(line, rise, has_passed=highest - reading.in_use > rise // 2)
            if blamed is not None or 4 * rise > highest - self.first.in_use:
                self._line = blamed
            self._most_with_a_line = highest
        self._last_line, self._last_rise = line, rise if rise >= NOTABLE else 0

    def pass_over(self, reading: Counters) -> None:
        """What has happened since the last reading was not the cell's doing."""
        if reading.peaks != self.latest.peaks:
            self.first = self.first._replace(peaks=reading.peaks)
        self.latest = reading

    def peak(self, now: Counters | None, cell: int | None) -> Peak:
        """It changes nothing, since the sampler may be taking a reading meanwhile."""
        mark = copy(self)
        if now is not None:
            mark.note(now, None)
        first, last = self.first, mark.latest
        has_risen = any(n > first.peaks.get(name, 0) for name, n in last.peaks.items())
        is_exact = now is not None and has_risen and len(last.libraries) <= 1
        return Peak(
            self._device, mark._most, not is_exact, first.in_use, last.in_use, last.limit, cell,
            mark._line,
        )  # fmt: skip

    def _blame(self, line: int | None, rise: int, *, has_passed: bool) -> int | None:
        """The rise came between the last reading and this one, which may be at another line."""
        if line == self._last_line:
            return line
        if self.is_rising and (line is None or has_passed or rise <= 2 * self._last_rise):
            return self._last_line  # The end of a rise that was under way.
        return None if has_passed else line


class Curves:
    """A point is the highest reading of its stretch of time, so that no spike is lost."""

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

"""A cell's memory over time, in a bounded number of points."""

from collections.abc import Mapping
from itertools import zip_longest

_MOST_POINTS = 120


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

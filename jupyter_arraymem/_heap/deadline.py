"""The time limit of one analysis."""

from collections.abc import Iterable
from itertools import chain, compress, repeat, takewhile
from time import perf_counter
from typing import TypeVar

_BETWEEN_CHECKS = 16_384

_T = TypeVar("_T")


class OutOfTimeError(Exception):
    """Stops a walk. Whoever started it keeps what was found so far."""


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._start = perf_counter()
        self._seconds = seconds
        self.allow(1.0)

    def allow(self, share: float) -> None:
        """Let the work from here on run until `share` of the time is used."""
        self._end = self._start + self._seconds * share

    def check(self) -> None:
        if perf_counter() > self._end:
            raise OutOfTimeError

    def cut_short(self, items: Iterable[_T]) -> Iterable[_T]:
        """`items` until time is up, for a loop that must stay in C. Call `check` after it."""
        ticks = takewhile(self._end.__ge__, iter(perf_counter, None))
        return compress(items, chain.from_iterable(map(repeat, ticks, repeat(_BETWEEN_CHECKS))))

"""Decides when a piece of work after a cell is cheap enough not to be felt."""

from collections.abc import Callable
from time import thread_time
from typing import TypeVar

_SHARE_OF_A_CELL = 0.02
_PER_CELL = 0.0002
_MOST_SAVED = 0.03

_T = TypeVar("_T")


class Allowance:
    """Earns a share of each cell's time, and spends it when it covers the work's last cost."""

    def __init__(self, always_affordable: float = 0.003) -> None:
        self._always_affordable = always_affordable
        self._credit = _MOST_SAVED
        self._cost = 0.0

    def earn(self, cell_seconds: float, *, names_changed: bool) -> None:
        self._credit = min(self._credit + _PER_CELL, _MOST_SAVED) + cell_seconds * _SHARE_OF_A_CELL
        if names_changed:  # What made the work slow may be gone, and this is when leaks begin.
            self._credit = max(self._credit, _MOST_SAVED)
            self._cost *= 0.8

    @property
    def affordable(self) -> bool:
        return self._cost <= max(self._credit, self._always_affordable)

    def spend(self, work: Callable[[float], _T | None]) -> _T | None:
        """`work` takes a time limit, and returns None if that was not enough."""
        start = thread_time()
        result = work(2 * max(self._credit, _MOST_SAVED))
        spent = thread_time() - start
        self._cost = spent if result is not None else 4 * spent
        if spent > self._always_affordable:
            self._credit = max(self._credit - spent, 0)
        return result

"""Work that nobody has asked for starts only if it is foreseen to be small."""

from collections.abc import Callable
from functools import partial
from time import perf_counter, thread_time
from typing import TypeVar

from .._heap.deadline import Limits

_FREE_SECONDS, _UNFELT_SECONDS = 0.007, 0.04
"""What any cell may pay, and what one may pay while there is time saved."""
_SHARE_OF_THE_TIME, _MOST_SAVED = 0.02, 0.3
_SHARE_OF_THE_MEMORY = 1 / 16
_BYTES_PER_OBJECT, _SECONDS_PER_OBJECT = 150, 2e-7
"""About the most memory that a capture takes for an object, and the least time."""
_FADING = 0.8

_T = TypeVar("_T")


class Allowance:
    """This is the time and the memory that a scan after a cell may take.

    A share of all time is saved up for it, and a long cell allows that share of its own. A scan is
    foreseen to cost what it last did. In case that is wrong, it also has limits at which it stops.
    """

    def __init__(self) -> None:
        self._saved, self._allowed = _MOST_SAVED, _UNFELT_SECONDS
        self._memory: int | None = None
        self._since = perf_counter()
        self._foreseen: dict[str, float] = {}

    def renew(self, cell_seconds: float, memory: int | None) -> None:
        """After a cell. `memory` is what the process has, or what it could take if that is less."""
        elapsed, self._since = perf_counter() - self._since, perf_counter()
        self._saved = min(self._saved + elapsed * _SHARE_OF_THE_TIME, _MOST_SAVED)
        unfelt = min(_FREE_SECONDS + self._saved, _UNFELT_SECONDS)
        self._allowed, self._memory = max(unfelt, cell_seconds * _SHARE_OF_THE_TIME), memory
        # What made a scan too dear may be gone, so in time it is tried again.
        for scan, cost in self._foreseen.items():
            self._foreseen[scan] = min(cost, max(cost * _FADING, _UNFELT_SECONDS))

    def allows(self, scan: str) -> bool:
        return self._foreseen.get(scan, 0.0) <= self._allowed

    def attempt(self, scan: str, work: Callable[[Limits], _T | None]) -> _T | None:
        """None if it is left out, or if `work` returns None because it came to its limits."""
        if not self.allows(scan):
            return None
        result, spent = self._spend(partial(work, self.limits()))
        self._foreseen[scan] = spent if result is not None else 2 * max(spent, _UNFELT_SECONDS)
        return result

    def resume(self, scan: str, work: Callable[[Limits], tuple[_T | None, float]]) -> _T | None:
        """For work that goes on next time from where it stops.

        It also returns the seconds that it takes with nothing to catch up on, which are foreseen.
        """
        if not self.allows(scan):
            return None
        (result, self._foreseen[scan]), _ = self._spend(partial(work, Limits(2 * self._allowed)))
        return result

    def _spend(self, work: Callable[[], _T]) -> tuple[_T, float]:
        start = thread_time()
        result, spent = work(), thread_time() - start
        self._saved = max(self._saved - max(spent - _FREE_SECONDS, 0), 0)
        return result, spent

    def limits(self) -> Limits:
        seconds = 2 * max(self._allowed, _UNFELT_SECONDS)
        objects = seconds / _SECONDS_PER_OBJECT
        if self._memory is not None:
            objects = min(objects, self._memory * _SHARE_OF_THE_MEMORY / _BYTES_PER_OBJECT)
        return Limits(seconds, int(objects))

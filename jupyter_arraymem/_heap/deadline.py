"""A scan's time limit is in this thread's CPU time, so that a busy machine changes no answer."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from time import thread_time
from typing import NamedTuple, TypeVar

_T = TypeVar("_T")


class Limits(NamedTuple):
    """These bound the time and the memory of one scan."""

    seconds: float
    objects: int = 2**28
    """The most that a capture may record, which bounds its memory."""


class Deadline:
    """Past the deadline, or past so many objects, work stops with a TimeoutError."""

    def __init__(self, seconds: float, most_objects: int = Limits(0).objects) -> None:
        self.most_objects = most_objects
        self._start = thread_time()
        self._seconds = seconds
        self.allow(1.0)

    def allow(self, share: float) -> None:
        """Let the work from here on run until `share` of the time is used."""
        end = self._end = self._start + self._seconds * share
        self.in_time: Callable[[], bool] = map(end.__gt__, iter(thread_time, None)).__next__
        """Runs no bytecode, so the capture can ask it without letting another thread in."""

    def allow_of_the_rest(self, share: float) -> None:
        """Let the work from here on take `share` of the time that is left in all."""
        used = min(self.spent / self._seconds, 1.0) if self._seconds else 1.0
        self.allow(used + share * (1 - used))

    @property
    def spent(self) -> float:
        return thread_time() - self._start

    @property
    def left(self) -> float:
        return self._end - thread_time()

    def check(self) -> None:
        if not self.in_time():
            raise TimeoutError

    def batches(self, items: Iterable[_T], size: int = 1024) -> Iterator[list[_T]]:
        """`items` a few at a time, with a check after each full batch."""
        remaining = iter(items)
        while batch := list(islice(remaining, size)):
            yield batch
            if len(batch) == size:
                self.check()

    def each(self, items: Iterable[_T], between_checks: int = 256) -> Iterator[_T]:
        for batch in self.batches(items, between_checks):
            yield from batch

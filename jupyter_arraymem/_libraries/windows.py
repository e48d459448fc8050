"""The bytes that a view shows, and whether two views show any of the same."""

import math
import sys
from collections.abc import Iterable, Iterator
from types import SimpleNamespace
from typing import NamedTuple, TypeVar

_T = TypeVar("_T")
_MOST_WORK = 10_000
"""NumPy's exact test can take exponential time. Past this, two views count as overlapping."""


class Window(NamedTuple):
    """The layout of one view in its buffer. Strides are in bytes."""

    owner: object
    """The array that claims the buffer."""
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    itemsize: int

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.itemsize

    @property
    def bounds(self) -> range:
        """The addresses from its first byte to its last."""
        if not self.nbytes:
            return range(0)
        reach = [(n - 1) * stride for n, stride in zip(self.shape, self.strides, strict=True)]
        below, above = sum(r for r in reach if r < 0), sum(r for r in reach if r > 0)
        return range(self.address + below, self.address + above + self.itemsize)

    @property
    def repeats(self) -> bool:
        """Whether it may show a byte twice, as a broadcast or a sliding window does."""
        reach = self.itemsize
        for stride, length in sorted(zip(map(abs, self.strides), self.shape, strict=True)):
            if length > 1 and stride < reach:
                return bool(self.nbytes)
            reach += (length - 1) * stride
        return False


def neighbours(views: Iterable[tuple[_T, Window]]) -> Iterator[tuple[_T, _T, bool]]:
    """Yields each pair of views on one buffer whose bounds meet, and whether they overlap."""
    earlier: list[tuple[_T, Window, range]] = []
    bounded = [(name, window, window.bounds) for name, window in views if window.nbytes]
    for name, window, bounds in sorted(bounded, key=lambda view: view[2].start):
        earlier = [view for view in earlier if view[2].stop > bounds.start]
        yield from ((other, name, _overlap(window, second)) for other, second, _ in earlier)
        earlier.append((name, window, bounds))


def _overlap(*pair: Window) -> bool:
    """Asks NumPy, about arrays with the same layouts. It reads none of their memory."""
    if (numpy := sys.modules.get("numpy")) is None:
        return True
    layouts = (
        {
            "version": 3,
            "data": (window.address, True),
            "shape": window.shape,
            "strides": window.strides,
            "typestr": f"|V{window.itemsize}",
        }
        for window in pair
    )
    arrays = (numpy.asarray(SimpleNamespace(__array_interface__=each)) for each in layouts)
    return bool(numpy.may_share_memory(*arrays, _MOST_WORK))

"""A window is the bytes that a view shows. This module tells whether two show any of the same."""

import math
import sys
from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import NamedTuple

_MOST_WORK = 10_000
"""NumPy's exact test can take exponential time. Past this, two views count as overlapping."""


class Window(NamedTuple):
    """This is the layout of one view in its buffer. Strides are in bytes."""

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
    def is_row_major(self) -> bool:
        """Whether its items lie in the order that a plain copy gives them."""
        steps = [abs(step) for n, step in zip(self.shape, self.strides, strict=True) if n > 1]
        return steps == sorted(steps, reverse=True)

    @property
    def repeats(self) -> bool:
        """Whether it may show a byte twice, as a broadcast or a sliding window does."""
        reach = self.itemsize
        for stride, length in sorted(zip(map(abs, self.strides), self.shape, strict=True)):
            if length > 1 and stride < reach:
                return bool(self.nbytes)
            reach += (length - 1) * stride
        return False


def neighbours(windows: Sequence[Window]) -> Iterator[tuple[int, int, bool]]:
    """Yields the positions of each two views on a buffer that may overlap, and whether they do."""
    spans = {n: window.bounds for n, window in enumerate(windows) if window.nbytes}
    if len(spans) == len(windows) > 1:
        spans = _within_a_row(windows) or spans
    earlier: list[int] = []
    for n in sorted(spans, key=lambda n: spans[n].start):
        earlier = [m for m in earlier if spans[m].stop > spans[n].start]
        yield from ((m, n, _overlap(windows[m], windows[n])) for m in earlier)
        earlier.append(n)


def _within_a_row(windows: Sequence[Window]) -> dict[int, range] | None:
    """Returns each view's bounds in one row, if they are columns of the same rows.

    The whole bounds of columns all meet, so every pair of them would have to be tested.
    """
    bounds = [window.bounds for window in windows]
    first, row = min(b.start for b in bounds), max(map(abs, windows[0].strides), default=0)
    if max(b.start for b in bounds) >= min(b.stop for b in bounds) or not row:
        return None
    found = {}
    for n, window in enumerate(windows):
        lengths = zip(window.shape, window.strides, strict=True)
        in_one_row = window._replace(shape=tuple(k if step % row else 1 for k, step in lengths))
        start = (in_one_row.bounds.start - first) % row
        found[n] = range(start, start + len(in_one_row.bounds))
    return found if all(span.stop <= row for span in found.values()) else None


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

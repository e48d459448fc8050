"""These are the changes that a library knows how to make, from which remedies are put together.

A copy keeps every value only if its *window*, the bytes that its view shows, overlaps no other.
"""

import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import SimpleNamespace
from typing import Literal, NamedTuple, get_args

_MOST_WORK = 10_000
"""NumPy's exact test can take exponential time. Past this, two views count as overlapping."""
LossKind = Literal[
    "host copy",
    "copy",
    "dtype",
    "detach",
    "caches",
    "gradients",
    "holder",
    "stale",
    "state",
    "part",
    "entry",
    "contents",
]
LOSS_KINDS: tuple[LossKind, ...] = get_args(LossKind)
"""The least loss comes first."""
Cut = tuple[object, object]
"""An object, and one that it no longer holds afterwards."""
Steps = tuple[str, ...]
"""An expression for an object: its start, and each step."""
Code = tuple[str | Steps, ...]
"""Source text in pieces. Its expressions stay apart, so that like statements can share a loop."""


class Window(NamedTuple):
    """This is the layout of one view in its buffer. Strides are in bytes."""

    owner: object
    """The array that claims the buffer."""
    address: int
    """0 if nothing can be written through it, so that its place does not matter."""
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
    spans = {
        n: window.bounds for n, window in enumerate(windows) if window.nbytes and window.address
    }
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


class Afresh:
    """These are objects that are too many to list before they are needed."""

    def __init__(self, listing: Callable[[], Iterable[object]]) -> None:
        self._listing = listing

    def __iter__(self) -> Iterator[object]:
        return iter(self._listing())


class Rewrite(NamedTuple):
    """A rewrite keeps a value without the memory behind it, in a new object or in place."""

    kind: LossKind
    loses: str
    suffix: str = ""
    """With it, an expression for the value gives the new object.

    If it has `<it>` for the value, it is that whole expression. `<module NAME>` names a module.
    """
    in_place: str = ""
    """With it, the expression is a statement that changes the value itself.

    It may have several, one in a line, which can run in any order. Each has `<it>` for the value.
    """
    cuts: Sequence[Cut] = ()
    """What the value no longer holds, either way."""
    windows: Sequence[Window] = ()
    """The memory that is copied. With none, the new object takes as much as the old one."""
    keeps: Iterable[object] = ()
    """What the new object shares with the old."""
    carried: Sequence[tuple[str, str]] = ()
    """The step to each thing that is assigned from the old object, and a suffix for its value."""
    then: str = ""
    """With it, the new object's name is a statement that makes it like the old one."""
    obstacle: str = ""
    """If it is set, there is no such way, and this clause says why."""
    made: int = 0
    """The bytes of the new object's arrays, where it has no windows and is of another size."""


class Call(NamedTuple):
    """A call is a statement that changes an object in place. In `loses`, `<it>` is its name."""

    kind: LossKind
    loses: str
    suffix: str
    cuts: Sequence[Cut]
    module: str = ""
    """If it is set, `suffix` follows this module's name and not the object's."""


class Slot(NamedTuple):
    """A key, index or attribute whose value code can change, with no other effect."""

    step: str
    child: object
    can_delete: bool = False
    """Whether `del` moves no other entry, and uncovers no default. If not, None takes its place."""
    can_set: bool = True
    setter: str = ""
    """The method that sets it, if assignment does not."""
    is_frozen: bool = False
    """Whether its holder has to be built anew for that."""
    is_the_librarys: bool = False
    """Whether it is a part of a library's object, which goes only if the user names it."""
    references: int = 1
    """How many the holder has to the child for this one slot."""
    also_loses: str = ""
    """What else changes if it is deleted."""
    also_cuts: Sequence[Cut] = ()
    """The other references that go then, such as a cache's."""


def view_copy(suffix: str, windows: Sequence[Window]) -> Rewrite:
    """Describes the copy of a small view, which lets the larger array go."""
    if any(window.repeats for window in windows):
        return no_copy("some of its items are one and the same memory")
    return Rewrite("copy", "its link to the larger array", suffix, windows=windows)


def frozen_window(owner: object, nbytes: int) -> Window:
    """Describes so many bytes that an immutable array shows of its buffers."""
    return Window(owner, 0, (nbytes,), (1,), 1)


def array_copy(window: Window) -> Rewrite:
    """Describes the copy of a small view in NumPy's manner, with its axes in the same order."""
    return view_copy(".copy()" if window.is_row_major else ".copy(order='K')", [window])


def no_copy(obstacle: str) -> Rewrite:
    """Describes a small view that cannot be copied."""
    return Rewrite("copy", "", obstacle=obstacle)

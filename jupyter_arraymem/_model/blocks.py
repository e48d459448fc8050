"""This module keeps many blocks as columns of integers, and sums them with no object for each.

A notebook may have millions of arrays that do nothing but own one stretch of host memory, and an
object for each would take more than the arrays do.
"""

from array import array
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from heapq import nlargest
from itertools import chain, compress, count, groupby, islice, repeat, tee
from operator import add, attrgetter, not_, sub
from typing import NamedTuple

from .basics import size_of, summed
from .block import HOST, Allocation, Block

_AT_ONCE = 2**16
_WORTH_A_TALLY = 32

_serial_of: Callable[[Block], int] = attrgetter("serial")


class ArrayKind(NamedTuple):
    """This is all that many plain arrays can have in common."""

    library: str
    shape: tuple[int, ...]
    dtype: str
    nbytes: int


class Owners:
    """These are plain arrays. Each is a row: the same position in every column."""

    def __init__(self) -> None:
        self.kinds: list[ArrayKind] = []
        self.kind_of = array("i")
        """The position of each one's kind."""
        self.addresses = array("Q")
        """Of the Python objects."""
        self.starts = array("Q")
        """Of their memory."""

    def __len__(self) -> int:
        return len(self.addresses)


class KnownOwners(Owners):
    """These have identities, and come oldest first. Rows are added, and never moved."""

    def __init__(self) -> None:
        super().__init__()
        self.sizes: list[int] = []
        """The bytes of each kind."""
        self.serials = array("I")
        """It is widened when they no longer fit."""
        self.cells = array("i")
        """0 stands for an unknown one."""


class BlockTable(dict[int, Block]):
    """This gives the block of a row, and makes it when it is first asked for."""

    def __init__(self, owners: KnownOwners) -> None:
        self.owners = owners
        self.rows: dict[Block, int] = {}
        """Of the blocks that have been made."""

    def __missing__(self, row: int) -> Block:
        block = self[row] = block_of(self.owners, row)
        self.rows[block] = row
        return block


def block_of(owners: KnownOwners, row: int) -> Block:
    """A new object for the array in `row`."""
    library, shape, dtype, nbytes = owners.kinds[owners.kind_of[row]]
    allocation = Allocation(None, HOST, owners.starts[row], nbytes, shape, dtype)
    return Block(library, allocation, owners.cells[row] or None, owners.serials[row])


def _stand_in(kind: ArrayKind) -> Block:
    """A block that stands for any array of that kind. It has no address, cell or id of its own."""
    allocation = Allocation(None, HOST, None, kind.nbytes, kind.shape, kind.dtype)
    return Block(kind.library, allocation, None, serial=-1)


_NO_TABLE = BlockTable(KnownOwners())


class Blocks:
    """These are some blocks that are objects, and then some that are rows, in rising order.

    Going through it makes an object of every row. Its other methods make only what they return.
    """

    __slots__ = ("_tally", "objects", "rows", "table")

    def __init__(
        self, objects: list[Block], rows: Sequence[int] = (), table: BlockTable = _NO_TABLE
    ) -> None:
        self.objects, self.rows, self.table = objects, rows, table
        self._tally: Mapping[int, int] | None = None

    def __len__(self) -> int:
        return len(self.objects) + len(self.rows)

    def __iter__(self) -> Iterator[Block]:
        return chain(self.objects, map(self.table.__getitem__, self.rows))

    def at(self, positions: list[int]) -> list[Block]:
        """Returns the blocks at some positions, which are in rising order."""
        before = bisect_left(positions, length := len(self.objects))
        rows = map(self.rows.__getitem__, map(sub, positions[before:], repeat(length)))
        objects = map(self.objects.__getitem__, positions[:before])
        return [*objects, *map(self.table.__getitem__, rows)]

    @property
    def nbytes(self) -> int:
        in_objects, sizes = sum(map(size_of, self.objects)), self.table.owners.sizes
        if len(self.rows) < _WORTH_A_TALLY:
            return in_objects + sum(self._row_sizes()) if self.rows else in_objects
        return in_objects + sum(sizes[kind] * times for kind, times in self._by_kind().items())

    def by_library_and_device(self) -> Counter[tuple[str, str]]:
        """The bytes that each library has on each device."""
        runs = groupby(self.objects, attrgetter("library", "device"))
        sizes = summed((key, sum(map(size_of, run))) for key, run in runs)
        for number, times in self._by_kind().items():
            kind = self.table.owners.kinds[number]
            sizes[kind.library, HOST] += times * kind.nbytes
        return sizes

    def row_spans(self) -> Iterator[tuple[int, int]]:
        """Of each row, the first address of its memory and the one past the last."""
        starts = list(map(self.table.owners.starts.__getitem__, self.rows))
        return zip(starts, map(add, starts, self._row_sizes()), strict=True)

    def cells(self) -> set[int | None]:
        """The cells that made them. None stands for an unknown one."""
        of_rows = set(map(self.table.owners.cells.__getitem__, self.rows))
        return {*map(attrgetter("cell"), self.objects), *(cell or None for cell in of_rows)}

    def largest(self, most: int) -> list[Block]:
        """The largest first, and of equals the oldest."""
        kinds = self._by_kind().items() if len(self.rows) > most else ()
        sizes = summed((self.table.owners.sizes[kind], times) for kind, times in kinds)
        rows = self._first_rows(most, self._row_sizes(), sizes)
        return nlargest(most, self._oldest_first(rows), size_of)

    def latest(self, most: int) -> list[Block]:
        """Those of the latest cell first, and of equals the oldest."""
        cells = partial(map, self.table.owners.cells.__getitem__, self.rows)
        rows = self._first_rows(most, cells(), Counter(cells()))
        return nlargest(most, self._oldest_first(rows), lambda block: block.cell or 0)

    def oldest_first(self) -> list[Block]:
        return self._oldest_first(self.rows)

    def select(self, flags: Iterable[object]) -> "Blocks":
        """Those whose flag is true."""
        remaining = iter(flags)
        objects = list(compress(self.objects, islice(remaining, len(self.objects))))
        return Blocks(objects, array("i", compress(self.rows, remaining)), self.table)

    def with_objects(self, objects: list[Block]) -> "Blocks":
        """The same rows, beside other objects."""
        blocks = Blocks(objects, self.rows, self.table)
        blocks._tally = self._tally
        return blocks

    def distinct(self) -> "Blocks":
        return self.with_objects(list(dict.fromkeys(self.objects)))

    def where(self, test: Callable[[Block], object]) -> "Blocks":
        """Those that pass a test of their library, device, shape, dtype or size."""
        passes = {kind: test(_stand_in(self.table.owners.kinds[kind])) for kind in self._by_kind()}
        objects = list(filter(test, self.objects))
        if all(passes.values()) or not any(passes.values()):
            return self.with_objects(objects) if any(passes.values()) else Blocks(objects)
        rows = compress(self.rows, map(passes.__getitem__, self._kinds()))
        return Blocks(objects, array("i", rows), self.table)

    def positions_of(self, wanted: Collection[Block]) -> list[int]:
        """Returns where those in `wanted` stand, in rising order. It is asked what it contains."""
        found = list(compress(count(), map(wanted.__contains__, self.objects)))
        if not (made := self.table.rows):
            return found
        for row in sorted(map(made.__getitem__, filter(made.__contains__, wanted))):
            if (place := bisect_left(self.rows, row)) < len(self.rows) and self.rows[place] == row:
                found.append(len(self.objects) + place)
        return found

    def row_with_id(self, text: str) -> Block | None:
        """Finds the block with that id, among those that are rows."""
        serial = int(text[1:]) if text[1:].isdecimal() and len(text) < 20 else 0
        place = _place(self.rows, self.table.owners.serials, serial)
        block = None if place is None else self.table[self.rows[place]]
        return block if block and block.id == text else None

    def without(self, others: "Blocks") -> "Blocks":
        """Those that are not among `others`, which may be of another scan."""
        of_objects, theirs = set(map(_serial_of, others.objects)), others.table.owners.serials
        objects = [
            block
            for block in self.objects
            if block.serial not in of_objects
            and not (others.rows and _place(others.rows, theirs, block.serial) is not None)
        ]
        if not (others and self.rows):
            return self.with_objects(objects)
        ours, rows = self.table.owners.serials, array("i")
        for start in range(0, len(self.rows), _AT_ONCE):
            some = self.rows[start : start + _AT_ONCE]
            first = bisect_left(others.rows, ours[some[0]], key=theirs.__getitem__)
            end = bisect_right(others.rows, ours[some[-1]], key=theirs.__getitem__)
            if ours is theirs and compact(some) == compact(others.rows[first:end]):
                continue
            taken = of_objects.union(map(theirs.__getitem__, others.rows[first:end]))
            are_taken = map(taken.__contains__, map(ours.__getitem__, some))
            rows.extend(compress(some, map(not_, are_taken)))
        return Blocks(objects, rows, self.table)

    def within(self, others: "Blocks") -> "Blocks":
        """Those that are among `others` too."""
        return self.without(self.without(others))

    def besides(self, others: "Blocks") -> "Blocks":
        """These, and those of `others` that are not among them. Both are of one scan."""
        return joined([self, others.without(self)])

    def _by_kind(self) -> Mapping[int, int]:
        """How many rows each kind has."""
        if self._tally is None and self.rows:
            self._tally = Counter(self._kinds())
        return self._tally or {}

    def _kinds(self) -> Iterator[int]:
        kinds, rows = self.table.owners.kind_of, self.rows
        if isinstance(rows, range):
            return iter(kinds[rows.start : rows.stop])
        return map(kinds.__getitem__, rows)

    def _row_sizes(self) -> Iterator[int]:
        return map(self.table.owners.sizes.__getitem__, self._kinds())

    def _first_rows(self, most: int, keys: Iterable[int], wanted: Counter[int]) -> Sequence[int]:
        """So many rows with the highest keys, the earlier of equals. `wanted` counts the keys."""
        if len(self.rows) <= most:
            return self.rows
        left = most
        for key in sorted(wanted, reverse=True):
            wanted[key], left = min(wanted[key], left), max(left - wanted[key], 0)
        wanted, (first, second), found = +wanted, tee(keys), list[int]()
        candidates = compress(zip(self.rows, first, strict=True), map(wanted.__contains__, second))
        for row, key in islice(candidates, most):
            found.append(row)
            wanted[key] -= 1
            if not wanted[key]:
                del wanted[key]
        return found

    def _oldest_first(self, rows: Sequence[int]) -> list[Block]:
        return sorted(chain(self.objects, map(self.table.__getitem__, rows)), key=_serial_of)


def _place(rows: Sequence[int], serials: Sequence[int], serial: int) -> int | None:
    place = bisect_left(rows, serial, key=serials.__getitem__)
    return place if place < len(rows) and serials[rows[place]] == serial else None


def compact(rows: Sequence[int]) -> Sequence[int]:
    """Rising rows with no gap, as the arrays of one list usually are, need no memory."""
    return range(rows[0], rows[-1] + 1) if rows and rows[-1] - rows[0] < len(rows) else rows


def joined(parts: Iterable[Blocks]) -> Blocks:
    """All the blocks of `parts`, which are of one scan and have none in common."""
    objects: list[Block] = []
    with_rows: list[Blocks] = []
    for part in parts:
        objects += part.objects
        if part.rows:
            with_rows.append(part)
    if not with_rows:
        return Blocks(objects)
    *others, longest = sorted(with_rows, key=lambda part: len(part.rows))
    if not others:
        return longest.with_objects(objects)
    rows, done = array("i"), 0
    # One part is often nearly all, and sorting it would make an object of each of its numbers.
    for row in sorted(chain.from_iterable(part.rows for part in others)):
        place = bisect_left(longest.rows, row, done)
        rows.extend(longest.rows[done:place])
        rows.append(row)
        done = place
    rows.extend(longest.rows[done:])
    return Blocks(objects, compact(rows), longest.table)


def summable(parts: Iterable[Blocks]) -> list[Blocks]:
    """The same blocks in few collections. One with many rows stays, with what it has counted."""
    large, small = list[Blocks](), list[Blocks]()
    for part in parts:
        (small if len(part.rows) < _WORTH_A_TALLY else large).append(part)
    return [*large, joined(small)]

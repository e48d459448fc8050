"""This weighs objects for the capture in Python: in its second pass, and leaves and keys after.

Unlike the C, it gives no node to a shared leaf, which so counts in the total and under no root.
"""

import ctypes
import sys
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, compress, count, repeat
from operator import call, not_, or_, setitem, sub
from typing import Any

from . import static
from .atomic import LISTED, Action, later
from .capture import SIZED, Items
from .deadline import Deadline
from .referents import class_addresses, living_items

_LARGE = 2**14
_HEADER = 16
_COLLECTED, _MANAGED_DICT = 1 << 14, 1 << 4
_GROWING_LEAVES = {id(str): str.__sizeof__, id(int): int.__sizeof__}
_flags_of = vars(type)["__flags__"].__get__


class SizeCounter:
    """This adds up the size of each object in one pass."""

    def __init__(self, leaves: Iterable[type], deadline: Deadline) -> None:
        self._deadline = deadline
        self._leaf_classes = frozenset(map(id, leaves))
        self._size_method = {
            id(cls): static.class_attribute(base, "__sizeof__")
            for base in sorted(SIZED[1:], key=lambda base: len(base.__mro__))
            for cls in static.subclasses(base)
        }
        self._has_more = {id(cls) for cls in (*static.subclasses(dict), Items)}
        self._own, self._lengths, self._flags, self._places = (list[int]() for _ in range(4))
        self._leaves, self._holders = list[Any](), list[Any]()
        self._shared: dict[int, int] = {}

    @property
    def shared_bytes(self) -> int:
        return sum(self._shared.values())

    def let_go(self) -> None:
        self._leaves.clear()
        self._holders.clear()

    def note_rows(
        self, rows: list[Any], children: list[Any], are_nodes: list[bool]
    ) -> list[Action]:
        return [
            later(self._lengths.extend, later(map, len, rows)),
            later(self._leaves.extend, later(compress, children, later(map, not_, are_nodes))),
        ]

    def note_objects(self, batch: list[Any], classes: list[int]) -> list[Action]:
        has_more = later(map, self._has_more.__contains__, classes)
        places = later(count, later(len, self._own))
        return [
            later(self._places.extend, later(compress, places, has_more)),
            later(self._holders.extend, later(compress, batch, has_more)),
            later(self._own.extend, self._sizes_of(batch, classes)),
            later(self._flags.extend, later(map, _flags_of, later(map, type, batch))),
        ]  # fmt: skip

    def sizes(self, edge_ends: Sequence[int]) -> "array[int]":
        """Of the nodes that the last pass recorded."""
        ends = list(map(sub, accumulate(self._lengths), edge_ends))
        so_far = list(map(self._weigh_leaves().__getitem__, [0, *ends]))
        facts = zip(self._own, self._flags, self._lengths, so_far, so_far[1:], strict=False)
        sizes = [
            (own + (_HEADER if flags & _COLLECTED else 0) + 15 & ~15) + after - before
            + (2 * _HEADER + 16 * (shown // 2) if flags & _MANAGED_DICT else 0)
            for own, flags, shown, before, after in self._deadline.each(facts, 8192)
        ]  # fmt: skip
        ends.clear()
        for place, holder in self._deadline.each(zip(self._places, self._holders, strict=True)):
            self._leaves += _unshown(holder, self._lengths[place])
            ends.append(len(self._leaves))
        so_far = list(map(self._weigh_leaves().__getitem__, [0, *ends]))
        for place, before, after in zip(self._places, so_far, so_far[1:], strict=False):
            sizes[place] += after - before
        return array("q", sizes)

    def _weigh_leaves(self) -> list[int]:
        """The running total of the leaves that have one holder. The others count as shared."""
        leaves, totals = self._leaves, [0]
        are_sole = list(map((LISTED + 1).__eq__, map(sys.getrefcount, leaves)))
        others = list(compress(leaves, map(not_, are_sole)))
        shared = dict(zip(map(id, others), others, strict=True))
        self._shared.update(zip(shared, self._rounded(list(shared.values())), strict=True))
        totals += accumulate(self._rounded(list(compress(leaves, are_sole))))
        leaves.clear()
        return list(map(totals.__getitem__, accumulate(are_sole, initial=0)))

    def _rounded(self, objects: list[Any]) -> Iterator[int]:
        """An object that is no leaf has a node, and so weighs nothing here."""
        for batch in self._deadline.batches(objects, 8192):
            classes = list(map(id, map(type, batch)))
            sizes = next(self._sizes_of(batch, classes))
            are_leaves = map(self._leaf_classes.__contains__, classes)
            yield from [
                size + 15 & ~15 if is_leaf else 0
                for size, is_leaf in zip(sizes, are_leaves, strict=True)
            ]

    def _sizes_of(self, objects: list[Any], classes: Any) -> Action:
        methods = later(map, self._size_method.get, classes, repeat(object.__sizeof__))
        return later(map, call, methods, objects)


def large_leaves(starts: list[Any], are_nodes: list[bool]) -> list[Action]:
    """Steps that make a node of a start that is a long string or a huge number."""
    methods = later(map, _GROWING_LEAVES.get, class_addresses(starts), repeat(object.__sizeof__))
    are_large = later(map, _LARGE.__le__, later(map, call, methods, starts))
    either = later(list, later(map, or_, are_nodes, are_large))
    return [later(setitem, are_nodes, slice(None), either)]


def _unshown(holder: Any, shown: int) -> Sequence[Any]:
    """What the collector leaves out: the items of an array, and keys that are all strings."""
    if type(holder) is Items:
        pointers = (ctypes.c_void_p * holder.length).from_address(holder.address)
        return living_items(memoryview(pointers))
    return list(dict.keys(holder)) if shown < 2 * dict.__len__(holder) else ()

"""Gives each block the identity that lasts while it lives: its id, its cell, its known extent.

Nothing here decides where an analysis looks, or who holds what.
"""

import weakref
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import chain, compress, count, islice, repeat
from operator import attrgetter, call, is_, lt
from typing import Any, Literal

from .._heap.deadline import Deadline
from .._model.block import Allocation, Block, Whole

_MOST_MISSING = 10_000

Blocks = tuple[Block, ...]
Reach = Literal["history", "notebook", "heap"]
"""How far a capture goes. Short of the heap, whatever something else holds too stays `unknown`."""


class Listed:
    """The arrays of a library that lists them, oldest first. Each is described only once.

    An array is known by its weak reference. Python has one plain weak reference per object, and
    we keep it, so its address cannot be used again as the array's own can.
    """

    def __init__(self, library: str) -> None:
        self._library = library
        self.refs: list[weakref.ref[Any]] = []
        self.blocks: list[Any] = []
        """Each array's blocks; None until it has been described."""
        self._unfinished: set[int] = set()
        self._sharded: dict[int, Blocks] = {}

    def update(self, arrays: Sequence[Any]) -> list[int] | None:
        """The positions of the arrays to describe; None if nothing has changed."""
        is_same = len(arrays) == len(self.refs) and all(map(is_, map(call, self.refs), arrays))
        if is_same and not self._unfinished:
            return None
        refs = list(map(weakref.ref, arrays))
        keys = list(map(id, refs))
        known = dict(zip(map(id, self.refs), self.blocks, strict=True))
        blocks = list(map(known.get, keys))
        unfinished = self._unfinished.intersection(keys) if self._unfinished else set()
        unfinished.update(compress(keys, map(is_, blocks, repeat(None))))
        self._part_the_orphaned_shards(keys)
        self.refs, self.blocks, self._unfinished = refs, blocks, unfinished
        return list(compress(count(), map(unfinished.__contains__, keys))) if unfinished else []

    def describe(self, position: int, allocations: list[Allocation], cell: int | None) -> None:
        key, blocks = id(self.refs[position]), self.blocks[position]
        if blocks and len(blocks) == len(allocations):  # It was pending.
            for block, allocation in zip(blocks, allocations, strict=True):
                block.nbytes = max(block.nbytes, allocation.nbytes)  # Now with its padding.
                block.place(allocation.address)
        else:
            blocks = tuple([Block(self._library, allocation, cell) for allocation in allocations])
            if allocations and (shape := allocations[0].whole_shape) is not None:
                self._sharded[key], whole = blocks, Whole(shape)
                for block in blocks:
                    block.whole = whole
            self.blocks[position] = blocks
        if not (allocations and allocations[0].pending):
            self._unfinished.discard(key)

    def all_blocks(self) -> Iterable[Block]:
        return chain.from_iterable(filter(None, self.blocks))

    def replace(self, survivors: Mapping[Block, Block]) -> None:
        for position, blocks in enumerate(self.blocks):
            if blocks and not survivors.keys().isdisjoint(blocks):
                blocks = tuple(dict.fromkeys(survivors.get(block, block) for block in blocks))
                self.blocks[position] = blocks
                if (key := id(self.refs[position])) in self._sharded:
                    self._sharded[key] = blocks

    def _part_the_orphaned_shards(self, alive: list[int]) -> None:
        """A shard that outlives its array is a buffer of its own."""
        dead = self._sharded.keys() - alive if self._sharded else ()
        if orphans := {block for key in dead for block in self._sharded.pop(key)}:
            for block in orphans.difference(*self._sharded.values()):
                block.whole = None


class Unlisted:
    """The allocations of a library that keeps no list, by the keys that its adapter gives them."""

    def __init__(self, library: str) -> None:
        self._library = library
        self._known: dict[Hashable, Block] = {}
        self.met: dict[Hashable, Block] = {}
        """By the latest capture."""
        self._in_notebook: set[Hashable] = set()
        self._missing: dict[Hashable, Block] = {}
        """They left the notebook: dead, or in a library. One that is back there is a new array."""
        self.new: list[Block] = []

    def begin(self) -> None:
        self.met, self.new = {}, []

    def recall(self, keys: list[Hashable]) -> list[Block | None]:
        """The known blocks that no other array could describe better."""
        blocks = [b if b and b.is_settled else None for b in map(self._known.get, keys)]
        self.met.update(zip(compress(keys, blocks), filter(None, blocks), strict=True))
        return blocks

    def identify(self, allocation: Allocation, is_whole: bool) -> Block:
        key = allocation.key
        block = self.met.get(key) or self._known.get(key)
        block = block or (self._missing.get(key) if is_whole else None)
        if block is None or not block.take(self._library, allocation):
            return self.renew(allocation)
        self.met[key] = block
        return block

    def renew(self, allocation: Allocation) -> Block:
        """A new block, whatever its key stood for before."""
        self.new.append(block := Block(self._library, allocation, None))
        self.met[allocation.key] = block
        return block

    def end(self, reach: Reach) -> None:
        """Forget the keys that would have been met, since their addresses may be used again."""
        if reach == "heap":
            self._known, self._missing = self.met, {}
            return
        if reach == "notebook":
            for key in self._in_notebook.difference(self.met):
                if (block := self._known.pop(key, None)) and len(self._missing) < _MOST_MISSING:
                    self._missing[key] = block
            self._in_notebook.clear()
        self._in_notebook.update(self.met)
        self._known.update(self.met)

    def replace(self, survivors: Mapping[Block, Block]) -> None:
        for blocks in (self.met, self._known, self._missing):
            blocks.update({key: survivors[b] for key, b in blocks.items() if b in survivors})


class Ledger:
    def __init__(self) -> None:
        self.listed: dict[str, Listed] = {}
        self.unlisted: dict[str, Unlisted] = {}
        self.listed_bytes: int | None = None
        """None once the listed arrays have changed."""

    def listed_blocks(self) -> list[Block]:
        return list(chain.from_iterable(listed.all_blocks() for listed in self.listed.values()))

    def unlisted_blocks(self) -> list[Block]:
        """Those that the latest capture met."""
        return list(chain.from_iterable(table.met.values() for table in self.unlisted.values()))

    def begin_capture(self, libraries: Iterable[str]) -> None:
        names = [name for name in libraries if name not in self.listed]
        self.unlisted = {name: self.unlisted.get(name) or Unlisted(name) for name in names}
        for table in self.unlisted.values():
            table.begin()

    def end_capture(self, reach: Reach) -> list[Block]:
        """Returns the unlisted blocks that are new."""
        for table in self.unlisted.values():
            table.end(reach)
        return [block for table in self.unlisted.values() for block in table.new]

    def fuse(self, blocks: Iterable[Block], deadline: Deadline) -> dict[Block, Block]:
        """Merge blocks that overlap into the oldest, for good. Returns where each went."""
        placed = list(filter(_end, set(blocks)))
        starts, ends = sorted(map(_start, placed)), sorted(map(_end, placed))
        if not any(map(lt, islice(starts, 1, None), ends)):
            return {}
        deadline.check()
        survivors: dict[Block, Block] = {}
        for cluster in _overlapping(placed):
            oldest, *others = sorted(cluster, key=attrgetter("serial"))
            for block in others:
                oldest.absorb(block)
                survivors[block] = oldest
        for unlisted in self.unlisted.values():
            unlisted.replace(survivors)
        for listed in self.listed.values():
            listed.replace(survivors)
        self.listed_bytes = None
        return survivors


_start: Callable[[Block], int] = attrgetter("start")
_end: Callable[[Block], int] = attrgetter("end")


def _overlapping(blocks: list[Block]) -> list[list[Block]]:
    clusters: list[list[Block]] = []
    end = 0
    for block in sorted(blocks, key=_start):
        if block.start < end:
            clusters[-1].append(block)
        else:
            clusters.append([block])
        end = max(end, block.end)
    return [cluster for cluster in clusters if len(cluster) > 1]

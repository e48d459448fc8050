"""The ledger gives each block what lasts while it lives: its id, its cell and its extent.

Nothing here decides where an analysis looks, or who holds what.
"""

import weakref
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import chain, compress, count, filterfalse, islice, repeat
from operator import attrgetter, call, is_, is_not
from typing import Any

from .._heap.deadline import Deadline
from .._model.block import Allocation, Block, ShardedArray
from .known_owners import MOST_MISSING, OwnersLedger, Reach
from .spans import Spans, end_of, start_of

_Blocks = tuple[Block, ...]


class ListedArrays:
    """These are the arrays of a library that lists them, oldest first. Each is described once.

    An array is known by its weak reference. Python has one plain weak reference per object, and
    we keep it, so its address cannot be used again as the array's own can.
    """

    def __init__(self, library: str) -> None:
        self._library = library
        self.refs: list[weakref.ref[Any]] = []
        self.blocks: list[Any] = []
        """Each array's blocks; None until it has been described."""
        self._unfinished: dict[int, int | None] = {}
        """The cell of each that is left to describe, by the address of its weak reference."""
        self._sharded: dict[int, _Blocks] = {}
        self._all: list[Block] | None = None

    def update(self, arrays: Sequence[Any], cell: int | None) -> list[int] | None:
        """The positions of the arrays to describe; None if nothing has changed."""
        alive = list(map(call, self.refs))
        is_same = len(arrays) == len(alive) and all(map(is_, alive, arrays))
        if is_same and not self._unfinished:
            return None
        stay = list(map(is_not, alive, repeat(None)))
        refs, blocks = list(compress(self.refs, stay)), list(compress(self.blocks, stay))
        # With one backend, the survivors come first and in their old order.
        if len(refs) <= len(arrays) and all(map(is_, compress(alive, stay), arrays)):
            new = list(map(weakref.ref, arrays[len(refs) :]))
            refs, blocks = refs + new, blocks + [None] * len(new)
        else:
            known = dict(zip(map(id, refs), blocks, strict=True))
            refs = list(map(weakref.ref, arrays))
            blocks = list(map(known.get, map(id, refs)))
            new = list(filterfalse(lambda ref: id(ref) in known, refs))
        unfinished: dict[int, int | None] = dict.fromkeys(map(id, new), cell)
        if self._unfinished or self._sharded:
            keys = set(map(id, refs))
            unfinished |= {key: old for key, old in self._unfinished.items() if key in keys}
            self._part_the_orphaned_shards(keys)
        self.refs, self.blocks, self._unfinished, self._all = refs, blocks, unfinished, None
        due = compress(count(len(refs) - 1, -1), map(unfinished.__contains__, map(id, refs[::-1])))
        return list(islice(due, len(unfinished)))[::-1]

    def only(self, flags: Sequence[object]) -> "ListedArrays":
        """A copy with the arrays whose flag is true, for reading."""
        some = ListedArrays(self._library)
        some.refs, some.blocks = (list(compress(each, flags)) for each in (self.refs, self.blocks))
        return some

    def describe(self, position: int, allocations: list[Allocation]) -> None:
        key, blocks = id(self.refs[position]), self.blocks[position]
        cell, self._all = self._unfinished[key], None
        if blocks and len(blocks) == len(allocations):  # It was pending.
            for block, allocation in zip(blocks, allocations, strict=True):
                block.nbytes = max(block.nbytes, allocation.nbytes)  # Now with its padding.
                block.place(allocation.address)
        else:
            blocks = tuple([Block(self._library, allocation, cell) for allocation in allocations])
            if allocations and (shape := allocations[0].whole_shape) is not None:
                self._sharded[key], whole = blocks, ShardedArray(shape)
                for block in blocks:
                    block.whole = whole
            self.blocks[position] = blocks
        if not (allocations and allocations[0].pending):
            del self._unfinished[key]

    def all_blocks(self) -> list[Block]:
        """Returns them in the arrays' order. One that several share comes once for each."""
        if self._all is None:
            self._all = list(chain.from_iterable(filter(None, self.blocks)))
        return self._all

    def replace(self, survivors: Mapping[Block, Block]) -> None:
        self._all = None
        for position, blocks in enumerate(self.blocks):
            if blocks and not survivors.keys().isdisjoint(blocks):
                blocks = tuple(dict.fromkeys(survivors.get(block, block) for block in blocks))
                self.blocks[position] = blocks
                if (key := id(self.refs[position])) in self._sharded:
                    self._sharded[key] = blocks

    def _part_the_orphaned_shards(self, alive: set[int]) -> None:
        """A shard that outlives its array is a buffer of its own."""
        dead = self._sharded.keys() - alive if self._sharded else ()
        if orphans := {block for key in dead for block in self._sharded.pop(key)}:
            for block in orphans.difference(*self._sharded.values()):
                block.whole = None


class UnlistedArrays:
    """These are the allocations of a library that keeps no list, by their keys."""

    def __init__(self, library: str) -> None:
        self._library = library
        self._known: dict[Hashable, Block] = {}
        self.met: dict[Hashable, Block] = {}
        """By the latest capture."""
        self._in_notebook: set[Hashable] = set()
        self._missing: dict[Hashable, Block] = {}
        """They left the notebook: dead, or in a library. One that is back there is a new array."""
        self.new: list[Block] = []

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

    def adopt(self, key: Hashable, make: Callable[[], Block], *, is_new: bool) -> Block:
        """The block of a key that is never used again."""
        if (block := self._known.get(key) or self._missing.get(key)) is None:
            block = make()
            if is_new:
                self.new.append(block)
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
                if (block := self._known.pop(key, None)) and len(self._missing) < MOST_MISSING:
                    self._missing[key] = block
            self._in_notebook.clear()
        self._in_notebook.update(self.met)
        self._known.update(self.met)

    def replace(self, survivors: Mapping[Block, Block]) -> None:
        for blocks in (self.met, self._known, self._missing):
            blocks.update({key: survivors[b] for key, b in blocks.items() if b in survivors})


class Ledger:
    """This is all that is remembered of blocks from one scan to the next."""

    def __init__(self) -> None:
        self.listed: dict[str, ListedArrays] = {}
        self.unlisted: dict[str, UnlistedArrays] = {}
        self.owners = OwnersLedger()
        self._spans: Spans | None = None
        """Of the listed blocks. None while they are being changed."""
        self.lists_have_changed = False

    def listed_blocks(self) -> list[Block]:
        return list(chain.from_iterable(listed.all_blocks() for listed in self.listed.values()))

    def listed_spans(self, deadline: Deadline) -> Spans:
        """Returns where the listed blocks lie. Those that overlap are merged first."""
        if self._spans is None or self.lists_have_changed:
            spans, self._spans = self._spans or Spans(), None
            spans.become(set().union(*(listed.all_blocks() for listed in self.listed.values())))
            if spans.overlap:
                self._merge(spans.placed, deadline)
                spans = Spans(self.listed_blocks())
            self._spans, self.lists_have_changed = spans, False
        return self._spans

    def unlisted_blocks(self) -> list[Block]:
        """Those that the latest capture met."""
        return list(chain.from_iterable(table.met.values() for table in self.unlisted.values()))

    def begin_capture(self, libraries: Iterable[str]) -> None:
        names = [name for name in libraries if name not in self.listed]
        self.unlisted = {name: self.unlisted.get(name) or UnlistedArrays(name) for name in names}
        for table in self.unlisted.values():
            table.met, table.new = {}, []

    def end_capture(self, reach: Reach) -> list[Block]:
        """Returns the unlisted blocks that are new."""
        for table in self.unlisted.values():
            table.end(reach)
        return [block for table in self.unlisted.values() for block in table.new]

    def fuse(self, unlisted: Iterable[Block], deadline: Deadline) -> dict[Block, Block]:
        """Merge those that overlap each other or a listed block. Returns where each went."""
        listed = self.listed_spans(deadline)
        own = Spans(set(unlisted) - listed.placed)
        places = map(start_of, own.placed), map(end_of, own.placed)
        if own.overlap or (listed.placed and any(listed.touched_by(*places))):
            return self._merge(own.placed | listed.placed, deadline)
        return {}

    def _merge(self, placed: set[Block], deadline: Deadline) -> dict[Block, Block]:
        """Merges each block into the oldest that it overlaps, for good."""
        deadline.check()
        self._spans = None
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
        return survivors


def _overlapping(blocks: Iterable[Block]) -> list[list[Block]]:
    clusters: list[list[Block]] = []
    end = 0
    for block in sorted(blocks, key=start_of):
        if block.start < end:
            clusters[-1].append(block)
        else:
            clusters.append([block])
        end = max(end, block.end)
    return [cluster for cluster in clusters if len(cluster) > 1]

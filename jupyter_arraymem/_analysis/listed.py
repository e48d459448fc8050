"""Remembers the arrays of a library that lists them, so that each is examined only once."""

import sys
import weakref
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import compress, count
from operator import is_, not_
from typing import Any

from .._heap.deadline import Deadline
from .._libraries.adapter import Adapter
from .blocks import Block, Claim, Whole, blocks_of, fuse

_BETWEEN_CHECKS = 256


class ListedArrays:
    """Arrays are known by the id of their weak reference.

    Python has one plain weak reference per object, and we keep it. So its id cannot be used again,
    as the array's own can.
    """

    def __init__(self, adapter: Adapter) -> None:
        self._adapter = adapter
        self._refs: list[weakref.ref[Any]] = []
        self._by_ref: dict[int, Claim] = {}
        self._pending: set[Claim] = set()
        self._sharded: set[Claim] = set()
        self.claims: list[Claim] = []
        """Oldest first."""
        self.kept: dict[Claim, list[Claim]] = {}
        """Arrays that are cached inside another, where the collector cannot see them."""
        self.nbytes = 0

    def refresh(self, arrays: Sequence[Any], cell: int | None, deadline: Deadline) -> bool:
        """Bring the record up to date with `arrays`. Returns whether anything changed."""
        refs = list(map(weakref.ref, arrays))
        if not self._pending and len(refs) == len(self._refs) and all(map(is_, refs, self._refs)):
            return False
        keys = list(map(id, refs))
        claims: list[Any] = list(map(self._by_ref.get, keys))
        self._refs = []
        try:
            for claim in list(self._pending):
                self._examine(claim, claim.ref(), cell)
            new = list(compress(count(), map(not_, claims)))
            with _quick_turns(len(new)):
                for done, index in enumerate(new, 1):
                    if not done % _BETWEEN_CHECKS:
                        deadline.check()
                    claim = Claim(self._adapter.name)
                    claim.ref = refs[index]
                    self._examine(claim, arrays[index], cell)
                    claims[index] = claim
            self._refs = refs
        finally:
            self._by_ref = dict(compress(zip(keys, claims, strict=True), claims))
            self.claims = list(self._by_ref.values())
            self._forget_the_dead()
            fuse(self.claims)
            self._relate()
        return True

    def claims_of(self, arrays: list[Any]) -> list[Claim]:
        return list(filter(None, map(self._by_ref.get, map(id, map(weakref.ref, arrays)))))

    def _relate(self) -> None:
        """Work out how the arrays that share a block are tied to each other."""
        blocks = blocks_of(self.claims)
        distinct = set(blocks)
        self.nbytes = sum([block.nbytes for block in distinct])
        self.kept = {}
        if len(distinct) == len(blocks):
            return
        sharers: dict[Block, list[Claim]] = defaultdict(list)
        for claim in self.claims:
            if claim.blocks and claim.blocks[0] in sharers and self._tie(claim, sharers):
                continue
            for block in claim.blocks:
                sharers[block].append(claim)

    def _tie(self, younger: Claim, sharers: dict[Block, list[Claim]]) -> bool:
        """Returns whether an older array keeps this one alive."""
        older_claims = sharers[younger.blocks[0]]
        # Among very many aliases, the parent is the original or one of the latest.
        for older in older_claims[:1] + older_claims[1:][-64:]:
            arrays = older.ref(), younger.ref()
            if arrays[0] is not None and arrays[1] is not None:
                relation = self._adapter.relation(*arrays)
                if relation == "keeps":
                    younger.holds_lender = False
                    self.kept.setdefault(older, []).append(younger)
                    return True
                younger.holds_lender = relation == "lends"
        return False

    def _examine(self, claim: Claim, array: Any, cell: int | None) -> None:
        allocations = [] if array is None else list(self._adapter.allocations(array))
        if allocations and allocations[0].pending:
            self._pending.add(claim)
        else:
            self._pending.discard(claim)
        if claim.blocks and len(claim.blocks) == len(allocations):
            for block, allocation in zip(claim.blocks, allocations, strict=True):
                block.place(allocation.address)
            return
        claim.blocks = tuple([Block(claim.library, allocation, cell) for allocation in allocations])
        if allocations and (shape := allocations[0].whole_shape) is not None:
            self._sharded.add(claim)
            whole = Whole(shape)
            for block in claim.blocks:
                block.whole = whole

    def _forget_the_dead(self) -> None:
        if not self._pending and not self._sharded:
            return
        alive = set(self.claims)
        self._pending &= alive
        dead = self._sharded - alive
        self._sharded &= alive
        # A shard that outlives its array is a buffer of its own.
        for block in set(blocks_of(dead)).difference(blocks_of(self._sharded) if dead else ()):
            block.whole = None


@contextmanager
def _quick_turns(arrays: int) -> Iterator[None]:
    """Examining an array gives up the GIL; beside a busy thread, each return would take 5 ms."""
    interval = sys.getswitchinterval()
    try:
        if arrays > 16:
            sys.setswitchinterval(min(interval, 2e-5))
        yield
    finally:
        # Python stores whole microseconds and rounds down.
        sys.setswitchinterval(interval + 1e-9)

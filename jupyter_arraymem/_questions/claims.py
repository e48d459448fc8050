"""Which arrays keep which blocks alive, and which of them have borrowed theirs."""

from collections.abc import Callable, Hashable, Iterable
from itertools import chain, compress, repeat
from operator import attrgetter, call, is_not, not_
from typing import Any

from .._analysis.holdings import Loan
from .._heap.deadline import Deadline
from .._heap.graph import Ints
from .._libraries.adapter import Adapter
from .._libraries.in_use import Libraries
from .._model.block import Allocation, Block
from .._watch.ids import Ledger, Listed
from . import census

Find = Callable[[Iterable[int]], Ints]
"""The node at each address."""


class Claims:
    """Gathered by address while the heap is captured. `settle` turns the addresses into nodes."""

    def __init__(
        self, libraries: Libraries, ledger: Ledger, deadline: Deadline, *, is_whole: bool
    ) -> None:
        self._libraries, self._ledger, self._deadline = libraries, ledger, deadline
        self._is_whole = is_whole
        self.claimants: list[int] = []
        self.claimed: list[Block] = []
        self.loans: list[Loan] = []
        self.cached: list[tuple[int, int]] = []
        """The listed arrays that others keep unseen, each after its keeper."""
        self._lenders: list[tuple[int, Block]] = []
        self._borrowers: dict[Hashable, tuple[Block, list[int]]] = {}

    def add_arrays(self, adapter: Adapter, arrays: list[Any]) -> None:
        if adapter.name in self._ledger.listed:
            return
        if keys := self._libraries.ask(adapter, adapter._keys_of, arrays):
            arrays = list(compress(arrays, self.recall(adapter, map(id, arrays), keys)))
        if arrays:
            found = census.allocations_of(self._libraries, adapter, arrays)
            addresses = chain.from_iterable(map(repeat, map(id, arrays), map(len, found)))
            self.add(adapter, zip(addresses, chain.from_iterable(found), strict=True))

    def recall(
        self, adapter: Adapter, addresses: Iterable[int], keys: list[Hashable]
    ) -> Iterable[bool]:
        """Add the claims on blocks that are known in full. Returns which are left to describe."""
        blocks = self._ledger.unlisted[adapter.name].recall(keys)
        self.claimants += compress(addresses, blocks)
        self.claimed += filter(None, blocks)
        return map(not_, blocks)

    def add(self, adapter: Adapter, described: Iterable[tuple[int, Allocation]]) -> None:
        table = self._ledger.unlisted[adapter.name]
        for address, allocation in described:
            block = table.identify(allocation, self._is_whole)
            self.claimants.append(address)
            self.claimed.append(block)
            if allocation.lender_id is not None:
                self._lenders.append((allocation.lender_id, block))
            if allocation.holds_lender:
                key = adapter.name, allocation.key
                self._borrowers.setdefault(key, (block, []))[1].append(address)

    def settle(self, find: Find) -> None:
        ledger = self._ledger
        if moved := ledger.fuse(chain(self.claimed, ledger.listed_blocks()), self._deadline):
            self.claimed = list(map(moved.get, self.claimed, self.claimed))
        self.loans = [
            Loan(moved.get(block, block), set(find(addresses)))
            for block, addresses in self._deadline.each(self._borrowers.values())
        ]
        self.claimants = list(find(self.claimants))
        lenders = find(address for address, _ in self._lenders)
        self.claimants += filter(None, lenders)
        self.claimed += compress((moved.get(block, block) for _, block in self._lenders), lenders)
        for name, listed in ledger.listed.items():
            self._add_listed(self._libraries.adapters[name], listed, find)
        if files := set(filter(attrgetter("is_file"), ledger.unlisted_blocks())):
            are_memory = list(map(not_, map(files.__contains__, self.claimed)))
            self.claimants = list(compress(self.claimants, are_memory))
            self.claimed = list(compress(self.claimed, are_memory))

    def _add_listed(self, adapter: Adapter, listed: Listed, find: Find) -> None:
        nodes = find(map(id, map(call, listed.refs)))
        alive = list(map(is_not, map(call, listed.refs), repeat(None)))
        blocks = list(compress(listed.blocks, alive))
        self.claimants += chain.from_iterable(map(repeat, compress(nodes, alive), map(len, blocks)))
        self.claimed += chain.from_iterable(blocks)
        borrowers, kept = set[int](), set[int]()
        for relation, older, younger in census.relations(
            self._libraries, adapter, listed, self._deadline
        ):
            (kept if relation == "keeps" else borrowers).add(younger)
            if relation == "keeps" and nodes[older] and nodes[younger]:
                self.cached.append((nodes[older], nodes[younger]))
        if foreign := {b for b in listed.all_blocks() if b.library != adapter.name}:
            borrowers.update(n for n, own in enumerate(listed.blocks) if foreign.intersection(own))
        for position in sorted(borrowers - kept):
            self.loans += [Loan(b, {nodes[position]}, True) for b in listed.blocks[position]]

"""A claim says that an array keeps a block alive. This module also finds which are borrowed."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from itertools import chain, compress, filterfalse, repeat
from operator import attrgetter, call, ne, not_
from typing import Any

from .._analysis.holdings import Loan
from .._heap.capture import Capture
from .._heap.deadline import Deadline
from .._heap.graph import Ints
from .._libraries.adapter import Adapter
from .._libraries.in_use import Libraries
from .._libraries.internal_parts import BulkReader
from .._model.basics import grouped
from .._model.block import Allocation, Block, CountedReference
from .._model.blocks import Blocks, BlockTable, Owners, block_of, compact
from . import census
from .known_owners import Met, Reach
from .ledger import Ledger, ListedArrays, UnlistedArrays
from .spans import Spans

_library_of = attrgetter("library")

Find = Callable[[Iterable[int]], Ints]
"""The node at each address."""


class Claims:
    """These are gathered by address while the heap is captured, until `settle` makes them nodes."""

    def __init__(
        self, libraries: Libraries, ledger: Ledger, deadline: Deadline, reach: Reach
    ) -> None:
        self._libraries, self._ledger, self._deadline = libraries, ledger, deadline
        self._reach, self._is_whole = reach, reach == "heap"
        self.claimants: list[int] = []
        self.claimed: list[Block] = []
        self.owners = Met(array("i"), array("i"), len(ledger.owners.known))
        """The arrays that stay columns. Each has the one claim on its block."""
        self.loans: list[Loan] = []
        self.lenders: Iterable[int] = ()
        """The nodes of objects that own a block's memory, such as `bytes`."""
        self.cached: list[tuple[int, int]] = []
        """The listed arrays that others keep unseen, each after its keeper."""
        self.on_files: list[tuple[int, Block]] = []
        """Once they are settled, the claims on mapped files, which are no memory."""
        self._lenders: list[tuple[int, int]] = []
        """Each lender's address, and the position of its borrower's claim."""
        self._remembered: list[tuple[int, UnlistedArrays, Allocation]] = []
        """The borrowers' claims, by position, on blocks that we recall as larger than they show."""
        self._borrowers: dict[Hashable, tuple[Block, list[int]]] = {}
        self._lent_through: dict[tuple[int, ...], tuple[Block, list[int]]] = {}
        self._shared: dict[CountedReference, list[Block]] = defaultdict(list)

    def add_arrays(self, adapter: Adapter, arrays: list[Any]) -> None:
        if adapter.name in self._ledger.listed:
            return
        if keys := self._libraries.ask(adapter, BulkReader.keys_of, arrays):
            # Blocks that are known in full need no describing.
            known = self._ledger.unlisted[adapter.name].recall(keys)
            self.claimants += compress(map(id, arrays), known)
            self.claimed += filter(None, known)
            arrays = list(compress(arrays, map(not_, known)))
        if arrays:
            found = census.allocations_of(self._libraries, adapter, arrays)
            addresses = chain.from_iterable(map(repeat, map(id, arrays), map(len, found)))
            self._add(adapter, zip(addresses, chain.from_iterable(found), strict=True))

    def _add(self, adapter: Adapter, described: Iterable[tuple[int, Allocation]]) -> None:
        table = self._ledger.unlisted[adapter.name]
        for address, allocation in described:
            block = table.identify(allocation, self._is_whole)
            self.claimants.append(address)
            self.claimed.append(block)
            if allocation.lender_id is not None:
                self._lenders.append((allocation.lender_id, len(self.claimed) - 1))
                if block.nbytes > allocation.nbytes:
                    self._remembered.append((len(self.claimed) - 1, table, allocation))
            if allocation.holds_lender:
                key = adapter.name, allocation.key
                self._borrowers.setdefault(key, (block, []))[1].append(address)
            if through := allocation.lent_through:
                self._lent_through.setdefault(through, (block, []))[1].append(address)
            for share in allocation.shares:
                self._shared[share].append(block)

    def settle(self, capture: Capture, seen: Owners) -> None:
        ledger, find = self._ledger, capture.find
        self.owners = ledger.owners.meet(seen, capture, self._reach)
        self._deadline.check()
        self._set_shared_owners_apart()
        self._renew_the_stale()
        if moved := ledger.fuse(self.claimed, self._deadline):
            self.claimed = list(map(moved.get, self.claimed, self.claimed))
        self.loans = [
            Loan(moved.get(block, block), set(find(addresses)))
            for block, addresses in self._deadline.each(self._borrowers.values())
        ]
        self.loans += self._known_loans(find)
        self.claimants = list(find(self.claimants))
        held = dict.fromkeys(moved.get(block, block) for block in self._held_natively())
        self.claimants += [0] * len(held)
        self.claimed += held
        lenders = self.lenders = find(address for address, _ in self._lenders)
        self.claimants += filter(None, lenders)
        self.claimed += compress([self.claimed[position] for _, position in self._lenders], lenders)
        for name, listed in ledger.listed.items():
            self._add_listed(self._libraries.adapters[name], listed, find)
        if files := set(filter(attrgetter("is_file"), ledger.unlisted_blocks())):
            are_memory = list(map(not_, map(files.__contains__, self.claimed)))
            claims = zip(self.claimants, self.claimed, strict=True)
            self.on_files = list(compress(claims, map(not_, are_memory)))
            self.claimants = list(compress(self.claimants, are_memory))
            self.claimed = list(compress(self.claimed, are_memory))

    def as_columns(self) -> tuple[Ints, Blocks]:
        """For one call, once they are settled: each claim's node, and its block."""
        table = BlockTable(self._ledger.owners.known)
        claimed = Blocks(self.claimed, compact(self.owners.rows), table)
        self.owners = self.owners._replace(rows=array("i"))
        self.owners.nodes[:0] = array("i", self.claimants)
        return self.owners.nodes, claimed

    def _set_shared_owners_apart(self) -> None:
        """An array whose memory another shows too becomes an object, so that the two can merge."""
        ledger, (rows, nodes, first_new) = self._ledger, self.owners
        borrowed = Spans(filterfalse(attrgetter("is_owned"), self.claimed if rows else ()))
        are_shared = ledger.owners.shared(rows, [borrowed, ledger.listed_spans(self._deadline)])
        if True not in are_shared:
            return
        known = ledger.owners.known
        for row in self._deadline.each(compress(rows, are_shared)):
            table = ledger.unlisted[known.kinds[known.kind_of[row]].library]
            make = partial(block_of, known, row)
            self.claimed.append(table.adopt(known.serials[row], make, is_new=row >= first_new))
            self.claimants.append(known.addresses[row])
        rows, nodes = (array("i", compress(each, map(not_, are_shared))) for each in (rows, nodes))
        self.owners = Met(rows, nodes, first_new)

    def _renew_the_stale(self) -> None:
        """A view whose lender has only other blocks is a new view, where a dead one used to be."""
        lenders = {allocation.lender_id for *_, allocation in self._remembered}
        claims = zip(self.claimants, self.claimed, strict=True) if lenders else ()
        blocks_of = grouped(compress(claims, map(lenders.__contains__, self.claimants)))
        for position, table, allocation in self._remembered:
            own = blocks_of.get(allocation.lender_id or 0)
            if own and self.claimed[position] not in own:
                self.claimed[position] = table.renew(allocation)

    def _known_loans(self, find: Find) -> Iterable[Loan]:
        """The first captured object of each chain has one unseen reference, from the one before."""
        loans: dict[tuple[int, int], tuple[Block, set[int]]] = {}
        for through, (block, addresses) in self._deadline.each(self._lent_through.items()):
            references = zip(through, find(through[1:]), strict=False)
            if reference := next(((holder, node) for holder, node in references if node), None):
                loans.setdefault(reference, (block, set()))[1].update(find(addresses))
        return [Loan(block, nodes, lender=lender) for (_, lender), (block, nodes) in loans.items()]

    def _held_natively(self) -> Iterable[Block]:
        """The blocks behind a compiled object that has more references than the arrays explain."""
        seen = Counter(target for target, _ in {(s.target, s.slot) for s in self._shared})
        for share, blocks in self._deadline.each(self._shared.items(), 4096):
            if share.references > seen[share.target]:
                yield from blocks

    def _add_listed(self, adapter: Adapter, listed: ListedArrays, find: Find) -> None:
        addresses = list(map(id, map(call, listed.refs)))
        nodes, are_claims = find(addresses), list(map(id(None).__ne__, addresses))
        if not self._is_whole:  # The others bear on no block that was met.
            met = set(self.claimed).union(*compress(listed.blocks, nodes))
            bear = list(map(not_, map(met.isdisjoint, listed.blocks)))
            listed, nodes = listed.only(bear), array("i", compress(nodes, bear))
            are_claims = list(compress(are_claims, bear))
        borrowers, kept = set[int](), set[int]()
        relations = census.relations(self._libraries, adapter, listed, self._deadline)
        for relation, older, younger in relations:
            (kept if relation == "keeps" else borrowers).add(younger)
            if relation == "keeps" and nodes[older] and nodes[younger]:
                self.cached.append((nodes[older], nodes[younger]))
            elif relation == "keeps" and not (nodes[younger] or self._is_whole):
                are_claims[younger] = False  # Its keeper's claim stands for it.
        every = listed.all_blocks()
        if len(every) == len(nodes) and all(listed.blocks):  # As is usual, each has one block.
            self.claimants += compress(nodes, are_claims)
            self.claimed += compress(every, are_claims)
        else:
            blocks = list(compress(listed.blocks, are_claims))
            times = map(len, blocks)
            self.claimants += chain.from_iterable(map(repeat, compress(nodes, are_claims), times))
            self.claimed += chain.from_iterable(blocks)
        if foreign := set(compress(every, map(ne, map(_library_of, every), repeat(adapter.name)))):
            borrowers.update(n for n, own in enumerate(listed.blocks) if foreign.intersection(own))
        for position in sorted(borrowers - kept):
            self.loans += [Loan(b, {nodes[position]}, True) for b in listed.blocks[position]]

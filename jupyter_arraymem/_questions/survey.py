"""Captures the heap, and has the adapters add what the collector cannot see.

A hidden edge can lead to objects that the capture has not met, so it goes on in rounds. While a
round is captured, `_starts` must be our only holder of anything new: a stray one shifts a count.
"""

import gc
from collections import defaultdict
from collections.abc import Collection, Hashable
from itertools import chain, compress, repeat
from operator import attrgetter, call, is_not, ne, not_
from typing import Any

from .._analysis.holdings import Loan
from .._heap import engine, static, walls
from .._heap.atomic import Step, later
from .._heap.capture import LEAVES, PLAIN, Groups
from .._heap.deadline import Deadline
from .._heap.graph import Graph, Ints
from .._libraries.adapter import Adapter
from .._libraries.in_use import Libraries
from .._model.block import Block
from .._watch.ids import Ledger, Listed
from . import census

_CANNOT_ADD_UP = 2**29


class Survey:
    """Until it is closed, it holds the arrays that it has met, so that their addresses stay."""

    def __init__(
        self,
        libraries: Libraries,
        ledger: Ledger,
        deadline: Deadline,
        walls: Collection[int] | None,
        *,
        hold_all: bool,
    ) -> None:
        """With `walls` it is partial. Only with `hold_all` are arrays held that mind it."""
        self._libraries, self._ledger, self._deadline = libraries, ledger, deadline
        plain = [*libraries.unhandled(PLAIN), Block]
        self.capture = engine.in_use(deadline, libraries.unhandled(LEAVES), plain, walls)
        adapters = libraries.adapters.values()
        readings = ((a, libraries.ask(a, a._reading, deadline.in_time, hold_all)) for a in adapters)
        self._readings = {adapter: reading for adapter, reading in readings if reading}
        self.arrays: dict[Adapter, list[Any]] = defaultdict(list)
        self.classes: list[type] = []
        self.claimants: list[int] = []
        """Addresses, until `finish` makes them nodes."""
        self.claimed: list[Block] = []
        self._lenders: list[tuple[int, Block]] = []
        self._loans: dict[Hashable, tuple[Block, list[int]]] = {}
        self._starts: list[Any] = []
        self._passed: list[Any] = []
        self._groups: Groups = defaultdict(list)
        self._rows: list[tuple[int, int]] = []
        """For the edges that end at `_starts`: each source's address, and how many it has."""
        self._hidden: dict[int, list[int]] = defaultdict(list)

    def close(self) -> None:
        """These lists are in the heap that they hold: left full, they would await a collection."""
        for held in (self.arrays, self.classes, self._starts, self._passed, self._groups):
            held.clear()
        for reading in self._readings.values():
            reading.arrays.clear()

    def run(self, roots: Step) -> Ints:
        """Capture all that the values in `roots` lead to. Returns their nodes."""
        addresses: list[int] = []
        before = [
            later(self._starts.extend, roots),
            later(addresses.extend, later(map, id, self._starts)),
        ]
        met = self._round(before, after=[later(self._starts.clear)])
        nodes = self.capture.find(addresses)
        if self.capture.is_whole:
            self._add_unmet_listed()
        self._describe(met)
        while self._starts:
            met = self._round([], [])
            self._note_edges()
            self._describe(met)
        return nodes

    def finish(self) -> tuple[Graph, list[Loan]]:
        """The graph with every hidden edge and count in it, and the loans."""
        find, ledger = self.capture.find, self._ledger
        if moved := ledger.fuse(chain(self.claimed, ledger.listed_blocks()), self._deadline):
            self.claimed = list(map(moved.get, self.claimed, self.claimed))
        loans = [
            Loan(moved.get(block, block), set(find(addresses)))
            for block, addresses in self._deadline.each(self._loans.values())
        ]
        self.claimants = list(find(self.claimants))
        lenders = find(address for address, _ in self._lenders)
        self.claimants += filter(None, lenders)
        self.claimed += compress((moved.get(block, block) for _, block in self._lenders), lenders)
        for name, listed in ledger.listed.items():
            loans += self._add_listed(self._libraries.adapters[name], listed)
        graph, counts = self.capture.finish()
        self._link(graph, self._count_native_owners(graph, counts))
        if files := set(filter(attrgetter("is_file"), ledger.unlisted_blocks())):
            are_memory = list(map(not_, map(files.__contains__, self.claimed)))
            self.claimants = list(compress(self.claimants, are_memory))
            self.claimed = list(compress(self.claimed, are_memory))
        return graph, loans

    def noise_floors(self) -> dict[str, int]:
        adapters = self._libraries.adapters.values()
        return {adapter.name: adapter._noise_floor for adapter in adapters if adapter._noise_floor}

    def _round(self, before: list[Step], after: list[Step]) -> dict[Adapter, list[Any]]:
        """Returns the arrays that are new, and that no reading has described."""
        groups = self._groups
        for reading in self._readings.values():
            groups.update(zip(map(id, reading.classes), repeat(reading.arrays)))
            after = [*after, *reading.steps]
        self.capture.add(self._starts, groups, before, after)
        self._deadline.check()
        met: dict[Adapter, list[Any]] = defaultdict(list)
        for adapter, reading in self._readings.items():
            for batch in self._deadline.batches(reading.described()):
                self._claim(adapter, *map(list, zip(*batch, strict=True)))
            met[adapter] += reading.arrays
            reading.arrays.clear()
        for group in filter(None, groups.values()):
            if (handler := self._libraries.adapter_of(type(group[0]))) is not None:
                met[handler] += group
            elif static.is_a(group[0], type):
                self.classes += group
        groups.clear()
        return met

    def _add_unmet_listed(self) -> None:
        """The collector need not list them, but their library does."""
        for listed in self._ledger.listed.values():
            nodes = self.capture.find(map(id, map(call, listed.refs)))
            self._follow(0, list(map(call, compress(listed.refs, map(not_, nodes)))))

    def _describe(self, met: dict[Adapter, list[Any]]) -> None:
        libraries = self._libraries
        for adapter, arrays in met.items():
            self.arrays[adapter] += arrays
            for batch in self._deadline.batches(arrays):
                if adapter.name not in self._ledger.listed:
                    found = census.allocations_of(libraries, adapter, batch)
                    addresses = chain.from_iterable(map(repeat, map(id, batch), map(len, found)))
                    self._claim(adapter, list(addresses), list(chain.from_iterable(found)))
                for row in filter(
                    None, libraries.ask_of_each(adapter, adapter._referents_of, batch)
                ):
                    self._follow(id(row[0]), row[1])
        if not self.capture.is_whole and self.classes:
            self._enter_the_notebooks_classes()

    def _enter_the_notebooks_classes(self) -> None:
        """A partial capture enters no class by itself."""
        shut = set(map(id, walls.library_classes(self.classes)))
        for cls in self.classes:
            if id(cls) not in shut:
                self._follow(id(cls), gc.get_referents(cls))
        self.classes.clear()

    def _claim(self, adapter: Adapter, addresses: list[Any], allocations: list[Any]) -> None:
        table = self._ledger.unlisted[adapter.name]
        blocks = table.identify(allocations, is_whole=self.capture.is_whole)
        self.claimants += addresses
        self.claimed += blocks
        borrow = map(any, map(attrgetter("lender_id", "holds_lender"), allocations))
        for address, found, block in compress(
            zip(addresses, allocations, blocks, strict=True), borrow
        ):
            if found.lender_id is not None:
                self._lenders.append((found.lender_id, block))
            if found.holds_lender:
                self._loans.setdefault((adapter.name, found.key), (block, []))[1].append(address)

    def _follow(self, address: int, children: list[object]) -> None:
        if children:
            self._starts += children
            self._rows.append((address, len(children)))

    def _note_edges(self) -> None:
        ends, begin = self.capture.find(map(id, self._starts)), 0
        sources = self.capture.find(address for address, _ in self._rows)
        for source, (_, length) in self._deadline.each(zip(sources, self._rows, strict=True), 8192):
            if source:
                self._hidden[source] += filter(None, ends[begin : begin + length])
            begin += length
        self._passed += self._starts  # Some were made just to be shown to us.
        self._starts.clear()
        self._rows.clear()

    def _add_listed(self, adapter: Adapter, listed: Listed) -> list[Loan]:
        """Add their claims, and the edges to the arrays cached inside others. Returns the loans."""
        nodes = self.capture.find(map(id, map(call, listed.refs)))
        alive = list(map(is_not, map(call, listed.refs), repeat(None)))
        blocks = list(compress(listed.blocks, alive))
        self.claimants += chain.from_iterable(map(repeat, compress(nodes, alive), map(len, blocks)))
        self.claimed += chain.from_iterable(blocks)
        borrowers, cached = set[int](), set[int]()
        for relation, older, younger in census.relations(
            self._libraries, adapter, listed, self._deadline
        ):
            (cached if relation == "keeps" else borrowers).add(younger)
            if relation == "keeps" and nodes[older] and nodes[younger]:
                self._hidden[nodes[older]].append(nodes[younger])
        if foreign := {b for b in listed.all_blocks() if b.library != adapter.name}:
            borrowers.update(n for n, own in enumerate(listed.blocks) if foreign.intersection(own))
        borrowers -= cached
        return [Loan(b, {nodes[n]}, True) for n in sorted(borrowers) for b in listed.blocks[n]]

    def _count_native_owners(self, graph: Graph, counts: Ints) -> set[int]:
        """Returns the nodes whose native owners cannot be counted."""
        uncounted: set[int] = set()
        for adapter, arrays in self.arrays.items():
            for batch in self._deadline.batches(arrays if adapter.counts_natively else ()):
                nodes = self.capture.find(map(id, batch))
                seen = list(map(counts.__getitem__, nodes))
                totals = self._libraries.ask_of_each(adapter, _totals(adapter), batch, seen)
                differ = map(ne, zip(seen), totals)
                for node, python, total in compress(zip(nodes, seen, totals, strict=True), differ):
                    if total is None:  # The adapter failed: promise nothing of it.
                        graph.surplus[node] = _CANNOT_ADD_UP
                    elif total[0] is None:
                        uncounted.add(node)
                    else:
                        graph.surplus[node] += min(total[0] - python, _CANNOT_ADD_UP)
        return uncounted

    def _link(self, graph: Graph, uncounted: set[int]) -> None:
        """All the owners of an uncounted node share one reference, which the collector may show."""
        shown: set[int] = set()
        linked: list[int] = []
        for node, targets in self._deadline.each(self._hidden.items(), 4096):
            if not uncounted.isdisjoint(targets):
                visible = uncounted.intersection(graph.row(node)).intersection(targets)
                targets = [target for target in targets if target not in visible]
                shown |= visible
                linked += filter(uncounted.__contains__, targets)
            if targets:
                graph.link(node, targets)
                graph.hidden[node] = targets
        for node in linked:
            graph.surplus[node] += 1
        for node in set(linked) - shown:
            # In some versions of a library, such owners take no reference at all.
            graph.surplus[node] = max(graph.surplus[node] - 1, 0)


def _totals(adapter: Adapter) -> Any:
    """Each total in a tuple, to tell an adapter's None from its failure."""
    return lambda arrays, counts: zip(adapter._references_of(arrays, counts))

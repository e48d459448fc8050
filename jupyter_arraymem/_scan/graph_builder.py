"""This module captures the heap, and has the adapters add what the collector cannot see.

A hidden edge can lead to objects that the capture has not met, so it goes on in rounds. While a
round is captured, `_starts` must be our only holder of anything new: a stray one shifts a count.
"""

from array import array
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import chain, compress, repeat
from operator import call, ne, not_
from typing import Any

from .._analysis.holdings import CANNOT_ADD_UP, add_hidden
from .._heap import backend, boundary, static
from .._heap.atomic import Action, later
from .._heap.capture import LEAVES, PLAIN, Groups, Items
from .._heap.deadline import Deadline
from .._heap.graph import Graph, Ints, fill
from .._heap.referents import referents
from .._libraries import catalog
from .._libraries.adapter import Adapter, method_of
from .._libraries.in_use import Libraries
from .._libraries.internal_parts import BlindSpots, BulkRead, BulkReader
from .._model.block import Block
from .._model.blocks import Owners
from .claims import Claims
from .known_owners import Reach
from .ledger import Ledger


class GraphBuilder:
    """This builds the object graph for one scan.

    Until it is closed, it holds the arrays that it has met, so that their addresses stay.
    """

    def __init__(
        self,
        libraries: Libraries,
        ledger: Ledger,
        deadline: Deadline,
        reach: Reach,
        boundary: Collection[int] | None,
        *,
        hold_all: bool,
    ) -> None:
        """Given a boundary, it stops there. Arrays that mind being held need `hold_all`."""
        self._libraries, self._ledger, self._deadline = libraries, ledger, deadline
        plain = [*libraries.unhandled(PLAIN), Block]
        self.capture = backend.in_use(deadline, libraries.unhandled(LEAVES), plain, boundary)
        self.find = self.capture.find
        self._readings: dict[Adapter, BulkRead] = {
            a: reading
            for a in libraries.adapters.values()
            if isinstance(a, BulkReader)
            if (reading := libraries.ask(a, BulkReader.begin_capture, deadline.in_time, hold_all))
        }
        self.arrays: dict[Adapter, list[Any]] = defaultdict(list)
        adapters = libraries.adapters.values()
        self.noise_floors = {each.name: each.noise_floor for each in adapters if each.noise_floor}
        self.classes: list[type] = []
        self.others: list[list[Any]] = []
        """Of a whole capture, the objects that are no array, class or plain container, by class."""
        self._items: list[Items] = []
        self.claims = Claims(libraries, ledger, deadline, reach)
        self._starts: list[Any] = []
        self._passed: list[Any] = []
        self._groups: Groups = defaultdict(list)
        self._rows: list[tuple[int, int]] = []
        """For the edges that end at `_starts`: each source's address, and how many it has."""
        self._views, self._bases = array("Q"), array("Q")
        self._hidden: dict[int, list[int]] = defaultdict(list)

    def close(self) -> None:
        """These lists are in the heap that they hold: left full, they would await a collection."""
        for held in (self.arrays, self.classes, self.others, self._starts, self._passed):
            held.clear()
        self._groups.clear()
        self._end_the_readings()
        self._libraries.each(BulkReader.end_scan)

    def run(self, roots: Action) -> Ints:
        """Capture all that the values in `roots` lead to. Returns their nodes."""
        addresses: list[int] = []
        before = [
            later(self._starts.extend, roots),
            later(addresses.extend, later(map, id, self._starts)),
        ]
        met = self._round(before, after=[later(self._starts.clear)])
        nodes = self.find(addresses)
        if self.capture.is_whole:
            self._add_unmet_listed()
        self._describe(met)
        while self._starts:
            met = self._round([], [])
            self._note_edges()
            self._describe(met)
        return nodes

    def finish(self) -> Graph:
        """The graph, with every hidden edge and count in it. The claims are then by node."""
        seen = next((each.owners() for each in self._readings.values() if each.owners), Owners())
        for adapter, reading in self._readings.items():
            self.arrays[adapter] += reading.held or ()
        self._end_the_readings()
        self.claims.settle(self.capture, seen)
        for adapter, arrays in self.arrays.items():
            if warning := self._libraries.ask(adapter, BlindSpots.unmeasured, arrays):
                self._libraries.warnings[warning] = warning
        for keeper, kept in self.claims.cached:
            self._hidden[keeper].append(kept)
        graph, counts = self.capture.finish()
        self._correct_sizes(graph)
        if self._views:
            graph.link_hidden(*map(self.find, (self._views, self._bases)))
            del self._views[:], self._bases[:]
        add_hidden(graph, self._hidden, dict(self._native_owners(counts)))
        self._link_looked_up_strings(graph)
        for node in filter(None, self.find(map(id, self._items))):
            graph.sizes[node] -= self.capture.items_head_start
        return graph

    def weigh(self, graph: Graph, nodes: Ints, roots: Action) -> None:
        """For a capture that has not weighed all: `nodes` are among what `roots` lead to."""
        self.capture.weigh(nodes, later(chain, roots, self._passed))
        self._correct_sizes(graph)

    def _correct_sizes(self, graph: Graph) -> None:
        """Leaves out the lenders, which count as buffers, and adds what compiled objects hide."""
        for node in filter(None, self.claims.lenders):
            graph.sizes[node] = 0
        weighers = catalog.weighers()
        for group in self.others if weighers else ():
            if weigh := weighers.get(id(type(group[0]))):
                fill(graph.sizes, self.find(map(id, group)), map(weigh, group))

    def _link_looked_up_strings(self, graph: Graph) -> None:
        """An index's hash table may hold, unseen, each string of the array that it is for."""
        classes = catalog.string_lookups()
        lookups = (each for group in self.others if id(type(group[0])) in classes for each in group)
        for node in filter(None, self.find(map(id, lookups if classes else ()))):
            items = (each for array in graph.row(node) for each in graph.hidden.get(array, ()))
            below = set(chain.from_iterable(map(graph.row, items)))
            unseen = filter(graph.external_refs.__getitem__, self._deadline.each(below, 2**14))
            if strings := [each for each in unseen if graph.classes[each] == id(str)]:
                graph.link(node, strings)

    def _end_the_readings(self) -> None:
        for reading in self._readings.values():
            reading.arrays.clear()
            (reading.held or []).clear()
        self._readings.clear()

    def _round(self, before: list[Action], after: list[Action]) -> dict[Adapter, list[Any]]:
        """Returns the arrays that are new, and that no reading has described."""
        groups = self._groups
        for reading in self._readings.values():
            groups.update(zip(map(id, reading.classes), repeat(reading.arrays)))
            after = [*after, *reading.steps]
        self.capture.add(self._starts, groups, before, after)
        self._deadline.check()
        met: dict[Adapter, list[Any]] = defaultdict(list)
        for adapter, reading in self._readings.items():
            met[adapter] += reading.arrays
            reading.arrays.clear()
        for group in filter(None, groups.values()):
            if (handler := self._libraries.adapter_of(type(group[0]))) is not None:
                met[handler] += group
            elif static.is_a(group[0], type):
                self.classes += group
            elif self.capture.is_whole:
                self.others.append(group)
        groups.clear()
        return met

    def _add_unmet_listed(self) -> None:
        """The collector need not list them, but their library does."""
        for listed in self._ledger.listed.values():
            nodes = self.find(map(id, map(call, listed.refs)))
            self._follow(0, list(map(call, compress(listed.refs, map(not_, nodes)))))

    def _describe(self, met: dict[Adapter, list[Any]]) -> None:
        for adapter, arrays in met.items():
            self.arrays[adapter] += arrays
            referents_of = method_of(adapter, BulkReader.referents_of)
            self._libraries.ask(adapter, BulkReader.meet, arrays)
            for some in self._deadline.batches(arrays):
                if not (batch := self._without_views(adapter, some)):
                    continue
                self.claims.add_arrays(adapter, batch)
                rows = self._libraries.ask_of_each(adapter, referents_of, batch)
                for holder, children in filter(None, rows):
                    self._follow(id(holder), children)
                if self.capture.is_whole:
                    self._follow_items(adapter, batch)
        if not self.capture.is_whole and self.classes:
            self._enter_the_notebooks_classes()

    def _without_views(self, adapter: Adapter, arrays: list[Any]) -> list[Any]:
        """An array that has nothing but a hidden edge to its base is noted in columns."""
        split = self._libraries.ask(adapter, BulkReader.split_off_views, arrays)
        views, bases, others = split or ([], [], arrays)
        self._views.extend(map(id, views))
        self._bases.extend(map(id, bases))
        self._follow(0, list(dict(zip(map(id, bases), bases, strict=True)).values()))
        return others

    def _follow_items(self, adapter: Adapter, arrays: list[Any]) -> None:
        for holder, items in self._libraries.collect(adapter, BulkReader.items_of, arrays):
            self._items.append(items)  # It stands for the array's reference, which the edge is.
            self._follow(id(holder), [items])

    def _enter_the_notebooks_classes(self) -> None:
        """A partial capture enters no class by itself."""
        shut = set(map(id, boundary.library_classes(self.classes)))
        for cls in self.classes:
            if id(cls) not in shut:
                self._follow(id(cls), referents(cls))
        self.classes.clear()

    def _follow(self, address: int, children: list[object]) -> None:
        if children:
            self._starts += children
            self._rows.append((address, len(children)))

    def _note_edges(self) -> None:
        ends, begin = self.find(map(id, self._starts)), 0
        sources = self.find(address for address, _ in self._rows)
        for source, (_, length) in self._deadline.each(zip(sources, self._rows, strict=True), 8192):
            if source:
                self._hidden[source] += filter(None, ends[begin : begin + length])
            begin += length
        self._passed += self._starts  # Some were made just to be shown to us.
        self._starts.clear()
        self._rows.clear()

    def _native_owners(self, counts: Ints) -> Iterator[tuple[int, int | None]]:
        """The nodes that have references beyond Python's count, each with how many, if known."""
        for adapter, arrays in self.arrays.items():
            if not adapter.counts_natively:
                continue
            for batch in self._deadline.batches(arrays):
                nodes = self.find(map(id, batch))
                seen = list(map(counts.__getitem__, nodes))
                totals = self._libraries.ask_of_each(adapter, _totals(adapter), batch, seen)
                differ = map(ne, zip(seen), totals)
                for node, python, total in compress(zip(nodes, seen, totals, strict=True), differ):
                    if total is None:
                        yield node, CANNOT_ADD_UP
                    else:
                        yield node, None if total[0] is None else total[0] - python


def _totals(adapter: Adapter) -> Any:
    """Each total in a tuple, to tell an adapter's None from its failure."""
    return lambda arrays, counts: zip(method_of(adapter, BulkReader.references_of)(arrays, counts))

"""This module finds every place that holds an object, and whether code can change it."""

import weakref
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from ..._analysis.retainer_sets import holder_of
from ..._analysis.what_if import Change
from ..._heap import static
from ..._heap.graph import Ints
from ..._libraries.edits import Slot
from ..._model.basics import grouped, lazy, reachable
from ..._model.outcomes import Note, said
from ..._scan.analysis import HeapAnalysis
from ..targets import Target
from .expressions import AccessExpressions, is_a_librarys, is_plain


class Place(NamedTuple):
    """A place is one holder of an object, with each of its slots that has the object."""

    holder: int
    retainers: frozenset[int]
    """The nodes that the edges leave: the holder, its `__dict__`, or a library's inner table."""
    slots: list[Slot]
    """Empty unless they account for all those edges, and code can name the holder."""


class Places:
    """These are the objects between the variables and a target's buffers, as code reaches them.

    Autograd graphs are left out, since no code changes what they have saved.
    """

    def __init__(
        self, scan: HeapAnalysis, target: Target, python: int = 0, parts: Sequence[int] = ()
    ) -> None:
        """`python` is the target's bytes of plain objects. `parts` are nodes to reach besides."""
        self.python, self._parts = python, parts
        self.scan, self.target, self.routes = scan, target, scan.verdicts.routes
        self.heap, self.holdings = scan.heap, scan.heap.holdings
        self.arrays = self.holdings.claimants_of(target.blocks)
        variables = (root for root in self.holdings.starts if holder_of(root) == "user")
        self.variables = sorted(variables, key=lambda root: (root != target.origin, root))
        """The one that the target starts at comes first."""
        self.sizes = scan.sizes_of(target.blocks)
        """The target's bytes, by retainer set."""
        self.is_held_outside = any(held_by.external_roots for held_by in self.sizes)
        self._slots: dict[int, dict[int, list[Slot]]] = {}
        self._obstacles: dict[int, Note | None] = {}

    @lazy
    def in_variables(self) -> Ints:
        """Above 0 for each node that a variable reaches."""
        return self._reached(self._roots_at, self.holdings.boundary)

    @lazy
    def outside_the_target(self) -> Ints:
        """Above 0 for each node that a variable reaches other than through the target."""
        return self._reached(self._roots_at, [*self.holdings.boundary, *self.target.nodes])

    @lazy
    def inside(self) -> Ints:
        """Above 0 for what is part of the target's value."""
        return self._reached(self.target.nodes, self.heap.boundary_around(self.target.nodes))

    @lazy
    def access(self) -> AccessExpressions:
        """The best way to each of the objects."""
        above = self.routes.above([*self.arrays, *self.target.nodes, *self._parts])
        return self.after(Change(), [node for node in above if self.in_variables[node] > 0])

    def after(self, change: Change, goals: list[int]) -> AccessExpressions:
        """Returns the ways to `goals` that a change leaves."""
        scan = self.scan
        roots = [root for root in self.variables if root not in change.dropped]
        phases = [[self.holdings.starts[root] for root in roots]]
        edges = scan.simulator.plain.edges_after(change)
        tree = self.routes.to_nodes(phases, goals, scan.formatter.weights, edges)
        return AccessExpressions(scan, scan.formatter.from_roots(roots, tree))

    def names_of(self, node: int) -> dict[int, str]:
        """Returns the variables that are the object itself, by root."""
        return {root: self.scan.names[root] for root in self._roots_at.get(node, ())}

    def is_a_local(self, node: int) -> bool:
        """Tells whether a function's variable is the object. No cell can change that."""
        names = self.names_of(node).items()
        return any(root in self.scan.running or ".<" in name for root, name in names)

    def of(self, node: int) -> list[Place]:
        """Returns the places that have an object, besides variables."""
        seen = (each for each in self.routes.retainers(node) if self.in_variables[each] > 0)
        by_holder = grouped((self._holder(retainer, node), retainer) for retainer in seen)
        found = []
        for holder, retainers in by_holder.items():
            slots = self._slots_for(holder, node)
            is_all = sum(slot.references for slot in slots) == len(retainers)
            found.append(Place(holder, frozenset(retainers), slots if is_all else []))
        return found

    def children(self, holder: int, is_wanted: Callable[[str], object] = bool) -> list[int]:
        """Returns the objects in those of a holder's slots whose steps are wanted."""
        slots = chain.from_iterable(self._slots_in(holder).values())
        found = self.heap.nodes_of(slot.child for slot in slots if is_wanted(slot.step))
        return list(dict.fromkeys(found))

    def obstacle_to_replacing(self, node: int) -> Note | None:
        """Says why no code can put another object in all its places. None if some can."""
        if node not in self._obstacles:
            self._obstacles[node] = Note("holds itself")
            self._obstacles[node] = self._find_an_obstacle(node)
        return self._obstacles[node]

    def obstacle_to_changing(self, place: Place) -> Note | None:
        """Says why no code can change a place. None if some can."""
        if not place.slots:
            value = self.access.values.get(place.holder)
            if reason := self.scan.libraries.container_of(type(value)).why_no_slot:
                return said(reason)
            return Note("no assignment", subject=self.describe(place.holder))
        if place.slots[0].is_frozen and (obstacle := self.obstacle_to_replacing(place.holder)):
            return Note("built anew", subject=self.describe(place.holder), cause=obstacle)
        return None

    def library_objects_around(self, node: int) -> list[int]:
        """Returns the libraries' objects that it is, or that it is a plain container inside."""
        values = self.access.values  # A path passes over inner objects, which are then missing.

        def holders(each: int) -> list[int]:
            if is_a_librarys(value := values.get(each, ())) or not is_plain(value):
                return []
            return sorted(r for r in self.routes.retainers(each) if self.in_variables[r] > 0)

        return [n for n in reachable([node], holders, int) if is_a_librarys(values.get(n, ()))]

    def describe(self, node: int) -> str:
        """Returns the class and path of an object, or of the one whose private part it is."""
        owner = self.access.public_owner(node)
        return f"{static.type_name(self.access.values.get(owner))} {self.access.name(owner)}"

    def _reached(self, starts: Iterable[int], boundary: Iterable[int]) -> Ints:
        return self.holdings.graph.reached(starts, [*boundary, *self.heap.autograd_nodes])

    def _find_an_obstacle(self, node: int) -> Note | None:
        if self.routes.in_library[node] > 0 or self.holdings.graph.external_refs[node]:
            return Note("outside too")
        if self.is_a_local(node):
            return Note("still running")
        references = self.heap.nodes_of(weakref.getweakrefs(self.access.values.get(node)))
        # Some libraries' objects have one to themselves.
        if references and any(map(self.names_of, self.routes.above(references, [node]))):
            return Note("weak reference")
        for place in self.of(node):
            settable = place.slots if all(slot.can_set for slot in place.slots) else []
            if obstacle := self.obstacle_to_changing(place._replace(slots=settable)):
                return obstacle
        return None

    def _holder(self, retainer: int, node: int) -> int:
        """Returns the object whose entry or attribute an edge is."""
        access = self.access
        trail = [each for each in access.trail(retainer) if each not in access.spelling.owners]
        *_, outer, holder = 0, 0, *trail
        is_a_table = outer and access.paths.steps[holder].startswith("._")
        if is_a_table and any(slot.is_the_librarys for slot in self._slots_for(outer, node)):
            return outer
        return holder

    def _slots_for(self, holder: int, node: int) -> list[Slot]:
        return self._slots_in(holder).get(self.routes.addresses[node], [])

    def _slots_in(self, holder: int) -> dict[int, list[Slot]]:
        """Returns those that lead to the target's buffers, by their value's address."""
        if holder not in self._slots:
            value = self.access.values[holder] if self.access.expression(holder) else ()
            slots = self.scan.libraries.slots(value, self._addresses)
            self._slots[holder] = grouped((id(slot.child), slot) for slot in slots)
        return self._slots[holder]

    @lazy
    def _addresses(self) -> set[int]:
        return set(map(self.routes.addresses.__getitem__, self.access.spelling.parents))

    @lazy
    def _roots_at(self) -> dict[int, list[int]]:
        return grouped((n, root) for root in self.variables for n in self.holdings.starts[root])

"""A draft is a remedy as it is put together, until it is proven on the graph.

A remedy keeps one rule: whatever its `loses` does not name has the same values, positions and
sharing afterwards, seen from every variable. So a draft changes things only in the ways below, each
of which either keeps the rule or tells `Losses`.
"""

import sys
from collections.abc import Collection, Iterable, Mapping, Set
from dataclasses import replace
from itertools import compress
from operator import not_
from typing import NamedTuple

from ..._analysis.what_if import ALL, Change, WhatIf
from ..._heap import static
from ..._heap.capture import are_leaves
from ..._libraries.edits import LOSS_KINDS, Call, Code, Cut, LossKind, Rewrite, Slot, Steps
from ..._model.basics import lazy
from ..._model.block import Block
from ..._model.outcomes import IT, Note, Offer
from ..._model.sizes import NOTABLE
from ..._model.snapshot import bytes_of
from ..._model.text import free_command
from ..plain_objects import ALIGNMENT
from .assignments import Assignments, UnspellableError, applied
from .expressions import AccessExpressions
from .losses import Edge, Losses
from .places import Place, Places
from .statements import FreshNames, lines_for

_MOST_LINES = 20
_LEAST_SHARE = 0.01
"""Of the target's bytes, for a remedy to be worth reading."""


class Proven(NamedTuple):
    """This is a remedy that the graph bears out."""

    rank: int
    offer: Offer
    dying: set[Block]
    """Of the target's."""
    effect: "Effect | None" = None

    @property
    def of_the_target(self) -> int:
        return bytes_of(self.dying)


class Successor(NamedTuple):
    """This is what takes the place of one object, or of some of its arrays."""

    keeps: set[int]
    """The nodes that it holds."""
    made: int = 0
    """The bytes of its new arrays."""
    carried: int = 0
    """The bytes of strings and numbers that outlive the array whose size they were part of."""


class Effect(NamedTuple):
    """This is all that a remedy does to memory."""

    change: Change
    """What goes. What is kept is in the successors."""
    kept: Set[Block] = frozenset()
    """The blocks that something as large replaces."""
    successors: Mapping[int, Successor] = {}
    """By the node of the old object."""
    replaced: Collection[int] = ()
    """The nodes that no place has afterwards."""


class Obstacle(NamedTuple):
    """This says why a kind of remedy is missing."""

    kind: LossKind
    note: Note

    @property
    def rank(self) -> int:
        return LOSS_KINDS.index(self.kind)


class Draft:
    """A draft collects one remedy's changes, until its lines or its outcome are read."""

    def __init__(self, places: Places, kind: LossKind) -> None:
        self.places, self.kind, self._scan = places, kind, places.scan
        self.nodes = places.heap.nodes_of
        self.losses, self.obstacles = Losses(places), list[Obstacle]()
        self.gone = Change()
        """The variables and the references that no way may pass through afterwards."""
        self.calls: list[str] = []
        """Each may need what a later one cuts, so they keep their order."""
        self.kept: set[Block] = set()
        """Those that something as large replaces."""
        self.copied = 0
        self._in_place = Change()
        self._edits: list[Code] = []
        self._refilled: dict[int, Rewrite] = {}
        self._removals: list[tuple[int, Place]] = []
        self._replacements: dict[int, Rewrite] = {}
        self._names = FreshNames(self._scan.host.namespace)

    def edges_of(self, cuts: Iterable[Cut]) -> set[Edge]:
        """Returns the cuts' edges. An attribute's leaves either the object or its `__dict__`."""
        return {
            (parent, child)
            for holder, held in cuts
            for child in self.nodes([held])
            for parent in self.nodes([holder, static.instance_dict(holder)])
        }

    def cut(self, edges: Iterable[Edge]) -> None:
        """Notes the references that a call or an edit in place takes out."""
        for edge in edges:
            self._in_place.cuts[edge] = self.gone.cuts[edge] = ALL

    def call(self, call: Call, access: AccessExpressions, node: int) -> bool:
        """Adds a call. Returns False if it cannot be spelled."""
        way = (
            (self._scan.formatter.module_name(call.module),)
            if call.module
            else access.expression(node)
        )
        if way is not None:
            self.calls.append("".join(way) + call.suffix)
            self._change_in_place(call)
        return way is not None

    def edit(self, way: Steps, change: Rewrite, node: int) -> None:
        """Changes an array or a table in place."""
        self._edits += (applied(self._scan, way, each) for each in change.in_place.split("\n"))
        if change.made:  # Otherwise what it keeps is for the new object that it could make instead.
            self._refilled[node] = change
        self.cut(self.edges_of(change.cuts))
        self.losses.traits[change.loses].append(node)

    def replace(self, node: int, change: Rewrite) -> None:
        """Puts a new object in every place that has the old one."""
        self._replacements[node] = change
        self.losses.traits[change.loses] += [node] if IT in change.loses else []
        self.gone.cuts.update(dict.fromkeys(self.edges_of(change.cuts), ALL))
        self.copied += sum(window.nbytes for window in change.windows)

    def remove(self, node: int, place: Place) -> None:
        """Takes an object out of one holder, where no other entry moves."""
        self._removals.append((node, place))
        for retainer in place.retainers:
            self.gone.cuts[retainer, node] = ALL
            self.losses.entries[retainer, node] = [slot.step for slot in place.slots]
        self.cut(self.edges_of(cut for slot in place.slots for cut in slot.also_cuts))
        for text in filter(None, (slot.also_loses for slot in place.slots)):
            self.losses.traits[text].append(place.holder)

    def remove_from_a_library(self, edge: Edge, holder: Steps, slots: list[Slot]) -> None:
        """Takes an object out of a holder that a module leads to."""
        for slot in slots:
            way = "".join(holder) + slot.step
            self.calls.append(f"del {way}" if slot.can_delete else f"{way} = None")
        self._in_place.cuts[edge] += len(slots)
        self.gone.cuts[edge] += len(slots)
        self.losses.entries[edge] = [slot.step for slot in slots]

    @lazy
    def lines(self) -> list[str]:
        """Empty if it cannot be spelled, or if it only deletes variables, as `free` does."""
        if self._rewrite is None:
            return []
        lines = self.calls + lines_for(self._edits, {}, self._names)
        lines += lines_for(self._rewrite.statements, self._rewrite.lengths, self._names)
        deleted = [self._scan.names[root] for root in sorted(self.gone.dropped)]
        if not lines:
            return []
        while lines and lines[-1].startswith("del ") and not self._names.borrowed:
            deleted.insert(0, lines.pop().removeprefix("del "))
        for names in (deleted, self._names.borrowed):
            if names:
                lines.append(f"del {', '.join(names)}")
        return lines

    @property
    def is_too_long(self) -> bool:
        return len(self.lines) > _MOST_LINES

    @lazy
    def outcome(self) -> tuple[set[Block], set[int]]:
        """The blocks that die, and the history that has to be dropped for that."""
        scan, target = self._scan, self.places.target
        if not self.lines:
            return set(), set()
        wanted, what_if = set(target.blocks), self._what_if
        anyway = what_if.blocks_that_die(Change()) if self.places.is_held_outside else set()

        def dying(history: set[int]) -> set[Block]:
            change = replace(self.change, dropped=self.change.dropped | history)
            blocks = what_if.blocks_that_die(change) - self.kept - anyway
            return {b for b in blocks if scan.verdicts.held_by[b].holder != "garbage"}

        blocks = dying(set())
        every = {root for held_by in self.places.sizes for root in held_by.history}
        if every := every.difference(target.roots):
            more = (dying(every) - blocks) & wanted
            if 10 * bytes_of(more) > bytes_of(blocks & wanted):
                names = {scan.names[r] for b in more for r in scan.verdicts.held_by[b].history}
                history = {root for name in names for root in scan.roots_named[name]}
                return dying(history), history
        return blocks, set()

    def prove(self, least_share: float = _LEAST_SHARE) -> Proven | None:
        """Returns None unless it gives back a good part of the target."""
        scan, wanted = self._scan, set(self.places.target.blocks)
        if self.is_too_long:
            return None
        blocks, history = self.outcome
        if not self.lines:
            return None
        change = replace(self.change, dropped=self.change.dropped | history)
        python = self._objects_that_die(change)
        gain, whole = bytes_of(blocks & wanted) + python, bytes_of(wanted) + self.places.python
        if gain <= 2 * self.copied or gain < least_share * whole:
            return None
        lines, losses = list(self.lines), self.losses.notes(self.gone.dropped)
        if history:
            dropped = scan.names_of(history)
            lines.append(free_command(dropped))
            losses.append(Note("history", names=dropped))
        elif self._what_if.needs_a_collection(self.change, self.places.routes.reaching()):
            lines.append(f"{scan.formatter.module_name('gc')}.collect();")
        elif lines[-1].endswith("_()") and not lines[-1].lstrip().startswith("for "):
            lines[-1] += ";"  # Or its value would be shown, and kept.
        costs = [Note("copying", self.copied)] if self.copied else []
        if any(change.kind == "host copy" for change in self._replacements.values()):
            costs.append(Note("copying on the device"))
        offer = Offer("\n".join(lines), bytes_of(blocks) + python, losses, costs, python)
        effect = self.effect._replace(change=replace(change, kept=set()))
        return Proven(LOSS_KINDS.index(self.kind), offer, blocks & wanted, effect)

    @property
    def effect(self) -> Effect:
        """What its lines do by themselves."""
        replaced = self._successors.keys() - self._refilled.keys()
        return Effect(replace(self.change, kept=set()), self.kept, self._successors, replaced)

    def _objects_that_die(self, change: Change) -> int:
        """Returns their bytes, or 0 if they are too few to speak of."""
        if self.places.python < NOTABLE:
            return 0
        nbytes = self._what_if.all_that_dies(change)[1]
        nbytes -= sum(each.carried for each in self._successors.values())
        return nbytes if nbytes >= NOTABLE else 0

    @lazy
    def _successors(self) -> dict[int, Successor]:
        assert self._rewrite is not None
        found = {node: Successor(keeps) for node, keeps in self._rewrite.rebuilt.items()}
        for node, change in (self._replacements | self._refilled).items():
            made = change.made + sum(window.nbytes for window in change.windows)
            keeps = list(change.keeps)
            found[node] = Successor(set(self.nodes(keeps)), made, self._carried(keeps))
        return found

    def _carried(self, keeps: Iterable[object]) -> int:
        nbytes = 0
        # An object that comes again and again counts once in each batch, which adds little.
        for kept in self._scan.deadline.batches(keeps, 2**16):
            own = list(compress(kept, are_leaves(kept)))
            leaves = dict(zip(map(id, own), own, strict=True))
            with_no_node = map(not_, self.places.heap.find(leaves))
            sizes = map(sys.getsizeof, compress(leaves.values(), with_no_node))
            nbytes += sum(size + -size % ALIGNMENT for size in sizes)
        return nbytes

    def _change_in_place(self, change: Call) -> None:
        self.cut(self.edges_of(change.cuts))
        holders = list(dict.fromkeys(self.nodes(holder for holder, _ in change.cuts)))
        if change.kind == "contents":
            self.losses.emptied += holders
        else:
            self.losses.traits[change.loses] += holders

    @lazy
    def _rewrite(self) -> Assignments | None:
        changes = self.gone, self._removals, self._replacements
        try:
            return Assignments(self.places, *changes, self._names).run()
        except UnspellableError:
            return None

    @lazy
    def change(self) -> Change:
        """All that it does to the graph."""
        assert self._rewrite is not None
        assigned = self._rewrite.change
        dropped, cuts = assigned.dropped | self.gone.dropped, assigned.cuts + self._in_place.cuts
        return Change(
            dropped, cuts, kept=set().union(*(s.keeps for s in self._successors.values()))
        )

    @property
    def _what_if(self) -> WhatIf:
        simulator = self._scan.simulator
        return simulator.through_caches if self.places.is_held_outside else simulator.plain

"""This module writes the assignments that take objects out of their places, or replace them.

An object that several places share gets one new object, so they go on sharing. A tuple or a frozen
dataclass is built anew around its changed slots, and is then itself replaced wherever it is held.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from ..._analysis.what_if import ALL, Change
from ..._heap import steps
from ..._libraries.edits import Code, Rewrite, Slot, Steps
from ..._model.basics import reachable
from ..._model.outcomes import IT
from ..._scan.scan import Scan
from .expressions import AccessExpressions
from .places import Place, Places
from .statements import FreshNames

_MODULE = re.compile(r"<module ([\w.]+)>")


class UnspellableError(Exception):
    """This is raised where no code names one of the holders."""


def applied(scan: Scan, value: Steps, suffix: str) -> Code:
    """Returns the code that a library's suffix gives for a value. It may have `<it>` instead."""
    first, *rest = _MODULE.sub(lambda match: scan.formatter.module_name(match[1]), suffix).split(IT)
    pieces = (first, *(piece for text in rest for piece in (value, text)))
    return tuple(filter(None, pieces)) if rest else (value, first)


class Assignments:
    """These are the statements for some changes, and what they do to the graph."""

    def __init__(
        self,
        places: Places,
        gone: Change,
        removals: list[tuple[int, Place]],
        replacements: Mapping[int, Rewrite],
        names: FreshNames,
    ) -> None:
        """`gone` has all that the remedy cuts and deletes, with the removals."""
        self._places, self._gone, self._names = places, gone, names
        self._removals, self._replacements = removals, replacements
        self.statements: list[Code] = []
        self.change = Change()
        self.rebuilt: dict[int, set[int]] = {}
        """The frozen holders that are built anew, each with the nodes that it goes on holding."""
        self.lengths: dict[Steps, int] = {}
        """Of the lists that it assigns to."""
        self._fields: dict[int, dict[str, int | None]] = defaultdict(dict)
        """The slots that change in each frozen holder, each with the node that is replaced."""
        self._held_in: dict[int, list[Place]] = {}
        self._new: dict[int, Code] = {}
        self._sentence: list[Code] = []
        self._temporaries = 0

    def run(self) -> "Assignments":
        if self._removals or self._replacements:
            self._access = self._ways_that_last()
            for node, place in self._removals:
                if place.holder in self._access.spelling.parents:
                    self._remove(node, place)
            self._find_the_places([*self._replacements, *self._fields])
            for node in self._places.scan.deadline.each(self._held_in):
                if node not in self._new:
                    self._write_together(reachable([node], self._linked, int))
        return self

    def _ways_that_last(self) -> AccessExpressions:
        """Returns the ways that no cut touches: right before, between and after the statements."""
        places = self._places
        if not (self._gone.cuts or self._gone.dropped):
            return places.access
        changed = [*self._replacements, *(place.holder for _, place in self._removals)]
        above = places.routes.above(changed, places.heap.autograd_nodes)
        return places.after(self._gone, [node for node in above if places.in_variables[node] > 0])

    def _remove(self, node: int, place: Place) -> None:
        self._cut(node, place)
        for slot in place.slots:
            if slot.is_frozen:
                self._fields[place.holder][slot.step] = None
            elif slot.can_delete:
                self.statements.append(("del ", self._way(place.holder, slot.step)))
            else:
                self.statements += self._assignments([], [(place.holder, slot)], ("None",))

    def _find_the_places(self, pending: list[int]) -> None:
        for node in pending:
            if node not in self._held_in and node in self._access.spelling.parents:
                self._held_in[node] = [p for p in self._places.of(node) if self._lasts(node, p)]
                for holder, _, slots in self._held_in[node]:
                    if slots[0].is_frozen:
                        self._fields[holder].update({slot.step: node for slot in slots})
                        pending.append(holder)

    def _lasts(self, node: int, place: Place) -> bool:
        is_cut = all((retainer, node) in self._gone.cuts for retainer in place.retainers)
        return place.holder in self._access.spelling.parents and not is_cut

    def _linked(self, node: int) -> list[int]:
        """Returns the nodes that frozen holders tie directly to this one."""
        holders = (holder for holder, _, slots in self._held_in[node] if slots[0].is_frozen)
        return [*holders, *filter(None, self._fields.get(node, {}).values())]

    def _write_together(self, nodes: Iterable[int]) -> None:
        """Writes their replacements in one line, so that a loop can have it as its body."""
        self._sentence, self._temporaries = [], 0
        for node in nodes:
            self._replace(node)
        self.statements.append(tuple(p for code in self._sentence for p in ("; ", *code))[1:])

    def _replace(self, node: int) -> Code:
        """Assigns the new object to each place that takes it. Returns an expression for it."""
        if node in self._new:
            return self._new[node]
        names = self._places.names_of(node)
        variables: list[Steps] = [
            (n,) for root, n in names.items() if root not in self._gone.dropped
        ]
        slots = [(place.holder, slot) for place in self._held_in[node] for slot in place.slots]
        settable = [(holder, slot) for holder, slot in slots if not slot.is_frozen]
        ways = [*variables, *(self._way(holder, slot.step) for holder, slot in settable)]
        old = ways[0] if ways else self._way(slots[0][0], slots[0][1].step)
        self.change.dropped.update(names)
        for place in self._held_in[node]:
            self._cut(node, place)

        build = self._rebuilt if node in self._fields else self._rewritten
        new, finishing = build(node, old)
        has_a_chain = ways and not any(slot.setter for _, slot in settable)
        if finishing or (len(variables) + len(slots) > 1 and not has_a_chain):
            name = self._names.temporary(self._temporaries)
            self._temporaries += 1
            self._sentence += [(name, " = ", *new), *((name, *code) for code in finishing)]
            new = (name,)
        self._sentence += self._assignments(variables, settable, new)
        self._new[node] = (ways[0],) if ways else new
        return self._new[node]

    def _rewritten(self, node: int, old: Steps) -> tuple[Code, list[Code]]:
        """Returns the new object, and what follows its name in the statements that finish it."""
        rewrite = self._replacements[node]
        finishing: list[Code] = [(step, " = ", old, step + end) for step, end in rewrite.carried]
        if rewrite.then:
            finishing.append((rewrite.then,))
        return applied(self._places.scan, old, rewrite.suffix), finishing

    def _rebuilt(self, node: int, old: Steps) -> tuple[Code, list[Code]]:
        value, fields = self._access.values[node], self._fields[node]
        libraries = self._places.scan.libraries
        changes = {step: self._replace(n) if n else ("None",) for step, n in fields.items()}
        kept = (s.child for s in libraries.slots(value, steps.EVERYTHING) if s.step not in fields)
        self.rebuilt[node] = set(self._places.heap.nodes_of(kept))
        return libraries.container_of(type(value)).rebuilt(value, old, changes), []

    def _assignments(
        self, variables: list[Steps], slots: list[tuple[int, Slot]], new: Code
    ) -> Iterator[Code]:
        plain = [*variables, *(self._way(h, slot.step) for h, slot in slots if not slot.setter)]
        if plain:
            yield (*(piece for way in plain for piece in (way, " = ")), *new)
        for holder, slot in slots:
            if slot.setter:
                yield (self._way(holder), slot.setter, "(", *new, ")")
            elif type(value := self._access.values[holder]) is list:
                self.lengths[self._way(holder)] = len(value)

    def _way(self, holder: int, *more: str) -> Steps:
        if (way := self._access.expression(holder)) is None:
            raise UnspellableError
        return (*way, *more)

    def _cut(self, node: int, place: Place) -> None:
        if not place.slots[0].is_frozen:
            for retainer in place.retainers:
                self.change.cuts[retainer, node] = ALL

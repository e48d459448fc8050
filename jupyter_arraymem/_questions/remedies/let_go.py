"""Remedies that make holders let go: delete an entry, clear a list, close a figure."""

import re
from collections import defaultdict
from collections.abc import Iterator
from types import CellType, ModuleType, SimpleNamespace

from ..._analysis.labels import holder_of, serial_of
from ..._analysis.what_if import ALL
from ..._heap import static
from ..._heap.referents import referents
from ..._libraries.edits import IT, Call, Kind
from ..._model.path import is_local
from ..._views import words
from ..look import Look
from ..targets import Target
from .draft import Draft, Proven
from .spots import Spots, Steps, is_collection, is_the_users

_MOST_ROUNDS = 8
_MOST_GOALS = 200
_MOST_DELETIONS = 12


def remedies(look: Look, target: Target, largest_part: Target | None) -> Iterator[Proven | None]:
    assert look.scene is not None
    arrays = look.scene.holdings.claimants_of(target.blocks)
    nodes = list(target.nodes) or [serial_of(r) for r in target.roots if holder_of(r) == "library"]
    is_a_buffer = not (nodes or target.roots)
    first = target.origin
    for draft in (
        _Release(look, arrays, first, takes_apart=is_a_buffer).run(),
        _Release(look, nodes[:1], first, takes_apart=True, is_typed=bool(target.values)).run(),
        _Release(look, (arrays if is_a_buffer else nodes)[:1], first).clear(its_holder=is_a_buffer),
    ):
        yield draft.prove(target)
    if largest_part is not None:
        draft = _Release(look, list(largest_part.nodes), first, takes_apart=True).run()
        draft.kind = "part"
        yield draft.prove(target, least_share=0.5)


class _Release:
    """Cuts each way to some nodes, until none is left that can be cut."""

    def __init__(
        self,
        look: Look,
        goals: list[int],
        first: int | None,
        *,
        takes_apart: bool = False,
        is_typed: bool = False,
    ) -> None:
        """Only if it `takes_apart` does it delete what a variable holds, or a variable.

        Where there is a choice, the ways start at the root that is `first`.
        """
        assert look.verdicts.routes is not None
        self._look, self._routes = look, look.verdicts.routes
        self._goals, self._takes_apart, self._is_typed = goals, takes_apart, is_typed
        self._first, self._draft = first, Draft(look, "entry")
        self._deletions: dict[Steps, frozenset[tuple[int, int]]] = {}
        """Each with the edges on its way."""
        self._spellings: dict[int, set[Steps]] = {}
        """Of each holder that has an entry deleted."""

    def run(self) -> Draft:
        draft = self._draft
        for in_libraries in (False, True):
            for _ in range(_MOST_ROUNDS):
                spots, goals = self._ways_left(in_libraries)
                if spots is None or not [g for g in goals if self._cut(spots, g, in_libraries)]:
                    break
        called = {edge for edge, number in draft.change.cuts.items() if number >= ALL}
        # A deletion must find its entry where the graph has it.
        is_sound = all(map(called.isdisjoint, self._deletions.values()))
        is_sound &= all(len(ways) == 1 for ways in self._spellings.values())
        if not is_sound or len(self._deletions) > _MOST_DELETIONS:
            return Draft(self._look, "entry")
        if draft.lines:
            draft.kind = "holder"
        if self._deletions and (draft.lines or self._spellings):  # `free` deletes variables alone.
            places = list(map("".join, sorted(self._deletions, key=_order, reverse=True)))
            draft.lines.append(f"del {', '.join(places)}")
            draft.losses[words.names(places)] = None
        return draft

    def clear(self, *, its_holder: bool) -> Draft:
        """Empty the goal, or the collection that it is in. All that name that go on working."""
        self._draft.kind = "contents"
        for in_libraries in (False, True):
            spots, goals = self._ways_left(in_libraries)
            if spots is not None and not self._draft.lines:
                node = spots.spelling.parents[goals[0]] if its_holder else goals[0]
                if in_libraries or node in self._open_trail(spots, node):
                    self._clear(spots, node, "contents", f"all that is in {IT}")
        return self._draft

    def _ways_left(self, in_libraries: bool) -> tuple[Spots | None, list[int]]:
        look, change, routes = self._look, self._draft.change, self._routes
        assert look.future is not None
        assert look.scene is not None
        goals = [g for g in self._goals if g and (not in_libraries or routes.in_library[g] > 0)]
        if not (goals := goals[:_MOST_GOALS]):
            return None, []
        edges = look.future.plain.edges_after(change)
        if in_libraries:
            spelling = look.speller.from_libraries(routes.from_libraries(goals, edges))
        else:
            starts = list(map(look.scene.holdings.starts.__getitem__, self._variables))
            tree = routes.to_nodes([starts], goals, look.speller.signs, edges)
            spelling = look.speller.from_roots(self._variables, tree)
        goals = list(filter(spelling.parents.__contains__, goals))
        imports = self._draft.imports if in_libraries else None
        return Spots(look, spelling, imports) if goals else None, goals

    @property
    def _variables(self) -> list[int]:
        assert self._look.scene is not None
        roots = self._look.scene.holdings.starts.keys() - self._draft.change.dropped
        variables = (root for root in roots if holder_of(root) == "user")
        return sorted(variables, key=lambda root: (root != self._first, root))

    def _cut(self, spots: Spots, goal: int, in_libraries: bool) -> bool:
        draft, way, trail = self._draft, set(spots.edges_to(goal)), spots.trail(goal)
        if not trail or not way.isdisjoint(draft.change.cuts):
            return bool(trail)
        for node in reversed(trail):
            container = self._look.libraries.container_of(type(spots.values[node]))
            call = container.release(spots.values[node])
            if call and not way.isdisjoint(draft.edges_of(call.cuts)):
                return draft.call(call, spots, node)
            parent = spots.spelling.parents[node]
            if container.is_a_record and self._clear(
                spots, parent, "holder", container.is_a_record
            ):
                return True
        if not (in_libraries or self._takes_apart):
            return False
        allowed = trail if in_libraries or self._is_typed else self._open_trail(spots, goal)
        if any(self._delete(spots, node) for node in reversed(allowed)):
            return True
        return not in_libraries and self._delete_variables(trail[0])

    def _open_trail(self, spots: Spots, goal: int) -> list[int]:
        """Without the nodes inside a library's object, which only the library may take apart."""
        found, is_open = [], True
        for node in spots.trail(goal):
            found += [node] * (is_open and node not in spots.spelling.public)
            value = spots.values[node]
            if node in spots.spelling.public or not _is_plain(value):
                is_open = is_the_users(value) and node not in spots.spelling.public
        return found

    def _delete(self, spots: Spots, node: int) -> bool:
        slots, holder = spots.slots(node), spots.holder_of(node)
        if node in spots.spelling.public and self._is_typed and node in self._goals:
            holder, step = spots.paths.above[node], spots.paths.steps[node]
            value, way = spots.values[holder], spots.expression(holder)
            if way and self._look.libraries.container_of(type(value)).can_delete(value, step):
                slots = [(*way, step)]
        elif slots and not (self._is_typed and node in self._goals):
            value = spots.values[holder]
            is_open = _is_plain(value) or is_the_users(value) or static.is_a(value, ModuleType)
            if not is_open or (self._is_typed and node not in self._open_trail(spots, node)):
                return False
        if not slots:
            return False
        self._draft.change.cuts[spots.spelling.parents[node], node] += len(slots)
        self._spellings.setdefault(holder, set()).add(slots[0][:-1])
        self._deletions.update(dict.fromkeys(slots, frozenset(spots.edges_to(node))))
        return True

    def _delete_variables(self, start: int) -> bool:
        assert self._look.scene is not None
        starts = self._look.scene.holdings.starts
        roots = [root for root in self._variables if start in starts[root]]
        names = [self._look.names[root] for root in roots]
        if any(".<" in name or is_local(name) for name in names):
            return False
        self._draft.change.dropped.update(roots)
        self._deletions.update({(name,): frozenset() for name in names})
        return True

    def _clear(self, spots: Spots, node: int, kind: Kind, loses: str) -> bool:
        if not is_collection(value := spots.values.get(node)):
            return False
        stays = {id(static.instance_dict(value)), id(type(value))}
        if static.is_a(value, defaultdict):
            stays.add(id(vars(defaultdict)["default_factory"].__get__(value)))
        stays.update(map(id, dict.values(static.instance_dict(value) or {})))
        cuts = [(value, held) for held in referents(value) if id(held) not in stays]
        return self._draft.call(Call(kind, loses, ".clear()", cuts), spots, node)


def _is_plain(value: object) -> bool:
    is_wrapper = type(value) is CellType or type(value) is SimpleNamespace
    return is_wrapper or is_collection(value) or static.is_a(value, tuple)


def _order(way: Steps) -> tuple[bool, list[tuple[int, str]]]:
    """Reversed, it has a later index before an earlier one, and variables last."""
    return len(way) > 1, [(len(s) * bool(re.fullmatch(r"\[\d+\]", s)), s) for s in way]

"""These remedies make holders let go: they delete an entry or a field, or clear a list."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from itertools import count
from types import ModuleType

from ..._analysis.routes import RouteTree, search_libraries
from ..._heap import static
from ..._heap.referents import referents
from ..._libraries.edits import Call, LossKind
from ..._model.basics import summed
from ..._model.outcomes import Note
from ..._model.parts import Part
from ..._model.text import short_path
from ..sharing import best_arrays
from .draft import Draft, Obstacle
from .expressions import AccessExpressions, is_a_librarys, is_collection
from .places import Place, Places

_MOST_ROUNDS = 8
_MOST_GOALS = 200
_MOST_ENTRIES = 12
Field = list[tuple[int, Place]]
"""Each record's value for one field, with its place in that record."""


class LettingGo:
    """This adds to a draft what cuts each route to some nodes, until none can be cut."""

    def __init__(self, draft: Draft, goals: list[int], through: Collection[int] = ()) -> None:
        """`through` are the objects that the user has named on the way, and may want changed."""
        self._draft, self._places, self._scan = draft, draft.places, draft.places.scan
        self._goals, self._through = goals, set(through)

    def run(self, *, takes_apart: bool, climbs: bool = False) -> Draft:
        """Only if it `takes_apart` does it delete what a variable holds, or a variable.

        Where it cannot take out a goal itself, one that `climbs` takes out what that is in.
        """
        draft = self._draft
        for in_libraries in (False, True):
            for _ in range(_MOST_ROUNDS):
                access, goals = self._ways_left(in_libraries)
                if access is None:
                    break
                cut = [self._cut(access, goal, takes_apart, climbs) for goal in goals]
                if not any(cut):
                    break
        if len(draft.losses.entries) > _MOST_ENTRIES:
            return Draft(self._places, draft.kind)
        if (draft.losses.entries or draft.gone.dropped) and draft.kind != "part":
            draft.kind = "entry"
        return draft

    def clear(self, *, its_holder: bool) -> Draft:
        """Empties the goal, or the collection that it is in. All that name that go on working."""
        for in_libraries in (False, True):
            access, goals = self._ways_left(in_libraries)
            if access is not None and not self._draft.calls:
                node = access.spelling.parents[goals[0]] if its_holder else goals[0]
                if node in access.spelling.owners or not is_collection(access.values.get(node)):
                    continue
                if self._places.in_variables[node] > 0 and (owner := self._library_around(node)):
                    self._note(node, Note("cannot empty", cause=owner))
                else:
                    self._clear(access, node, "contents", "")
        return self._draft

    def _ways_left(self, in_libraries: bool) -> tuple[AccessExpressions | None, list[int]]:
        scan, gone, routes = self._scan, self._draft.gone, self._places.routes
        goals = [g for g in self._goals if g and (not in_libraries or routes.in_library[g] > 0)]
        if not (goals := goals[:_MOST_GOALS]):
            return None, []
        if in_libraries:
            parents = search_libraries(scan.heap.holdings, scan.simulator.plain.edges_after(gone))
            spelling = scan.formatter.from_libraries(RouteTree.to(goals, parents))
            access = AccessExpressions(scan, spelling, start_at_modules=True)
        else:
            access = self._places.after(gone, goals)
        goals = list(filter(access.spelling.parents.__contains__, goals))
        return access if goals else None, goals

    def _cut(self, access: AccessExpressions, goal: int, takes_apart: bool, climbs: bool) -> bool:
        draft, way, trail = self._draft, set(access.edges_to(goal)), access.trail(goal)
        if not trail or not way.isdisjoint(draft.gone.cuts):
            return bool(trail)
        for node in reversed(trail):
            container = self._scan.libraries.container_of(type(access.values[node]))
            call = container.release(access.values[node])
            if call and not way.isdisjoint(draft.edges_of(call.cuts)):
                return draft.call(call, access, node)
            parent, records = access.spelling.parents[node], container.is_a_record
            if records and self._clear(access, parent, "holder", records):
                return True
        if access.start_at_modules:
            return any(self._remove_from_a_library(access, node) for node in reversed(trail))
        nodes = reversed(trail) if climbs else [goal]
        return takes_apart and any(self._remove(access, node) for node in nodes)

    def _remove(self, access: AccessExpressions, node: int) -> bool:
        places, retainer = self._places, access.spelling.parents[node]
        if retainer == node:
            if not places.is_a_local(node):
                self._draft.gone.dropped.update(places.names_of(node))
            return not places.is_a_local(node)
        place = next((place for place in places.of(node) if retainer in place.retainers), None)
        if place is None:
            return False
        obstacle = self._library_around(place.holder) or places.obstacle_to_changing(place)
        if place.holder not in self._through and any(s.is_the_librarys for s in place.slots):
            obstacle = obstacle or self._is_a_part_of(place.holder)
        if not obstacle:
            self._draft.remove(node, place)
        elif not (places.target.roots and node in places.target.nodes):  # `free` deletes that.
            self._note(node, Note("cannot take out", cause=obstacle))
        return not obstacle

    def _remove_from_a_library(self, access: AccessExpressions, node: int) -> bool:
        """What a variable holds too stays whole: the library lets go of it further up."""
        parent, holder = access.spelling.parents[node], access.holder_of(node)
        if self._places.in_variables[parent] > 0:
            return False
        if parent == node or node in access.spelling.public or parent not in access.values:
            return False
        way, value = access.expression(holder), access.values[holder]
        if way is None or (is_a_librarys(value) and not static.is_a(value, ModuleType)):
            return False
        slots = self._scan.libraries.slots(value, {id(access.values[node])})
        if not slots or any(slot.is_frozen or slot.is_the_librarys for slot in slots):
            return False
        self._draft.remove_from_a_library((parent, node), way, slots)
        return True

    def _library_around(self, node: int) -> Note | None:
        """Says which library's object would change with it, of those that the user did not name."""
        owners = self._places.library_objects_around(node)
        return next((self._is_a_part_of(n) for n in owners if n not in self._through), None)

    def _is_a_part_of(self, owner: int) -> Note:
        if self._scan.libraries.adapter_of(type(self._places.access.values[owner])):
            return Note("base of a view", subject=self._places.describe(owner))
        return Note("needed part", subject=self._places.describe(owner))

    def _note(self, node: int, note: Note) -> None:
        target = self._places.target
        name = short_path(target.text) if node in target.nodes else self._places.access.name(node)
        self._draft.obstacles.append(Obstacle("entry", note._replace(subject=name)))

    def _clear(self, access: AccessExpressions, node: int, kind: LossKind, loses: str) -> bool:
        if not is_collection(value := access.values.get(node)):
            return False
        stays = {id(static.instance_dict(value)), id(type(value))}
        if static.is_a(value, defaultdict):
            stays.add(id(vars(defaultdict)["default_factory"].__get__(value)))
        stays.update(map(id, dict.values(static.instance_dict(value) or {})))
        cuts = [(value, held) for held in referents(value) if id(held) not in stays]
        return self._draft.call(Call(kind, loses, ".clear()", cuts), access, node)


def breaking_cycles(places: Places) -> Draft:
    """Drafts dropping the gradients of nameless weights. `keep` names each for long enough."""
    scan, routes, holdings = places.scan, places.routes, places.holdings
    draft = Draft(places, "gradients")
    if any(held_by.holder != "native" for held_by in places.sizes):
        return draft
    above = routes.pinned.intersection(routes.above(places.arrays))
    blocks = set(holdings.claimed_by(above.__contains__))
    unused = (name for n in count(1) if (name := f"weight{n}") not in scan.host.namespace)
    names, statements = [], []
    for block, array in (each for each in best_arrays(scan).items() if each[0] in blocks):
        for change in scan.libraries.rewrites(array):
            if change.kind == "gradients":
                names.append(next(unused))
                draft.calls.append(f"%live_arrays keep {block.id} as {names[-1]}")
                statements.append(names[-1] + change.in_place)
                draft.cut(draft.edges_of(change.cuts))
    if names:
        draft.calls += ["; ".join(statements), f"del {', '.join(names)}"]
        draft.losses.others.append(Note("nameless weights"))
    return draft


def spare_fields(places: Places) -> Iterator[Draft]:
    """Drafts the removal of each field that a library marks as one that people can do without."""
    libraries, values = places.scan.libraries, places.access.values
    fields: dict[tuple[LossKind, str], Field] = defaultdict(list)
    for holder, value in places.scan.deadline.each(values.items(), 256):
        container = libraries.container_of(type(value))
        if places.inside[holder] > 0 and container.has_spare_fields:
            for node, place in _fields_of(places, holder, container.spare_kind):
                step = place.slots[0].step
                fields[container.spare_kind(step) or "part", step].append((node, place))
    return (_without(places, kind, field) for (kind, _), field in fields.items())


def largest_field(places: Places, parts: Part) -> Draft:
    """Drafts the removal of the field with the most bytes, where the target is many records."""
    records = parts.children if len(parts.children) > 1 else ()
    sizes = summed((field.name, field.size) for part in records for field in part.children)
    field = Field()
    for step, _ in sizes.most_common(1):
        rows = (row for node in places.target.nodes for row in places.children(node))
        for row in places.scan.deadline.each(rows, 64):
            field += [
                (node, place)
                for node, place in _fields_of(places, row, step.__eq__)
                if not (place.slots[0].is_the_librarys or places.library_objects_around(row))
            ]
    return _without(places, "part", field)


def _fields_of(places: Places, holder: int, is_wanted: Callable[[str], object]) -> Field:
    """Leaves out a value that the record has in another field too, since that would not go."""
    nodes = places.children(holder, is_wanted)
    found = ((node, place) for node in nodes for place in places.of(node) if place.holder == holder)
    return [(node, place) for node, place in found if len(place.slots) == 1]


def _without(places: Places, kind: LossKind, field: Field) -> Draft:
    """Drafts a field's removal. Records that other variables have are spared, unless most are."""
    own = [(node, place) for node, place in field if places.outside_the_target[place.holder] <= 0]
    draft = Draft(places, kind)
    for node, place in own if 2 * len(own) >= len(field) else field:
        if obstacle := places.obstacle_to_changing(place):
            note = Note("cannot take out", subject=places.access.name(node), cause=obstacle)
            draft.obstacles.append(Obstacle(kind, note))
        else:
            draft.remove(node, place)
    return draft

"""Remedies that make holders let go: delete an entry, clear a list, close a figure."""

from collections import defaultdict
from collections.abc import Collection
from types import ModuleType

from ..._heap import static
from ..._heap.referents import referents
from ..._libraries.edits import Call, Kind
from ..._views import words
from .draft import Draft, Obstacle
from .places import is_a_librarys, is_collection
from .spots import Spots

_MOST_ROUNDS = 8
_MOST_GOALS = 200
_MOST_ENTRIES = 12


class Release:
    """Adds to a draft what cuts each way to some nodes, until none is left that can be cut."""

    def __init__(self, draft: Draft, goals: list[int], through: Collection[int] = ()) -> None:
        """`through` are the objects that the user has named on the way, and may want changed."""
        self._draft, self._places, self._look = draft, draft.places, draft.places.look
        self._goals, self._through = goals, set(through)

    def run(self, *, takes_apart: bool, climbs: bool = False) -> Draft:
        """Only if it `takes_apart` does it delete what a variable holds, or a variable.

        Where it cannot take out a goal itself, one that `climbs` takes out what that is in.
        """
        draft = self._draft
        for in_libraries in (False, True):
            for _ in range(_MOST_ROUNDS):
                spots, goals = self._ways_left(in_libraries)
                if spots is None:
                    break
                cut = [self._cut(spots, goal, in_libraries, takes_apart, climbs) for goal in goals]
                if not any(cut):
                    break
        if len(draft.losses.entries) > _MOST_ENTRIES:
            return Draft(self._places, draft.kind)
        if draft.takes_apart and draft.kind != "part":
            draft.kind = "entry"
        return draft

    def clear(self, *, its_holder: bool) -> Draft:
        """Empties the goal, or the collection that it is in. All that name that go on working."""
        for in_libraries in (False, True):
            spots, goals = self._ways_left(in_libraries)
            if spots is not None and not self._draft.calls:
                node = spots.spelling.parents[goals[0]] if its_holder else goals[0]
                if node in spots.spelling.owners or not is_collection(spots.values.get(node)):
                    continue
                if self._places.seen[node] > 0 and (owner := self._library_around(node)):
                    self._note(node, "emptied", owner)
                else:
                    self._clear(spots, node, "contents", "")
        return self._draft

    def _ways_left(self, in_libraries: bool) -> tuple[Spots | None, list[int]]:
        look, gone, routes = self._look, self._draft.gone, self._places.routes
        assert look.future is not None
        goals = [g for g in self._goals if g and (not in_libraries or routes.in_library[g] > 0)]
        if not (goals := goals[:_MOST_GOALS]):
            return None, []
        if in_libraries:
            tree = routes.from_libraries(goals, look.future.plain.edges_after(gone))
            spots = Spots(look, look.speller.from_libraries(tree), start_at_modules=True)
        else:
            spots = self._places.after(gone, goals)
        goals = list(filter(spots.spelling.parents.__contains__, goals))
        return spots if goals else None, goals

    def _cut(
        self, spots: Spots, goal: int, in_libraries: bool, takes_apart: bool, climbs: bool
    ) -> bool:
        draft, way, trail = self._draft, set(spots.edges_to(goal)), spots.trail(goal)
        if not trail or not way.isdisjoint(draft.gone.cuts):
            return bool(trail)
        for node in reversed(trail):
            container = self._look.libraries.container_of(type(spots.values[node]))
            call = container.release(spots.values[node])
            if call and not way.isdisjoint(draft.edges_of(call.cuts)):
                return draft.call(call, spots, node)
            parent, records = spots.spelling.parents[node], container.is_a_record
            if records and self._clear(spots, parent, "holder", records):
                return True
        if in_libraries:
            return any(self._remove_from_a_library(spots, node) for node in reversed(trail))
        nodes = reversed(trail) if climbs else [goal]
        return takes_apart and any(self._remove(spots, node) for node in nodes)

    def _remove(self, spots: Spots, node: int) -> bool:
        places, retainer = self._places, spots.spelling.parents[node]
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
            self._note(node, "taken out", obstacle)
        return not obstacle

    def _remove_from_a_library(self, spots: Spots, node: int) -> bool:
        """What a variable holds too stays whole: the library lets go of it further up."""
        parent, holder = spots.spelling.parents[node], spots.holder_of(node)
        if self._places.seen[parent] > 0:
            return False
        if parent == node or node in spots.spelling.public or parent not in spots.values:
            return False
        way, value = spots.expression(holder), spots.values[holder]
        if way is None or (is_a_librarys(value) and not static.is_a(value, ModuleType)):
            return False
        slots = self._look.libraries.slots(value, {id(spots.values[node])})
        if not slots or any(slot.is_frozen or slot.is_the_librarys for slot in slots):
            return False
        self._draft.remove_from_a_library((parent, node), way, slots)
        return True

    def _library_around(self, node: int) -> str:
        """Says which library's object would change with it, of those that the user did not name."""
        owners = self._places.library_objects_around(node)
        return next((self._is_a_part_of(n) for n in owners if n not in self._through), "")

    def _is_a_part_of(self, owner: int) -> str:
        if self._look.libraries.adapter_of(type(self._places.spots.values[owner])):
            return f"{self._places.describe(owner)} keeps it alive, as a view does"
        return f"{self._places.describe(owner)} has it as a part, and may not work without it"

    def _note(self, node: int, verb: str, obstacle: str) -> None:
        target = self._places.target
        name = (
            words.short_path(target.text) if node in target.nodes else self._places.spots.name(node)
        )
        self._draft.obstacles.append(Obstacle("entry", f"{name} cannot be {verb}: {obstacle}."))

    def _clear(self, spots: Spots, node: int, kind: Kind, loses: str) -> bool:
        if not is_collection(value := spots.values.get(node)):
            return False
        stays = {id(static.instance_dict(value)), id(type(value))}
        if static.is_a(value, defaultdict):
            stays.add(id(vars(defaultdict)["default_factory"].__get__(value)))
        stays.update(map(id, dict.values(static.instance_dict(value) or {})))
        cuts = [(value, held) for held in referents(value) if id(held) not in stays]
        return self._draft.call(Call(kind, loses, ".clear()", cuts), spots, node)

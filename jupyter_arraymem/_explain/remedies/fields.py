"""Remedies that drop one field from records, and keep their other fields."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from ..._libraries.container import Container
from ..._libraries.edits import LossKind
from ..._model.notes import Note
from ..._model.parts import Part
from .draft import Draft, Obstacle
from .places import Place, Places

Field = list[tuple[int, Place]]
"""Each record's value for one field, with its place in that record."""


def spare_fields(places: Places) -> Iterator[Draft]:
    """Drafts the removal of each field that a library marks as one that people can do without."""
    libraries, values = places.scan.libraries, places.access.values
    fields: dict[tuple[LossKind, str], Field] = defaultdict(list)
    for holder, value in places.scan.deadline.each(values.items(), 256):
        container = libraries.container_of(type(value))
        if places.inside[holder] > 0 and type(container).spare_kind is not Container.spare_kind:
            for node, place in _fields_of(places, holder, container.spare_kind):
                step = place.slots[0].step
                fields[container.spare_kind(step) or "part", step].append((node, place))
    return (_without(places, kind, field) for (kind, _), field in fields.items())


def largest_field(places: Places, parts: Part) -> Draft:
    """Drafts the removal of the field with the most bytes, where the target is many records."""
    sizes = Counter[str]()
    for part in parts.children if len(parts.children) > 1 else ():
        sizes.update({field.name: field.nbytes for field in part.children})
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
    """The records that another variable has too are spared, unless those are most of them."""
    own = [(node, place) for node, place in field if places.outside_the_target[place.holder] <= 0]
    draft = Draft(places, kind)
    for node, place in own if 2 * len(own) >= len(field) else field:
        if obstacle := places.obstacle_to_changing(place):
            note = Note("cannot take out", subject=places.access.name(node), cause=obstacle)
            draft.obstacles.append(Obstacle(kind, note))
        else:
            draft.remove(node, place)
    return draft

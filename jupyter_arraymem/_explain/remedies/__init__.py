"""A remedy is code for the user to run, which the graph has proven. We never run one."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from ..._analysis.retainer_sets import holder_of, serial_of
from ..._libraries.edits import LOSS_KINDS
from ..._model.errors import InputError
from ..._model.outcomes import Note, Offer
from ..._model.parts import SHARED_GRAPH, Part
from ..._model.path import GRAPH
from ..._model.records import HISTORY
from ..._model.text import free_command, short_path
from ..._scan.analysis import HeapAnalysis
from ..targets import Target, resolve, ways_in
from ..tree import parts as parts_of
from ..tree import roles_by_path
from .draft import Draft, Obstacle, Proven
from .let_go import LettingGo, breaking_cycles, largest_field, spare_fields
from .lighten import Lightening
from .places import Places

_BEHIND_AN_ARRAY = (".base", "._base", ".grad", GRAPH)
_MOST_OF_IT = 0.5


def remedies(scan: HeapAnalysis, target: Target, parts: Part) -> Iterator[Proven | Obstacle | None]:
    """Yields each remedy, what stands in the way of others, and None for a kind that is no help."""
    holders = {held_by.holder for held_by in scan.sizes_of(target.blocks)}
    if holders <= {*HISTORY, "garbage"}:
        return
    largest = _largest_part(scan, target, parts)
    places = Places(scan, target, parts.python, largest.nodes if largest else ())
    if places.is_held_outside:
        yield _stale_caches(scan, target, [])
        if variables := [r for r in target.roots if holder_of(r) == "user" and scan.source(r)]:
            yield _stale_caches(scan, target, variables)
    lightening = Lightening(places)
    yield from lightening.remedies()
    for draft in _drafts(places, lightening):
        yield from (draft.prove(), *draft.obstacles)
    shared = sum(size for held_by, size in places.sizes.items() if held_by.variables[1:])
    is_mostly_shared = target.roots and 2 * shared > target.blocks.nbytes
    for draft in _of_the_bulk(places, parts, largest):
        if proven := draft.prove(_MOST_OF_IT):
            yield _splitting_a_model(scan, target, proven) or proven
        elif not is_mostly_shared:  # Then that is what stands in the way.
            yield from draft.obstacles
    yield from lightening.obstacles


def mild_remedies(scan: HeapAnalysis, target: Target, python: int) -> Iterator[Proven]:
    """Yields the remedies that take nothing out of a container, but what a library can spare."""
    places = Places(scan, target, python)
    letting_go = LettingGo(Draft(places, "holder"), places.arrays).run(takes_apart=False)
    drafts = (draft.prove() for draft in (*spare_fields(places), letting_go))
    found = filter(None, chain(Lightening(places).remedies(), drafts))
    return (each for each in found if each.rank <= LOSS_KINDS.index("state"))


def _drafts(places: Places, lightening: Lightening) -> Iterator[Draft]:
    target, arrays = places.target, places.arrays
    in_libraries = [serial_of(root) for root in target.roots if holder_of(root) == "library"]
    itself = (list(target.nodes) or in_libraries)[:1]
    is_a_buffer = not (target.nodes or target.roots)

    def take_out(draft: Draft) -> Draft:
        release = LettingGo(draft, arrays if is_a_buffer else itself, target.through)
        return release.run(takes_apart=True, climbs=is_a_buffer)

    yield from spare_fields(places)
    yield breaking_cycles(places)
    if not is_a_buffer:
        yield LettingGo(Draft(places, "holder"), arrays).run(takes_apart=False)
    yield lightening.shedding(take_out) or take_out(Draft(places, "holder"))
    release = LettingGo(Draft(places, "contents"), arrays[:1] if is_a_buffer else itself)
    yield release.clear(its_holder=is_a_buffer)


def _of_the_bulk(places: Places, parts: Part, largest: Target | None) -> Iterator[Draft]:
    """Yields the drafts that are worth their loss only if they free most of the target."""
    records = parts
    if any(part.name == SHARED_GRAPH for part in parts.children):  # It goes with a field of all.
        records = parts_of(places.scan, places.target, shares=False)
    yield largest_field(places, records)
    if largest:
        # A table works without one of its columns, as a model does not without a layer.
        table = largest.through[-1:] if largest.column else ()
        yield LettingGo(Draft(places, "part"), list(largest.nodes), table).run(takes_apart=True)


def _splitting_a_model(scan: HeapAnalysis, target: Target, proven: Proven) -> Obstacle | None:
    """Objects to taking a part of weights or an optimizer's state: the rest would be of no use."""
    roles = dict(roles_by_path(scan, ways_in(scan, target), all_by_name=True))
    held_by = scan.verdicts.held_by  # Those of other variables are other models.
    holders = set(map(held_by.__getitem__, proven.dying))
    for role, note in (("weights", Note("whole weights")), ("optimizer", Note("whole optimizer"))):
        own = {b for b, found in roles.items() if found == role and held_by[b] in holders}
        if own & proven.dying and own - proven.dying:
            return Obstacle("part", note._replace(subject=short_path(target.text)))
    return None


def _stale_caches(scan: HeapAnalysis, target: Target, variables: list[int]) -> Proven | None:
    """Offers to drop the caches that are stale already, or would be once `variables` have gone."""
    freed = scan.would_free(variables or scan.releasable_history(), caches=True)
    if not (own := set(target.blocks).intersection(freed.cached)):
        return None
    if variables:
        either_alone = scan.would_free(variables).cached | scan.would_free([], caches=True).cached
        if own <= either_alone:
            return None
    names = scan.names_of(freed.dropped)
    loss = Note("roots and compiled code" if names else "compiled code", names=names)
    offer = Offer(f"{free_command(scan.names_of(variables))} --caches", freed.nbytes, [loss])
    return Proven(len(LOSS_KINDS) if variables else LOSS_KINDS.index("caches"), offer, own)


def _largest_part(scan: HeapAnalysis, target: Target, parts: Part) -> Target | None:
    """Finds a part that has most of the bytes, and leaves something worth keeping."""
    way, part = target.text, parts
    while part.children and 2 * part.children[0].size > parts.size:
        siblings, part = len(part.children), part.children[0]
        if part.name in _BEHIND_AN_ARRAY:
            break
        way += part.name
        if siblings > 1 or not part.children:
            break
    with suppress(InputError):
        return resolve(scan, way) if way != target.text and "<" not in way else None
    return None

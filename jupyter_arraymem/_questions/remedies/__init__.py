"""Remedies: code for the user to run, each proven on the graph. We never run one."""

from collections.abc import Iterator
from contextlib import suppress

from ..._analysis import promises
from ..._analysis.labels import holder_of, serial_of
from ..._libraries.edits import KINDS
from ..._model.errors import InputError
from ..._model.outcomes import Remedy
from ..._model.parts import Part
from ..._model.path import GRAPH
from ..._model.records import HISTORY
from ..._views import words
from ..constants import released_with
from ..inside import dropped_with
from ..look import Look
from ..roles import roles_by_path
from ..targets import Target, resolve
from ..tree import ways_in
from .cycles import breaking_cycles
from .draft import Draft, Obstacle, Proven
from .fields import largest_field, spare_fields
from .let_go import Release
from .lighten import Lightening
from .places import Places

_BEHIND_AN_ARRAY = (".base", "._base", ".grad", GRAPH)
_MOST_OF_IT = 0.5


def remedies(look: Look, target: Target, parts: Part) -> Iterator[Proven | Obstacle | None]:
    """Yields each remedy, what stands in the way of others, and None for a kind that is no help."""
    holders = {look.verdicts.labels[block].holder for block in target.blocks}
    if look.future is None or holders <= {*HISTORY, "garbage"}:
        return
    yield _stale_caches(look, target, [])
    if variables := [r for r in target.roots if holder_of(r) == "user" and look.source(r)]:
        yield _stale_caches(look, target, variables)
    places = Places(look, target)
    lightening = Lightening(places)
    yield from lightening.remedies()
    for draft in _drafts(places, lightening):
        yield from (draft.prove(), *draft.obstacles)
    for draft in _of_the_bulk(places, parts):
        if proven := draft.prove(_MOST_OF_IT):
            yield _splitting_a_model(look, target, proven) or proven
        elif not _is_mostly_shared(look, target):  # Then that is what stands in the way.
            yield from draft.obstacles
    yield from lightening.obstacles


def _drafts(places: Places, lightening: Lightening) -> Iterator[Draft]:
    target, arrays = places.target, places.arrays
    in_libraries = [serial_of(root) for root in target.roots if holder_of(root) == "library"]
    itself, is_a_buffer = (
        (list(target.nodes) or in_libraries)[:1],
        not (target.nodes or target.roots),
    )

    def take_out(draft: Draft) -> Draft:
        release = Release(draft, arrays if is_a_buffer else itself, target.through)
        return release.run(takes_apart=True, climbs=is_a_buffer)

    yield from spare_fields(places)
    yield breaking_cycles(places)
    if not is_a_buffer:
        yield Release(Draft(places, "holder"), arrays).run(takes_apart=False)
    yield lightening.shedding(take_out) or take_out(Draft(places, "holder"))
    release = Release(Draft(places, "contents"), arrays[:1] if is_a_buffer else itself)
    yield release.clear(its_holder=is_a_buffer)


def _of_the_bulk(places: Places, parts: Part) -> Iterator[Draft]:
    """Yields the drafts that are worth their loss only if they free most of the target."""
    yield largest_field(places, parts)
    if part := _largest_part(places.look, places.target, parts):
        yield Release(Draft(places, "part"), list(part.nodes)).run(takes_apart=True)


def _splitting_a_model(look: Look, target: Target, proven: Proven) -> Obstacle | None:
    """Weights, and an optimizer's state, are of no use with a part missing."""
    roles = dict(roles_by_path(look, ways_in(look, target), all_by_name=True))
    labels = look.verdicts.labels  # Those of other variables are other models.
    holders = set(map(labels.__getitem__, proven.dying))
    for role, what in (("weights", "weights"), ("optimizer", "an optimizer's state")):
        own = {
            block for block, found in roles.items() if found == role and labels[block] in holders
        }
        if own & proven.dying and own - proven.dying:
            name = words.short_path(target.text)
            return Obstacle("part", f"The bulk of {name} is {what}, of no use with a part missing.")
    return None


def _is_mostly_shared(look: Look, target: Target) -> bool:
    groups = look.verdicts.labels.group(target.blocks).items()
    shared = sum(blocks.nbytes for label, blocks in groups if len(label.variables) > 1)
    return bool(target.roots) and 2 * shared > target.blocks.nbytes


def _stale_caches(look: Look, target: Target, variables: list[int]) -> Proven | None:
    """Those that are stale already, or that would be once `variables` have gone."""
    labels = look.verdicts.labels
    if not any(labels[block].outsiders for block in target.blocks):
        return None
    dropped = dropped_with(look, variables) if variables else look.releasable_history()
    cached = look.stale_caches(dropped).blocks
    if not (own := cached.intersection(target.blocks)):
        return None
    if variables and own <= released_with(look, dropped) | look.stale_caches(set()).blocks:
        return None
    names = dict.fromkeys(look.names[root] for root in sorted(dropped))
    loses = [*filter(None, [words.names(names)]), "compiled code that nothing else can call"]
    frees = sum(map(look.sizes.__getitem__, promises.dying(dropped, look.sizes)))
    frees += sum(block.nbytes for block in cached)
    code = f"{words.free_command(map(look.names.__getitem__, variables))} --caches"
    rank = len(KINDS) if variables else KINDS.index("caches")
    return Proven(rank, Remedy(code, frees, " and ".join(loses)), own)


def _largest_part(look: Look, target: Target, parts: Part) -> Target | None:
    """One that has most of the bytes, and leaves something worth keeping."""
    way, part = target.text, parts
    while part.children and 2 * part.children[0].nbytes > parts.nbytes:
        siblings, part = len(part.children), part.children[0]
        if part.name in _BEHIND_AN_ARRAY:
            break
        way += part.name
        if siblings > 1 or not part.children:
            break
    with suppress(InputError):
        return resolve(look, way) if way != target.text and "<" not in way else None
    return None

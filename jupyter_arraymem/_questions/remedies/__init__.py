"""Remedies: code for the user to run, each proven on the graph. We never run one."""

from collections.abc import Iterator
from contextlib import suppress

from ..._analysis import promises
from ..._analysis.labels import holder_of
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
from ..targets import Target, resolve
from . import let_go
from .cycles import breaking_cycles
from .draft import Proven
from .fields import dropping_a_field
from .lighten import Lightening

_BEHIND_AN_ARRAY = (".base", "._base", ".grad", GRAPH)


def remedies(look: Look, target: Target, parts: Part) -> Iterator[Proven | None]:
    """None for each kind that is no help."""
    holders = {look.verdicts.labels[block].holder for block in target.blocks}
    if look.future is None or holders <= {*HISTORY, "garbage"}:
        return
    yield _stale_caches(look, target, [])
    if variables := [r for r in target.roots if holder_of(r) == "user" and look.source(r)]:
        yield _stale_caches(look, target, variables)
    yield dropping_a_field(look, target, parts).prove(target, least_share=0.5)
    yield from Lightening(look, target).remedies()
    yield breaking_cycles(look, target).prove(target)
    yield from let_go.remedies(look, target, _largest_part(look, target, parts))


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

"""Remedies: code for the user to run, each proven on the graph. We never run one."""

from collections.abc import Iterator
from contextlib import suppress

from ..._libraries.edits import KINDS
from ..._model.errors import InputError
from ..._model.outcomes import Remedy
from ..._model.parts import Part
from ..._model.path import GRAPH
from ..._model.records import HISTORY
from ..._views import words
from ..look import Look
from ..targets import Target, resolve
from . import let_go
from .cycles import breaking_cycles
from .draft import Proven
from .lighten import Lightening

_MOST = 5
_BEHIND_AN_ARRAY = (".base", "._base", ".grad", GRAPH)
NOT_ALL = "There was not the time to look for every remedy."


def remedies(look: Look, target: Target, parts: Part) -> tuple[tuple[Remedy, ...], list[str]]:
    """The least loss first; and a note if some may be missing."""
    found, notes = list[Proven](), [NOT_ALL]
    with suppress(TimeoutError):
        for proven in _candidates(look, target, parts):
            found += filter(None, [proven])
        notes = []
    found.sort(key=lambda proven: (proven.rank, -proven.of_the_target))
    return tuple(dict.fromkeys(proven.remedy for proven in found))[:_MOST], notes


def _candidates(look: Look, target: Target, parts: Part) -> Iterator[Proven | None]:
    holders = {look.verdicts.labels[block].holder for block in target.blocks}
    if look.future is None or holders <= {*HISTORY, "garbage"}:
        return
    yield _stale_caches(look, target)
    yield from Lightening(look, target).remedies()
    yield breaking_cycles(look, target).prove(target)
    yield from let_go.remedies(look, target, _largest_part(look, target, parts))


def _stale_caches(look: Look, target: Target) -> Proven | None:
    if not look.outline.caches:
        return None
    blocks = look.stale_caches(look.releasable_history()).blocks
    if not (own := sum(block.nbytes for block in blocks.intersection(target.blocks))):
        return None
    history = [look.names[root] for root in sorted(look.releasable_history())]
    loses = "the compiled code of functions that are gone"
    loses += f" and {words.names(dict.fromkeys(history))}" * bool(history)
    in_history = sum(look.outline.totals[holder] for holder in HISTORY)
    remedy = Remedy(words.FREE_CACHES, look.outline.caches + in_history, loses)
    return Proven(KINDS.index("caches"), remedy, own)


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

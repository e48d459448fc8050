"""Looks for unlisted libraries' arrays that neither a variable nor the history reaches.

That takes a pass over the whole heap, so it is skipped while counts show that nothing has changed.
"""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from .._heap import census
from .._heap.graph import Arrays
from .._heap.walk import Walk
from .blocks import Claim
from .labels import OUTSIDE
from .libraries import Libraries

_Untracked = dict[str, tuple[Sequence[type], int | None]]


def find_unmet(libraries: Libraries, walk: Walk, unmet_listed: list[Claim]) -> list[Claim]:
    """A listed array that is newly out of reach may be lent to a view, which no count shows."""
    ledger = libraries.ledger
    walked = set(ledger.met.current.values())
    untracked = _untracked(libraries)
    unmet_owners = _unmet_owners(libraries, untracked)
    strays, ledger.strays = ledger.strays, set(unmet_listed)
    if not ledger.strays <= strays:
        ledger.met.forget_scan()
    untracked_due = bool(untracked) and (
        None in unmet_owners or ledger.met.needs_scan(unmet_owners, ledger.claims, ledger.changes)
    )
    unmet_tracked = _unmet_tracked(libraries, untracked)
    # Where there is a graph, a missed array could mean a wrong promise, so no count is trusted.
    tracked_due = None in unmet_tracked or unmet_tracked != ledger.quiet or bool(libraries.wrappers)
    if not untracked_due and not tracked_due:
        return []
    classes = [cls for group, _ in untracked.values() for cls in group] if untracked_due else []
    enter = partial(_enter, libraries, walk)
    census.visit_arrays(libraries.graph, libraries.is_sought, classes, enter)
    walk.run()
    ledger.met.end_scan(unmet_owners if untracked_due else None, walked)
    found = [claim for claim in ledger.met.current.values() if claim not in walked]
    ledger.quiet = unmet_tracked if all(claim.library in untracked for claim in found) else None
    return found


def note_counts(libraries: Libraries) -> None:
    """Between passes. An array that goes and one that comes later would cancel out otherwise."""
    ledger, untracked = libraries.ledger, _untracked(libraries)
    ledger.met.compare_with_scan(_unmet_owners(libraries, untracked))
    if _unmet_tracked(libraries, untracked) != ledger.quiet:
        ledger.quiet = None


def _untracked(libraries: Libraries) -> _Untracked:
    adapters = libraries.unlisted()
    answers = {a.name: libraries.ask(a, lambda a: a.untracked(), None) for a in adapters}
    return {name: answer for name, answer in answers.items() if answer is not None}


def _unmet_owners(libraries: Libraries, untracked: _Untracked) -> tuple[int | None, ...]:
    met = Counter([c.library for c in set(libraries.ledger.met.current.values()) if c.owns])
    return tuple(None if n is None else n - met[name] for name, (_, n) in untracked.items())


def _unmet_tracked(libraries: Libraries, untracked: _Untracked) -> list[int | None]:
    return [libraries.unmet_population(a) for a in libraries.unlisted() if a.name not in untracked]


def _enter(libraries: Libraries, walk: Walk, arrays: Arrays) -> None:
    for kind, group in arrays:
        if kind.counts_natively:
            # Walked too, since it may share an autograd graph with something of the user's.
            walk.enter(libraries.unexamined(group), OUTSIDE, 0)
        else:
            kind.claims(group)

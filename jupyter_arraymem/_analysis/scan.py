"""Looks for unlisted libraries' arrays that neither a variable nor the history reaches.

That takes a pass over the whole heap, so it is skipped while counts show that nothing has changed.
"""

from collections import Counter
from itertools import chain

from .._heap import census
from .._heap.walk import Walk
from .blocks import Claim
from .labels import OUTSIDE
from .libraries import Libraries


def find_unmet(libraries: Libraries, walk: Walk) -> list[Claim]:
    ledger, adapters = libraries.ledger, libraries.unlisted()
    walked = set(ledger.met.current.values())
    answers = {a.name: libraries.ask(a, lambda a: a.untracked(), None) for a in adapters}
    untracked = {name: answer for name, answer in answers.items() if answer is not None}
    owners = Counter([claim.library for claim in walked if claim.owns])
    unmet_owners = tuple(None if n is None else n - owners[k] for k, (_, n) in untracked.items())
    untracked_due = bool(untracked) and (
        None in unmet_owners or ledger.met.needs_scan(unmet_owners, ledger.claims, ledger.changes)
    )
    unmet_tracked = [libraries.unmet_population(a) for a in adapters if a.name not in untracked]
    # Where there is a graph, a missed array could mean a wrong promise, so no count is trusted.
    tracked_due = None in unmet_tracked or unmet_tracked != ledger.quiet or bool(libraries.wrappers)
    if not untracked_due and not tracked_due:
        return []
    _enter(libraries, walk, [cls for cls, _ in untracked.values()] if untracked_due else [])
    walk.run()
    ledger.met.end_scan(unmet_owners if untracked_due else None, walked)
    found = [claim for claim in ledger.met.current.values() if claim not in walked]
    ledger.quiet = unmet_tracked if all(claim.library in untracked for claim in found) else None
    return found


def _enter(libraries: Libraries, walk: Walk, untracked: list[type]) -> None:
    found = census.all_arrays(libraries.graph, libraries.is_sought, untracked)
    for kind, group in chain.from_iterable(found):
        if kind.counts_natively:
            # Walked too, since it may share an autograd graph with something of the user's.
            walk.enter(libraries.unexamined(group), OUTSIDE, 0)
        else:
            kind.claims(group)

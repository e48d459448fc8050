"""The cycle between a weight and its gradient, once no variable leads to it."""

from itertools import count

from ..live_arrays import best_arrays
from .draft import Draft
from .places import Places


def breaking_cycles(places: Places) -> Draft:
    """`keep` gives each weight a name for long enough to drop its gradient."""
    look, routes, holdings = places.look, places.routes, places.holdings
    draft, labels = Draft(places, "gradients"), look.verdicts.labels.group(places.target.blocks)
    if any(label.holder != "native" for label in labels):
        return draft
    above = routes.pinned.intersection(routes.above(places.arrays))
    blocks = set(holdings.claimed_by(above.__contains__))
    unused = (name for n in count(1) if (name := f"weight{n}") not in look.host.namespace)
    names, statements = [], []
    for block, array in best_arrays(look).items():
        for change in look.libraries.lighter(array) if block in blocks else ():
            if change.kind == "gradients":
                names.append(next(unused))
                draft.calls.append(f"%live_arrays keep {block.id} as {names[-1]}")
                statements.append(names[-1] + change.in_place)
                draft.cut(draft.edges_of(change.cuts))
    if names:
        draft.calls += ["; ".join(statements), f"del {', '.join(names)}"]
        draft.losses.traits["weights that no variable holds"] = []
    return draft

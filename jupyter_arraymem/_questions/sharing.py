"""Whether deleting a buffer's arrays by force would give its memory back."""

import gc
from collections.abc import Collection
from itertools import chain, compress
from operator import call

from .._model.block import Block
from .look import Look

_EXPORT = id(type(gc.get_referents(memoryview(b""))[0]))
"""The class through which every memoryview holds its object."""


def views_that_keep(look: Look, blocks: Collection[Block]) -> list[str]:
    """The roots of the other libraries' arrays on `blocks`, which would outlive a deletion."""
    routes = look.verdicts.routes
    if look.scene is None or routes is None:
        return []
    holdings, wanted = look.scene.holdings, set(blocks)
    refs = chain.from_iterable(listed.refs for listed in look.ledger.listed.values())
    claims = zip(holdings.claimants, look.verdicts.of_claims, strict=True)
    labels = dict(compress(claims, map(wanted.__contains__, holdings.claimed)))
    arrays = labels.keys() & look.scene.survey.capture.find(map(id, map(call, refs)))
    # The view that an array keeps of itself, since it was printed, goes with it.
    own_views = {
        view
        for array in arrays
        for view in holdings.graph.hidden.get(array, ())
        if labels.get(view) is labels[array] and arrays.issuperset(routes.retainers(view))
    }
    views = labels.keys() - arrays
    roots = {r for v in views - own_views if labels[v].holder != "garbage" for r in labels[v].roots}
    holders = (holdings.graph.classes[node] for array in arrays for node in routes.retainers(array))
    if not views and _EXPORT in holders:
        return ["a memoryview"]
    return list(dict.fromkeys(look.names[root] for root in sorted(roots) if root in look.names))

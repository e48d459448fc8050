"""Whether deleting a buffer's arrays by force would give its memory back."""

from collections.abc import Collection
from itertools import chain
from operator import call

from .._heap.graph import Graph
from .._heap.referents import referents
from .._model.block import Block
from .._scan.analysis import Analysis

_EXPORT = id(type(referents(memoryview(b""))[0]))
"""The class through which every memoryview holds its object."""


def views_that_keep(scan: Analysis, blocks: Collection[Block]) -> list[str]:
    """The roots of the other libraries' arrays on `blocks`, which would outlive a deletion."""
    routes, holdings, wanted = scan.verdicts.routes, scan.heap.holdings, set(blocks)
    refs = chain.from_iterable(listed.refs for listed in scan.ledger.listed.values())
    positions = holdings.claimed.positions_of(wanted)
    retainer_sets = {holdings.claimants[n]: scan.verdicts.of_claims[n] for n in positions}
    arrays = retainer_sets.keys() & scan.heap.find(map(id, map(call, refs)))
    views = retainer_sets.keys() - arrays
    holders = (holdings.graph.classes[node] for array in arrays for node in routes.retainers(array))
    if not views and _EXPORT in holders:
        return ["a memoryview"]
    # The view that printing left in an array goes with it, unless something else holds that too.
    printed = _reached(holdings.graph, arrays, views)
    of_arrays, inner = {retainer_sets[array] for array in arrays}, arrays | printed
    outliving = {
        retainer_sets[view]
        for view in views
        if view not in printed
        or retainer_sets[view] not in of_arrays
        or not inner.issuperset(routes.retainers(view))
    }
    roots = {root for held_by in outliving if held_by.holder != "garbage" for root in held_by.roots}
    roots = roots.difference(*(held_by.roots for held_by in of_arrays)) or roots
    return list(scan.names_of(roots & scan.names.keys()))


def _reached(graph: Graph, starts: set[int], among: set[int]) -> set[int]:
    found, pending = set[int](), list(starts)
    for node in pending:
        new = among.intersection(graph.hidden.get(node, ())) - found
        found |= new
        pending += new
    return found

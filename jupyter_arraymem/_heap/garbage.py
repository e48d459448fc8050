"""Does the collector's sums without collecting: which objects would it free?"""

import gc
from collections import Counter
from collections.abc import Collection
from itertools import compress, repeat
from operator import ne, sub
from typing import Any

from .graph import CHUNK, Graph
from .walk import LISTED, reference_counts


def split(
    graph: Graph, candidates: list[Any], admit: Collection[type], alive: set[int], most: float
) -> tuple[list[Any], list[Any]]:
    """The dead among `candidates`, and those that something other than a candidate holds.

    Any set of candidates gives a sound answer; a larger one finds more. Until there are `most`,
    the containers of the classes in `admit` that they hold join them, unless known to be `alive`.
    The list must be the caller's only reference to its items, and is emptied.
    """
    try:
        inner = _count_inner_references(graph, candidates, admit, alive, most)
        ids = list(map(id, candidates))
        counts = map(sub, reference_counts(candidates), repeat(LISTED))
        held = list(compress(candidates, map(ne, counts, map(inner.get, ids, repeat(0)))))
        unreached = dict(zip(ids, candidates, strict=True))
    finally:
        candidates.clear()
    pending = [unreached.pop(id(value)) for value in held]
    while pending:
        graph.deadline.check()
        children = gc.get_referents(*pending[-CHUNK:])
        del pending[-CHUNK:]
        pending += map(unreached.pop, unreached.keys() & map(id, children))
    return list(unreached.values()), held


def _count_inner_references(
    graph: Graph, candidates: list[Any], admit: Collection[type], alive: set[int], most: float
) -> Counter[int]:
    known, inner, done = set(map(id, candidates)), Counter[int](), 0
    while chunk := candidates[done : done + CHUNK]:
        graph.deadline.check()
        done += len(chunk)
        children = list(filter(gc.is_tracked, gc.get_referents(*chunk)))
        containers = graph.select(children, admit) if len(candidates) < most else []
        by_id = dict(zip(map(id, containers), containers, strict=True))
        new = set(by_id).difference(known).difference(alive)
        known |= new
        candidates += map(by_id.__getitem__, new)
        inner.update(filter(known.__contains__, map(id, children)))
    return inner

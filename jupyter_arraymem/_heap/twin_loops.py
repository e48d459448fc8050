"""These are the loops of loops.h, in Python. graph.py says what they mean."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain, compress, count, filterfalse
from operator import not_
from typing import Any

_BETWEEN_CHECKS = 8192

InTime = Callable[[], bool]


def _timed(in_time: InTime, items: Sequence[int]) -> Iterator[int]:
    """Goes through `items` with an eye on the time. They may grow while they are read."""

    def batches() -> Iterator[Sequence[int]]:
        done = 0
        while batch := items[done : done + _BETWEEN_CHECKS]:
            yield batch
            done += len(batch)
            if done % _BETWEEN_CHECKS < len(batch) and not in_time():
                raise TimeoutError

    return chain.from_iterable(batches())


def subtract(in_time: InTime, targets: Any, counts: Any) -> int:
    left = counts.tolist()
    for node in _timed(in_time, targets):
        left[node] -= 1
    counts[:] = array("i", left)
    return len(targets)


def search(in_time: InTime, /, *arrays: Any) -> int:
    begins, ends, targets, starts, parents, order = arrays
    found = []
    with memoryview(parents) as noted:  # It takes a number far more quickly than an array does.
        for node in starts:
            if not parents[node]:
                noted[node] = node
                found.append(node)
        for node in _timed(in_time, found):
            for child in targets[begins[node] : ends[node]]:
                if not parents[child]:
                    noted[child] = node
                    found.append(child)
    order[: len(found)] = array("i", found)
    return len(found)


def unseen(in_time: InTime, first: Any, second: Any, nodes: Any) -> int:
    candidates = compress(count(), map(not_, second))
    found = array("i", list(filterfalse(first.__getitem__, candidates)))
    nodes[: len(found)] = found
    return len(found)


def nonzero(in_time: InTime, values: Any, nodes: Any) -> int:
    found = array("i", list(compress(count(), values)))
    nodes[: len(found)] = found[: len(nodes)]
    return len(found)


def reverse(in_time: InTime, /, *arrays: Any) -> int:
    begins, ends, targets, sources, offsets, turned = arrays
    retainers: dict[int, list[int]] = defaultdict(list)
    for node in _timed(in_time, sources):
        for child in targets[begins[node] : ends[node]]:
            retainers[child].append(node)
    children, lengths = sorted(retainers), [0] * len(offsets)
    for child in _timed(in_time, children):
        lengths[child + 1] = len(retainers[child])
    offsets[:] = array("i", list(accumulate(lengths)))
    rows = chain.from_iterable(map(retainers.__getitem__, _timed(in_time, children)))
    turned[: offsets[-1]] = array("i", list(rows))
    return int(offsets[-1])


def chains(in_time: InTime, /, *arrays: Any) -> int:
    begins, ends, targets, nodes, stops, heads = arrays
    for top in _timed(in_time, nodes):
        below = []
        while not heads[top]:
            heads[top] = top  # If the chain is a ring, it ends here.
            if stops[top] or ends[top] - begins[top] != 1:
                break
            below.append(top)
            top = targets[begins[top]]
        for node in below:
            heads[node] = heads[top]
    return len(nodes)


def total(in_time: InTime, sizes: Sequence[int]) -> int:
    return sum(sizes)


def partition(in_time: InTime, /, *arrays: Any) -> int:
    begins, ends, targets, sizes, closed, starts, offsets, _, cohort_of, table = arrays
    cohorts = [[0, 0, 0, 0]]  # Each has its bytes, the earlier cohort, its root and the next.
    for root in _timed(in_time, range(1, len(offsets))):
        found: list[int] = []
        rows = (targets[begins[node] : ends[node]] for node in _timed(in_time, found))
        for row in chain([starts[offsets[root - 1] : offsets[root]]], rows):
            for node in row:
                if closed[node] or (old := cohorts[cohort_of[node]])[2] == root:
                    continue
                if cohorts[old[3]][2] != root:
                    old[3] = len(cohorts)
                    cohorts.append([0, cohort_of[node], root, 0])
                old[0] -= sizes[node]
                cohorts[old[3]][0] += sizes[node]
                cohort_of[node] = old[3]
                found.append(node)
        if 4 * len(cohorts) > len(table):
            return 0
        if not in_time():
            raise TimeoutError
    table[: 4 * len(cohorts)] = array("q", chain.from_iterable(cohorts))
    return len(cohorts)


def take(in_time: InTime, values: Any, places: Any, found: Any) -> int:
    found[:] = array(found.typecode, map(values.__getitem__, _timed(in_time, places)))
    return len(places)


def put(in_time: InTime, places: Any, values: Any, column: Any) -> int:
    for place, value in zip(places, values, strict=True):
        column[place] = value
    return len(places)


def recognise(in_time: InTime, /, *arrays: Any) -> int:
    starts, kinds, old_starts, old_kinds, may_return, states, place_at, nodes, old_nodes = arrays
    for place, node in enumerate(nodes, 1):
        place_at[node] = place
    for row in compress(count(), old_nodes):
        if (place := place_at[old_nodes[row]] - 1 if states[row] else -1) >= 0:
            is_alike = old_starts[row] == starts[place] and old_kinds[row] == kinds[place]
            if nodes[place] and may_return[row] and is_alike:
                nodes[place] = 0
                continue
            states[row] = 0
        old_nodes[row] = 0
    return len(old_nodes) - int(old_nodes.count(0))

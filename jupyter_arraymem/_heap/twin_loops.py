"""The loops of _compiled.c over integers, in Python. graph.py says what they mean."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain, compress, count
from operator import not_, or_
from typing import Any

_BETWEEN_CHECKS = 8192


def _timed(in_time: Callable[[], bool], items: Sequence[int]) -> Iterator[int]:
    """`items` may grow while they are read."""

    def batches() -> Iterator[Sequence[int]]:
        done = 0
        while batch := items[done : done + _BETWEEN_CHECKS]:
            yield batch
            done += len(batch)
            if done % _BETWEEN_CHECKS < len(batch) and not in_time():
                raise TimeoutError

    return chain.from_iterable(batches())


def subtract(in_time: Callable[[], bool], /, *arrays: Any) -> int:
    targets, counts = arrays
    left = counts.tolist()
    for node in _timed(in_time, targets):
        left[node] -= 1
    counts[:] = array("i", left)
    return len(targets)


def search(in_time: Callable[[], bool], /, *arrays: Any) -> int:
    begins, ends, targets, starts, parents, order = arrays
    found = []
    for node in starts:
        if not parents[node]:
            parents[node] = node
            found.append(node)
    for node in _timed(in_time, found):
        for child in targets[begins[node] : ends[node]]:
            if not parents[child]:
                parents[child] = node
                found.append(child)
    order[: len(found)] = array("i", found)
    return len(found)


def unseen(in_time: Callable[[], bool], /, *arrays: Any) -> int:
    first, second, nodes = arrays
    found = array("i", compress(count(), map(not_, map(or_, first, second))))
    nodes[: len(found)] = found
    return len(found)


def reverse(in_time: Callable[[], bool], /, *arrays: Any) -> int:
    begins, ends, targets, sources, offsets, turned = arrays
    sources = [node for node in _timed(in_time, sources) if begins[node] != ends[node]]
    for node in _timed(in_time, sources):
        for child in targets[begins[node] : ends[node]]:
            offsets[child] += 1
    offsets[:] = array("i", accumulate(offsets))
    # Filling each row from its end leaves its offset at its beginning.
    for node in _timed(in_time, sources[::-1]):
        for child in targets[begins[node] : ends[node]]:
            offsets[child] -= 1
            turned[offsets[child]] = node
    return int(offsets[-1])


def chains(in_time: Callable[[], bool], /, *arrays: Any) -> int:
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

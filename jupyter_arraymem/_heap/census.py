"""Looks through the whole heap for objects that no walk has met."""

import gc
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import chain, compress, repeat
from operator import call, is_not
from typing import Any

from .graph import CHUNK, Arrays, Graph


def tracked_objects() -> list[Any]:
    """What the collector tracks, but for tuples, which are found through their holders.

    The collector also lists a tuple that another thread is still filling, and that thread fails
    if anyone else holds the tuple. So they are dropped within one C call, which keeps the GIL.
    """
    everything: list[Any] = []
    kept: list[Any] = []
    is_wanted = map(is_not, map(type, everything), repeat(tuple))
    actions = (
        partial(everything.extend, chain.from_iterable(map(call, [gc.get_objects]))),
        partial(kept.extend, compress(everything, is_wanted)),
        everything.clear,
    )
    deque(map(call, actions), maxlen=0)
    return kept


def arrays_in_heap(graph: Graph, *, untracked: bool) -> Iterator[Arrays]:
    """Every array that the collector tracks; with `untracked`, also those that it does not.

    The second kind is found among what tracked objects refer to, which takes far longer.
    """
    objects = tracked_objects()
    seen: set[int] = set()
    try:
        for start in range(0, len(objects), CHUNK):
            chunk, kinds = graph.sift(objects[start : start + CHUNK])
            arrays = graph.arrays(chunk, kinds)
            yield arrays
            if untracked:
                plain = [(kind, group) for kind, group in arrays if not kind.counts_natively]
                yield from _arrays_below(graph, graph.referents(chunk, plain), seen)
    finally:
        objects.clear()  # It is among its own items, and must not wait for the collector.


def _arrays_below(graph: Graph, children: list[Any], seen: set[int]) -> Iterator[Arrays]:
    """Go through the containers that `tracked_objects` leaves out."""
    stack = [children]
    while stack:
        graph.deadline.check()
        chunk = stack[-1][-CHUNK:]
        del stack[-1][-CHUNK:]
        if not stack[-1]:
            stack.pop()
        classes = list(graph.classes(chunk))
        kinds = graph.kinds(classes)
        unlisted = [cls for cls in classes if cls is tuple or cls is dict]
        if not unlisted and not kinds:
            continue
        chunk = graph.select(chunk, chain(unlisted, *kinds.values()))
        found = {
            id(value): value
            for value in chunk
            if (type(value) is tuple or not gc.is_tracked(value)) and id(value) not in seen
        }
        seen.update(found)
        chunk = list(found.values())
        arrays = graph.arrays(chunk, kinds)
        yield arrays
        if below := graph.referents(chunk, arrays):
            stack.append(below)

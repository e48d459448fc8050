"""Finds the cycles that the collector will never free, so that we promise nothing behind them."""

import gc
from collections import Counter
from collections.abc import Callable
from typing import Any

from .census import tracked_objects
from .graph import Graph
from .search import Search
from .walls import Walls

# Some Python versions freeze a few hundred objects themselves; `gc.freeze()` takes far more.
_FROZEN_BY_PYTHON = 2000

Finder = Callable[[Graph, Walls, list[Any]], list[Any]]


def heap_is_frozen() -> bool:
    return gc.get_freeze_count() > _FROZEN_BY_PYTHON


def through_hidden_edges(graph: Graph, walls: Walls, entries: list[Any]) -> list[Any]:
    """Arrays on a cycle through an edge that the collector cannot see."""
    holders = [
        array
        for _, _, arrays in Search(graph, entries, walls)
        for kind, group in arrays
        for array in group
        if may_close_a_cycle(graph, kind.hidden_referents([array]))
    ]
    cyclic = _on_cycles(graph, walls, holders)
    return [
        array
        for array in holders
        if id(array) in cyclic and any(id(to) in cyclic for _, to in graph.hidden_edges(array))
    ]


def may_close_a_cycle(graph: Graph, children: list[Any]) -> bool:
    """False for what usually lies behind a hidden edge: a plain base array, a storage, bytes."""
    for child in children:
        kind = graph.kind(type(child))
        if kind is not None and kind.hidden_referents([child]):
            return True
        inside = () if type(child) is memoryview else gc.get_referents(child)
        if any(referent is not type(child) for referent in inside):
            return True
    return False


def frozen(graph: Graph, walls: Walls, entries: list[Any]) -> list[Any]:
    """Objects on a cycle that `gc.freeze()` has put out of the collector's reach."""
    cyclic = _on_cycles(graph, walls, entries)
    collectable = set(map(id, tracked_objects(graph)))
    listable = [v for v in cyclic.values() if type(v) is not tuple and gc.is_tracked(v)]
    return [value for value in listable if id(value) not in collectable]


def _on_cycles(graph: Graph, walls: Walls, starts: list[Any]) -> dict[int, Any]:
    """What is left below `starts` after peeling off all that no cycle leads to or from."""
    objects = {id(v): v for _, batch, _ in Search(graph, starts, walls) for v in batch}
    forward: dict[int, set[int]] = {}
    backward: dict[int, set[int]] = {key: set() for key in objects}
    for key, value in objects.items():
        graph.deadline.check()
        forward[key] = objects.keys() & map(id, graph.referents_of(value))
        for child in forward[key]:
            backward[child].add(key)
    return {key: objects[key] for key in _peeled(forward) & _peeled(backward)}


def _peeled(edges: dict[int, set[int]]) -> set[int]:
    incoming = Counter(child for children in edges.values() for child in children)
    loose = [key for key in edges if not incoming[key]]
    for key in loose:
        for child in edges[key]:
            incoming[child] -= 1
            if not incoming[child]:
                loose.append(child)
    return edges.keys() - loose

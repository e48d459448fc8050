"""Looks through the whole heap for objects that no walk has met.

The collector's list includes any tuple that another thread is still filling, and that thread fails
if anyone else holds the tuple. So we let go of the tuples within one C call, which keeps the GIL.
"""

import gc
import types
import weakref
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain, compress, filterfalse, islice, starmap
from operator import attrgetter, not_
from typing import Any

from . import static
from .graph import CHUNK, Arrays, Graph

# Half of the heap. They hold no array, except in a function's attributes.
_BARREN = (
    *(types.FunctionType, types.BuiltinFunctionType, weakref.ReferenceType, property, type),
    *(types.GetSetDescriptorType, types.MethodDescriptorType, types.WrapperDescriptorType),
    *(types.MemberDescriptorType, types.MethodType, set, frozenset),
)
_CONTAINERS = (dict, list, types.CellType)
_YOUNGEST = 15_000

_Visit = Callable[[Arrays], None]


def tracked_objects(graph: Graph, leave_out: Iterable[type] = ()) -> list[Any]:
    """What the collector tracks, but for tuples."""
    everything: list[Any] = []
    is_wanted = map(not_, graph.matches(everything, [tuple, *leave_out]))
    wanted = compress(everything, graph.deadline.cut_short(is_wanted))
    return _with_every_object(graph, everything, [wanted])[0]


def youngest(graph: Graph) -> list[Any]:
    """The objects of the young generations but for tuples, up to a few thousand."""
    everything: list[Any] = []
    is_wanted = map(not_, graph.matches(everything, [tuple, *graph.ours]))
    wanted = islice(compress(everything, is_wanted), _YOUNGEST)
    return _with_every_object(graph, everything, [wanted], generations=(0, 1))[0]


def instances(graph: Graph, is_wanted: Callable[[type], bool]) -> list[Any]:
    """The tracked objects of the wanted classes, none of which may be built in."""
    objects = tracked_objects(graph, [*_BARREN, *_CONTAINERS, *graph.ours])
    return _of_wanted_classes(graph, objects, is_wanted)


def visit_arrays(
    graph: Graph, is_wanted: Callable[[type], bool], untracked: list[type], visit: _Visit
) -> None:
    """Visit the tracked arrays of the wanted classes, and those of the `untracked` classes.

    The second kind is found among what every tracked object refers to, which takes far longer.
    A generator would be in its own list of the heap, and pin it all if left unfinished.
    """
    if not untracked:
        visit(_by_kind(graph, instances(graph, is_wanted)))
        return
    containers, others, loose = _sorted_heap(graph)
    go_down = partial(_visit_untracked, graph, untracked, set(), visit)
    go_down(loose)
    for start in range(0, len(containers), CHUNK):
        go_down(gc.get_referents(*containers[start : start + CHUNK]))
    for start in range(0, len(others), CHUNK):
        chunk = others[start : start + CHUNK]
        arrays = _by_kind(graph, _of_wanted_classes(graph, chunk, is_wanted))
        visit(arrays)
        go_down(
            graph.referents(chunk, [(k, group) for k, group in arrays if not k.counts_natively])
        )


def _with_every_object(
    graph: Graph,
    everything: list[Any],
    selections: list[Iterable[Any]],
    generations: Iterable[int | None] = (None,),
) -> list[list[Any]]:
    """Fill `everything`, list each of `selections`, which must be written in C, and empty it."""
    fill = partial(everything.extend, chain.from_iterable(map(gc.get_objects, generations)))
    results: list[list[Any]] = []
    select = partial(results.extend, map(list, selections))
    try:
        static.call_together([fill, select, everything.clear])
        graph.deadline.check()
        return results.copy()
    finally:
        # Both are in the heap, so they hold themselves, and after an interrupt would pin it all.
        deque(map(list.clear, [everything, results]), maxlen=0)


def _sorted_heap(graph: Graph) -> list[list[Any]]:
    """Containers, other objects that could hold an array, and what tuples and defaults hold."""
    everything: list[Any] = []
    container, other, in_tuple, function, barren = range(5)
    sorts = dict.fromkeys([*_BARREN, *graph.ours], barren) | dict.fromkeys(_CONTAINERS, container)
    sorts |= {tuple: in_tuple, types.FunctionType: function}
    # One byte for each object: reading every class a second time would cost as much again.
    codes = bytearray()
    coding = map(codes.extend, [graph.deadline.cut_short(graph.look_up(everything, sorts, other))])

    def of_sort(sort: int) -> Iterable[Any]:
        mask = map(codes.translate, [bytes(code == sort for code in range(256))])
        return graph.deadline.cut_short(compress(everything, chain.from_iterable(mask)))

    defaults = filter(None, map(attrgetter("__defaults__"), of_sort(function)))
    in_tuples = chain.from_iterable(starmap(gc.get_referents, [of_sort(in_tuple)]))
    selections = [coding, of_sort(container), of_sort(other), chain(defaults, in_tuples)]
    _, *found = _with_every_object(graph, everything, selections)
    return found


def _visit_untracked(
    graph: Graph, classes: list[type], seen: set[int], visit: _Visit, children: list[Any]
) -> None:
    """Goes down through the dictionaries and tuples that the collector does not track either."""
    kinds = graph.kinds(classes)
    while children:
        below: list[Any] = []
        for start in range(0, len(children), 8 * CHUNK):
            graph.deadline.check()
            chunk = graph.select(children[start : start + 8 * CHUNK], [dict, tuple, *classes])
            chunk = list(filterfalse(gc.is_tracked, chunk))
            fresh = dict(zip(map(id, chunk), chunk, strict=True))
            deque(map(fresh.pop, seen.intersection(fresh)), maxlen=0)
            seen.update(fresh)
            chunk = list(fresh.values())
            arrays = graph.arrays(chunk, kinds)
            visit(arrays)
            below += graph.referents(chunk, arrays)
        children = below


def _of_wanted_classes(
    graph: Graph, objects: list[Any], is_wanted: Callable[[type], bool]
) -> list[Any]:
    classes = list(filter(is_wanted, graph.classes(objects)))
    return graph.select(objects, classes) if classes else []


def _by_kind(graph: Graph, arrays: list[Any]) -> Arrays:
    return graph.arrays(arrays, graph.kinds(graph.classes(arrays)))

"""An output may be all that keeps a cluster's tasks from being cancelled. It must then stay."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from typing import Any

from .._analysis.retainer_sets import holder_of, root_number, serial_of
from .._hosts.host import Host
from .._libraries.in_use import Libraries
from .._libraries.internal_parts import Remote
from .._model.outcomes import Note
from .._model.records import HISTORY
from .._views.notes import sentence
from .captured_heap import CapturedHeap


def spare_unfinished_work(host: Host, libraries: Libraries, heap: CapturedHeap) -> CapturedHeap:
    """Has each such output or error count as a variable, which only its name can free."""

    def instances(is_wanted: Callable[[type], bool]) -> list[Any]:
        arrays = (own for own in heap.arrays.values() if own and is_wanted(type(own[0])))
        return [*heap.instances(is_wanted), *chain.from_iterable(arrays)]

    if not (tasks := heap.nodes_of(libraries.all_of(Remote.unfinished, instances))):
        return heap
    graph, starts = heap.holdings.graph, heap.holdings.starts
    in_history = {node: r for r in starts if holder_of(r) in HISTORY for node in starts[r]}
    variables = (starts[root] for root in starts if holder_of(root) not in HISTORY)
    parents = graph.reached(chain.from_iterable(variables), heap.holdings.boundary)
    alone, needed = [node for node in tasks if not parents[node]], set[int]()
    graph.search(in_history, parents)
    for node in (node for node in alone if parents[node] > 0):
        while parents[node] != node:
            node = parents[node]
        needed.add(in_history[node])
    sources = [host.sources[serial_of(root)] for root in sorted(needed)]
    for source in sources:
        source.holder = "user"
    notes = [Note("unfinished tasks", subject=f"{len(tasks):,}")]
    notes += [Note("keeps tasks", names=[source.name for source in sources])] if sources else []
    libraries.warnings["unfinished"] = " ".join(map(sentence, notes))
    renumbered = {
        root_number("user", serial_of(r)) if r in needed else r: starts[r] for r in starts
    }
    return replace(heap, holdings=replace(heap.holdings, starts=dict(sorted(renumbered.items()))))

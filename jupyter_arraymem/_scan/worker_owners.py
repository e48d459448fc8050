"""This module finds who owns each worker process, and the code that would end it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import psutil

from .._analysis.retainer_sets import GARBAGE, holder_of
from .._analysis.routes import RouteTree
from .._heap import static
from .._libraries.container import Pool, PoolOwner
from .._libraries.stdlib import helper
from .._model.basics import grouped
from .._model.errors import logged
from .._model.path import UNSPELLED
from .._model.records import Worker
from .._model.text import free_command
from .._process.family import descendants
from .scan import Scan

_MOST_NESTED = 5


class _Owner(NamedTuple):
    """This is an object that owns a process, by itself or through `depth` others."""

    depth: int
    value: object
    pool: Pool


class _Way(NamedTuple):
    """This leads from a root to an owner."""

    root: int
    path: str
    passes_a_library: bool = False


def with_owners(scan: Scan, workers: Sequence[Worker]) -> tuple[Worker, ...]:
    """Names each worker's owner. One that has none of its own takes its parent's."""
    wanted = {worker.pid for worker in workers}
    owners = grouped(pair for pair in _owners(scan) if pair[0] in wanted) if wanted else {}
    ways = _ways(scan, [owner.value for own in owners.values() for owner in own])
    found: dict[int, Worker] = {}
    parents = {worker.pid: worker.parent for worker in workers}
    with_the_rest = set[int]()
    for worker in workers:
        if worker.pid in owners:
            family = [worker.pid, *descendants(worker.pid, parents)]
            worker = _with_owner(scan, worker, owners[worker.pid], ways, family)
            with_the_rest.update(family if worker.ending == _ending_all(family) else ())
        elif parent := found.get(worker.parent):
            worker = replace(worker, root=parent.root)
            if worker.pid in with_the_rest:
                worker = replace(worker, ending=parent.ending, loses=parent.loses)
        else:
            with suppress(psutil.Error):
                if known := helper(" ".join(psutil.Process(worker.pid).cmdline())):
                    worker = replace(worker, name=known[0], root=known[1])
        found[worker.pid] = worker
    return tuple(found.values())


def _owners(scan: Scan) -> Iterator[tuple[int, _Owner]]:
    """Yields each process id that an object knows of, with that object."""
    container_of = scan.libraries.container_of

    def pool_of(value: Any) -> Pool:
        if isinstance(container := container_of(type(value)), PoolOwner):
            with logged("Reading a pool"):
                return container.pool(value)
        return Pool([])

    for value in scan.heap.instances(lambda cls: isinstance(container_of(cls), PoolOwner)):
        members = (pool := pool_of(value)).members
        for depth in range(_MOST_NESTED):
            yield from ((m, _Owner(depth, value, pool)) for m in members if type(m) is int)
            members = [inner for member in members for inner in pool_of(member).members]


def _ways(scan: Scan, values: list[object]) -> dict[int, _Way]:
    """Returns the shortest way to each object, by its address. Variables come first."""
    holdings, found = scan.heap.holdings, dict[int, _Way]()
    nodes = dict(zip(scan.heap.find(map(id, values)), map(id, values), strict=True))
    if not nodes:
        return found
    graph, in_library = holdings.graph, scan.verdicts.routes.in_library
    parents, root_at = graph.unsearched(holdings.boundary), dict[int, int]()
    for roots in grouped((holder_of(root), root) for root in sorted(holdings.starts)).values():
        starts = {node: root for root in reversed(roots) for node in holdings.starts[root]}
        root_at = starts | root_at
        graph.search(starts, parents)
    held_unseen = graph.reached(graph.held_unseen(), holdings.boundary)
    for node, address in nodes.items():
        if node in root_at:  # A search does not start at what counts as a library's.
            found[address] = _Way(root_at[node], scan.names[root_at[node]])
        elif node and (tree := RouteTree.to([node], parents)).parents:
            root = root_at[next(n for n, parent in tree.parents.items() if n == parent)]
            path = scan.formatter.from_roots([root], tree).paths.path(node)
            passes_a_library = any(in_library[n] > 0 for n in tree.parents if n != node)
            found[address] = _Way(root, str(path or UNSPELLED), passes_a_library)
        elif node and not (in_library[node] or held_unseen[node]):
            found[address] = _Way(GARBAGE, UNSPELLED)
    return found


def _with_owner(
    scan: Scan, worker: Worker, owners: list[_Owner], ways: dict[int, _Way], family: list[int]
) -> Worker:
    """Returns the worker with its root and the code that ends it.

    That is its outermost owner's, since ending one of a pool's processes would break the pool.
    """
    depth, value, pool = max(owners, key=lambda owner: (owner.depth, id(owner.value) in ways))
    way, ending = ways.get(id(value)), None
    if not depth and (way is None or way.passes_a_library or way.root == GARBAGE):
        return worker  # Any variable may lead to it, by way of the event loop.
    if "{0}" not in pool.ending:
        way, ending = None, pool.ending or None
    elif way is not None:
        holder = holder_of(way.root)
        can_be_typed = "<" not in way.path and holder != "traceback"
        # A lone process behind a private name belongs to a pool that we do not know.
        is_hidden = not depth and holder != "traceback" and "._" in way.path
        if not depth and not is_hidden and (family[1:] or not can_be_typed):
            ending = _ending_all(family)
        elif can_be_typed and not is_hidden:
            ending = pool.ending.format(way.path)
        elif pool.ends_when_dropped and holder != "user":
            ending = free_command([] if way.root == GARBAGE else [scan.names[way.root]])
    name = scan.names[way.root] if way else static.module_name(type(value)).partition(".")[0]
    return replace(worker, root=name, ending=ending, loses=pool.loses if ending else None)


def _ending_all(pids: list[int]) -> str:
    """Returns code that ends these processes, such as a shell and its command.

    It looks only among the kernel's descendants, since an id may be reused before it is run.
    """
    ours = "psutil.Process().children(recursive=True)"
    return f"import psutil; [p.terminate() for p in {ours} if p.pid in {pids}];"

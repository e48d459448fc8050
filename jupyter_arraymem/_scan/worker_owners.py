"""This module finds who owns each worker process, and the code that would end it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from .._analysis.retainer_sets import holder_of
from .._analysis.routes import RouteTree
from .._heap import static
from .._libraries.container import Pool, PoolOwner
from .._model.basics import grouped
from .._model.errors import logged
from .._model.records import Worker
from .._model.text import free_command
from .scan import Scan

_MOST_NESTED = 5


class _Owner(NamedTuple):
    """This is an object that owns a process, by itself or through `depth` others."""

    depth: int
    value: object
    pool: Pool


def with_owners(scan: Scan, workers: Sequence[Worker]) -> tuple[Worker, ...]:
    """Names each worker's owner. One that has none of its own takes its parent's."""
    wanted = {worker.pid for worker in workers}
    owners = grouped(pair for pair in _owners(scan) if pair[0] in wanted) if wanted else {}
    ways = _ways(scan, [owner.value for own in owners.values() for owner in own])
    found: dict[int, Worker] = {}
    for worker in workers:
        if worker.pid in owners:
            worker = _with_owner(scan, worker, owners[worker.pid], ways)
        elif parent := found.get(worker.parent):
            worker = replace(worker, root=parent.root)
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


def _ways(scan: Scan, values: list[object]) -> dict[int, tuple[int, str]]:
    """Returns the nearest root and the path to each object, by address. Variables come first."""
    holdings, found = scan.heap.holdings, dict[int, tuple[int, str]]()
    nodes = dict(zip(scan.heap.find(map(id, values)), map(id, values), strict=True))
    if not nodes:
        return found
    parents, root_at = holdings.graph.unsearched(holdings.boundary), dict[int, int]()
    for roots in grouped((holder_of(root), root) for root in sorted(holdings.starts)).values():
        starts = {node: root for root in reversed(roots) for node in holdings.starts[root]}
        root_at = starts | root_at
        holdings.graph.search(starts, parents)
    for node, address in nodes.items():
        if node in root_at:  # A search does not start at what counts as a library's.
            found[address] = root_at[node], scan.names[root_at[node]]
        elif node and (tree := RouteTree.to([node], parents)).parents:
            root = root_at[next(n for n, parent in tree.parents.items() if n == parent)]
            path = scan.formatter.from_roots([root], tree).paths.path(node)
            found[address] = root, str(path or "<unspelled>")
    return found


def _with_owner(
    scan: Scan, worker: Worker, owners: list[_Owner], ways: dict[int, tuple[int, str]]
) -> Worker:
    """The outermost owner knows best how to end it. An inner one would break that owner."""
    outermost = max(owners, key=lambda owner: (owner.depth, id(owner.value) in ways))
    inside = sorted(owners, key=lambda owner: -owner.depth)
    way = next((ways[id(o.value)] for o in (outermost, *inside) if id(o.value) in ways), None)
    library = static.module_name(type(outermost.value)).partition(".")[0]
    pool, ending = outermost.pool, None
    if "{0}" not in pool.ending:
        way, ending = None, pool.ending or None
    elif way and id(outermost.value) in ways:
        root, path = way
        # A lone process behind a private name belongs to a pool that we do not know.
        is_hidden = not outermost.depth and "._" in path
        if "<" not in path and holder_of(root) != "traceback" and not is_hidden:
            ending = pool.ending.format(path)
        elif pool.ends_when_dropped and holder_of(root) != "user":
            ending = free_command([scan.names[root]])
    name = scan.names[way[0]] if way else library
    return replace(worker, root=name, ending=ending, loses=pool.loses if ending else None)

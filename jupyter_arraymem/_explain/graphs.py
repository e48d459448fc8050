"""This module sets apart what autograd graphs hold that belongs to no one entry of a container."""

from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping
from functools import partial, reduce
from itertools import count
from typing import TypeVar

from .._heap import static
from .._model.basics import grouped, reachable
from .._model.block import Block
from .._model.parts import SHARED_GRAPH, saved_by
from .._model.path import GRAPH, PathTree, RetainerPaths
from .._scan.analysis import Analysis

_T = TypeVar("_T")


def weights_in_graphs(scan: Analysis, every_way: Iterable[RetainerPaths]) -> set[Block]:
    """Weights and their gradients, which would make one of several like losses seem the largest."""
    saved = (block for ways in every_way for block in _in_graphs(ways))
    return {b for b in saved if b in scan.stated_roles and scan.stated_roles[b][0] != "activations"}


def with_shared_graphs(scan: Analysis, ways: RetainerPaths) -> RetainerPaths:
    """Moves what several entries' graphs hold to the innermost container that has them all."""
    if not (saved := _in_graphs(ways)):
        return ways
    paths, ends, fresh = ways.paths.copy(), dict(ways.ends), count(len(scan.heap.holdings.graph))
    for container, kinds in grouped(_shared(scan, ways, saved)).items():
        paths.add(container, [shared := next(fresh)], [SHARED_GRAPH])
        for step, blocks in grouped(kinds).items():
            paths.add(shared, [kind := next(fresh)], [step])
            ends.update(dict.fromkeys(blocks, kind))
    return RetainerPaths(paths, ends)


def _in_graphs(ways: RetainerPaths) -> list[Block]:
    steps, above = ways.paths.steps, ways.paths.above
    if GRAPH not in steps.values():
        return []
    return [block for block, end in ways.ends.items() if steps.get(above.get(end, 0)) == GRAPH]


def _shared(
    scan: Analysis, ways: RetainerPaths, saved: list[Block]
) -> Iterator[tuple[int, tuple[str, Block]]]:
    """Yields each shared block with its container and its kind. Each root is taken by itself."""
    paths, arrays = ways.paths, grouped(_claims(scan, saved))
    leading_there = set(scan.verdicts.routes.above(n for own in arrays.values() for n in own))
    graphs = {graph: paths.trail(graph)[0] for graph in {paths.above[ways.ends[b]] for b in saved}}
    for head, blocks in grouped((graphs[paths.above[ways.ends[b]]], b) for b in saved).items():
        depths = _depths(paths, head)
        around = partial(_around_both, paths, depths)
        entries = {node: node for node in depths if node in leading_there}
        if all(_is_an_array(scan, node) for node in entries):
            continue
        holders = _spread(scan, entries, leading_there, around)
        containers: dict[Block, int] = {}
        for block in blocks:
            own = [holders[node] for node in arrays[block] if node in holders]
            if own and not _is_an_array(scan, node := reduce(around, own)):
                while not paths.steps[node]:
                    node = paths.above[node]
                containers[block] = node
        savers = _savers(scan, holders) if containers else {}
        for block, container in containers.items():
            names = {name for node in arrays[block] for name in savers.get(node, ())}
            yield container, (saved_by(names, block), block)


def _claims(scan: Analysis, blocks: list[Block]) -> Iterator[tuple[Block, int]]:
    return ((block, node) for node, block in scan.heap.holdings.claims_on(set(blocks)) if node)


def _depths(paths: PathTree, head: int) -> dict[int, int]:
    """Returns the depth of each node of a root's paths that is outside the graphs."""

    def children(node: int) -> list[int]:
        return [child for child in paths.below.get(node, ()) if paths.steps[child] != GRAPH]

    depths = {head: 0}
    for node in reachable(children(head), children, int):
        depths[node] = depths[paths.above[node]] + 1
    return depths


def _around_both(paths: PathTree, depths: Mapping[int, int], one: int, other: int) -> int:
    """Returns the last node that the paths to both have in common."""
    while one != other:
        if depths[one] < depths[other]:
            one, other = other, one
        one = paths.above[one]
    return one


def _is_an_array(scan: Analysis, node: int) -> bool:
    """An array has but one graph, although its base and its gradient may lead there too."""
    cls = scan.formatter.weights.class_of(node) if node > 0 else None
    return cls is not None and scan.libraries.adapter_of(cls) is not None


def _savers(scan: Analysis, nodes: Collection[int]) -> dict[int, frozenset[str]]:
    """Returns, for each of the nodes, the kinds of operation that are the last on a way to it."""
    names: dict[int, frozenset[str]] = {}
    for alike in grouped((scan.heap.holdings.graph.classes[n], n) for n in nodes).values():
        cls = scan.formatter.weights.class_of(alike[0])
        if cls is not None and scan.libraries.is_autograd_node(cls):
            names |= dict.fromkeys(alike, frozenset([static.class_name(cls)]))
    return _spread(scan, names, nodes, frozenset.union)


def _spread(
    scan: Analysis, starts: Mapping[int, _T], within: Container[int], join: Callable[[_T, _T], _T]
) -> dict[int, _T]:
    """Gives each node the join of the values of all starts that lead to it past no other start."""
    row, found, pending = scan.heap.holdings.graph.row, dict(starts), list(starts)
    while pending:
        scan.deadline.check()
        value = found[node := pending.pop()]
        for child in filter(within.__contains__, row(node)):
            old = found.get(child)
            if child not in starts and (new := value if old is None else join(old, value)) != old:
                found[child] = new
                pending.append(child)
    return found

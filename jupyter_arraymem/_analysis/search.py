"""This module finds the route that a person would take: the cheapest, and then a short one."""

from collections import deque
from collections.abc import Container, Iterable, Sequence
from heapq import heappop, heappush
from itertools import compress, count, filterfalse, islice
from operator import sub
from types import CellType
from typing import Protocol

from .._heap.graph import Edges, Graph, Ints
from .retainers import RetainerGraph

CONTAINERS = frozenset(map(id, (dict, list, tuple, CellType)))
PRIVATE_COST = 2
_DICT = id(dict)
_SEQUENCES = (id(list), id(tuple))

Phases = Sequence[Sequence[Sequence[int]]]
"""Groups of starts. An earlier group wins at equal cost, and an earlier phase at any."""


class Weights(Protocol):
    """These tell a search what each route costs."""

    def cost(self, node: int) -> int:
        """For passing through it."""

    def private(self, node: int) -> Container[int]:
        """The addresses of what it holds only under private names."""


class Search:
    """This is one search for the cheapest routes to some nodes."""

    def __init__(
        self,
        graph: Graph,
        retainers: RetainerGraph,
        goals: Iterable[int],
        weights: Weights,
        edges: Edges | None = None,
    ) -> None:
        """It keeps to the nodes that lead to `goals`, and to `edges` if they are given."""
        self._graph, self._edges, self._weights = graph, edges or graph, weights
        self._heads, back = retainers.heads, retainers.edges
        self._leads_there = back.unsearched()
        self.ancestors = found = back.search(goals, self._leads_there)
        self._leads_there[0] = 0
        firsts = list(map(back.begins.__getitem__, found))
        counts = list(map(sub, map(back.ends.__getitem__, found), firsts))
        self._inner = set(map(back.targets.__getitem__, compress(firsts, counts)))
        """Those that hold another."""
        if max(counts, default=0) > 1:
            self._inner.update(*map(back.row, compress(found, map((1).__lt__, counts))))

    def run(self, phases: Phases, goals: Iterable[int]) -> dict[int, int]:
        """Each node's parent, in the order of their finding. A start is its own."""
        parents, missing, order = dict[int, int](), set(goals) - {0}, count()
        for groups in phases:
            waiting = [(0, next(order), 0, starts) for starts in groups]
            while waiting and missing:
                cost, _, parent, nodes = heappop(waiting)
                queue = deque(self._enter(nodes, parent, parents, missing))
                while queue and missing:
                    if not next(order) % 1024:
                        self._graph.deadline.check()
                    for more, parent, nodes in self._exits(queue.popleft(), parents, missing):
                        if more:
                            heappush(waiting, (cost + more, next(order), parent, nodes))
                        else:
                            queue.extend(self._enter(nodes, parent, parents, missing))
        return parents

    def _enter(
        self, nodes: Iterable[int], parent: int, parents: dict[int, int], missing: set[int]
    ) -> Iterable[int]:
        """Returns those that are new, and lead on."""
        useful = filter(self._leads_there.__getitem__, nodes)
        new = dict.fromkeys(filterfalse(parents.__contains__, useful), parent)
        parents.update(new if parent else zip(new, new, strict=True))
        missing.difference_update(new)
        return filter(self._inner.__contains__, new)

    def _exits(
        self, node: int, parents: dict[int, int], missing: set[int]
    ) -> Iterable[tuple[int, int, Sequence[int]]]:
        """Each cost, with the parent and the children behind it."""
        row, cls = self._edges.row(node), self._graph.classes[node]
        if cls in _SEQUENCES:  # The collector shows them last item first.
            row.reverse()
        if cls in CONTAINERS:
            return ((0, node, row),)
        cost, private = self._weights.cost(node), self._weights.private(node)
        addresses = self._graph.addresses
        # Spelling an attribute can give an object the `__dict__` that it did without. So that
        # the next search still takes the same route, passing through one costs no step.
        while (inner := self._sole_dict(row)) and addresses[inner] not in private:
            if not any(self._enter([inner], node, parents, missing)):
                break
            node, row = inner, self._edges.row(inner)
        if not private:
            return ((cost, node, row),)
        hidden = [child for child in row if addresses[child] in private]
        shown = [child for child in row if addresses[child] not in private]
        return (cost, node, shown), (cost + PRIVATE_COST, node, hidden)

    def _sole_dict(self, row: Ints) -> int:
        """The only child that reaches an array, if it is a dictionary."""
        useful = list(islice(filter(self._heads.__getitem__, row), 2))
        return useful[0] if len(useful) == 1 and self._graph.classes[useful[0]] == _DICT else 0


def leading_to(ends: Iterable[int], parents: dict[int, int]) -> dict[int, int]:
    """The part of a search that is on the routes to `ends`."""
    kept = level = set(ends)
    while level := set(map(parents.__getitem__, level)) - kept:
        kept |= level
    if len(kept) == len(parents):
        return parents
    return dict(compress(parents.items(), map(kept.__contains__, parents)))

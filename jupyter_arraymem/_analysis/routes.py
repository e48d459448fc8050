"""This module finds the routes from a root to its blocks, as nodes."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, compress, count, repeat
from operator import itemgetter

from .._heap.graph import Columns, Edges, Ints
from .._model.basics import grouped
from .._model.block import Block
from .._model.blocks import Blocks
from .holdings import Holdings
from .retainer_sets import FIRST_LIBRARY, GARBAGE, NATIVE, holder_of
from .retainers import RetainerGraph
from .search import CONTAINERS, Phases, Search, Weights, leading_to


@dataclass
class RouteTree:
    """These are the routes from one root."""

    ends: dict[Block, int] = field(default_factory=dict)
    parents: dict[int, int] = field(default_factory=dict)
    """Of each node on a route. A start is its own."""

    @classmethod
    def to(cls, goals: Iterable[int], parents: Ints) -> "RouteTree":
        """Returns the routes that a search has found to any of the goals."""
        tree = cls()
        for goal in goals:
            if parents[goal] > 0:
                tree.add(goal, parents)
        return tree

    def add(self, node: int, parents: Mapping[int, int] | Ints) -> None:
        while node not in self.parents:
            self.parents[node] = parents[node]
            node = parents[node]


class _Claimants:
    """These nodes claim some blocks. Most blocks have one."""

    def __init__(self, holdings: Holdings, blocks: Collection[Block]) -> None:
        claims = holdings.claims_on(blocks)
        self.nodes = list(map(itemgetter(0), claims))
        self.one = dict(map(itemgetter(1, 0), claims))
        every = grouped(map(itemgetter(1, 0), claims)) if len(self.one) < len(claims) else {}
        self.several = {block: nodes for block, nodes in every.items() if len(nodes) > 1}

    def of(self, block: Block) -> list[int]:
        return self.several.get(block) or [self.one.get(block, 0)]


class Routes:
    """This answers which nodes lead to which, in the notebook and in libraries."""

    def __init__(self, holdings: Holdings, retainers: RetainerGraph, in_library: Ints) -> None:
        self._holdings = holdings
        self._graph = holdings.graph
        self.addresses = holdings.graph.addresses
        self._retainers = retainers
        self.pinned = retainers.pinned
        self.in_library = in_library
        self._library_roots: dict[int, int] = {}

    def claims_in_libraries(self) -> Iterator[int]:
        """Yields the positions, among the holdings' claims, of those that a library reaches."""
        columns = Columns(self._graph.loops, self._graph.deadline)
        parents = columns.take(self.in_library, self._holdings.claimants)
        return (position for position in columns.nonzero(parents) if parents[position] > 0)

    def claims_behind(self, is_wanted: Callable[[int], bool]) -> list[int]:
        """Returns the positions of the claims to which a library's route passes a wanted node."""
        parents, known, found = self.in_library, dict[int, bool](), []
        for position in self._graph.deadline.each(self.claims_in_libraries(), 4096):
            node, passed = parents[self._holdings.claimants[position]], []
            while node not in known and parents[node] != node and not is_wanted(node):
                passed.append(node)
                node = parents[node]
            known.update(dict.fromkeys([*passed, node], known.get(node, parents[node] != node)))
            if known[node]:
                found.append(position)
        return found

    def reaching(self) -> Ints:
        """All that can reach an array, but for what only libraries hold."""
        return self.above(self._holdings.claimants)

    def library_root(self, node: int) -> int:
        """A library root is a module's attribute, and is numbered by that node."""
        parents, known, below = self.in_library, self._library_roots, []
        while node not in known and parents[parents[node]] != parents[node]:
            below.append(node)
            node = parents[node]
        root = known.get(node, FIRST_LIBRARY + node)
        known.update(dict.fromkeys(below, root))
        return root

    def retainers(self, node: int) -> Ints:
        """Its holders, but for those that only a library reaches."""
        return self._retainers.edges.row(node)

    def above(self, nodes: Iterable[int], closed: Iterable[int] = ()) -> Ints:
        """The nodes, and all of the notebook's that lead to them other than through `closed`."""
        return self._retainers.edges.search(nodes, self._retainers.edges.unsearched(closed))

    def blocks_below(self, starts: Collection[int], boundary: Iterable[int]) -> Blocks:
        holdings, parents = self._holdings, self._graph.reached(starts, boundary)
        are_below = map((0).__lt__, map(parents.__getitem__, holdings.claimants))
        return holdings.claimed.select(are_below).distinct()

    def trees(
        self, wanted: Mapping[int, Collection[Block]], weights: Weights
    ) -> Iterator[tuple[int, RouteTree]]:
        """The routes from each root to the given blocks."""
        arrays = _Claimants(self._holdings, set().union(*wanted.values()))
        search = Search(self._graph, self._retainers, arrays.nodes, weights)
        for root, own in wanted.items():
            self._graph.deadline.check()
            if holder_of(root) == "library":
                yield root, self._from_library(root, own, arrays)
            else:
                phases = [[starts] for starts in self._starts(root, search.ancestors)]
                yield root, _best_routes(search, phases, own, arrays)

    def forest(self, phases: Phases, blocks: Collection[Block], weights: Weights) -> RouteTree:
        """One route to each block, from whichever start has the best."""
        arrays = _Claimants(self._holdings, set(blocks))
        search = Search(self._graph, self._retainers, arrays.nodes, weights)
        return _best_routes(search, phases, blocks, arrays)

    def below(
        self, starts: list[int], boundary: Ints, blocks: list[Block], weights: Weights
    ) -> RouteTree:
        """The routes from any objects, a library's too."""
        tree = self.forest([[starts]], blocks, weights)
        if len(tree.ends) < len(blocks) and any(self.in_library[node] > 0 for node in starts):
            tree, parents = RouteTree(), self._graph.reached(starts, boundary)
            arrays = _Claimants(self._holdings, set(blocks))
            for block in blocks:
                _add_nearest(tree, block, [n for n in arrays.of(block) if parents[n] > 0], parents)
        return tree

    def to_nodes(
        self, phases: Phases, goals: list[int], weights: Weights, edges: Edges | None = None
    ) -> RouteTree:
        """The routes to some nodes. `edges` are the graph's with some cut."""
        parents = Search(self._graph, self._retainers, goals, weights, edges).run(phases, goals)
        return RouteTree(parents=leading_to(filter(parents.__contains__, goals), parents))

    def _starts(self, root: int, ancestors: Ints) -> list[list[int]]:
        """Returns its starts in rounds. A later one is for the blocks that earlier ones miss."""
        if root == NATIVE:
            return [[node for node in ancestors if node in self.pinned]]
        if root != GARBAGE:
            return [list(self._holdings.starts.get(root, ()))]
        collectable = set(filter(self._graph.collectable.__contains__, ancestors))
        dead = list(collectable.difference(self._holdings.claimants, self._graph.hidden))
        dead.sort(reverse=True)  # Unlike the search's order, the collector's outlasts our spelling.
        # An object of the user's own class is easier to recognise than a list.
        return [[node for node in dead if self._graph.classes[node] not in CONTAINERS], dead]

    def _from_library(self, root: int, blocks: Iterable[Block], arrays: _Claimants) -> RouteTree:
        tree, parents = RouteTree(), self.in_library
        for block in self._graph.deadline.each(blocks):
            held = [n for n in arrays.of(block) if parents[n] > 0 and self.library_root(n) == root]
            _add_nearest(tree, block, held, parents)
        return tree


def search_libraries(holdings: Holdings, graph: Edges) -> Ints:
    """Searches from the modules. The user's own explain a hold best, so they come first."""
    if holdings.modules is None:
        return graph.unsearched()
    boundary = set(holdings.boundary).difference(holdings.own_modules, [0])
    parents = graph.unsearched(boundary)
    own = graph.search(holdings.own_modules, parents)
    for node in boundary:
        parents[node] = 0
    graph.search(holdings.modules, parents)
    # No search comes back to a boundary node that only they lead to, such as one of their classes.
    missed = {node for node in boundary if not parents[node]}
    if missed:
        for node in graph.deadline.each(own, 4096):
            for child in missed.intersection(graph.row(node)):
                if graph.search([child], parents):
                    parents[child] = node
    return parents


def _add_nearest(tree: RouteTree, block: Block, held: list[int], parents: Ints) -> None:
    """Adds the route to the nearest of `held`: of a tensor and its storage, the tensor."""
    if nearest := [node for node in held if parents[node] == node or parents[node] not in held]:
        tree.ends[block] = nearest[0]
        tree.add(nearest[0], parents)


def _best_routes(
    search: Search, phases: Phases, blocks: Collection[Block], arrays: _Claimants
) -> RouteTree:
    ends = dict(zip(blocks, map(arrays.one.get, blocks, repeat(0)), strict=True))
    shared = list(filter(arrays.several.__contains__, ends)) if arrays.several else []
    parents = search.run(phases, chain(ends.values(), *map(arrays.of, shared)))
    ranks = dict(zip(parents, count())) if shared else {}
    for block in shared:
        ends[block] = min(arrays.of(block), key=lambda node: ranks.get(node, len(ranks)))
    if not all(are_found := list(map(parents.__contains__, ends.values()))):
        ends = dict(compress(ends.items(), are_found))
    return RouteTree(ends, leading_to(ends.values(), parents))

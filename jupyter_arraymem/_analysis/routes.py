"""Finds the shortest way from a root to its blocks, as nodes."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import compress, count, islice
from types import CellType

from .._heap.graph import Ints
from .._model.block import Block
from .._model.lazy import lazy
from .holdings import Holdings
from .labels import FIRST_LIBRARY, GARBAGE, NATIVE, holder_of
from .retainers import Retainers

_DICT = id(dict)
_SEQUENCES = (id(list), id(tuple))
_CONTAINERS = frozenset(map(id, (dict, list, tuple, CellType)))


@dataclass
class Tree:
    """The routes from one root."""

    ends: dict[Block, int] = field(default_factory=dict)
    parents: dict[int, int] = field(default_factory=dict)
    """Of each node on the way. A start is its own."""

    def add(self, node: int, parents: Mapping[int, int] | Ints) -> None:
        while node not in self.parents:
            self.parents[node] = parents[node]
            node = parents[node]


class Routes:
    def __init__(self, holdings: Holdings, retainers: Retainers, in_library: Ints) -> None:
        self._holdings = holdings
        self._graph = holdings.graph
        self.addresses = holdings.graph.addresses
        self._retainers = retainers
        self.pinned = retainers.pinned
        self.in_library = in_library
        self._library_roots: dict[int, int] = {}

    def claims_in_libraries(self) -> Iterator[int]:
        """Their positions among the holdings' claims."""
        parents = map(self.in_library.__getitem__, self._holdings.claimants)
        return compress(count(), map((0).__lt__, parents))

    def library_root(self, node: int) -> int:
        """A library root is a module's attribute, and is numbered by that node."""
        parents, known, below = self.in_library, self._library_roots, []
        while node not in known and parents[parents[node]] != parents[node]:
            below.append(node)
            node = parents[node]
        root = known.get(node, FIRST_LIBRARY + node)
        known.update(dict.fromkeys(below, root))
        return root

    def to_library_roots(self, roots: Iterable[int]) -> Tree:
        tree = Tree()
        for root in roots:
            tree.add(root - FIRST_LIBRARY, self.in_library)
        return tree

    def retainers(self, node: int) -> Ints:
        """Its holders, but for those that only a library reaches."""
        return self._retainers.edges.row(node)

    def blocks_below(self, starts: Collection[int], walls: Iterable[int]) -> list[Block]:
        holdings = self._holdings
        parents = self._graph.unsearched(walls)
        self._graph.search(starts, parents)
        are_below = map((0).__lt__, map(parents.__getitem__, holdings.claimants))
        return list(dict.fromkeys(compress(holdings.claimed, are_below)))

    def trees(self, wanted: Mapping[int, Collection[Block]]) -> Iterator[tuple[int, Tree]]:
        """The routes from each root to the given blocks."""
        holdings, edges = self._holdings, self._retainers.edges
        blocks = set().union(*wanted.values())
        claims = zip(holdings.claimants, holdings.claimed, strict=True)
        arrays_of: dict[Block, list[int]] = defaultdict(list)
        for node, block in compress(claims, map(blocks.__contains__, holdings.claimed)):
            arrays_of[block].append(node)
        leads_there = edges.unsearched()
        ancestors = edges.search((n for nodes in arrays_of.values() for n in nodes), leads_there)
        leads_there[0] = 0
        for root, own in wanted.items():
            self._graph.deadline.check()
            arrays = {block: arrays_of[block] for block in own}
            if holder_of(root) == "library":
                yield root, self._from_library(root, arrays)
            else:
                yield root, self._search(self._starts(root, ancestors), arrays, leads_there)

    def _starts(self, root: int, ancestors: Ints) -> list[list[int]]:
        """In rounds: a later one is for the blocks that the earlier ones do not reach."""
        if root == NATIVE:
            return [[node for node in ancestors if node in self.pinned]]
        if root != GARBAGE:
            return [list(self._holdings.starts.get(root, ()))]
        dead = [n for n in ancestors if n in self._graph.collectable and n not in self._arrays]
        dead.sort(reverse=True)  # Unlike the search's order, the collector's outlasts our spelling.
        # An object of the user's own class is easier to recognise than a list.
        return [[node for node in dead if self._graph.classes[node] not in _CONTAINERS], dead]

    @lazy
    def _arrays(self) -> set[int]:
        return {*self._holdings.claimants, *self._graph.hidden}

    def _from_library(self, root: int, arrays: Mapping[Block, list[int]]) -> Tree:
        tree = Tree()
        for block, nodes in self._graph.deadline.each(arrays.items()):
            held = [n for n in nodes if self.in_library[n] > 0 and self.library_root(n) == root]
            # Of a tensor and its storage, the tensor.
            if nearest := [node for node in held if self.in_library[node] not in held]:
                tree.ends[block] = nearest[0]
                tree.add(nearest[0], self.in_library)
        return tree

    def _search(
        self, rounds: list[list[int]], arrays: Mapping[Block, list[int]], allowed: Ints
    ) -> Tree:
        blocks_at: dict[int, list[Block]] = defaultdict(list)
        for block, nodes in arrays.items():
            for node in nodes:
                blocks_at[node].append(block)
        tree, parents = Tree(), dict[int, int]()
        for starts in rounds:
            for visited, node in enumerate(self._breadth_first(starts, allowed, parents), 1):
                if not visited % 4096:
                    self._graph.deadline.check()
                for block in blocks_at.get(node, ()):
                    if block not in tree.ends:
                        tree.ends[block] = node
                        tree.add(node, parents)
                if len(tree.ends) == len(arrays):
                    return tree
        return tree

    def _breadth_first(
        self, starts: list[int], allowed: Ints, parents: dict[int, int]
    ) -> Iterator[int]:
        queue = deque(n for n in dict.fromkeys(starts) if allowed[n] and n not in parents)
        parents.update(zip(queue, queue, strict=True))
        while queue:
            yield (node := queue.popleft())
            row = self._graph.row(node)
            if self._graph.classes[node] in _SEQUENCES:  # The collector shows them last item first.
                row.reverse()
            # Spelling an attribute can give an object the `__dict__` that it did without. So that
            # the next search still takes the same way, passing through one costs no step.
            is_object = self._graph.classes[node] not in _CONTAINERS
            while is_object and (inner := self._sole_dict(row)) and inner not in parents:
                parents[inner] = node
                node, row = inner, self._graph.row(inner)
            for child in filter(allowed.__getitem__, row):
                if child not in parents:
                    parents[child] = node
                    queue.append(child)

    def _sole_dict(self, row: Ints) -> int:
        """The only child that reaches an array, if it is a dictionary."""
        useful = list(islice(filter(self._retainers.heads.__getitem__, row), 2))
        return useful[0] if len(useful) == 1 and self._graph.classes[useful[0]] == _DICT else 0

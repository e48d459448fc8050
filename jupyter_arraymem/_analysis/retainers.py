"""This module passes retainer sets down from the roots, to all that can reach an array.

A node with one retainer has that retainer's set. So only the *heads* of such chains need work.
"""

from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import filterfalse

from .._heap.graph import Columns, Graph, Ints
from .._model.basics import reachable
from .retainer_sets import NATIVE, RetainerSet, RetainerSets

_AT_ONCE = _MANY_HEADS = 2**15


class RetainerGraph:
    """This is the graph with its edges reversed, and cut into chains."""

    def __init__(
        self,
        graph: Graph,
        sources: Ints,
        arrays: Iterable[int],
        starts: Mapping[int, Sequence[int]],
    ) -> None:
        """Reverses the edges out of `sources`. No others count."""
        self._graph = graph
        self.edges = graph.reverse(sources)
        reaching = self.edges.search(arrays, self.edges.unsearched())
        self._roots_at: dict[int, list[int]] = defaultdict(list)
        stops = graph.external_refs[:]
        for root, nodes in starts.items():
            for node in nodes:
                self._roots_at[node].append(root)
                stops[node] = 1
        self.heads = self.edges.chains(reaching, stops)
        """The head of each node's chain; 0 for a node that reaches no array."""
        self.pinned: set[int] = set()
        """The nodes that nothing seen explains, and those on cycles that are never collected."""

    def alike(self, heads: Ints) -> Ints:
        """For each head, the first that is sure to have its retainer set.

        Two lists may share a million items. Forks below the same heads have the same set.
        """
        edges, found, firsts = self.edges, array("i"), dict[bytes, int]()
        # With few heads there is little to gain, and the retainers themselves take no memory.
        is_many, columns = len(heads) > _MANY_HEADS, Columns(edges.loops, edges.deadline)
        above = columns.take(self.heads, edges.targets) if is_many else edges.targets
        for start in range(0, len(heads), _AT_ONCE):
            self._graph.deadline.check()
            some = heads[start : start + _AT_ONCE]
            unnamed = filterfalse(self._roots_at.__contains__, some)
            if forks := list(filterfalse(self._graph.external_refs.__getitem__, unnamed)):
                ends = map(edges.begins.__getitem__, forks), map(edges.ends.__getitem__, forks)
                rows = map(array.tobytes, map(above.__getitem__, map(slice, *ends)))
                others = dict(zip(forks, map(firsts.setdefault, rows, forks), strict=True))
                some = array("i", map(others.get, some, some))
            found += some
        return found

    def retainers_of_heads(
        self,
        heads: Iterable[int],
        retainer_sets: RetainerSets,
        unseen_holder: Callable[[int], int | None],
        lenders: Collection[int] | None,
    ) -> dict[int, RetainerSet]:
        """Finds each head's set. `unseen_holder` gives any root for what holds a node unseen.

        Without `lenders`, cycles are not examined.
        """
        graph, found, above = self._graph, dict[int, RetainerSet](), dict[int, set[int]]()

        def heads_above(head: int) -> set[int]:
            return above.setdefault(head, set(map(self.heads.__getitem__, self.edges.row(head))))

        # Most variables' values have no other holder, and need no search for cycles.
        begins, ends, others = self.edges.begins, self.edges.ends, []
        for head in graph.deadline.each(heads):
            if begins[head] == ends[head] and not graph.external_refs[head]:
                found[head] = retainer_sets.of(set(self._roots_at.get(head, ())))
            else:
                others.append(head)
        for members in graph.deadline.each(_components(others, heads_above), 64):
            inherited = set().union(*map(above.pop, members))
            own = [root for head in members for root in self._roots_at.get(head, ())]
            pinned = [head for head in members if graph.external_refs[head]]
            if not inherited.isdisjoint(members):
                pinned += () if lenders is None else self._uncollectable(set(members), lenders)
                inherited.difference_update(members)
            for node in pinned:
                if (root := unseen_holder(node)) is not None:
                    own.append(root)
                    if root == NATIVE:
                        self.pinned.add(node)
            held_by = retainer_sets.join(set(map(found.__getitem__, inherited)), own)
            found.update(dict.fromkeys(members, held_by))
        return found

    def _uncollectable(self, members: set[int], lenders: Collection[int]) -> list[int]:
        """The nodes of a cycle at which the collector loses sight of it."""
        graph, heads, row = self._graph, self.heads, self.edges.row
        on_cycle = set(
            reachable(members, lambda n: (r for r in row(n) if heads[r] in members), int)
        )
        if not on_cycle.isdisjoint(lenders):  # Who borrows from whom is not known that exactly.
            return []
        return [
            node
            for node in on_cycle
            if node not in graph.collectable or not on_cycle.isdisjoint(graph.hidden.get(node, ()))
        ]


def _components(
    starts: Iterable[int], neighbours: Callable[[int], Iterable[int]]
) -> Iterator[list[int]]:
    """The strongly connected components, each after all that it leads to. Gabow's method."""
    position: dict[int, int] = {}
    done, open_nodes, boundaries = -1, list[int](), list[int]()
    trail: list[tuple[int, Iterator[int]]] = [(0, iter(starts))]
    while trail:
        node, remaining = trail[-1]
        for other in remaining:
            if other not in position:
                position[other] = len(open_nodes)
                boundaries.append(len(open_nodes))
                open_nodes.append(other)
                trail.append((other, iter(neighbours(other))))
                break
            while position[other] != done and position[other] < boundaries[-1]:
                boundaries.pop()
        else:
            trail.pop()
            if trail and position[node] == boundaries[-1]:
                members = open_nodes[boundaries.pop() :]
                del open_nodes[-len(members) :]
                position.update(dict.fromkeys(members, done))
                yield members

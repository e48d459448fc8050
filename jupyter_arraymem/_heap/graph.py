"""The graph is the heap as integers. A node is a position in each column, and 0 is no node."""

from array import array
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain, repeat
from operator import setitem
from typing import TYPE_CHECKING, Any, NamedTuple

from .._model.basics import lazy
from .deadline import Deadline

if TYPE_CHECKING:
    Ints = array[int]
else:  # It takes no subscript before Python 3.12.
    Ints = array

CLOSED = -1
"""The parent of a node that a search may not enter. An unseen node's is 0, a start's itself."""
_MOST_COHORTS = 2**15

Loops = Any
"""`_compiled` or `twin_loops`. Each loop goes over every integer, and fills its last array."""


def zeros(length: int) -> Ints:
    return array("i", [0]) * length


def fill(column: Any, places: Iterable[int], values: Iterable[int]) -> None:
    """Put each value at its place."""
    deque(map(setitem, repeat(column), places, values), maxlen=0)


class Cohorts(NamedTuple):
    """The nodes that the same roots reach form a cohort. Cohort 0 is reached by none."""

    of_nodes: Ints
    sizes: Sequence[int]
    last_roots: Sequence[int]
    """Each one's last root, counted from 1. Its other roots are those of its `earlier` cohort."""
    earlier: Sequence[int]


@dataclass
class Edges:
    """A node's edges lead to `targets[begins[node] : ends[node]]`."""

    loops: Loops
    deadline: Deadline
    begins: Ints
    ends: Ints
    targets: Ints

    def __len__(self) -> int:
        return len(self.begins)

    def row(self, node: int) -> Ints:
        return self.targets[self.begins[node] : self.ends[node]]

    def unsearched(self, closed: Iterable[int] = ()) -> Ints:
        """The parents before any search."""
        parents = zeros(len(self))
        for node in (0, *closed):
            parents[node] = CLOSED
        return parents

    def search(self, starts: Iterable[int], parents: Ints) -> Ints:
        """Go breadth first through unseen nodes, noting their parents. Returns them in order."""
        order = self._scratch
        return order[: self._run(self.loops.search, array("i", starts), parents, order)]

    def search_and_unmark(self, starts: Iterable[int], parents: Ints) -> Ints:
        """Searches, and leaves `parents` as it was, so that many small searches can share it."""
        order = self.search(starts, parents)
        fill(parents, order, bytes(len(order)))
        return order

    def reached(self, starts: Iterable[int], closed: Iterable[int]) -> Ints:
        """The parents after one search, which are above 0 for each node that it has reached."""
        self.search(starts, parents := self.unsearched(closed))
        return parents

    def unseen(self, first: Ints, second: Ints) -> Ints:
        """The nodes that have no parent in either search."""
        nodes = self._scratch
        return nodes[: self.loops.unseen(self.deadline.in_time, first, second, nodes)]

    def reverse(self, sources: Ints) -> "Edges":
        """The edges out of `sources`, which are distinct, turned round: each node's retainers."""
        offsets, turned = zeros(len(self) + 1), zeros(len(self.targets))
        del turned[self._run(self.loops.reverse, sources, offsets, turned) :]
        rows: Any = memoryview(offsets)  # Nothing is added to these rows, so they can share.
        edges = Edges(self.loops, self.deadline, rows[:-1], rows[1:], turned)
        vars(edges)["_scratch"] = self._scratch
        return edges

    def unlink(self, node: int, wanted: dict[int, int]) -> list[int]:
        """Take out up to `wanted[target]` edges to each target, and count `wanted` down."""
        taken = []
        for position in range(self.begins[node], self.ends[node]):
            if wanted.get(target := self.targets[position]):
                wanted[target] -= 1
                taken.append(target)
                self.targets[position] = 0
        return taken

    def chains(self, nodes: Ints, stops: Ints) -> Ints:
        """Where following sole edges from each of `nodes` ends: at a fork, a stop or in a ring."""
        heads = zeros(len(self))
        self._run(self.loops.chains, nodes, stops, heads)
        return heads

    @lazy
    def _scratch(self) -> Ints:
        """Room for every node. Fresh memory would cost more than most searches."""
        return zeros(len(self))

    def _run(self, loop: Callable[..., int], *arrays: Ints) -> int:
        self.deadline.check()
        return loop(self.deadline.in_time, self.begins, self.ends, self.targets, *arrays)


class Hidden(Mapping[int, Sequence[int]]):
    """These are edges by the node that they leave. The many nodes with just one share a column."""

    def __init__(self, rows: Mapping[int, Sequence[int]] | None = None) -> None:
        self.rows = dict(rows or {})
        self.sole = array("i")
        """By node, where its one edge leads, or 0. It may be shorter than the graph."""
        self.with_a_sole = array("i")

    def __getitem__(self, node: int) -> Sequence[int]:
        own = self.sole[node : node + 1]
        return own if any(own) else self.rows[node]

    def __iter__(self) -> Iterator[int]:
        return chain(self.rows, self.with_a_sole)

    def __len__(self) -> int:
        return len(self.rows) + len(self.with_a_sole)


@dataclass
class Graph(Edges):
    """This is the whole captured heap: its edges, and what is known of each node."""

    external_refs: Ints
    """Each node's references beyond the edges into it. Unless 0, something unseen holds it."""
    collectable: range
    """The nodes that the collector listed. It cannot break a cycle through any other."""
    addresses: Sequence[int] = ()
    classes: Sequence[int] = ()
    hidden: Hidden = field(default_factory=Hidden)
    """The edges that the collector cannot see, by the node that they leave."""
    sizes: Any = ()
    """Each node's bytes. Node 0 has those of the shared leaves that have no node."""

    def held_unseen(self) -> Ints:
        """The nodes that have external references."""
        nodes = self._scratch
        return nodes[: self.loops.nonzero(self.deadline.in_time, self.external_refs, nodes)]

    def total_size(self) -> int:
        return int(self.loops.total(self.deadline.in_time, self.sizes))

    def size_of(self, nodes: Ints) -> int:
        sizes = array("q", [0]) * len(nodes)
        self.loops.take(self.deadline.in_time, self.sizes, nodes, sizes)
        return int(self.loops.total(self.deadline.in_time, sizes))

    def stopping_at(self, nodes: Collection[int]) -> Edges:
        """Returns the edges without those out of `nodes`."""
        fill(ends := self.ends[:], nodes, map(self.begins.__getitem__, nodes))
        return Edges(self.loops, self.deadline, self.begins, ends, self.targets)

    def partition(self, starts: Sequence[Sequence[int]], closed: Ints) -> Cohorts | None:
        """Search from each root's `starts` in turn. None if there are too many cohorts."""
        offsets = array("i", accumulate(map(len, starts), initial=0))
        of_nodes, table = zeros(len(self)), array("q", [0] * 4) * (_MOST_COHORTS + 4 * len(starts))
        made = self._run(
            self.loops.partition, self.sizes, closed, array("i", chain.from_iterable(starts)),
            offsets, self._scratch, of_nodes, table,
        )  # fmt: skip
        sizes, earlier, last_roots = (table[field : 4 * made : 4] for field in range(3))
        return Cohorts(of_nodes, sizes, last_roots, earlier) if made else None

    def link(self, node: int, targets: Sequence[int]) -> None:
        """Add edges, each of which explains one reference."""
        row = self.row(node)
        self.begins[node] = len(self.targets)
        self.targets += row
        self.targets.extend(targets)
        self.ends[node] = len(self.targets)
        for target in targets:
            self.external_refs[target] -= 1

    def link_hidden(self, nodes: Ints, targets: Ints) -> None:
        """Give each of `nodes`, which have no edge, a hidden one to its target."""
        first = len(self.targets)
        self.hidden.sole, self.hidden.with_a_sole = zeros(len(self)), nodes
        self.targets += targets
        places = array("i", range(first, first + len(nodes) + 1))
        for column, values in ((self.begins, places[:-1]), (self.ends, places[1:])):
            self.loops.put(self.deadline.in_time, nodes, values, column)
        self.loops.put(self.deadline.in_time, nodes, targets, self.hidden.sole)
        self.loops.subtract(self.deadline.in_time, targets, self.external_refs)

    def cut(self, node: int, wanted: dict[int, int]) -> None:
        """Unlink, so that the references are no longer explained."""
        for target in self.unlink(node, wanted):
            self.external_refs[target] += 1


class Columns(NamedTuple):
    """This works on whole columns of integers, with no Python for each of them."""

    loops: Loops
    deadline: Deadline

    def take(self, values: Ints, places: Ints) -> Ints:
        """The value at each place."""
        found = array(values.typecode, [0]) * len(places)
        self.loops.take(self.deadline.in_time, values, places, found)
        return found

    def translate(self, places: Ints, values: Ints) -> Ints:
        """As `take`, but it writes over `places`, which it returns."""
        self.loops.take(self.deadline.in_time, values, places, places)
        return places

    def put(self, column: Ints, places: Ints, values: Ints) -> Ints:
        """Store each value at its place in `column`, which is returned. Both are of one type."""
        self.loops.put(self.deadline.in_time, places, values, column)
        return column

    def nonzero(self, values: Ints) -> Ints:
        """The places of those that are not 0."""
        places = zeros(self.loops.nonzero(self.deadline.in_time, values, zeros(0)))
        self.loops.nonzero(self.deadline.in_time, values, places)
        return places

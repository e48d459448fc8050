"""The heap as integers. A node is a position in each column; node 0 stands for nothing."""

from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from .deadline import Deadline

if TYPE_CHECKING:
    Ints = array[int]
else:  # It takes no subscript before Python 3.12.
    Ints = array

CLOSED = -1
"""The parent of a node that a search may not enter. An unseen node's is 0, a start's itself."""


def zeros(length: int) -> Ints:
    return array("i", [0]) * length


class Loops(Protocol):
    """The loops over every integer, compiled or not. Each fills the last of its arrays."""

    def subtract(self, in_time: Callable[[], bool], /, *arrays: Any) -> int: ...
    def search(self, in_time: Callable[[], bool], /, *arrays: Any) -> int: ...
    def unseen(self, in_time: Callable[[], bool], /, *arrays: Any) -> int: ...
    def reverse(self, in_time: Callable[[], bool], /, *arrays: Any) -> int: ...
    def chains(self, in_time: Callable[[], bool], /, *arrays: Any) -> int: ...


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
        order = zeros(len(self))
        del order[self._run(self.loops.search, array("i", starts), parents, order) :]
        return order

    def unseen(self, first: Ints, second: Ints) -> Ints:
        """The nodes that have no parent in either search."""
        nodes = zeros(len(self))
        del nodes[self.loops.unseen(self.deadline.in_time, first, second, nodes) :]
        return nodes

    def reverse(self, sources: Ints) -> "Edges":
        """The edges out of `sources`, which are distinct, turned round: each node's retainers."""
        offsets, turned = zeros(len(self) + 1), zeros(len(self.targets))
        del turned[self._run(self.loops.reverse, sources, offsets, turned) :]
        rows: Any = memoryview(offsets)  # Nothing is added to these rows, so they can share.
        return Edges(self.loops, self.deadline, rows[:-1], rows[1:], turned)

    def chains(self, nodes: Ints, stops: Ints) -> Ints:
        """Where following sole edges from each of `nodes` ends: at a fork, a stop or in a ring."""
        heads = zeros(len(self))
        self._run(self.loops.chains, nodes, stops, heads)
        return heads

    def _run(self, loop: Callable[..., int], *arrays: Ints) -> int:
        self.deadline.check()
        return loop(self.deadline.in_time, self.begins, self.ends, self.targets, *arrays)


@dataclass
class Graph(Edges):
    surplus: Ints
    """Each node's references beyond the edges into it. Unless 0, something unseen holds it."""
    collectable: range
    """The nodes that the collector listed. It cannot break a cycle through any other."""
    addresses: Sequence[int] = ()
    classes: Sequence[int] = ()
    hidden: dict[int, Sequence[int]] = field(default_factory=dict)
    """The edges that the collector cannot see, by the node that they leave."""

    def link(self, node: int, targets: Sequence[int]) -> None:
        """Add edges, each of which explains one reference."""
        row = self.row(node)
        self.begins[node] = len(self.targets)
        self.targets += row
        self.targets.extend(targets)
        self.ends[node] = len(self.targets)
        for target in targets:
            self.surplus[target] -= 1

    def cut(self, node: int, wanted: dict[int, int]) -> None:
        """Take out up to `wanted[target]` edges to each target, and count `wanted` down."""
        for position in range(self.begins[node], self.ends[node]):
            if wanted.get(target := self.targets[position]):
                wanted[target] -= 1
                self.surplus[target] += 1
                self.targets[position] = 0

"""What an analysis starts from: the graph, and which of its nodes are roots and arrays."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .._heap.graph import Graph, Ints
from .._model.block import Block
from .._model.blocks import Blocks


class Loan(NamedTuple):
    """One unseen reference from the arrays on borrowed memory to the array that lent it."""

    block: Block
    borrowers: Collection[int]
    may_be_reversed: bool = False
    """The library cannot always tell which of two arrays holds the other."""
    lender: int = 0
    """The node that is referred to, if the library can tell."""


@dataclass
class Holdings:
    graph: Graph
    starts: Mapping[int, Sequence[int]]
    """The nodes that each root of the notebook holds. The edges from its slots are cut."""
    claimants: Ints
    claimed: Blocks
    """Node `claimants[i]` keeps `claimed[i]` alive. Node 0 is an array that was not captured."""
    modules: Sequence[int] | None = ()
    """Where libraries start, the host's objects too. None if the graph is a part of the heap."""
    own_modules: Sequence[int] = ()
    boundary: Collection[int] = ()
    """The nodes that a root of the notebook does not reach through."""
    loans: Sequence[Loan] = ()
    noise: Mapping[str, int] = field(default_factory=dict)
    """By array library: a holder outside the notebook is left out below so many bytes."""

    def claimants_of(self, blocks: Iterable[Block]) -> list[int]:
        return list(map(self.claimants.__getitem__, self.claimed.positions_of(set(blocks))))

    def claimed_by(self, is_wanted: Callable[[int], object]) -> Blocks:
        """The blocks that the wanted nodes claim, each once."""
        return self.claimed.select(map(is_wanted, self.claimants)).distinct()

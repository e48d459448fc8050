"""Holdings are the graph with its roots and arrays, and with what compiled code holds unseen."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .._heap.graph import Graph, Ints
from .._model.basics import grouped
from .._model.block import Block
from .._model.blocks import Blocks

CANNOT_ADD_UP = 2**29
"""More owners than any edges explain, so that nothing is promised of the node."""


class Loan(NamedTuple):
    """A loan is one unseen reference from the arrays on borrowed memory to the one that lent it."""

    block: Block
    borrowers: Collection[int]
    may_be_reversed: bool = False
    """The library cannot always tell which of two arrays holds the other."""
    lender: int = 0
    """The node that is referred to, if the library can tell."""


@dataclass
class Holdings:
    """This is what an analysis starts from: the graph, and which nodes are roots and arrays."""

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
    on_files: Sequence[tuple[int, Block]] = ()
    """Each node that shows a mapped file, with what it shows. These blocks get no verdict."""

    def claimants_of(self, blocks: Iterable[Block]) -> list[int]:
        return list(map(self.claimants.__getitem__, self.claimed.positions_of(set(blocks))))

    def claims_on(self, blocks: Collection[Block]) -> list[tuple[int, Block]]:
        """Returns each node that claims one of the blocks, with that block."""
        positions = self.claimed.positions_of(blocks)
        nodes = map(self.claimants.__getitem__, positions)
        return list(zip(nodes, self.claimed.at(positions), strict=True))

    def claimed_by(self, is_wanted: Callable[[int], object]) -> Blocks:
        """The blocks that the wanted nodes claim, each once."""
        return self.claimed.select(map(is_wanted, self.claimants)).distinct()


def add_hidden(
    graph: Graph, edges: Mapping[int, Sequence[int]], owners: Mapping[int, int | None]
) -> None:
    """`owners` gives a node's references beyond Python's count, or None if they cannot be counted.

    All the owners of such an uncounted node share one reference, which the collector may show.
    """
    uncounted = {node for node, more in owners.items() if more is None}
    for node, more in owners.items():
        graph.external_refs[node] += min(more or 0, CANNOT_ADD_UP)
    shown: set[int] = set()
    linked: list[int] = []
    for node, targets in graph.deadline.each(edges.items(), 4096):
        if not uncounted.isdisjoint(targets):
            visible = uncounted.intersection(graph.row(node)).intersection(targets)
            targets = [target for target in targets if target not in visible]
            shown |= visible
            linked += filter(uncounted.__contains__, targets)
        if targets:
            graph.link(node, targets)
            graph.hidden.rows[node] = targets
    for node in linked:
        graph.external_refs[node] += 1
    for node in set(linked) - shown:
        # In some versions of a library, such owners take no reference at all.
        graph.external_refs[node] = max(graph.external_refs[node] - 1, 0)


def link_lenders(holdings: Holdings) -> set[int]:
    """Where a block's loans explain its external references, add edges. Returns the lenders."""
    loans: dict[Block, list[Loan]] = defaultdict(list)
    graph, lenders = holdings.graph, set[int]()
    for loan in graph.deadline.each(holdings.loans):
        if loan.lender:
            _link_known_lender(graph, loan)
        else:
            loans[loan.block].append(loan)
    if not loans:
        return lenders
    for block, held in graph.deadline.each(_held_unseen(holdings, loans).items()):
        # No array lends to itself.
        usable = [own for _, own, reverses, _ in loans[block] if reverses or not held.issubset(own)]
        if sum(graph.external_refs[node] for node in held) <= len(usable):
            lenders |= held
            for borrowers in usable:
                for borrower in filter(None, borrowers):
                    graph.link(borrower, sorted(held.difference(borrowers)))
    for node in lenders:
        graph.external_refs[node] = 0
    return lenders


def _link_known_lender(graph: Graph, loan: Loan) -> None:
    """All the borrowers share one reference."""
    external_refs = graph.external_refs[loan.lender]
    for borrower in filter(None, loan.borrowers):
        graph.link(borrower, [loan.lender])
        graph.hidden.rows[borrower] = [*graph.hidden.get(borrower, ()), loan.lender]
    graph.external_refs[loan.lender] = external_refs - 1


def _held_unseen(holdings: Holdings, lent: Collection[Block]) -> dict[Block, set[int]]:
    """For each lent block, its arrays and their views that have external references."""
    graph = holdings.graph
    blocks_at = grouped(zip(holdings.claimants, holdings.claimed.objects, strict=False))
    held: dict[Block, set[int]] = defaultdict(set)
    for node in graph.deadline.each(graph.held_unseen(), 8192):
        if node and graph.external_refs[node] > 0:
            base, passed = node, set()
            while base not in blocks_at and base not in passed and base in graph.hidden:
                passed.add(base)
                base = graph.hidden[base][0]
            for block in blocks_at.get(base, ()):
                if block in lent:
                    held[block].add(node)
    return held

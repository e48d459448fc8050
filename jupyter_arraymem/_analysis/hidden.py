"""Puts into the graph what compiled code holds: its edges, and its count of an array's owners."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from .._heap.graph import Graph
from .._model.block import Block
from .holdings import Holdings, Loan

CANNOT_ADD_UP = 2**29
"""More owners than any edges explain, so that nothing is promised of the node."""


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
    """Where a block's loans explain its arrays' surplus, add their edges. Returns the lenders."""
    loans: dict[Block, list[Loan]] = defaultdict(list)
    graph, lenders = holdings.graph, set()
    for loan in graph.deadline.each(holdings.loans):
        if loan.lender:
            _link_known_lender(graph, loan)
        else:
            loans[loan.block].append(loan)
    for block, held in graph.deadline.each(_held_unseen(holdings, loans).items() if loans else ()):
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
    """For each lent block, its arrays and their views that have a surplus."""
    graph = holdings.graph
    blocks_at: dict[int, list[Block]] = defaultdict(list)
    for node, block in zip(holdings.claimants, holdings.claimed.objects, strict=False):
        blocks_at[node].append(block)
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

"""This module tells what would die if some references went. It sees through weak caches."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, filterfalse
from typing import NamedTuple

from .._heap.graph import Edges, Ints, zeros
from .._model.basics import grouped, lazy
from .._model.block import Block
from .holdings import Holdings
from .retained_size import weigh_objects
from .retainer_sets import GARBAGE

ALL = 2**31
"""As many edges as there are."""


class CacheEntry(NamedTuple):
    """A weak cache holds `parts` for as long as `key` lives. All are nodes."""

    key: int
    parts: Sequence[int]


@dataclass
class Change:
    """A change is the roots and the references that would go."""

    dropped: set[int] = field(default_factory=set)
    """Roots."""
    cuts: Counter[tuple[int, int]] = field(default_factory=Counter)
    """How many edges go, from one node to another."""
    dead: set[int] = field(default_factory=set)
    """Nodes that die or are emptied, whatever holds them."""
    kept: set[int] = field(default_factory=set)
    """Nodes that something new will hold."""
    let_go: set[int] = field(default_factory=set)
    """Nodes that compiled code will no longer hold."""


class WhatIf:
    """This tries changes on the graph, and leaves it as it was."""

    def __init__(
        self, holdings: Holdings, caches: Mapping[int, list[CacheEntry]], pinned: Collection[int]
    ) -> None:
        """`pinned` has the nodes on cycles that are never collected."""
        self._holdings, self._graph, self._caches = holdings, holdings.graph, caches
        self._on_cycles = {node for node in pinned if not holdings.graph.external_refs[node]}

    def keepers(self, blocks: set[Block]) -> dict[Block, set[int]]:
        """Returns the roots that must all go for each block to die, if that is enough.

        It takes one pass for all roots, in which each key of a weak cache holds its entry.
        """
        holdings, graph = self._holdings, self._graph
        alive = self._survivors(Change(set(holdings.starts)), graph)
        claims = holdings.claims_on(blocks)
        if not (dying := blocks.difference(b for node, b in claims if alive[node] > 0 or not node)):
            return {}
        edges = {name: getattr(graph, name)[:] for name in ("begins", "ends", "targets")}
        linked = replace(graph, **edges, external_refs=zeros(len(graph)))
        for key, parts in chain.from_iterable(self._caches.values()):
            if not alive[key]:
                linked.link(key, parts)
        linked.external_refs = graph.external_refs  # The new edges explain no real reference.
        if (objects := weigh_objects(replace(holdings, graph=linked), alive)) is None:
            return {block: set(holdings.starts) for block in dying}
        roots = grouped((b, objects.retainers_of([node])[0].roots) for node, b in claims)
        return {block: set().union(*roots[block]) - {GARBAGE} for block in dying}

    def edges_after(self, change: Change) -> Edges:
        if not change.cuts:
            return self._graph
        edges = replace(self._graph, targets=self._graph.targets[:])
        by_parent: dict[int, dict[int, int]] = defaultdict(dict)
        for (parent, child), number in change.cuts.items():
            by_parent[parent][child] = number
        for parent, wanted in by_parent.items():
            edges.unlink(parent, wanted)
        return edges

    def blocks_that_die(self, change: Change) -> set[Block]:
        return self._dying(self._survivors(change, self.edges_after(change)))

    def all_that_dies(self, change: Change) -> tuple[set[Block], int]:
        """Returns the blocks that die, and the bytes of the notebook's plain objects that do."""
        graph, alive = self._graph, self._survivors(change, self.edges_after(change))
        blocks = self._dying(alive)
        dead = graph.search(self._let_go_of(change), alive)
        return blocks, graph.size_of(dead)

    def _let_go_of(self, change: Change) -> Iterable[int]:
        """Returns the nodes at which whatever dies begins: those that lose a holder."""
        starts = self._holdings.starts
        cut = (child for _, child in change.cuts)
        return chain(*(starts.get(root, ()) for root in change.dropped), cut)

    def those_that_die(self, blocks: set[Block], change: Change) -> set[Block]:
        """Tells which of `blocks` die, and makes no object of any other block that does."""
        alive = self._survivors(change, self.edges_after(change))
        claims = self._holdings.claims_on(blocks)
        return blocks.difference(block for node, block in claims if alive[node] > 0 or not node)

    def needs_a_collection(self, change: Change, reaching: Iterable[int]) -> bool:
        """Whether a cycle keeps some of them meanwhile. `reaching` are the nodes above arrays."""
        edges = self.edges_after(change)
        alive = self._survivors(change, edges)
        dying, holdings = self._dying(alive), self._holdings
        starts = chain(reaching, (child for _, child in change.cuts))
        left = _on_or_behind_cycles(edges, edges.search(starts, alive))
        return not dying.isdisjoint(holdings.claimed_by(left.__contains__))

    def in_use(self, dropped: Collection[int], stores: Collection[int]) -> Ints:
        """Above 0 for each node that something other than the caches and `stores` holds."""
        graph, closed = self._graph, [*self._caches, *stores]
        used = graph.reached(self._starts(dropped), closed)
        cached = used[:]
        for node in filter(None, closed):
            cached[node] = 0
        graph.search(closed, cached)
        # Compiled caches hold unseen what the others show.
        graph.search(filterfalse(cached.__getitem__, graph.held_unseen()), used)
        return used

    def _starts(self, dropped: Collection[int]) -> Iterable[int]:
        kept = (nodes for root, nodes in self._holdings.starts.items() if root not in dropped)
        return chain(*kept, self._holdings.modules or ())

    def _survivors(self, change: Change, edges: Edges) -> Ints:
        unseen = filterfalse(change.let_go.__contains__, self._graph.held_unseen())
        starts = chain(self._starts(change.dropped), unseen, change.kept)
        is_within = all(self._outside[parent] <= 0 for parent, _ in change.cuts)
        if is_within and not (self._caches or change.dead or change.let_go):
            edges.search(starts, surely := self._outside[:])  # Most of a heap is the libraries'.
        else:
            surely = edges.reached(starts, [*self._caches, *change.dead])
        if self._on_cycles:
            still = _on_or_behind_cycles(edges, edges.search(self._on_cycles, surely[:]))
            edges.search(still & self._on_cycles, surely)
        entries = list(chain.from_iterable(self._caches.values()))
        # An entry that leads to its own key never goes. So all start alive, and go with their keys.
        while True:
            alive = surely[:]
            edges.search(chain.from_iterable(entry.parts for entry in entries), alive)
            staying = [e for e in entries if alive[e.key] > 0 or not e.key or e.key in self._caches]
            if len(staying) == len(entries):
                return alive
            entries = staying

    @lazy
    def _outside(self) -> Ints:
        """Above 0 for each node that a library or compiled code keeps alive."""
        return self._graph.reached(
            chain(self._holdings.modules or (), self._graph.held_unseen()), ()
        )

    def _dying(self, alive: Ints) -> set[Block]:
        claimants, claimed = self._holdings.claimants, self._holdings.claimed
        claims = zip(claimants, claimed.objects, strict=False)
        staying = (block for node, block in claims if alive[node] > 0 or not node)
        are_dead = map((0).__ge__, map(alive.__getitem__, claimants))
        return set(claimed.select(are_dead)).difference(staying)


def _on_or_behind_cycles(edges: Edges, nodes: Ints) -> set[int]:
    """What counting references would leave of `nodes`, if nothing else held them."""
    left = set(nodes)
    counts = Counter(chain.from_iterable(map(edges.row, edges.deadline.each(nodes, 4096))))
    free = [node for node in nodes if not counts[node]]
    for node in free:
        left.remove(node)
        for child in filter(left.__contains__, edges.row(node)):
            counts[child] -= 1
            if not counts[child]:
                free.append(child)
    return left

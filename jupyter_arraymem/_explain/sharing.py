"""This module looks at the arrays that share a buffer: which stands for it, and which keep it.

A target's memory may be attached to other arrays, as a gradient or a host copy is, or be their very
memory, as a view in another library is. Nobody who asks about it means to lose those variables.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import chain
from operator import call
from typing import Any

from .._heap.referents import referents
from .._libraries.adapter import Adapter, Remedies
from .._model.basics import lazy, reachable
from .._model.block import Block
from .._model.outcomes import Note
from .._model.records import RELEASABLE
from .._scan.analysis import Analysis
from .targets import Target

_EXPORT = id(type(referents(memoryview(b""))[0]))
"""The class through which every memoryview holds its object."""


class Attachments:
    """This finds the variables that a target's memory really belongs to, and says how."""

    def __init__(self, scan: Analysis, target: Target) -> None:
        self._scan, self._target, self._routes = scan, target, scan.verdicts.routes
        self._heap, self._holdings = scan.heap, scan.heap.holdings
        self._sizes = scan.sizes_of(target.blocks)

    def notes(self) -> Iterator[Note]:
        holdings, blocks = self._holdings, self._target.blocks
        for cause, edges in self._edges.items():
            arrays, attached = map(set, zip(*edges, strict=True))
            own = holdings.claimed_by(attached.__contains__).within(blocks)
            if cause and (nbytes := own.without(holdings.claimed_by(arrays.__contains__)).nbytes):
                yield Note("attachment", nbytes, subject=cause)
        attached_to, borrowed_from = self.carriers, self.lenders - self.carriers
        for variables, note in ((attached_to, Note("attached")), (borrowed_from, Note("borrowed"))):
            if nbytes := sum(n for k, n in self._sizes.items() if variables.intersection(k.roots)):
                yield note._replace(nbytes=nbytes, names=self._scan.names_of(variables))

    @lazy
    def carriers(self) -> set[int]:
        """The variables that hold the target's buffers only as their arrays' attachments."""
        closed = {array for edges in self._edges.values() for array, _ in edges}
        if not (closed and self._others):
            return set()
        direct = set(self._routes.above(self._arrays, closed.difference(self._arrays)))
        return {r for r in self._others if direct.isdisjoint(self._holdings.starts.get(r, ()))}

    @lazy
    def lenders(self) -> set[int]:
        """The variables with a library's own arrays on memory that the target only borrows."""
        if not (self._others and self._target.nodes):
            return set()
        holdings, find = self._holdings, self._heap.find
        # A block that stays a row of integers is one plain array's own, so nothing borrows it.
        if not (claims := holdings.claims_on(set(self._target.blocks.objects))):
            return set()
        nodes = {node for node, _ in claims}
        libraries = {
            node: adapter.name
            for adapter, arrays in self._heap.arrays.items()
            for node in nodes.intersection(find(map(id, arrays)))
        }
        loans = [(n, b) for n, b in claims if libraries.get(n, b.library) != b.library]
        if not loans:
            return set()
        borrowing, borrowed = map(set, zip(*loans, strict=True))
        native = {node for node, block in claims if block in borrowed} - borrowing
        owning = set(self._routes.above(native, borrowing))
        if not owning.isdisjoint(self._target.nodes):
            return set()
        return {r for r in self._others if not owning.isdisjoint(holdings.starts.get(r, ()))}

    @lazy
    def _others(self) -> set[int]:
        """The variables that hold some of the target's buffers, but for the one it starts at."""
        return {root for each in self._sizes for root in each.variables} - {self._target.origin}

    @lazy
    def _arrays(self) -> list[int]:
        return self._holdings.claimants_of(self._target.blocks)

    @lazy
    def _edges(self) -> dict[str, list[tuple[int, int]]]:
        """The edges from arrays to attachments that lead on to the target, by their cause."""
        hidden, find = self._holdings.graph.hidden.rows, self._heap.find
        found = defaultdict(list)
        for adapter, arrays in self._heap.arrays.items():
            causes = self._scan.libraries.ask(adapter, Remedies.attachments) or {}
            if not any(cause or self._others for cause in causes.values()):
                continue
            nodes = zip(arrays, find(map(id, arrays)), strict=True)
            chosen = (array for array, node in nodes if node in hidden and node in self._above)
            for array in self._scan.deadline.each(chosen, 64):
                if self._scan.libraries.is_autograd_node(type(array)):
                    continue
                for step, child in self._scan.libraries.steps(array):
                    holder, held = find([id(array), id(child)])
                    if step in causes and held in self._above:
                        found[causes[step]].append((holder, held))
        return found

    @lazy
    def _above(self) -> set[int]:
        return set(self._routes.above(self._arrays))


def views_that_keep(scan: Analysis, blocks: Collection[Block]) -> list[str]:
    """The roots of the other libraries' arrays on `blocks`, which would outlive a deletion."""
    routes, holdings, wanted = scan.verdicts.routes, scan.heap.holdings, set(blocks)
    refs = chain.from_iterable(listed.refs for listed in scan.ledger.listed.values())
    positions = holdings.claimed.positions_of(wanted)
    retainer_sets = {holdings.claimants[n]: scan.verdicts.of_claims[n] for n in positions}
    arrays = retainer_sets.keys() & scan.heap.find(map(id, map(call, refs)))
    views = retainer_sets.keys() - arrays
    holders = (holdings.graph.classes[node] for array in arrays for node in routes.retainers(array))
    if not views and _EXPORT in holders:
        return ["a memoryview"]
    # The view that printing left in an array goes with it, unless something else holds that too.
    hidden = holdings.graph.hidden
    inner = set(reachable(arrays, lambda node: views.intersection(hidden.get(node, ())), int))
    of_arrays = {retainer_sets[array] for array in arrays}
    outliving = {
        retainer_sets[view]
        for view in views
        if view not in inner
        or retainer_sets[view] not in of_arrays
        or not inner.issuperset(routes.retainers(view))
    }
    roots = {root for held_by in outliving if held_by.holder != "garbage" for root in held_by.roots}
    roots = roots.difference(*(held_by.roots for held_by in of_arrays)) or roots
    return list(scan.names_of(roots & scan.names.keys()))


def live_arrays(scan: Analysis) -> list[Any]:
    """Returns one array for each buffer that is in use. The scan must hold all arrays."""
    best = best_arrays(scan)
    in_use = (buffer for buffer in scan.outline.buffers if buffer.holder not in RELEASABLE)
    chosen = (
        next((best[b] for b in scan.blocks_of(buffer.id) if b in best), None) for buffer in in_use
    )
    return list({id(array): array for array in chosen if array is not None}.values())


def best_arrays(scan: Analysis) -> dict[Block, Any]:
    """Picks each block's array: no view, of its own library, not only history's; the oldest."""
    of_lists: dict[Block, Any] = {}
    for listed in scan.ledger.listed.values():
        for array, blocks in zip(map(call, listed.refs), listed.blocks, strict=True):
            for block in blocks or ():
                of_lists.setdefault(block, array)
    if scan.heap.is_empty:
        return of_lists
    holdings = scan.heap.holdings
    arrays = {id(a): (adapter, a) for adapter, group in scan.heap.arrays.items() for a in group}
    block_at = dict(zip(holdings.claimants, holdings.claimed, strict=True))
    ranked: dict[Block, tuple[tuple[int, ...], Any]] = {}
    claims = zip(holdings.claimants, holdings.claimed, scan.verdicts.of_claims, strict=True)
    for node, block, held_by in claims:
        if (found := arrays.get(holdings.graph.addresses[node])) is not None:
            adapter, array = found
            is_part = bool(scan.libraries.ask(adapter, Adapter.is_part, type(array)))
            # A tensor leads to its storage, and a view to its base too.
            held = holdings.graph.hidden.get(node, ()) if adapter.counts_natively else ()
            beneath = sum(block_at.get(other) is block for other in held)
            rank = is_part, adapter.name != block.library, held_by.holder in RELEASABLE, beneath
            if block not in ranked or rank < ranked[block][0]:
                ranked[block] = rank, array
    return of_lists | {block: array for block, (_, array) in ranked.items()}

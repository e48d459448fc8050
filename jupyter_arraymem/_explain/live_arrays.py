"""This module picks one array for each buffer that is still in use."""

from operator import call
from typing import Any

from .._libraries.adapter import Adapter
from .._model.block import Block
from .._model.records import RELEASABLE
from .._scan.analysis import Analysis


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

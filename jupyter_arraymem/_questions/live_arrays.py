"""Picks one array for each buffer that is still in use."""

from operator import call
from typing import Any

from .._model.block import Block
from .._model.records import RELEASABLE
from .inspector import Inspector
from .look import Look


def live_arrays(inspector: Inspector) -> list[Any]:
    return inspector.ask(_one_for_each_buffer, hold_all=True)


def _one_for_each_buffer(look: Look) -> list[Any]:
    best = best_arrays(look)
    in_use = (buffer for buffer in look.outline.buffers if buffer.holder not in RELEASABLE)
    chosen = (
        next((best[b] for b in look.blocks_of(buffer.id) if b in best), None) for buffer in in_use
    )
    return list({id(array): array for array in chosen if array is not None}.values())


def best_arrays(look: Look) -> dict[Block, Any]:
    """One that outlives the history, of the block's own library, and no view; the oldest."""
    if look.scene is None:
        return _listed_arrays(look)
    survey, holdings = look.scene.survey, look.scene.holdings
    arrays = {id(a): (adapter, a) for adapter, group in survey.arrays.items() for a in group}
    block_at = dict(zip(holdings.claimants, holdings.claimed, strict=True))
    ranked: dict[Block, tuple[tuple[int, ...], Any]] = {}
    claims = zip(holdings.claimants, holdings.claimed, look.verdicts.of_claims, strict=True)
    for node, block, label in claims:
        if (found := arrays.get(holdings.graph.addresses[node])) is not None:
            adapter, array = found
            is_part = bool(look.libraries.ask(adapter, adapter.is_part, type(array)))
            # A tensor leads to its storage, and a view to its base too.
            held = holdings.graph.hidden.get(node, ()) if adapter.counts_natively else ()
            beneath = sum(block_at.get(other) is block for other in held)
            rank = is_part, adapter.name != block.library, label.holder in RELEASABLE, beneath
            if block not in ranked or rank < ranked[block][0]:
                ranked[block] = rank, array
    return _listed_arrays(look) | {block: array for block, (_, array) in ranked.items()}


def _listed_arrays(look: Look) -> dict[Block, Any]:
    found: dict[Block, Any] = {}
    for listed in look.ledger.listed.values():
        for array, blocks in zip(map(call, listed.refs), listed.blocks, strict=True):
            for block in blocks or ():
                found.setdefault(block, array)
    return found

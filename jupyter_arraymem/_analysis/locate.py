"""Finds the nearest array of each block in a search."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from .._heap.graph import ArrayKind
from .._heap.search import Place, Search
from .blocks import Block, blocks_of
from .trace import Trace


def locate(trace: Trace, search: Search, blocks: Collection[Block]) -> dict[Block, Place]:
    """Runs `search` only until all of `blocks` are found."""
    missing = set(blocks)
    places: dict[Block, Place] = {}
    lenders: dict[int, list[Block]] = defaultdict(list)
    for lender_id, block in trace.lenders():
        if block in missing:
            lenders[lender_id].append(block)
    for number, objects, arrays in search:
        found: list[tuple[Block, int]] = []
        for kind, group in arrays:
            found += _holding(kind, group, missing)
        for key in lenders.keys() & map(id, objects) if lenders else ():
            found += [(block, key) for block in lenders[key]]
        for block, key in found:
            if block in missing:
                missing.remove(block)
                places[block] = number, key
        if not missing:
            break
    return places


def _holding(kind: ArrayKind, arrays: list[Any], wanted: set[Block]) -> list[tuple[Block, int]]:
    """Each wanted block with the id of an array that holds it. Halves the list to find a few."""
    hits = wanted.intersection(blocks_of(kind.claims(arrays)))
    if not hits:
        return []
    if len(arrays) > 8 * len(hits):
        half = len(arrays) // 2
        return _holding(kind, arrays[:half], hits) + _holding(kind, arrays[half:], hits)
    return [(b, id(array)) for array in arrays for c in kind.claims([array]) for b in c.blocks]

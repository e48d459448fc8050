"""Picks one array for each buffer that is still in use."""

from typing import Any

from .._heap.search import Search
from .._model.records import RELEASABLE
from . import in_libraries
from .blocks import Block, Claim
from .locate import locate
from .paths import start_names
from .report import Report
from .trace import Trace


def owning_arrays(report: Report) -> list[Any]:
    trace = report.trace
    buffers = [buffer for buffer in report.outline.buffers if buffer.holder not in RELEASABLE]
    blocks = [report.blocks_of(buffer.id) for buffer in buffers]
    wanted = {block for group in blocks for block in group}
    arrays = _listed(trace, wanted, report.labels.history)
    variables = trace.labels.by_holder["user"]
    if left := {block for block in wanted - arrays.keys() if trace.blocks[block] & variables}:
        starts, _ = start_names(trace, variables)
        arrays |= _found(trace, Search(trace.graph, starts, trace.walls), left)
    if left := (wanted - arrays.keys()) & trace.library_paths.keys():
        arrays |= _found(trace, in_libraries.everywhere(trace), left)
    chosen = (next((arrays[b] for b in group if b in arrays), None) for group in blocks)
    return list({id(array): array for array in chosen if array is not None}.values())


def _listed(trace: Trace, wanted: set[Block], history: int) -> dict[Block, Any]:
    """The oldest array of each block, preferring one that outlives the history."""
    in_history, in_variables = set[Claim](), set[Claim]()
    for label, claims in trace.walk.claims.items():
        (in_history if not label & ~history else in_variables).update(claims)
    doomed = in_history - in_variables
    arrays: dict[Block, Any] = {}
    for claim in sorted(trace.ledger.listed_claims(), key=doomed.__contains__):
        for block in claim.blocks:
            if block in wanted and block.library == claim.library and claim.ref() is not None:
                arrays.setdefault(block, claim.ref())
    return arrays


def _found(trace: Trace, search: Search, blocks: set[Block]) -> dict[Block, Any]:
    places = locate(trace, search, blocks)
    objects = search.objects_at(places.values())
    return {
        block: objects[key]
        for block, (_, key) in places.items()
        if trace.graph.kind(type(objects[key])) is not None
    }

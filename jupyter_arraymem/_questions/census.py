"""The arrays of the libraries that list them."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any, Literal

from .._heap.deadline import Deadline
from .._heap.guards import with_quick_switches
from .._libraries.adapter import Adapter
from .._libraries.in_use import Libraries
from .._model.block import Block
from .._watch.ids import Ledger, Listed

_FEW_ARRAYS = 16
_NEAREST_ALIASES = 64


def take_census(libraries: Libraries, ledger: Ledger, cell: int | None, deadline: Deadline) -> None:
    """Bring the ledger up to date, and put what is new down to `cell`."""
    for name in ledger.listed.keys() - libraries.adapters.keys():
        del ledger.listed[name]
    for name, adapter in libraries.adapters.items():
        listed = ledger.listed.get(name) or Listed(name)
        arrays = libraries.ask(adapter, adapter.census)
        due = [] if arrays is None else libraries.ask(adapter, _update, ledger, listed, arrays)
        if arrays is None or due is None:
            if ledger.listed.pop(name, None):
                ledger.listed_bytes = None
            continue
        ledger.listed[name] = listed
        job = partial(_describe, libraries, adapter, listed, arrays, due, cell, deadline)
        _ = with_quick_switches(job) if len(due) > _FEW_ARRAYS else job()


def listed_bytes(ledger: Ledger, deadline: Deadline) -> int:
    if ledger.listed_bytes is None:
        blocks = set(ledger.listed_blocks())
        blocks.difference_update(ledger.fuse(blocks, deadline))
        ledger.listed_bytes = sum([block.nbytes for block in blocks])
    return ledger.listed_bytes


def relations(
    libraries: Libraries, adapter: Adapter, listed: Listed, deadline: Deadline
) -> Iterator[tuple[Literal["keeps", "lends"], int, int]]:
    """How the arrays that share a block are tied, each as the older and the younger's position."""
    blocks = list(listed.all_blocks())
    if len(set(blocks)) == len(blocks):
        return
    sharers: dict[Block, list[int]] = defaultdict(list)
    for younger, own in deadline.each(enumerate(listed.blocks)):
        earlier, relation = sharers.get(own[0], []) if own else [], None
        # Among very many aliases, the parent is the original or one of the latest.
        for older in earlier[:1] + earlier[max(1, len(earlier) - _NEAREST_ALIASES) :]:
            pair = listed.refs[older](), listed.refs[younger]()
            if pair[0] is not None and pair[1] is not None:
                relation = libraries.ask(adapter, adapter.relation, *pair)
                if relation == "keeps":
                    break
        if relation is not None:
            yield relation, older, younger
        for block in own if relation != "keeps" else ():
            sharers[block].append(younger)


def _update(ledger: Ledger, listed: Listed, arrays: Any) -> list[int]:
    if (due := listed.update(arrays)) is not None:
        ledger.listed_bytes = None
    return due or []


def _describe(
    libraries: Libraries,
    adapter: Adapter,
    listed: Listed,
    arrays: Any,
    positions: list[int],
    cell: int | None,
    deadline: Deadline,
) -> None:
    for batch in deadline.batches(positions, 256):
        found = allocations_of(libraries, adapter, [arrays[position] for position in batch])
        for position, allocations in zip(batch, found, strict=True):
            listed.describe(position, allocations, cell)


def allocations_of(libraries: Libraries, adapter: Adapter, arrays: list[Any]) -> list[Any]:
    """A list for each array: an empty one where its adapter failed."""
    found = libraries.ask_of_each(
        adapter, lambda some: map(list, adapter.allocations_of(some)), arrays
    )
    return [each or [] for each in found] if None in found else found

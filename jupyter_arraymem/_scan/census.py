"""The census lists the arrays of the libraries that keep a list of them."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Literal

from .._heap.deadline import Deadline
from .._heap.guards import with_quick_switches
from .._libraries.adapter import Adapter, Census
from .._libraries.in_use import Libraries
from .._model.block import Block
from .ledger import Ledger, ListedArrays
from .spans import Spans

_FEW_ARRAYS = 16
_NEAREST_ALIASES = 64


def list_arrays(
    libraries: Libraries, ledger: Ledger, cell: int | None, deadline: Deadline
) -> Callable[[], Spans]:
    """Put the new arrays down to `cell`. Returns what describes them, which takes far longer."""
    for name in ledger.listed.keys() - libraries.adapters.keys():
        del ledger.listed[name]
        ledger.lists_have_changed = True

    def describe_some(adapter: Adapter, listed: ListedArrays, arrays: Any, due: list[int]) -> None:
        for batch in deadline.batches(due, 256):
            found = allocations_of(libraries, adapter, [arrays[position] for position in batch])
            for position, allocations in zip(batch, found, strict=True):
                listed.describe(position, allocations)

    jobs = []
    for name, adapter in libraries.adapters.items():
        listed = ledger.listed.get(name) or ListedArrays(name)
        arrays, due = libraries.ask(adapter, Census.census), None
        if arrays is not None:
            due = libraries.attempt(adapter, _update, ledger, listed, arrays, cell)
        if due is not None:
            ledger.listed[name] = listed
            jobs.append((partial(describe_some, adapter, listed, arrays, due), due))
        elif ledger.listed.pop(name, None):
            ledger.lists_have_changed = True

    def describe() -> Spans:
        for job, due in jobs:
            _ = with_quick_switches(job) if len(due) > _FEW_ARRAYS else job()
        return ledger.listed_spans(deadline)

    return describe


def relations(
    libraries: Libraries, adapter: Adapter, listed: ListedArrays, deadline: Deadline
) -> Iterator[tuple[Literal["keeps", "lends"], int, int]]:
    """How the arrays that share a block are tied, each as the older and the younger's position."""
    blocks = listed.all_blocks()
    if len(set(blocks)) == len(blocks):
        return
    sharers: dict[Block, list[int]] = defaultdict(list)
    for younger, own in deadline.each(enumerate(listed.blocks)):
        earlier, relation = sharers.get(own[0], []) if own else [], None
        # Among very many aliases, the parent is the original or one of the latest.
        for older in earlier[:1] + earlier[max(1, len(earlier) - _NEAREST_ALIASES) :]:
            pair = listed.refs[older](), listed.refs[younger]()
            if pair[0] is not None and pair[1] is not None:
                relation = libraries.ask(adapter, Census.relation, *pair)
                if relation == "keeps":
                    break
        if relation is not None:
            yield relation, older, younger
        if relation != "keeps":
            for block in own:
                sharers[block].append(younger)


def _update(ledger: Ledger, listed: ListedArrays, arrays: Any, cell: int | None) -> list[int]:
    ledger.lists_have_changed, had_changed = True, ledger.lists_have_changed
    due = listed.update(arrays, cell)
    ledger.lists_have_changed = had_changed or due is not None
    return due or []


def allocations_of(libraries: Libraries, adapter: Adapter, arrays: list[Any]) -> list[Any]:
    """A list for each array: an empty one where its adapter failed."""
    found = libraries.ask_of_each(
        adapter, lambda some: map(list, adapter.allocations_of(some)), arrays
    )
    return [each or [] for each in found] if None in found else found

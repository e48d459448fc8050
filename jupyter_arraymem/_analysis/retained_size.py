"""A root's retained size is what dropping it gives back, which its retainer sets tell."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from .._heap.deadline import Deadline
from .._model.collect import summed
from .._model.records import HISTORY
from .retainer_sets import GARBAGE, RetainerSet

_TRIFLING = 1000
"""History stays if it shares under one part in so many, of a variable's bytes and of its own."""


def dropped_with(roots: Collection[int], sizes: Mapping[RetainerSet, int]) -> set[int]:
    """All that `free` drops when it is given `roots`: with variables, their history too."""
    dropped = set(roots)
    going = [k for k in sizes if k.holder == "user" and not k.external_roots]
    going = [held_by for held_by in going if dropped.issuperset(held_by.variables)]
    total = sum(map(sizes.__getitem__, going))
    return dropped | _history_worth_dropping(going, total, sizes, _held_by_history_alone(sizes))


def _history_worth_dropping(
    going: Iterable[RetainerSet],
    total: int,
    sizes: Mapping[RetainerSet, int],
    alone: Mapping[int, int],
) -> set[int]:
    """Two tables may share a few bytes of index. That is no reason to drop the one in `Out`."""
    shared = summed((root, sizes[held_by]) for held_by in going for root in held_by.history)
    return {r for r, size in shared.items() if _TRIFLING * size >= min(total, alone.get(r, 0))}


def _held_by_history_alone(sizes: Mapping[RetainerSet, int]) -> dict[int, int]:
    return summed((root, n) for k, n in sizes.items() if k.holder in HISTORY for root in k.history)


def dying(dropped: set[int], retainer_sets: Iterable[RetainerSet]) -> list[RetainerSet]:
    return [k for k in retainer_sets if k.holder == "garbage" or dropped.issuperset(k.roots)]


def bytes_held(sizes: Mapping[RetainerSet, int], deadline: Deadline) -> dict[int, int]:
    """All that each root reaches."""
    return summed((root, n) for k, n in deadline.each(sizes.items(), 64) for root in k.roots)


def bytes_freed(
    sizes: Mapping[RetainerSet, int], names: Mapping[int, str], deadline: Deadline
) -> dict[str, int]:
    """What `free NAME` gives back, for each name. Several roots may share one."""
    freed: dict[str, int] = defaultdict(int)
    in_history: dict[str, list[RetainerSet]] = defaultdict(list)
    history_alone: dict[int, list[RetainerSet]] = defaultdict(list)
    for held_by, size in deadline.each(sizes.items(), 64):
        if held_by.external_roots:
            continue
        needed = held_by.deciding
        name = names[needed[0]]
        if len(needed) == 1 or all(names[root] == name for root in reversed(needed)):
            freed[name] += size
            if held_by.holder == "user" and held_by.history:
                in_history[name].append(held_by)
        if held_by.holder != "user" and held_by.roots != (GARBAGE,):
            history_alone[held_by.roots[0]].append(held_by)
    alone = _held_by_history_alone(sizes) if in_history else {}
    for name, retainer_sets in deadline.each(in_history.items(), 64):
        history = _history_worth_dropping(retainer_sets, freed[name], sizes, alone)
        freed[name] -= sum(sizes[k] for k in retainer_sets if not history.issuperset(k.history))
        candidates = (held_by for root in history for held_by in history_alone.get(root, ()))
        freed[name] += sum(map(sizes.__getitem__, dying(history, candidates)))
    return freed

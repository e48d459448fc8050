"""What dropping some roots gives back."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from .._heap.deadline import Deadline
from .._model.records import HISTORY
from .labels import GARBAGE, Label

_TRIFLING = 1000
"""History stays if it shares under one part in so many, of a variable's bytes and of its own."""


def dropped_with(roots: Collection[int], sizes: Mapping[Label, int]) -> set[int]:
    """All that `free` drops when it is given `roots`: with variables, their history too."""
    dropped = set(roots)
    going = [k for k in sizes if k.holder == "user" and not k.outsiders]
    going = [label for label in going if dropped.issuperset(label.variables)]
    total = sum(map(sizes.__getitem__, going))
    return dropped | _history_worth_dropping(going, total, sizes, _held_by_history_alone(sizes))


def _history_worth_dropping(
    going: Iterable[Label], total: int, sizes: Mapping[Label, int], alone: Mapping[int, int]
) -> set[int]:
    """Two tables may share a few bytes of index. That is no reason to drop the one in `Out`."""
    shared: dict[int, int] = defaultdict(int)
    for label in going:
        for root in label.history:
            shared[root] += sizes[label]
    return {r for r, size in shared.items() if _TRIFLING * size >= min(total, alone.get(r, 0))}


def _held_by_history_alone(sizes: Mapping[Label, int]) -> dict[int, int]:
    held: dict[int, int] = defaultdict(int)
    for label, size in sizes.items():
        for root in label.history if label.holder in HISTORY else ():
            held[root] += size
    return held


def dying(dropped: set[int], labels: Iterable[Label]) -> list[Label]:
    return [k for k in labels if k.holder == "garbage" or dropped.issuperset(k.roots)]


def bytes_held(sizes: Mapping[Label, int], deadline: Deadline) -> dict[int, int]:
    """All that each root reaches."""
    held: dict[int, int] = defaultdict(int)
    for label, size in deadline.each(sizes.items(), 64):
        for root in label.roots:
            held[root] += size
    return held


def bytes_freed(
    sizes: Mapping[Label, int], names: Mapping[int, str], deadline: Deadline
) -> dict[str, int]:
    """What `free NAME` gives back, for each name. Several roots may share one."""
    freed: dict[str, int] = defaultdict(int)
    in_history: dict[str, list[Label]] = defaultdict(list)
    history_alone: dict[int, list[Label]] = defaultdict(list)
    for label, size in deadline.each(sizes.items(), 64):
        if label.outsiders:
            continue
        needed = label.deciding
        name = names[needed[0]]
        if len(needed) == 1 or all(names[root] == name for root in reversed(needed)):
            freed[name] += size
            if label.holder == "user" and label.history:
                in_history[name].append(label)
        if label.holder != "user" and label.roots != (GARBAGE,):
            history_alone[label.roots[0]].append(label)
    alone = _held_by_history_alone(sizes) if in_history else {}
    for name, labels in deadline.each(in_history.items(), 64):
        history = _history_worth_dropping(labels, freed[name], sizes, alone)
        freed[name] -= sum(sizes[k] for k in labels if not history.issuperset(k.history))
        candidates = (label for root in history for label in history_alone.get(root, ()))
        freed[name] += sum(map(sizes.__getitem__, dying(history, candidates)))
    return freed

"""What dropping some roots gives back."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

from .._heap.deadline import Deadline
from .labels import GARBAGE, Label, holder_of


def _with_history(dropped: Collection[int], labels: Iterable[Label]) -> set[int]:
    """`dropped`, and the history that would keep its variables' buffers alive without them."""
    roots = set(dropped)
    for label in labels:
        if label.holder == "user" and not label.outsiders and roots.issuperset(label.variables):
            roots.update(label.history)
    return roots


def dropped_with(roots: Collection[int], labels: Iterable[Label]) -> set[int]:
    """All that `free` drops when it is given `roots`."""
    return {*roots, *_with_history([root for root in roots if holder_of(root) == "user"], labels)}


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
) -> Counter[str]:
    """What `free NAME` gives back, for each name. Several roots may share one."""
    freed = Counter[str]()
    history_of: dict[str, set[int]] = defaultdict(set)
    history_alone: dict[int, list[Label]] = defaultdict(list)
    for label, size in deadline.each(sizes.items(), 64):
        if label.outsiders:
            continue
        needed = label.variables or label.roots
        if names[needed[0]] == names[needed[-1]] and len({names[root] for root in needed}) == 1:
            freed[names[needed[0]]] += size
            if label.holder == "user" and label.history:
                history_of[names[needed[0]]].update(label.history)
        if label.holder != "user" and label.roots != (GARBAGE,):
            history_alone[label.roots[0]].append(label)
    for name, history in deadline.each(history_of.items(), 64):
        candidates = (label for root in history for label in history_alone.get(root, ()))
        freed[name] += sum(map(sizes.__getitem__, dying(history, candidates)))
    return freed

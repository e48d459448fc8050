"""Chooses the outputs to drop so that the rest fit the budget."""

from collections import defaultdict
from collections.abc import Mapping

from .._analysis.labels import Label
from .._analysis.promises import dying


def outputs_to_drop(sizes: Mapping[Label, int], budget: int) -> set[int]:
    """Only what outputs alone hold counts."""
    held = {label: size for label, size in sizes.items() if size and label.holder == "output"}
    total = sum(held.values())
    under: dict[int, list[Label]] = defaultdict(list)
    for label in held:
        for root in label.roots:
            under[root].append(label)
    # An output that is too large by itself goes first, so that it evicts nothing else.
    oversized = {root for root in under if sum(map(held.__getitem__, under[root])) > budget}
    dropped: set[int] = set()
    for root in [*sorted(oversized), *sorted(under.keys() - oversized)]:  # Oldest first.
        if total <= budget:
            break
        dropped.add(root)
        total -= sum(map(held.__getitem__, dying(dropped, under[root])))
    # An output whose buffers a newer one still holds gives nothing back by going.
    return {root for root in dropped if dying(dropped, under[root])}

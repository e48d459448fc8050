"""Chooses the outputs to drop so that the rest fit the budget."""

from collections import defaultdict
from collections.abc import Mapping

from .._analysis.labels import Label
from .._analysis.promises import dying

_SLIGHT = 64 * 1024
"""A result this small, and under a hundredth of the budget, is the last to go."""


def outputs_to_drop(sizes: Mapping[Label, int], budget: int) -> set[int]:
    """Only what outputs alone hold counts."""
    held = {label: size for label, size in sizes.items() if size and label.holder == "output"}
    total = sum(held.values())
    under: dict[int, list[Label]] = defaultdict(list)
    for label in held:
        for root in label.roots:
            under[root].append(label)
    reached = {root: sum(map(held.__getitem__, labels)) for root, labels in under.items()}
    slight = min(_SLIGHT, budget // 100)

    def turn(root: int) -> tuple[bool, bool, int]:
        """One that is too large by itself goes first, so that it evicts nothing else."""
        return reached[root] <= budget, reached[root] < slight, root  # Then the oldest.

    def given_back(root: int) -> int:
        return sum(map(held.__getitem__, dying(dropped, under[root])))

    order: list[int] = []
    dropped: set[int] = set()
    for root in sorted(under, key=turn):
        if total <= budget:
            break
        order.append(root)
        dropped.add(root)
        total -= given_back(root)
    # The last to go may have made room for some that went before it.
    for root in reversed(order):
        if total + (nbytes := given_back(root)) <= budget:
            dropped.remove(root)
            total += nbytes
    return dropped

"""Chooses the roots that `why` tells the user to free."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from .labels import Label, holder_of


def roots_to_free(
    target: Collection[int], sizes: Mapping[Label, int], own: Iterable[Label]
) -> set[int]:
    """`sizes` are of all that the target reaches; `own`, the labels of its value alone.

    Another variable is named only if it shares in that value, and most of the bytes go with it.
    """
    chosen = {root for label in own for root in label.variables}.union(target)
    total = sum(size for label, size in sizes.items() if chosen.issuperset(label.variables))
    while True:
        needed = Counter[int]()
        for label, size in sizes.items():
            if _dies(label, chosen):
                needed.update(dict.fromkeys(label.variables, size))
        kept = {root for root, size in needed.items() if 2 * size > total}.union(target)
        if kept == chosen:
            break
        chosen = kept
    # Freeing a variable takes its history with it.
    dying = [label for label in sizes if _dies(label, chosen)]
    found = {root for label in dying for root in label.deciding}
    return found | {root for root in target if found and holder_of(root) == "user"}


def _dies(label: Label, variables: set[int]) -> bool:
    return not label.outsiders and variables.issuperset(label.variables)

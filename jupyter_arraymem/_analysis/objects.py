"""This module weighs plain Python objects by the roots that keep them alive."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import chain

from .._heap.graph import Cohorts, Ints
from .._model.collect import grouped
from .._model.sizes import NOTABLE
from .holdings import Holdings
from .retainer_sets import RetainerSet, RetainerSets

_WORTH_A_SET = 4096
"""Naming all roots of each smaller cohort would take longer than the search."""


class Objects:
    """These are the plain objects that only the notebook holds, by the roots that keep them."""

    def __init__(self, cohorts: Cohorts, roots: list[list[int]]) -> None:
        self._cohorts, self._roots, self._retainer_sets = cohorts, roots, RetainerSets()
        self.has: Callable[[int], object] = cohorts.of_nodes.__getitem__
        """Whether a node is among them."""
        self.sizes = Counter[RetainerSet]()
        self._little: dict[int, int] = {}
        """By root, what it has alone if that is not worth a retainer set."""
        rows = zip(cohorts.sizes, cohorts.earlier, cohorts.last_roots, strict=True)
        for cohort, (size, earlier, last) in enumerate(rows):
            if size >= _WORTH_A_SET:
                self.sizes[self._retainers(cohort)] += size
            elif size > 0 and not earlier and len(own := roots[last - 1]) == 1:
                self._little[own[0]] = size

    def retainers_of(self, nodes: Iterable[int]) -> list[RetainerSet]:
        cohorts = set(map(self._cohorts.of_nodes.__getitem__, nodes))
        return list(map(self._retainers, sorted(cohorts)))

    def large(self) -> dict[RetainerSet, int]:
        return {held_by: size for held_by, size in self.sizes.items() if size >= NOTABLE}

    def by_name(self, names: Mapping[int, str]) -> Counter[str]:
        """What only one root keeps. As with buffers, history takes nothing from a variable."""
        kept = Counter({names[root]: size for root, size in self._little.items()})
        for held_by, size in self.sizes.items():
            first, *others = map(names.__getitem__, held_by.deciding)
            if not others or {first}.issuperset(others):
                kept[first] += size
        return kept

    def _retainers(self, cohort: int) -> RetainerSet:
        roots: list[int] = []
        while cohort:
            roots += self._roots[self._cohorts.last_roots[cohort] - 1]
            cohort = self._cohorts.earlier[cohort]
        return self._retainer_sets.of(roots)


def weigh_objects(
    holdings: Holdings, in_library: Ints, weigh: Callable[[Ints], None] | None = None
) -> Objects | None:
    """Weighs them by root. None if the roots share objects in more ways than can be told apart.

    `weigh` gives nodes their sizes, where the graph came without.
    """
    graph, held_outside = holdings.graph, in_library[:]
    graph.search(graph.held_unseen(), held_outside)
    if weigh is not None:
        weigh(graph.search(chain.from_iterable(holdings.starts.values()), held_outside[:]))
    aliases = grouped((tuple(set(nodes)), root) for root, nodes in holdings.starts.items())
    cohorts = graph.partition(list(aliases), held_outside)
    return cohorts and Objects(cohorts, list(aliases.values()))

"""A root's retained size is what dropping it gives back, in buffers and in plain objects."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import chain, compress
from operator import not_

from .._heap.deadline import Deadline
from .._heap.graph import Cohorts, Graph, Ints, zeros
from .._model.basics import grouped, summed
from .._model.records import HISTORY
from .._model.sizes import NOTABLE
from .holdings import Holdings
from .retainer_sets import GARBAGE, RetainerSet, RetainerSets

_TRIFLING = 1000
"""History stays if it shares under one part in so many, of a variable's bytes and of its own."""
_WORTH_A_SET = 4096
"""Naming all roots of each smaller cohort would take longer than the search."""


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

    def size_among(self, graph: Graph, among: Iterable[int]) -> int:
        """Returns the bytes of those nodes that are among them."""
        cohorts = zeros(len(nodes := array("i", among)))
        graph.loops.take(graph.deadline.in_time, self._cohorts.of_nodes, nodes, cohorts)
        others = array("i", compress(nodes, map(not_, cohorts)) if 0 in cohorts else ())
        return graph.size_of(nodes) - graph.size_of(others)

    def retainers_of(self, nodes: Iterable[int]) -> list[RetainerSet]:
        cohorts = set(map(self._cohorts.of_nodes.__getitem__, nodes))
        return list(map(self._retainers, sorted(cohorts)))

    def one_for_each_set(self, nodes: Iterable[int]) -> dict[RetainerSet, int]:
        """Returns the retainer sets of some nodes, each with one of its nodes."""
        by_cohort = {self._cohorts.of_nodes[node]: node for node in nodes}
        return {self._retainers(c): by_cohort[c] for c in sorted(by_cohort) if c}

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

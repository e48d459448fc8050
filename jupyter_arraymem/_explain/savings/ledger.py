"""The ledger proves each saving on top of those before it, so that no byte counts twice."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from itertools import chain
from typing import NamedTuple

from ..._analysis.retainer_sets import RetainerSet, holder_of
from ..._analysis.what_if import Change
from ..._model.block import Block
from ..._model.outcomes import Note, Offer
from ..._model.savings import KINDS, FoundSaving
from ..._model.sizes import NOTABLE, SMALL
from ..._model.snapshot import bytes_of
from ..._model.text import free_command
from ..._scan.analysis import HeapAnalysis
from ..remedies.draft import Effect
from .survey import Survey

_NAME = re.compile(r"""(?<![\w.'"])[^\W\d]\w*""")
_NEARLY_ALL = 0.9

Effects = Sequence[Effect]


class Candidate(NamedTuple):
    """A candidate is a saving whose bytes are still to be proven."""

    kind: str
    roots: tuple[str, ...]
    code: str
    losses: Sequence[Note]
    effects: Effects
    keeps_values: bool = False
    deletes: frozenset[int] = frozenset()
    """The variables that go."""
    takes_apart: Collection[str] = ()
    """The variables that lose an entry, which no later code may name."""
    costs: Sequence[Note] = ()
    relies_on: Mapping[Block, str] = {}
    """The blocks that have the values of what goes, each with the name of that."""


class _Outcome(NamedTuple):
    """This is what some savings give back together."""

    nbytes: int
    python: int
    dying: Set[Block]

    def beyond(self, before: "_Outcome") -> tuple[int, int]:
        """Returns the bytes that it adds, and of those the plain objects', if they are many."""
        python = self.python - before.python
        python = python if abs(python) >= NOTABLE else 0
        gain = self.nbytes - before.nbytes + python
        return gain, max(min(python, gain), 0)


class Ledger:
    """This has the savings so far, and what they do to the graph together."""

    def __init__(self, scan: HeapAnalysis, shares: Mapping[RetainerSet, int]) -> None:
        self._scan = scan
        self._large = [held_by for held_by, nbytes in shares.items() if nbytes >= SMALL]
        self.savings: list[FoundSaving] = []
        self.deleted: frozenset[int] = frozenset()
        self._effects: Effects = []
        self._taken_apart = set[str]()
        self._dependent: set[int] = set()
        """The positions of the savings whose figures rest on an earlier one of their kind."""
        self._relied_on: dict[Block, str] = {}
        self._so_far = self._at_first = self._outcome([], frozenset())

    def can_run(self, candidate: Candidate) -> bool:
        """Tells whether the savings so far leave all that its code names."""
        gone = set(self._scan.names_of(self.deleted))
        barred = gone if candidate.deletes else gone | self._taken_apart
        return barred.isdisjoint(_NAME.findall(candidate.code))

    def enter(self, candidate: Candidate, proven: tuple[int, int] | None = None) -> bool:
        """Adds a saving if it is worth a line. `proven` has its figures, if those are known."""
        if not self.can_run(candidate):
            return False
        effects, deleted = [*self._effects, *candidate.effects], self.deleted | candidate.deletes
        after, costs = self._outcome(effects, deleted), list(candidate.costs)
        gain, python = proven or after.beyond(self._so_far)
        if gain < NOTABLE:
            return False
        if not proven and self._shares_with(self.savings, candidate):
            alone, _ = self._outcome(candidate.effects, candidate.deletes).beyond(self._at_first)
            if alone < _NEARLY_ALL * gain:
                costs.append(Note("only with others", max(alone, 0)))
            elif gain < _NEARLY_ALL * alone:
                costs.append(Note("more alone", alone))
        if len(costs) > len(candidate.costs):
            of_its_kind = [each for each in self.savings if each.kind == candidate.kind]
            if self._shares_with(of_its_kind, candidate):
                self._dependent.add(len(self.savings))
        lost = () if candidate.keeps_values else after.dying - self._so_far.dying
        if copies := sorted({self._relied_on[b] for b in lost if b in self._relied_on}):
            costs.append(Note("last copy", names=copies))
        self._relied_on.update(candidate.relies_on)
        offer = Offer(candidate.code, gain, candidate.losses, costs, python)
        self.savings.append(
            FoundSaving(candidate.kind, candidate.roots, offer, candidate.keeps_values)
        )
        self._effects, self.deleted, self._so_far = effects, deleted, after
        self._taken_apart.update(candidate.takes_apart)
        return True

    def in_order(self) -> list[FoundSaving]:
        """Returns the least loss first and then the largest, but none before what it rests on."""

        def place(number: int) -> tuple[int, int]:
            kind, _, offer, _ = self.savings[number]
            return KINDS.index(kind), number if number in self._dependent else -offer.frees

        return [self.savings[number] for number in sorted(range(len(self.savings)), key=place)]

    def _shares_with(self, savings: list[FoundSaving], candidate: Candidate) -> bool:
        """Tells whether any of the savings is about its roots, or any that share with them."""
        names, earlier = self._scan.names, {name for each in savings for name in each.roots}
        sets = ({names.get(root) for root in held_by.roots} for held_by in self._large)
        near = set[str | None](candidate.roots).union(
            *(s for s in sets if not s.isdisjoint(candidate.roots))
        )
        return not near.isdisjoint(earlier)

    def _outcome(self, effects: Effects, deleted: frozenset[int]) -> _Outcome:
        change, holdings = Change(), self._scan.heap.holdings
        for effect in effects:
            change.dropped |= effect.change.dropped
            change.cuts |= effect.change.cuts
        successors = [pair for effect in effects for pair in effect.successors.items()]
        if successors and deleted:  # What only those variables had goes with them.
            left = (r for r in holdings.starts.keys() - deleted if holder_of(r) == "user")
            starts = chain.from_iterable(map(holdings.starts.__getitem__, left))
            placed = holdings.graph.reached(starts, holdings.boundary)
            successors = [(node, each) for node, each in successors if placed[node] > 0]
        change.kept = set().union(*(each.keeps for _, each in successors))
        change.kept.difference_update(*(effect.replaced for effect in effects))
        blocks, python = self._scan.simulator.plain.all_that_dies(change)
        nbytes = bytes_of(blocks.difference(*(effect.kept for effect in effects)))
        made, carried = (sum(getattr(s, f) for _, s in successors) for f in ("made", "carried"))
        return _Outcome(nbytes - made, python - carried, blocks)


def deletion(
    survey: Survey, kind: str, variables: Iterable[int], *losses: Note, gone: Collection[int] = ()
) -> Candidate:
    """Drafts deleting variables: with `del` if that is enough, and else with `free`."""
    scan, own = survey.scan, frozenset(variables)
    names, change = scan.names_of(own), Change(scan.would_free(own).dropped)
    history = scan.names_of(root for root in change.dropped if holder_of(root) != "user")
    reaching = scan.verdicts.routes.reaching()
    # A variable that goes earlier may leave a cycle behind, which holds what they share.
    sharing = (k.variables for k in scan.sizes if not own.isdisjoint(k.variables))
    in_all = Change(change.dropped | {root for each in sharing for root in each if root in gone})
    needs_more = history or scan.simulator.plain.needs_a_collection(in_all, reaching)
    code = free_command(names) if needs_more else f"del {', '.join(names)}"
    every = [*losses, *([Note("history", names=history)] if history else ())]
    readers = survey.mentions.readers(names)
    costs = [Note("read by", names=readers)] if readers else []
    return Candidate(kind, names, code, every, [Effect(change)], deletes=own, costs=costs)

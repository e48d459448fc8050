"""The ledger proves each saving on top of those before it, so that no byte counts twice."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from ..._analysis.retainer_sets import holder_of
from ..._analysis.what_if import Change
from ..._model.outcomes import Note, Offer
from ..._model.savings import FoundSaving
from ..._model.sizes import NOTABLE
from ..._model.snapshot import bytes_of
from ..._model.text import free_command
from ..._scan.analysis import HeapAnalysis
from ..remedies.draft import Effect

_NAME = re.compile(r"""(?<![\w.'"])[^\W\d]\w*""")
_NEARLY_ALL = 0.9

Effects = Sequence[tuple[Collection[int], Effect]]
"""Each comes with the variables that have what it makes."""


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


class Ledger:
    """This has the savings so far, and what they do to the graph together."""

    def __init__(self, scan: HeapAnalysis) -> None:
        self._scan = scan
        self.savings: list[FoundSaving] = []
        self.deleted: frozenset[int] = frozenset()
        self._effects: Effects = []
        self._gone, self._taken_apart = set[str](), set[str]()
        self._so_far = self._at_first = self._outcome([], frozenset())

    def enter(self, candidate: Candidate, nbytes: int | None = None) -> bool:
        """Adds a saving if it is worth a line. `nbytes` is its figure, if proven already."""
        barred = self._gone if candidate.deletes else self._gone | self._taken_apart
        if not barred.isdisjoint(_NAME.findall(candidate.code)):
            return False
        effects, deleted = [*self._effects, *candidate.effects], self.deleted | candidate.deletes
        total, python = after = self._outcome(effects, deleted)
        gain, costs = total - self._so_far[0] if nbytes is None else nbytes, list(candidate.costs)
        if gain < NOTABLE:
            return False
        if nbytes is None and self._effects:
            alone = self._outcome(candidate.effects, candidate.deletes)[0] - self._at_first[0]
            if alone < _NEARLY_ALL * gain:
                costs.append(Note("only with others", max(alone, 0)))
            elif gain < _NEARLY_ALL * alone:
                costs.append(Note("more alone", alone))
        python = min(python - self._so_far[1], gain) if nbytes is None else 0
        offer = Offer(candidate.code, gain, candidate.losses, costs, python * (python >= NOTABLE))
        self.savings.append(
            FoundSaving(candidate.kind, candidate.roots, offer, candidate.keeps_values)
        )
        self._effects, self.deleted, self._so_far = effects, deleted, after
        self._gone.update(self._scan.names_of(candidate.deletes))
        self._taken_apart.update(candidate.takes_apart)
        return True

    def _outcome(self, effects: Effects, deleted: frozenset[int]) -> tuple[int, int]:
        """Returns the bytes that they give back together, and those of plain objects among them."""
        change, lasting = Change(), list[Effect]()
        for owners, effect in effects:
            change.dropped |= effect.change.dropped
            change.cuts |= Counter(effect.change.cuts)
            if not (owners and deleted.issuperset(owners)):  # Or what it has made goes too.
                change.kept |= effect.change.kept
                lasting.append(effect)
        blocks, python = self._scan.simulator.plain.all_that_dies(change)
        python -= sum(effect.carried for effect in lasting)
        nbytes = bytes_of(blocks.difference(*(effect.kept for effect in lasting)))
        return nbytes - sum(effect.made for effect in lasting) + python, python


def deletion(scan: HeapAnalysis, kind: str, variables: Iterable[int], *losses: Note) -> Candidate:
    """Drafts deleting variables: with `del` if that is enough, and else with `free`."""
    own = frozenset(variables)
    names, change = scan.names_of(own), Change(scan.would_free(own).dropped)
    history = scan.names_of(root for root in change.dropped if holder_of(root) != "user")
    reaching = scan.verdicts.routes.reaching()
    needs_more = history or scan.simulator.plain.needs_a_collection(change, reaching)
    code = free_command(names) if needs_more else f"del {', '.join(names)}"
    every = [*losses, *([Note("history", names=history)] if history else ())]
    return Candidate(kind, names, code, every, [((), Effect(change, set()))], deletes=own)

"""This module keeps what outputs alone hold within `output_budget`."""

from collections.abc import Callable, Mapping

from .._analysis.retained_size import dying
from .._analysis.retainer_sets import RetainerSet
from .._model.collect import grouped
from .._model.notes import Note
from .._model.sizes import SMALL
from .._release.free import carry_out
from .._release.plan import Goal, Plan, plan_for
from .._scan.analysis import Analysis
from .._scan.known_owners import Reach
from .._scan.scanner import Scanner
from .._views import words
from .._views.notes import sentence
from .._views.words import say
from .notices import InHistory


class OutputBudget:
    """This drops outputs that exceed the budget, once a scan of the whole heap has proven it."""

    def __init__(self, scanner: Callable[[], Scanner]) -> None:
        self._scanner = scanner
        self._enforced: int | None = None
        self._false_alarms: dict[Reach, tuple[int, int]] = {}
        """What each partial scan showed when a whole one last found nothing to drop."""

    def is_due(self, budget: int | None, *, names_changed: bool) -> bool:
        """Whether the history must be scanned after this cell, whatever that costs."""
        return budget is not None and (names_changed or budget != self._enforced)

    def forget(self) -> None:
        """Notes that the last partial scan has not been acted on."""
        self._enforced = None

    def enforce(self, budget: int, reach: Reach, history: InHistory) -> bool:
        """Scans in full if a partial scan says it may be exceeded. True if it dropped any."""
        if budget != self._enforced:
            self._false_alarms.clear()
        self._enforced, figures = budget, (history.likely, history.at_most)
        if history.at_most <= budget or self._false_alarms.get(reach) == figures:
            return False
        scanner = self._scanner()
        if (plan := scanner.analyze(lambda scan: _eviction(scan, budget))) is None:
            self._false_alarms[reach] = figures
            return False
        self._false_alarms.clear()
        release = carry_out(scanner, plan).result
        size = words.amount(release.nbytes, release.complete)
        say(sentence(Note("over budget", budget, release.dropped, size)))
        return True


def _eviction(scan: Analysis, budget: int) -> Plan | None:
    outputs = outputs_to_drop(scan.sizes, budget)
    return plan_for(scan, Goal(outputs)) if outputs else None


def outputs_to_drop(sizes: Mapping[RetainerSet, int], budget: int) -> set[int]:
    """Picks the outputs that must go. Only what outputs alone hold counts."""
    held = {held_by: size for held_by, size in sizes.items() if size and held_by.holder == "output"}
    total = sum(held.values())
    under = grouped((root, held_by) for held_by in held for root in held_by.roots)
    reached = {root: sum(map(held.__getitem__, own)) for root, own in under.items()}
    slight = min(SMALL, budget // 100)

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

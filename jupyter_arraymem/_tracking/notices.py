"""This module decides what follows a cell: a notice, or dropping outputs for `output_budget`."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from .._analysis.retained_size import dying
from .._analysis.retainer_sets import RetainerSet, holder_of
from .._libraries.internal_parts import BlindSpots
from .._model.basics import grouped
from .._model.block import HOST
from .._model.outcomes import Note
from .._model.peaks import NEAR, Peak
from .._model.sizes import SMALL
from .._release.free import carry_out
from .._release.plan import Goal, Plan, plan_for
from .._scan.analysis import Analysis
from .._scan.known_owners import Reach
from .._scan.scan import Scan
from .._scan.scanner import Scanner
from .._views import words
from .._views.notes import sentence
from .._views.words import say


class InHistory(NamedTuple):
    """These are the bytes that outputs and errors hold, and no variable that was seen."""

    at_most: int
    likely: int
    """Without those for which something that was not captured is known to count a reference."""
    roots: list[str]
    """Of the likely ones, the largest first."""


def in_history(scan: Scan, *, has_seen_the_variables: bool = False) -> InHistory:
    held = {k: nbytes for k, nbytes in scan.sizes.items() if k.history and not k.variables}
    likely = {held_by: nbytes for held_by, nbytes in held.items() if not held_by.external_roots}
    # Nothing but a scan of the variables tells that one of them shares such a library's buffer.
    uncounted = scan.libraries.each(BlindSpots.misses_opaque_holders)
    if uncounted and not has_seen_the_variables:
        for held_by in likely:
            blocks = scan.verdicts.groups[held_by]
            likely[held_by] -= blocks.where(lambda block: block.library in uncounted).nbytes
    by_name = Counter[str]()
    for held_by, nbytes in likely.items():
        # As in a report, an error accounts for what it shares with an output.
        strongest = (r for r in held_by.history if holder_of(r) == holder_of(held_by.history[0]))
        by_name.update(dict.fromkeys(scan.names_of(strongest), nbytes))
    roots = [name for name, _ in (+by_name).most_common()]
    return InHistory(sum(held.values()), sum(likely.values()), roots)


class NearLimit:
    """This picks the peaks to speak of. Once near a limit, only getting nearer is news."""

    def __init__(self) -> None:
        self._told: dict[str, int] = {}

    def news(self, peaks: Sequence[Peak]) -> list[Peak]:
        news = list(filter(self._is_news, peaks))
        self._told.update((peak.device, peak.nbytes) for peak in news)
        return news

    def _is_news(self, peak: Peak) -> bool:
        most = peak.room.ceiling if peak.room else peak.limit
        if not most or peak.in_its_room < NEAR * most:
            return False
        # A full device is usual in training, and gives an error. A full host kills the kernel.
        is_again = peak.device == HOST and peak.before < NEAR * most
        return is_again or peak.nbytes > self._told.get(peak.device, 0) + most // 100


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

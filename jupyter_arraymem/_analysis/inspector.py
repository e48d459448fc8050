"""Runs analyses so that they disturb nothing, and offers what can be asked of one."""

import ctypes
import gc
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from .._heap.deadline import Deadline, OutOfTimeError
from .._libraries import catalog
from .._model.errors import InputError
from .._model.outcomes import Explanation, Release
from .._model.records import Buffer
from .._model.selection import keep_buffers
from .._model.sizes import format_size
from .._model.snapshot import Snapshot, largest_first
from . import outsiders, release, targets
from .blocks import Block, Claim
from .explain import explain
from .guards import undisturbed, without_our_frames
from .ledger import Ledger
from .libraries import Libraries
from .owners import owning_arrays
from .report import Report
from .trace import Reach, Trace
from .world import World

DEFAULT_TIME_LIMIT = 5.0
_SHARE_FOR_VERDICTS = 0.7
_SHARE_WITH_PATHS = 0.9
_MOST_COLLECTIONS = 5

_T = TypeVar("_T")

# One per process, so that a buffer has one id whoever asks.
_ledger = Ledger()


class Inspector:
    def __init__(self, world: Callable[[], World], time_limit: float = DEFAULT_TIME_LIMIT) -> None:
        self.world = world
        self.time_limit = time_limit

    def examine(self, question: Callable[[Report], _T], reach: Reach = "heap") -> _T:
        """Analyse, and answer `question` with plain data while the heap is still at hand."""

        def job(trace: Trace) -> _T:
            trace.graph.deadline.allow(_SHARE_FOR_VERDICTS)
            trace.run(reach)
            if reach == "heap":
                outsiders.settle(trace)
            trace.graph.deadline.allow(_SHARE_WITH_PATHS)
            return question(Report(trace))

        return undisturbed(partial(self._with_trace, job))

    def snapshot(self) -> Snapshot:
        return self.examine(Report.snapshot)

    def live_arrays(self) -> list[Any]:
        return self.examine(owning_arrays)

    def listed_bytes(self, cell: int | None) -> int:
        """Note the listed arrays that are new in `cell`, with no walk. Returns the bytes of all."""

        def job() -> int:
            libraries = Libraries(_ledger, Deadline(self.time_limit))
            try:
                with suppress(OutOfTimeError):
                    libraries.take_census(cell)
                return _ledger.listed_bytes()
            finally:
                libraries.close()

        return undisturbed(job)

    def why(self, target: str) -> Explanation:
        return self.examine(lambda report: explain(report, targets.resolve(report, target)))

    def why_object(self, box: list[Any]) -> Explanation:
        """`box` holds the object, and is emptied: our reference must not count as a holder."""

        def claims_below(trace: Trace) -> list[Claim]:
            trace.libraries.take_census(trace.world.cell)
            return targets.claims_below(trace, box)

        try:
            claims = undisturbed(partial(self._with_trace, claims_below))
        finally:
            box.clear()
        return self.examine(
            lambda report: explain(report, targets.Target("it", targets.reported(report, claims)))
        )

    def free(self, texts: Sequence[str], *, dry_run: bool = False, force: bool = False) -> Release:
        def job() -> Release:
            plan = self.examine(lambda report: release.plan(report, texts, force=force))
            if dry_run:
                return preview(plan)
            plan.gone.extend(texts)
            return self.carry_out(plan)

        return without_our_frames(job)

    def carry_out(self, plan: release.Plan) -> Release:
        """Empty the slots, collect, and look again to measure what died."""
        try:
            plan.carry_out()
        finally:
            plan.forget_slots()
        plan.gone.extend(source.name for source in plan.sources)
        before = {block for _, blocks in plan.buffers for block in blocks}
        for _ in range(_MOST_COLLECTIONS):
            # A cycle behind an array's hidden edge becomes garbage only once that array has died.
            gc.collect()
            alive, after = self.examine(partial(_survivors, plan, before))
            if not after.totals["garbage"]:
                break
        _hand_back_spare_memory()
        # A look that was cut short cannot tell a dead buffer from one that it did not come to.
        missing = (before if after.complete else plan.promised) - alive
        if hidden := missing & plan.may_hide & plan.targeted:
            plan.notes.append(
                f"{format_size(sum(block.nbytes for block in hidden))} is not counted as freed: "
                "something else held it too, and it is now out of our sight."
            )
        return _outcome(plan, missing - plan.may_hide, after)

    def _with_trace(self, job: Callable[[Trace], _T]) -> _T:
        deadline = Deadline(self.time_limit)
        trace = Trace(self.world(), _ledger, deadline)
        try:
            return job(trace)
        except OutOfTimeError:
            raise InputError(
                f"Looking the target up took more than the time_limit of {self.time_limit:g} s. "
                f"Raise it: %config ArrayMem.time_limit = {max(self.time_limit * 10, 5):g}"
            ) from None
        finally:
            trace.close()


def preview(plan: release.Plan) -> Release:
    """What carrying out `plan` would give back."""
    return _outcome(plan, plan.promised, None)


def _hand_back_spare_memory() -> None:
    """Allocators keep what is freed for later, where no other library or process can use it."""
    for adapter in catalog.in_use():
        with suppress(Exception):
            adapter.release_cache()
    with suppress(AttributeError, OSError, TypeError):  # Only glibc has it.
        ctypes.CDLL(None).malloc_trim(0)


def _survivors(
    plan: release.Plan, before: set[Block], report: Report
) -> tuple[set[Block], Snapshot]:
    """Which blocks are still alive, and a snapshot of those that the plan aimed at."""
    alive = before.intersection(report.trace.blocks)
    stayed = report.buffers_of(alive & (plan.targeted | plan.promised))
    return alive, report.snapshot(keep_buffers(report.outline, stayed))


def _outcome(plan: release.Plan, dead: set[Block], after: Snapshot | None) -> Release:
    """Without a snapshot of `after`, it is a dry run."""
    freed: list[Buffer] = []
    stayed: list[Buffer] = []
    for buffer, blocks in plan.buffers:
        if dead.issuperset(blocks):
            freed.append(buffer)
        elif not plan.targeted.isdisjoint(blocks):
            stayed.append(buffer)
    return Release(
        nbytes=sum(block.nbytes for block in dead),
        freed=largest_first(freed),
        dropped=tuple(dict.fromkeys(source.name for source in plan.sources)),
        stayed=largest_first(stayed) if after is None else after.buffers,
        notes=tuple(plan.notes),
        dry_run=after is None,
        complete=plan.complete and (after is None or after.complete),
    )

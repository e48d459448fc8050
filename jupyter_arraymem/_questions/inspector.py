"""Runs an analysis: census, capture, verdicts. Then it puts one question to the result."""

from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any, TypeVar

from .._analysis.verdicts import Verdicts, judge, undecided
from .._heap.deadline import Deadline
from .._heap.guards import undisturbed
from .._hosts.host import Host, Outputs
from .._libraries.in_use import Libraries
from .._model.errors import InputError
from .._model.lazy import lazy
from .._model.snapshot import NO_ROOM, Snapshot
from .._watch.ids import Ledger, Reach
from .._watch.scales import Weight
from . import account, census
from .look import Look
from .scene import Modules, Scene, capture_scene, walls_of
from .speller import Speller
from .survey import Survey
from .weight import weigh

DEFAULT_TIME_LIMIT = 5.0
# A look at the notebook alone stands in for one that ran out of time. The rest is for paths.
_ATTEMPTS: tuple[tuple[Reach, float], ...] = (("heap", 0.65), ("notebook", 0.8))
_SHARE_WITH_PATHS = 0.9
_OUT_OF_TIME = "There was not the time to look the target up. Raise %config ArrayMem.time_limit."
_COUNTS_ARE_OFF = "Reference counts do not add up on this Python, so nothing is promised."

_T = TypeVar("_T")

# One per process, so that a buffer has one id whoever asks.
_ledger = Ledger()


class Inspector:
    def __init__(self, host: Callable[[], Host], time_limit: float = DEFAULT_TIME_LIMIT) -> None:
        self.host = host
        self.time_limit = time_limit
        self.witness: Callable[[Look], object] = lambda look: None
        """It is shown each look at the whole heap, before the question is put."""

    def ask(
        self,
        question: Callable[[Look], _T],
        subject: list[Any] | None = None,
        *,
        hold_all: bool = False,
    ) -> _T:
        """Look at the whole heap as it is now. The answer must be plain data.

        `subject` is emptied, and its objects are captured too.
        """

        def witnessed(look: Look) -> _T:
            self.witness(look)
            return question(look)

        return self._run(lambda analysis: analysis.answer(witnessed, subject or [], hold_all))

    def glance(self, question: Callable[[Look], _T], reach: Reach) -> _T | None:
        """Look at a part of the heap, which proves nothing. None if there was not the time."""
        return self._run(lambda analysis: analysis.glance(question, reach))

    def weigh(self, outputs: Callable[[], Outputs]) -> Weight | None:
        """None if there was not the time or the memory."""

        def job() -> Weight | None:
            found = outputs()
            with closing(_Analysis(found.host, Deadline(self.time_limit))) as analysis:
                return analysis.weigh(found)

        return undisturbed(job)

    def snapshot(self) -> Snapshot:
        return self.ask(Look.snapshot)

    def outline(self) -> Snapshot:
        return self.ask(lambda look: look.outline)

    def listed_bytes(self, cell: int | None) -> int | None:
        """Note the listed arrays that are new in `cell`, with no capture. Returns their total."""

        def job() -> int | None:
            deadline = Deadline(self.time_limit)
            with suppress(TimeoutError):
                census.take_census(Libraries(), _ledger, cell, deadline)
                return census.listed_bytes(_ledger, deadline)
            return None

        return undisturbed(job)

    def _run(self, work: "Callable[[_Analysis], _T]") -> _T:
        def job() -> _T:
            deadline = Deadline(self.time_limit)
            host = self.host()
            try:
                with closing(_Analysis(host, deadline)) as analysis:
                    answer = work(analysis)
            finally:
                host.let_go_of_frames()
            if analysis.readings is not None:
                with suppress(MemoryError):
                    account.tidy_up(analysis.readings)
            return answer

        return undisturbed(job)


class _Analysis:
    def __init__(self, host: Host, deadline: Deadline) -> None:
        self._host, self._deadline = host, deadline
        self._libraries = Libraries()
        self._survey: Survey | None = None
        self.readings: account.Readings | None = None
        _ledger.begin_capture(self._libraries.adapters)  # What the last one met may be gone.

    @lazy
    def _modules(self) -> Modules:
        return Modules(self._host)

    def close(self) -> None:
        if self._survey is not None:
            self._survey.close()
        self._survey = None

    def answer(self, question: Callable[[Look], _T], subject: list[Any], hold_all: bool) -> _T:
        look, self.readings = None, account.take_readings(self._libraries)
        for reach, share in _ATTEMPTS:
            self._deadline.allow(share)
            try:
                look = look or _with_outline(self._look(reach, subject, hold_all, reach == "heap"))
            except TimeoutError:
                continue
            except MemoryError:
                self._libraries.warnings[NO_ROOM] = NO_ROOM
        if look is None:
            self._deadline.allow(float("inf"))
            blocks = [*_ledger.listed_blocks(), *_ledger.unlisted_blocks()]
            look = _with_outline(
                self._look_at(undecided(b for b in blocks if not b.is_file), None, False)
            )
        self._deadline.allow(_SHARE_WITH_PATHS)
        try:
            return question(look)
        except TimeoutError:
            raise InputError(_OUT_OF_TIME) from None

    def glance(self, question: Callable[[Look], _T], reach: Reach) -> _T | None:
        with suppress(TimeoutError, MemoryError):
            return question(self._look(reach, [], False, True))
        return None

    def weigh(self, outputs: Outputs) -> Weight | None:
        with suppress(TimeoutError, MemoryError):
            walls = {*(walls_of(self._host, "notebook") or ()), *outputs.variables}
            weight = weigh(outputs, self._begin_survey(walls, hold_all=False), _ledger)
            for block in _ledger.end_capture("history"):
                block.cell = self._host.unlisted_cell
            return weight
        return None

    def _begin_survey(self, walls: set[int] | None, *, hold_all: bool) -> Survey:
        self.close()
        census.take_census(self._libraries, _ledger, self._host.listed_cell, self._deadline)
        _ledger.begin_capture(self._libraries.adapters)
        self._survey = Survey(self._libraries, _ledger, self._deadline, walls, hold_all=hold_all)
        return self._survey

    def _look(self, reach: Reach, subject: list[Any], hold_all: bool, trusted: bool) -> Look:
        host, libraries = self._host, self._libraries
        survey = self._begin_survey(walls_of(host, reach), hold_all=hold_all)
        scene = capture_scene(host, self._modules, survey, subject)
        new = _ledger.end_capture(reach)
        if not scene.counts_add_up:
            libraries.warnings[_COUNTS_ARE_OFF] = _COUNTS_ARE_OFF
        proven = trusted and scene.counts_add_up
        verdicts = judge(scene.holdings, proven=proven)
        for block in new:
            label = verdicts.labels.get(block)
            if label is not None and (label.variables or label.history):
                block.cell = host.unlisted_cell
        return self._look_at(verdicts, scene, proven and reach == "heap")

    def _look_at(self, verdicts: Verdicts, scene: Scene | None, complete: bool) -> Look:
        host, libraries, deadline = self._host, self._libraries, self._deadline
        speller = Speller(host, self._modules, libraries, verdicts.routes, scene, deadline)
        return Look(
            host, libraries, _ledger, deadline, verdicts, speller, scene,
            complete=complete, readings=self.readings,
        )  # fmt: skip


def _with_outline(look: Look) -> Look:
    _ = look.outline
    return look

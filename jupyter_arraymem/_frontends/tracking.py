"""What happens at the end of each cell: the record, the notice, the budget, out-of-memory help."""

import sys
import threading
from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple

from .._heap.deadline import Limits
from .._heap.reserve import reserve
from .._hosts.host import Host
from .._hosts.ipython import bindings, shell_host
from .._libraries.shortage import Shortage, find
from .._model.block import HOST
from .._model.peaks import Peak
from .._model.records import HISTORY
from .._model.sizes import format_size
from .._model.snapshot import Snapshot
from .._process import gauges
from .._questions.glance import InHistory, in_history
from .._questions.inspector import Inspector
from .._questions.look import Look
from .._questions.rescue import rescue
from .._views import words
from .._views.peaks import guard_fired, near_the_limit
from .._watch.allowance import Allowance
from .._watch.known_owners import Reach
from .._watch.near_limit import NearLimit
from . import oom
from .cells import Cells
from .monitor import Monitor
from .output import say
from .output_budget import OutputBudget
from .run import Run
from .settings import ArrayMem, size_in_bytes
from .timeline import Left, Timeline, left_in


class _Glance(NamedTuple):
    """The result of a partial capture."""

    reach: Reach | None
    """None if it was of one result alone."""
    left: Left | None
    history: InHistory
    rescue: list[str]


class Tracker:
    def __init__(self, shell: Any, settings: ArrayMem, cells: Cells, monitor: Monitor) -> None:
        self._timeline = Timeline(monitor)
        self.record = self._timeline.record
        self._monitor, self._near_limit = monitor, NearLimit()
        self._shell = shell
        self._settings = settings
        self._cells = cells
        self._allowance = Allowance()
        self._listed_are_known = self._unlisted_are_known = False
        self._failed = False
        self._bindings: set[int] = set()
        self._announced = 0
        self._budget = OutputBudget(self._inspector)
        self._last_error = id(getattr(sys, "last_value", None))

    def host(self) -> Host:
        return self._dated(shell_host(self._shell))

    def inspector(self) -> Inspector:
        """For the user's questions, whose answers have the peaks and may correct the record."""

        def host() -> Host:
            found = self.host()
            found.peaks = self._timeline.highest(self._cells.number())
            return found

        inspector = Inspector(host, self._settings.time_limit)
        inspector.witness = self._witness
        return inspector

    def start(self) -> None:
        """Take note of the arrays that there are already, so that no cell is blamed for them."""
        self._guarded(partial(self._track, 0.0, None))
        reserve.keep()

    def note_report(self, snapshot: Snapshot) -> None:
        """The user has seen these figures, and needs no notice of them."""
        self._announced = sum(snapshot.totals[holder] for holder in HISTORY)

    def post_run_cell(self, result: Any) -> None:
        is_ended = self._cells.is_ended_by(result)
        run, peaks = self._monitor.end(result, self._cells.current.number)
        if is_ended:
            try:
                self._guarded(partial(self._after_cell, result, run, peaks))
                if run is not None and run.stopped_at:
                    self._tell_of_the_guard(run, result)
            finally:
                self._cells.end()
            reserve.keep()

    def _tell_of_the_guard(self, run: Run, result: Any) -> None:
        """Whatever the settings are: a cell that has caught the error shows no other sign of it."""
        error = getattr(result, "error_in_exec", None)
        has_ended_the_cell = error is not None and find(error) is not None
        text = guard_fired(run.stopped_at, has_ended_the_cell=has_ended_the_cell)
        is_json = threading.current_thread() in self._cells.printed_json
        print(text, file=sys.stderr if is_json else sys.stdout)

    def _guarded(self, work: Callable[[], object]) -> None:
        if self._failed:
            return
        try:
            reserve.lent_to(work)
        # IPython would store either in place of the user's last error. The next cell tries again.
        except (KeyboardInterrupt, MemoryError):
            self._listed_are_known = self._unlisted_are_known = False
            self._budget.forget()
        except Exception as error:
            self._failed = True
            self._listed_are_known = self._unlisted_are_known = False
            print(
                f"jupyter-arraymem has stopped tracking after an error of its own ({error!r}). "
                "Your cell is not affected. To try again: %reload_ext jupyter_arraymem",
                file=sys.stderr,
            )

    def _dated(self, host: Host) -> Host:
        """With the cell that new arrays belong to, if they cannot be from an earlier one."""
        host.listed_cell = self._cells.number() if self._listed_are_known else None
        host.unlisted_cell = self._cells.number() if self._unlisted_are_known else None
        return host

    def _inspector(self) -> Inspector:
        inspector = Inspector(self.host, self._settings.time_limit)
        inspector.witness = self._witness
        return inspector

    def _witness(self, look: Look) -> None:
        is_needed = not (self._unlisted_are_known and self._allowance.allows("notebook"))
        if self._settings.track and is_needed and not self._cells.others_are_running:
            self._timeline.witness(look)

    def _after_cell(self, result: Any, run: Run | None, peaks: tuple[Peak, ...]) -> None:
        shortage, cell = self._out_of_memory(result), self._cells.current
        if self._cells.is_beside_the_main_shell:
            # A look would hold up the main shell's cell, and a drop take its outputs from under it.
            if not self._cells.others_are_running:
                self._listed_are_known = self._unlisted_are_known = False
                self._timeline.add(None, None, ())
            return
        is_tracking, succeeded = self._settings.track, getattr(result, "success", False)
        self._timeline.add(cell.number if is_tracking else None, run, peaks, succeeded=succeeded)
        glance = self._track(perf_counter() - cell.started, cell.number)
        if shortage is not None:
            by_guard = run is not None and bool(run.stopped_at) and shortage.asked is None
            advice = partial(oom.advice, shortage, peaks=peaks, by_guard=by_guard)
            text, snapshot = self._inspector().ask(lambda look: (advice(look), look.outline))
            self.note_report(snapshot)
            say(text)
        if threading.current_thread() in self._cells.printed_json:
            self._budget.forget()
            return
        if glance is not None:
            self._act_on(glance)
        is_guarded = self._settings.memory_guard is not None
        unguarded = [peak for peak in peaks if not (is_guarded and peak.device == HOST)]
        is_our_own = run is not None and run.lines.are_all_questions
        if (
            is_tracking
            and not is_our_own
            and (near := self._near_limit.news(unguarded))
            and shortage is None
        ):
            say(near_the_limit(near))

    def _out_of_memory(self, result: Any) -> Shortage | None:
        # An error while a result is displayed is stored, but does not fail the cell.
        stored = getattr(sys, "last_value", None)
        is_new, self._last_error = id(stored) != self._last_error, id(stored)
        error = getattr(result, "error_in_exec", None)
        error = stored if error is None and is_new else error
        return find(error) if error is not None and self._settings.explain_oom else None

    def _track(self, seconds: float, cell: int | None) -> _Glance | None:
        """Bring the libraries' lists up to date, and take the widest glance that is allowed."""
        is_tracking, budget = self._settings.track, size_in_bytes(self._settings.output_budget)
        if not is_tracking and budget is None:
            self._listed_are_known = self._unlisted_are_known = False
            return None
        before, self._bindings = self._bindings, bindings(self._shell)
        names_changed, allowance = before != self._bindings, self._allowance
        sizes = (size for size in (gauges.resident_bytes(), gauges.room()) if size is not None)
        allowance.renew(seconds, min(sizes, default=None))
        census = partial(self._inspector().listed_bytes, cell if self._listed_are_known else None)
        self._listed_are_known = is_tracking and allowance.allows("lists")
        listed = allowance.resume("lists", census)
        glance = self._attempt("notebook") if is_tracking and listed is not None else None
        self._unlisted_are_known = glance is not None
        if is_tracking:
            self._timeline.note(listed, glance.left if glance else None)
        if glance is None and self._budget.is_due(budget, names_changed=names_changed):
            return self._glance("history", None)  # A budget is work that was asked for.
        wants_notice = names_changed and self._notice_step is not None
        if glance is None and listed is not None and (wants_notice or budget is not None):
            glance = self._attempt("history")
            if glance is None and wants_notice:
                return allowance.attempt("result", partial(self._glance_at_result, f"Out[{cell}]"))
        return glance

    def _attempt(self, reach: Reach) -> _Glance | None:
        return self._allowance.attempt(reach, partial(self._glance, reach))

    def _glance_at_result(self, name: str, limits: Limits) -> _Glance | None:
        """For a history that is too large: this cell's output, as if there were no other."""

        def host() -> Host:
            found = self.host()
            found.sources[:] = [s for s in found.sources if s.holder == "user" or s.name == name]
            return found

        history = Inspector(host, self._settings.time_limit).glance(in_history, "history", limits)
        return None if history is None else _Glance(None, None, history, [])

    def _glance(self, reach: Reach, limits: Limits | None) -> _Glance | None:
        def read(look: Look) -> _Glance:
            history = in_history(look, has_seen_the_variables=reach == "notebook")
            first = rescue(look) if self._is_news(history.likely - self._announced) else []
            return _Glance(reach, left_in(look) if reach == "notebook" else None, history, first)

        return self._inspector().glance(read, reach, limits)

    @property
    def _notice_step(self) -> int | None:
        step = size_in_bytes(self._settings.notice_threshold) if self._settings.track else None
        return None if step is None else max(step, 1)

    def _is_news(self, nbytes: int) -> bool:
        return (step := self._notice_step) is not None and nbytes >= step

    def _act_on(self, glance: _Glance) -> None:
        if glance.reach is None:
            if self._is_news(glance.history.likely):
                self._announced += glance.history.likely
                say(_notice(glance, "{} alone"))
            return
        budget = size_in_bytes(self._settings.output_budget)
        if budget is not None and self._budget.enforce(budget, glance.reach, glance.history):
            if (again := self._glance("history", self._allowance.limits())) is None:
                return
            glance = again
        self._announced = min(self._announced, glance.history.at_most)
        if self._is_news(glance.history.likely - self._announced):
            self._announced = glance.history.likely
            say(_notice(glance, "history alone ({})"))


def _notice(glance: _Glance, holders: str) -> str:
    size, names = format_size(glance.history.likely), words.names(glance.history.roots, 4)
    fact = f"Up to {size} of arrays is held by {holders.format(names)}."
    return "\n".join([f"{fact} Get it back: %live_arrays free", *glance.rescue])

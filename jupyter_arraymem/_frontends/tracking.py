"""What happens at the end of each cell: the record, the notice, the budget, out-of-memory help."""

import sys
import threading
from collections.abc import Callable
from functools import partial
from itertools import compress
from operator import not_
from time import perf_counter
from typing import Any, NamedTuple

from .._heap.capture import are_leaves
from .._heap.reserve import reserve
from .._hosts.host import Host, Outputs
from .._hosts.ipython import shell_host, shell_outputs, visible_names
from .._libraries.shortage import Shortage, find
from .._model.block import HOST
from .._model.peaks import Peak
from .._model.records import HISTORY
from .._model.selection import Rows
from .._model.sizes import format_size
from .._model.snapshot import Snapshot
from .._questions.inspector import Inspector
from .._questions.look import Look
from .._questions.rescue import rescue
from .._release.free import carry_out
from .._release.plan import Plan, finish
from .._views import words
from .._views.peaks import near_the_limit
from .._watch.allowance import Allowance
from .._watch.budget import outputs_to_drop
from .._watch.ids import Reach
from .._watch.near_limit import NearLimit
from .._watch.scales import Scales
from . import oom
from .cells import Cells
from .monitor import Monitor
from .output import say
from .run import Run
from .settings import ArrayMem, size_in_bytes
from .timeline import Left, Timeline, left_in


class _Glance(NamedTuple):
    """The result of a partial capture. It only says when to look properly."""

    left: Left
    history_at_least: int
    history_at_most: int


class Tracker:
    def __init__(self, shell: Any, settings: ArrayMem, cells: Cells, monitor: Monitor) -> None:
        self._timeline = Timeline(monitor)
        self.record = self._timeline.record
        self._monitor, self._near_limit = monitor, NearLimit()
        self._shell = shell
        self._settings = settings
        self._cells = cells
        self._notebook_glances, self._history_glances = Allowance(), Allowance()
        self._confirmations = Allowance()
        self._listed_are_known = self._unlisted_are_known = False
        self._failed = False
        self._bindings: set[int] = set()
        self._announced = 0
        self._scales = Scales()
        self._false_alarm: tuple[int, int, int | None] | None = None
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
        self._announced = _held_by_history(snapshot)

    def post_run_cell(self, result: Any) -> None:
        is_ended = self._cells.is_ended_by(result)
        run, peaks = self._monitor.end(result, self._cells.current.number)
        if is_ended:
            try:
                self._guarded(partial(self._after_cell, result, run, peaks))
            finally:
                self._cells.end()
            reserve.keep()

    def _guarded(self, work: Callable[[], object]) -> None:
        if self._failed:
            return
        try:
            reserve.lent_to(work)
        # IPython would store either in place of the user's last error. The next cell tries again.
        except (KeyboardInterrupt, MemoryError):
            self._listed_are_known = self._unlisted_are_known = False
            self._false_alarm = None
            self._scales.forget()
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

    def _inspector(self, seconds: float | None = None) -> Inspector:
        limit = self._settings.time_limit
        inspector = Inspector(self.host, limit if seconds is None else min(seconds, limit))
        inspector.witness = self._witness
        return inspector

    def _witness(self, look: Look) -> None:
        is_needed = not (self._unlisted_are_known and self._notebook_glances.affordable)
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
            by_guard = run is not None and run.was_stopped and shortage.asked is None
            advice = partial(oom.advice, shortage, peaks=peaks, by_guard=by_guard)
            text, snapshot = self._inspector().ask(lambda look: (advice(look), look.outline))
            self.note_report(snapshot)
            say(text)
        if threading.current_thread() in self._cells.printed_json:
            self._scales.forget()
            return
        if glance is not None:
            self._act_on(glance)
        is_guarded = self._settings.memory_guard is not None
        unguarded = [peak for peak in peaks if not (is_guarded and peak.device == HOST)]
        if is_tracking and (near := self._near_limit.news(unguarded)) and shortage is None:
            say(near_the_limit(near))

    def _out_of_memory(self, result: Any) -> Shortage | None:
        # An error while a result is displayed is stored, but does not fail the cell.
        stored = getattr(sys, "last_value", None)
        is_new, self._last_error = id(stored) != self._last_error, id(stored)
        error = getattr(result, "error_in_exec", None)
        error = stored if error is None and is_new else error
        return find(error) if error is not None and self._settings.explain_oom else None

    def _track(self, seconds: float, cell: int | None) -> _Glance | None:
        if not self._settings.track and self._settings.output_budget is None:
            self._listed_are_known = self._unlisted_are_known = False
            return None
        changed = self._names_changed()
        for allowance in (self._notebook_glances, self._history_glances, self._confirmations):
            allowance.earn(seconds, names_changed=changed)
        if (glance := self._record(cell)) is None:
            return self._glance_at_history(seconds, changed=changed)
        self._scales.forget()  # They have not seen this cell.
        return glance

    def _record(self, cell: int | None) -> _Glance | None:
        """Returns the glance at the notebook, if there was time for one."""
        if not self._settings.track:
            self._listed_are_known = self._unlisted_are_known = False
            return None
        listed = self._inspector().listed_bytes(cell if self._listed_are_known else None)
        glance = None
        if self._notebook_glances.affordable:
            glance = self._notebook_glances.spend(partial(self._glance, "notebook"))
        self._listed_are_known, self._unlisted_are_known = listed is not None, glance is not None
        self._timeline.note(listed, glance.left if glance else None)
        return glance

    def _glance_at_history(self, seconds: float, *, changed: bool) -> _Glance | None:
        budget = size_in_bytes(self._settings.output_budget)
        weigh = partial(self._inspector().weigh, self._outputs)
        if budget is not None and self._scales.call_for_a_look(
            budget, weigh, seconds, changed=changed
        ):
            return self._glance("history", None)
        may_be_over = budget is not None and self._scales.may_be_over
        wants_notice = self._settings.track and self._settings.notice_threshold is not None
        if not (may_be_over or wants_notice) or not self._history_glances.affordable:
            return None
        glance = self._history_glances.spend(partial(self._glance, "history"))
        if glance is None or may_be_over:
            return glance
        # With the variables left out, most doubts are parts of them: not worth a notice's time.
        return glance._replace(history_at_most=glance.history_at_least)

    def _outputs(self) -> Outputs:
        outputs = shell_outputs(self._shell)
        self._dated(outputs.host)
        return outputs

    def _names_changed(self) -> bool:
        shell = self._shell
        values = [*map(shell.user_ns.get, visible_names(shell)), shell.displayhook._]
        objects = compress(values, map(not_, are_leaves(values)))
        before, self._bindings = self._bindings, set(map(id, objects))
        return before != self._bindings

    def _glance(self, reach: Reach, seconds: float | None) -> _Glance | None:
        return self._inspector(seconds).glance(_glance, reach)

    def _act_on(self, glance: _Glance) -> None:
        most = size_in_bytes(self._settings.output_budget)
        step = size_in_bytes(self._settings.notice_threshold) if self._settings.track else None
        self._announced = min(self._announced, glance.history_at_most)
        over_budget = most is not None and glance.history_at_most > most
        newly_held = glance.history_at_most - self._announced
        if not over_budget and (step is None or newly_held < max(step, 1)):
            return
        figures = glance.history_at_least, glance.history_at_most, most
        if figures == self._false_alarm and not self._confirmations.affordable:
            return
        self._false_alarm = figures
        self._confirmations.spend(lambda _: self._confirm(most if over_budget else None, step))

    def _confirm(self, most: int | None, step: int | None) -> Snapshot:
        """Only a full analysis may drop an output or make a promise."""
        inspector = self._inspector()
        plan, snapshot, first = inspector.ask(lambda k: (_eviction(k, most), k.outline, rescue(k)))
        if plan is not None and most is not None:
            release = carry_out(inspector, plan)
            self._false_alarm = None
            size = words.amount(release.nbytes, release.complete)
            say(
                f"Dropped {words.names(release.dropped)} ({size}) "
                f"to keep within the output budget of {format_size(most)}."
            )
            snapshot = inspector.outline()
        held = _held_by_history(snapshot)
        self._announced = min(self._announced, held)
        if step is not None and held - self._announced >= max(step, 1):
            self._announced = held
            names = words.names((r.name for r in Rows(snapshot).roots if r.holder in HISTORY), 4)
            say(
                f"{format_size(held)} of arrays is held by history alone ({names}). "
                "Get it back: %live_arrays free" + "".join(f"\n{line}" for line in first)
            )
        return snapshot


def _eviction(look: Look, budget: int | None) -> Plan | None:
    outputs = budget is not None and outputs_to_drop(look.sizes, budget)
    return finish(look, Plan(), outputs) if outputs else None


def _glance(look: Look) -> _Glance:
    sizes = look.sizes
    in_history = {k: size for k, size in sizes.items() if k.holder != "user" and k.history}
    return _Glance(
        left_in(look),
        history_at_least=sum(size for label, size in in_history.items() if not label.outsiders),
        history_at_most=sum(in_history.values()),
    )


def _held_by_history(snapshot: Snapshot) -> int:
    return sum(snapshot.totals[holder] for holder in HISTORY)

"""At each cell's end, the tracker logs it, keeps the budget, and gives any notice or help."""

import sys
from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple

from .._explain.free_advice import keep_hint
from .._explain.out_of_memory import diagnose
from .._heap.deadline import Limits
from .._hosts.host import Host
from .._hosts.ipython import bindings, shell_host
from .._libraries import failed_request
from .._libraries.failed_request import FailedRequest
from .._libraries.out_of_memory import OutOfMemoryInfo, find
from .._model.block import HOST
from .._model.errors import log_failure
from .._model.outcomes import Note
from .._model.peaks import Peak
from .._model.records import HISTORY
from .._model.snapshot import Snapshot
from .._process import gauges
from .._process.reserve import reserve
from .._scan.analysis import Analysis
from .._scan.known_owners import Reach
from .._scan.scan import Scan
from .._scan.scanner import Scanner
from .._views.notes import sentence
from .._views.peaks import guard_fired, near_the_limit, out_of_memory
from .._views.words import say
from .allowance import Allowance
from .cells import Cell, Cells
from .monitor import Monitor, Settings
from .notices import InHistory, NearLimit, OutputBudget, in_history
from .readings import RunningCell
from .timeline import Left, Timeline, left_in


class _PartialScan(NamedTuple):
    """This is what the tracker keeps of a partial scan."""

    reach: Reach | None
    """None if it was of one result alone."""
    left: Left | None
    history: InHistory
    hints: list[Note]

    def say(self) -> None:
        notice = Note("notice", self.history.likely, self.history.roots)
        say("\n".join(map(sentence, [notice, *self.hints])))


class Tracker:
    """This does all that follows a cell, within the allowance."""

    def __init__(self, shell: Any, settings: Settings, cells: Cells, monitor: Monitor) -> None:
        self._timeline = Timeline(monitor)
        self.log = self._timeline.log
        self._shell, self._settings, self._cells, self._monitor = shell, settings, cells, monitor
        self._allowance, self._near_limit = Allowance(), NearLimit()
        self._listed_are_known = self._unlisted_are_known = False
        self._failed = False
        self._bindings: set[int] = set()
        self._announced = 0
        self._scanner = partial(self.scanner, is_asked=False)
        self._budget = OutputBudget(self._scanner)
        self._last_error = id(getattr(sys, "last_value", None))

    def host(self) -> Host:
        """Returns the roots, with the cell that new arrays belong to if none can be older."""
        host = shell_host(self._shell)
        host.listed_cell = self._cells.number() if self._listed_are_known else None
        host.unlisted_cell = self._cells.number() if self._unlisted_are_known else None
        return host

    def scanner(self, *, is_asked: bool = True) -> Scanner:
        """Returns one whose answers may correct the log. A question gets peaks and clusters."""

        def host() -> Host:
            found = self.host()
            if is_asked:
                found.peaks = self._timeline.highest(self._cells.number())
            return found

        scanner = Scanner(host, self._settings.time_limit, self._on_analysis)
        scanner.asks_clusters = is_asked
        return scanner

    def start(self) -> None:
        """Take note of the arrays that there are already, so that no cell is blamed for them."""
        self._guarded(partial(self._track, 0.0, None))
        reserve.keep()

    def note_report(self, snapshot: Snapshot) -> None:
        """The user has seen these figures, and needs no notice of them."""
        self._announced = sum(snapshot.totals[holder] for holder in HISTORY)

    def end(self, cell: Cell, result: Any) -> None:
        """Does all that follows a cell."""
        run, peaks = self._monitor.end(cell)
        self._guarded(partial(self._after_cell, cell, result, run, peaks))
        if run is not None and run.stopped_at:
            # Whatever the settings are: a cell that has caught the error shows no other sign of it.
            error = getattr(result, "error_in_exec", None)
            has_ended_the_cell = error is not None and find(error) is not None
            text = guard_fired(run.stopped_at, has_ended_the_cell=has_ended_the_cell)
            print(text, file=sys.stderr if cell.printed_json else sys.stdout)
        reserve.keep()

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
            log_failure("Tracking")
            print(sentence(Note("tracking failed", subject=repr(error))), file=sys.stderr)

    def _on_analysis(self, scan: Analysis) -> None:
        peak = scan.outline.process.peak if scan.outline.process else None
        if peak is not None and peak.workers and peak.cell is None:
            self.log.note_peak(peak)
        is_needed = not (self._unlisted_are_known and self._allowance.allows("notebook"))
        if self._settings.track and is_needed and not self._cells.others_are_running:
            self._timeline.on_analysis(scan)

    def _after_cell(
        self, cell: Cell, result: Any, run: RunningCell | None, peaks: tuple[Peak, ...]
    ) -> None:
        info, request = self._out_of_memory(result)
        if self._cells.is_beside_the_main_shell:
            # A scan would hold up the main shell's cell, and a drop take its outputs from under it.
            if not self._cells.others_are_running:
                self._listed_are_known = self._unlisted_are_known = False
                self._timeline.add(None, None, (), succeeded=False)
            return
        is_tracking, succeeded = self._settings.track, getattr(result, "success", False)
        self._timeline.add(cell.number if is_tracking else None, run, peaks, succeeded=succeeded)
        found = self._track(perf_counter() - cell.started, cell.number)
        if info is not None:
            by_guard = run is not None and bool(run.stopped_at) and info.asked is None
            question = partial(diagnose, info=info, request=None if by_guard else request)
            report = self._scanner().analyze(question)
            self.note_report(report.outline)
            say(out_of_memory(report, peaks, by_guard=by_guard))
        if cell.printed_json:
            self._budget.forget()
            return
        if found is not None:
            self._act_on(found)
        is_guarded = self._settings.memory_guard is not None
        unguarded = [peak for peak in peaks if not (is_guarded and peak.device == HOST)]
        is_our_own = run is not None and run.lines.are_all_questions
        near = self._near_limit.news(unguarded) if is_tracking and not is_our_own else []
        if near and info is None:
            say(near_the_limit(near))

    def _out_of_memory(self, result: Any) -> tuple[OutOfMemoryInfo | None, FailedRequest | None]:
        # An error while a result is displayed is stored, but does not fail the cell.
        stored = getattr(sys, "last_value", None)
        is_new, self._last_error = id(stored) != self._last_error, id(stored)
        error = getattr(result, "error_in_exec", None)
        error = stored if error is None and is_new else error
        if error is not None and self._settings.explain_oom and (info := find(error)):
            return info, failed_request.read(error, info)
        return None, None

    def _track(self, seconds: float, cell: int | None) -> _PartialScan | None:
        """Bring the libraries' lists up to date, and take the widest scan that is allowed."""
        is_tracking, budget = self._settings.track, self._settings.size_of("output_budget")
        if not is_tracking and budget is None:
            self._listed_are_known = self._unlisted_are_known = False
            return None
        before, self._bindings = self._bindings, bindings(self._shell)
        names_changed, allowance = before != self._bindings, self._allowance
        sizes = (size for size in (gauges.resident_bytes(), gauges.room()) if size is not None)
        allowance.renew(seconds, min(sizes, default=None))
        census = partial(self._scanner().listed_bytes, cell if self._listed_are_known else None)
        self._listed_are_known = is_tracking and allowance.allows("lists")
        listed = allowance.resume("lists", census)
        found = self._attempt("notebook") if is_tracking and listed is not None else None
        self._unlisted_are_known = found is not None
        if is_tracking:
            self._timeline.note(listed, found.left if found else None)
        if found is None and self._budget.is_due(budget, names_changed=names_changed):
            return self._partial_scan("history", None)  # A budget is work that was asked for.
        wants_notice = names_changed and self._notice_step is not None
        if found is None and listed is not None and (wants_notice or budget is not None):
            found = self._attempt("history")
            if found is None and wants_notice:
                return allowance.attempt("result", partial(self._scan_the_result, f"Out[{cell}]"))
        return found

    def _attempt(self, reach: Reach) -> _PartialScan | None:
        return self._allowance.attempt(reach, partial(self._partial_scan, reach))

    def _scan_the_result(self, name: str, limits: Limits) -> _PartialScan | None:
        """For a history that is too large: this cell's output, as if there were no other."""

        def host() -> Host:
            found = self.host()
            found.sources[:] = [s for s in found.sources if s.holder == "user" or s.name == name]
            return found

        scanner = Scanner(host, self._settings.time_limit)
        history = scanner.partial_scan(in_history, "history", limits)
        return None if history is None else _PartialScan(None, None, history, [])

    def _partial_scan(self, reach: Reach, limits: Limits | None) -> _PartialScan | None:
        def read(scan: Scan) -> _PartialScan:
            history = in_history(scan, has_seen_the_variables=reach == "notebook")
            hints = keep_hint(scan) if self._is_news(history.likely - self._announced) else []
            left = left_in(scan) if reach == "notebook" else None
            return _PartialScan(reach, left, history, hints)

        return self._scanner().partial_scan(read, reach, limits)

    @property
    def _notice_step(self) -> int | None:
        step = self._settings.size_of("notice_threshold") if self._settings.track else None
        return None if step is None else max(step, 1)

    def _is_news(self, nbytes: int) -> bool:
        return (step := self._notice_step) is not None and nbytes >= step

    def _act_on(self, found: _PartialScan) -> None:
        if found.reach is None:
            if self._is_news(found.history.likely):
                self._announced += found.history.likely
                found.say()
            return
        budget = self._settings.size_of("output_budget")
        if budget is not None and self._budget.enforce(budget, found.reach, found.history):
            if (again := self._partial_scan("history", self._allowance.limits())) is None:
                return
            found = again
        self._announced = min(self._announced, found.history.at_most)
        if self._is_news(found.history.likely - self._announced):
            self._announced = found.history.likely
            found.say()

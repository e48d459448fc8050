"""These commands tell what has changed: `diff` since a `mark`, and `history` with each cell."""

import os
from dataclasses import dataclass, replace
from typing import Any

from .._explain.baseline import Baseline
from .._libraries.internal_parts import Remote
from .._model.errors import InputError
from .._model.outcomes import History
from .._model.snapshot import Diff, Snapshot, bytes_of, diff
from .._model.text import name_list, quoted
from .._scan.analysis import Analysis
from .._views import answers, chart
from .base import Command, Notebook


@dataclass(frozen=True)
class Mark(Command[Notebook, Snapshot]):
    """Remember the buffers as they are now."""

    name, usage, takes = "mark", "NAME", range(1, 2)
    mark: str

    def run(self, context: Notebook) -> Snapshot:
        snapshot = context.marks[self.mark] = context.scanner().snapshot()
        return snapshot

    def render(self, result: Snapshot) -> str:
        return answers.stored(result, self.mark, is_a_file=False)

    def document(self, result: Snapshot) -> dict[str, Any]:
        return {"mark": self.mark, "nbytes": bytes_of(result.buffers), "complete": result.complete}


@dataclass(frozen=True)
class Compare(Command[Notebook, tuple[Diff, bool]]):
    """List what has changed since then, or since the last report."""

    name, usage, takes = "diff", "[NAME | FILE]", range(2)
    since: str | None = None

    def run(self, context: Notebook) -> tuple[Diff, bool]:
        """Returns the changes, and whether they are since a mark."""
        before = self._baseline(context)

        def compare(scan: Analysis) -> Diff:
            is_whole = scan.complete and not scan.libraries.each(Remote.is_silent)
            changes = diff(before.snapshot, replace(scan.outline, complete=is_whole))
            freed, were = before.with_paths(changes.freed), before.with_paths(changes.were)
            new, moved = scan.with_paths(changes.new), scan.with_paths(changes.moved)
            return Diff(tuple(new), freed, tuple(moved), changes.complete, were)

        return context.scanner().analyze(compare), self.since in context.marks

    def render(self, result: tuple[Diff, bool]) -> str:
        return answers.diff(result[0], self.since, is_a_mark=result[1])

    def document(self, result: tuple[Diff, bool]) -> dict[str, Any]:
        return result[0].to_dict()

    def _baseline(self, notebook: Notebook) -> Baseline:
        if self.since is None:
            if notebook.last_report is None:
                way_out = "Run %live_arrays or %live_arrays mark NAME first."
                raise InputError(f"There is no earlier report to compare with. {way_out}")
            return notebook.last_report
        if self.since in notebook.marks:
            return Baseline(notebook.marks[self.since])
        if os.path.exists(os.path.expanduser(self.since)):
            return Baseline(Snapshot.load(self.since))
        marks = f"The marks are {name_list(notebook.marks)}" if notebook.marks else "No mark is set"
        raise InputError(f"{quoted(self.since)} is neither a mark nor a file. {marks}.")


@dataclass(frozen=True)
class ShowHistory(Command[Notebook, tuple[History, bool]]):
    """List each cell's bytes and peak, and what keeps growing."""

    name = "history"

    def run(self, context: Notebook) -> tuple[History, bool]:
        """Returns the history, and whether cells are being recorded."""
        now = context.scanner().analyze(lambda scan: scan.outline)  # It may correct the log.
        context.predecessor.note_told()
        history = replace(context.tracker.log.history(now), died=context.predecessor.death)
        return history, context.settings.track

    def render(self, result: tuple[History, bool]) -> str:
        return chart.history(result[0], is_tracking=result[1])

    def document(self, result: tuple[History, bool]) -> dict[str, Any]:
        return result[0].to_dict()

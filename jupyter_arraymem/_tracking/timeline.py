"""The timeline fills the log. A figure stands for a cell only if no other code ran in between."""

from contextlib import suppress
from typing import NamedTuple

from .._analysis.retained_size import bytes_held
from .._analysis.retainer_sets import holder_of
from .._model.peaks import Peak
from .._model.snapshot import bytes_of
from .._scan.analysis import Analysis
from .._scan.scan import Scan
from .cell_log import CellLog
from .monitor import Monitor
from .readings import RunningCell


class Left(NamedTuple):
    """This is what a cell has left in the notebook, besides the arrays that a library lists."""

    unlisted_bytes: int
    variables: dict[str, int]


class Timeline:
    """This decides which cell each measurement belongs to."""

    def __init__(self, monitor: Monitor) -> None:
        self.log = CellLog()
        self._monitor = monitor
        self._listed_bytes = self._unlisted_bytes = 0
        self._is_current = False
        """Whether the latest cell of the log is the last that ended."""
        self._scanned_in: RunningCell | None = None
        self._at_its_end: Left | None = None

    def add(
        self, cell: int | None, run: RunningCell | None, peaks: tuple[Peak, ...], *, succeeded: bool
    ) -> None:
        """Is told of each cell that ends. One with no number is not logged."""
        self._is_current = cell is not None
        left, self._at_its_end = self._at_its_end if run is self._scanned_in else None, None
        if cell is not None:
            self.log.add(cell, peaks, is_a_question=bool(run and run.lines.are_all_questions))
            if left is not None and succeeded:
                self.note(self._listed_bytes, left)

    def note(self, listed_bytes: int | None, left: Left | None) -> None:
        """Logs what there was time to measure, with nothing run since the last cell."""
        self._carry(listed_bytes, left)
        if self._is_current and listed_bytes is not None and left is not None:
            self.log.measure(listed_bytes + left.unlisted_bytes, left.variables)
        elif self._is_current:
            self.log.estimate(self._listed_bytes + self._unlisted_bytes)

    def on_analysis(self, scan: Analysis) -> None:
        """A full report corrects the cell before it, or the cell that it ends."""
        run = self._monitor.run
        is_first, self._scanned_in, self._at_its_end = run is not self._scanned_in, run, None
        with suppress(TimeoutError):
            if not scan.complete:
                return
            listed, left = scan.ledger.listed_spans(scan.deadline).nbytes, left_in(scan)
            if run is None:
                self.note(listed, left)
                return
            self._carry(listed, left)
            if is_first and run.is_at_a_question(0):
                self.note(listed, left)
            self._at_its_end = left if run.is_at_a_question(-1) else None

    def highest(self, cell: int | None) -> dict[str, Peak]:
        """Returns the highest peak of each device, with the running cell so far."""
        run = self._monitor.run
        is_work = run is not None and not run.lines.are_all_questions
        return self.log.highest(self._monitor.peaks(run, cell) if is_work else ())

    def _carry(self, listed_bytes: int | None, left: Left | None) -> None:
        self._listed_bytes = self._listed_bytes if listed_bytes is None else listed_bytes
        self._unlisted_bytes = self._unlisted_bytes if left is None else left.unlisted_bytes


def left_in(scan: Scan) -> Left:
    in_variables = {k: size for k, size in scan.sizes.items() if k.holder == "user"}
    held = bytes_held(in_variables, scan.deadline)
    in_notebook = [held_by for held_by in scan.sizes if held_by.variables or held_by.history]
    objects = set().union(*(scan.verdicts.groups[held_by].objects for held_by in in_notebook))
    listed = objects.intersection(scan.ledger.listed_blocks())
    return Left(
        sum(map(scan.sizes.__getitem__, in_notebook)) - bytes_of(listed),
        {scan.names[root]: size for root, size in held.items() if holder_of(root) == "user"},
    )

"""The timeline logs what each cell has left behind.

A figure stands for a cell only if no other code ran in between.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from .._analysis.retained_size import bytes_held
from .._analysis.retainer_sets import holder_of
from .._model.basics import summed
from .._model.block import is_remote
from .._model.outcomes import CellTotal, Growth, History
from .._model.peaks import Peak
from .._model.runs import runs_of
from .._model.sizes import SIZEABLE
from .._model.snapshot import Snapshot, bytes_of
from .._scan.analysis import Analysis
from .._scan.scan import Scan
from .monitor import Monitor
from .readings import RunningCell

MOST_CELLS = 10_000
RISES_TO_BE_GROWING = 3


class Highest(NamedTuple):
    """A device's highest peak belongs to the cell that made it, not to one that began there."""

    peak: Peak
    maker: Peak
    """The last that rose to a new height by itself."""

    def after(self, later: Peak) -> "Highest":
        if later.nbytes <= self.peak.nbytes:
            return self
        maker = self.maker
        if later.rise >= min(SIZEABLE, maker.rise):
            return Highest(later, later)
        # What has crept in since, or come between cells, is no one cell's doing.
        is_still_its = 4 * (later.nbytes - maker.nbytes) <= maker.rise
        origin = maker if is_still_its else replace(later, cell=None, line=None)
        return Highest(replace(origin, nbytes=later.nbytes, workers=later.workers), maker)


class CellLog:
    """This has each cell's figures, and finds the roots that grow from cell to cell."""

    def __init__(self) -> None:
        self._cells: deque[CellTotal] = deque(maxlen=MOST_CELLS)
        self._unmeasured: deque[int] = deque(maxlen=MOST_CELLS)
        """The cells after which there was no time to measure each variable."""
        self._variables: dict[str, tuple[int, int]] = {}
        """Each variable's bytes, and how often they have risen since they last fell."""
        self._nbytes = 0
        self._highest: dict[str, Highest] = {}
        self.largest: tuple[int | None, Counter[str]] = None, Counter()
        """The last cell that was measured, and the bytes of each root of the notebook after it."""

    def add(self, cell: int, peaks: tuple[Peak, ...], *, is_a_question: bool) -> None:
        """Adds a cell. It counts as unmeasured until it is given its figures."""
        if self._cells and cell <= self._cells[-1].cell:  # The count was reset.
            self._cells.clear()
            self._unmeasured.clear()
            self._highest.clear()
        peaks = tuple(replace(peak, room=None) for peak in peaks)  # It is soon out of date.
        self._cells.append(CellTotal(cell, self._nbytes, False, peaks, is_a_question))
        self._highest = self._with(self._cells[-1].own_peaks)
        self._unmeasured.append(cell)

    def estimate(self, nbytes: int) -> None:
        """Sets the bytes for the latest cell if it was not measured, and for the next."""
        self._nbytes = nbytes
        if self._cells and not self._cells[-1].measured:
            self._cells[-1] = self._cells[-1]._replace(nbytes=nbytes)

    def measure(
        self, nbytes: int, variables: Mapping[str, int], history: Mapping[str, int] = {}
    ) -> None:
        """Sets the figures after the latest cell, unless it has some."""
        if not self._cells or self._cells[-1].measured:
            return
        self._nbytes = nbytes
        self._cells[-1] = self._cells[-1]._replace(nbytes=nbytes, measured=True)
        self._unmeasured.pop()
        self.largest = self._cells[-1].cell, Counter({**variables, **history})
        before, self._variables = self._variables, {}
        for name, size in variables.items():
            last, rises = before.get(name, (0, 0))
            self._variables[name] = size, 0 if size < last else rises + (size > last)

    def latest(self, most: int) -> list[CellTotal]:
        """Returns the latest cells, oldest first. It is safe on any thread."""
        return list(islice(reversed(self._cells.copy()), most))[::-1]

    def highest(self, peaks: Iterable[Peak]) -> dict[str, Peak]:
        """The highest of each device, were these counted too."""
        return {device: highest.peak for device, highest in self._with(peaks).items()}

    def note_peak(self, peak: Peak) -> None:
        """Remembers one that a question has found, outside any cell's readings."""
        self._highest = self._with([peak])

    def history(self, now: Snapshot) -> History:
        """Where cells went unmeasured, a variable's buffers from different cells count as rises."""
        cells, growing = self._cells_that_added(now), []
        for root in now.roots:
            rises = cells.get(root.name, 0)
            if root.holder == "user":
                last, measured = self._variables.get(root.name, (0, 0))
                rises = 0 if root.nbytes < last else measured + max(rises - bool(measured), 0)
            if rises >= RISES_TO_BE_GROWING:
                growing.append(Growth(root.name, root.nbytes))
        return History(tuple(self._cells), tuple(growing), now.complete)

    def _with(self, peaks: Iterable[Peak]) -> dict[str, Highest]:
        known = self._highest
        return known | {
            p.device: known[p.device].after(p) if p.device in known else Highest(p, p)
            for p in peaks
        }

    def _cells_that_added(self, now: Snapshot) -> dict[str, int]:
        """For each root, the cells that made its buffers and that no measurement covers."""
        unmeasured, holders = set(self._unmeasured), {r.name: r.holder for r in now.roots}
        added: dict[str, set[int | None]] = defaultdict(set)
        for run in runs_of(now.buffers):
            if run.holder == "library" or (run.holder == "user" and unmeasured):
                cells = run.cells() & unmeasured if run.holder == "user" else run.cells() - {None}
                if cells:
                    for name in (name for name in run.roots if holders.get(name) == run.holder):
                        added[name] |= cells
        return {name: len(cells) for name, cells in added.items()}


class Left(NamedTuple):
    """This is what a cell has left in the notebook, besides the arrays that a library lists."""

    unlisted_bytes: int
    variables: dict[str, int]
    history: Mapping[str, int]
    """What outputs and errors hold, and no variable."""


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
            self.log.measure(listed_bytes + left.unlisted_bytes, left.variables, left.history)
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
    sizes = scan.sizes
    if scan.libraries.has_asked_a_cluster:  # The tracker's own scans never do.
        groups = scan.verdicts.groups.items()
        sizes = +Counter(
            {k: own.where(lambda b: not is_remote(b.device)).nbytes for k, own in groups}
        )
    held = bytes_held({k: size for k, size in sizes.items() if k.holder == "user"}, scan.deadline)
    in_notebook = [held_by for held_by in sizes if held_by.variables or held_by.history]
    objects = set().union(*(scan.verdicts.groups[held_by].objects for held_by in in_notebook))
    listed = objects.intersection(scan.ledger.listed_blocks())
    return Left(
        sum(map(sizes.__getitem__, in_notebook)) - bytes_of(listed),
        {scan.names[root]: size for root, size in held.items() if holder_of(root) == "user"},
        summed((scan.names[k.history[0]], sizes[k]) for k in in_notebook if not k.variables),
    )

"""This module runs a scan, from the census to the verdicts, and puts one question to it."""

from bisect import bisect_left
from collections.abc import Callable
from contextlib import closing, suppress
from itertools import compress
from typing import Any, TypeVar

from .._analysis.retainer_sets import root_number
from .._analysis.verdicts import Verdicts, judge
from .._heap.deadline import Deadline, Limits
from .._heap.guards import undisturbed
from .._hosts.host import Host
from .._libraries.in_use import Libraries
from .._libraries.internal_parts import Remote
from .._model.basics import lazy
from .._model.block import Block, is_remote
from .._model.blocks import Blocks
from .._model.errors import InputError
from .._model.outcomes import Note
from .._model.snapshot import NO_ROOM, Snapshot
from .._views.notes import sentence
from . import census, process_account
from .analysis import Analysis, summarise
from .captured_heap import CapturedHeap, Modules, boundary_of, capture_heap
from .graph_builder import GraphBuilder
from .known_owners import Reach
from .ledger import Ledger
from .path_formatter import UNSEEN_ROOTS, PathFormatter
from .process_account import ProcessReadings, take_readings
from .scan import Scan
from .unfinished import spare_unfinished_work

DEFAULT_TIME_LIMIT = 5.0
# A scan of the notebook alone stands in for one that ran out of time. The rest is for paths.
_ATTEMPTS: tuple[tuple[Reach, float], ...] = (("heap", 0.65), ("notebook", 0.8))
_SHARE_FOR_READINGS, _SHARE_WITH_PATHS = 0.25, 0.9
_SHARE_FOR_CLUSTERS, _LONGEST_WAIT = 0.4, 60.0
"""The wait for a cluster's scheduler: a share of the time limit, and the most seconds."""
_OUT_OF_TIME = "There was not the time to look the target up. Raise %config ArrayMem.time_limit."

_T = TypeVar("_T")

# One per process, so that a buffer has one id whoever asks.
_ledger = Ledger()


class Scanner:
    """A scanner scans one host's heap anew for each question."""

    def __init__(
        self,
        host: Callable[[], Host],
        time_limit: float = DEFAULT_TIME_LIMIT,
        on_analysis: Callable[[Analysis], object] = lambda scan: None,
    ) -> None:
        """`on_analysis` is shown each scan of the whole heap, before the question is put."""
        self.host, self.time_limit, self.on_analysis = host, time_limit, on_analysis
        self.asks_clusters = True
        """Whether `analyze` may contact a cluster's scheduler. A partial scan never does."""

    def analyze(
        self,
        question: Callable[[Analysis], _T],
        subject: list[Any] | None = None,
        *,
        hold_all: bool = False,
    ) -> _T:
        """Scans the whole heap as it is now. The answer must be plain data.

        `subject` is emptied, and its objects are captured too.
        """

        def reported(scan: Analysis) -> _T:
            self.on_analysis(scan)
            return question(scan)

        def answer(attempts: _Attempts) -> _T:
            try:
                if self.asks_clusters:
                    attempts.libraries.ask_the_clusters(
                        min(_SHARE_FOR_CLUSTERS * self.time_limit, _LONGEST_WAIT)
                    )
                return attempts.answer(reported, subject or [], hold_all)
            finally:
                attempts.libraries.each(Remote.forget_the_cluster)

        return self._run(answer)

    def partial_scan(
        self, question: Callable[[Scan], _T], reach: Reach, limits: Limits | None = None
    ) -> _T | None:
        """Scans a part of the heap, which proves nothing. None if it came to a limit."""
        return self._run(lambda attempts: attempts.partial_scan(question, reach), limits)

    def snapshot(self) -> Snapshot:
        return self.analyze(Analysis.snapshot)

    def listed_bytes(self, cell: int | None, limits: Limits) -> tuple[int | None, float]:
        """Note the listed arrays that are new in `cell`, with no capture.

        Returns their total if there was time to describe them, and the seconds that listing took.
        """

        def job() -> tuple[int | None, float]:
            deadline = self._deadline(limits)
            describe = census.list_arrays(Libraries(), _ledger, cell, deadline)
            seconds = deadline.spent
            with suppress(TimeoutError):
                return describe().nbytes, seconds
            return None, seconds

        return undisturbed(job)

    def _deadline(self, limits: Limits | None) -> Deadline:
        seconds, objects = limits or Limits(self.time_limit)
        return Deadline(min(seconds, self.time_limit), objects)

    def _run(self, work: "Callable[[_Attempts], _T]", limits: Limits | None = None) -> _T:
        def job() -> _T:
            deadline = self._deadline(limits)
            host = self.host()
            try:
                with closing(_Attempts(host, deadline)) as attempts:
                    answer = work(attempts)
            finally:
                host.let_go_of_frames()
            if attempts.readings is not None:
                with suppress(MemoryError):
                    process_account.tidy_up(attempts.readings)
            return answer

        return undisturbed(job)


class _Attempts:
    """These are the captures for one question: if one runs out, a smaller one takes its place."""

    def __init__(self, host: Host, deadline: Deadline) -> None:
        self._host, self._deadline = host, deadline
        self.libraries = Libraries()
        for machinery in self.libraries.each(Remote.machinery).values():
            host.machinery |= machinery
        self._builder: GraphBuilder | None = None
        self._rows: Blocks | None = None
        """The plain arrays that a capture has met, in case there is not the time to judge them."""
        self.readings: ProcessReadings | None = None
        _ledger.begin_capture(self.libraries.adapters)  # What the last one met may be gone.

    @lazy
    def _modules(self) -> Modules:
        return Modules(self._host)

    def close(self) -> None:
        if self._builder is not None:
            self._builder.close()
        self._builder = None
        with suppress(MemoryError):
            _ledger.owners.tidy_up()

    def answer(self, question: Callable[[Analysis], _T], subject: list[Any], hold_all: bool) -> _T:
        self._deadline.allow(_SHARE_FOR_READINGS)
        scan, self.readings = None, take_readings(self._deadline)
        for reach, share in _ATTEMPTS:
            self._deadline.allow(share)
            try:
                scan = scan or self._analysis(reach, subject, hold_all)
            except TimeoutError:
                continue
            except MemoryError:
                self.libraries.warnings[NO_ROOM], self._rows = NO_ROOM, None
        if scan is not None:
            with suppress(MemoryError):
                return self._put(question, scan)
            self.libraries.warnings[NO_ROOM] = NO_ROOM
            scan = self._rows = None
            self.close()
        self._deadline.allow(float("inf"))
        met = [*_ledger.listed_blocks(), *_ledger.unlisted_blocks()]
        blocks = (self._rows or Blocks([])).with_objects([b for b in met if not b.is_file])
        nothing = self._judged(CapturedHeap.empty(blocks), proven=False)
        return self._put(question, summarise(nothing, self.readings, complete=False))

    def partial_scan(self, question: Callable[[Scan], _T], reach: Reach) -> _T | None:
        with suppress(TimeoutError, MemoryError):
            return question(self._scan(reach, [], hold_all=False, is_trusted=True))
        return None

    def _put(self, question: Callable[[Analysis], _T], scan: Analysis) -> _T:
        self._deadline.allow(_SHARE_WITH_PATHS)
        try:
            return question(scan)
        except TimeoutError:
            raise InputError(_OUT_OF_TIME) from None

    def _analysis(self, reach: Reach, subject: list[Any], hold_all: bool) -> Analysis:
        scan = self._scan(reach, subject, hold_all=hold_all, is_trusted=reach == "heap")
        return summarise(scan, self.readings, complete=reach == "heap" and scan.heap.counts_add_up)

    def _scan(self, reach: Reach, subject: list[Any], *, hold_all: bool, is_trusted: bool) -> Scan:
        host, libraries, deadline = self._host, self.libraries, self._deadline
        self.close()
        census.list_arrays(libraries, _ledger, host.listed_cell, deadline)()
        _ledger.begin_capture(libraries.adapters)
        builder = self._builder = GraphBuilder(
            libraries, _ledger, deadline, reach, boundary_of(host, reach), hold_all=hold_all
        )
        heap = capture_heap(host, self._modules, builder, subject)
        new, self._rows = _ledger.end_capture(reach), heap.holdings.claimed.with_objects([])
        if not heap.counts_add_up:
            libraries.warnings["counts are off"] = sentence(Note("counts are off"))
        heap = spare_unfinished_work(host, libraries, heap)
        scan = self._judged(heap, proven=is_trusted and heap.counts_add_up)
        if host.unlisted_cell is not None:
            _date(scan.verdicts, new, builder.claims.owners.first_new, host.unlisted_cell)
        return scan

    def _judged(self, heap: CapturedHeap, *, proven: bool) -> Scan:
        host, libraries, deadline = self._host, self.libraries, self._deadline
        verdicts = judge(heap.holdings, proven=proven)
        formatter = PathFormatter(host, self._modules, libraries, verdicts.routes, heap, deadline)
        sources = enumerate(host.sources)
        names = UNSEEN_ROOTS | {root_number(each.holder, n): each.name for n, each in sources}
        sizes = verdicts.sizes()
        return Scan(host, libraries, _ledger, deadline, heap, verdicts, formatter, sizes, names)


def _date(verdicts: Verdicts, new: list[Block], first_new_row: int, cell: int) -> None:
    """Put the new blocks that the notebook holds down to `cell`."""
    if new:
        for block in set(new).intersection(verdicts.blocks.objects):
            held_by = verdicts.held_by[block]
            # A cluster's buffer is new to us at the first question, whenever it was made.
            if (held_by.variables or held_by.history) and not is_remote(block.device):
                block.cell = cell
    rows, owners = verdicts.blocks.rows, _ledger.owners
    new_rows = rows[bisect_left(rows, first_new_row) :]
    retainer_sets = verdicts.of_claims[len(verdicts.of_claims) - len(new_rows) :]
    held = {held_by for held_by in set(retainer_sets) if held_by.variables or held_by.history}
    owners.date(compress(new_rows, map(held.__contains__, retainer_sets)), cell)
    for row, block in verdicts.blocks.table.items():
        block.cell = owners.known.cells[row] or None

"""A watch samples its cell as that runs, within a share of its time."""

import sys
from collections.abc import Callable
from functools import partial
from math import inf
from time import perf_counter

from .._analysis.retainer_sets import GARBAGE
from .._hosts.host import Host
from .._model.errors import logged
from .._model.peaks import Garbage, Growing, Location, Peak, Sample, Watched
from .._model.sizes import LARGE, SIZEABLE
from .._process import gauges
from .._scan.path_formatter import UNSEEN_ROOTS
from .._scan.scan import Scan
from .._scan.scanner import Scanner
from .._tracking.readings import Curves, RunningCell
from .._views import watch as view
from .samples import Suspended, add_libraries_calls, lengths, samples
from .trends import FEWEST_SAMPLES, Trend, Trends, other_rises

_SHARE = 0.03
_FREE_SECONDS = 0.05
"""Without them, a short cell would get a single sample."""
_SOONEST = 0.03
_BETWEEN_DRAWINGS = 0.5
_LONG = 50_000
"""A collection with so many items would make every sample slow. Only its length is followed."""
_SECONDS_FOR_GENERATORS, _SECONDS_FOR_THE_HEAP, _BYTES_FOR_A_SCAN = 3e-8, 1.5e-7, 40
"""About what each search takes for each of Python's allocations, and the most that a scan does."""


class Watch:
    """This is one `%%live_arrays watch`, from its first reading to its result."""

    def __init__(
        self,
        run: RunningCell,
        host: Callable[[], Host],
        time_limit: float,
        draw: Callable[[Curves, float], object],
    ) -> None:
        self._run, self._host, self._time_limit, self._draw = run, host, time_limit, draw
        self._started = perf_counter()
        self.curves, self._trends, self._suspended = Curves(), Trends(), Suspended()
        self._sample_due = _SOONEST
        self._drawing_due = self._search_due = self._spent = self._last_cost = 0.0
        self._in_libraries: set[str] = set()
        self._skipped: dict[int, str] = {}
        self._garbage: Garbage | None = None
        self._in_variables: list[int] = []
        """The bytes of the variables' arrays at each sample."""
        self._rise_scanned_for = 0

    @property
    def seconds(self) -> float:
        return perf_counter() - self._started

    def on_reading(self, run: RunningCell) -> bool:
        now = self.seconds
        self.curves.add(now, {name: c.latest.in_use for name, c in run.marks.copy().items()})
        if now >= self._drawing_due:
            self._drawing_due = now + max(_BETWEEN_DRAWINGS, min(now / 100, 5))
            with logged("Drawing a watch"):
                self._draw(self.curves, now)
        return now >= self._sample_due

    def in_a_pause(self) -> None:
        if (start := self.seconds) < self._sample_due:
            return
        try:
            self._sample()
            if self._spent + _foreseen(_SECONDS_FOR_THE_HEAP) < _FREE_SECONDS + _SHARE * start:
                self._scan_for_garbage(2 * self._rise_scanned_for)
        finally:
            now = self.seconds
            self._last_cost = now - start
            self._spent += self._last_cost
            affordable = (self._spent - _FREE_SECONDS) / _SHARE
            self._sample_due = max(now + max(_SOONEST, now / 20), affordable)

    def outcome(self, peaks: tuple[Peak, ...]) -> Watched:
        with self._run.lock:
            seconds, count = self.seconds, len(self._trends.times)
            last_inside, self._sample_due = max(self._trends.times, default=0), inf
            self.curves.add(seconds, {peak.device: peak.after for peak in peaks})
            if count and self._last_cost < _FREE_SECONDS + _SHARE * seconds:
                self._sample()
            self._scan_for_garbage(self._rise_scanned_for)
        trends = [trend for trend in self._trends.growing(last_inside) if self._matters(trend)]
        growing = tuple(self._growing(trend) for trend in trends if not trend.place.is_a_length)
        notes = list(other_rises(self._trends, trends, self.curves, seconds, self._garbage))
        if self._skipped:
            notes.append(view.skipped(self._skipped.values()))
        # An import at the top of the cell may have had all the samples.
        complete = count >= FEWEST_SAMPLES and 2 * last_inside > seconds
        if not complete:
            named, dear = bool(growing), self._spent > _FREE_SECONDS
            notes.append(view.too_few_looks(count, has_named_some=named, were_dear=dear))
        elif not growing and (brief := max(self._trends.seen_briefly(last_inside), default=None)):
            complete, notes = False, [*notes, view.seen_too_briefly(*brief)]
        return Watched(round(seconds, 3), count, growing, complete, tuple(notes), peaks)

    def _sample(self) -> None:
        time, seen = self.seconds, dict[Location, Sample]()

        def host() -> Host:
            found = self._with_every_call(self._host(), time)
            seen.update(lengths(found))
            last_first = reversed(seen.items())
            long = {s.address: p.path for p, s in last_first if s.holding.buffers >= _LONG}
            found.skipped = list(long)
            self._skipped = long | self._skipped
            return found

        if not _has_room_for_a_scan():
            return
        has_changed, in_libraries = self._trends.has_changed, self._in_libraries
        question = partial(samples, has_changed=has_changed, in_libraries=in_libraries)
        with self._run.not_counted():
            arrays = Scanner(host, self._time_limit).partial_scan(question, "notebook")
        if arrays is not None:
            self._trends.add(time, arrays | seen)
            objects = {s.address: s for place, s in arrays.items() if place.parent is None}
            self._in_variables.append(sum(each.holding.nbytes for each in objects.values()))

    def _scan_for_garbage(self, beyond: int) -> None:
        """Scans the whole heap if memory has risen besides the variables, which lead to none."""
        rise = max((own[-1] - own[0] for own in self.curves.up_to_now.values()), default=0)
        first, *_, last = (self._in_variables or [0]) * 2
        if (rise := rise - (last - first)) <= max(LARGE, beyond) or not _has_room_for_a_scan():
            return
        self._rise_scanned_for = rise
        with self._run.not_counted():
            found = Scanner(self._host, self._time_limit).partial_scan(garbage, "heap")
        self._garbage = max(filter(None, [found, self._garbage]), default=None)

    def _with_every_call(self, host: Host, now: float) -> Host:
        cost = _foreseen(_SECONDS_FOR_GENERATORS)
        everywhere = now >= self._search_due and cost <= now * _SHARE / 4
        self._search_due = 4 * now if everywhere else self._search_due
        self._suspended.search(host, everywhere=everywhere)
        self._suspended.add_to(host)
        self._in_libraries |= add_libraries_calls(host)
        return host

    def _is_a_librarys(self, trend: Trend) -> bool:
        return "".join(trend.place.path.partition(">")[:2]) in self._in_libraries

    def _matters(self, trend: Trend) -> bool:
        """A library's lists grow as it works, such as while it compiles."""
        nbytes = trend.gain * (trend.latest.item_bytes if trend.place.is_a_length else 1)
        return nbytes >= SIZEABLE or not self._is_a_librarys(trend)

    def _growing(self, trend: Trend) -> Growing:
        kind = "library" if self._is_a_librarys(trend) else trend.kind
        remedy = view.remedy(kind, is_on_a_device=trend.latest.is_on_a_device)
        rate = round(trend.gain / trend.seconds)
        return Growing(trend.place.path, trend.latest.holding.nbytes, rate, kind, remedy)


def _foreseen(per_allocation: float) -> float:
    return sys.getallocatedblocks() * per_allocation


def _has_room_for_a_scan() -> bool:
    """Tells whether one fits. It must never be what gets the kernel killed."""
    return (room := gauges.room()) is None or room > _foreseen(_BYTES_FOR_A_SCAN)


def garbage(scan: Scan) -> Garbage:
    blocks = scan.blocks_held(lambda held_by: held_by.holder == "garbage")
    paths = scan.formatter.spell({GARBAGE: blocks.largest(1)} if blocks else {})
    return Garbage(blocks.nbytes, next(iter(paths.values()), UNSEEN_ROOTS[GARBAGE]))

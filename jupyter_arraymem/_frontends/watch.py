"""One `%%live_arrays watch`: looks inside its cell as it runs, within a share of its time."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from time import perf_counter

from .._model.growth import Growing, Place, Sight, Watched
from .._model.peaks import Peak
from .._questions.inspector import Inspector
from .._questions.look import Look
from .._questions.sights import sights
from .._views import watch as view
from .._watch.curves import Curves
from .._watch.trends import FEWEST_LOOKS, Trend, Trends, keeps_rising
from .monitor import Run

_SHARE, _SHARE_FOR_THE_HEAP = 0.05, 0.03
_FREE_SECONDS = 0.05
"""Without them, a short cell would get a single look."""
_SOONEST = 0.03
_SECONDS_PER_ALLOCATION = 2e-7
"""About what a look at the whole heap takes."""
_BETWEEN_DRAWINGS = 0.5
_MUCH = 64 * 2**20


class Watch:
    def __init__(
        self, inspector: Callable[[], Inspector], draw: Callable[[Curves, float], object]
    ) -> None:
        self._inspector, self._draw = inspector, draw
        self._started = perf_counter()
        self.curves, self._trends = Curves(), Trends()
        self._look_due = _SOONEST
        self._drawing_due = self._spent = self._spent_on_the_heap = 0.0
        self._arrays_at_first: int | None = None
        self._unexplained = self._unexplained_at_the_last_heap = 0

    @property
    def seconds(self) -> float:
        return perf_counter() - self._started

    def on_reading(self, run: Run) -> bool:
        now = self.seconds
        self.curves.add(now, {name: c.latest.in_use for name, c in run.climbs.copy().items()})
        if now >= self._drawing_due:
            self._drawing_due = now + max(_BETWEEN_DRAWINGS, min(now / 100, 5))
            with suppress(Exception):  # Whatever shows it, the looks go on.
                self._draw(self.curves, now)
        return now >= self._look_due

    def in_a_pause(self, run: Run) -> None:
        if (start := self.seconds) < self._look_due:
            return
        is_whole = self._is_time_for_the_heap(start)
        try:
            self._look(run, is_whole=is_whole)
        finally:
            now = self.seconds
            if is_whole:
                self._spent_on_the_heap += now - start
                self._unexplained_at_the_last_heap = self._unexplained
            else:
                self._spent += now - start
            affordable = (self._spent - _FREE_SECONDS) / _SHARE
            self._look_due = max(now + max(_SOONEST, now / 20), affordable)

    def outcome(self, run: Run, peaks: tuple[Peak, ...]) -> Watched:
        seconds, inside = self.seconds, len(self._trends.times)
        self.curves.add(seconds, {peak.device: peak.after for peak in peaks})
        if inside:
            self._look(run, is_whole=False)
        trends, complete = self._trends.growing(seconds), inside >= FEWEST_LOOKS
        notes = [] if complete else [view.too_few_looks(inside)]
        notes += self._rises_besides(trends) if complete else ()
        growing = tuple(map(_growing, trends))
        return Watched(round(seconds, 3), inside, growing, complete, tuple(notes), peaks)

    def _look(self, run: Run, *, is_whole: bool) -> None:
        def question(look: Look) -> tuple[dict[Place, Sight], int] | None:
            if is_whole and not look.complete:
                return None
            in_variables = sum(size for label, size in look.sizes.items() if label.variables)
            return sights(look, self._trends.has_changed), in_variables

        time, inspector = self.seconds, self._inspector()
        gain = sum(climb.gain for climb in run.climbs.copy().values())
        seen = inspector.ask(question) if is_whole else inspector.glance(question, "notebook")
        if seen is not None:
            self._trends.add(time, seen[0])
            first = self._arrays_at_first = self._arrays_at_first or seen[1]
            self._unexplained = gain - (seen[1] - first)

    def _is_time_for_the_heap(self, now: float) -> bool:
        """Only that shows Python objects and libraries. It is for a rise that no array explains."""
        if self._unexplained < max(_MUCH, 1.3 * self._unexplained_at_the_last_heap):
            return False
        cost = sys.getallocatedblocks() * _SECONDS_PER_ALLOCATION
        return self._spent_on_the_heap + cost <= _SHARE_FOR_THE_HEAP * now

    def _rises_besides(self, trends: list[Trend]) -> Iterator[str]:
        rate = sum(trend.gain / trend.seconds for trend in trends)
        for device, points in self.curves.points.items():
            rising = points[: points.index(max(points)) + 1]
            left = rising[-1] - rising[0] - int(rate * self.seconds)
            is_much = left >= max(_MUCH, (rising[-1] - rising[0]) // 2)
            coarse = [point // (_MUCH // 16) for point in rising]
            if is_much and 2 * len(rising) > len(points) and _is_steady(coarse):
                yield view.unexplained(device, left)


def _is_steady(points: list[int]) -> bool:
    return keeps_rising(range(len(points)), points, rises=8)


def _growing(trend: Trend) -> Growing:
    remedy = view.remedy(trend.kind, is_on_a_device=trend.latest.is_on_a_device)
    rate = round(trend.gain / trend.seconds)
    return Growing(trend.place.path, trend.latest.holding.nbytes, rate, trend.kind, remedy)

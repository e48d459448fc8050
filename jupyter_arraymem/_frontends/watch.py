"""One `%%live_arrays watch`: looks inside its cell as it runs, within a share of its time."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from time import perf_counter

from .._model.block import HOST
from .._model.growth import Growing, Watched
from .._model.peaks import Peak
from .._questions.inspector import Inspector
from .._questions.sights import sights
from .._views import watch as view
from .._watch.curves import Curves
from .._watch.trends import FEWEST_LOOKS, Trend, Trends, keeps_rising
from .monitor import Run

_SHARE = 0.04
_FREE_SECONDS = 0.05
"""Without them, a short cell would get a single look."""
_SOONEST = 0.03
_BETWEEN_DRAWINGS = 0.5
_MUCH, _A_STEP = 64 * 2**20, 4 * 2**20


class Watch:
    def __init__(
        self, inspector: Callable[[], Inspector], draw: Callable[[Curves, float], object]
    ) -> None:
        self._inspector, self._draw = inspector, draw
        self._started = perf_counter()
        self.curves, self._trends = Curves(), Trends()
        self._look_due = _SOONEST
        self._drawing_due = self._spent = 0.0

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

    def in_a_pause(self) -> None:
        if (start := self.seconds) < self._look_due:
            return
        try:
            self._look()
        finally:
            now = self.seconds
            self._spent += now - start
            affordable = (self._spent - _FREE_SECONDS) / _SHARE
            self._look_due = max(now + max(_SOONEST, now / 20), affordable)

    def outcome(self, peaks: tuple[Peak, ...]) -> Watched:
        seconds, inside = self.seconds, list(self._trends.times)
        self.curves.add(seconds, {peak.device: peak.after for peak in peaks})
        if inside:
            self._look()
        trends, complete = self._trends.growing(max(inside, default=0)), len(inside) >= FEWEST_LOOKS
        notes = self._rises_besides(trends) if complete else [view.too_few_looks(len(inside))]
        growing = tuple(_growing(trend) for trend in trends if not trend.place.is_a_length)
        return Watched(round(seconds, 3), len(inside), growing, complete, tuple(notes), peaks)

    def _look(self) -> None:
        time, question = self.seconds, partial(sights, has_changed=self._trends.has_changed)
        if (seen := self._inspector().glance(question, "notebook")) is not None:
            self._trends.add(time, seen)

    def _rises_besides(self, trends: list[Trend]) -> Iterator[str]:
        rate = sum(trend.gain / trend.seconds for trend in trends if not trend.place.is_a_length)
        longer = {t.place.path: t.latest.holding.buffers for t in trends if t.place.is_a_length}
        name, gain = self._trends.largest_gain()
        for device, points in self.curves.points.items():
            rising = points[: points.index(max(points)) + 1]
            left = rising[-1] - rising[0] - int(rate * self.seconds)
            is_much = left >= max(_MUCH, (rising[-1] - rising[0]) // 2)
            if is_much and 2 * len(rising) > len(points) and _is_steady(rising):
                taker = name if 2 * gain > left else None
                yield view.unexplained(device, left, longer if device == HOST else {}, taker)


def _is_steady(points: list[int]) -> bool:
    return keeps_rising(range(len(points)), [point // _A_STEP for point in points], rises=8)


def _growing(trend: Trend) -> Growing:
    remedy = view.remedy(trend.kind, is_on_a_device=trend.latest.is_on_a_device)
    rate = round(trend.gain / trend.seconds)
    return Growing(trend.place.path, trend.latest.holding.nbytes, rate, trend.kind, remedy)

"""This module tells from a cell's samples what kept growing, and what else kept rising."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from operator import itemgetter
from typing import NamedTuple

from .._model.basics import grouped
from .._model.block import HOST
from .._model.path import is_local
from .._model.peaks import Garbage, GrowthKind, Holding, Location, Sample
from .._model.sizes import HUGE, LARGE, SIZEABLE
from .._tracking.readings import Curves
from .._views import watch as view

FEWEST_SAMPLES = 3
_RISES_IF_REPLACED = 4
"""A batch of varying length rises twice in a row often enough."""
_MOSTLY = 0.8
_SLICES = 6
_MOST_PARTS_NAMED = 4
_SCALAR = 64


class Trend(NamedTuple):
    """A trend is one location that kept growing."""

    place: Location
    latest: Sample
    gain: int
    seconds: float
    kind: GrowthKind


@dataclass
class _Series:
    """A series is the samples of one location."""

    last_at: int
    latest: Sample
    changes: list[tuple[int, Holding]] = field(default_factory=list)
    """Each with the number of its sample."""
    count: int = 0
    is_one_object: bool = True
    parts_known_at: int = 0
    """The last sample that had its parts, or showed that they cannot have changed."""


class Trends:
    """This collects the samples of one watch, and finds the trends in them."""

    def __init__(self) -> None:
        self.times: list[float] = []
        self._series: dict[Location, _Series] = {}

    def has_changed(self, place: Location, nbytes: int) -> bool:
        series = self._series.get(place)
        return series is None or series.latest.holding.nbytes != nbytes

    def add(self, time: float, samples: Mapping[Location, Sample]) -> None:
        number = len(self.times)
        self.times.append(time)
        for place, sample in samples.items():
            series = self._series.setdefault(place, _Series(number, sample))
            has_changed = not series.changes or series.latest.holding[:2] != sample.holding[:2]
            if sample.has_parts or (not has_changed and series.parts_known_at == series.last_at):
                series.parts_known_at = number
            series.is_one_object &= sample.address == series.latest.address
            if has_changed:
                series.changes.append((number, sample.holding))
                series.latest = sample
            series.last_at, series.count = number, series.count + 1

    def largest_gain(self) -> tuple[str, int]:
        """Returns the variable of the last sample that has gained most since the first."""
        gains = (
            (place.path, series.latest.holding.nbytes - (first.nbytes if number == 0 else 0))
            for place, series in self._series.items()
            if series.last_at == len(self.times) - 1 and place == Location(place.path)
            for number, first in series.changes[:1]
        )
        return max(gains, key=itemgetter(1), default=("", 0))

    def growing(self, seconds: float) -> list[Trend]:
        """Returns the trends of so many seconds, fastest first. Each object is named once."""
        trends = (self._trend(place, series, seconds) for place, series in self._series.items())
        below: dict[Location | None, list[Trend]] = defaultdict(list)
        found = {trend.place: trend for trend in trends if trend is not None}
        for place, trend in found.items():
            above = place.parent
            while above is not None and above not in found:
                above = above.parent
            below[above].append(trend)
        named = _one_name_each(_most_exact(_one_name_each(below[None]), below))
        return sorted(named, key=lambda trend: -trend.gain / trend.seconds)

    def seen_briefly(self, seconds: float) -> Iterator[tuple[int, str]]:
        """Yields the bytes and name of each large collection that was never seen to level off."""
        lengths = (series for place, series in self._series.items() if place.is_a_length)
        last_seen = dict(sorted((series.latest.address, series.last_at) for series in lengths))
        for place, series in self._series.items():
            numbers, sizes = [n for n, _ in series.changes], list(map(_size, series.changes))
            life = last_seen.get(series.latest.address, -1) - numbers[0]
            rose = sizes == sorted(sizes) and len(sizes) > min(life, FEWEST_SAMPLES - 1)
            rose_late = 0 <= life <= 2 * (numbers[-1] - numbers[0])
            is_large = not place.is_a_length and sizes[-1] >= SIZEABLE
            if rose and rose_late and is_large and self.times[numbers[0]] <= seconds:
                yield sizes[-1], place.path

    def _trend(self, place: Location, series: _Series, seconds: float) -> Trend | None:
        (start, first), (end, last) = series.changes[0], max(series.changes, key=_size)
        gain, span = last.nbytes - first.nbytes, self.times[end] - self.times[start]
        if gain <= 0:
            return None
        top = place
        while top.parent is not None:
            top = top.parent
        whole = self._series[top]
        last_seen = self.times[whole.last_at if top is place else whole.parts_known_at]
        life = min(last_seen, seconds) - self.times[start]
        if whole.count < _MOSTLY * (whole.last_at - whole.changes[0][0] + 1):
            return None  # It belongs to one short call after another.
        # Such as the building of a model. What follows a long compilation is still growing.
        is_brief = 3 * span < seconds and gain < HUGE and self.times[end] < _MOSTLY * seconds
        if is_brief or 2 * span < life:
            return None
        has_fallen = series.latest.holding.nbytes < last.nbytes and 4 * span < 3 * life
        during = range(start, (series.last_at if has_fallen else end) + 1)
        numbers = [number for number, _ in series.changes]
        sizes = [_size(series.changes[bisect_right(numbers, n) - 1]) for n in during]
        piles_up = series.is_one_object and last.buffers > first.buffers
        rises = FEWEST_SAMPLES - 1 if piles_up else _RISES_IF_REPLACED
        if not keeps_rising([self.times[n] for n in during], sizes, rises):
            return None
        return Trend(place, series.latest, gain, span, _kind(first, last, series.latest))


def keeps_rising(times: Sequence[float], sizes: Sequence[int], rises: int) -> bool:
    """Whether it rose for good so often, and still did late; or its lowest rose, slice by slice."""
    ceilings, floors = accumulate(sizes, max), list(accumulate(reversed(sizes), min))[::-1]
    steps = [t for t, top, low in zip(times[1:], ceilings, floors[1:], strict=False) if low > top]
    span = times[-1] - times[0]
    if len(steps) >= rises and 2 * (steps[-1] - times[0]) > span:
        return True
    if len(times) < 2 * _SLICES:
        return False
    numbers = (min(int((time - times[0]) / span * _SLICES), _SLICES - 1) for time in times)
    slices = grouped(zip(numbers, sizes, strict=True))
    return len(slices) == _SLICES and all(a < b for a, b in pairwise(map(min, slices.values())))


def _one_name_each(trends: Iterable[Trend]) -> list[Trend]:
    """Keeps each object's plainest name: a global's, or else that of the outermost call."""

    def obscurity(trend: Trend) -> tuple[int, bool]:
        path = trend.place.path
        return path.count(".<") + path.count("._"), is_local(path)

    named: dict[object, Trend] = {}
    for trend in sorted(trends, key=obscurity):
        named.setdefault((trend.latest.address, trend.place.is_a_length), trend)
    return list(named.values())


def _most_exact(
    trends: list[Trend], below: Mapping[Location | None, list[Trend]]
) -> Iterator[Trend]:
    """A few parts stand for their whole, if they explain most of its growth."""
    for trend in trends:
        parts = list(_most_exact(below.get(trend.place, []), below))
        explained = sum(part.gain / part.seconds for part in parts)
        is_explained = 2 * explained > trend.gain / trend.seconds
        yield from parts if is_explained and len(parts) <= _MOST_PARTS_NAMED else [trend]


def _kind(first: Holding, last: Holding, latest: Sample) -> GrowthKind:
    gain = Holding(*(after - before for before, after in zip(first, last, strict=True)))
    if 2 * gain.in_graphs > gain.nbytes:
        return "graphs"
    if gain.buffers <= 0:
        return "one array"
    if gain.nbytes <= _SCALAR * gain.buffers:
        return "scalars"
    return "views" if latest.holds_small_views else "arrays"


def _size(change: tuple[int, Holding]) -> int:
    return change[1].nbytes


def other_rises(
    trends: Trends, growing: list[Trend], curves: Curves, seconds: float, garbage: Garbage | None
) -> Iterator[str]:
    """Words the rises that no growing array explains. `garbage` is the most seen at one time."""
    in_arrays = [trend for trend in growing if not trend.place.is_a_length]
    named = {trend.latest.address for trend in in_arrays}
    longer = [t for t in growing if t.place.is_a_length and t.latest.address not in named]
    explained = int(sum(trend.gain / trend.seconds for trend in in_arrays) * seconds)
    if garbage is not None and garbage.nbytes >= LARGE:
        explained += garbage.nbytes
        yield view.garbage(garbage)
    rises = {device: _steady_rise(points) for device, points in curves.points.items()}
    left = {d: n - explained for d, n in rises.items() if n - explained >= max(LARGE, n // 2)}
    # With spare memory to fill, the process does not rise. With unknown items, only it does.
    heavy = [trend for trend in longer if trend.gain * trend.latest.item_bytes >= SIZEABLE]
    name, gain = trends.largest_gain()
    explained = sum(trend.gain * trend.latest.item_bytes for trend in heavy)
    for device, nbytes in left.items():
        if device == HOST and 4 * explained > 3 * nbytes:
            continue
        first, *_, last = curves.up_to_now[device]
        if 2 * (last - first) < rises[device]:
            continue  # It was scratch, which the peak tells of.
        is_taken = 2 * gain > nbytes and all(t.place.path != name for t in in_arrays)
        yield view.unexplained(device, nbytes, (name, gain) if is_taken else None)
    unknown = [trend for trend in longer if HOST in left and not trend.latest.item_bytes]
    if heavy or unknown:
        yield view.piled_up({t.place.path: t.latest.holding.buffers for t in heavy or unknown})


def _steady_rise(points: Sequence[int]) -> int:
    """How far it rose, if it went on rising through most of the cell. Otherwise 0."""
    rising = points[: points.index(max(points)) + 1]
    if len(rising) < 2 * _SLICES or 2 * len(rising) < len(points):
        return 0
    edges = [len(rising) * number // _SLICES for number in range(_SLICES + 1)]
    # Ever larger scratch raises the tops. Only what stays raises the bottoms too.
    bottoms, rise = [min(rising[a:b]) for a, b in pairwise(edges)], rising[-1] - rising[0]
    steps = sum(after - before > rise // 30 for before, after in pairwise(bottoms))
    return rise if steps >= _SLICES - 2 else 0

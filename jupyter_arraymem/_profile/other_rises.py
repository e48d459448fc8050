"""What a watch says of memory that kept rising, and is in no array that it has named."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from .._model.block import HOST
from .._model.growth import Garbage
from .._model.sizes import LARGE, SIZEABLE
from .._tracking.readings import Curves
from .._views import watch as view
from .trends import Trend, Trends

_SLICES = 6


def other_rises(
    trends: Trends, growing: list[Trend], curves: Curves, seconds: float, garbage: Garbage | None
) -> Iterator[str]:
    """`garbage` is the most that was seen at one time."""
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

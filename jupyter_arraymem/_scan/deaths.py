"""This module reads how a kernel ended from its record. It blames memory only on evidence."""

from collections.abc import Iterator, Mapping, Sequence
from operator import itemgetter

from .._model.kernels import Death, Evidence, Record
from .._model.peaks import NEAR
from .._model.sizes import HUGE, LARGE

_LAST_MOMENTS_MS, _STEEP_MS = 2000, 30_000
_Readings = Sequence[tuple[int, int]]


def was_killed(record: Record, kills: Mapping[str, int]) -> bool:
    """Tells whether its group's count of kills has risen. Once that was told, it stands."""
    if record.told_by:
        return record.was_killed
    return any(kills.get(group, 0) > count for group, count in record.kills.items())


def death_of(record: Record, kills: Mapping[str, int]) -> Death:
    """`kills` are the system's counts as they are now."""
    steep = _steep_rise(record.readings)
    growth, milliseconds = steep or _rise(record.readings) or (None, None)
    return Death(
        record.pid,
        record.notebook,
        when=record.written,
        cell=record.cell if record.is_running else None,
        line=record.line,
        resident=record.resident,
        limit=record.limit,
        roots=record.roots,
        roots_cell=record.roots_cell,
        was_running=record.is_running,
        workers=record.workers,
        growth=growth,
        seconds=milliseconds and milliseconds / 1000,
        evidence=tuple(_evidence(record, kills, is_steep=steep is not None)),
        cell_id=record.cell_id,
        readings=record.readings,
    )


def _evidence(record: Record, kills: Mapping[str, int], *, is_steep: bool) -> Iterator[Evidence]:
    if was_killed(record, kills):
        yield "killed"
    if record.ceiling and (record.resident or 0) + record.workers >= NEAR * record.ceiling:
        yield "limit"
    if is_steep:
        yield "rise"


def _rise(readings: _Readings) -> tuple[int, int] | None:
    """Returns the bytes and milliseconds from the lowest reading to the last, if that is high."""
    if not readings:
        return None
    (start, lowest), (end, last) = min(reversed(readings), key=itemgetter(1)), readings[-1]
    is_high = last >= NEAR * max(map(itemgetter(1), readings))
    return (
        (last - lowest, end - start) if is_high and last - lowest >= LARGE and end > start else None
    )


def _steep_rise(readings: _Readings) -> tuple[int, int] | None:
    """A steep rise makes a quarter of the size, and is at a new height in the last moments."""
    end, last = readings[-1] if readings else (0, 0)
    rise = _rise([each for each in readings if end - each[0] <= _STEEP_MS])
    earlier = max((nbytes for time, nbytes in readings if end - time > _LAST_MOMENTS_MS), default=0)
    return rise if rise and rise[0] >= max(2 * HUGE, last // 4) and last > 1.01 * earlier else None

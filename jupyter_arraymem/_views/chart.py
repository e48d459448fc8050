"""The browser's chart shows memory over time: each cell's figures, and the running one's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from .._model.block import HOST, Counters
from .._model.outcomes import CellTotal
from .._model.peaks import Peak
from .._model.snapshot import Snapshot
from .._model.text import format_size
from . import peaks
from .words import NOT_MEASURED, signed

MOST_CELLS = 40
_STALE_SECONDS = 2


@dataclass(frozen=True)
class Use:
    """This is one device during one cell."""

    after: int
    peak: int
    text: str


@dataclass(frozen=True)
class CellBar:
    """This is one cell in the chart."""

    cell: int
    nbytes: int | None
    """In arrays. None if it was not measured."""
    size: str
    uses: dict[str, Use]


@dataclass(frozen=True)
class Gauge:
    """This is what a device's allocator, or the process, has in use."""

    device: str
    label: str
    nbytes: int
    size: str
    limit: int | None
    limit_size: str
    points: list[int] = field(default_factory=list)
    """The running cell so far."""
    course: str = ""


def cell_bars(cells: Sequence[CellTotal]) -> list[CellBar]:
    return [
        CellBar(
            total.cell,
            total.nbytes if total.measured else None,
            format_size(total.nbytes) if total.measured else NOT_MEASURED,
            {peak.device: _use(peak, is_ours=total.is_a_question) for peak in total.peaks},
        )
        for total in cells[-MOST_CELLS:]
    ]


def gauges(snapshot: Snapshot) -> list[Gauge]:
    found = [
        _gauge(device.name, device.bytes_in_use, device.bytes_limit)
        for device in snapshot.devices
        if device.bytes_in_use is not None and device.name != HOST
    ]
    process = snapshot.process
    return found + ([_gauge(HOST, process.resident, process.limit)] if process else [])


def moving(
    peak: Peak, now: Counters, limit: int | None, points: Iterable[int], age: float
) -> Gauge:
    """Makes the gauge of a running cell. `now` was read `age` seconds ago."""
    gauge, change = _gauge(peak.device, now.in_use, limit), now.in_use - peak.before
    course = f"{signed(change)} in this cell, {_peak(peak)}"
    when = f", {age:,.0f} s ago" if age >= _STALE_SECONDS else ""
    return replace(gauge, size=gauge.size + when, points=list(points), course=course + when)


def _gauge(device: str, nbytes: int, limit: int | None) -> Gauge:
    size, limit_size = format_size(nbytes), format_size(limit) if limit else ""
    return Gauge(device, peaks.title(device), nbytes, size, limit, limit_size)


def _use(peak: Peak, *, is_ours: bool) -> Use:
    """The peak of a cell that only asks us a question is of our making."""
    after = format_size(peak.after)
    if is_ours:
        return Use(peak.after, peak.after, after)
    return Use(peak.after, peak.nbytes, f"{after}, {_peak(peak)}")


def _peak(peak: Peak) -> str:
    return f"peak {peaks.size(peak)}{peaks.at_line(peak)}"

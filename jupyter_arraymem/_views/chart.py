"""This module shows memory over time: the browser's chart, and `history` as text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from .._model.block import HOST, Counters
from .._model.outcomes import CellTotal, History
from .._model.peaks import Peak
from .._model.sizes import HUGE
from .._model.snapshot import Snapshot
from .._model.text import format_size, printable, short_path
from . import peaks
from .kernels import after_a_death
from .words import NOT_MEASURED, caveat, signed

MOST_CELLS = 40
_STALE_SECONDS = 2
_MOST_IN_TEXT = 20
_CHART_WIDTH = 24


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
    size = gauge.size + peaks.with_workers(now.workers) + when
    return replace(gauge, size=size, points=list(points), course=course + when)


def _gauge(device: str, nbytes: int, limit: int | None) -> Gauge:
    size, limit_size = format_size(nbytes), format_size(limit) if limit else ""
    return Gauge(device, peaks.title(device), nbytes, size, limit, limit_size)


def _use(peak: Peak, *, is_ours: bool) -> Use:
    """The peak of a cell that only asks us a question is of our making."""
    after = format_size(peak.own_after)
    if is_ours:
        return Use(peak.own_after, peak.own_after, after)
    return Use(peak.own_after, peak.nbytes, f"{after}, {_peak(peak)}")


def _peak(peak: Peak) -> str:
    return f"peak {peaks.size(peak)}{peaks.with_workers(peak.workers)}{peaks.at_line(peak)}"


def history(log: History, *, is_tracking: bool) -> str:
    off = [] if is_tracking else ["Recording is off. To turn it on: %config ArrayMem.track = True"]
    death = [after_a_death(log.died), ""] if log.died else []
    if not log.cells:
        nothing = "No cell has been recorded yet. Each one will be, from now on."
        return "\n".join([*death, *(off or [nothing])])
    lines = [*death, *_rows(log.cells), "", *off, *_growing(log), *_next_step(log)]
    return "\n".join([*lines, *caveat(log.complete)])


def _rows(cells: Sequence[CellTotal]) -> Iterator[str]:
    shown = cells[-_MOST_IN_TEXT:]
    earlier = len(cells) - len(shown)
    left_out = f" ({earlier:,} earlier in --json)" if earlier else ""
    yield f"Bytes in arrays after each cell{left_out}"
    yield f"{'':>10} {'arrays':>12}  {'':<{_CHART_WIDTH}} {'process':>9}"
    most = max([1, *(cell.nbytes for cell in shown if cell.measured)])
    before = next((cell for cell in reversed(cells[:earlier]) if cell.measured), None)
    for cell in shown:
        size = format_size(cell.nbytes) if cell.measured else NOT_MEASURED
        bar = "█" * round(cell.nbytes / most * _CHART_WIDTH) if cell.measured else ""
        process = "" if cell.resident is None else format_size(cell.resident)
        row = f"{f'In[{cell.cell}]':>10} {size:>12}  {bar:<{_CHART_WIDTH}} {process:>9}"
        yield f"{row}   {'; '.join(_remarks(cell, before))}".rstrip()
        before = cell if cell.measured else before


def _remarks(cell: CellTotal, last_measured: CellTotal | None) -> Iterator[str]:
    for peak in (peak for peak in cell.own_peaks if peaks.passed(peak) or peak.workers >= HUGE):
        where = f" on {printable(peak.device)}" if peak.device != HOST else ""
        where += peaks.with_workers(peak.workers)
        yield f"peak {peaks.size(peak)}{where}{peaks.at_line(peak)}"
    if cell.measured and last_measured:
        first, change = last_measured.cell + 1, cell.nbytes - last_measured.nbytes
        if change and first < cell.cell:
            yield f"{signed(change)} over cells {first} to {cell.cell}"


def _growing(log: History) -> Iterator[str]:
    if log.growing:
        yield "Growing from cell to cell:"
        yield from (f"  {short_path(name, 40)}   {format_size(n)}" for name, n in log.growing)
    elif log.complete:
        yield "No arrays keep piling up. For Python objects, compare two reports: %live_arrays"
        if not all(cell.measured for cell in log.cells[-_MOST_IN_TEXT:]):
            yield "Growth in cells not measured may be missed. Rerun them between mark and diff."
    else:
        yield "Which roots grow is not known."


def _next_step(log: History) -> Iterator[str]:
    shown = (peak for cell in log.cells[-_MOST_IN_TEXT:] for peak in cell.own_peaks)
    own = (peak for peak in shown if 2 * peak.workers < peak.nbytes)  # `watch` sees no worker.
    highest = max(own, key=peaks.passed, default=None)
    kept = max((cell.nbytes for cell in log.cells[-1:]), default=0)
    if highest and peaks.passed(highest) > max(kept, HUGE):
        yield (
            f"In[{highest.cell}] took {format_size(peaks.passed(highest))} more than it kept. "
            f"To see what grows inside it, run it under {peaks.WATCH}"
        )
    if log.growing:
        yield f"For ways to get it back: %live_arrays why {printable(log.growing[0].name)}"
    elif log.complete:
        yield "To see where the memory is: %live_arrays tree"

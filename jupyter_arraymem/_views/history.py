"""This module gives the result of `history` as text."""

from collections.abc import Iterator, Sequence

from .._model.block import HOST
from .._model.outcomes import CellTotal, History
from .._model.sizes import HUGE
from .._model.text import format_size, printable, short_path
from . import peaks
from .words import NOT_MEASURED, caveat, signed

_MOST_CELLS = 20
_CHART_WIDTH = 24


def history(log: History, *, is_tracking: bool) -> str:
    off = [] if is_tracking else ["Recording is off. To turn it on: %config ArrayMem.track = True"]
    if not log.cells:
        return "".join(off) or "No cell has been recorded yet. Each one will be, from now on."
    lines = [*_chart(log.cells), "", *off, *_growing(log), *_next_step(log)]
    return "\n".join([*lines, *caveat(log.complete)])


def _chart(cells: Sequence[CellTotal]) -> Iterator[str]:
    shown = cells[-_MOST_CELLS:]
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
    for peak in filter(peaks.passed, cell.own_peaks):
        where = f" on {printable(peak.device)}" if peak.device != HOST else ""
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
        yield "No root keeps growing."
    else:
        yield "Which roots grow is not known."


def _next_step(log: History) -> Iterator[str]:
    shown = (peak for cell in log.cells[-_MOST_CELLS:] for peak in cell.own_peaks)
    highest = max(shown, key=peaks.passed, default=None)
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

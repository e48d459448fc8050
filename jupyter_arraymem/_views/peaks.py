"""Words for peaks, headroom and the guard."""

from collections.abc import Iterable

from .._model.block import HOST
from .._model.errors import printable
from .._model.peaks import Peak
from .._model.sizes import format_size

WATCH = "%%live_arrays watch"
_NOTABLE = 16 * 2**20


def place(device: str) -> str:
    return "the process" if device == HOST else printable(device)


def size(peak: Peak) -> str:
    return "at least " * peak.sampled + format_size(peak.nbytes)


def at_line(peak: Peak) -> str:
    return "" if peak.line is None else f" at line {peak.line}"


def passed(peak: Peak) -> int:
    """What a cell needed only while it ran. 0 if that is not worth a word."""
    nbytes = peak.nbytes - max(peak.before, peak.after)
    return nbytes if nbytes >= max(_NOTABLE, peak.nbytes // 50) else 0


def with_headroom(peak: Peak | None, in_use: int | None = None) -> str:
    """For a report's device or process, which has `in_use` now."""
    if peak is None:
        return ""
    cell = "" if peak.cell is None else f" in cell {peak.cell}"
    return f"peak {size(peak)}{cell}{at_line(peak)}{_headroom(peak, in_use or 0)}"


def of_this_cell(peak: Peak) -> str:
    return f"Peak: {place(peak.device)} reached {size(peak)}{_of_its_limit(peak)}."


def near_the_limit(peaks: Iterable[Peak]) -> str:
    near = list(peaks)
    facts = (f"{place(p.device)} reached {size(p)}{_of_its_limit(p)}" for p in near)
    advice = " To get an error before the kernel is killed: %config ArrayMem.memory_guard = '95%'"
    return f"Near the limit: {', and '.join(facts)}." + advice * any(p.device == HOST for p in near)


def past_the_guard(resident: int, level: int, mark: int, later: int) -> str:
    guard = f"memory_guard ({format_size(level)})"
    past = f"past {guard}" if mark == level else f"and is still growing above {guard}"
    return (
        f"The process has reached {format_size(resident)}, {past}. "
        f"Unless it shrinks, the next cell is stopped only at {format_size(later)}."
    )


def _of_its_limit(peak: Peak) -> str:
    limit = f" of {format_size(peak.limit)}" if peak.limit else ""
    return f"{limit}{at_line(peak)}{_headroom(peak, 0)}"


def _headroom(peak: Peak, in_use: int) -> str:
    if not peak.limit:
        return ""
    left = max(peak.limit - max(peak.nbytes, in_use), 0)
    return f"; headroom {'at most ' * peak.sampled}{format_size(left)}"

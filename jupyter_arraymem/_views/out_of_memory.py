"""This is what is said under an out-of-memory error."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from .._model.block import HOST
from .._model.outcomes import OutOfMemoryReport
from .._model.peaks import Peak
from .._model.records import RELEASABLE
from .._model.sizes import NOTABLE, SMALL, format_size
from .._model.text import printable, short_path
from . import words
from .notes import sentence
from .peaks import of_this_cell, why_it_failed
from .words import STYLES, figure

_LESS_AT_ONCE = "ask for less at once (a smaller batch, shape or dtype)"


def text(report: OutOfMemoryReport, peaks: Sequence[Peak], *, by_guard: bool) -> str:
    there = report.device.name if report.device else HOST
    lines = [_head(report, by_guard=by_guard)]
    if report.room:
        lines += why_it_failed(there, report.room, report.asked)
    lines += [*_next_step(report), *_table(report)]
    for peak in peaks:
        if peak.device == there:
            limit = None if by_guard else peak.limit
            lines.append(of_this_cell(replace(peak, room=None, limit=limit)))
    if report.candidates > 1:
        fullest = f"{printable(there)} is the fullest of {report.candidates}"
        lines.append(f"The error names no device, and {fullest}.")
    return "\n".join([*lines, *map(sentence, report.notes), *words.notes(report.outline)])


def _head(report: OutOfMemoryReport, *, by_guard: bool) -> str:
    head = "Out of memory: memory_guard has stopped the cell" if by_guard else "Out of memory"
    if report.asked:
        head += f" while asking for {format_size(report.asked)}"
    if report.held or not report.outline.complete:
        head += f". Arrays hold {words.amount(report.held, report.outline.complete)}"
    else:
        head += ". No arrays were found"  # It may be full of a library's that we do not know.
    if (device := report.device) is None:
        return f"{head} in host memory."
    head += f" on {printable(device.name)}" if report.candidates else f" on a {device.name} device"
    return "; ".join(filter(None, [head, words.allocator(device)])) + "."


def _next_step(report: OutOfMemoryReport) -> Iterator[str]:
    asked, useful = report.asked or 0, Counter(report.useful)
    python = sum(root.python or 0 for root in report.outline.roots if root.holder == "user")
    if report.device is not None or python < NOTABLE:
        python = 0
    if (releasable := sum(useful[holder] for holder in RELEASABLE)) >= min(SMALL, asked or SMALL):
        step = f"%live_arrays free would give back {format_size(releasable)} of that."
        is_enough = releasable >= asked
        yield step if is_enough else f"{step} That is less than it needs, so also {_LESS_AT_ONCE}."
    elif report.outline.complete:
        if useful["user"] + python >= max(asked, SMALL):
            end = ", or delete a variable that you can spare: %live_arrays free NAME"
        elif useful:
            end = ". The arrays that %live_arrays could free would not be enough."
        else:
            end = ". %live_arrays has nothing to free that would help."
        yield f"To make room, {_LESS_AT_ONCE}{end}"


def _table(report: OutOfMemoryReport) -> Iterator[str]:
    complete = report.outline.complete
    width = max((len(short_path(root.name, 40)) for root in report.roots), default=0)
    for name, holder, nbytes, frees, takes, history in report.roots:
        size = figure(nbytes, complete)
        line = f"  {short_path(name, 40):<{width}} {size:>10}   {STYLES[holder].short_name}"
        if complete and (frees != nbytes or takes):
            line += f", frees {format_size(frees)} {words.takes(takes, history)}"
        yield line.rstrip()

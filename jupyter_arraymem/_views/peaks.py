"""This module words a shortage of memory: peaks, headroom, the guard, and the help for an error."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from .._model.block import HOST
from .._model.outcomes import OutOfMemoryReport
from .._model.peaks import NEAR, Peak, Room
from .._model.records import RELEASABLE
from .._model.sizes import NOTABLE, SIZEABLE, SMALL
from .._model.text import format_size, name_list, printable, short_path
from . import failure, words, workers
from .notes import sentence
from .words import STYLES, figure

WATCH = "%%live_arrays watch"
GUARD_IGNORED = "The cell went on growing after the MemoryError of memory_guard."
_GIVE_AN_ERROR = ("ulimit", "vm.overcommit_memory")
"""These limits refuse a request. At any other, the process is killed or slowed."""
_LESS_AT_ONCE = "ask for less at once (a smaller batch, shape or dtype)"


def place(device: str) -> str:
    return "the process" if device == HOST else printable(device)


def title(device: str) -> str:
    return "process" if device == HOST else printable(device)


def size(peak: Peak) -> str:
    return ("at least " if peak.sampled else "") + format_size(peak.nbytes)


def with_workers(nbytes: int) -> str:
    return f" ({format_size(nbytes)} in workers)" if nbytes else ""


def at_line(peak: Peak) -> str:
    return "" if peak.line is None else f" at line {peak.line}"


def passed(peak: Peak) -> int:
    """What a cell needed only while it ran. 0 if that is not worth a word."""
    nbytes = peak.nbytes - max(peak.before, peak.after)
    return nbytes if nbytes >= max(SIZEABLE, peak.nbytes // 50) else 0


def with_headroom(peak: Peak | None, room: Room | None) -> str:
    """Words the peak of a report's device or process, which has `room` now."""
    if peak is None:
        return ""
    cell = "" if peak.cell is None else f" in cell {peak.cell}"
    return (
        f"peak {size(peak)}{with_workers(peak.workers)}{cell}{at_line(peak)}{_headroom(peak, room)}"
    )


def of_this_cell(peak: Peak) -> str:
    return f"Peak: {_reached(peak)}{_headroom(peak, peak.room)}."


def why_it_failed(device: str, room: Room, asked: int | None) -> Iterator[str]:
    if _others_matter(room) and (asked or 0) <= room.nbytes + (room.others or 0):
        there = "the host's memory" if device == HOST else printable(device)
        yield f"{format_size(room.others or 0)} of {there} is held by {_others(room)}."
    if room.under:
        yield f"The process's memory is limited by {printable(room.under)}."


def near_the_limit(peaks: Iterable[Peak]) -> str:
    near = list(peaks)
    facts = (f"{_reached(peak)}{_headroom(peak, peak.room)}" for peak in near)
    advice = "".join(_guard_for(peak) for peak in near if peak.device == HOST)
    return f"Near the limit: {', and '.join(facts)}.{advice}"


def past_the_guard(used: int, workers: int, level: int, mark: int, later: int) -> str:
    guard = f"memory_guard ({format_size(level)})"
    past = f"past {guard}" if mark == level else f"and is still growing above {guard}"
    return (
        f"The process has reached {format_size(used)}{with_workers(workers)} "
        f"without its code and mapped files, {past}. "
        f"Unless it shrinks, the next cell is stopped only at {format_size(later)}."
    )


def guard_fired(lines: Sequence[int | None], *, has_ended_the_cell: bool) -> str:
    """Tells of the errors that the guard raised in one cell, given the line of each."""
    known = [str(line) for line in dict.fromkeys(lines) if line is not None]
    text = "memory_guard fired" if len(lines) == 1 else f"memory_guard fired {len(lines):,} times"
    if known:
        text += f" at {'line' if len(known) == 1 else 'lines'} {name_list(known)}"
    caught = len(lines) - 1 if has_ended_the_cell else len(lines)
    if not caught:
        return f"{text}."
    errors = "its error" if len(lines) == 1 else f"{caught:,} of its errors"
    return f"{text}. The cell caught {errors}, so the work that was cut short may be missing."


def _reached(peak: Peak) -> str:
    limit = f" of {format_size(peak.limit)}" if peak.limit else ""
    reached = f"{size(peak)}{limit}{with_workers(peak.workers)}"
    return f"{place(peak.device)} reached {reached}{at_line(peak)}"


def _headroom(peak: Peak, room: Room | None) -> str:
    if room is None:
        return ""
    left = format_size(
        max(room.ceiling - max(replace(peak, room=room).in_its_room, room.in_use), 0)
    )
    text = f"; headroom {'at most ' if peak.sampled or room.others is None else ''}{left}"
    text += f" for {printable(room.library)}" if room.library else ""
    text += f" under {printable(room.under)}" if room.under else ""
    if _others_matter(room):
        text += f", with {format_size(room.others or 0)} held by {_others(room)}"
    return text


def _others_matter(room: Room) -> bool:
    return room.ceiling < NEAR * (room.ceiling + (room.others or 0))


def _others(room: Room) -> str:
    return "other processes" + ("" if room.others_are_sure else " or outside this one's allocators")


def _guard_for(peak: Peak) -> str:
    """Suggests a guard. A share of the limit is never reached where others have taken the rest."""
    room, level = peak.room, "95%"
    if room and (room.under or "").startswith(_GIVE_AN_ERROR):
        return ""
    if room and room.ceiling < 0.98 * (peak.limit or 0):
        level = f"{int(0.95 * room.ceiling) // 2**20}MiB"
    return (
        f" To get an error before the kernel is killed: %config ArrayMem.memory_guard = '{level}'"
    )


def out_of_memory(report: OutOfMemoryReport, peaks: Sequence[Peak], *, by_guard: bool) -> str:
    there = report.device.name if report.device else HOST
    failed, notes = report.failure, report.notes
    program = failed.program if failed else None
    lines = [_head(report, by_guard=by_guard)]
    if program:
        lines = list(failure.of_a_program(program, there, report.room))
    where = list(failure.of_a_line(failed)) if failed and not (program and program.peak) else []
    if failed and failed.exceeds:
        whole = "the host's memory" if there == HOST else there
        lines += [*where, failure.beyond_the_device(failed.exceeds, whole)]
        if not (failed.cause or failed.call):
            lines.append(f"Change the code to {_LESS_AT_ONCE}.")
        notes = [note for note in notes if note.kind == "keep"]
    else:
        lines += why_it_failed(there, report.room, report.asked) if report.room else ()
        lines += workers.other_kernels(report.outline, there)
        for advice in workers.advice(report.outline) if there == HOST else ():
            lines += advice.lines()
        lines += [*_next_step(report), *_table(report), *where]
        for peak in peaks:
            if peak.device == there and not program:
                limit = None if by_guard else peak.limit
                lines.append(of_this_cell(replace(peak, room=None, limit=limit)))
    if report.candidates > 1:
        fullest = f"{printable(there)} is the fullest of {report.candidates}"
        lines.append(f"The error names no device, and {fullest}.")
    lines += [*map(sentence, notes), *words.notes(report.outline)]
    return "\n".join([*lines, *(failure.next_step(failed) if failed else ())])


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

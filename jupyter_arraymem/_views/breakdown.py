"""This module words what makes a peak. `peak`, `fit`, `why` and the help for an error share it."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from .._model.basics import summed
from .._model.breakdown import Breakdown, Cause, CellPeak, PeakPart
from .._model.records import ExplainedProgram, Program
from .._model.sizes import NOTABLE
from .._model.text import format_size, printable, short_path
from .notes import SENTENCES
from .words import counted

_MOST_ROWS = 6
_WIDEST = 120
"""A notebook would wrap a wider table, so each line of source then goes below its row."""
_LEAST_FOR_A_ROW, _LEAST_FOR_ADVICE = 0.02, 0.2
"""Shares of the peak."""
_ADVICE: Mapping[Cause, str] = {
    "scan residuals": "keeps every step of a scan for the backward pass. Wrap the scan's body in "
    "jax.checkpoint, to keep only its carry.",
    "vmap": "is under a vmap, which holds all items at once. "
    "jax.lax.map(f, xs, batch_size=…) takes them in chunks.",
    "attention scores": "makes attention scores, which grow with the square of the sequence's "
    "length. A fused (flash) attention does not store them.",
    "logits": "makes logits, one for each token and word of the vocabulary. Computing the loss "
    "over chunks of the sequence holds fewer at once.",
}
NO_PARTS = SENTENCES["total only"]


class PeakRow(NamedTuple):
    """This is one line of the table. Each text is empty where it is not known."""

    nbytes: int
    size: str
    what: str
    layer: str = ""
    place: str = ""
    source: str = ""
    phase: str = ""
    cell: int | None = None


def rows(peak: Breakdown) -> list[PeakRow]:
    shown = [p for p in peak.parts[:_MOST_ROWS] if p.nbytes >= _LEAST_FOR_A_ROW * peak.nbytes]
    found = list(map(_row, shown or peak.parts[:1]))
    rest = peak.nbytes - sum(row.nbytes for row in found)
    return (
        [*found, PeakRow(rest, format_size(rest), "the rest")]
        if 1000 * rest > peak.nbytes
        else found
    )


def table(peak: Breakdown) -> Iterator[str]:
    cells = [
        (
            r.size,
            r.what,
            f"{r.layer} ({r.phase})".strip() if r.phase else r.layer,
            r.place,
            r.source,
        )
        for r in rows(peak)
    ]
    of_sizes, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    is_too_wide = 2 + of_sizes + sum(3 + width for width in widths if width) > _WIDEST
    source_above = ""
    for size, *others, source in cells:
        padded = (text.ljust(width) for text, width in zip(others, widths, strict=False) if width)
        yield "   ".join([f"  {size:>{of_sizes}}", *padded, "" if is_too_wide else source]).rstrip()
        if is_too_wide and source not in ("", source_above):
            yield " " * (of_sizes + 7) + source
        source_above = source


def advice(peak: Breakdown) -> Iterator[str]:
    """Names the cause of much of the peak, with no figure for what a change would save."""
    for cause, nbytes in summed((p.cause, p.nbytes) for p in peak.parts).most_common():
        if cause and nbytes >= _LEAST_FOR_ADVICE * peak.nbytes:
            first = next(part for part in peak.parts if part.cause == cause)
            layer = short_path(first.layer or "", 48)
            yield f"{place_of(first) or layer or 'It'} {_ADVICE[cause]}"


def table_and_advice(peak: Breakdown) -> list[str]:
    return ["", *table(peak), "", *advice(peak)] if peak.parts else []


def place_of(part: PeakPart) -> str:
    if part.line is None:
        return ""
    file = short_path(os.path.basename(part.file or ""), 30)
    return f"{file if part.cell is None else f'In[{part.cell}]'} line {part.line}"


def type_of(part: PeakPart) -> str:
    """Returns `12 × float32[8, 1024]`, or as much of it as is known."""
    if part.shape is None:
        return (
            "" if part.count is None else "1 array" if part.count == 1 else f"{part.count:,} arrays"
        )
    times = f"{part.count:,} × " if (part.count or 1) > 1 else ""
    return f"{times}{printable(part.dtype or '')}{list(part.shape)}"


def per_device(device: str, devices: int) -> str:
    return f"on each of {devices} devices" if devices > 1 else f"on {printable(device)}"


def has_a_peak(program: ExplainedProgram) -> bool:
    return (program.needs or 0) >= NOTABLE


def compiled(program: Program) -> str:
    shapes = counted(program.count, "shape")
    scratch = f"{format_size(program.scratch or 0)} of scratch memory"
    needs = f"; a call needs up to {scratch}" if program.scratch else ""
    return f"{short_path(program.name, 40)} is compiled for {shapes}{needs}."


def about_a_program(program: ExplainedProgram) -> str:
    """Returns the sentences that stand above its table."""
    if not has_a_peak(program):
        return compiled(program)
    return f"{compiled(replace(program, scratch=None))} {of_a_call(program)}"


def of_a_call(program: ExplainedProgram) -> str:
    largest = sorted(program.arguments, key=lambda part: -part.nbytes)[:2]
    # The batch is most often the last, and is what tells two programs apart.
    shown = [type_of(p) for p in program.arguments if p in largest or p is program.arguments[-1]]
    shown[-1:-1] = ["…"] * (len(program.arguments) > len(shown))
    call = "A call" if program.called else "It has not been called. A call"
    where = "per device" if program.devices == 1 else per_device("", program.devices)
    needs = f"needs {format_size(program.needs or 0)} {where}, for its scratch and its results"
    text = f"{call} with {', '.join(shown) or 'no arrays'} {needs}."
    return text if program.peak else f"{text} {NO_PARTS}"


def to_fit(call: str, varied: list[str]) -> str:
    flags = "".join(f" --vary {name}" for name in varied)
    question = "Find the size that fits" if varied else "Try a change without running it"
    return printable(f"{question}: %live_arrays fit {call}{flags}")


def of_a_cell(result: CellPeak) -> str:
    peak, device = result.peak, printable(result.peak.device)
    if not peak.nbytes:
        return "\n".join(["Peak: no array was made.", *result.notes])
    head = f"Peak on {device}: {format_size(peak.nbytes)} more than before"
    if result.refused:
        head += f", with the {format_size(result.refused)} that was refused"
    lines = [f"{head}.", *table_and_advice(peak)]
    if any(p.count is None and p.nbytes >= _LEAST_FOR_A_ROW * peak.nbytes for p in peak.parts):
        lines.append(
            "What is unnamed was measured, but is in no array that was seen: compiling, an "
            "operation's workspace, Python objects or another library."
        )
    if result.others:
        others = (f"{printable(name)} {format_size(nbytes)}" for name, nbytes in result.others)
        lines.append(f"Other peaks: {', '.join(others)}.")
    return "\n".join([*lines, *result.notes]).rstrip()


def _row(part: PeakPart) -> PeakRow:
    layer, source = short_path(part.layer or "", 44), short_path(part.source or "", 56)
    size, what = format_size(part.nbytes), type_of(part) or "unnamed"
    place, phase = place_of(part), part.phase or ""
    return PeakRow(part.nbytes, size, what, layer, place, source, phase, part.cell)

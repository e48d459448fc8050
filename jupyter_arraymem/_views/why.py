"""This module gives the result of `why` as text."""

import re
from collections.abc import Iterator

from .._model.basics import size_of, summed
from .._model.breakdown import Breakdown
from .._model.outcomes import Explanation, Remedy
from .._model.records import Buffer
from .._model.runs import runs_of
from .._model.savings import Saving
from .._model.sizes import NOTABLE
from .._model.snapshot import bytes_of
from .._model.text import format_size, name_list, printable, short_path
from . import account, breakdown, tree, workers
from .words import STYLES, finish, in_buffers, type_of

_GRAPH_NODES = re.compile(r"(?:\.next_functions\[\d+\]\[0\]){3,}")
_MOST_BUFFERS = 10
_LINES_OF_PARTS = 12


def text(explanation: Explanation) -> str:
    buffers = explanation.buffers
    target = short_path(explanation.target)
    has_buffers = buffers or not explanation.complete
    kinds = explanation.unmeasured
    parts = [
        in_buffers(buffers, explanation.complete) if has_buffers else "",
        account.python_objects(explanation.python),
        "" if buffers else account.mapped(sum(map(size_of, explanation.mapped))),
        account.cannot_be_measured(kinds) if kinds else "",
        workers.in_short(explanation.workers) if explanation.workers else "",
    ]
    lines = [f"{target}: {', and '.join(filter(None, parts))}"] if any(parts) else []
    lines += map(breakdown.about_a_program, explanation.programs[:_MOST_BUFFERS])
    if peak := peak_of(explanation):
        lines += breakdown.table_and_advice(peak)
    if not lines:
        return "\n".join([f"{target} holds no buffer.", *map(printable, explanation.notes)])
    if explanation.tree is None:
        lines += (line for b in buffers[:_MOST_BUFFERS] for line in _about(explanation, b))
        if len(buffers) > _MOST_BUFFERS:
            lines += ["", f"… and {len(buffers) - _MOST_BUFFERS:,} smaller (--json lists them all)"]
    else:
        lines += tree.lines(explanation.tree, _LINES_OF_PARTS, complete=explanation.complete)
        lines += [*tree.trained(explanation.tree), *other_holders(explanation)]
    lines += [""] if lines[-1] else []
    for remedy in explanation.remedies:
        lines.append(f"{trade(remedy)}:")
        lines += (f"    {printable(line)}" for line in remedy.code.split("\n"))
    if explanation.remedies and explanation.notes:
        lines.append("")
    lines += [*account.about_files(explanation.mapped), *map(printable, explanation.notes)]
    if step := next_step(explanation):
        lines.append(": ".join(step))
    return finish(lines, complete=explanation.complete)


def peak_of(explanation: Explanation) -> Breakdown | None:
    large = filter(breakdown.has_a_peak, explanation.programs)
    return max(filter(None, (each.peak for each in large)), key=size_of, default=None)


def next_step(explanation: Explanation) -> tuple[str, str] | None:
    """Returns a command and its lead-in. Deleting a function does nothing about its peak."""
    held = bytes_of(explanation.buffers) + (explanation.python or 0)
    if any(map(breakdown.has_a_peak, explanation.programs)) and held < NOTABLE:
        call = f"{short_path(explanation.target)}(ARGUMENTS)"
        return "To find the size that fits", f"%live_arrays fit {call} --vary NAME"
    return (lead_in(explanation), printable(explanation.command)) if explanation.command else None


def _about(explanation: Explanation, buffer: Buffer) -> Iterator[str]:
    devices, size = ", ".join(map(printable, buffer.devices)), format_size(buffer.nbytes)
    yield ""
    yield f"{buffer.library} {type_of(buffer)}   {size} on {devices}   (buffer id {buffer.id})"
    yield f"  holder: {buffer.holder} ({STYLES[buffer.holder].title.lower()})"
    if made := made_at(explanation, buffer):
        yield f"  made in {made}"
    yield from (f"  held by {short_path(path, 400)}" for path in map(without_graphs, buffer.paths))
    if len(buffer.roots) > len(buffer.paths):
        yield f"  and by {name_list(buffer.roots[len(buffer.paths) :])}"


def without_graphs(path: str) -> str:
    return _GRAPH_NODES.sub(lambda run: f".<{run[0].count('.')} graph nodes>", path)


def other_holders(explanation: Explanation) -> Iterator[str]:
    runs = runs_of(explanation.buffers)
    sizes = summed((name, run.nbytes) for run in runs for name in run.roots[:_MOST_BUFFERS])
    if sizes.keys() - {explanation.target}:
        held = (f"{short_path(name, 40)} ({format_size(n)})" for name, n in sizes.most_common(6))
        yield f"Held by {', '.join(held)}" + (", and more." if len(sizes) > 6 else ".")


def trade(remedy: Remedy | Saving) -> str:
    return f"To free {format_size(remedy.frees)}, and lose {printable(remedy.loses)}"


def lead_in(explanation: Explanation) -> str:
    """Returns what stands before the command: how much it frees, and what is lost for that."""
    is_all = (explanation.frees or 0) >= bytes_of(explanation.buffers) or not explanation.complete
    part = format_size(explanation.frees) if explanation.frees else "the rest"
    if explanation.deletes:
        loss = f"deleting {name_list(explanation.deletes)}"
    else:
        itself = (root.name for root in explanation.roots if root.name == explanation.target)
        loss = f"dropping {name_list([*itself, *explanation.also_drops]) or 'what holds it'}"
    return f"To free {'it' if is_all else part} by {loss}"


def made_at(explanation: Explanation, buffer: Buffer) -> str | None:
    cell = None if buffer.cell is None else f"cell {buffer.cell}"
    line = explanation.made_at.get(buffer.id)
    if cell and line and not line.startswith(f"In[{buffer.cell}]"):
        return f"{cell}, at {line}"
    return line or cell

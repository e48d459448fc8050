"""`why`: who holds a target, where it was made, and how to free it."""

import linecache
import os
from collections.abc import Iterator
from functools import partial, reduce
from operator import or_

from .._heap.walls import is_installed
from .._libraries.adapter import Adapter
from .._model.errors import printable, shortened
from .._model.outcomes import Explanation
from .._model.records import MAX_PATHS, RELEASABLE, Buffer
from .._model.snapshot import largest_first
from .labels import NATIVE, OUTSIDE
from .release import KEYWORDS
from .report import Report
from .targets import Target

_DETAILED_BUFFERS = 20
_MOST_PATHS = 100


def explain(report: Report, target: Target) -> Explanation:
    buffers = largest_first(report.buffers_of(target.blocks))
    limit = _MOST_PATHS if len(buffers) <= _DETAILED_BUFFERS else MAX_PATHS
    buffers = tuple(report.with_paths(buffers, limit))
    labels = {report.trace.blocks[block] for block in target.blocks}
    names = set(report.labels.names(reduce(or_, labels, 0)))
    detailed = buffers[:_DETAILED_BUFFERS]
    return Explanation(
        target.text,
        buffers,
        tuple(root for root in report.outline.roots if root.name in names),
        made_at={b.id: line for b in detailed if (line := _made_at(report, b))},
        command=_command(report, labels),
        notes=tuple(dict.fromkeys(note for b in detailed for note in _notes(report, b))),
        complete=report.trace.complete,
    )


def _command(report: Report, labels: set[int]) -> str | None:
    """The `free` that gives back all of the target that can be given back."""
    table = report.labels
    foreign = table.by_holder["library"] | NATIVE | OUTSIDE
    possible = [label for label in labels if not label & foreign]
    if not possible:
        return None
    # Freeing a variable takes its history with it.
    mask = reduce(or_, (label & table.by_holder["user"] or label for label in possible))
    names = [f"globals()[{name!r}]" if name in KEYWORDS else name for name in table.names(mask)]
    return " ".join(["%live_arrays free", *names])


def _notes(report: Report, buffer: Buffer) -> Iterator[str]:
    label = reduce(or_, (report.trace.blocks[block] for block in report.blocks_of(buffer.id)))
    adapter = report.trace.libraries.adapters.get(buffer.library)
    if buffer.holder in RELEASABLE:
        return
    if label & report.labels.by_holder["library"]:
        yield "A library holds it, so free cannot give it back: clear what its path names."
    elif label & NATIVE:
        yield (
            "Something that Python's object graph does not show holds it: compiled code, "
            "a running function or thread, or a cycle that the collector cannot break."
        )
    else:
        return
    if adapter is not None:
        native = bool(label & NATIVE)
        advice = report.trace.libraries.ask(
            adapter, lambda a: a.advice(buffer.paths, native=native), None
        )
        yield from filter(None, [advice])
        if type(adapter).delete is not Adapter.delete:
            yield f"%live_arrays free {buffer.id} --force deletes it anyway, breaking its users."


def _made_at(report: Report, buffer: Buffer) -> str | None:
    trace, blocks = report.trace, set(report.blocks_of(buffer.id))
    if (listed := trace.ledger.listed.get(buffer.library)) is None:
        return None
    array = next((c.ref() for c in listed.claims if not blocks.isdisjoint(c.blocks)), None)
    if array is None:
        return None
    adapter = trace.libraries.adapters[buffer.library]
    for file, line in trace.libraries.ask(adapter, partial(_stack, array), []):
        cell = trace.world.name_file(file)
        if cell or not is_installed(file):
            source = shortened(linecache.getline(file, line).strip(), 100)
            where = f"{cell or os.path.basename(file)}, line {line}"
            return printable(f"{where}: {source}" if source else where)
    return None


def _stack(array: object, adapter: Adapter) -> list[tuple[str, int]]:
    return list(adapter.stack(array))

"""`why`: who holds a target, where it was made, and how to free it."""

import linecache
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from .._analysis.labels import NATIVE, holder_of
from .._heap.walls import is_installed
from .._libraries.adapter import Adapter
from .._libraries.edits import KINDS
from .._model.block import Block
from .._model.blocks import Blocks
from .._model.errors import printable, shortened
from .._model.outcomes import Explanation, Remedy
from .._model.parts import Part
from .._model.records import MAX_PATHS, Buffer
from .._model.runs import Run, Runs, largest_few
from .._model.snapshot import largest_first
from .inside import look_inside
from .inspector import Inspector
from .look import Look
from .remedies import remedies
from .remedies.draft import Obstacle, Proven
from .rescue import rescue
from .sharing import views_that_keep
from .targets import Target, blocks_below, resolve
from .tree import parts
from .way_out import advise

_FEW_BUFFERS = 4
_DETAILED_BUFFERS = 20
_MOST_PATHS = 100
_MOST_REMEDIES = 5
_NOT_ALL_REMEDIES = "There was not the time to look for every remedy."


def why(inspector: Inspector, target: str, *, in_detail: bool = True) -> Explanation:
    """Unless it is `in_detail`, only the largest few buffers have their paths."""
    spelled = None if in_detail else _DETAILED_BUFFERS
    return inspector.ask(lambda look: _explain(look, resolve(look, target), None, spelled))


def why_object(inspector: Inspector, box: list[Any]) -> Explanation:
    """`box` holds the object, and is emptied: our reference must not count as a holder."""

    def explain(look: Look) -> Explanation:
        nodes = look.scene.subject if look.scene else ()
        return _explain(look, Target("it", blocks_below(look, nodes), (), nodes))

    try:
        return inspector.ask(explain, box)
    finally:
        box.clear()


def in_brief(look: Look, text: str, tree: Part | None) -> Explanation:
    """Only the largest few buffers have their paths. `tree` serves if it has all the bytes."""
    return _explain(look, resolve(look, text), tree, _DETAILED_BUFFERS)


def _explain(
    look: Look, target: Target, tree: Part | None = None, spelled: int | None = None
) -> Explanation:
    inside = look_inside(look, target)
    target = replace(target, blocks=target.blocks.besides(Blocks(list(inside.constants))))
    buffers = _with_paths(look, target.blocks, spelled)
    labels = look.verdicts.labels.group(target.blocks)
    names = set(map(look.names.get, set().union(*(label.roots for label in labels))))
    detailed = buffers[:_DETAILED_BUFFERS]
    names.update(map(look.names.get, target.roots))
    way_out = advise(look, target, inside)
    tree, gentler, unfinished = _parts_and_remedies(look, target, tree)
    notes = dict.fromkeys(
        note
        for b in detailed
        for note in _notes(look, b, inside.constants, is_largest=b is detailed[0])
    )
    return Explanation(
        target.text,
        buffers,
        tuple(root for root in look.outline.roots if root.name in names),
        made_at=dict(_lines_that_made(look, detailed)),
        command=way_out.command,
        notes=(
            *look.outline.warnings,
            *notes,
            *rescue(look, target.blocks),
            *unfinished,
            *way_out.notes,
        ),
        complete=look.complete,
        frees=way_out.frees,
        also_drops=way_out.also_drops,
        deletes=way_out.deletes,
        python=inside.python,
        programs=inside.programs,
        unmeasured=inside.unmeasured,
        remedies=tuple(gentler),
        tree=tree if len(buffers) > _FEW_BUFFERS else None,
    )


def _with_paths(look: Look, blocks: Blocks, spelled: int | None) -> Sequence[Buffer]:
    """The largest first. Beyond the number that are `spelled`, they are in no order."""
    buffers = look.buffers_of(blocks)
    limit = _MOST_PATHS if len(buffers) <= _DETAILED_BUFFERS else MAX_PATHS
    if spelled is None:
        return tuple(look.with_paths(largest_first(buffers), limit))
    first = look.with_paths(largest_few(buffers.runs, spelled), limit)
    shown = Blocks([block for buffer in first for block in look.blocks_of(buffer.id)])
    singly = [Run(buffer.holder, buffer.roots, buffer.nbytes, made=[buffer]) for buffer in first]
    return Runs(singly + look.buffers_of(blocks.without(shown)).runs)


def _parts_and_remedies(
    look: Look, target: Target, tree: Part | None
) -> tuple[Part | None, list[Remedy], list[str]]:
    """As far as there is time, with a note if there was not."""
    found, notes = list[Proven | Obstacle | None](), [_NOT_ALL_REMEDIES]
    with suppress(TimeoutError):
        tree = tree if tree and tree.nbytes == target.blocks.nbytes else parts(look, target)
        for each in remedies(look, target, tree):
            found.append(each)
        notes = []
    proven = [each for each in found if isinstance(each, Proven)]
    proven.sort(key=lambda each: (each.rank, -each.of_the_target))
    by_code: dict[str, Remedy] = {}
    for each in proven:
        by_code.setdefault(each.remedy.code, each.remedy)
    # The obstacle to the least loss is worth a line, if all that is offered loses more.
    least = min((each.rank for each in proven), default=len(KINDS))
    obstacles = (each for each in found if isinstance(each, Obstacle) and each.rank < least)
    if obstacle := min(obstacles, key=lambda each: each.rank, default=None):
        notes.insert(0, obstacle.text)
    return tree, list(by_code.values())[:_MOST_REMEDIES], notes


def _notes(look: Look, buffer: Buffer, constants: set[Block], *, is_largest: bool) -> Iterator[str]:
    if constants.issuperset(look.blocks_of(buffer.id)):
        yield "A library's cache keeps it, as a constant of compiled code, until the function goes."
        return
    labels = [look.verdicts.labels[block] for block in look.blocks_of(buffer.id)]
    outsiders = {root for label in labels for root in label.outsiders}
    if any(holder_of(root) == "library" for root in outsiders):
        yield "A library holds it, so free cannot promise it back."
    elif NATIVE in outsiders:
        yield (
            "Something that Python's object graph does not show holds it: compiled code, "
            "a library's running function, or a cycle that the collector cannot break."
        )
    else:
        return
    if (adapter := look.libraries.adapters.get(buffer.library)) is not None:
        explain = lambda: adapter.advice(buffer.paths, native=NATIVE in outsiders)  # noqa: E731
        yield from filter(None, [look.libraries.ask(adapter, explain)])
        can_delete = type(adapter).delete is not Adapter.delete
        if can_delete and is_largest and not views_that_keep(look, look.blocks_of(buffer.id)):
            yield f"%live_arrays free {buffer.id} --force deletes it anyway, breaking its users."


def _lines_that_made(look: Look, buffers: Collection[Buffer]) -> Iterator[tuple[str, str]]:
    """Only a library that lists its arrays knows. The oldest array of a buffer speaks for it."""
    for name, listed in look.ledger.listed.items():
        ids = {block: b.id for b in buffers if b.library == name for block in look.blocks_of(b.id)}
        oldest: dict[str, Any] = {}
        for ref, blocks in zip(listed.refs, listed.blocks, strict=True) if ids else ():
            for block in ids.keys() & blocks if blocks else ():
                oldest.setdefault(ids[block], ref)
        for key, ref in oldest.items():
            if line := _line_that_made(look, look.libraries.adapters[name], ref()):
                yield key, line


def _line_that_made(look: Look, adapter: Adapter, array: Any) -> str | None:
    if array is None:
        return None
    for file, line in look.libraries.ask(adapter, lambda: list(adapter.stack(array))) or ():
        cell = look.host.name_file(file)
        if cell or not is_installed(file):
            source = shortened(linecache.getline(file, line).strip(), 100)
            where = f"{cell or os.path.basename(file)}, line {line}"
            return printable(f"{where}: {source}" if source else where)
    return None

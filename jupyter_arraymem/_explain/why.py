"""This module gathers who holds a target, where it was made, and how to free it."""

import linecache
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from .._analysis.retainer_sets import NATIVE, holder_of
from .._heap.boundary import is_installed
from .._libraries.adapter import Census, defines
from .._libraries.edits import LOSS_KINDS
from .._model.block import Block
from .._model.blocks import Blocks
from .._model.outcomes import Explanation, Note, Noted, Offer, said
from .._model.parts import Part
from .._model.records import MAX_PATHS, Buffer, endings
from .._model.runs import Run, Runs
from .._model.sizes import NOTABLE
from .._model.snapshot import largest_first, workers_of
from .._model.text import as_target, format_size, free_command, printable, shortened
from .._scan.analysis import Analysis, HeapAnalysis
from .free_advice import advise, keep_hint
from .remedies import remedies
from .remedies.draft import Obstacle, Proven
from .sharing import views_that_keep
from .targets import Target, contents_of
from .tree import parts

_FEW_BUFFERS = 4
_DETAILED_BUFFERS = 20
_MOST_PATHS = 100
_MOST_REMEDIES = 5
_TRIFLING = 10_000
"""A buffer that is this many times smaller than the largest gets no note on its holders."""


def why(
    scan: Analysis, target: Target, *, in_detail: bool, tree: Part | None = None
) -> Noted[Explanation]:
    """Explains a target. Unless that is `in_detail`, only the largest few buffers get their paths.

    `tree` spares working the target's parts out again, if it has all the bytes.
    """
    contents = contents_of(scan, target)
    target = replace(target, blocks=target.blocks.besides(Blocks(list(contents.constants))))
    buffers = _with_paths(scan, target.blocks, None if in_detail else _DETAILED_BUFFERS)
    holders = set(target.roots).union(*(held_by.roots for held_by in scan.sizes_of(target.blocks)))
    names, detailed = set(map(scan.names.get, holders)), buffers[:_DETAILED_BUFFERS]
    advice = advise(scan, target, contents)
    tree, offers, obstacles = _parts_and_remedies(scan, target, tree)
    about_holders = dict.fromkeys(
        note
        for buffer in detailed
        if _TRIFLING * buffer.nbytes >= detailed[0].nbytes
        for note in _notes(scan, buffer, contents.constants, is_largest=buffer is detailed[0])
    )
    owners = scan.names_of(target.roots)
    workers = tuple(worker for worker in workers_of(scan.outline) if worker.root in owners)
    offers += (
        Offer(code, n, [said(loses)]) for code, n, loses in endings(workers)[:_MOST_REMEDIES]
    )
    explanation = Explanation(
        target.text,
        buffers,
        tuple(root for root in scan.outline.roots if root.name in names),
        made_at=dict(_lines_that_made(scan, detailed)),
        command=free_command(advice.roots) if advice.roots else None,
        command_targets=tuple(map(as_target, advice.roots)),
        notes=scan.outline.warnings,
        complete=scan.complete,
        frees=advice.frees,
        also_drops=advice.also_drops,
        deletes=advice.deletes,
        python=contents.python,
        programs=contents.programs,
        unmeasured=contents.unmeasured,
        workers=workers,
        tree=tree if tree and _is_worth_showing(scan, target, tree, len(buffers)) else None,
        mapped=contents.mapped,
    )
    notes = [*_as_a_view(target, tree), *_releases(scan, owners), *about_holders]
    notes += [*keep_hint(scan, target.blocks), *obstacles, *advice.notes]
    return Noted(explanation, notes, offers)


def _is_worth_showing(scan: Analysis, target: Target, tree: Part, buffers: int) -> bool:
    """A table's buffers mean little to its owner however few they are, and objects are in none."""
    tables = scan.views.tables if isinstance(scan, HeapAnalysis) and scan.views else {}
    is_data = tree.python >= NOTABLE or any(node in tables for node in target.nodes)
    return buffers > _FEW_BUFFERS or (is_data and len(tree.children) > 1)


def _as_a_view(target: Target, tree: Part | None) -> Iterator[Note]:
    """Says so, if the target shows under half of what it keeps alive."""
    if tree:
        kept = max(tree.size, target.blocks.nbytes)
        if 2 * (shown := tree.size - tree.unshown) < kept and kept >= NOTABLE:
            yield Note("view", kept, subject=format_size(shown))


def _releases(scan: Analysis, roots: Collection[str]) -> Iterator[Note]:
    """Yields the libraries' own ways to let go of what cannot be measured."""
    own = (each for each in scan.outline.unmeasured or () if each.root in roots)
    for code in dict.fromkeys(each.release for each in own if each.holder == "user"):
        if code:
            yield Note("usual release", subject=code)


def _with_paths(scan: Analysis, blocks: Blocks, spelled: int | None) -> Sequence[Buffer]:
    """Returns the buffers: so many `spelled` ones, largest first, then the rest in no order."""
    buffers = scan.buffers_of(blocks)
    limit = _MOST_PATHS if len(buffers) <= _DETAILED_BUFFERS else MAX_PATHS
    if spelled is None:
        return tuple(scan.with_paths(largest_first(buffers), limit))
    first = scan.with_paths(buffers.largest_few(spelled), limit)
    shown = Blocks([block for buffer in first for block in scan.blocks_of(buffer.id)])
    singly = [Run(buffer.holder, buffer.roots, buffer.nbytes, made=[buffer]) for buffer in first]
    return Runs(singly + scan.buffers_of(blocks.without(shown)).runs)


def _parts_and_remedies(
    scan: Analysis, target: Target, tree: Part | None
) -> tuple[Part | None, list[Offer], list[Note]]:
    """Returns them as far as there is time, with notes on the remedies that are missing."""
    found, notes = list[Proven | Obstacle | None](), [Note("not all remedies")]
    with suppress(TimeoutError):
        tree = tree if tree and tree.nbytes == target.blocks.nbytes else parts(scan, target)
        if isinstance(scan, HeapAnalysis):
            for each in remedies(scan, target, tree):
                found.append(each)
        notes = []
    proven = [each for each in found if isinstance(each, Proven)]

    def loss(one: Proven) -> tuple[int, int, int]:
        """Of one kind, a remedy that takes only some of what another takes comes before it."""
        lesser = sum(each.rank == one.rank and each.dying < one.dying for each in proven)
        return one.rank, lesser, -one.of_the_target

    by_code: dict[str, Offer] = {}
    for each in sorted(proven, key=loss):
        by_code.setdefault(each.offer.code, each.offer)
    # The obstacle to the least loss is worth a line, if all that is offered loses more.
    least = min((each.rank for each in proven), default=len(LOSS_KINDS))
    obstacles = (each for each in found if isinstance(each, Obstacle) and each.rank < least)
    if obstacle := min(obstacles, key=lambda each: each.rank, default=None):
        notes.insert(0, obstacle.note)
    return tree, list(by_code.values())[:_MOST_REMEDIES], notes


def _notes(
    scan: Analysis, buffer: Buffer, constants: set[Block], *, is_largest: bool
) -> Iterator[Note]:
    """Yields what holds a buffer from outside the notebook, and what can be done about that."""
    if constants.issuperset(blocks := scan.blocks_of(buffer.id)):
        yield Note("constant")
        return
    external = {root for block in blocks for root in scan.verdicts.held_by[block].external_roots}
    if any(holder_of(root) == "library" for root in external):
        yield Note("library holds")
    elif NATIVE in external:
        yield Note("native holds")
    else:
        return
    if (adapter := scan.libraries.adapters.get(buffer.library)) is not None:
        advice = partial(adapter.advice, buffer.paths, native=NATIVE in external)
        if text := scan.libraries.attempt(adapter, advice):
            yield said(text)
        if defines(adapter, Census.delete) and is_largest and not views_that_keep(scan, blocks):
            yield Note("force", subject=buffer.id)


def _lines_that_made(scan: Analysis, buffers: Collection[Buffer]) -> Iterator[tuple[str, str]]:
    """Yields the line that made each buffer's oldest array, if its library lists its arrays."""
    for name, listed in scan.ledger.listed.items():
        ids = {block: b.id for b in buffers if b.library == name for block in scan.blocks_of(b.id)}
        oldest: dict[str, Any] = {}
        if not ids:
            continue
        for ref, blocks in zip(listed.refs, listed.blocks, strict=True):
            for block in ids.keys() & (blocks or ()):
                oldest.setdefault(ids[block], ref)
        for key, ref in oldest.items():
            if (array := ref()) is not None and (line := _line_that_made(scan, name, array)):
                yield key, line


def _line_that_made(scan: Analysis, library: str, array: Any) -> str | None:
    for file, line in scan.libraries.collect(scan.libraries.adapters[library], Census.stack, array):
        cell = scan.host.name_file(file)
        if cell or not is_installed(file):
            source = shortened(linecache.getline(file, line).strip(), 100)
            where = f"{cell or os.path.basename(file)}, line {line}"
            return printable(f"{where}: {source}" if source else where)
    return None

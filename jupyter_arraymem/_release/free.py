"""This module carries a plan out, and scans again to measure what died."""

import gc
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from .._analysis.retainer_sets import holder_of
from .._heap.atomic import at_once, later
from .._heap.guards import without_our_frames
from .._libraries import catalog
from .._libraries.adapter import Allocator
from .._libraries.in_use import Libraries
from .._model.block import is_remote
from .._model.blocks import Blocks
from .._model.errors import InputError, logged
from .._model.outcomes import Note, Noted, Release, much_spare, said
from .._model.records import HISTORY, Buffer
from .._model.selection import keep_buffers
from .._model.sizes import NOTABLE
from .._model.snapshot import NO_ROOM, Snapshot, largest_first
from .._model.text import format_size, quoted
from .._process import gauges, malloc
from .._scan.analysis import Analysis
from .._scan.scanner import Scanner
from .plan import Plan, plan

_MOST_COLLECTIONS = 5


def free(
    scanner: Scanner,
    targets: Sequence[str],
    *,
    dry_run: bool,
    force: bool,
    caches: bool,
    in_detail: bool,
) -> Noted[Release]:
    """Frees the targets, or with `dry_run` only says what would go."""

    def question(scan: Analysis) -> Plan:
        return plan(scan, targets, force=force, caches=caches, in_detail=in_detail)

    def job() -> Noted[Release]:
        make_plan = partial(scanner.analyze, question)
        planned = make_plan()
        if NO_ROOM in planned.outline.warnings and not dry_run:
            gc.collect()  # It takes no memory, and may give back enough to scan again.
            planned = make_plan()
        if dry_run:
            return preview(planned)
        planned.gone.extend(targets)
        return carry_out(scanner, planned)

    return without_our_frames(job)


def preview(planned: Plan) -> Noted[Release]:
    """What carrying it out would give back."""
    return Noted(_outcome(planned, planned.promised, None), planned.notes + planned.doubts)


def carry_out(scanner: Scanner, planned: Plan) -> Noted[Release]:
    _empty_the_slots(planned)
    planned.gone.extend(source.name for source in planned.sources)
    for _ in range(_MOST_COLLECTIONS):
        # A cycle behind an array's hidden edge becomes garbage only once that array has died.
        gc.collect()
        _empty_the_pools()
        alive, after = scanner.analyze(partial(_survivors, planned))
        # So does an entry of a weak cache, once its key has.
        if not after.totals["garbage"] and not planned.constants.within(alive):
            break
    malloc.trim()
    # A scan that was cut short cannot tell a dead buffer from one that it did not come to.
    missing = (planned.before if after.complete else planned.promised).without(alive)
    # Nor is a cluster's buffer dead because it has moved, or its scheduler has not answered.
    going = planned.promised.besides(planned.targeted.within(planned.may_hide))
    missing = missing.without(missing.where(lambda block: is_remote(block.device)).without(going))
    notes, libraries = list(planned.notes), Libraries()
    if hidden := missing.within(planned.may_hide):
        is_known, nbytes = planned.outline.complete, hidden.nbytes
        notes.append(Note("out of sight" if is_known else "unknown and out of sight", nbytes))
    dead = missing.without(hidden)
    if kept := _still_allocated(planned, dead, libraries):
        notes.append(Note("still allocated", kept))
    release, now = _outcome(planned, dead, after), gauges.resident()
    release = replace(release, nbytes=dead.nbytes - kept, resident_after=now.total if now else None)
    return Noted(release, [*notes, *_pool_notes(dead, libraries)])


def plan_for_history(scan: Analysis, names: Sequence[str]) -> Plan:
    """Plans for a button, which must never delete a variable that has since taken such a name."""
    for name in names:
        roots = scan.roots_named.get(name)
        if not roots or not HISTORY.issuperset(map(holder_of, roots)):
            raise InputError(
                f"{quoted(name)} is not in the history any more, so nothing was freed."
            )
    return plan(scan, names, force=False, caches=False, in_detail=False)


def fingerprint(planned: Plan, failures: int) -> str:
    """Returns a token for what a confirmation is about, after so many cells have failed.

    A name is not enough, since `traceback` is whichever error came last.
    """
    values = {(s.name, id(slot.value())) for s in planned.sources for slot in s.slots}
    is_an_error = any(source.holder == "traceback" for source in planned.sources)
    blocks = frozenset(block.id for block in planned.promised)
    python = format_size(max(planned.python or 0, NOTABLE))
    return str(hash((frozenset(values), failures if is_an_error else 0, blocks, python)))


def _empty_the_slots(planned: Plan) -> None:
    # All slots are emptied at once, while `values` puts off all finalisers. So an interrupt cannot
    # land between two copies of `_`, which would stop IPython updating it for good.
    slots = [slot for source in planned.sources for slot in source.slots]
    values: list[Any] = []
    try:
        values += [slot.value() for slot in slots]
        at_once([later(slot.clearing()) for slot in slots])
    finally:
        # Our copy of a function's variables would keep them alive.
        for held in (values, slots, *(source.slots for source in planned.sources)):
            held.clear()
    while planned.deletions:
        planned.deletions.pop()()


def _empty_the_pools() -> None:
    """Has allocators give back what they keep for later, which nothing else could use."""
    for adapter in catalog.in_use(Allocator.release_cache):
        with logged(f"Emptying the {adapter.name} pool"):
            adapter.release_cache()


def _still_allocated(planned: Plan, dead: Blocks, libraries: Libraries) -> int:
    """What went out of our sight, although its allocator's own count has not fallen."""
    kept = 0
    for name, now in libraries.each(Allocator.host_bytes_in_use).items():
        gone = sum(b.nbytes for b in dead.objects if b.library == name and b.is_owned)
        missing = gone - max(planned.allocated.get(name, now) - now, 0)
        kept += missing if missing > max(gone // 10, NOTABLE) else 0
    return kept


def _pool_notes(dead: Blocks, libraries: Libraries) -> Iterator[Note]:
    by_library, pooled = Counter[str](), Counter[str]()
    for (library, device), nbytes in dead.by_library_and_device().items():
        by_library[library] += nbytes
        if library in libraries.pools(device):
            pooled[library] += nbytes
    for name, text in libraries.each(Allocator.release_note).items():
        if by_library[name] > NOTABLE:
            yield said(text)
    for name, text in libraries.each(Allocator.pool_note).items():
        if pooled[name]:
            yield Note("pooled", pooled[name], subject=text)


def _survivors(planned: Plan, scan: Analysis) -> tuple[Blocks, Snapshot]:
    """The blocks that are alive, and a snapshot of those that the plan aimed at."""
    alive, aimed_at = scan.verdicts.blocks, planned.promised.besides(planned.targeted)
    stayed = aimed_at.within(alive)
    buffers = scan.buffers_of(alive.within(stayed)) if stayed else ()
    return alive, scan.snapshot(keep_buffers(scan.outline, buffers))


def _outcome(planned: Plan, dead: Blocks, after: Snapshot | None) -> Release:
    """Describes what has died. Without a snapshot of `after`, it is a dry run."""
    before = planned.outline

    def in_detail(buffers: Iterable[Buffer]) -> tuple[Buffer, ...]:
        return largest_first(b._replace(paths=planned.paths.get(b.id, ())) for b in buffers)

    freed = planned.listing.buffers(dead, whole=True)
    is_foreseen = after is None and before.complete
    stayed = planned.listing.buffers(planned.targeted.without(dead)) if is_foreseen else ()
    return Release(
        nbytes=dead.nbytes,
        freed=in_detail(freed) if planned.in_detail else freed,
        dropped=tuple(dict.fromkeys(source.name for source in planned.sources)),
        stayed=tuple(_as_left(planned, in_detail(stayed)) if after is None else after.buffers),
        notes=before.warnings,
        dry_run=after is None,
        complete=before.complete and (after is None or after.complete),
        python=planned.python,
        resident_before=before.process.resident if before.process else None,
        spare=much_spare(before),
    )


def _as_left(planned: Plan, buffers: Iterable[Buffer]) -> Iterator[Buffer]:
    """Yields each buffer with the holder, roots and paths that it would have after the plan."""
    dropped = {source.name for source in planned.sources}
    holders = {name: holder_of(root) for root, name in planned.listing.names.items()}
    for buffer in buffers:
        roots = tuple(name for name in buffer.roots if name not in dropped)
        spelled = zip(buffer.roots, buffer.paths, strict=False)
        paths = tuple(path for name, path in spelled if name not in dropped)
        yield (
            buffer._replace(holder=holders[roots[0]], paths=paths, roots=roots) if roots else buffer
        )

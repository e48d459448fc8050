"""An analysis is the finished result of scanning the whole heap, or of running out of time."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import partial
from operator import attrgetter

from .._analysis import outline
from .._analysis.outline import Listing
from .._analysis.retained_size import weigh_objects
from .._analysis.retainer_sets import holder_of
from .._heap.guards import with_quick_switches
from .._hosts.ipython import SCOPE
from .._libraries.internal_parts import Compiler
from .._model.basics import lazy
from .._model.block import HOST, Block
from .._model.blocks import Blocks
from .._model.outcomes import Note
from .._model.path import UNSPELLED
from .._model.records import MAX_PATHS, Buffer, Program, Root
from .._model.runs import Runs
from .._model.snapshot import Snapshot, bytes_of, largest_first, sum_totals
from .._views.notes import sentence
from .counters import with_drivers
from .kernels import holding_much
from .process_account import ProcessReadings, process_of, up_to_now
from .python_objects import PythonObjectSizes
from .scan import Scan, roots_by_name
from .views import ViewFinder
from .worker_owners import with_owners
from .would_free import ReleaseSimulator, WouldFree


@dataclass(frozen=True, eq=False)
class Analysis(Scan):
    """This is a scan with its snapshot. Paths are dear, so they are spelled only on request."""

    outline: Snapshot
    """The snapshot, without paths."""
    sharded: Mapping[str, tuple[Buffer, list[Block]]]
    """By id, each buffer that is made of several blocks."""

    @property
    def complete(self) -> bool:
        return self.outline.complete

    def would_free(self, roots: Iterable[int], *, caches: bool = False) -> WouldFree:
        """Returns what `free` does with these roots. Only a whole heap proves any bytes."""
        return WouldFree(set(filter(self.source, roots)))

    def snapshot(self, narrowed: Snapshot | None = None) -> Snapshot:
        """Returns the whole report, or a narrowed outline, with every path."""
        chosen = narrowed or self.outline
        return replace(chosen, buffers=largest_first(self.with_paths(chosen.buffers)))

    def with_paths(self, buffers: Iterable[Buffer], limit: int = MAX_PATHS) -> list[Buffer]:
        chosen = list(buffers)
        paths = self.paths([(buffer, root) for buffer in chosen for root in buffer.roots[:limit]])
        return [b._replace(paths=tuple([paths[b.id, r] for r in b.roots[:limit]])) for b in chosen]

    def paths(self, wanted: Iterable[tuple[Buffer, str]]) -> dict[tuple[str, str], str]:
        """Returns the path to each buffer from a root, by the buffer's id and the root's name."""
        pairs, held_by = [(buffer.id, name) for buffer, name in wanted], self.verdicts.held_by
        if not self.deadline.in_time():
            return {(key, name): name + UNSPELLED for key, name in pairs}
        blocks = {key: self.blocks_of(key) for key, _ in pairs}
        more = self.library_names({held_by[b] for own in blocks.values() for b in own})
        roots = roots_by_name({**self.names, **more}) if more else self.roots_named
        by_root: dict[int, list[Block]] = defaultdict(list)
        for key, name in pairs:
            for root in roots.get(name, ()):
                by_root[root] += [block for block in blocks[key] if root in held_by[block]]
        spelled, found = self.formatter.spell(by_root), {}
        for key, name in pairs:
            paths = [spelled.get((root, b)) for root in roots.get(name, ()) for b in blocks[key]]
            found[key, name] = min(filter(None, paths), key=len, default=name + UNSPELLED)
        return found

    def blocks_of(self, buffer_id: str) -> list[Block]:
        """Returns a buffer's blocks, or none if there is no such buffer."""
        if buffer_id in self.sharded:
            return self.sharded[buffer_id][1]
        block = self._by_id.get(buffer_id) or self.verdicts.blocks.row_with_id(buffer_id)
        return [block] if block else []

    def buffers_of(self, blocks: Iterable[Block]) -> Runs:
        """Returns the blocks as buffers, also those that a report leaves out as noise."""
        own = blocks if isinstance(blocks, Blocks) else Blocks(list(blocks))
        return self.listing(own).buffers(own)

    def listing(self, blocks: Blocks) -> Listing:
        """Returns one that can name the roots of `blocks`, and of all that a report shows."""
        more = self.library_names(self.verdicts.held_by.group(blocks))
        return Listing(self.verdicts.held_by, {**self.names, **more}, self.sharded)

    @lazy
    def _by_id(self) -> dict[str, Block]:
        objects = self.verdicts.blocks.objects
        return dict(zip(map(attrgetter("id"), objects), objects, strict=True))


@dataclass(frozen=True, eq=False)
class HeapAnalysis(Analysis):
    """This analysis has seen the whole heap, so it can prove what would die."""

    python: PythonObjectSizes | None
    """None if plain Python objects could not be measured."""
    simulator: ReleaseSimulator
    views: ViewFinder | None

    def would_free(self, roots: Iterable[int], *, caches: bool = False) -> WouldFree:
        return self.simulator.would_free(roots, caches=caches)


class Incomplete(Analysis):
    """This analysis ran out of time or memory. Only its variables' holds are certain."""


def summarise(scan: Scan, readings: ProcessReadings | None, *, complete: bool) -> Analysis:
    """Returns a `HeapAnalysis` if the scan is `complete`, and otherwise an `Incomplete`."""
    scan = replace(scan, names={**scan.names, **scan.library_names(scan.sizes)})
    scan.deadline.check()  # A library that there was no time to name has the wrong one.
    groups, sizes, peaks = scan.verdicts.groups, scan.sizes, scan.host.peaks
    buffers, sharded = outline.buffers(groups, sizes, scan.names, scan.deadline)
    devices = outline.devices(groups, sizes, scan.libraries.usage(), peaks)
    figures = outline.roots(sizes, scan.names, scan.deadline)
    totals = sum_totals(device.totals for device in devices)
    snapshot = Snapshot(buffers, (), devices, totals, complete)
    snapshot, python = _with_python(scan, snapshot, figures) if complete else (snapshot, None)
    if python is None:
        snapshot = replace(snapshot, roots=tuple(Root(*row) for row in figures))
    simulator = ReleaseSimulator(scan, python)
    with suppress(TimeoutError, MemoryError):  # The verdicts stand without these.
        if readings is not None:
            blocks = scan.verdicts.blocks if complete else None
            process = process_of(readings, scan.libraries, blocks, python.total if python else None)
            peak = up_to_now(peaks.get(HOST), readings)
            snapshot = replace(snapshot, process=replace(process, peak=peak))
        if complete:
            snapshot = replace(snapshot, devices=with_drivers(snapshot, scan.libraries))
            snapshot = replace(snapshot, programs=_programs(scan, python))
            snapshot = _with_caches(scan, snapshot, simulator)
            snapshot = _with_other_processes(scan, snapshot)
    snapshot = replace(snapshot, warnings=(*scan.libraries.warnings.values(), *snapshot.warnings))
    parts = {each.name: getattr(scan, each.name) for each in fields(Scan)}
    parts |= {"outline": snapshot, "sharded": sharded}
    if complete:
        views = ViewFinder(scan, python) if python else None
        return HeapAnalysis(**parts, python=python, simulator=simulator, views=views)
    return Incomplete(**parts)


def _with_python(
    scan: Scan, snapshot: Snapshot, figures: list[outline.RootFigures]
) -> tuple[Snapshot, PythonObjectSizes | None]:
    """Adds the roots with their plain Python objects, if there is the time to weigh those."""
    with suppress(TimeoutError, MemoryError):
        in_library = scan.verdicts.routes.in_library
        if objects := weigh_objects(scan.heap.holdings, in_library, scan.heap.weigh):
            python = PythonObjectSizes(scan, objects)
            roots = [Root(*row, python.by_name[row[0]], python.mapped[row[0]]) for row in figures]
            return replace(
                snapshot,
                roots=(*roots, *python.roots_besides(roots)),
                # No command frees what a scope holds.
                groups=tuple(g for g in python.groups() if SCOPE not in g.roots),
                unmeasured=python.unmeasured(),
                warnings=tuple(map(sentence, python.warnings(snapshot.buffers))),
            ), python
    return replace(snapshot, warnings=(sentence(Note("objects not measured")),)), None


def _with_other_processes(scan: Scan, snapshot: Snapshot) -> Snapshot:
    if (process := snapshot.process) is None:
        return snapshot
    workers = process.workers and with_owners(scan, process.workers)
    kernels = with_quick_switches(partial(holding_much, process.room, snapshot.devices))
    return replace(snapshot, process=replace(process, workers=workers, kernels=kernels))


def _programs(scan: Scan, python: PythonObjectSizes | None) -> tuple[Program, ...]:
    programs = scan.libraries.all_of(Compiler.programs, scan.deadline)
    programs.sort(key=lambda program: (-(program.scratch or 0), -program.count, program.name))
    own = python.compiled_functions(python.objects.has) if programs and python else Counter()
    return tuple(replace(p, in_notebook=True) if own[p.name] else p for p in programs)


def _with_caches(scan: Scan, snapshot: Snapshot, simulator: ReleaseSimulator) -> Snapshot:
    """Adds what only the simulator can tell: stale caches, and what goes with a function."""
    if simulator.may_have_stale_caches:
        _, blocks, unsure = simulator.stale_caches(scan.releasable_history())
        snapshot = replace(snapshot, caches=bytes_of(blocks), caches_unsure=unsure or None)
    if not (frees := simulator.freed_indirectly()):
        return snapshot
    roots = {root.name: root for root in snapshot.roots}
    for name, nbytes in frees.items():
        if name in roots:
            roots[name] = replace(roots[name], frees=nbytes)
        elif nbytes:
            roots[name] = Root(name, holder_of(scan.roots_named[name][0]), 0, nbytes, 0)
    return replace(snapshot, roots=tuple(roots.values()))

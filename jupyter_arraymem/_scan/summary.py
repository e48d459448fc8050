"""This module finishes a scan: it sums the verdicts up in a snapshot, and returns the analysis."""

from collections import Counter
from contextlib import suppress
from dataclasses import fields, replace

from .._analysis import outline
from .._analysis.objects import weigh_objects
from .._analysis.retainer_sets import holder_of
from .._hosts.ipython import SCOPE
from .._libraries.internal_parts import Compiler
from .._model.block import HOST
from .._model.notes import Note
from .._model.records import Program, Root
from .._model.snapshot import Snapshot, bytes_of, sum_totals
from .._views.notes import sentence
from .analysis import Analysis, HeapAnalysis, Incomplete
from .headroom import with_drivers
from .process_account import ProcessReadings, process_of
from .python_objects import PythonObjectSizes
from .scan import Scan
from .would_free import ReleaseSimulator


def summarise(scan: Scan, readings: ProcessReadings | None, *, complete: bool) -> Analysis:
    """Returns a `HeapAnalysis` if the scan is `complete`, and otherwise an `Incomplete`."""
    scan = replace(scan, names={**scan.names, **scan.library_names(scan.sizes)})
    scan.deadline.check()  # A library that there was no time to name has the wrong one.
    groups, sizes, peaks = scan.verdicts.groups, scan.sizes, scan.host.peaks
    buffers, sharded = outline.buffers(groups, sizes, scan.names, scan.deadline)
    devices = outline.devices(groups, sizes, scan.libraries.usage(), peaks)
    roots = outline.roots(sizes, scan.names, scan.deadline)
    totals = sum_totals(device.totals for device in devices)
    snapshot = Snapshot(buffers, roots, devices, totals, complete)
    snapshot, python = _with_python(scan, snapshot) if complete else (snapshot, None)
    simulator = ReleaseSimulator(scan, python)
    with suppress(TimeoutError, MemoryError):  # The verdicts stand without these.
        if readings is not None:
            blocks = scan.verdicts.blocks if complete else None
            process = process_of(readings, scan.libraries, blocks, python.total if python else None)
            snapshot = replace(snapshot, process=replace(process, peak=peaks.get(HOST)))
        if complete:
            snapshot = replace(snapshot, devices=with_drivers(snapshot, scan.libraries))
            snapshot = replace(snapshot, programs=_programs(scan, python))
            snapshot = _with_caches(scan, snapshot, simulator)
    snapshot = replace(snapshot, warnings=(*scan.libraries.warnings.values(), *snapshot.warnings))
    parts = {each.name: getattr(scan, each.name) for each in fields(Scan)}
    parts |= {"outline": snapshot, "sharded": sharded}
    if complete:
        return HeapAnalysis(**parts, python=python, simulator=simulator)
    return Incomplete(**parts)


def _with_python(scan: Scan, snapshot: Snapshot) -> tuple[Snapshot, PythonObjectSizes | None]:
    """Adds the roots' plain Python objects, if there is the time to weigh those."""
    with suppress(TimeoutError, MemoryError):
        in_library = scan.verdicts.routes.in_library
        if objects := weigh_objects(scan.heap.holdings, in_library, scan.heap.weigh):
            python = PythonObjectSizes(scan, objects)
            own = python.by_name
            roots = [Root(r.name, r.holder, r.nbytes, r.frees, own[r.name]) for r in snapshot.roots]
            return replace(
                snapshot,
                roots=(*roots, *python.roots_besides(roots)),
                # No command frees what a scope holds.
                groups=tuple(g for g in python.groups() if SCOPE not in g.roots),
                unmeasured=python.unmeasured(),
                warnings=tuple(map(sentence, python.warnings(snapshot.buffers))),
            ), python
    return replace(snapshot, warnings=(sentence(Note("objects not measured")),)), None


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

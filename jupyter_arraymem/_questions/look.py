"""The verdicts of one analysis, as buffers with names and paths."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from operator import attrgetter

from .._analysis import outline
from .._analysis.labels import GARBAGE, NATIVE, Label, holder_of, root_number, serial_of
from .._analysis.listing import Listing
from .._analysis.objects import weigh_objects
from .._analysis.outline import Figures
from .._analysis.verdicts import Verdicts
from .._heap.deadline import Deadline
from .._heap.paths import Effort
from .._hosts.host import Host, Source
from .._hosts.scopes import SCOPE
from .._libraries.in_use import Libraries
from .._libraries.stale_caches import PACKAGES
from .._model.account import Program
from .._model.block import HOST, Block
from .._model.blocks import Blocks, joined
from .._model.lazy import lazy
from .._model.parts import Role
from .._model.path import GRAPH, UNSPELLED
from .._model.path_tree import Ways
from .._model.records import HISTORY, MAX_PATHS, Buffer
from .._model.runs import Run, Runs
from .._model.snapshot import Snapshot, largest_first, sum_totals
from .._watch.ids import Ledger
from . import account
from .drivers import with_drivers
from .future import Future, Stale
from .plain import Plain
from .scene import Scene
from .speller import GARBAGE_ROOT, NATIVE_ROOT, Speller

MOST_IN_A_REPORT = 20_000
"""Of a root with more buffers, a report finds the ways to the largest only."""
_QUICKLY = Effort(most_objects=2000, last_step=GRAPH)
_WORTH_A_SEARCH = 64 * 1024
_OBJECTS_NOT_MEASURED = "There was not the time or the memory to measure plain Python objects."


class Look:
    """It lasts for one question. Paths are dear, so they are spelled only on request."""

    def __init__(
        self,
        host: Host,
        libraries: Libraries,
        ledger: Ledger,
        deadline: Deadline,
        verdicts: Verdicts,
        speller: Speller,
        scene: Scene | None,
        *,
        complete: bool,
        readings: account.Readings | None = None,
    ) -> None:
        self.host, self.libraries, self.ledger, self.deadline = host, libraries, ledger, deadline
        self.verdicts, self.speller, self.complete = verdicts, speller, complete
        self.scene = scene
        """None if there was no time to capture anything."""
        self.plain: Plain | None = None
        """Set with the outline, if Python objects could be measured."""
        self.stated_roles: dict[Block, tuple[Role, bool]] | None = None
        """Set by the first that needs them."""
        self._readings = readings
        self.sizes = verdicts.sizes()
        self.names = {NATIVE: NATIVE_ROOT, GARBAGE: GARBAGE_ROOT}
        self.roots_named: dict[str, list[int]] = defaultdict(list)
        self.roots_named |= {NATIVE_ROOT: [NATIVE], GARBAGE_ROOT: [GARBAGE]}
        self._ways: dict[int, Ways] = {}
        self._shards: dict[str, tuple[Buffer, list[Block]]] = {}
        for number, source in enumerate(host.sources):
            self._name(root_number(source.holder, number), source.name)

    def add_source(self, source: Source) -> int:
        self.host.sources.append(source)
        return self._name(root_number(source.holder, len(self.host.sources) - 1), source.name)

    def source(self, root: int) -> Source | None:
        """What `free` empties to drop this root, if it can."""
        is_slot = holder_of(root) in ("user", "traceback", "output")
        return self.host.sources[serial_of(root)] if is_slot and root not in self.running else None

    @lazy
    def running(self) -> set[int]:
        """The roots that are running functions' variables."""
        sources = enumerate(self.host.sources)
        return {root_number("user", number) for number, source in sources if source.is_running}

    @lazy
    def outline(self) -> Snapshot:
        groups = self.verdicts.groups
        self._name_libraries(groups)
        self.deadline.check()  # A library that there was no time to name has the wrong one.
        buffers, self._shards = outline.buffers(groups, self.sizes, self.names, self.deadline)
        devices = tuple(
            device
            if device.name == HOST
            else replace(device, peak=self.host.peaks.get(device.name))
            for device in outline.devices(
                groups, self.sizes, self.libraries.usage(), self.host.peaks
            )
        )
        figures = outline.root_figures(self.sizes, self.names, self.deadline)
        totals = sum_totals(device.totals for device in devices)
        rootless = Snapshot(buffers, (), devices, totals, self.complete)
        whole = self._with_the_account(self._with_roots(rootless, figures))
        return replace(whole, warnings=(*self.libraries.warnings.values(), *whole.warnings))

    @lazy
    def future(self) -> Future | None:
        """None if nothing can be proven."""
        if not (self.complete and self.scene and self.verdicts.routes):
            return None
        return Future(self.scene, self.libraries, self.verdicts.routes.pinned)

    @lazy
    def held_outside(self) -> set[Block]:
        """The blocks of a report that a library or native code holds."""
        groups = self.verdicts.groups
        return set().union(*(groups[label] for label in groups if label.outsiders))

    def stale_caches(self, dropped: set[int]) -> Stale:
        """Its blocks are those that a library or native code holds."""
        if self.future is None:
            return Stale([], set(), set())
        return self.future.stale(dropped, self.speller.namespaces_of_the_user(), self.held_outside)

    def releasable_history(self) -> set[int]:
        """The roots that plain `free` drops."""
        return {root for label in self.sizes if label.holder in HISTORY for root in label.roots}

    def ways_from(self, roots: Collection[int]) -> dict[int, Ways]:
        """To the blocks whose verdict each accounts for, as far as is quick."""
        held: dict[int, list[Blocks]] = {r: [] for r in roots if r not in self._ways}
        for label, blocks in self.verdicts.groups.items() if held else ():
            for root in filter(held.__contains__, label.roots):
                held[root] += [blocks] * (holder_of(root) == label.holder)
        wanted = {}
        for root, own in zip(held, map(joined, held.values()), strict=True):
            is_all = len(own) <= MOST_IN_A_REPORT
            wanted[root] = own.oldest_first() if is_all else own.largest(MOST_IN_A_REPORT // 10)
        self._ways |= self.speller.ways(wanted, _QUICKLY)
        return {root: self._ways[root] for root in roots if root in self._ways}

    def snapshot(self, narrowed: Snapshot | None = None) -> Snapshot:
        """The whole report, or a narrowed outline, with every path."""
        chosen = narrowed or self.outline
        return replace(chosen, buffers=largest_first(self.with_paths(chosen.buffers)))

    def with_paths(self, buffers: Iterable[Buffer], limit: int = MAX_PATHS) -> list[Buffer]:
        chosen = list(buffers)
        paths = self.paths([(buffer, root) for buffer in chosen for root in buffer.roots[:limit]])
        return [
            buffer._replace(paths=tuple([paths[buffer.id, root] for root in buffer.roots[:limit]]))
            for buffer in chosen
        ]

    def paths(self, wanted: Iterable[tuple[Buffer, str]]) -> dict[tuple[str, str], str]:
        """The path to each buffer from a root, by the buffer's id and the root's name."""
        pairs = [(buffer.id, name) for buffer, name in wanted]
        if not self.deadline.in_time():
            return {(key, name): name + UNSPELLED for key, name in pairs}
        blocks = {key: self.blocks_of(key) for key, _ in pairs}
        by_root: dict[int, list[Block]] = defaultdict(list)
        for key, name in pairs:
            for root in self.roots_named[name]:
                by_root[root] += [b for b in blocks[key] if root in self.verdicts.labels[b]]
        spelled = self.speller.spell(by_root)
        found = {}
        for key, name in pairs:
            paths = [spelled.get((root, b)) for root in self.roots_named[name] for b in blocks[key]]
            found[key, name] = min(filter(None, paths), key=len, default=name + UNSPELLED)
        return found

    def blocks_of(self, buffer_id: str) -> list[Block]:
        """Empty if there is no such buffer."""
        if buffer_id in self._shards:
            return self._shards[buffer_id][1]
        block = self._by_id.get(buffer_id) or self.verdicts.blocks.row_with_id(buffer_id)
        return [block] if block else []

    def blocks_in(self, runs: Iterable[Run]) -> list[Block]:
        found: list[Block] = []
        for run in runs:
            found += chain.from_iterable(self.blocks_of(buffer.id) for buffer in run.made)
            found += run.blocks.oldest_first()
        return found

    def buffers_of(self, blocks: Iterable[Block]) -> Runs:
        """Also those that a report leaves out as noise."""
        own = blocks if isinstance(blocks, Blocks) else Blocks(list(blocks))
        return self.listing(own).buffers(own)

    def listing(self, blocks: Blocks) -> Listing:
        """One that can name the roots of `blocks`, and of all that a report shows."""
        _ = self.outline
        self._name_libraries(self.verdicts.labels.group(blocks))
        return Listing(self.verdicts.labels, self.names, self._shards)

    def _with_roots(self, snapshot: Snapshot, figures: list[Figures]) -> Snapshot:
        """The verdicts stand although weighing their Python objects runs out of time."""
        if not (self.complete and self.scene and self.verdicts.routes):
            return replace(snapshot, roots=outline.roots(figures))
        with suppress(TimeoutError, MemoryError):
            holdings, in_library = self.scene.holdings, self.verdicts.routes.in_library
            if objects := weigh_objects(holdings, in_library, self.scene.weigh):
                plain = Plain(self.scene, objects, self.libraries, self.names)
                roots = outline.roots(figures, plain.by_name)
                snapshot = replace(
                    snapshot,
                    roots=(*roots, *plain.roots_besides(roots)),
                    # No command frees what a scope holds.
                    groups=tuple(g for g in plain.groups(self.sizes) if SCOPE not in g.roots),
                    unmeasured=plain.unmeasured(),
                    warnings=tuple(plain.warnings(snapshot.buffers)),
                )
                self.plain = plain
                return snapshot
        return replace(snapshot, roots=outline.roots(figures), warnings=(_OBJECTS_NOT_MEASURED,))

    def _with_the_account(self, snapshot: Snapshot) -> Snapshot:
        with suppress(TimeoutError, MemoryError):
            if self._readings is not None:
                blocks = self.verdicts.blocks if self.complete else None
                python = self.plain.total if self.plain else None
                process = account.process_of(self._readings, self.libraries, blocks, python)
                snapshot = replace(
                    snapshot, process=replace(process, peak=self.host.peaks.get(HOST))
                )
            if self.complete:
                snapshot = replace(snapshot, devices=with_drivers(snapshot, self.libraries))
                snapshot = replace(snapshot, programs=self._programs())
                snapshot = self._with_stale_caches(snapshot)
        return snapshot

    def _with_stale_caches(self, snapshot: Snapshot) -> Snapshot:
        """Looking costs several searches, so it is left out where they can hold little."""
        outside = [(k, own) for k, own in self.verdicts.groups.items() if k.outsiders]
        at_most = sum(
            nbytes
            for label, blocks in outside
            for (library, _), nbytes in blocks.by_library_and_device().items()
            if library == "jax" or self.names.get(label.outsiders[0], "").startswith(PACKAGES)
            if label.holder != "user"
        )
        if at_most < _WORTH_A_SEARCH:
            return snapshot
        _, *found = self.stale_caches(self.releasable_history())
        sure, unsure = (sum(block.nbytes for block in blocks) for blocks in found)
        return replace(snapshot, caches=sure, caches_unsure=unsure or None)

    def _programs(self) -> tuple[Program, ...]:
        programs = self.libraries.programs(self.deadline)
        if not (programs and self.plain):
            return programs
        own = self.plain.compiled_functions(self.plain.objects.has)
        return tuple(replace(p, in_notebook=True) if own[p.name] else p for p in programs)

    @lazy
    def _by_id(self) -> dict[str, Block]:
        objects = self.verdicts.blocks.objects
        return dict(zip(map(attrgetter("id"), objects), objects, strict=True))

    def _name(self, root: int, name: str) -> int:
        self.names[root] = name
        self.roots_named[name].append(root)
        return root

    def _name_libraries(self, labels: Iterable[Label]) -> None:
        roots = {r for label in labels for r in label.outsiders if holder_of(r) == "library"}
        for root, name in self.speller.name_libraries(roots - self.names.keys()).items():
            self._name(root, name)

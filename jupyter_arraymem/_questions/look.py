"""The verdicts of one analysis, as buffers with names and paths."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from heapq import nlargest
from itertools import chain
from operator import attrgetter

from .._analysis import outline
from .._analysis.labels import GARBAGE, NATIVE, Label, holder_of, root_number, serial_of
from .._analysis.objects import weigh_objects
from .._analysis.outline import Figures
from .._analysis.verdicts import Verdicts, group
from .._heap.deadline import Deadline
from .._heap.paths import Effort
from .._hosts.host import Host, Source
from .._libraries.in_use import Libraries
from .._libraries.stale_caches import PACKAGES
from .._model.account import Program
from .._model.block import HOST, Block
from .._model.lazy import lazy
from .._model.parts import Role
from .._model.path import GRAPH, UNSPELLED
from .._model.path_tree import Ways
from .._model.records import HISTORY, MAX_PATHS, Buffer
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
        self._shards: dict[str, list[Block]] = {}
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
        buffers, self._shards = outline.buffers(groups, self.names, self.deadline)
        devices = tuple(
            device
            if device.name == HOST
            else replace(device, peak=self.host.peaks.get(device.name))
            for device in outline.devices(groups, self.libraries.usage())
        )
        figures = outline.root_figures(self.sizes, self.names, self.deadline)
        totals = sum_totals(device.totals for device in devices)
        rootless = Snapshot(tuple(buffers), (), devices, totals, self.complete)
        whole = self._with_the_account(self._with_roots(rootless, figures))
        return replace(whole, warnings=(*self.libraries.warnings.values(), *whole.warnings))

    @lazy
    def future(self) -> Future | None:
        """None if nothing can be proven."""
        if not (self.complete and self.scene and self.verdicts.routes):
            return None
        return Future(self.scene, self.libraries, self.verdicts.routes.pinned)

    def stale_caches(self, dropped: set[int]) -> Stale:
        """Its blocks are those that a library or native code holds."""
        if self.future is None:
            return Stale([], set(), set())
        stale = self.future.stale(dropped, self.speller.namespaces_of_the_user())
        return stale._replace(blocks={b for b in stale.blocks if self.verdicts.labels[b].outsiders})

    def releasable_history(self) -> set[int]:
        """The roots that plain `free` drops."""
        return {root for label in self.sizes if label.holder in HISTORY for root in label.roots}

    def ways_from(self, roots: Collection[int]) -> dict[int, Ways]:
        """To the blocks whose verdict each accounts for, as far as is quick."""
        wanted: dict[int, list[Block]] = {r: [] for r in roots if r not in self._ways}
        for label, blocks in self.verdicts.groups.items() if wanted else ():
            for root in filter(wanted.__contains__, label.roots):
                wanted[root] += blocks if holder_of(root) == label.holder else ()
        for root, blocks in wanted.items():
            if len(blocks) > MOST_IN_A_REPORT:
                wanted[root] = nlargest(MOST_IN_A_REPORT // 10, blocks, attrgetter("nbytes"))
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
            return self._shards[buffer_id]
        return [self._by_id[buffer_id]] if buffer_id in self._by_id else []

    def blocks_in(self, buffers: Iterable[Buffer]) -> list[Block]:
        ids = map(attrgetter("id"), buffers)
        if self._shards:
            return list(chain.from_iterable(map(self.blocks_of, ids)))
        return list(map(self._by_id.__getitem__, ids))

    def buffers_of(self, blocks: Collection[Block]) -> list[Buffer]:
        """Also those that a report leaves out as noise."""
        wanted = set(blocks)
        ids = {block.id for block in wanted}
        ids.update(key for key, shards in self._shards.items() if not wanted.isdisjoint(shards))
        found = [buffer for buffer in self.outline.buffers if buffer.id in ids]
        noise = group(wanted.difference(*self.verdicts.groups.values()), self.verdicts.labels)
        self._name_libraries(noise)
        return found + outline.buffers(noise, self.names, Deadline(float("inf")))[0]

    def _with_roots(self, snapshot: Snapshot, figures: list[Figures]) -> Snapshot:
        """The verdicts stand although weighing their Python objects runs out of time."""
        if not (self.complete and self.scene and self.verdicts.routes):
            return replace(snapshot, roots=outline.roots(figures))
        with suppress(TimeoutError, MemoryError):
            holdings, in_library = self.scene.holdings, self.verdicts.routes.in_library
            if holdings.graph.has_sizes and (objects := weigh_objects(holdings, in_library)):
                plain = Plain(self.scene, objects, self.libraries, self.names)
                roots = outline.roots(figures, plain.by_name)
                snapshot = replace(
                    snapshot,
                    roots=(*roots, *plain.roots_besides(roots)),
                    groups=plain.groups(self.sizes),
                    unmeasured=plain.unmeasured(),
                    warnings=tuple(plain.warnings(snapshot.buffers)),
                )
                self.plain = plain
                return snapshot
        return replace(snapshot, roots=outline.roots(figures), warnings=(_OBJECTS_NOT_MEASURED,))

    def _with_the_account(self, snapshot: Snapshot) -> Snapshot:
        with suppress(TimeoutError, MemoryError):
            if self._readings is not None:
                blocks = self.verdicts.labels if self.complete else None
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
            block.nbytes
            for label, blocks in outside
            for block in blocks
            if block.library == "jax" or self.names.get(label.outsiders[0], "").startswith(PACKAGES)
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
        return {block.id: block for block in self.verdicts.labels}

    def _name(self, root: int, name: str) -> int:
        self.names[root] = name
        self.roots_named[name].append(root)
        return root

    def _name_libraries(self, labels: Iterable[Label]) -> None:
        roots = {r for label in labels for r in label.outsiders if holder_of(r) == "library"}
        for root, name in self.speller.name_libraries(roots - self.names.keys()).items():
            self._name(root, name)

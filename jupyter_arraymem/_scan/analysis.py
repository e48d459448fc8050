"""An analysis is the finished result of scanning the whole heap, or of running out of time."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from operator import attrgetter

from .._analysis.outline import Listing
from .._model.block import Block
from .._model.blocks import Blocks
from .._model.lazy import lazy
from .._model.path import UNSPELLED
from .._model.records import MAX_PATHS, Buffer
from .._model.runs import Runs
from .._model.snapshot import Snapshot, largest_first
from .python_objects import PythonObjectSizes
from .scan import Scan, roots_by_name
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
        """Returns what `free` does when it is given these roots."""
        raise NotImplementedError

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

    def would_free(self, roots: Iterable[int], *, caches: bool = False) -> WouldFree:
        return self.simulator.would_free(roots, caches=caches)


class Incomplete(Analysis):
    """This analysis ran out of time or memory. Only its variables' holds are certain."""

    def would_free(self, roots: Iterable[int], *, caches: bool = False) -> WouldFree:
        return WouldFree(set(filter(self.source, roots)))

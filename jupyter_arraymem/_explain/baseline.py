"""A baseline keeps a report for a later `diff`, when what is freed can no longer be spelled."""

from collections.abc import Iterable
from heapq import nlargest
from typing import NamedTuple

from .._model.basics import summed
from .._model.path import UNSPELLED, RetainerPaths
from .._model.records import Buffer
from .._model.snapshot import Snapshot
from .._scan.analysis import Analysis

_SPELLED_IN_FULL = 200
_MOST_ROOTS = 200


class Baseline(NamedTuple):
    """This is an earlier snapshot, with what it takes to spell its paths."""

    snapshot: Snapshot
    ways: Iterable[tuple[str, RetainerPaths]] = ()
    """By root. They stand in for the paths that the snapshot lacks."""
    are_arrays: frozenset[str] = frozenset()
    """The roots that are an array themselves."""

    def with_paths(self, buffers: Iterable[Buffer]) -> tuple[Buffer, ...]:
        wanted = {buffer.id: buffer for buffer in buffers}
        for root, (paths, ends) in self.ways:
            for block, node in ends.items():
                buffer = wanted.get(block.id) or wanted.get(block.whole.id if block.whole else "")
                if buffer and not buffer.paths and buffer.roots[0] == root:
                    wanted[buffer.id] = buffer._replace(paths=(str(paths.path(node)),))
        return tuple(b if b.paths else b._replace(paths=self._by_name(b)) for b in wanted.values())

    def _by_name(self, buffer: Buffer) -> tuple[str, ...]:
        return tuple(r if r in self.are_arrays else r + UNSPELLED for r in buffer.roots[:1])


def baseline_of(scan: Analysis) -> Baseline:
    """Putting thousands of paths together would slow the report, so only their steps are kept."""
    if len(scan.outline.buffers) <= _SPELLED_IN_FULL:
        return Baseline(scan.snapshot())
    holdings = scan.heap.holdings
    sizes = summed((held_by.roots[0], size) for held_by, size in scan.sizes.items())
    arrays = set().union(*holdings.starts.values()).intersection(holdings.claimants)
    arrays.difference_update(holdings.graph.hidden)
    simple = {root for root, nodes in holdings.starts.items() if arrays.issuperset(nodes)}
    roots = nlargest(_MOST_ROOTS, (sizes.keys() & scan.names.keys()) - simple, sizes.__getitem__)
    ways = scan.paths_from(roots)
    names = frozenset(map(scan.names.__getitem__, simple))
    return Baseline(scan.outline, [(scan.names[root], each) for root, each in ways.items()], names)

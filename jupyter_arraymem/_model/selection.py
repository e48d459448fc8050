"""This module narrows a snapshot, and arranges its buffers under their roots."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import repeat

from .basics import grouped, lazy
from .records import Buffer, Holder, Root
from .runs import Run, Runs, runs_of
from .sizes import NOTABLE
from .snapshot import Snapshot


@dataclass(frozen=True)
class Filter:
    """A filter narrows a snapshot. An empty field lets everything pass."""

    holders: tuple[Holder, ...] = ()
    libraries: tuple[str, ...] = ()
    devices: tuple[str, ...] = ()
    min_size: int = 0

    def apply(self, snapshot: Snapshot) -> Snapshot:
        """Keep the matching buffers and their roots. Sums stay those of the whole notebook."""
        if self == Filter():
            return snapshot
        is_for_arrays = self.libraries or self.devices
        plain = () if is_for_arrays else with_python(snapshot.roots, self.min_size)
        passing: Iterable[Buffer] = filter(self._passes, snapshot.buffers)
        if isinstance(snapshot.buffers, Runs):
            narrowed = (run.where(self._passes) for run in snapshot.buffers.runs)
            passing = Runs(list(filter(None, narrowed)))
        kept = keep_buffers(snapshot, passing, plain)
        return replace(
            kept,
            roots=tuple(r for r in kept.roots if not self.holders or r.holder in self.holders),
            devices=tuple(device for device in kept.devices if self.wants(device.name)),
        )

    def clip(self, snapshot: Snapshot) -> Snapshot:
        """Cut each sharded buffer down to its bytes on the wanted devices, for a view to show."""
        if not self.devices:
            return snapshot
        runs = []
        for run in runs_of(snapshot.buffers):
            made = list(map(self._clipped, run.made))
            nbytes = run.blocks.nbytes + sum(buffer.nbytes for buffer in made)
            runs.append(Run(run.holder, run.roots, nbytes, run.blocks, made))
        return replace(snapshot, buffers=Runs(runs))

    def _clipped(self, buffer: Buffer) -> Buffer:
        devices = {device: n for device, n in buffer.devices.items() if self.wants(device)}
        return buffer._replace(nbytes=sum(devices.values()), devices=devices)

    def _passes(self, buffer: Buffer) -> bool:
        return (
            buffer.nbytes >= self.min_size
            and (not self.holders or buffer.holder in self.holders)
            and (not self.libraries or buffer.library in self.libraries)
            and (not self.devices or any(map(self.wants, buffer.devices)))
        )

    def wants(self, device: str) -> bool:
        return not self.devices or any(names_device(word, device) for word in self.devices)


def names_device(word: str, device: str) -> bool:
    """`cuda` and `cuda:0` both name `cuda:0`, also as `e1:cuda:0` or `cuda:0/pinned_host`."""
    return _parts(word) in _parts(device)


def _parts(device: str) -> str:
    # An AMD GPU has PyTorch's name for it, and JAX's works too.
    return f":{device}:".replace("/", ":").replace(":rocm:", ":cuda:")


def with_python(roots: Iterable[Root], least: int = 0) -> set[str]:
    """The names of those that are listed for their Python objects or mapped files."""
    least = max(least, NOTABLE)
    return {root.name for root in roots if max(root.python or 0, root.mapped) >= least}


def keep_buffers(
    snapshot: Snapshot, buffers: Iterable[Buffer], other_roots: Iterable[str] = ()
) -> Snapshot:
    kept = buffers if isinstance(buffers, Runs) else tuple(buffers)
    names = set(other_roots).union(*(run.roots for run in runs_of(kept)))
    roots = tuple(root for root in snapshot.roots if root.name in names)
    return replace(snapshot, buffers=kept, roots=roots)


class Row(Runs):
    """A row is a root with the buffers whose verdict it accounts for."""

    def __init__(self, root: Root, runs: list[Run]) -> None:
        self.root, self.runs = root, runs

    @lazy
    def largest(self) -> Buffer | None:
        return next(iter(self.largest_few(1)), None)

    def cells(self) -> set[int | None]:
        return set[int | None]().union(*(run.cells() for run in self.runs))


class Rows:
    """These are a snapshot's rows. They share runs, so 500 names for one tree cost little."""

    def __init__(self, snapshot: Snapshot, *, with_plain: bool = False) -> None:
        self._runs = runs_of(snapshot.buffers)
        named: dict[Holder, set[str]] = defaultdict(set)
        for run in self._runs:
            named[run.holder].update(run.roots)
        plain = set[str]()
        if with_plain:
            plain = with_python(snapshot.roots)
            plain |= {r.name for r in snapshot.roots if not r.nbytes and r.frees}
        self.roots = [r for r in snapshot.roots if r.name in named[r.holder] or r.name in plain]
        """In the snapshot's order. An output whose buffers a variable holds too has no row."""

    def sizes(self, *, variables: bool = True) -> Counter[str]:
        """By root, the bytes of its row."""
        sizes = Counter[tuple[str, Holder]]()
        for run in self._runs:
            if variables or run.holder != "user":
                sizes.update(dict.fromkeys(zip(run.roots, repeat(run.holder)), run.nbytes))
        return Counter({root.name: sizes[root.name, root.holder] for root in self.roots})

    def of(self, roots: Sequence[Root]) -> list[Row]:
        wanted = {root.name for root in roots}
        named = ((name, run) for run in self._runs for name in wanted.intersection(run.roots))
        by_root = grouped(((name, run.holder), run) for name, run in named)
        return [Row(root, by_root[root.name, root.holder]) for root in roots]

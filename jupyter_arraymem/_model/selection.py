"""Narrows a snapshot, and arranges its buffers under their roots."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby, repeat
from operator import attrgetter

from .account import WORTH_NAMING
from .records import Buffer, Holder, Root
from .snapshot import Snapshot


@dataclass(frozen=True)
class Filter:
    """An empty field lets everything pass."""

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
        kept = keep_buffers(snapshot, filter(self._passes, snapshot.buffers), plain)
        return replace(
            kept,
            roots=tuple(r for r in kept.roots if not self.holders or r.holder in self.holders),
            devices=tuple(device for device in kept.devices if self.wants(device.name)),
        )

    def bytes_in(self, buffer: Buffer) -> int:
        """Of a buffer that passes, those on the wanted devices."""
        if not self.devices:
            return buffer.nbytes
        return sum(nbytes for device, nbytes in buffer.devices.items() if self.wants(device))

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
    """The names of those that are listed for their Python objects."""
    least = max(least, WORTH_NAMING)
    return {root.name for root in roots if root.python and root.python >= least}


def keep_buffers(
    snapshot: Snapshot, buffers: Iterable[Buffer], other_roots: Iterable[str] = ()
) -> Snapshot:
    kept = tuple(buffers)
    names = set(other_roots).union(*(roots for roots, _ in groupby(kept, attrgetter("roots"))))
    roots = tuple(root for root in snapshot.roots if root.name in names)
    return replace(snapshot, buffers=kept, roots=roots)


@dataclass(frozen=True)
class Row:
    """A root with the buffers whose verdict it accounts for."""

    root: Root
    count: int
    largest: Buffer | None
    runs: list[list[Buffer]]

    def buffers(self) -> list[Buffer]:
        return list(chain.from_iterable(self.runs))


class Rows:
    """Buffers with the same roots are handled as one run, so 500 names for a tree cost little."""

    def __init__(self, snapshot: Snapshot, *, with_plain: bool = False) -> None:
        self._runs: dict[tuple[tuple[str, ...], Holder], list[Buffer]] = defaultdict(list)
        for key, run in groupby(snapshot.buffers, attrgetter("roots", "holder")):
            self._runs[key].extend(run)
        named: dict[Holder, set[str]] = defaultdict(set)
        for names, holder in self._runs:
            named[holder].update(names)
        plain = with_python(snapshot.roots) if with_plain else set()
        self.roots = [r for r in snapshot.roots if r.name in named[r.holder] or r.name in plain]
        """In the snapshot's order. An output whose buffers a variable holds too has no row."""

    def sizes(self, weigh: Callable[[Buffer], int], *, variables: bool = True) -> Counter[str]:
        """By root, the bytes of its row."""
        sizes = Counter[tuple[str, Holder]]()
        for (names, holder), buffers in self._runs.items():
            if variables or holder != "user":
                sizes.update(dict.fromkeys(zip(names, repeat(holder)), sum(map(weigh, buffers))))
        return Counter({root.name: sizes[root.name, root.holder] for root in self.roots})

    def of(self, roots: Sequence[Root]) -> list[Row]:
        wanted = {root.name for root in roots}
        by_root: dict[tuple[str, Holder], list[tuple[list[Buffer], Buffer]]] = defaultdict(list)
        for (names, holder), buffers in self._runs.items():
            if shown := wanted.intersection(names):
                entry = buffers, max(reversed(buffers), key=attrgetter("nbytes"))
                for name in shown:
                    by_root[name, holder].append(entry)
        return [_row(root, by_root[root.name, root.holder]) for root in roots]


def _row(root: Root, entries: list[tuple[list[Buffer], Buffer]]) -> Row:
    return Row(
        root,
        count=sum(len(buffers) for buffers, _ in entries),
        largest=max((largest for _, largest in entries), key=attrgetter("nbytes"), default=None),
        runs=[buffers for buffers, _ in entries],
    )

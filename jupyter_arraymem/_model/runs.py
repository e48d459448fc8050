"""Buffers with the same roots are handled as one run, and each is made only when it is needed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from heapq import nlargest
from itertools import chain, groupby, islice
from operator import attrgetter
from typing import Any

from .basics import size_of, summed
from .block import Block
from .blocks import Blocks, summable
from .records import Buffer, Holder

_NO_BLOCKS = Blocks([])


class Run:
    """A run has a buffer for each of `blocks`, and those `made` already, such as sharded ones."""

    __slots__ = ("blocks", "holder", "made", "nbytes", "roots")

    def __init__(
        self,
        holder: Holder,
        roots: tuple[str, ...],
        nbytes: int,
        blocks: Blocks = _NO_BLOCKS,
        made: Sequence[Buffer] = (),
    ) -> None:
        self.holder, self.roots, self.nbytes = holder, roots, nbytes
        self.blocks, self.made = blocks, made

    def __len__(self) -> int:
        return len(self.made) + len(self.blocks)

    def __iter__(self) -> Iterator[Buffer]:
        yield from self.with_blocks(self.blocks.oldest_first())

    def cells(self) -> set[int | None]:
        return self.blocks.cells().union(map(attrgetter("cell"), self.made))

    def where(self, test: Callable[[Buffer], bool]) -> "Run":
        """Keeps, whole, those that pass a test of anything but their id and their cell."""
        blocks = self.blocks.where(lambda block: test(*buffers_of([block], self.holder, ())))
        made = list(filter(test, self.made))
        return Run(self.holder, self.roots, blocks.nbytes + sum(map(size_of, made)), blocks, made)

    def with_blocks(self, blocks: Iterable[Block]) -> list[Buffer]:
        return [*self.made, *buffers_of(blocks, self.holder, self.roots)]


class Runs(Sequence[Buffer]):
    """These are all the buffers of some runs."""

    def __init__(self, runs: list[Run]) -> None:
        self.runs = runs

    def __len__(self) -> int:
        return sum(map(len, self.runs))

    def __iter__(self) -> Iterator[Buffer]:
        return chain.from_iterable(self.runs)

    @property
    def nbytes(self) -> int:
        return sum(run.nbytes for run in self.runs)

    def largest_few(self, most: int) -> list[Buffer]:
        some = (run.with_blocks(run.blocks.largest(most)) for run in self.runs)
        return nlargest(most, chain.from_iterable(some), size_of)

    def latest_few(self, most: int) -> list[Buffer]:
        """Those of the latest cell first."""
        some = (run.with_blocks(run.blocks.latest(most)) for run in self.runs)
        return nlargest(most, chain.from_iterable(some), lambda buffer: buffer.cell or 0)

    def __getitem__(self, position: Any) -> Any:
        if isinstance(position, slice):
            return tuple(islice(self, *position.indices(len(self))))
        return next(islice(self, range(len(self))[position], None))


def runs_of(buffers: Iterable[Buffer]) -> list[Run]:
    if isinstance(buffers, Runs):
        return buffers.runs
    alike: dict[tuple[Holder, tuple[str, ...]], list[Buffer]] = defaultdict(list)
    for key, some in groupby(buffers, attrgetter("holder", "roots")):
        alike[key] += some
    return [Run(*key, sum(map(size_of, made)), made=made) for key, made in alike.items()]


def by_library_and_device(runs: list[Run]) -> Counter[tuple[str, str]]:
    """The bytes that each library has on each device."""
    made = chain.from_iterable(run.made for run in runs)
    sizes = summed(((b.library, device), n) for b in made for device, n in b.devices.items())
    for blocks in summable(run.blocks for run in runs):
        sizes.update(blocks.by_library_and_device())
    return sizes


def buffers_of(blocks: Iterable[Block], holder: Holder, roots: tuple[str, ...]) -> list[Buffer]:
    """One for each block, with no paths."""
    new = tuple.__new__
    return [
        new(
            Buffer,
            (b.id, b.library, b.shape, b.dtype, b.nbytes, {b.device: b.nbytes},
             holder, (), b.cell, roots),
        )
        for b in blocks
    ]  # fmt: skip

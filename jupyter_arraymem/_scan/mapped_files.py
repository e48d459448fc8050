"""This module finds the files that arrays have mapped, and the roots that hold those arrays."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from .._analysis.retained_size import Objects
from .._model.basics import grouped, summed
from .._model.block import Block, is_on_host
from .._model.records import MappedFile
from .._process import pages
from .scan import Scan


class _Use(NamedTuple):
    """This is one array's use of a mapped file."""

    node: int
    block: Block
    path: str
    nbytes: int
    """Without the pages that were written to, which are the process's own."""


class MappedFiles:
    """These are the uses of mapped files, by arrays that are no buffer and by some that are."""

    def __init__(self, scan: Scan, objects: Objects) -> None:
        self._scan, self._objects = scan, objects
        self._uses = list(self._find())

    def by_root(self) -> Counter[str]:
        """Returns the bytes that each root of the notebook has mapped."""
        scan, objects = self._scan, self._objects
        uses = (use for use in self._uses if objects.has(use.node))
        held = {
            (scan.names[root], use.block): use.nbytes
            for use in scan.deadline.each(uses)
            for root in objects.retainers_of([use.node])[0].deciding
        }
        return summed((name, nbytes) for (name, _), nbytes in held.items())

    def among(self, is_wanted: Callable[[int], object]) -> tuple[MappedFile, ...]:
        """Returns the files that the wanted nodes show, largest first."""
        wanted = {use.block: use for use in self._uses if is_wanted(use.node)}.values()
        sizes = +summed((use.path, use.nbytes) for use in wanted)
        return tuple(MappedFile(*each) for each in sizes.most_common())

    def _find(self) -> Iterator[_Use]:
        holdings, blocks = self._scan.heap.holdings, self._scan.verdicts.blocks.objects
        # A checkpoint's tensors are buffers, although their storage is a mapped file.
        borrowed = [b for b in blocks if not b.is_owned and b.end and is_on_host(b.device)]
        if not (borrowed or holdings.on_files):
            return
        files = [each for each in pages.Mappings().data_and_others()[0] if each.is_file]
        mappings = dict(_within(files, {*borrowed, *(block for _, block in holdings.on_files)}))
        claims = [*holdings.on_files, *holdings.claims_on(mappings.keys() & borrowed)]
        for block, nodes in self._scan.deadline.each(
            grouped((b, n) for n, b in claims).items(), 16
        ):
            if mapping := mappings.get(block):
                spans = [(block.start, block.end)] if mapping.is_copy_on_write else []
                nbytes = block.nbytes - (pages.written_bytes(spans) if spans else 0)
                yield from (_Use(node, block, mapping.path, nbytes) for node in nodes)


def _within(
    files: list[pages.Mapping], blocks: Iterable[Block]
) -> Iterator[tuple[Block, pages.Mapping]]:
    starts = [each.start for each in files]
    for block in blocks:
        if (after := bisect_right(starts, block.start)) and block.start < files[after - 1].end:
            yield block, files[after - 1]

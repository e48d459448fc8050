"""Turns any of an analysis's blocks into the buffers that a report would show for them."""

from collections.abc import Mapping
from typing import NamedTuple

from .._model.block import Block
from .._model.blocks import Blocks
from .._model.records import Buffer
from .._model.runs import Run, Runs, runs_of
from .outline import Names, names_in
from .verdicts import BlockLabels


class Listing(NamedTuple):
    """It is plain data, so it can describe blocks after they have died."""

    labels: BlockLabels
    names: Names
    sharded: Mapping[str, tuple[Buffer, list[Block]]]
    """By id, each buffer that is made of several blocks."""

    def buffers(self, blocks: Blocks, *, whole: bool = False) -> Runs:
        """Of a sharded one it has the part in `blocks`, or with `whole` all of it or nothing."""
        objects, made = set(blocks.objects), list[Buffer]()
        for buffer, shards in self.sharded.values():
            own = list(filter(objects.__contains__, shards))
            if len(own) == len(shards):
                made.append(buffer)
            elif own and not whole:
                devices = Blocks(own).by_library_and_device().items()
                sizes = {device: nbytes for (_, device), nbytes in devices}
                made.append(buffer._replace(nbytes=sum(sizes.values()), devices=sizes))
        objects.difference_update(*(shards for _, shards in self.sharded.values()))
        groups = self.labels.group(Blocks(list(objects), blocks.rows, blocks.shelf))
        runs = [
            Run(label.holder, names_in(label.roots, self.names), own.nbytes, own)
            for label, own in groups.items()
        ]
        return Runs(runs + runs_of(made))

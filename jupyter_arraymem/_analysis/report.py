"""Turns a trace into a snapshot."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from operator import attrgetter, itemgetter

from .._libraries.adapter import Usage
from .._model.records import HISTORY, MAX_PATHS, Buffer, Device, Holder
from .._model.snapshot import Snapshot, largest_first, sum_totals
from .blocks import Block, Whole, blocks_of
from .labels import GARBAGE
from .met import is_noise
from .paths import spell_paths
from .trace import Trace


class Report:
    """`outline` has no paths: they cost more than all the rest, so only those shown are spelled."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.labels = trace.labels
        self.groups = _reported_blocks(trace)
        """The blocks that are worth reporting, by label."""
        self.sizes = {
            label: sum(map(attrgetter("nbytes"), blocks)) for label, blocks in self.groups.items()
        }
        self._shards: dict[str, list[Block]] = {}

    @cached_property
    def outline(self) -> Snapshot:
        devices = self._devices()
        return Snapshot(
            tuple(self._buffers()),
            tuple(self.labels.roots(self.sizes)),
            devices,
            sum_totals(device.totals for device in devices),
            self.trace.complete,
            tuple(self.trace.libraries.warnings.values()),
        )

    def snapshot(self, narrowed: Snapshot | None = None) -> Snapshot:
        """The whole report, or a narrowed outline, with every path."""
        outline = narrowed or self.outline
        return replace(outline, buffers=largest_first(self.with_paths(outline.buffers)))

    def with_paths(self, buffers: Iterable[Buffer], limit: int = MAX_PATHS) -> list[Buffer]:
        chosen = list(buffers)
        paths = self.paths([(buffer, root) for buffer in chosen for root in buffer.roots[:limit]])
        return [
            buffer._replace(paths=tuple([paths[buffer.id, root] for root in buffer.roots[:limit]]))
            for buffer in chosen
        ]

    def paths(self, wanted: Iterable[tuple[Buffer, str]]) -> dict[tuple[str, str], str]:
        """The path to each buffer from a root, by the buffer's id and the root's name."""
        by_root: dict[str, dict[str, list[Block]]] = defaultdict(dict)
        for buffer, root in wanted:
            by_root[root][buffer.id] = self.blocks_of(buffer.id)
        return spell_paths(self.trace, by_root)

    def blocks_of(self, buffer_id: str) -> list[Block]:
        """Empty if there is no such buffer."""
        if self.outline and buffer_id in self._shards:
            return self._shards[buffer_id]
        return [self._by_id[buffer_id]] if buffer_id in self._by_id else []

    def buffers_of(self, blocks: Iterable[Block]) -> list[Buffer]:
        wanted, buffers = set(blocks), self.outline.buffers
        ids = set(map(attrgetter("id"), wanted))
        ids.update(key for key, shards in self._shards.items() if not wanted.isdisjoint(shards))
        return [buffer for buffer in buffers if buffer.id in ids]

    def unlisted_bytes(self) -> int:
        """The bytes in the blocks that only a walk can find."""
        ledger = self.trace.ledger
        blocks = set(blocks_of(ledger.met.current.values()))
        if blocks:
            blocks.difference_update(blocks_of(ledger.listed_claims()))
        return sum(block.nbytes for block in blocks if not block.is_file)

    @cached_property
    def _by_id(self) -> dict[str, Block]:
        return {block.id: block for blocks in self.groups.values() for block in blocks}

    def _buffers(self) -> list[Buffer]:
        buffers: list[Buffer] = []
        shards: dict[Whole, list[tuple[Block, int]]] = defaultdict(list)
        for label, blocks in self.groups.items():
            if any(map(attrgetter("whole"), blocks)):
                for block in blocks:
                    if block.whole is not None:
                        shards[block.whole].append((block, label))
                blocks = [block for block in blocks if block.whole is None]
            buffers += self._plain_buffers(blocks, label)
        names: dict[int, tuple[str, ...]] = {}
        for whole, parts in shards.items():
            buffers += self._sharded_buffers(whole, parts, names)
        return buffers

    def _plain_buffers(self, blocks: list[Block], label: int) -> list[Buffer]:
        holder, roots, new = self.labels.holder(label), self.labels.names(label), tuple.__new__
        return [
            new(
                Buffer,
                (b.id, b.library, b.shape, b.dtype, b.nbytes, {b.device: b.nbytes},
                 holder, (), b.cell, roots),
            )
            for b in blocks
        ]  # fmt: skip

    def _sharded_buffers(
        self, whole: Whole, parts: list[tuple[Block, int]], names: dict[int, tuple[str, ...]]
    ) -> list[Buffer]:
        """One buffer; but a shard with a stronger holder than its array stands alone."""
        holder = self.labels.holder(min((label for _, label in parts), key=int.bit_count))
        buffers, blocks, joined = [], [], 0
        for block, label in parts:
            if self.labels.holder(label) == holder:
                blocks.append(block)
                joined |= label
            else:
                buffers += self._plain_buffers([block], label)
        if joined not in names:
            names[joined] = self.labels.names(joined)
        self._shards[whole.id] = blocks
        first, devices = blocks[0], Counter[str]()
        for block in sorted(blocks, key=attrgetter("serial")):
            devices[block.device] += block.nbytes
        return [
            *buffers,
            Buffer(
                whole.id, first.library, whole.shape, first.dtype, devices.total(), dict(devices),
                holder, (), first.cell, names[joined],
            ),
        ]  # fmt: skip

    def _devices(self) -> tuple[Device, ...]:
        usage = self.trace.libraries.usage()
        totals: dict[str, Counter[Holder]] = defaultdict(Counter)
        for label, blocks in self.groups.items():
            holder = self.labels.holder(label)
            for device, run in groupby(blocks, attrgetter("device")):
                totals[device][holder] += sum(map(attrgetter("nbytes"), run))
        names = totals.keys() | {name for name, figures in usage.items() if figures.in_use}
        return tuple(
            _device(name, dict(totals[name]), usage.get(name))
            for name in sorted(names, key=_device_order)
        )


def _device(name: str, totals: dict[Holder, int], usage: Usage | None) -> Device:
    return Device(name, totals) if usage is None else Device(name, totals, *usage)


def _device_order(name: str) -> tuple[bool, str, int, str]:
    """Accelerators first, and `cuda:2` before `cuda:10`."""
    return name.startswith("cpu"), name.partition(":")[0], len(name.partition("/")[0]), name


def _reported_blocks(trace: Trace) -> dict[int, list[Block]]:
    groups: dict[int, list[Block]] = defaultdict(list)
    for label, run in groupby(trace.blocks.items(), itemgetter(1)):
        groups[label] += map(itemgetter(0), run)
    met = trace.ledger.met.current.values()
    files = {claim.blocks[0] for claim in met if claim.blocks[0].is_file}
    notebook = trace.labels.by_holder["user"]
    for label, blocks in groups.items():
        if files:
            blocks[:] = [block for block in blocks if block not in files]
        if not label & notebook and trace.labels.holder(label) not in HISTORY:
            # Small garbage is worth a line only if it was once the notebook's.
            known = {c.blocks[0] for c in met if c.familiar} if label == GARBAGE else set()
            blocks[:] = [block for block in blocks if block in known or not is_noise(block)]
    return {label: blocks for label, blocks in groups.items() if blocks}

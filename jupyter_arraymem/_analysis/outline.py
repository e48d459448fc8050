"""This module turns verdicts into an *outline*: a snapshot that has no paths yet."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

from .._heap.deadline import Deadline
from .._model.basics import summed
from .._model.block import HOST, Block, ShardedArray, Usage
from .._model.blocks import Blocks
from .._model.peaks import Peak
from .._model.records import HOLDERS, Buffer, Device, Holder
from .._model.runs import Run, Runs, buffers_of, runs_of
from . import retained_size
from .retainer_sets import UNKNOWN, RetainerSet, holder_of
from .verdicts import BlockRetainers, Groups

Names = Mapping[int, str]
RootFigures = tuple[str, Holder, int, int]
"""A root's name and holder, and the bytes that it holds and frees."""

_whole_of = attrgetter("whole")


def buffers(
    groups: Groups, sizes: Mapping[RetainerSet, int], names: Names, deadline: Deadline
) -> tuple[Runs, dict[str, tuple[Buffer, list[Block]]]]:
    """The buffers, and by id those that are sharded, each with its blocks."""
    runs: list[Run] = []
    shards: dict[ShardedArray, list[tuple[Block, RetainerSet]]] = defaultdict(list)
    for held_by, blocks in deadline.each(groups.items(), 64):
        nbytes = sizes[held_by]
        if any(map(_whole_of, blocks.objects)):
            for block in blocks.objects:
                if block.whole is not None:
                    shards[block.whole].append((block, held_by))
            blocks = blocks.where(lambda block: block.whole is None)
            if not blocks:
                continue
            nbytes = blocks.nbytes
        runs.append(Run(held_by.holder, names_in(held_by.roots, names), nbytes, blocks))
    made: list[Buffer] = []
    sharded = {}
    for whole, parts in deadline.each(shards.items()):
        # A shard with a stronger holder than its array is a buffer of its own.
        holder = min(parts, key=lambda part: len(part[1].roots))[1].holder
        for block, held_by in (part for part in parts if part[1].holder != holder):
            made += buffers_of([block], held_by.holder, names_in(held_by.roots, names))
        own = sorted((p for p in parts if p[1].holder == holder), key=lambda p: p[0].serial)
        made.append(_joined(whole, own, names))
        sharded[whole.id] = made[-1], [block for block, _ in own]
    return Runs(runs + runs_of(made)), sharded


def roots(sizes: Mapping[RetainerSet, int], names: Names, deadline: Deadline) -> list[RootFigures]:
    """Returns the figures of every root that reaches a buffer, largest first."""
    merged = sizes
    if len(set(names.values())) < len(names):
        first_named = {name: root for root, name in sorted(names.items(), reverse=True)}
        merged = {_merged(held_by, names, first_named): size for held_by, size in sizes.items()}
    held = retained_size.bytes_held(merged, deadline)
    held.pop(UNKNOWN, None)
    freed = retained_size.bytes_freed(sizes, names, deadline)
    found = ((names[r], holder_of(r), held[r], freed[names[r]]) for r in sorted(held))
    return sorted(found, key=_largest_first)


def devices(
    groups: Groups,
    sizes: Mapping[RetainerSet, int],
    usage: Mapping[str, Usage],
    peaks: Mapping[str, Peak],
) -> tuple[Device, ...]:
    """Returns those that have an array, something else in use, or one of the cells' `peaks`."""
    objects: dict[Holder, list[Block]] = defaultdict(list)
    in_all = Counter[Holder]()
    for held_by, blocks in groups.items():
        objects[held_by.holder] += blocks.objects
        in_all[held_by.holder] += sizes[held_by]
    totals: dict[str, Counter[Holder]] = defaultdict(Counter)
    for holder, own in objects.items():
        for (_, device), nbytes in Blocks(own).by_library_and_device().items():
            totals[device][holder] += nbytes
            in_all[holder] -= nbytes
    for holder, in_rows in (+in_all).items():
        totals[HOST][holder] += in_rows
    names = totals.keys() | {name for name, own in usage.items() if own.in_use or name in peaks}
    found = []
    for name in sorted(names, key=_device_order):
        plain = Device(name, dict(totals[name]), *usage.get(name, ()))
        found.append(plain if name == HOST else replace(plain, peak=peaks.get(name)))
    return tuple(found)


def _merged(held_by: RetainerSet, names: Names, first_named: Mapping[str, int]) -> RetainerSet:
    """With one root for each name, so that a buffer counts once under it."""
    if len(held_by.roots) == len(held_by.variables):
        return held_by
    rest = held_by.roots[len(held_by.variables) :]
    others = {first_named[names[root]] for root in rest if root != UNKNOWN}
    return RetainerSet((*held_by.variables, *others) or held_by.roots)


def names_in(roots: Sequence[int], names: Names) -> tuple[str, ...]:
    if len(roots) == 1 and roots[0] in names:
        return (names[roots[0]],)
    return tuple(dict.fromkeys(filter(None, map(names.get, roots))))


def _joined(whole: ShardedArray, parts: list[tuple[Block, RetainerSet]], names: Names) -> Buffer:
    first, held_by = parts[0]
    devices = summed((block.device, block.nbytes) for block, _ in parts)
    roots = names_in(sorted({root for _, other in parts for root in other.roots}), names)
    return Buffer(
        whole.id, first.library, whole.shape, first.dtype, devices.total(), dict(devices),
        held_by.holder, (), first.cell, roots,
    )  # fmt: skip


def _largest_first(root: RootFigures) -> tuple[int, int, str]:
    """Ties stay in the notebook's order. Libraries have none."""
    name, holder, nbytes, _ = root
    return -nbytes, HOLDERS.index(holder), name if holder == "library" else ""


def _device_order(name: str) -> tuple[bool, str, int, str]:
    """Accelerators first, and `cuda:2` before `cuda:10`."""
    return name.startswith("cpu"), name.partition(":")[0], len(name.partition("/")[0]), name


class Listing(NamedTuple):
    """A listing describes blocks as buffers. It is plain data, so it works after they have died."""

    retainer_sets: BlockRetainers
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
        groups = self.retainer_sets.group(Blocks(list(objects), blocks.rows, blocks.table))
        runs = [
            Run(held_by.holder, names_in(held_by.roots, self.names), own.nbytes, own)
            for held_by, own in groups.items()
        ]
        return Runs(runs + runs_of(made))

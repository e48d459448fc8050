"""Blocks are stretches of memory with a lasting identity; claims tie arrays to them."""

import os
from collections.abc import Iterable
from itertools import chain, count, islice
from operator import attrgetter, lt
from typing import Any

from .._libraries.adapter import Allocation

_OWNERSHIP = {"borrowed": 0, "unsure": 1, "owned": 2, "file": 3}
# Ids start high, so that none reads like a variable (`b1`), and at random, so that a snapshot
# from another kernel shares none with this one.
_serials = count(10_000 + int.from_bytes(os.urandom(2)))
_spaces: dict[str, int] = {}
_offsets: dict[str, int] = {}


def _offset(device: str) -> int:
    """Keeps the addresses of different devices apart. All host memory is one space."""
    if device not in _offsets:
        on_host = device.startswith("cpu:") or device.endswith("host")
        space = _spaces.setdefault("cpu" if on_host else device.partition("/")[0], len(_spaces))
        _offsets[device] = space << 64
    return _offsets[device]


class Whole:
    """A sharded array, under which its blocks are reported as one buffer."""

    __slots__ = ("id", "shape")

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.id = f"b{next(_serials)}"
        self.shape = shape


class Block:
    """One allocation on one device. It holds no array."""

    __slots__ = (
        *("serial", "id", "cell", "library", "shape", "dtype", "device", "nbytes"),
        *("start", "end", "rank", "whole"),
    )  # fmt: skip
    shape: tuple[int, ...]
    dtype: str
    device: str
    rank: tuple[int, int, float]

    def __init__(self, library: str, allocation: Allocation, cell: int | None) -> None:
        self.serial = next(_serials)
        self.id = f"b{self.serial}"
        self.cell = cell
        self.whole: Whole | None = None
        self.library = library
        self.nbytes = allocation.nbytes
        self._describe(allocation)
        self.place(allocation.address)

    @property
    def is_file(self) -> bool:
        return self.rank[1] == _OWNERSHIP["file"]

    def place(self, address: int | None) -> None:
        self.start = self.end = 0
        if address:
            self.start = address + _offset(self.device)
            self.end = self.start + self.nbytes

    def consider(self, library: str, allocation: Allocation) -> None:
        """Take the shape and dtype of `allocation` if it fits better than any so far."""
        if _rank(allocation) > self.rank:
            self.library = library
            self._describe(allocation)

    def absorb(self, other: "Block") -> None:
        self.start, self.end = min(self.start, other.start), max(self.end, other.end)
        self.nbytes = self.end - self.start
        self.whole = self.whole or other.whole
        if other.rank > self.rank:
            self.library, self.shape, self.dtype = other.library, other.shape, other.dtype
            self.device, self.rank = other.device, other.rank

    def _describe(self, allocation: Allocation) -> None:
        self.shape, self.dtype = allocation.shape, allocation.dtype
        self.device = allocation.device
        self.rank = _rank(allocation)


def _rank(allocation: Allocation) -> tuple[int, int, float]:
    return allocation.nbytes, _OWNERSHIP[allocation.ownership], allocation.fit


class Claim:
    """What an array, or the arrays with one key, keep alive."""

    __slots__ = (
        *("library", "blocks", "address", "holds_lender", "lender_id", "owns", "familiar", "ref"),
    )

    def __init__(self, library: str, blocks: tuple[Block, ...] = ()) -> None:
        self.library = library
        self.blocks = blocks
        self.address: int | None = None
        self.holds_lender = False
        self.lender_id: int | None = None
        self.owns = False
        self.familiar = False
        """Whether a variable or the history was its last known holder."""
        self.ref: Any = None


def blocks_of(claims: Iterable[Claim]) -> list[Block]:
    return list(chain.from_iterable(map(attrgetter("blocks"), claims)))


def fuse(claims: list[Claim]) -> None:
    """Merge the blocks whose addresses overlap into the oldest of them, for good."""
    placed = list(filter(attrgetter("end"), set(blocks_of(claims))))
    starts, ends = sorted(map(attrgetter("start"), placed)), sorted(map(attrgetter("end"), placed))
    if not any(map(lt, islice(starts, 1, None), ends)):
        return
    survivors: dict[Block, Block] = {}
    for cluster in _overlapping(placed):
        oldest = min(cluster, key=attrgetter("serial"))
        for block in sorted(cluster, key=attrgetter("serial"))[1:]:
            oldest.absorb(block)
            survivors[block] = oldest
    for claim in claims:
        if not survivors.keys().isdisjoint(claim.blocks):
            claim.blocks = tuple(dict.fromkeys(survivors.get(b, b) for b in claim.blocks))


def _overlapping(blocks: list[Block]) -> list[list[Block]]:
    clusters: list[list[Block]] = []
    end = 0
    for block in sorted(blocks, key=attrgetter("start")):
        if block.start < end:
            clusters[-1].append(block)
        else:
            clusters.append([block])
        end = max(end, block.end)
    return [cluster for cluster in clusters if len(cluster) > 1]

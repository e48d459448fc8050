"""This module has memory as adapters describe it, and as a scan counts it."""

import os
from collections.abc import Hashable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import count
from typing import Any, Literal, NamedTuple

HOST = "cpu:0"
REMOTE = "worker:"
Ownership = Literal["owned", "unsure", "borrowed", "file"]

_OWNERSHIP = {"borrowed": 0, "unsure": 1, "owned": 2, "file": 3}
# Ids start high, so that none reads like a variable (`b1`), and at random, so that a snapshot
# from another kernel shares none with this one.
serials = count(10_000 + int.from_bytes(os.urandom(2)))
_spaces: dict[str, int] = {"cpu": 0}


class CountedReference(NamedTuple):
    """This is one reference to a compiled object that counts them, and keeps memory alive."""

    target: int
    references: int
    """How many the target has in all."""
    slot: int
    """The address at which this one is stored."""


class Allocation(NamedTuple):
    """This is a stretch of memory that an array keeps alive. Overlapping ones are one buffer."""

    key: Hashable
    """Equal for as long as this is the same allocation. It must not keep the array alive."""
    device: str
    address: int | None
    nbytes: int
    shape: tuple[int, ...]
    dtype: str
    ownership: Ownership = "owned"
    """Who made the memory; a buffer is described by its likeliest owner. A file is not counted."""
    fit: float = 1.0
    """The share of the allocation that this array shows."""
    holds_lender: bool = False
    """If another array owns the memory, this one holds a reference to it that nothing shows."""
    lender_id: int | None = None
    """The `id` of an object that is not an array and owns the memory, such as `bytes`."""
    whole_shape: tuple[int, ...] | None = None
    """For a shard, the shape of the array that it is part of."""
    pending: bool = False
    """The address is not known yet: ask again later."""
    # The built-in adapters set the rest, which is no part of the public interface.
    lent_through: tuple[int, ...] = ()
    """The address of a compiled holder, then the `id` of each object that the one before holds."""
    shares: tuple[CountedReference, ...] = ()
    """The counted references that lead here. One that no array reports is native code's."""


class Usage(NamedTuple):
    """These are an allocator's own figures for one device."""

    in_use: int
    limit: int | None = None
    reserved: int | None = None


def total_usage(figures: Sequence[Usage]) -> Usage:
    """Returns the figures of several allocators on one device, as one."""
    return Usage(
        sum(int(each.in_use) for each in figures),
        max(each.limit or 0 for each in figures) or None,
        sum(each.reserved or 0 for each in figures) or None,
    )


class Level(NamedTuple):
    """These are one allocator's figures for one device, with its peak."""

    usage: Usage
    peak: int | None = None
    """The most that it has ever had in use, where it keeps count."""


Levels = dict[str, Level]
"""By device."""


class FreeMemory(NamedTuple):
    """This is what no process has taken of a device."""

    nbytes: int
    total: int


class Counters(NamedTuple):
    """These are one device's counters at one moment."""

    in_use: int
    limit: int | None
    peaks: Mapping[str, int]
    """The most that each allocator has ever had in use, where it keeps count."""
    libraries: tuple[str, ...] = ()
    workers: int = 0
    """The part of the host's `in_use` that only the workers have. It is not in `peaks`."""


class ShardedArray:
    """The blocks of a sharded array are reported as one buffer, under this."""

    __slots__ = ("id", "shape")

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.id = f"b{next(serials)}"
        self.shape = shape


class Block:
    """A block is one allocation on one device, with the identity that lasts while it lives."""

    __slots__ = (
        *("serial", "id", "cell", "library", "shape", "dtype", "device", "nbytes"),
        *("start", "end", "rank", "is_file", "whole"),
    )  # fmt: skip
    shape: tuple[int, ...]
    dtype: str
    device: str
    rank: tuple[int, int, float]
    is_file: bool

    def __init__(
        self, library: str, allocation: Allocation, cell: int | None, serial: int | None = None
    ) -> None:
        self.serial = serial or next(serials)
        self.id = f"b{self.serial}"
        self.cell = cell
        self.whole: ShardedArray | None = None
        self.library = library
        self.nbytes = allocation.nbytes
        self._describe(allocation)
        self.place(allocation.address)

    def place(self, address: int | None) -> None:
        self.start = self.end = 0
        if address:
            self.start = address + _offset(self.device)
            self.end = self.start + self.nbytes

    def take(self, library: str, allocation: Allocation) -> bool:
        """Learn from another description of this block. False if it is of memory elsewhere."""
        if address := allocation.address:
            if not self.end:
                self.place(address)
            elif not self.start <= address + _offset(allocation.device) < self.end:
                return False
        if _rank(allocation) > self.rank:
            self.library = library
            self._describe(allocation)
        return True

    @property
    def is_owned(self) -> bool:
        return self.rank[1] == _OWNERSHIP["owned"]

    @property
    def is_settled(self) -> bool:
        """Whether its owner has described all of it."""
        return self.rank[1:] == (_OWNERSHIP["owned"], 1.0)

    def absorb(self, other: "Block") -> None:
        self.start, self.end = min(self.start, other.start), max(self.end, other.end)
        self.nbytes = self.end - self.start
        self.whole = self.whole or other.whole
        if other.rank > self.rank:
            self.library, self.shape, self.dtype = other.library, other.shape, other.dtype
            self.device, self.rank, self.is_file = other.device, other.rank, other.is_file

    def _describe(self, allocation: Allocation) -> None:
        self.shape, self.dtype = _shared(allocation.shape), allocation.dtype
        self.device = allocation.device
        self.rank, self.is_file = _shared(_rank(allocation)), allocation.ownership == "file"


@lru_cache(maxsize=256)
def _shared(value: tuple[Any, ...]) -> Any:
    """Returns one tuple for many blocks: each object of ours is one more in every capture."""
    return value


def _rank(allocation: Allocation) -> tuple[int, int, float]:
    return allocation.nbytes, _OWNERSHIP[allocation.ownership], allocation.fit


def is_on_host(device: str) -> bool:
    return device.startswith("cpu:") or device.endswith("host")


def is_remote(device: str) -> bool:
    """Tells whether it is the memory of a cluster's worker, and none of this process's."""
    return device.startswith(REMOTE)


@cache
def _offset(device: str) -> int:
    """Keeps the addresses of different devices apart. All host memory is one space."""
    name = "cpu" if is_on_host(device) else device.partition("/")[0]
    return _spaces.setdefault(name, len(_spaces)) << 64

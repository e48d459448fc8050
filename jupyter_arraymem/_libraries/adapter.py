"""The interface between an array library and the analysis. See docs/adapters.md."""

import sys
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, Literal, NamedTuple

HOST = "cpu:0"


class Allocation(NamedTuple):
    """A stretch of memory that an array keeps alive. Overlapping ones become one buffer."""

    key: Hashable
    """Equal for as long as this is the same allocation. It must not keep the array alive."""
    device: str
    address: int | None
    nbytes: int
    shape: tuple[int, ...]
    dtype: str
    ownership: Literal["owned", "unsure", "borrowed", "file"] = "owned"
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


class Usage(NamedTuple):
    """An allocator's own figures for one device."""

    in_use: int
    limit: int | None = None
    reserved: int | None = None


class Adapter:
    """Teaches the analysis one array library. Only `handles` and `allocations` are required.

    No method may copy an array, wait for a device, start one, or run code of the user's.
    """

    name: str = ""
    """The library's name in reports."""
    module: str = ""
    """The adapter is used only once this module has been imported."""
    counts_natively: bool = False
    """Whether the library also counts references outside Python: see `references`."""

    @property
    def library(self) -> Any:
        """The imported module."""
        return sys.modules[self.module]

    def handles(self, cls: type) -> bool:
        """Whether instances of `cls` are this library's arrays."""
        raise NotImplementedError

    def allocations(self, array: Any) -> Iterable[Allocation]:
        """The memory that `array` keeps alive, apart from what it reaches through its edges."""
        raise NotImplementedError

    def allocations_of(self, arrays: list[Any]) -> Iterable[Iterable[Allocation]]:
        """The allocations of each of many arrays. Override it only for speed."""
        return map(self.allocations, arrays)

    def hidden_edges(self, array: Any) -> Iterable[tuple[str, object]]:
        """Each strong reference that `gc.get_referents` does not show, with its step of a path."""
        return ()

    def hidden_referents(self, arrays: list[Any]) -> list[object]:
        """Where the hidden edges of many arrays lead. Override it only for speed."""
        return [child for array in arrays for _, child in self.hidden_edges(array)]

    def natively_held(self, arrays: list[Any]) -> Iterable[Any]:
        """With `counts_natively`: those that `references` must be asked about. For speed only."""
        return arrays

    def references(self, array: Any, python_references: int) -> int | None:
        """With `counts_natively`: all its references, or None if only Python's can be counted."""
        return python_references

    def census(self) -> Sequence[Any] | None:
        """Every live array, oldest first, if the library lists them. Needs weak references."""
        return None

    def relation(self, older: Any, younger: Any) -> Literal["keeps", "lends"] | None:
        """For two listed arrays on one buffer: `older` keeps `younger` alive, or the reverse."""
        return None

    def untracked(self) -> tuple[Sequence[type], int | None] | None:
        """If the collector does not track the arrays: their classes, and how many own memory.

        Finding such arrays in the heap is slow. The count, if known, tells when there is no need.
        """
        return None

    def population(self) -> int | None:
        """For tracked arrays: a number that moves with their count, to spare heap passes."""
        return None

    def is_part(self, cls: type) -> bool:
        """Whether a handled class is only the inside of an array, not worth seeking by itself."""
        return False

    def devices(self) -> Iterable[str]:
        """The devices that have been started, also those with no array on them."""
        return ()

    def usage(self) -> dict[str, Usage]:
        """The allocator's figures by device. It may be called from another thread."""
        return {}

    def release_cache(self) -> None:
        """After `free`: hand the allocator's spare blocks back to the device."""

    def stack(self, array: Any) -> Iterable[tuple[str, int]]:
        """The file and line of each call that led to `array` being made, innermost first."""
        return ()

    def advice(self, paths: Sequence[str], *, native: bool) -> str | None:
        """What to tell the user when only libraries (by `paths`) or native code hold a buffer."""
        return None

    def delete(self, array: Any) -> None:
        """For `free --force` of a listed array: give up its memory although it is held."""
        raise NotImplementedError

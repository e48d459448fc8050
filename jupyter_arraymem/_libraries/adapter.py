"""The interface between an array library and the analysis. See docs/adapters.md."""

import sys
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, Literal, NamedTuple

from .._heap.atomic import Step
from .._heap.capture import Items
from .._heap.deadline import Deadline
from .._model.account import Program
from .._model.block import Allocation, Free, Level, Levels, Usage
from .._model.owners import Owners
from .._model.parts import Role
from .edits import Lighter


class Reading(NamedTuple):
    """Deals with some arrays at the instant of the capture, so that we never hold them."""

    classes: list[type]
    arrays: list[Any]
    """The capture puts their instances here. `steps` take out those that they deal with."""
    steps: list[Step]
    owners: Callable[[], Owners] | None = None
    """Once the capture has ended: the plain owners that `steps` took out. Only NumPy has any."""
    held: list[Any] | None = None
    """Those of them that the question wants held."""


class Calls(NamedTuple):
    """A reading of an allocator that the sampler leaves to the cell's thread."""

    calls: list[Callable[[], Any]]
    """Written in C, so that nothing which follows the user's frames meets them."""
    levels: Callable[[list[Any]], Levels | None]
    """From what they have returned."""


class _SearchHints:
    """Hooks that adapters may still define and call. A whole capture has no use for them."""

    def natively_held(self, arrays: list[Any]) -> Iterable[Any]:
        return arrays

    def untracked(self) -> tuple[Sequence[type], int | None] | None:
        return None

    def population(self) -> int | None:
        return None


class Adapter(_SearchHints):
    """Teaches the analysis one array library. Only `handles` and `allocations` are required.

    No method may copy an array, wait for a device, start one, or run code of the user's.
    """

    name: str = ""
    """The library's name in reports."""
    module: str = ""
    """The adapter is used only once this module has been imported."""
    counts_natively: bool = False
    """Whether the library also counts references outside Python: see `references`."""
    _noise_floor: int = 0
    """A library that holds fewer bytes than this in such arrays is left out of reports."""
    _pool_note: str = ""
    """Set if its allocator never hands memory back. It ends the sentence "So much is …"."""
    _release_note: str = ""
    """Set if its allocator hands host memory back late. `free` says it."""
    _misses_hidden_holders: bool = False
    """Whether what an object that it `_hides` holds too may still be promised."""
    _pool_is_unmeasured: bool = False
    """It always has such a pool, although `usage` gives no size for it."""
    _fills_what_has_no_address: bool = False
    """Whether its host buffers that have no address are written in full, and so resident."""
    _attachments: ClassVar[Mapping[str, str]] = {}
    """The steps to what an array holds besides its value, each with any words that explain it."""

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

    def references(self, array: Any, python_references: int) -> int | None:
        """With `counts_natively`: all its references, or None if only Python's can be counted."""
        return python_references

    def census(self) -> Sequence[Any] | None:
        """Every live array, oldest first, if the library lists them. Needs weak references."""
        return None

    def relation(self, older: Any, younger: Any) -> Literal["keeps", "lends"] | None:
        """For two listed arrays on one buffer: `older` keeps `younger` alive, or the reverse."""
        return None

    def is_part(self, cls: type) -> bool:
        """Whether a handled class is only the inside of an array, such as its storage."""
        return False

    def devices(self) -> Iterable[str]:
        """The devices that have been started, also those with no array on them."""
        return ()

    def usage(self) -> dict[str, Usage]:
        """The allocator's figures by device.

        After its first call it is also called from another thread, in the middle of the user's
        work. It must not wait for a lock while it holds the GIL, or change the current device.
        """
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

    # The built-in adapters override these, which are not part of the public interface.

    def _meet(self, arrays: list[Any]) -> None:
        """Called with the arrays that a capture has just met, before any of them is described."""

    def _leave(self) -> None:
        """Called when the analysis ends: let go of whatever `_meet` has kept."""

    def _keys_of(self, arrays: list[Any]) -> list[Hashable]:
        """Spares describing again: each one's key if it owns just that allocation, else None."""
        return []

    def _split_off_views(self, arrays: list[Any]) -> tuple[list[Any], list[Any], list[Any]]:
        """Those that have nothing but one hidden edge, where each leads, and the other arrays."""
        return [], [], arrays

    def _referents_of(self, arrays: list[Any]) -> Iterable[tuple[Any, list[object]]]:
        """The arrays that may have hidden edges, each with where they lead."""
        return [(array, self.hidden_referents([array])) for array in arrays]

    def _references_of(self, arrays: list[Any], counts: list[int]) -> Iterable[int | None]:
        return map(self.references, arrays, counts)

    def _is_record(self, cls: type) -> bool:
        """Whether a handled class tells how an array was computed, and is no part of its value."""
        return False

    def _unmeasured(self, arrays: list[Any]) -> str | None:
        """A warning, if these arrays hold memory that this version of the library hides."""
        return None

    def _items_of(self, arrays: list[Any]) -> Iterable[tuple[Any, Items]]:
        """The arrays that own references to Python objects, each with where those lie."""
        return ()

    def _roles(self, arrays: list[Any]) -> Iterable[tuple[Any, Role, bool]]:
        """The arrays that tell their own role, each with whether it is a frozen weight."""
        return ()

    def _lighter(self, array: Any) -> Iterable[Lighter]:
        return ()

    def _programs(self, deadline: Deadline) -> list[Program]:
        return []

    def _compilations(self, function: Any) -> tuple[str, int] | None:
        """What the programs of a compiled function are called, and how many at most it has."""
        return None

    def _is_compiled_function(self, cls: type) -> bool:
        return False

    def _is_weak_cache(self, cls: type) -> bool:
        """Whether the collector shows each weak key of such a cache, and then what it keeps."""
        return False

    def _hides(self, cls: type) -> bool:
        """Whether a class that no adapter handles may hold this library's memory out of sight."""
        return False

    def _allocated(self) -> int | None:
        """The host bytes that the library's own allocator has handed out, if it counts them."""
        return None

    def _levels(self) -> Levels | None:
        """`usage` with peaks, of which it resets none. None if this thread must not ask now."""
        return {device: Level(Usage(*usage)) for device, usage in self.usage().items()}

    def _calls_for_levels(self) -> Calls | None:
        """If the cell's thread may read them between any two of its bytecodes."""
        return None

    def _free(self, device: str) -> Free | None:
        """From the driver, on a cell's thread, and only for a device that has been started."""
        return None

    def _spare(self) -> int:
        """The resident host bytes that `release_cache` would hand back, if that can be measured."""
        return 0

    def _reading(self, in_time: Callable[[], bool], hold_all: bool) -> Reading | None:
        return None

"""An adapter teaches the scan one library. This is the interface that plug-ins implement.

`Adapter` is the core, and each other class is an optional part. It comes with the first two, and
a subclass may add `Autograd` and `Remedies`. Override only what the library can tell. No method may
copy an array, wait for a device, start one, or run code of the user's.
"""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import MethodType
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar

from .._model.block import Allocation, Usage
from .._model.parts import Role
from .container import Container
from .edits import Rewrite

_P = ParamSpec("_P")
_T = TypeVar("_T")
Hook = Callable[Concatenate[Any, _P], _T]
"""A method as its part declares it, such as `Allocator.usage`."""


class Allocator:
    """This part gives the figures of a library's own allocator."""

    def usage(self) -> dict[str, Usage]:
        """Returns the figures by device.

        After its first call it is also called from another thread, in the middle of the user's
        work. It must not wait for a lock while it holds the GIL, or change the current device.
        """
        return {}

    def devices(self) -> Iterable[str]:
        """Yields the devices that have been started, also those with no array on them."""
        return ()

    def release_cache(self) -> None:
        """Hands the allocator's spare blocks back to the device, after `free`."""

    def host_bytes_in_use(self) -> int | None:
        """Returns the host bytes that it has handed out. `free` checks that they fall."""
        return None

    def pool_note(self) -> str:
        """If it never hands memory back, returns the end of the sentence "So much is …"."""
        return ""

    def release_note(self) -> str:
        """If it hands host memory back late, returns a sentence for `free` to say."""
        return ""


class Census:
    """This part is for a library that lists its own arrays."""

    def census(self) -> Sequence[Any] | None:
        """Returns every live array, oldest first. They must take weak references."""
        return None

    def relation(self, older: Any, younger: Any) -> Literal["keeps", "lends"] | None:
        """Tells, of two arrays on one buffer, if `older` keeps `younger` alive or the reverse."""
        return None

    def stack(self, array: Any) -> Iterable[tuple[str, int]]:
        """Yields the file and line of each call that led to `array` being made, innermost first."""
        return ()

    def delete(self, array: Any) -> None:
        """Gives up an array's memory although it is held, for `free --force`."""
        raise NotImplementedError


class Adapter(Allocator, Census):
    """An adapter says which objects are a library's arrays, and what memory each keeps alive."""

    name: str = ""
    """The library's name in reports."""
    module: str = ""
    """The adapter is used only once this module has been imported."""
    containers: Mapping[str, Container] = {}
    """The classes that hold arrays, by `package.Class`. A bare `package` stands for its others."""
    counts_natively: bool = False
    """Whether the library also counts references outside Python: see `references`."""
    noise_floor: int = 0
    """A library that holds fewer bytes than this in such arrays is left out of reports."""

    @property
    def library(self) -> Any:
        """The imported module."""
        return sys.modules[self.module]

    def handles(self, cls: type) -> bool:
        """Tells whether instances of `cls` are this library's arrays."""
        return False

    def allocations(self, array: Any) -> Iterable[Allocation]:
        """Yields the memory that `array` keeps alive, apart from what its edges lead to."""
        raise NotImplementedError

    def allocations_of(self, arrays: list[Any]) -> Iterable[Iterable[Allocation]]:
        """Yields the allocations of each of many arrays. Override it only for speed."""
        return map(self.allocations, arrays)

    def hidden_edges(self, array: Any) -> Iterable[tuple[str, object]]:
        """Yields each reference that `gc.get_referents` does not show, with its step of a path."""
        return ()

    def hidden_referents(self, arrays: list[Any]) -> list[object]:
        """Returns where the hidden edges of many arrays lead. Override it only for speed."""
        return [child for array in arrays for _, child in self.hidden_edges(array)]

    def references(self, array: Any, python_references: int) -> int | None:
        """Returns all the references to `array`, or None if only Python's can be counted."""
        return python_references

    def is_part(self, cls: type) -> bool:
        """Tells whether a handled class is only the inside of an array, such as its storage."""
        return False

    def advice(self, paths: Sequence[str], *, native: bool) -> str | None:
        """Returns what to say when only libraries (by `paths`) or native code hold a buffer."""
        return None


class Autograd:
    """This part tells what a library's arrays are for in training."""

    def roles(self, arrays: list[Any]) -> Iterable[tuple[Any, Role, bool]]:
        """Yields the arrays that tell their own role, each with whether it is a frozen weight."""
        return ()

    def names_tell_roles(self) -> bool:
        """Tells whether its models are plain trees, where only a key such as `params` can tell."""
        return False

    def is_autograd_node(self, cls: type) -> bool:
        """Tells whether a handled class records how an array was computed, and is not its value."""
        return False


class Remedies:
    """This part offers ways to keep an array's values in less memory."""

    def rewrites(self, array: Any) -> Iterable[Rewrite]:
        """Yields the ways for one array. Each is shown only if the graph proves that it helps."""
        return ()

    def attachments(self) -> Mapping[str, str]:
        """Returns the steps to what an array holds besides its value, with any words for each."""
        return {}


def method_of(adapter: Adapter, hook: Hook[_P, _T]) -> Callable[_P, _T]:
    """Returns the adapter's method of that name, or else the part's default."""
    return getattr(adapter, hook.__name__, None) or MethodType(hook, adapter)


def defines(adapter: Adapter, hook: Callable[..., object]) -> bool:
    """Tells whether the adapter has a method of its own for `hook`."""
    return getattr(method_of(adapter, hook), "__func__", None) is not hook

"""Cython's typed memoryviews, which a compiled object holds out of the collector's sight.

A field such as `double[:, ::1] data` is a slice: pointers to a memoryview object and into its
buffer, then sizes. All slices of one memoryview share a single reference to it, and it counts them.
"""

import ctypes
from collections.abc import Iterator
from typing import Any

from .._heap import static
from .._process.memory import WORD
from .cpp_objects import ObjectReader

SLICE_SIZE = 26 * WORD

_SUBOFFSETS, _DIRECT = 18, 2**64 - 1
"""Where a slice has its suboffsets, in words, and the -1 that says that it uses none."""
_MEMORYVIEW_SIZE = 20 * WORD
_CLASS, _SLICES, _START, _LENGTH = 1, 7, 8, 10
"""The offsets in a memoryview object of Cython 3, in words."""


def is_memoryview(cls: type) -> bool:
    """Each compiled module may have such classes of its own."""
    return any(
        static.qualified_name(base) == "memoryview"
        and "__pyx_vtable__" in static.class_dict(base)
        and size_of_instances(base) == _MEMORYVIEW_SIZE
        for base in static.bases(cls)
    )


def size_of_instances(cls: type) -> int:
    size: int = vars(type)["__basicsize__"].__get__(cls)
    return size


def references(view: Any, python_references: int) -> int:
    """As if each slice had a reference of its own."""
    slices = ctypes.c_int.from_address(id(view) + _SLICES * WORD).value
    return python_references + max(slices - 1, 0)


def memoryview_classes() -> set[int]:
    """Their addresses."""
    bases: list[type] = type.__subclasses__(object)
    sized = (cls for cls in bases if size_of_instances(cls) == _MEMORYVIEW_SIZE)
    return {id(cls) for base in filter(is_memoryview, sized) for cls in static.subclasses(base)}


def slices(owner: Any, classes: set[int], memory: ObjectReader) -> Iterator[int]:
    """For each slice among the fields of `owner`, the address of its memoryview.

    The dimensions that a slice does not use hold leftovers of the stack, which may look like
    another slice. So an address found here is no proof that an object lives there.
    """
    words = memory.words(id(owner), size_of_instances(type(owner)) // WORD)
    free_from = 2
    for index in range(free_from, len(words) - SLICE_SIZE // WORD + 1):
        view, data = words[index : index + 2]
        if index >= free_from and view and words[index + _SUBOFFSETS] == _DIRECT:
            fields = memory.words(view, _LENGTH + 1)
            if fields[_CLASS] in classes:
                free_from = index + SLICE_SIZE // WORD
                if 0 <= data - fields[_START] < fields[_LENGTH]:
                    yield view

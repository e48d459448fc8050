"""What the readers of both libraries do alike."""

import ctypes
from collections.abc import Callable
from typing import NamedTuple

from ..._model.block import HOST, Allocation
from ..._process.mappings import Mappings
from ..._process.memory import Guarded, Words


class ElementType(NamedTuple):
    name: str
    size: int = 1


BYTES, BITS, VALIDITY = ElementType("uint8"), ElementType("bits"), ElementType("validity")
OFFSETS, LARGE_OFFSETS = ElementType("offsets", 4), ElementType("offsets", 8)
VIEWS, TEXT, CODES = ElementType("views", 16), ElementType("text"), ElementType("codes")


class Export(ctypes.Structure):
    """`struct ArrowArray` of the Arrow C data interface."""

    _fields_ = tuple(
        (name, ctypes.c_uint64)
        for name in (
            *("length", "null_count", "offset", "n_buffers", "n_children", "buffers"),
            *("children", "dictionary", "release", "private_data"),
        )
    )

    @classmethod
    def at(cls, words: Words, address: int) -> "Export":
        return cls(*words(address, len(cls._fields_)))

    def free(self) -> None:
        if self.release:
            ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(self.release)(ctypes.addressof(self))


class ReadingContext(NamedTuple):
    """It lasts for one batch of arrays."""

    guarded: Guarded
    mappings: Callable[[], Mappings]
    exported: Callable[[int], list[Allocation]]
    """All that the `ArrowArray` at an address keeps. Empty if a third library made it."""

    def unless_mapped(self, found: Allocation) -> Allocation:
        mapping = self.mappings().at(found.address or 0)
        if mapping is None or not mapping.is_file:
            return found
        whole = allocation(mapping.start, mapping.end - mapping.start, BYTES)
        return whole._replace(ownership="file", lent_through=found.lent_through)


def allocation(address: int, nbytes: int, element: ElementType) -> Allocation:
    name, size = element
    return Allocation((address, nbytes, name), HOST, address, nbytes, (nbytes // size,), name)


capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def in_capsule(capsule: object, name: bytes) -> int:
    """The address that it holds, or 0 if it has another name."""
    return int(_capsule_pointer(capsule, name)) if capsule_name(capsule) == name else 0

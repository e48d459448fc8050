"""This module has what the adapters of columnar libraries share.

Their compiled objects are read in place, and a layout is trusted only once it has read known arrays
correctly. Each such library can hold another's memory, through the C data interface.
"""

import ctypes
import mmap
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from types import ModuleType
from typing import Any, NamedTuple, TypeVar

from .._heap import static
from .._model.basics import lazy
from .._model.block import HOST, Allocation, CountedReference
from .._model.sizes import SMALL
from .._process.memory import OBJECT_HEADER, WORD, Guarded, UnreadableError, Words, c_api
from .._process.pages import Mappings
from . import maps
from .internal_parts import BlindSpots, BulkReader
from .numpy import NumpyAdapter

_BETWEEN_CHECKS = 256
_BYTES_DATA = bytes.__basicsize__ - 1
_numpy = NumpyAdapter()
_T = TypeVar("_T")


class ElementType(NamedTuple):
    """An element type says what a buffer holds, and the bytes of one element."""

    name: str
    size: int = 1


BYTES, BITS, VALIDITY = ElementType("uint8"), ElementType("bits"), ElementType("validity")
OFFSETS, LARGE_OFFSETS = ElementType("offsets", 4), ElementType("offsets", 8)
VIEWS, TEXT, CODES = ElementType("views", 16), ElementType("text"), ElementType("codes")


class Export(ctypes.Structure):
    """An export is the C data interface's structure for one array."""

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


class ColumnarAdapter(BulkReader, BlindSpots):
    """This adapter reads a library's columns, and takes its public figure where it cannot."""

    title = ""
    noise_floor = SMALL

    def __init__(self) -> None:
        self._unread: set[int] = set()
        """The addresses of the arrays that could not be read in full when last asked."""

    def allocations_of(self, arrays: list[Any]) -> Iterable[Iterable[Allocation]]:
        with Memory() as memory:
            return [self._read(array, memory) for array in arrays]

    def unmeasured(self, arrays: list[Any]) -> str | None:
        if self._unread:
            self._unread.intersection_update(map(id, arrays))
        if not self._unread:
            return None
        return (
            f"Some of the arrays of {self.title} {self.library.__version__} cannot be read, so "
            "they are not measured. Where it gives its own estimate, that is counted, as "
            "`estimate`, and nothing is promised of it: they may hold far more, or share it."
        )

    @staticmethod
    def read_export(library: Any, export: Export, memory: "Memory") -> Iterable[Allocation]:
        """Lists what an export keeps, if this library has made it."""
        raise NotImplementedError

    def _parts(self, array: Any, memory: "Memory") -> Iterable[Iterable[Allocation]]:
        """Lists what `array` keeps, in parts. One part that cannot be read hides no other."""
        raise NotImplementedError

    def _public_size(self, array: Any) -> int:
        """Returns the library's own figure, or 0 where asking for it would do harm."""
        raise NotImplementedError

    def _read(self, array: Any, memory: "Memory") -> list[Allocation]:
        found: dict[Allocation, None] = {}
        self._unread.discard(id(array))
        try:
            for part in self._parts(array, memory):
                try:
                    for each in part:
                        found[each] = None
                        if not len(found) % _BETWEEN_CHECKS and not self.in_time():
                            raise TimeoutError
                except UnreadableError:
                    self._unread.add(id(array))
        except (UnreadableError, TimeoutError):
            self._unread.add(id(array))
        if id(array) in self._unread and self.in_time():
            found[self._estimate(array, found)] = None
        return [each for each in found if each.nbytes]

    def _estimate(self, array: Any, read: Iterable[Allocation]) -> Allocation:
        """Returns what the public figure has beyond `read`. Others may share it unseen."""
        nbytes, counted = 0, sum({each.address: each.nbytes for each in read}.values())
        with suppress(Exception):  # An unknown version may refuse in any way.
            nbytes = max(self._public_size(array) - counted, 0)
        held_natively = CountedReference(id(array), references=2, slot=0)
        return Allocation(
            (id(array), nbytes), HOST, None, nbytes, (nbytes,), "estimate", shares=(held_natively,)
        )


class Memory(Guarded):
    """This reader also finds who owns foreign memory. It lasts for one batch of arrays."""

    def __init__(self) -> None:
        super().__init__()
        self._exports: dict[int, list[Allocation]] = {}

    def exported(self, address: int) -> list[Allocation]:
        """Returns all that the export at `address` keeps, or nothing if we cannot read it."""
        if address not in self._exports:
            self._exports[address] = []
            with suppress(UnreadableError):  # The importer then counts what it shows.
                kept = self._kept_by(Export.at(self, address))
                lent = (
                    a._replace(ownership="borrowed") if a.ownership == "owned" else a for a in kept
                )
                self._exports[address] = list(dict.fromkeys(lent))
        return self._exports[address]

    def lent_by(self, lender: int, holder: int, shown: Allocation) -> Allocation:
        """Returns all that the object at `lender` keeps, however little `holder` shows of it.

        Another thread may have dropped the column since we read that address, and so freed it.
        """
        cls = self.lending_class(lender)
        chain = [self.living_object(lender, cls) if cls else None]
        if chain[0] is None:
            shown = shown._replace(ownership="borrowed", lent_through=(holder, lender))
            return self.unless_mapped(shown)
        while (base := _base(chain[-1])) is not None:
            chain.append(base)
        owner, whole = chain[-1], shown
        if type(owner) is bytes:
            is_all = len(owner) == shown.nbytes
            whole = shown if is_all else allocation(id(owner) + _BYTES_DATA, len(owner), BYTES)
        for array in filter(_is_ndarray, reversed(chain)):
            if found := next(iter(_numpy.allocations(array)), None):
                whole = found._replace(holds_lender=False)
                break
        is_memory = type(owner) is bytes or type(owner) is bytearray
        is_a_file = static.is_a(owner, mmap.mmap) and maps.is_a_file(owner)
        whole = whole._replace(
            ownership="file" if is_a_file else "borrowed",
            lender_id=id(owner) if is_memory else whole.lender_id,
            lent_through=(holder, *map(id, chain)),
        )
        return whole if is_memory or _is_ndarray(owner) else self.unless_mapped(whole)

    def lending_class(self, lender: int) -> int:
        """Returns the address of its class, if that is one whose memory we know. Else 0."""
        [cls] = self(lender + OBJECT_HEADER - WORD, 1)
        bases = list(filter(None, (_ndarray(), mmap.mmap)))
        if cls in map(id, (bytes, bytearray, memoryview, *bases)):  # Spares listing subclasses.
            return cls
        return cls if any(cls in map(id, static.subclasses(base)) for base in bases) else 0

    def unless_mapped(self, found: Allocation) -> Allocation:
        mapping = self._mappings.at(found.address or 0)
        if mapping is None or not mapping.is_file:
            return found
        whole = allocation(mapping.start, mapping.end - mapping.start, BYTES)
        return whole._replace(ownership="file", lent_through=found.lent_through)

    def _kept_by(self, export: Export) -> Iterable[Allocation]:
        for cls in ColumnarAdapter.__subclasses__():
            if export.release and type(module := sys.modules.get(cls.module)) is ModuleType:
                yield from cls.read_export(module, export, self)

    @lazy
    def _mappings(self) -> Mappings:
        return Mappings()


def allocation(address: int, nbytes: int, element: ElementType) -> Allocation:
    name, size = element
    return Allocation((address, nbytes, name), HOST, address, nbytes, (nbytes // size,), name)


capsule_name = c_api("PyCapsule_GetName", ctypes.c_char_p, ctypes.py_object)
_capsule_pointer = c_api("PyCapsule_GetPointer", ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)


def in_capsule(capsule: object, name: bytes) -> int:
    """The address that it holds, or 0 if it has another name."""
    return int(_capsule_pointer(capsule, name)) if capsule_name(capsule) == name else 0


def _ndarray() -> Any:
    return static.in_module("numpy", "ndarray")


def _is_ndarray(value: object) -> bool:
    return (ndarray := _ndarray()) is not None and static.is_a(value, ndarray)


def _base(value: object) -> object:
    if type(value) is memoryview:
        return value.obj
    return _ndarray().base.__get__(value) if _is_ndarray(value) else None


def tried_once(learn: Callable[[Any, Memory], _T]) -> Callable[[Any], _T | None]:
    """Remembers the layout that `learn` finds for a library, or None if it cannot be read."""

    @cache
    def layout(library: Any) -> _T | None:
        with Memory() as memory, suppress(UnreadableError):
            return learn(library, memory)
        return None

    return layout

"""Reads Arrow's C++ objects, as its public headers and `pyarrow/lib.pxd` lay them out.

A `shared_ptr` is two words, of which the first is the address. A `vector` is its start, its end
and its capacity.
"""

import ctypes
import sys
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ..._model.block import Allocation
from ..._process.memory import OBJECT_HEADER, WORD, Guarded, UnreadableError, Words, expect
from . import arrow_types
from .lenders import lent_by
from .reader import BYTES, ElementType, Export, ReadingContext, allocation, capsule_name, in_capsule

WRAPPED = OBJECT_HEADER + 2 * WORD
"""In a Python object, after its weak references and Cython's table of methods."""
_TYPE_ID = 5 * WORD
_COLUMNS = 4 * WORD
_SCALAR_TYPE = 3 * WORD
BUFFER_WORDS = 10
"""A subclass's own fields come next."""
_OF_ARRAY, _OF_BUFFER, _OF_EXPORT = b"arrow::Array", b"arrow::Buffer", b"arrow_array"
"""The names of capsules."""
_PADDING = 64


class Layout(NamedTuple):
    types: arrow_types.Types
    plain_tables: frozenset[int]
    """The virtual tables of the only kinds of table and batch that Arrow itself makes."""


class ArrowReader:
    """Most methods take the address of a C++ object, and list what that keeps alive."""

    def __init__(self, layout: Layout, context: ReadingContext, words: Words) -> None:
        self._layout, self._context, self._words = layout, context, words
        self._buffers: dict[tuple[int, ElementType], list[Allocation]] = {}
        self._type_ids: dict[int, int] = {}

    def table(self, address: int) -> Iterator[Allocation]:
        for column in self._columns(address):
            yield from self.chunked_array(column)

    def record_batch(self, address: int) -> Iterator[Allocation]:
        for column in self._columns(address):
            yield from self._data(column)

    def chunked_array(self, address: int) -> Iterator[Allocation]:
        for chunk in self._vector(*self._words(address, 2)):
            yield from self.array(chunk)

    def array(self, address: int) -> Iterator[Allocation]:
        return self._data(self._word(address + WORD))

    def tensor(self, address: int) -> Iterator[Allocation]:
        _, data_type, _, buffer, _, start, end = self._words(address, 7)
        element = self._layout.types.buffers(self._type_id(data_type))[-1]
        shape = tuple(self._words(start, (end - start) // WORD))
        for found in self.buffer(buffer, element):
            yield found._replace(shape=shape) if found.dtype == element.name else found

    def scalar(self, address: int) -> Iterator[Allocation]:
        """It may be a part of its array, and then keeps the array's buffers."""
        type_id = self._type_id(self._word(address + _SCALAR_TYPE))
        holds, position = self._layout.types.scalar_holds(type_id)
        value = address + WORD * position
        if holds == "scalars":
            for field in self._vector(*self._words(value, 2)):
                yield from self.scalar(field)
        elif holds and (held := self._word(value)):
            read = {"buffer": self.buffer, "scalar": self.scalar}.get(holds, self.array)
            yield from read(held)

    def capsule(self, capsule: object) -> Iterator[Allocation]:
        """The base of an ndarray from `to_pandas`, or half of `__arrow_c_array__()`."""
        if address := in_capsule(capsule, _OF_ARRAY):
            yield from self.array(self._word(address))
        elif address := in_capsule(capsule, _OF_BUFFER):
            yield from self.buffer(self._word(address))
        elif address := in_capsule(capsule, _OF_EXPORT):
            yield from self._context.exported(address)

    def export(self, export: Export, data_offset: int) -> Iterator[Allocation]:
        return self._data(self._word(export.private_data + data_offset))

    def buffer(self, address: int, element: ElementType = BYTES) -> Iterator[Allocation]:
        table, flags, data, size, capacity, _, parent = self._words(address, 7)
        if not flags >> 8 & 0xFF:
            raise UnreadableError("it is on a GPU")
        if parent:
            for whole in self.buffer(parent):
                is_all = (whole.address, whole.nbytes) == (data, size) and whole.dtype == BYTES.name
                name, shape = element.name, (size // element.size,)
                yield whole._replace(dtype=name, shape=shape) if is_all else whole
            return
        kind = _class_name(table)
        if kind == "PoolBuffer":
            nbytes = capacity if capacity - size >= _PADDING else size
            yield allocation(data, nbytes, element)
            return
        if (key := (address, element)) not in self._buffers:
            self._buffers[key] = self._foreign(address, kind, allocation(data, size, element))
        yield from self._buffers[key]

    def _foreign(self, address: int, kind: str, shown: Allocation) -> list[Allocation]:
        own_fields = address + WORD * BUFFER_WORDS
        if kind == "Region":
            return [shown._replace(ownership="file")]
        if kind in ("NumPyBuffer", "PyForeignBuffer", "PyBuffer"):
            lender = self._word(own_fields + WORD * (kind == "PyBuffer"))
            if lender:
                return [lent_by(lender, address, shown, self._context)]
        if kind == "ImportedBuffer" and (kept := self._context.exported(self._word(own_fields))):
            return kept
        return [self._context.unless_mapped(shown._replace(ownership="unsure"))]

    def _data(self, address: int) -> Iterator[Allocation]:
        fields = self._words(address, 12)
        elements = self._layout.types.buffers(self._type_id(fields[0]))
        for position, buffer in enumerate(self._vector(fields[5], fields[6])):
            if buffer:
                yield from self.buffer(buffer, elements[min(position, len(elements) - 1)])
        for child in filter(None, [*self._vector(fields[8], fields[9]), fields[11]]):
            yield from self._data(child)

    def _columns(self, address: int) -> list[int]:
        expect(self._word(address) in self._layout.plain_tables)
        return self._vector(*self._words(address + _COLUMNS, 2))

    def _type_id(self, address: int) -> int:
        if address not in self._type_ids:
            self._type_ids[address] = self._word(address + _TYPE_ID) & 0xFFFFFFFF
        return self._type_ids[address]

    def _vector(self, start: int, end: int) -> list[int]:
        expect(start <= end)
        return self._words(start, (end - start) // WORD)[::2]

    def _word(self, address: int) -> int:
        return self._words(address, 1)[0]


def is_arrows(capsule: object) -> bool:
    return capsule_name(capsule) in (_OF_ARRAY, _OF_BUFFER, _OF_EXPORT)


_KINDS = ("PoolBuffer", "NumPyBuffer", "PyForeignBuffer", "PyBuffer", "ImportedBuffer", "Region")


@cache
def _class_name(virtual_table: int) -> str:
    """Which of `_KINDS` a buffer is, by the C++ run-time type information."""
    if sys.platform == "win32":
        return ""
    with Guarded() as words:
        [information] = words(virtual_table - WORD, 1)
        name = words(information + WORD, 1)[0] & ~(1 << 63)  # Apple keeps a flag in the top bit.
        words(name, 1)
    mangled = ctypes.string_at(name).decode("ascii", "replace")
    is_known = "N5arrow" in mangled[:8]
    return next((k for k in _KINDS if is_known and mangled.endswith(f"{len(k)}{k}E")), "")

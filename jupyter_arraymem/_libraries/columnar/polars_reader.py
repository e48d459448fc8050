"""Reads Polars' Rust objects. Rust promises no layout, so each read is guarded and checked.

A Series and an array are each a pair: an address, and a table that starts with the object's size.
That size tells the kinds apart. Every buffer leads to a counted *storage*, which knows the whole.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from ..._model.block import Allocation, CountedReference
from ..._process.memory import MOST_REFERENCES, WORD, UnreadableError, expect
from .lenders import lending_class, lent_by
from .reader import (
    BITS,
    BYTES,
    CODES,
    LARGE_OFFSETS,
    TEXT,
    VALIDITY,
    VIEWS,
    ElementType,
    Export,
    ReadingContext,
    allocation,
)

Shares = tuple[CountedReference, ...]

COLUMN_WORDS = 20
LITERAL = range(6, 12)
"""The words of a literal column that are its value."""
MATERIALISED = 16
"""In a literal column: the Series that it has become, and then whether it has."""
_ARC = 2 * WORD
_CHUNKS_AT = {7: 3, 14: 9, 16: 9}
"""By the size of a Series. The larger ones start with a logical type."""
_SERIES_AROUND_ANOTHER = 8
# The sizes of arrays, in words. Only exports have strings and dictionaries.
_OLD_OBJECTS, _NULLS, _NUMBERS, _OTHERS, _LISTS = 7, 9, 11, 12, 13
_STRINGS, _OLD_VIEWS, _VIEWS, _DICTIONARIES = 14, 15, 16, 17
_OWNED, _FOREIGN, _STATIC, _LEAKED = range(4)
_OLD_PRIVATE_WORDS = 7
_BOOLEAN = 1
_LOWEST_ADDRESS, _LARGEST_STORAGE = 2**20, 2**44
_BUFFER_BYTES = 3 * WORD


class Layout(NamedTuple):
    fields: int
    """Where a Python object's Rust value starts, in bytes."""
    elements: dict[int, ElementType]
    """By the first byte of an array of numbers."""
    list_literals: dict[int, int]
    """By the first byte of a literal that is a list: the word of the column that has its Series."""
    series_column: int = -1
    """The first byte of a column that is not a literal."""
    is_materialised: int = -1
    release: int = 0
    """The function that tells Polars' exports from others'."""


class PolarsReader:
    def __init__(self, layout: Layout, context: ReadingContext) -> None:
        self._layout, self._context, self._words = layout, context, context.guarded
        self._sizes: dict[int, int] = {}
        self._foreign: dict[int, list[Allocation]] = {}

    def series_of(self, wrapper: object, *, is_frame: bool) -> list[int]:
        """Where it keeps each Series. A plain literal column has none until it is used."""
        value = id(wrapper) + self._layout.fields
        if not is_frame:
            return [value]
        (start, width), slots = self.columns(wrapper), []
        words = self._words(start, COLUMN_WORDS * width)
        for at in range(0, len(words), COLUMN_WORDS):
            if words[at] & 0xFF == self._layout.series_column:
                slots.append(start + WORD * (at + 1))
                continue
            if offset := self._layout.list_literals.get(words[at + LITERAL[0]] & 0xFF):
                slots.append(start + WORD * (at + offset))
            if words[at + MATERIALISED + 2] & 0xFFFFFFFF == self._layout.is_materialised:
                slots.append(start + WORD * (at + MATERIALISED))
        return slots

    def columns(self, frame: object) -> tuple[int, int]:
        """Where they start, and how many there are."""
        capacity, start, width = self._words(id(frame) + self._layout.fields, 3)
        expect(width <= capacity)
        return start, width

    def series(self, slot: int, shares: Shares = ()) -> Iterator[Allocation]:
        address, table = self._words(slot, 2)
        shares = (*shares, CountedReference(address, self._words(address, 1)[0], slot))
        if (size := self._size(table)) == _SERIES_AROUND_ANOTHER:
            yield from self.series(address + _ARC + WORD * (size - 2), shares)
            return
        listed: set[int] = set()
        for chunk in self.chunks(address, table):
            yield from self._array(*chunk, shares, listed)

    def chunks(self, address: int, table: int) -> list[tuple[int, int]]:
        expect(self._size(table) in _CHUNKS_AT)
        return self._pairs(*self._words(address + WORD * _CHUNKS_AT[self._size(table)], 2))

    def export(self, export: Export) -> Iterator[Allocation]:
        """Each child is an export too, with references of its own."""
        address, table = self._words(export.private_data + 2 * WORD, 2)
        yield from self._array(address, table, (), set())
        for child in filter(
            None, [*self._words(export.children, export.n_children), export.dictionary]
        ):
            yield from self.export(Export.at(self._words, child))

    def _array(
        self, address: int, table: int, shares: Shares, listed: set[int]
    ) -> Iterator[Allocation]:
        words = self._words(address, size := self._size(table))
        buffers: dict[int, ElementType] = {}
        children: list[tuple[int, int]] = []
        if size == _NUMBERS:
            buffers = {4: self._layout.elements.get(words[0] & 0xFF, BYTES), 7: VALIDITY}
        elif size in (_VIEWS, _OLD_VIEWS):
            buffers = {4: VIEWS, size - 6: VALIDITY}
            yield from self._text(address, words, shares, listed)
        elif size == _LISTS:
            buffers, children = {4: LARGE_OFFSETS, 9: VALIDITY}, [(words[7], words[8])]
        elif size == _STRINGS:
            buffers = {4: LARGE_OFFSETS, 7: TEXT, 10: VALIDITY}
        elif size == _OTHERS and words[4] < _LOWEST_ADDRESS:  # A struct.
            buffers, children = {8: VALIDITY}, self._pairs(words[1], words[2])
        elif size == _OTHERS and words[0] & 0xFF == _BOOLEAN:
            buffers = {4: BITS, 8: VALIDITY}
        elif size == _OTHERS:  # Lists of one length.
            buffers, children = {8: VALIDITY}, [(words[4], words[5])]
        elif size == _DICTIONARIES:
            buffers, children = {8: CODES, 11: VALIDITY}, [(words[15], words[16])]
        elif size == _OLD_OBJECTS:
            buffers = {0: BYTES, 3: VALIDITY}
        elif size == _NULLS:
            buffers = {4: VALIDITY}
        else:
            raise UnreadableError
        for at, element in buffers.items():
            if words[at]:
                yield from self._buffer(address + WORD * at, words[at : at + 3], element, shares)
        for child in children:
            yield from self._array(*child, shares, listed)

    def _text(
        self, address: int, words: list[int], shares: Shares, listed: set[int]
    ) -> Iterator[Allocation]:
        """The buffers that views point into. Slices share one counted list of them."""
        counter, slot = words[7], address + 7 * WORD
        if len(words) == _OLD_VIEWS:
            count, start, length = self._words(counter, 1)[0], counter + _ARC, words[8]
        else:
            kind, _, _, count, start, nbytes = self._words(counter, 6)
            length = nbytes // _BUFFER_BYTES if kind in (_OWNED, _FOREIGN) else 0
        shares = (*shares, CountedReference(counter, count, slot))
        slots = range(start, start + length * _BUFFER_BYTES, _BUFFER_BYTES)
        found = (
            each for at in slots for each in self._buffer(at, self._words(at, 3), TEXT, shares)
        )
        # One buffer is enough to carry a further slice's share.
        yield from islice(found, 1) if counter in listed else found
        listed.add(counter)

    def _buffer(
        self, slot: int, fields: list[int], element: ElementType, shares: Shares
    ) -> Iterator[Allocation]:
        storage, position, length = fields
        kind, owner, table, count, start, nbytes = self._words(storage, 6)
        expect(kind <= _LEAKED)
        if element is BITS or element is VALIDITY:  # Its position and length are in bits.
            expect(position + length <= 8 * nbytes)
        else:
            expect(not length or start <= position < position + length <= start + nbytes)
        if kind in (_STATIC, _LEAKED):  # Such as the zeroes that all columns of nulls share.
            return
        # It may be leftovers, if another thread has just dropped the column.
        expect(0 < count < MOST_REFERENCES)
        expect(not nbytes or (start >= _LOWEST_ADDRESS and nbytes < _LARGEST_STORAGE))
        found = [allocation(start, nbytes, element)]
        if kind == _FOREIGN:
            if storage not in self._foreign:
                self._foreign[storage] = self._borrowed(storage, owner, table, found[0])
            found = self._foreign[storage]
        shares = (*shares, CountedReference(storage, count, slot))
        for each in found:
            yield each._replace(shares=each.shares + shares)

    def _borrowed(
        self, storage: int, owner: int, table: int, shown: Allocation
    ) -> list[Allocation]:
        with suppress(UnreadableError):  # Any Rust value can be an owner.
            # In old versions it is always an export, and `table` is not a table.
            is_boxed = self._words(table + 2 * WORD, 1) == [WORD]
            held = self._words(owner, min(self._size(table), 3)) if is_boxed else [owner, table]
            if len(held) == 2 and (kept := self._context.exported(held[0] + _ARC)):
                return kept
            lender = held[0] if len(held) == 1 else self._old_lender(owner + _ARC, shown)
            if lending_class(lender, self._words):
                return [lent_by(lender, storage, shown, self._context)]
        found = shown._replace(ownership="borrowed", holds_lender=True, key=(storage, shown.key))
        return [self._context.unless_mapped(found)]

    def _old_lender(self, export: int, shown: Allocation) -> int:
        """Old versions wrap an ndarray in an export, somewhere in its private data."""
        for word in self._words(Export.at(self._words, export).private_data, _OLD_PRIVATE_WORDS):
            with suppress(UnreadableError):
                [array] = self._words(word + _ARC, 1)
                count, _, data = self._words(array, 3)
                is_its_array = 0 < count < MOST_REFERENCES and data == shown.address
                if is_its_array and lending_class(array, self._words):  # A word may be a leftover.
                    return array
        return 0

    def _pairs(self, start: int, count: int) -> list[tuple[int, int]]:
        words = self._words(start, 2 * count)
        return list(zip(words[::2], words[1::2], strict=True))

    def _size(self, table: int) -> int:
        """In words."""
        if table not in self._sizes:
            self._sizes[table] = self._words(table + WORD, 1)[0] // WORD
        return self._sizes[table]

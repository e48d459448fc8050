"""This adapter reads Polars. A buffer is a whole storage, however little of it a slice shows.

Polars' own interface would copy categoricals, fill in literal columns and hide what a slice keeps,
so we read its Rust objects. Rust promises no layout, so each read is guarded and checked.

A Series and an array are each a pair: an address, and a table that starts with the object's size.
That size tells the kinds apart. Every buffer leads to a *storage*, which knows the whole. Series
and storages count their owners, so a hold that we cannot see, such as a lazy frame's, is `native`.
"""

import ctypes
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple

from .._heap import static
from .._heap.steps import PublicStep
from .._model.block import Allocation, CountedReference
from .._model.outcomes import IT
from .._process.memory import MOST_REFERENCES, OBJECT_HEADER, WORD, UnreadableError, expect
from . import columnar
from .columnar import BITS, BYTES, CODES, LARGE_OFFSETS, TEXT, VALIDITY, VIEWS, ElementType, Memory
from .container import Table, attribute, key_steps
from .edits import Rewrite, frozen_window, no_copy, view_copy
from .fields import MOST_FIELDS, Extent, Field, package_of

Shares = tuple[CountedReference, ...]

_OPAQUE = (
    *("PyLazyFrame", "PyLazyGroupBy", "PyExpr", "PySQLContext", "PyInProcessQuery"),
    *("PyArrowCStreamReader", "PyCollectBatches", "PyBatchedCsv"),
)
_NUMBER_SIZES = {
    **{f"{sign}Int{n}": n // 8 for sign in ("", "U") for n in (8, 16, 32, 64, 128)},
    **{f"Float{n}": n // 8 for n in (32, 64)},
}
_LOCK, _VALUE = OBJECT_HEADER, OBJECT_HEADER + WORD
"""The fields of a Python object, in bytes."""
_COLUMN_WORDS = 20
_LITERAL = range(6, 12)
"""The words of a literal column that are its value."""
_MATERIALISED = 16
"""In a literal column: the Series that it has become, and then whether it has."""
_ARC = 2 * WORD
_CHUNKS_AT = {7: 3, 14: 9}
"""By the size of a Series. The larger one starts with a logical type."""
_SERIES_AROUND_ANOTHER = 8
# The sizes of arrays, in words. Only exports have strings and dictionaries.
_NULLS, _NUMBERS, _OTHERS, _LISTS, _STRINGS, _VIEWS, _DICTIONARIES = 9, 11, 12, 13, 14, 16, 17
_OWNED, _FOREIGN, _STATIC, _LEAKED = range(4)
_BOOLEAN = 1
_LOWEST_ADDRESS, _LARGEST_STORAGE = 2**20, 2**44
_BUFFER_BYTES = 3 * WORD
_SAMPLE_ROWS = 1000
_NOT_FLAT = ("list", "array", "struct", "object", "ext")
_SHARED = re.compile(r"struct|object|ext|(?:list|array)\(.*(?:string|binary)", re.IGNORECASE)


class Wrapper(Table):
    """A frame or a Series stands for its compiled object, and is shown by its columns."""

    def public_steps(self, parent: Any) -> Iterator[PublicStep]:
        if (inner := _compiled_in(parent)) is not None:
            yield PublicStep("", inner, is_last=True)

    def fields(self, value: Any) -> Iterator[Field]:
        return _fields(_compiled_in(value))

    def rewrites(self, value: Any) -> Iterator[Rewrite]:
        fields, inner = list(self.fields(value)), _compiled_in(value)
        shown = sum(extent.nbytes for field in fields for extent in field.extents)
        kept = {a.address: a.nbytes for a in PolarsAdapter().allocations(inner)}
        if not fields or 2 * shown >= sum(kept.values()):
            return
        if package_of(value) != "polars" or any(_SHARED.search(field.type) for field in fields):
            yield no_copy("a copy of that type would share its buffers")
        else:  # Every other way to a copy goes on sharing the text.
            copy = f"<module pickle>.loads(<module pickle>.dumps({IT}))"
            yield view_copy(copy, [frozen_window(inner, shown)])


class PolarsAdapter(columnar.ColumnarAdapter):
    """This adapter reads Series and frames."""

    name = "polars"
    module = "polars"
    title = "Polars"
    containers = dict.fromkeys(("polars.DataFrame", "polars.Series"), Wrapper())

    def handles(self, cls: type) -> bool:
        series, frame = _compiled_classes(self.library)
        return cls is series or cls is frame

    def release_cache(self) -> None:
        """A lender that Arrow let go of is released only at the next call into Polars."""
        self.library.get_index_type()

    def release_note(self) -> str:
        return "Polars hands its part back to the system by itself, within a few seconds."

    def advice(self, paths: Sequence[str], *, native: bool) -> str | None:
        if native and not self._unread:  # An estimate only reads as native.
            return "A lazy frame or an expression that was made from it would."
        return None

    def is_opaque(self, cls: type) -> bool:
        # They give `builtins` as their module.
        return static.module_name(cls) == "builtins" and static.qualified_name(cls) in _OPAQUE

    @staticmethod
    def read_export(polars: Any, export: columnar.Export, memory: Memory) -> Iterable[Allocation]:
        layout = _checked_layout(polars)
        if layout and export.release == layout.release:
            return _Reader(layout, memory).export(export)
        return ()

    def _parts(self, array: Any, memory: Memory) -> Iterable[Iterable[Allocation]]:
        if (layout := _checked_layout(self.library)) is None:
            raise UnreadableError
        reader, (_, frame) = _Reader(layout, memory), _compiled_classes(self.library)
        return map(reader.series, reader.series_of(array, is_frame=type(array) is frame))

    def _public_size(self, array: Any) -> int:
        polars, (_, frame) = self.library, _compiled_classes(self.library)
        if _checked_layout(polars) and ctypes.c_uint64.from_address(id(array) + _LOCK):
            return 0  # Another thread is using it, and we would have to wait.
        with suppress(polars.exceptions.PanicException):
            if not polars.__version__.startswith(("0.", "1.")):
                return int(array.estimated_size())
            if type(array) is frame:
                return _sampled_size(array)
            if frame([array]).dtype_strings() != ["object"]:  # Which would panic.
                return int(array.estimated_size())
        return 0


def _sampled_size(frame: Any) -> int:
    """Scales up the first rows of the flat columns: Polars 1 fills in literals to estimate them."""
    columns = zip(frame.columns(), frame.dtype_strings(), strict=True)
    flat = frame.select([name for name, kind in columns if not kind.startswith(_NOT_FLAT)])
    fixed, sample = flat.slice(0, 0).estimated_size(), flat.slice(0, _SAMPLE_ROWS)
    per_row = (sample.estimated_size() - fixed) / max(sample.height(), 1)
    return int(fixed + per_row * flat.height())


class _Layout(NamedTuple):
    """A layout has what we learn of this build from a few tiny columns of our own."""

    elements: dict[int, ElementType]
    """By the first byte of an array of numbers."""
    list_literals: dict[int, int]
    """By the first byte of a literal that is a list: the word of the column that has its Series."""
    series_column: int = -1
    """The first byte of a column that is not a literal."""
    is_materialised: int = -1
    release: int = 0
    """The function that tells Polars' exports from others'."""


class _Reader:
    """This reader lists what Polars' Rust objects keep alive."""

    def __init__(self, layout: _Layout, memory: Memory) -> None:
        self._layout, self._memory = layout, memory
        self._sizes: dict[int, int] = {}
        self._foreign: dict[int, list[Allocation]] = {}

    def series_of(self, wrapper: object, *, is_frame: bool) -> list[int]:
        """Where it keeps each Series."""
        return list(chain.from_iterable(self.series_by_column(wrapper, is_frame=is_frame)))

    def series_by_column(self, wrapper: object, *, is_frame: bool) -> Iterator[list[int]]:
        """A plain literal column has no Series until it is used."""
        if not is_frame:
            yield [id(wrapper) + _VALUE]
            return
        start, width = self.columns(wrapper)
        words = self._memory(start, _COLUMN_WORDS * width)
        for at in range(0, len(words), _COLUMN_WORDS):
            if words[at] & 0xFF == self._layout.series_column:
                yield [start + WORD * (at + 1)]
                continue
            slots = []
            if offset := self._layout.list_literals.get(words[at + _LITERAL[0]] & 0xFF):
                slots.append(start + WORD * (at + offset))
            if words[at + _MATERIALISED + 2] & 0xFFFFFFFF == self._layout.is_materialised:
                slots.append(start + WORD * (at + _MATERIALISED))
            yield slots

    def columns(self, frame: object) -> tuple[int, int]:
        """Where they start, and how many there are."""
        capacity, start, width = self._memory(id(frame) + _VALUE, 3)
        expect(width <= capacity)
        return start, width

    def series(self, slot: int, shares: Shares = ()) -> Iterator[Allocation]:
        address, table = self._memory(slot, 2)
        shares = (*shares, CountedReference(address, self._memory(address, 1)[0], slot))
        if (size := self._size(table)) == _SERIES_AROUND_ANOTHER:
            yield from self.series(address + _ARC + WORD * (size - 2), shares)
            return
        listed: set[int] = set()
        for chunk in self.chunks(address, table):
            yield from self._array(*chunk, shares, listed)

    def chunks(self, address: int, table: int) -> list[tuple[int, int]]:
        expect(self._size(table) in _CHUNKS_AT)
        return self._pairs(*self._memory(address + WORD * _CHUNKS_AT[self._size(table)], 2))

    def export(self, export: columnar.Export) -> Iterator[Allocation]:
        """Each child is an export too, with references of its own."""
        address, table = self._memory(export.private_data + 2 * WORD, 2)
        yield from (each._replace(fit=1.0) for each in self._array(address, table, (), set()))
        children = self._memory(export.children, export.n_children)
        for child in filter(None, [*children, export.dictionary]):
            yield from self.export(columnar.Export.at(self._memory, child))

    def _array(
        self, address: int, table: int, shares: Shares, listed: set[int]
    ) -> Iterator[Allocation]:
        words = self._memory(address, size := self._size(table))
        buffers: dict[int, ElementType] = {}
        children: list[tuple[int, int]] = []
        if size == _NUMBERS:
            buffers = {4: self._layout.elements.get(words[0] & 0xFF, BYTES), 7: VALIDITY}
        elif size == _VIEWS:
            buffers = {4: VIEWS, 10: VALIDITY}
            yield from self._text(address + 7 * WORD, words[7], shares, listed)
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
        self, slot: int, counter: int, shares: Shares, listed: set[int]
    ) -> Iterator[Allocation]:
        """The buffers that views point into. Slices share one counted list of them."""
        kind, _, _, count, start, nbytes = self._memory(counter, 6)
        shares = (*shares, CountedReference(counter, count, slot))
        slots = range(start, start + nbytes if kind in (_OWNED, _FOREIGN) else 0, _BUFFER_BYTES)
        found = (
            each for at in slots for each in self._buffer(at, self._memory(at, 3), TEXT, shares)
        )
        # One buffer is enough to carry a further slice's share.
        yield from islice(found, 1) if counter in listed else found
        listed.add(counter)

    def _buffer(
        self, slot: int, fields: list[int], element: ElementType, shares: Shares
    ) -> Iterator[Allocation]:
        storage, position, length = fields
        kind, owner, table, count, start, nbytes = self._memory(storage, 6)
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
        found = [columnar.allocation(start, nbytes, element)]
        if kind == _FOREIGN:
            if storage not in self._foreign:
                self._foreign[storage] = self._borrowed(storage, owner, table, found[0])
            found = self._foreign[storage]
        shares = (*shares, CountedReference(storage, count, slot))
        shown = -(-length // 8) if element is BITS or element is VALIDITY else length * element.size
        for each in found:
            fit = min(shown / max(each.nbytes, 1), 1.0) if len(found) == 1 else each.fit
            yield each._replace(shares=each.shares + shares, fit=fit)

    def _borrowed(
        self, storage: int, owner: int, table: int, shown: Allocation
    ) -> list[Allocation]:
        with suppress(UnreadableError):  # Any Rust value can be an owner.
            size, [held] = self._size(table), self._memory(owner, 1)
            if size == 2 and (kept := self._memory.exported(held + _ARC)):
                return kept
            if size == 1 and self._memory.lending_class(held):
                return [self._memory.lent_by(held, storage, shown)]
        found = shown._replace(ownership="borrowed", holds_lender=True, key=(storage, shown.key))
        return [self._memory.unless_mapped(found)]

    def _pairs(self, start: int, count: int) -> list[tuple[int, int]]:
        words = self._memory(start, 2 * count)
        return list(zip(words[::2], words[1::2], strict=True))

    def _size(self, table: int) -> int:
        """In words."""
        if table not in self._sizes:
            self._sizes[table] = self._memory(table + WORD, 1)[0] // WORD
        return self._sizes[table]


def _compiled_in(wrapper: object) -> Any:
    frame = attribute(wrapper, "_df")
    return attribute(wrapper, "_s") if frame is None else frame


def _fields(inner: Any) -> Iterator[Field]:
    """Yields the columns of a compiled frame or Series, unless another thread is using it."""
    polars = sys.modules["polars"]
    series, frame = _compiled_classes(polars)
    layout = _checked_layout(polars) if type(inner) is series or type(inner) is frame else None
    if layout is None or ctypes.c_uint64.from_address(id(inner) + _LOCK):
        return
    if is_frame := type(inner) is frame:
        steps, types, length = key_steps(inner.columns()), inner.dtypes(), inner.height()
    else:
        steps, types, length = [""], [inner.dtype()], inner.len()
    with Memory() as memory:
        reader = _Reader(layout, memory)
        slots = reader.series_by_column(inner, is_frame=is_frame)
        for step, kind, own in zip(
            steps, types, slots if len(steps) <= MOST_FIELDS else (), strict=False
        ):
            found = [each for slot in own for each in reader.series(slot)]
            yield Field(step, f"{kind}[{length}]", extents=_extents(found))


def _extents(column: list[Allocation]) -> list[Extent]:
    """A slice has all the text and the lists' items. It shows as much as of what points there."""
    kinds = ([a for a in column if a.dtype == each.name] for each in (VIEWS, LARGE_OFFSETS))
    sums = ((sum(a.fit * a.nbytes for a in own), sum(a.nbytes for a in own)) for own in kinds)
    share = min((used / whole for used, whole in sums if whole), default=1.0)
    shown = ((each, each.fit if each.fit < 1 else share) for each in column if each.address)
    return [Extent(each.address or 0, round(fit * each.nbytes)) for each, fit in shown]


def _compiled_classes(polars: Any) -> tuple[Any, Any]:
    """Those of a Series and of a frame."""
    return polars.series.series.PySeries, polars.dataframe.frame.PyDataFrame


@columnar.tried_once
def _checked_layout(polars: Any, memory: Memory) -> _Layout:
    """Learns the layout from arrays of our own, and raises unless those are read correctly."""
    layout, (_, frame_class) = _Layout({}, {}), _compiled_classes(polars)
    reader = _Reader(layout, memory)

    def column(name: str, values: list[Any], dtype: Any) -> Any:
        return polars.Series(name, values, dtype)._s

    for name in filter(vars(polars).__contains__, _NUMBER_SIZES):
        series = column(name, [None], vars(polars)[name])
        chunks = reader.chunks(*memory(id(series) + _VALUE, 2))
        expect(len(chunks) == 1)
        [first_word] = memory(chunks[0][0], 1)
        layout.elements[first_word & 0xFF] = ElementType(name.lower(), _NUMBER_SIZES[name])

    numbers = column("a", [1, None, 3], polars.Int64)
    plain = frame_class([numbers, column("b", ["long enough to need a buffer"] * 3, polars.String)])
    literal = frame_class([column("a", [1], polars.Int64)])
    first, other = (memory(reader.columns(frame)[0], _COLUMN_WORDS) for frame in (plain, literal))
    expect(first[0] & 0xFF != other[0] & 0xFF)
    layout = layout._replace(
        series_column=first[0] & 0xFF, is_materialised=other[_MATERIALISED + 2] & 0xFFFFFFFF
    )
    reader = _Reader(layout, memory)
    for frame, sizes in ((plain, [1, 24, 48, 84]), (literal, [8])):
        slots = reader.series_of(frame, is_frame=True)
        expect(sorted(found.nbytes for slot in slots for found in reader.series(slot)) == sizes)
    [values, _] = reader.series(id(numbers) + _VALUE)
    expect([share.references for share in values.shares] == [2, 1])
    for dtype in (polars.List(polars.Int64), polars.Array(polars.Int64, 3)):
        frame = frame_class([column("a", [[1, 2, 3]], dtype)])
        start, _ = reader.columns(frame)
        kind = memory(start + WORD * _LITERAL[0], 1)[0] & 0xFF
        offset = next((at for at in _LITERAL if _sizes(reader, start + WORD * at) == [24]), 0)
        layout.list_literals[kind] = offset
    return layout._replace(release=_release(numbers, memory))


def _sizes(reader: _Reader, slot: int) -> list[int]:
    try:
        return [found.nbytes for found in reader.series(slot)]
    except UnreadableError:
        return []


def _release(series: Any, memory: Memory) -> int:
    capsule, export = series.__arrow_c_stream__(None), columnar.Export()
    stream = columnar.in_capsule(capsule, b"arrow_array_stream")
    _, function = memory(stream, 2)
    get_next = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(function)
    try:
        get_next(stream, ctypes.addressof(export))
        return int(export.release)
    finally:
        export.free()

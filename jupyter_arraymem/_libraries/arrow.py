"""This adapter reads Arrow. A buffer is what the pool handed out, however many tables share it.

We read its C++ objects, as its public headers and `pyarrow/lib.pxd` lay them out. The public
`buffers()` would run the code of extension types, and shows neither a buffer's capacity nor who
lent it. A `shared_ptr` is two words, of which the first is the address. A `vector` is its start,
its end and its capacity.
"""

import ctypes
import datetime
import struct
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import compress
from typing import Any, NamedTuple

from .._heap import static
from .._model.basics import lazy
from .._model.block import Allocation
from .._process.memory import (
    WORD,
    Guarded,
    UnreadableError,
    Words,
    expect,
    trusted_while_set,
    trusted_words,
)
from . import arrow_tables, columnar
from .adapter import Remedies
from .arrow_tables import WRAPPED, has_foreign_types
from .columnar import BYTES, LARGE_OFFSETS, OFFSETS, TEXT, VALIDITY, VIEWS, ElementType, Memory
from .edits import Rewrite, frozen_window, no_copy, view_copy
from .fields import Extent, Views
from .values import Reading, Values

_TYPE_ID = 5 * WORD
_COLUMNS = 4 * WORD
_SCALAR_TYPE = 3 * WORD
_BUFFER_WORDS = 10
"""A subclass's own fields come next."""
_CAPSULE_NAMES = b"arrow::Array", b"arrow::Buffer", b"arrow_array"
_OF_ARRAY, _OF_BUFFER, _OF_EXPORT = _CAPSULE_NAMES
_PADDING = 64
_MOST_EXPORT_WORDS = 128
_CAPSULE: type = type(datetime.datetime_CAPI)
_KINDS = ("PoolBuffer", "NumPyBuffer", "PyForeignBuffer", "PyBuffer", "ImportedBuffer", "Region")
_FIXED_WIDTH = {
    **{
        f"{sign}INT{n}": (f"{sign.lower()}int{n}", n) for sign in ("", "U") for n in (8, 16, 32, 64)
    },
    **{f"DECIMAL{n}": (f"decimal{n}", n) for n in (32, 64, 128, 256)},
    **{f"{kind}{n}": (f"{kind.lower()}{n}", n) for kind in ("DATE", "TIME") for n in (32, 64)},
    **{"HALF_FLOAT": ("float16", 16), "FLOAT": ("float32", 32), "DOUBLE": ("float64", 64)},
    **{"TIMESTAMP": ("timestamp", 64), "DURATION": ("duration", 64)},
}
_AFTER_VALIDITY = {
    **{name: (ElementType(shown, bits // 8),) for name, (shown, bits) in _FIXED_WIDTH.items()},
    "BOOL": (columnar.BITS,),
    "STRING": (OFFSETS, TEXT),
    "LARGE_STRING": (LARGE_OFFSETS, TEXT),
    "STRING_VIEW": (VIEWS, TEXT),
    "BINARY": (OFFSETS, BYTES),
    "LARGE_BINARY": (LARGE_OFFSETS, BYTES),
    "BINARY_VIEW": (VIEWS, BYTES),
    "DICTIONARY": (columnar.CODES,),
    **dict.fromkeys(("LIST", "LIST_VIEW", "MAP"), (OFFSETS,)),
    **dict.fromkeys(("LARGE_LIST", "LARGE_LIST_VIEW"), (LARGE_OFFSETS,)),
}
_SCALARS: dict[tuple[str, int], tuple[str, ...]] = {
    ("buffer", 6): (
        *("STRING", "LARGE_STRING", "STRING_VIEW"),
        *("BINARY", "LARGE_BINARY", "BINARY_VIEW", "FIXED_SIZE_BINARY"),
    ),
    ("array", 6): ("LIST", "LARGE_LIST", "LIST_VIEW", "LARGE_LIST_VIEW", "FIXED_SIZE_LIST", "MAP"),
    ("array", 8): ("DICTIONARY",),
    ("scalar", 6): ("EXTENSION",),
    ("scalar", 8): ("RUN_END_ENCODED", "DENSE_UNION"),
    ("scalars", 6): ("STRUCT",),
    ("scalars", 8): ("SPARSE_UNION",),
}
"""By what a scalar holds, and at which of its words."""
_EXTENSION = 31
"""The one id that pyarrow does not name."""
_OPAQUE = {
    "pyarrow.lib": (
        *("RecordBatchReader", "_RecordBatchFileReader", "MessageReader", "Message"),
        *("_CRecordBatchWriter", "BufferOutputStream", "FixedSizeBufferWriter", "DictionaryMemo"),
        *("BufferedInputStream", "CompressedInputStream", "StringBuilder", "StringViewBuilder"),
        *("SparseCOOTensor", "SparseCSRMatrix", "SparseCSCMatrix", "SparseCSFTensor"),
    ),
    "pyarrow._dataset": (
        *("InMemoryDataset", "UnionDataset", "FilteredDataset", "Fragment", "Scanner"),
        *("RecordBatchIterator", "TaggedRecordBatchIterator"),
    ),
    "pyarrow._acero": ("Declaration", "ExecNodeOptions"),
    "pyarrow._compute": ("_SetLookupOptions", "Expression"),
    "pyarrow._substrait": ("BoundExpressions",),
    "pyarrow._parquet": ("ParquetReader", "ParquetWriter"),
    "pyarrow._feather": ("FeatherReader",),
    "pyarrow._orc": ("ORCReader", "ORCWriter"),
}


class ArrowAdapter(columnar.ColumnarAdapter, Views, Reading, Remedies):
    """This adapter reads arrays, tables, buffers and the capsules that hold them."""

    name = "arrow"
    module = "pyarrow"
    title = "pyarrow"
    containers = arrow_tables.CONTAINERS

    def handles(self, cls: type) -> bool:
        return cls is _CAPSULE or self._reader_of(cls) is not None

    def is_part(self, cls: type) -> bool:
        return cls is _CAPSULE

    def extents(self, array: Any) -> list[Extent]:
        """Arrow tells only how much an array shows of all its buffers together."""
        sizes = {each.address: each.nbytes for each in self.allocations(array) if each.address}
        shown, total = arrow_tables.ask(array, "nbytes"), sum(sizes.values())
        shown = total if shown is None else min(shown, total)
        return [Extent(address, nbytes * shown // total) for address, nbytes in sizes.items()]

    def rewrites(self, array: Any) -> Iterator[Rewrite]:
        if (shown := self.small_slice(array)) is None:
            return
        if arrow_tables.can_be_copied(array):
            yield view_copy(arrow_tables.COPY, [frozen_window(array, shown)])
        else:
            yield no_copy("a copy of that type would share its buffers")

    def values(self, array: Any, shared: dict[str, Any]) -> list[Values] | None:
        return arrow_tables.values_of(array)

    def small_slice(self, array: Any) -> int | None:
        """Returns the bytes that an array shows, if that is under half of the memory it keeps."""
        if (shown := arrow_tables.ask(array, "nbytes")) is None:
            return None
        sizes = {a.address: a.nbytes for a in self.allocations(array) if a.ownership != "file"}
        return int(shown) if 2 * shown < sum(sizes.values()) else None

    def release_cache(self) -> None:
        for pool in _used_pools(self.library):
            pool.release_unused()

    def host_bytes_in_use(self) -> int | None:
        return sum(pool.bytes_allocated() for pool in _used_pools(self.library))

    def misses_opaque_holders(self) -> bool:
        return True

    def is_opaque(self, cls: type) -> bool:
        return any(name in _OPAQUE.get(module, ()) for module, name in static.base_names(cls))

    @staticmethod
    def read_export(pyarrow: Any, export: columnar.Export, memory: Memory) -> Iterable[Allocation]:
        if layout := _checked_layout(pyarrow):
            release, offset = _export_layout(pyarrow)
            if export.release == release:
                [data] = memory(export.private_data + offset, 1)
                return _Reader(layout, memory, memory).array_data(data)
        return ()

    def _parts(self, array: Any, memory: Memory) -> Iterable[Iterable[Allocation]]:
        if type(array) is _CAPSULE and columnar.capsule_name(array) not in _CAPSULE_NAMES:
            return ()
        if (layout := _checked_layout(self.library)) is None:
            raise UnreadableError
        if type(array) is _CAPSULE:
            return [_Reader(layout, memory, memory).capsule(array)]
        read, pointer = self._reader_of(type(array)), id(array) + WRAPPED
        [address] = trusted_words(pointer, 1)  # 0 if it was never initialised.
        words: Words = trusted_words if read in _CHECKED else memory
        if read is _Reader.table:  # `to_pandas(self_destruct=True)` takes it from its wrapper.
            words = trusted_while_set(pointer)
        return [read(_Reader(layout, memory, words), address)] if address else ()

    def _public_size(self, array: Any) -> int:
        lib, is_set = self.library.lib, ctypes.c_void_p.from_address(id(array) + WRAPPED)
        if is_set and static.is_a(array, lib.Buffer) and lib.Buffer.is_cpu.__get__(array):
            return int(lib.Buffer.size.__get__(array))
        if self._reader_of(type(array)) not in _CHECKED or has_foreign_types(lib):
            return 0
        own = next(cls for cls in static.bases(type(array)) if id(cls) in self._readers)
        # Asking an empty wrapper crashes, and another thread may empty a table at any bytecode.
        return int(sum(map(vars(own)["get_total_buffer_size"], compress([array], [is_set]))))

    def _reader_of(self, cls: type) -> Any:
        return next(filter(None, map(self._readers.get, map(id, static.bases(cls)))), None)

    @lazy
    def _readers(self) -> dict[int, Any]:
        classes = vars(self.library.lib)
        return {id(classes[name]): read for name, read in _READERS.items() if name in classes}


def _used_pools(pyarrow: Any) -> list[Any]:
    """Any pool of the user's own draws on these. Emptying an unused one would start it."""
    names = pyarrow.supported_memory_backends()
    pools = (getattr(pyarrow, f"{name}_memory_pool")() for name in names)
    return [pool for pool in pools if pool.max_memory()]


class _Layout(NamedTuple):
    """A layout has what we learn of this build from a few tiny arrays of our own."""

    buffers: dict[int | None, tuple[ElementType, ...]]
    """By the id of a type, as are `scalars`."""
    scalars: dict[int | None, tuple[str, int]]
    plain_tables: frozenset[int]
    """The virtual tables of the only kinds of table and batch that Arrow itself makes."""


class _Reader:
    """This reader lists what Arrow's C++ objects keep alive. Most methods take one's address."""

    def __init__(self, layout: _Layout, memory: Memory, words: Words) -> None:
        self._layout, self._memory, self._words = layout, memory, words
        self._buffers: dict[tuple[int, ElementType], list[Allocation]] = {}
        self._type_ids: dict[int, int] = {}

    def table(self, address: int) -> Iterator[Allocation]:
        for column in self._columns(address):
            yield from self.chunked_array(column)

    def record_batch(self, address: int) -> Iterator[Allocation]:
        for column in self._columns(address):
            yield from self.array_data(column)

    def chunked_array(self, address: int) -> Iterator[Allocation]:
        for chunk in self._vector(*self._words(address, 2)):
            yield from self.array(chunk)

    def array(self, address: int) -> Iterator[Allocation]:
        return self.array_data(self._word(address + WORD))

    def tensor(self, address: int) -> Iterator[Allocation]:
        _, data_type, _, buffer, _, start, end = self._words(address, 7)
        element = self._elements(data_type)[-1]
        shape = tuple(self._words(start, (end - start) // WORD))
        for found in self.buffer(buffer, element):
            yield found._replace(shape=shape) if found.dtype == element.name else found

    def scalar(self, address: int) -> Iterator[Allocation]:
        """It may be a part of its array, and then keeps the array's buffers."""
        type_id = self._type_id(self._word(address + _SCALAR_TYPE))
        holds, position = self._layout.scalars.get(type_id, ("", 0))
        value = address + WORD * position
        if holds == "scalars":
            for field in self._vector(*self._words(value, 2)):
                yield from self.scalar(field)
        elif holds and (held := self._word(value)):
            read = {"buffer": self.buffer, "scalar": self.scalar}.get(holds, self.array)
            yield from read(held)

    def capsule(self, capsule: object) -> Iterator[Allocation]:
        """The base of an ndarray from `to_pandas`, or half of `__arrow_c_array__()`."""
        if address := columnar.in_capsule(capsule, _OF_ARRAY):
            yield from self.array(self._word(address))
        elif address := columnar.in_capsule(capsule, _OF_BUFFER):
            yield from self.buffer(self._word(address))
        elif address := columnar.in_capsule(capsule, _OF_EXPORT):
            yield from self._memory.exported(address)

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
        kind = _buffer_kind(table)
        if kind == "PoolBuffer":
            nbytes = capacity if capacity - size >= _PADDING else size
            yield columnar.allocation(data, nbytes, element)
            return
        if (key := (address, element)) not in self._buffers:
            self._buffers[key] = self._foreign(
                address, kind, columnar.allocation(data, size, element)
            )
        yield from self._buffers[key]

    def _foreign(self, address: int, kind: str, shown: Allocation) -> list[Allocation]:
        own_fields = address + WORD * _BUFFER_WORDS
        if kind == "Region":
            return [shown._replace(ownership="file")]
        if kind in ("NumPyBuffer", "PyForeignBuffer", "PyBuffer"):
            lender = self._word(own_fields + WORD if kind == "PyBuffer" else own_fields)
            if lender:
                return [self._memory.lent_by(lender, address, shown)]
        if kind == "ImportedBuffer" and (kept := self._memory.exported(self._word(own_fields))):
            return kept
        return [self._memory.unless_mapped(shown._replace(ownership="unsure"))]

    def array_data(self, address: int) -> Iterator[Allocation]:
        fields = self._words(address, 12)
        elements = self._elements(fields[0])
        for position, buffer in enumerate(self._vector(fields[5], fields[6])):
            if buffer:
                yield from self.buffer(buffer, elements[min(position, len(elements) - 1)])
        for child in filter(None, [*self._vector(fields[8], fields[9]), fields[11]]):
            yield from self.array_data(child)

    def _columns(self, address: int) -> list[int]:
        expect(self._word(address) in self._layout.plain_tables)
        return self._vector(*self._words(address + _COLUMNS, 2))

    def _elements(self, data_type: int) -> tuple[ElementType, ...]:
        """Returns what a type's buffers hold. The last stands for any further buffers too."""
        return self._layout.buffers.get(self._type_id(data_type), (VALIDITY, BYTES))

    def _type_id(self, address: int) -> int:
        if address not in self._type_ids:
            self._type_ids[address] = self._word(address + _TYPE_ID) & 0xFFFFFFFF
        return self._type_ids[address]

    def _vector(self, start: int, end: int) -> list[int]:
        expect(start <= end)
        return self._words(start, (end - start) // WORD)[::2]

    def _word(self, address: int) -> int:
        return self._words(address, 1)[0]


_READERS = {
    "Array": _Reader.array,
    "ChunkedArray": _Reader.chunked_array,
    "Table": _Reader.table,
    "RecordBatch": _Reader.record_batch,
    "Buffer": _Reader.buffer,
    "Tensor": _Reader.tensor,
    # The other scalars are plain values, of which there may be millions.
    **dict.fromkeys(
        (
            *("BinaryScalar", "ListScalar", "StructScalar", "DictionaryScalar", "UnionScalar"),
            *("RunEndEncodedScalar", "ExtensionScalar"),
        ),
        _Reader.scalar,
    ),
}
_CHECKED = _Reader.array, _Reader.chunked_array, _Reader.table, _Reader.record_batch
"""`_checked_layout` has tried all that these read, so they can do without the slower guard."""


@cache
def _buffer_kind(virtual_table: int) -> str:
    """Returns which of `_KINDS` a buffer is, by the C++ run-time type information."""
    with Guarded() as memory:
        mangled = next(iter(memory.classes(virtual_table)), "")
    is_known = "N5arrow" in mangled[:8]
    return next((k for k in _KINDS if is_known and mangled.endswith(f"{len(k)}{k}E")), "")


@columnar.tried_once
def _checked_layout(pyarrow: Any, memory: Memory) -> _Layout:
    """Learns the layout from arrays of our own, and raises unless those are read correctly."""
    lender = struct.pack("4i", 0, 8, 0, 0)
    whole = pyarrow.py_buffer(lender)
    text = pyarrow.Array.from_buffers(
        pyarrow.binary(), 1, [None, whole.slice(0, 8), whole.slice(8)]
    )
    one = pyarrow.Array.from_buffers(pyarrow.int32(), 1, [None, whole])
    nested = pyarrow.Array.from_buffers(pyarrow.list_(text.type, 1), 1, [None], children=[text])
    coded = pyarrow.DictionaryArray.from_buffers(
        pyarrow.dictionary(one.type, text.type), 1, [None, whole], text
    )
    batch = pyarrow.RecordBatch.from_arrays([nested, coded], names=["a", "b"])
    table = pyarrow.Table.from_batches([batch])

    def address(wrapper: object) -> int:
        return memory(id(wrapper) + WRAPPED, 1)[0]

    if sys.platform != "win32":  # Before any word is taken for a Python object.
        expect(memory(address(whole) + WORD * _BUFFER_WORDS, 2) == [whole.address, id(lender)])
    tables = frozenset(memory(address(tabular), 1)[0] for tabular in (table, batch))
    ids = {"Type_EXTENSION": _EXTENSION, **vars(pyarrow.lib)}
    layout = _Layout(
        {ids.get(f"Type_{name}"): (VALIDITY, *rest) for name, rest in _AFTER_VALIDITY.items()},
        {ids.get(f"Type_{name}"): held for held, names in _SCALARS.items() for name in names},
        tables,
    )
    reader = _Reader(layout, memory, memory)
    scalars = nested[0], coded[0]
    for found, count in (
        (reader.table(address(table)), 5),
        (reader.record_batch(address(batch)), 5),
        *((reader.scalar(address(scalar)), 2) for scalar in scalars),
    ):
        expect([(each.address, each.nbytes) for each in found] == [(whole.address, 16)] * count)
    expect([each.dtype for each in reader.array(address(one))] == ["int32"])
    return layout


@cache
def _export_layout(pyarrow: Any) -> tuple[int, int]:
    """Returns the function that marks Arrow's exports, and where one keeps its data. Or zeros."""
    array, export = pyarrow.Array.from_buffers(pyarrow.null(), 1, [None]), columnar.Export()
    with Guarded() as words, suppress(UnreadableError):
        try:
            array._export_to_c(ctypes.addressof(export))
            data = words(words(id(array) + WRAPPED, 1)[0] + WORD, 1)
            for offset in range(0, WORD * _MOST_EXPORT_WORDS, WORD):
                if words(export.private_data + offset, 1) == data:
                    return export.release, offset
        finally:
            export.free()
    return 0, 0

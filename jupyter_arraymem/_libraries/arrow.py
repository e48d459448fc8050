"""Arrow: a buffer is what the pool handed out, however many tables, chunks and slices share it."""

import datetime
from collections.abc import Iterable
from typing import Any

from .._heap import static
from .._model.block import Allocation
from .._model.lazy import lazy
from .._model.sizes import SMALL
from .._process.memory import UnreadableError, Words, trusted_while_set, trusted_words
from .columnar.arrow_layout import checked_layout
from .columnar.arrow_reader import WRAPPED, ArrowReader, is_arrows
from .columnar.base import ColumnarAdapter
from .columnar.reader import ReadingContext

_CAPSULE: type = type(datetime.datetime_CAPI)
_READERS = {
    "Array": ArrowReader.array,
    "ChunkedArray": ArrowReader.chunked_array,
    "Table": ArrowReader.table,
    "RecordBatch": ArrowReader.record_batch,
    "Buffer": ArrowReader.buffer,
    "Tensor": ArrowReader.tensor,
    # The other scalars are plain values, of which there may be millions.
    **dict.fromkeys(
        (
            *("BinaryScalar", "ListScalar", "StructScalar", "DictionaryScalar", "UnionScalar"),
            *("RunEndEncodedScalar", "ExtensionScalar"),
        ),
        ArrowReader.scalar,
    ),
}
_CHECKED = (
    ArrowReader.array,
    ArrowReader.chunked_array,
    ArrowReader.table,
    ArrowReader.record_batch,
)
"""`checked_layout` has tried all that these read, so they can do without the slower guard."""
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


class ArrowAdapter(ColumnarAdapter):
    name = "arrow"
    module = "pyarrow"
    title = "pyarrow"
    noise_floor = SMALL

    def handles(self, cls: type) -> bool:
        return cls is _CAPSULE or self._reader_of(cls) is not None

    def is_part(self, cls: type) -> bool:
        return cls is _CAPSULE

    def release_cache(self) -> None:
        for pool in _used_pools(self.library):
            pool.release_unused()

    def host_bytes_in_use(self) -> int | None:
        return sum(pool.bytes_allocated() for pool in _used_pools(self.library))

    def misses_opaque_holders(self) -> bool:
        return True

    def is_opaque(self, cls: type) -> bool:
        return any(
            static.qualified_name(base) in _OPAQUE.get(static.module_name(base), ())
            for base in static.bases(cls)
        )

    def _parts(self, array: Any, context: ReadingContext) -> Iterable[Iterable[Allocation]]:
        if type(array) is _CAPSULE and not is_arrows(array):
            return ()
        if (layout := checked_layout(self.library)) is None:
            raise UnreadableError
        if type(array) is _CAPSULE:
            return [ArrowReader(layout, context, context.guarded).capsule(array)]
        read, pointer = self._reader_of(type(array)), id(array) + WRAPPED
        [address] = trusted_words(pointer, 1)  # 0 if it was never initialised.
        words: Words = trusted_words if read in _CHECKED else context.guarded
        if read is ArrowReader.table:  # `to_pandas(self_destruct=True)` takes it from its wrapper.
            words = trusted_while_set(pointer)
        return [read(ArrowReader(layout, context, words), address)] if address else ()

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

"""Tries the Arrow reader on a few tiny arrays of our own, before it is trusted with any other."""

import ctypes
import struct
import sys
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from ..._process.mappings import Mappings
from ..._process.memory import WORD, Guarded, UnreadableError, expect
from . import arrow_types
from .arrow_reader import BUFFER_WORDS, WRAPPED, ArrowReader, Layout
from .reader import Export, ReadingContext

_MOST_EXPORT_WORDS = 128


class Exports(NamedTuple):
    release: int
    """The function that tells Arrow's exports from others'."""
    data_offset: int
    """Where in an export's private data its `ArrayData` is."""


@cache
def checked_layout(pyarrow: Any) -> Layout | None:
    """None unless arrays of our own are read correctly."""
    with Guarded() as words:
        try:
            return _check(pyarrow, words)
        except UnreadableError:
            return None


def _check(pyarrow: Any, words: Guarded) -> Layout:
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
        return words(id(wrapper) + WRAPPED, 1)[0]

    if sys.platform != "win32":  # Before any word is taken for a Python object.
        expect(words(address(whole) + WORD * BUFFER_WORDS, 2) == [whole.address, id(lender)])
    tables = frozenset(words(address(tabular), 1)[0] for tabular in (table, batch))
    layout = Layout(arrow_types.Types(pyarrow), tables)
    reader = ArrowReader(layout, ReadingContext(words, Mappings, lambda _: []), words)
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
def checked_exports(pyarrow: Any) -> Exports | None:
    """None unless an export of our own leads back to its array."""
    array, export = pyarrow.Array.from_buffers(pyarrow.null(), 1, [None]), Export()
    with Guarded() as words, suppress(UnreadableError):
        try:
            array._export_to_c(ctypes.addressof(export))
            data = words(words(id(array) + WRAPPED, 1)[0] + WORD, 1)
            for offset in range(0, WORD * _MOST_EXPORT_WORDS, WORD):
                if words(export.private_data + offset, 1) == data:
                    return Exports(export.release, offset)
        finally:
            export.free()
    return None

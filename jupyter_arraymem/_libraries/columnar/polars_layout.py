"""Learns what differs between versions of Polars from a few tiny columns of our own."""

import ctypes
from functools import cache
from typing import Any

from ..._process.mappings import Mappings
from ..._process.memory import OBJECT_HEADER, WORD, Guarded, UnreadableError, Words, expect
from .polars_reader import COLUMN_WORDS, LITERAL, MATERIALISED, Layout, PolarsReader
from .reader import ElementType, Export, ReadingContext, in_capsule

_NUMBERS = {
    **{f"{sign}Int{n}": n // 8 for sign in ("", "U") for n in (8, 16, 32, 64, 128)},
    **{f"Float{n}": n // 8 for n in (32, 64)},
}
_LOCKED, _UNLOCKED = OBJECT_HEADER + WORD, OBJECT_HEADER


def compiled_classes(polars: Any) -> tuple[Any, Any]:
    """Those of a Series and of a frame."""
    return polars.series.series.PySeries, polars.dataframe.frame.PyDataFrame


@cache
def checked_layout(polars: Any) -> Layout | None:
    """None unless our own columns are read correctly."""
    with Guarded() as words:
        for fields in (_LOCKED, _UNLOCKED):
            try:
                return _learn(polars, words, Layout(fields, {}, {}))
            except UnreadableError:
                continue
    return None


def _learn(polars: Any, words: Guarded, layout: Layout) -> Layout:
    context = ReadingContext(words, Mappings, lambda _: [])
    reader, (_, frame_class) = PolarsReader(layout, context), compiled_classes(polars)

    def column(name: str, values: list[Any], dtype: Any) -> Any:
        return polars.Series(name, values, dtype)._s

    for name in filter(vars(polars).__contains__, _NUMBERS):
        series = column(name, [None], vars(polars)[name])
        chunks = reader.chunks(*words(id(series) + layout.fields, 2))
        expect(len(chunks) == 1)
        layout.elements[words(chunks[0][0], 1)[0] & 0xFF] = ElementType(
            name.lower(), _NUMBERS[name]
        )

    numbers = column("a", [1, None, 3], polars.Int64)
    plain = frame_class([numbers, column("b", ["long enough to need a buffer"] * 3, polars.String)])
    literal = frame_class([column("a", [1], polars.Int64)])
    first, other = (words(reader.columns(frame)[0], COLUMN_WORDS) for frame in (plain, literal))
    expect(first[0] & 0xFF != other[0] & 0xFF)
    layout = layout._replace(
        series_column=first[0] & 0xFF, is_materialised=other[MATERIALISED + 2] & 0xFFFFFFFF
    )
    reader = PolarsReader(layout, context)
    for frame, sizes in ((plain, [1, 24, 48, 84]), (literal, [8])):
        slots = reader.series_of(frame, is_frame=True)
        expect(sorted(found.nbytes for slot in slots for found in reader.series(slot)) == sizes)
    [values, _] = reader.series(id(numbers) + layout.fields)
    expect([share.references for share in values.shares] == [2, 1])
    for dtype in (polars.List(polars.Int64), polars.Array(polars.Int64, 3)):
        frame = frame_class([column("a", [[1, 2, 3]], dtype)])
        start, _ = reader.columns(frame)
        kind = words(start + WORD * LITERAL[0], 1)[0] & 0xFF
        offset = next((at for at in LITERAL if _sizes(reader, start + WORD * at) == [24]), 0)
        layout.list_literals[kind] = offset
    return layout._replace(release=_release(numbers, words))


def _sizes(reader: PolarsReader, slot: int) -> list[int]:
    try:
        return [found.nbytes for found in reader.series(slot)]
    except UnreadableError:
        return []


def _release(series: Any, words: Words) -> int:
    capsule, export = series.__arrow_c_stream__(None), Export()
    stream = in_capsule(capsule, b"arrow_array_stream")
    get_next = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(
        words(stream, 2)[1]
    )
    try:
        get_next(stream, ctypes.addressof(export))
        return int(export.release)
    finally:
        export.free()

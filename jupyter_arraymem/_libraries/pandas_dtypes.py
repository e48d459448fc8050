"""This module finds the smaller dtypes that would change no value of a frame or a Series."""

from collections.abc import Iterator
from typing import Any

from .._heap import static
from .._heap.keys import KeySpeller
from .._model.basics import grouped
from .._model.outcomes import IT
from .._model.sizes import SMALL
from . import arrow_tables, numpy, numpy_values
from .container import attribute
from .edits import Cut, Rewrite
from .values import Narrower, Tick, narrower, what_differs

_FEW = 3
"""More columns than this that get one dtype share a statement."""


def of_a_series(column: Any, tick: Tick) -> Rewrite | None:
    if (smaller := _narrower(column, tick)) is None:
        return None
    suffix, loses = f".astype({smaller.dtype!r})", what_differs([smaller.dtype])
    return Rewrite("dtype", loses, suffix, made=smaller.nbytes)


def of_a_frame(frame: Any, manager: Any, labels: list[object], tick: Tick) -> Rewrite | None:
    """Sets columns in place. The others in a buffer with one are copied, or it would stay."""
    keys = list(map(KeySpeller().code, labels))
    if None in keys or len(set(keys)) < len(keys):
        return None
    changes, cuts, keeps, made = list[tuple[str, int]](), list[Cut](), list[object](), 0
    for block in manager.blocks:
        columns = list(block.values) if block.values.ndim == 2 else [block.values]
        smaller = [_narrower(column, tick) for column in columns]
        if not any(smaller):
            continue
        cuts.append((manager.blocks, block))
        for position, column, found in zip(block.mgr_locs, columns, smaller, strict=True):
            changes.append((found.dtype if found else "", position))
            made += (found or column).nbytes
            keeps += () if found else numpy.objects_in(column)
    if not changes:
        return None
    cuts.append((frame, attribute(frame, "_item_cache")))  # Before pandas 3, it has views.
    by_dtype = grouped((dtype, keys[position] or "") for dtype, position in changes)
    statements, loses = "\n".join(_statements(by_dtype)), what_differs(filter(None, by_dtype))
    if len(by_dtype) == 1 and len(changes) == len(keys) > _FEW:
        suffix = f".astype({changes[0][0]!r})"
        return Rewrite("dtype", loses, suffix, keeps=[manager.axes[1]], made=made)
    return Rewrite("dtype", loses, in_place=statements, cuts=cuts, keeps=keeps, made=made)


def _statements(by_dtype: dict[str, list[str]]) -> Iterator[str]:
    for dtype, keys in sorted(by_dtype.items(), key=lambda each: not each[0]):
        call = f".astype({dtype!r})" if dtype else ".copy()"
        for key in [f"[{', '.join(keys)}]"] if len(keys) > _FEW else keys:
            yield f"{IT}[{key}] = {IT}[{key}]{call}"


def _narrower(column: Any, tick: Tick) -> Narrower | None:
    kind = static.type_name(column)
    if numpy.is_plain(column):
        values = numpy_values.of_an_array(column) if column.nbytes >= SMALL else None
        return narrower(values, tick) if values else None
    if kind in ("IntegerArray", "FloatingArray"):  # They have a mask besides.
        found = _narrower(attribute(column, "_data"), tick)
        return found and Narrower(
            found.dtype.title().replace("Uint", "UInt"), found.nbytes + len(column)
        )
    if kind == "ArrowStringArray":
        array = attribute(column, "_pa_array")
        # A category has NaN for what is missing, which is another value than `pd.NA`.
        if type(column.dtype.na_value) is float or not array.null_count:
            own = (each for each in arrow_tables.values_of(array) or () if each.nbytes >= SMALL)
            return next((narrower(each, tick) for each in own), None)
    return _narrower(column._ndarray, tick) if kind == "StringArray" else None

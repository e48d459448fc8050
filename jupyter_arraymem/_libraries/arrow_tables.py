"""This module asks Arrow's public interface for a table's columns, and for what a slice shows."""

import ctypes
import re
import sys
from collections.abc import Hashable, Iterator
from itertools import compress
from typing import Any

from .._heap import static
from .._heap.boundary import is_users_module
from .._process.memory import OBJECT_HEADER, WORD
from .container import Table, key_steps
from .fields import MOST_FIELDS, Field
from .values import Values

WRAPPED = OBJECT_HEADER + 2 * WORD
"""In a Python object, after its weak references and Cython's table of methods."""
COPY = "[::-1][::-1]"
"""Arrow has no copy. A slice with a step takes the rows anew."""
_CLASSES = ("Table", "RecordBatch", "ChunkedArray", "Array")
_SHARED_BY_A_COPY = re.compile(r"dictionary<|_view\b|extension<|run_end_encoded<|union<")


class ArrowTable(Table):
    """A table or a batch is shown by its columns."""

    def fields(self, value: Any) -> Iterator[Field]:
        return columns_of(value)


class ArrowValues(Values):
    """These are the items of an array or a column. As in Arrow, NaN equals nothing."""

    def __init__(self, array: Any, nbytes: int) -> None:
        super().__init__(len(array), f"arrow {array.type}", len(array), nbytes)
        self._column = sys.modules["pyarrow"].chunked_array(
            getattr(array, "chunks", [array]), array.type
        )

    def described(self, items: slice) -> Hashable:
        return tuple(hash(repr(self._column[n])) for n in range(self.length)[items][::8])

    def has_the_same(self, other: Values, items: slice) -> bool:
        return isinstance(other, ArrowValues) and self._column[items].equals(other._column[items])

    def texts(self, items: slice) -> set[str] | None:
        is_text = self.dtype in ("arrow string", "arrow large_string")
        return set(self._column[items].unique().to_pylist()) - {None} if is_text else None


def values_of(array: Any) -> list[Values] | None:
    """Returns those of an array or of a column, and None for anything else."""
    is_one = ask(array, "type") is not None
    return [ArrowValues(array, ask(array, "nbytes"))] if is_one else None


def columns_of(table: Any) -> Iterator[Field]:
    if (names := ask(table, "column_names")) and len(names) <= MOST_FIELDS:
        for step, column in zip(key_steps(names), ask(table, "columns") or (), strict=False):
            yield Field(step, f"{column.type}[{len(column)}]", [column])


def can_be_copied(array: Any) -> bool:
    """Tells whether `COPY` leaves all of the array's buffers behind."""
    kind, schema = ask(array, "type"), ask(array, "schema")
    types = [kind] if schema is None else schema.types
    return all(each is not None and not _SHARED_BY_A_COPY.search(str(each)) for each in types)


def ask(array: Any, name: str) -> Any:
    """Returns a property of an array or a table. None if that could crash, or run user code."""
    lib = sys.modules.get("pyarrow.lib")
    own = (cls for cls in map(static.module_dict(lib).get, _CLASSES) if cls)
    cls = next((cls for cls in own if static.is_a(array, cls)), None)
    if cls is None or has_foreign_types(lib):
        return None
    if (getter := static.class_attribute(cls, name)) is static.MISSING:
        return None
    # Asking an empty wrapper crashes, and another thread may empty a table at any bytecode.
    is_set = ctypes.c_void_p.from_address(id(array) + WRAPPED)
    return next(map(getter.__get__, compress([array], [is_set])), None)


def has_foreign_types(lib: Any) -> bool:
    """Tells whether an extension type may be the user's. Asking for a size runs its code."""
    return any(map(is_users_module, map(static.module_name, static.subclasses(lib.ExtensionType))))


CONTAINERS = dict.fromkeys(("pyarrow.Table", "pyarrow.RecordBatch"), ArrowTable())

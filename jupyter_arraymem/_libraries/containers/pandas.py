"""pandas keeps its columns in blocks, inside compiled objects whose fields have to be named."""

import sys
from collections.abc import Iterator
from types import GetSetDescriptorType
from typing import Any

from ..._heap import static, steps
from ..._heap.steps import Public
from ..._model.path import literal
from ..edits import Lighter, view_copy
from ..numpy import is_small_view
from .base import Container, attribute, is_stock

_FIELDS = {
    "pandas._libs.internals": ("blocks", "axes", "values"),
    "pandas._libs.arrays": ("_ndarray",),
}
_PLAIN_INDEXES = ("Index", "RangeIndex")
"""Listing the labels of any other may leave a cache in it."""
_MOST_NAMED = 4


class Inner(Container):
    def steps(self, parent: Any) -> steps.Edges:
        for base in static.bases(type(parent)):
            if names := _FIELDS.get(static.module_name(base)):
                fields = static.class_dict(base)
                getters = [name for name in names if type(fields.get(name)) is GetSetDescriptorType]
                yield from steps.getters(parent, base, getters)


class Series(Container):
    gives_its_own_objects = False

    def public_steps(self, parent: Any) -> Iterator[Public]:
        if (manager := _manager(parent)) is not None:
            yield from (Public(".values", block.values, is_last=True) for block in manager.blocks)
            yield Public(".index", manager.axes[0], is_last=True)

    def is_private(self, name: str) -> bool:
        return name.startswith("_") and name != "_mgr"

    def lighter(self, value: Any) -> Iterator[Lighter]:
        """A copy is sure to have its own memory only for plain NumPy columns."""
        if (manager := _manager(value)) is None or not is_stock(value, "copy", "pandas"):
            return
        ndarray, columns = sys.modules["numpy"].ndarray, [b.values for b in manager.blocks]
        copied = {id(c): c for c in columns if type(c) is ndarray and not c.dtype.hasobject}
        if any(map(is_small_view, copied.values())):
            shared = [column for column in columns if id(column) not in copied]
            keeps = [*shared, *manager.axes, attribute(value, "_attrs")]
            yield view_copy(".copy()", sum(column.nbytes for column in copied.values()), keeps)


class DataFrame(Series):
    def public_steps(self, parent: Any) -> Iterator[Public]:
        for labels, values in _blocks(parent):
            yield Public(_step_to(labels), values, is_last=True)
        if (manager := _manager(parent)) is not None:
            yield Public(".columns", manager.axes[0], is_last=True)
            yield Public(".index", manager.axes[1], is_last=True)

    def aliases(self, parent: Any) -> Iterator[tuple[str, object]]:
        for labels, values in _blocks(parent):
            for label in labels:
                if text := literal(label):
                    yield f"[{text}]", values
                if (
                    type(label) is str
                    and static.class_attribute(type(parent), label) is static.MISSING
                ):
                    yield f".{label}", values

    def can_delete(self, parent: Any, step: str) -> bool:
        columns = [labels for labels, _ in _blocks(parent)]
        having = [labels for labels in columns if step in map(_step_to, zip(labels))]
        return list(map(len, having)) == [1] and is_stock(parent, "__delitem__", "pandas")


def _is_pandas(value: object) -> bool:
    return static.module_name(type(value)).partition(".")[0] == "pandas"


def _manager(table: Any) -> Any:
    manager = attribute(table, "_mgr")
    is_known = _is_pandas(manager) and static.type_name(manager).endswith("BlockManager")
    return manager if is_known else None


def _blocks(table: Any) -> Iterator[tuple[list[object], object]]:
    """Each block's labels and array."""
    if (manager := _manager(table)) is None:
        return
    columns = manager.axes[0]
    if _is_pandas(columns) and static.type_name(columns) in _PLAIN_INDEXES:
        labels = columns.tolist()
        for block in manager.blocks:
            yield [labels[position] for position in block.mgr_locs], block.values


def _step_to(labels: "list[object] | tuple[object]") -> str:
    texts = list(map(literal, labels[:_MOST_NAMED]))
    if None in texts or not texts:
        return f".<{len(labels)} columns>"
    if len(labels) > _MOST_NAMED:
        return f".<{len(labels)} columns from {static.label(str(texts[0]))}>"
    return f"[{texts[0]}]" if len(texts) == 1 else f"[[{', '.join(map(str, texts))}]]"

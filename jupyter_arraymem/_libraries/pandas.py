"""pandas keeps its columns in blocks, inside compiled objects whose fields have to be named."""

import sys
from collections import Counter
from collections.abc import Container as Addresses
from collections.abc import Iterator
from types import GetSetDescriptorType
from typing import Any

from .._heap import static, steps
from .._heap.steps import PublicStep
from .._model.path import literal
from .container import Container, Transparent, attribute, is_stock, own_attributes
from .edits import Rewrite, Slot, no_copy, view_copy
from .numpy import is_small_view, window

_FIELDS = {
    "pandas._libs.internals": ("blocks", "axes", "values"),
    "pandas._libs.arrays": ("_ndarray",),
}
_PLAIN_INDEXES = ("Index", "RangeIndex")
"""Listing the labels of any other may leave a cache in it."""
_MOST_NAMED = 4
_COPIED_FIELDS = {"_mgr", "_attrs", "_flags", "_name"}


class Inner(Transparent):
    """This is any other object of pandas, such as a block or an index."""

    def steps(self, parent: Any) -> steps.NamedEdges:
        for base in static.bases(type(parent)):
            if names := _FIELDS.get(static.module_name(base)):
                fields = static.class_dict(base)
                getters = [name for name in names if type(fields.get(name)) is GetSetDescriptorType]
                yield from steps.getters(parent, base, getters)


class Series(Container):
    """A Series is shown by its values and its index."""

    gives_its_own_objects = False

    def public_steps(self, parent: Any) -> Iterator[PublicStep]:
        if (manager := _manager(parent)) is not None:
            for block in manager.blocks:
                yield PublicStep(".values", block.values, is_last=True)
            yield PublicStep(".index", manager.axes[0], is_last=True)

    def is_private(self, name: str) -> bool:
        return name.startswith("_") and name != "_mgr"

    def rewrites(self, value: Any) -> Iterator[Rewrite]:
        """Yields a copy of the columns, and then one of the index too, which a plain one shares."""
        if (manager := _manager(value)) is None:
            return
        *others, index = manager.axes
        labels = _arrays_in(attribute(index, "_data"))
        columns = [(block.values, _arrays_in(block.values)) for block in manager.blocks]
        copied = list({id(array): array for _, arrays in columns for array in arrays}.values())
        if not any(map(is_small_view, [*copied, *labels])):
            return
        if not _is_pandas(value):
            yield no_copy(f"its copy may not be a {static.type_name(value)}")
            return
        internal = static.class_attribute(type(value), "_internal_names_set")
        own = own_attributes(value, _COPIED_FIELDS | internal)
        if attrs := attribute(value, "_attrs"):  # A copy has copies of them.
            own[".attrs"] = attrs
        shared = (column.dtype if arrays else column for column, arrays in columns)
        keeps, carried = [*shared, *others, *own.values()], [(step, "") for step in own]
        if any(map(is_small_view, copied)):
            plain = view_copy(".copy()", list(map(window, copied)))
            yield plain._replace(keeps=[*keeps, index], carried=carried)
        if any(map(is_small_view, labels)):
            whole = view_copy(".copy()", list(map(window, [*copied, *labels])))
            yield whole._replace(keeps=keeps, carried=[*carried, (".index", ".copy(deep=True)")])


class DataFrame(Series):
    """A frame is shown by its columns, of which those with one dtype may share a buffer."""

    why_no_slot = "pandas keeps it in one buffer with other columns, or needs it"

    def public_steps(self, parent: Any) -> Iterator[PublicStep]:
        for labels, values in _blocks(parent):
            yield PublicStep(_step_to(labels), values, is_last=True)
        if (manager := _manager(parent)) is not None:
            yield PublicStep(".columns", manager.axes[0], is_last=True)
            yield PublicStep(".index", manager.axes[1], is_last=True)

    def aliases(self, parent: Any) -> Iterator[tuple[str, object]]:
        for labels, values in _blocks(parent):
            for label in labels:
                if text := literal(label):
                    yield f"[{text}]", values
                if type(label) is str and static.lacks(parent, label):
                    yield f".{label}", values

    def slots(self, parent: Any, wanted: Addresses[int]) -> Iterator[Slot]:
        """Yields the columns that have a block and a label to themselves."""
        blocks = list(_blocks(parent)) if is_stock(parent, "__delitem__", "pandas") else []
        every = Counter(literal(label) for labels, _ in blocks for label in labels)
        last = literal(_manager(parent).axes[0][-1]) if every else None
        for (label, *others), values in blocks:
            if id(values) in wanted and not others and (key := literal(label)) and every[key] == 1:
                moves = "" if key == last else "the positions of the later columns"
                slot = Slot(f"[{key}]", values, can_delete=True, can_set=False)
                yield slot._replace(is_the_librarys=True, also_loses=moves)


def _arrays_in(column: Any) -> list[Any]:
    """Returns a column's NumPy arrays. Empty unless its copy is sure to have its own of each."""
    ndarray, found = sys.modules["numpy"].ndarray, [column]
    if _is_pandas(column):
        backed = dict(Inner().steps(column)).get("._ndarray")
        found = [attribute(column, n) for n in ("_data", "_mask")] if backed is None else [backed]
    return found if all(type(a) is ndarray and not a.dtype.hasobject for a in found) else []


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


def _step_to(labels: list[object]) -> str:
    texts = list(map(literal, labels[:_MOST_NAMED]))
    if None in texts or not texts:
        return f".<{len(labels)} columns>"
    if len(labels) > _MOST_NAMED:
        return f".<{len(labels)} columns from {static.label(str(texts[0]))}>"
    return f"[{texts[0]}]" if len(texts) == 1 else f"[[{', '.join(map(str, texts))}]]"


CONTAINERS = {"pandas.DataFrame": DataFrame(), "pandas.Series": Series(), "pandas": Inner()}

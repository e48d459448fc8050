"""pandas keeps its columns in blocks, inside compiled objects whose fields have to be named."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from collections.abc import Container as Addresses
from itertools import chain
from types import GetSetDescriptorType
from typing import Any

from .._heap import static, steps
from .._heap.keys import KeySpeller
from .._heap.steps import PublicStep
from .._model.path import LONGEST_KEY
from . import arrow_tables, numpy, pandas_dtypes
from .arrow import ArrowAdapter
from .container import Table, Transparent, attribute, below, is_stock, key_steps, own_attributes
from .edits import Afresh, Rewrite, Slot, Window, frozen_window, no_copy, view_copy
from .fields import MOST_FIELDS, Field, described, inside, package_of
from .values import Narrowable, Tick

_FIELDS = {
    "pandas._libs.internals": ("blocks", "axes", "values"),
    "pandas._libs.arrays": ("_ndarray",),
}
_PLAIN_INDEXES = ("Index", "RangeIndex")
"""Listing the labels of any other may leave a cache in it."""
_COPIED_FIELDS = {"_mgr", "_attrs", "_flags", "_name"}
_WITH_ARROWS = ".iloc[::-1].iloc[::-1].copy()"
"""A plain copy goes on sharing the columns that Arrow holds. Reversing takes their rows anew."""
_LOOKUPS = ".<lookups of its categories>"


class Inner(Transparent):
    """This is any other object of pandas, such as a block or an index."""

    def steps(self, parent: Any) -> steps.NamedEdges:
        for base in static.bases(type(parent)):
            if names := _FIELDS.get(static.module_name(base)):
                fields = static.class_dict(base)
                getters = [name for name in names if type(fields.get(name)) is GetSetDescriptorType]
                yield from steps.getters(parent, base, getters)


class Index(Inner, Table):
    """An index stands for its labels, and for all that it keeps to look them up."""

    def public_steps(self, parent: Any) -> Iterator[PublicStep]:
        for name, held in list(dict.items(static.instance_dict(parent) or {})):
            if name in ("_data", "_cache", "_levels", "_codes"):
                yield PublicStep(".<lookups>" if name == "_cache" else "", held, is_last=True)

    def fields(self, value: Any) -> Iterator[Field]:
        return _index_fields("", value)

    def outline(self, value: Any) -> Hashable:
        return outline_of(value)


class Series(Table, Narrowable):
    """A Series is shown by its values and its index."""

    def public_steps(self, parent: Any) -> Iterator[PublicStep]:
        if (manager := _manager(parent)) is not None:
            for block in manager.blocks:
                yield PublicStep(".values", block.values, is_last=True)
            yield PublicStep(".index", manager.axes[0], is_last=True)

    def is_private(self, name: str) -> bool:
        return name.startswith("_") and name != "_mgr"

    def columns(self, value: Any) -> list[tuple[str, Any]]:
        """Returns each column's step and its array, which may be a new view."""
        manager = _manager(value)
        return [] if manager is None else [(".values", block.values) for block in manager.blocks]

    def fields(self, value: Any) -> Iterator[Field]:
        if (manager := _manager(value)) is None or not (columns := self.columns(value)):
            return
        lookups = list[object]()
        for step, column in columns:
            own, engines = _with_lookups_apart(column)
            # As in `memory_usage`, a hash table is its categories', but not what it points to.
            own += (each for each in engines if not numpy.is_plain(each))
            lookups += filter(numpy.is_plain, engines)
            yield Field(step, _type_of(column), own)
        for step, axis in zip((".index", ".columns"), reversed(manager.axes), strict=False):
            yield from _index_fields(step, axis)
        yield Field(_LOOKUPS, values=lookups, is_a_cache=True)

    def outline(self, value: Any) -> Hashable:
        if (manager := _manager(value)) is None:
            return None
        parts = [*(column for _, column in self.columns(value)), *manager.axes]
        own = [attribute(value, "_name"), attribute(value, "_attrs"), _users_attributes(value)]
        return id(type(value)), described(own), tuple(map(outline_of, parts))

    def narrowed(self, value: Any, tick: Tick) -> Rewrite | None:
        own = (column for _, column in self.columns(value) if _is_pandas(value))
        if change := next((pandas_dtypes.of_a_series(column, tick) for column in own), None):
            return with_its_attributes(value, change._replace(keeps=[_manager(value).axes[0]]))
        return None

    def rewrites(self, value: Any) -> Iterator[Rewrite]:
        """Yields a copy of the columns, and then one of the index too, which a plain one shares."""
        if (manager := _manager(value)) is None:
            return
        index = manager.axes[-1]
        columns = [block.values for block in manager.blocks]
        every = [*columns, attribute(index, "_data")]
        arrays = list({id(a): a for column in columns for a in _arrays_in(column)}.values())
        labels, arrows = _arrays_in(every[-1]), list(filter(None, map(_arrow_window, every)))
        has_a_slice = any(ArrowAdapter().small_slice(each.owner) is not None for each in arrows)
        if not (has_a_slice or any(map(numpy.is_small_view, [*arrays, *labels]))):
            return
        if not _is_pandas(value):
            yield no_copy(f"its copy may not be a {static.type_name(value)}")
            return
        suffix, arrows = (_WITH_ARROWS, arrows) if has_a_slice else (".copy()", [])
        taken = {id(each.owner) for each in arrows}

        def is_copied(column: Any) -> bool:
            return bool(_arrays_in(column)) or id(attribute(column, "_pa_array")) in taken

        def copy(copied: list[Any], *more: object) -> Rewrite:
            shared = [column.dtype if is_copied(column) else column for column in columns]
            keeps = Afresh(lambda: chain(shared, more, *map(numpy.objects_in, copied)))
            change = view_copy(suffix, [*map(numpy.window, copied), *arrows])
            return with_its_attributes(value, change._replace(keeps=keeps))

        if has_a_slice or any(map(numpy.is_small_view, arrays)):
            yield copy(arrays, *([] if is_copied(every[-1]) and not labels else [index]))
        if any(map(numpy.is_small_view, labels)):
            whole = copy([*arrays, *labels])
            yield whole._replace(carried=[*whole.carried, (".index", ".copy(deep=True)")])


class DataFrame(Series):
    """A frame is shown by its columns, of which those with one dtype may share a buffer."""

    why_no_slot = (
        "pandas keeps columns of one dtype in one buffer, and needs an index. "
        "To be rid of a column, drop it and then copy the frame"
    )

    def public_steps(self, parent: Any) -> Iterator[PublicStep]:
        if (manager := _manager(parent)) is None:
            return
        for labels, values in _blocks(parent):
            yield PublicStep(_step_to(labels), values, is_last=True)
        yield PublicStep(".index", manager.axes[1], is_last=True)
        # These say where each column is kept.
        places = [getattr(manager, name, None) for name in ("_blknos", "_blklocs")]
        for each in (manager.axes[0], *places, *(block.mgr_locs for block in manager.blocks)):
            yield PublicStep(".columns", each, is_last=True)

    def aliases(self, parent: Any) -> Iterator[tuple[str, object]]:
        for labels, values in _blocks(parent):
            for label, step in zip(labels, key_steps(labels), strict=True):
                yield step, values
                if type(label) is str and static.lacks(parent, label):
                    yield f".{label}", values

    def columns(self, value: Any) -> list[tuple[str, Any]]:
        labels, manager = labels_of(value), _manager(value)
        if not 0 < len(labels) <= MOST_FIELDS:
            return []
        found = {
            position: block.values[row] if block.values.ndim == 2 else block.values
            for block in manager.blocks
            for row, position in enumerate(block.mgr_locs)
        }
        return [(step, found[position]) for position, step in enumerate(key_steps(labels))]

    def narrowed(self, value: Any, tick: Tick) -> Rewrite | None:
        if not (_is_pandas(value) and (labels := labels_of(value))):
            return None
        change = pandas_dtypes.of_a_frame(value, _manager(value), labels, tick)
        return with_its_attributes(value, change) if change and change.suffix else change

    def slots(self, parent: Any, wanted: Addresses[int]) -> Iterator[Slot]:
        """Yields the columns that have a block and a label to themselves."""
        blocks = list(_blocks(parent)) if is_stock(parent, "__delitem__", "pandas") else []
        code = KeySpeller().code
        every = Counter(code(label) for labels, _ in blocks for label in labels)
        last = code(labels_of(parent)[-1]) if every else None
        cache = attribute(parent, "_item_cache")  # Before pandas 3, it has each column once read.
        cached = list(dict.items(cache or {}))
        for (label, *others), values in blocks:
            if id(values) in wanted and not others and (key := code(label)) and every[key] == 1:
                moves = "" if key == last else "the positions of the later columns"
                slot = Slot(f"[{key}]", values, can_delete=True, can_set=False)
                cuts = [(cache, column) for own, column in cached if code(own) == key]
                yield slot._replace(is_the_librarys=True, also_loses=moves, also_cuts=cuts)


def with_its_attributes(table: Any, change: Rewrite) -> Rewrite:
    """Has a new frame or Series take over what the user has set on the old one."""
    own = _users_attributes(table)
    if attrs := attribute(table, "_attrs"):  # A copy has copies of them.
        own[".attrs"] = attrs
    keeps = Afresh(lambda: chain(change.keeps, _manager(table).axes[:-1], own.values()))
    return change._replace(keeps=keeps, carried=[(step, "") for step in own])


def outline_of(part: Any) -> Hashable:
    """Returns what an index or a column has besides its arrays, such as a name or a time zone."""
    if numpy.is_plain(part):
        return None
    if not _is_pandas(part):
        return id(part)
    dtype = getattr(part, "dtype", None)
    inner = [*(attribute(part, "_levels") or ()), attribute(dtype, "_categories")]
    labels = [attribute(part, "_name"), attribute(part, "_names"), attribute(dtype, "_ordered")]
    own = id(type(part)), str(dtype), repr(attribute(part, "_range")), described(labels)
    return own, tuple(outline_of(each) for each in inner if each is not None)


def hash_tables() -> dict[int, Callable[[Any], int]]:
    """Returns how to weigh each class of hash table, by its address. `getsizeof` misses them."""
    base = static.in_module("pandas._libs.hashtable", "HashTable")
    classes: list[Any] = static.subclasses(base)[1:] if base else []
    own = (cls for cls in classes if static.module_name(cls) == static.module_name(base))
    return {id(cls): cls.sizeof for cls in own}


def engines() -> set[int]:
    """Returns the addresses of the classes that look labels up for an index."""
    base = static.in_module("pandas._libs.index", "IndexEngine")
    return set(map(id, static.subclasses(base) if base else ()))


def labels_of(frame: Any) -> list[object]:
    """Returns a frame's column labels, or none if they are in an index of the user's class."""
    if (manager := _manager(frame)) is None or not _is_pandas(columns := manager.axes[0]):
        return []
    is_plain = static.type_name(columns) in _PLAIN_INDEXES
    return list((columns if is_plain else columns.copy(deep=True)).tolist())


def _users_attributes(table: Any) -> dict[str, object]:
    internal = static.class_attribute(type(table), "_internal_names_set")
    return own_attributes(table, _COPIED_FIELDS | internal)


def _index_fields(step: str, index: Any) -> Iterator[Field]:
    """Yields its labels, and under the same step what it has cached."""
    data, cache = attribute(index, "_data"), attribute(index, "_cache")
    own = inside(index, ["pandas"], lambda each: each is cache)
    known, kind = set(map(id, own)), "" if data is None else _type_of(data)
    yield Field(step, kind, own)
    cached = [each for each in inside(cache, ["pandas"]) if id(each) not in known]
    yield Field(step, kind, cached, is_a_cache=True)


def _with_lookups_apart(column: Any) -> tuple[list[object], list[object]]:
    """Returns what a column is made of, and what its categories keep only for lookups."""
    cache = below(column.dtype, "_categories", "_cache") if _is_pandas(column) else None

    def is_for_lookups(each: object) -> bool:
        return each is cache or static.type_name(each).endswith("Engine")

    own = inside(column, ["pandas"], is_for_lookups)
    known = set(map(id, own))
    return own, [each for each in inside(column, ["pandas"]) if id(each) not in known]


def _type_of(column: Any) -> str:
    is_known = numpy.is_plain(column) or _is_pandas(column)
    return f"{column.dtype}[{len(column)}]" if is_known else ""


def _arrays_in(column: Any) -> list[Any]:
    """Returns a column's NumPy arrays. Empty unless its copy is sure to have its own of each."""
    found = [column]
    if _is_pandas(column):
        backed = dict(Inner().steps(column)).get("._ndarray")
        found = [attribute(column, n) for n in ("_data", "_mask")] if backed is None else [backed]
    is_known = all(numpy.is_plain(a) and not numpy.has_objects_in_rows(a) for a in found)
    return found if is_known else []


def _arrow_window(column: Any) -> Window | None:
    """Describes what a column shows of Arrow's buffers, if a copy can leave those behind."""
    array = attribute(column, "_pa_array") if _is_pandas(column) else None
    if array is None or not arrow_tables.can_be_copied(array):
        return None
    return frozen_window(array, arrow_tables.ask(array, "nbytes") or 0)


def _is_pandas(value: object) -> bool:
    return package_of(value) == "pandas"


def _manager(table: Any) -> Any:
    manager = attribute(table, "_mgr")
    is_known = _is_pandas(manager) and static.type_name(manager).endswith("BlockManager")
    return manager if is_known else None


def _blocks(frame: Any) -> Iterator[tuple[list[object], object]]:
    """Each block's labels and array."""
    if labels := labels_of(frame):
        for block in _manager(frame).blocks:
            yield [labels[position] for position in block.mgr_locs], block.values


def _step_to(labels: list[object]) -> str:
    if len(labels) == 1:
        return key_steps(labels)[0]
    texts = list(map(KeySpeller().code, labels[:LONGEST_KEY]))
    if None in texts or not texts:
        return f".<{len(labels)} columns>"
    if len(listed := ", ".join(map(str, texts))) > LONGEST_KEY:
        return f".<{len(labels)} columns from {static.label(str(texts[0]))}>"
    return f"[[{listed}]]"


CONTAINERS = {
    "pandas.DataFrame": DataFrame(),
    "pandas.Series": Series(),
    "pandas.Index": Index(),
    "pandas": Inner(),
}

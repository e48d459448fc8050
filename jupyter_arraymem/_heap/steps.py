"""Spells one step of a path: as Python where there is a spelling, else in angle brackets."""

import gc
import keyword
import math
import types
import unicodedata
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator
from itertools import compress, count
from typing import Any

from . import static
from .frames import has_own_locals, read_locals
from .graph import Graph

_OWN_DICT = ".__dict__"
_CLOSURE = ".__closure__"
_LONGEST_KEY = 200

Edges = Iterator[tuple[str, object]]

_FRAME_OF: tuple[tuple[type, str], ...] = (
    (types.GeneratorType, "gi_frame"),
    (types.CoroutineType, "cr_frame"),
    (types.AsyncGeneratorType, "ag_frame"),
)
# Attributes computed in C that only hand out a stored reference.
_GETTERS: tuple[tuple[type, tuple[str, ...]], ...] = (
    (BaseException, ("args", "__cause__", "__context__", "__traceback__")),
    (types.TracebackType, ("tb_next",)),
    (types.FrameType, ("f_back", "f_globals")),
    (types.FunctionType, ("__defaults__", "__kwdefaults__")),
    (types.BuiltinFunctionType, ("__self__",)),
    (memoryview, ("obj",)),
)
_CYTHON_FIELDS = {
    "pandas._libs.internals": ("blocks", "axes", "values"),
    "pandas._libs.arrays": ("_ndarray",),
}


class _Everything:
    def __contains__(self, key: object) -> bool:
        return True


def spell(
    graph: Graph, parent: Any, children: set[int], owner: object
) -> dict[int, tuple[str, object]]:
    """The step from `parent` to each of `children`, and the child's owner.

    A `__dict__` or a closure has no step of its own: what is in it reads as part of its *owner*.
    """
    spelled: dict[int, tuple[str, object]] = {}
    edges = _edges(graph, parent, children) if owner is None else _parts(owner, parent)
    for step, child in edges:
        if id(child) in children and id(child) not in spelled:
            if step in (_OWN_DICT, _CLOSURE):
                spelled[id(child)] = "", parent
            else:
                is_variable = type(child) is types.CellType and step.startswith(".<")
                spelled[id(child)] = step, parent if is_variable else None
            if len(spelled) == len(children):
                break
    return spelled


def all_steps(graph: Graph, parent: Any) -> Edges:
    """Every step that a path could take from `parent`, with where it leads."""
    if type(parent) is types.FunctionType and parent.__closure__:
        for step, cell in _parts(parent, parent.__closure__):
            yield from ((step, child) for child in gc.get_referents(cell))
    yield from _edges(graph, parent, _Everything())


def _parts(owner: Any, container: Any) -> Edges:
    if type(container) is types.CellType:
        yield from (("", child) for child in gc.get_referents(container))
    elif type(container) is tuple:
        for name, cell in zip(owner.__code__.co_freevars, container, strict=False):
            yield f".<closure {static.label(name)}>", cell
    else:
        yield from _attributes(owner, container)


def literal(key: object) -> str | None:
    """`key` as Python source, if it is short and has no code of its own."""
    cls = type(key)
    if cls is str or cls is bytes:
        return repr(key) if len(key) <= _LONGEST_KEY else None  # type: ignore[arg-type]
    if cls is int:
        return repr(key) if key.bit_length() <= _LONGEST_KEY else None  # type: ignore[attr-defined]
    if cls is float:
        return repr(key) if math.isfinite(key) else None  # type: ignore[arg-type]
    if cls is bool or key is None:
        return repr(key)
    return _tuple_literal(key, depth=4) if type(key) is tuple else None


def is_name(name: object) -> bool:
    """Whether Python would read `name` back as this very identifier."""
    if type(name) is not str or len(name) > _LONGEST_KEY:
        return False
    is_identifier = name.isidentifier() and not keyword.iskeyword(name)
    return is_identifier and unicodedata.is_normalized("NFKC", name)


def _tuple_literal(key: tuple[object, ...], depth: int) -> str | None:
    if len(key) > 16 or not depth:
        return None
    parts = [_tuple_literal(p, depth - 1) if type(p) is tuple else literal(p) for p in key]
    if None in parts:
        return None
    text = f"({', '.join(map(str, parts))}{',' * (len(parts) == 1)})"
    return text if len(text) <= _LONGEST_KEY else None


def _edges(graph: Graph, parent: Any, wanted: Container[int]) -> Edges:
    """Best spelling first. `wanted` only spares work: other children may be yielded too."""
    cls = type(parent)
    if static.derives(cls, dict):
        yield from _items(list(dict.items(parent)), wanted)
    elif static.derives(cls, tuple):
        yield from _fields(parent)
    for sequence in (list, tuple, deque):
        if static.derives(cls, sequence):
            items = list(sequence.__iter__(parent))
            for index in compress(count(), map(wanted.__contains__, map(id, items))):
                yield f"[{index}]", items[index]
    yield from graph.hidden_edges(parent)
    yield from _special(parent)
    yield from ((f".{name}", value) for name, value in static.members(parent) if is_name(name))
    # Taken first: asking for the `__dict__` may create it, and change what the collector shows.
    referents = gc.get_referents(parent)
    if static.derives(cls, type):
        yield from ((_OWN_DICT, child) for child in referents if type(child) is dict)
        yield from _attributes(parent, static.class_dict(parent))
    elif (attributes := static.instance_dict(parent)) is not None:
        yield _OWN_DICT, attributes
        yield from _attributes(parent, attributes)
    yield ".__class__", cls
    yield from ((f".<{static.type_name(child)}>", child) for child in referents)


def _items(items: list[tuple[object, object]], wanted: Container[int]) -> Edges:
    for index, (key, value) in enumerate(items):
        if id(value) in wanted:
            text = literal(key)
            yield (f"[{text}]" if text else f".<value {index}{_hint(key)}>"), value
    for index, (key, _) in enumerate(items):
        if id(key) in wanted:
            yield f".<key {index}>", key


def _hint(key: Any) -> str:
    return f" for {static.label(str.__getitem__(key, slice(24)))}…" if type(key) is str else ""


def _attributes(owner: object, attributes: Any) -> Edges:
    items = list(dict.items(attributes) if static.is_a(attributes, dict) else attributes.items())
    reads_back = _reads_back(owner)
    for name, value in items:
        if is_name(name) and reads_back(name, value):
            yield f".{name}", value
    yield from ((_OWN_DICT + step, child) for step, child in _items(items, _Everything()))


def _reads_back(owner: Any) -> Callable[[str, object], bool]:
    """Whether `owner.name` gives the stored value, and not what a descriptor makes of it."""

    def lacks(value: object, method: str) -> bool:
        return static.class_attribute(type(value), method) is static.MISSING

    if static.is_a(owner, type):
        return lambda _, value: type(value) is types.FunctionType or lacks(value, "__get__")
    return lambda name, _: lacks(static.class_attribute(type(owner), name), "__set__")


def _fields(parent: Any) -> Edges:
    names = static.class_attribute(type(parent), "_fields")
    if type(names) is tuple:
        for name, value in zip(names, tuple.__iter__(parent), strict=False):
            if is_name(name):
                yield f".{name}", value


def _special(parent: Any) -> Edges:
    cls = type(parent)
    if cls is types.FunctionType and parent.__closure__:
        yield _CLOSURE, parent.__closure__
    elif cls is types.CellType:
        yield from ((".cell_contents", child) for child in gc.get_referents(parent))
    elif cls is types.MappingProxyType:
        yield from (("", child) for child in gc.get_referents(parent) if type(child) is dict)
    elif cls is types.FrameType:
        yield from _locals(parent)
    for base, attribute in _FRAME_OF:
        if cls is base and (frame := getattr(parent, attribute)) is not None:
            yield from _locals(frame, parent)
    for base, names in _GETTERS:
        if static.derives(cls, base):
            yield from _getters(parent, base, names)
    for base in static.bases(cls):
        if names := _CYTHON_FIELDS.get(static.module_name(base), ()):
            fields = static.class_dict(base)
            getters = [n for n in names if type(fields.get(n)) is types.GetSetDescriptorType]
            yield from _getters(parent, base, getters)


def _getters(parent: Any, base: type, names: Iterable[str]) -> Edges:
    for name in names:
        try:
            yield f".{name}", vars(base)[name].__get__(parent)
        except ValueError:  # A released memoryview.
            continue


def _locals(frame: types.FrameType, generator: object = None) -> Edges:
    if has_own_locals(frame):
        function = static.label(frame.f_code.co_name)
        for name, value in read_locals(frame, generator)[0].items():
            yield f".<{function}: {static.label(name)}>", value

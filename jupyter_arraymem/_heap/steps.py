"""A step leads out of an object. It is spelled as Python where it can be, and else in brackets.

One listing of them serves both to spell a path and to follow a typed one.
"""

import types
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator
from functools import partial
from itertools import chain, compress, count, repeat
from operator import itemgetter
from typing import Any, NamedTuple

from .._model.errors import logged
from .._model.path import LONGEST_KEY, NO_KEY, KeyExpression, Step, is_name, parse_path
from . import keys as key_names
from . import static
from .atomic import at_once, later
from .keys import KeySpeller
from .referents import referents
from .stacks import has_own_locals, read_locals

NamedEdges = Iterator[tuple[str, object]]
LibrarySteps = Callable[[Any], Iterable[tuple[str, object]]]
"""The steps out of an object that only its library can spell."""

UNNAMED_VALUE = ".<value "
"""It starts the step to a value whose key has no spelling of its own."""
_OWN_DICT = ".__dict__"
_CLOSURE = ".__closure__"
_STEPS_IN_AN_EDGE = 4
EVERYTHING = range(2**64)
"""As the addresses that are wanted, it leaves no child out."""

FRAME_OF: tuple[tuple[type, str], ...] = (
    (types.GeneratorType, "gi_frame"),
    (types.CoroutineType, "cr_frame"),
    (types.AsyncGeneratorType, "ag_frame"),
)
_GETTERS: tuple[tuple[type, tuple[str, ...]], ...] = (
    (BaseException, ("args", "__cause__", "__context__", "__traceback__")),
    (types.TracebackType, ("tb_next",)),
    (types.FrameType, ("f_back", "f_globals")),
    (types.FunctionType, ("__defaults__", "__kwdefaults__")),
    (types.BuiltinFunctionType, ("__self__",)),
    (memoryview, ("obj",)),
)


class PublicStep(NamedTuple):
    """This is a step as people type it, which passes over a library's inner objects."""

    step: str
    child: object
    is_last: bool = False
    """Whether all that is inside the child reads as the child."""


class Spelled(NamedTuple):
    """This is a step that has been found, with where it leads."""

    step: str
    child: object
    owner: object
    """A `__dict__` or a closure has no step: what is in it reads as part of this object."""


class VirtualParent:
    """This stands for a parent that is no object, and has just these steps."""

    def __init__(self, edges: NamedEdges) -> None:
        self.edges = list(edges)


def spell(
    parent: Any, owner: object, children: set[int], library_steps: LibrarySteps
) -> dict[int, Spelled]:
    """The step to each of `children`, by address. One that is no longer there is left out."""
    spelled: dict[int, Spelled] = {}
    with logged("Spelling a step"):  # A running frame may change under us, for one.
        edges = _edges(parent, children, library_steps) if owner is None else _parts(owner, parent)
        for step, child in edges:
            if id(child) in children and id(child) not in spelled:
                if step in (_OWN_DICT, _CLOSURE):
                    spelled[id(child)] = Spelled("", child, parent)
                else:
                    is_variable = type(child) is types.CellType and step.startswith(".<")
                    spelled[id(child)] = Spelled(step, child, parent if is_variable else None)
                if len(spelled) == len(children):
                    return spelled
    for step, child in _unnamed([c for c in referents(parent) if id(c) in children]):
        spelled.setdefault(id(child), Spelled(step, child, None))
    return spelled


def plain_items(
    parents: list[Any], names: list[int], wanted: Container[int]
) -> tuple[list[int], list[Any], list[Any]]:
    """Of plain dictionaries, or of plain lists, the items whose values have wanted addresses.

    For each: the name of its parent, its key and its value.
    """
    is_list = type(parents[0]) is list

    def all_values() -> Iterator[Any]:
        return chain.from_iterable(parents if is_list else map(dict.values, parents))

    all_keys = chain.from_iterable(map(range, map(len, parents)) if is_list else parents)
    all_names = chain.from_iterable(map(repeat, names, map(len, parents)))
    flags, holders, keys, values = bytearray(), list[int](), list[Any](), list[Any]()
    at_once(
        [
            later(flags.extend, map(wanted.__contains__, map(id, all_values()))),
            later(holders.extend, later(compress, all_names, flags)),
            later(keys.extend, later(compress, all_keys, flags)),
            later(values.extend, later(compress, all_values(), flags)),
        ]
    )
    return holders, keys, values


def plain_steps(keys: list[Any]) -> Iterable[str] | None:
    """As `spell` has them, with no Python for each. None unless all the keys are simple."""
    kinds = set(map(id, map(type, keys)))
    is_text = kinds == {id(str)} and max(map(len, keys)) <= LONGEST_KEY
    is_number = kinds == {id(int)} and max(map(int.bit_length, keys)) <= LONGEST_KEY
    if not (is_text or is_number):
        return None
    distinct = dict.fromkeys(keys)  # A model's layers have the same few.
    return map(dict(zip(distinct, map("[{!r}]".format, distinct), strict=True)).__getitem__, keys)


def stored_items(holder: Any, wanted: Container[int]) -> NamedEdges:
    """Yields each key or index of a dictionary, list or deque whose value has a wanted address."""
    if static.is_a(holder, dict):
        items = list(dict.items(holder))
        chosen = compress(items, map(wanted.__contains__, map(id, map(itemgetter(1), items))))
        code = KeySpeller().code
        yield from ((f"[{text}]", value) for key, value in chosen if (text := code(key)))
    yield from _positions(holder, (list, deque), wanted)


def stored_attributes(holder: Any) -> NamedEdges:
    """Yields the attributes in an object's `__dict__` and `__slots__` that read back as stored."""
    stored = _attributes(holder, static.instance_dict(holder) or {})
    yield from ((step, value) for step, value in stored if is_name(step[1:]))
    for base in static.bases(type(holder)):
        if "__slots__" in (declared := static.class_dict(base)):
            members = static.members(holder)
            yield from ((f".{n}", value) for n, value in members if n in declared and is_name(n))


def few_parts(parent: Any, most: int) -> NamedEdges:
    """A dictionary's items or an object's attributes, unless it has more than so many."""
    if static.is_a(parent, dict):
        if dict.__len__(parent) <= most:
            yield from stored_items(parent, EVERYTHING)
    elif not static.is_a(parent, types.ModuleType):
        attributes = static.instance_dict(parent) or {}
        items = list(dict.items(attributes)) if dict.__len__(attributes) <= most else []
        yield from ((f".{name}", value) for name, value in items if is_name(name))


def follow(value: Any, path: list[Step], library_steps: LibrarySteps) -> tuple[list[Any], int]:
    """The objects on a typed path, from `value` on, and how many of its steps lead somewhere."""
    passed, position = [value], 0
    while position < len(path):
        value, taken = _take(value, path[position : position + _STEPS_IN_AN_EDGE], library_steps)
        if value is static.MISSING:
            break
        passed.append(value)
        position += taken
    return passed, position


def steps_out_of(parent: Any, library_steps: LibrarySteps) -> NamedEdges:
    """Yields each step that `follow` would take."""
    with logged("Spelling a step"):
        if type(parent) is VirtualParent:
            yield from parent.edges
            return
        if type(parent) is types.FunctionType and parent.__closure__:
            for step, cell in _parts(parent, parent.__closure__):
                yield from ((step, child) for child in referents(cell))
        yield from _edges(parent, EVERYTHING, library_steps)


def _take(parent: Any, ahead: list[Step], library_steps: LibrarySteps) -> tuple[Any, int]:
    """Where the next edge leads, and how many steps it is spelled with."""
    step = ahead[0]
    if type(step.key) is KeyExpression:
        if (item := _under_expression(parent, step.key, library_steps)) is not static.MISSING:
            return item, 1
    elif step.key is not NO_KEY and (item := _item(parent, step.key)) is not static.MISSING:
        return item, 1
    spellings = {"".join(s.text for s in ahead[:n]): n for n in range(1, len(ahead) + 1)}
    for text, child in steps_out_of(parent, library_steps):
        if text in spellings:
            return child, spellings[text]
    return _delegated(parent, step), 1


def _under_expression(parent: Any, key: KeyExpression, library_steps: LibrarySteps) -> Any:
    """Returns a dictionary's value for a key such as `Path('a')` or `model.weight`."""

    def look_up(text: str) -> object:
        first, *rest = parse_path(text)
        passed, taken = follow(key_names.notebook()[first.text], rest, library_steps)
        return passed[-1] if taken == len(rest) else static.MISSING

    items = list(dict.items(parent)) if static.is_a(parent, dict) else []
    position = key_names.position_of(key.source, list(map(itemgetter(0), items)), look_up)
    return static.MISSING if position is None else items[position][1]


def _item(parent: Any, key: Any) -> Any:
    """Any key that Python would take, such as -1, and not only the one that we spell."""
    if static.is_a(parent, dict):
        return dict.get(parent, key, static.MISSING)
    for sequence in (list, tuple, deque):
        if static.is_a(parent, sequence) and type(key) is int:
            size = sequence.__len__(parent)
            return sequence.__getitem__(parent, key) if -size <= key < size else static.MISSING
    return static.MISSING


def _delegated(parent: Any, step: Step) -> Any:
    """`net.weight` or `frozen['w']`: code that we never run finds it in an inner dictionary."""
    key = step.text[1:] if step.key is NO_KEY else step.key
    inner = [parent, *dict.values(static.instance_dict(parent) or {})]
    inner += [value for _, value in static.members(parent)]
    for container in inner:
        if static.is_a(container, dict) and (item := _item(container, key)) is not static.MISSING:
            return item
    if step.key is not NO_KEY:
        return static.MISSING
    shared = static.class_attribute(parent if static.is_a(parent, type) else type(parent), str(key))
    # What a property or a method gives is not what the class stores.
    return shared if static.lacks(shared, "__get__") else static.MISSING


def _parts(owner: Any, container: Any) -> NamedEdges:
    if type(container) is types.CellType:
        yield from (("", child) for child in referents(container))
    elif type(container) is tuple:
        for name, cell in zip(owner.__code__.co_freevars, container, strict=False):
            yield f".<closure {static.label(name)}>", cell
    else:
        yield from _attributes(owner, container)


def _edges(parent: Any, wanted: Container[int], library_steps: LibrarySteps) -> NamedEdges:
    """Yields the steps out, best spelling first. `wanted` only spares work: others may come too."""
    cls = type(parent)
    if static.derives(cls, dict):
        yield from _items(list(dict.items(parent)), wanted)
    elif static.derives(cls, tuple):
        yield from named_fields(parent)
    yield from _positions(parent, (list, tuple, deque), wanted)
    yield from library_steps(parent)
    yield from _special(parent)
    yield from ((f".{name}", value) for name, value in static.members(parent) if is_name(name))
    # Taken first: asking for the `__dict__` may create it, and change what the collector shows.
    shown = referents(parent)
    if static.derives(cls, type):
        yield from ((_OWN_DICT, child) for child in shown if type(child) is dict)
        yield from _attributes(parent, static.class_dict(parent))
    elif (attributes := static.instance_dict(parent)) is not None:
        yield _OWN_DICT, attributes
        yield from _attributes(parent, attributes)
    yield ".__class__", cls
    yield from _unnamed(shown)


def _positions(parent: Any, kinds: Iterable[Any], wanted: Container[int]) -> NamedEdges:
    for kind in filter(partial(static.is_a, parent), kinds):
        items = list(kind.__iter__(parent))
        for index in compress(count(), map(wanted.__contains__, map(id, items))):
            yield f"[{index}]", items[index]


def _unnamed(children: list[Any]) -> NamedEdges:
    return ((f".<{static.type_name(child)}>", child) for child in children)


def _items(items: list[tuple[object, object]], wanted: Container[int]) -> NamedEdges:
    speller = KeySpeller()
    for index, (key, value) in enumerate(items):
        if id(value) in wanted:
            spelled = speller.spell(key)
            yield (spelled.step if spelled else f"{UNNAMED_VALUE}{index}{_hint(key)}>"), value
    for index, (key, _) in enumerate(items):
        if id(key) in wanted:
            yield f".<key {index}>", key


def _hint(key: Any) -> str:
    return f" for {static.label(str.__getitem__(key, slice(24)))}…" if type(key) is str else ""


def _attributes(owner: object, attributes: Any) -> NamedEdges:
    items = list(dict.items(attributes) if static.is_a(attributes, dict) else attributes.items())
    for name, value in items:
        if is_name(name) and _reads_back(owner, name, value):
            yield f".{name}", value
    yield from ((_OWN_DICT + step, child) for step, child in _items(items, EVERYTHING))


def _reads_back(owner: Any, name: str, value: object) -> bool:
    """Whether `owner.name` gives the stored value, and not what a descriptor makes of it."""
    if static.is_a(owner, type):
        return type(value) is types.FunctionType or static.lacks(value, "__get__")
    return static.lacks(static.class_attribute(type(owner), name), "__set__")


def named_fields(parent: Any) -> NamedEdges:
    names = static.class_attribute(type(parent), "_fields")
    if type(names) is tuple:
        for name, value in zip(names, tuple.__iter__(parent), strict=False):
            if is_name(name):
                yield f".{name}", value


def _special(parent: Any) -> NamedEdges:
    cls = type(parent)
    if cls is types.FunctionType and parent.__closure__:
        yield _CLOSURE, parent.__closure__
    elif cls is types.CellType:
        yield from ((".cell_contents", child) for child in referents(parent))
    elif cls is types.MappingProxyType:
        yield from (("", child) for child in referents(parent) if type(child) is dict)
    elif cls is types.FrameType:
        yield from _locals(parent)
    for base, attribute in FRAME_OF:
        if cls is base and (frame := getattr(parent, attribute)) is not None:
            yield from _locals(frame, parent)
    for base, names in _GETTERS:
        if static.derives(cls, base):
            yield from getters(parent, base, names)


def getters(parent: Any, base: type, names: Iterable[str]) -> NamedEdges:
    """Attributes that `base` computes in C, and that only hand out a stored reference."""
    for name in names:
        try:
            yield f".{name}", vars(base)[name].__get__(parent)
        except ValueError:  # A released memoryview.
            continue


def locals_of_errors(stored: list[Any]) -> NamedEdges:
    """Yields the locals in errors and tracebacks, and in those that they were raised from."""
    for frame in frames_of_errors(stored):
        yield from _locals(frame)


def frames_of_errors(stored: list[Any]) -> Iterator[types.FrameType]:
    seen = set[int]()
    for each in stored:
        if id(each) not in seen:
            seen.add(id(each))
            if static.is_a(each, BaseException):
                links = getters(each, BaseException, ("__traceback__", "__cause__", "__context__"))
                stored += (child for _, child in links)
            elif type(each) is types.TracebackType:
                yield each.tb_frame
                stored.append(each.tb_next)


def _locals(frame: types.FrameType, generator: object = None) -> NamedEdges:
    if has_own_locals(frame):
        function = static.label(frame.f_code.co_name)
        for name, value in read_locals(frame, generator)[0].items():
            yield f".<{function}: {static.label(name)}>", value

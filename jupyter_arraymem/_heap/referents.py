"""This module lists what an object refers to, and never takes a reference to a dead one.

Compiled code may still point at an object whose reference count is zero. Before Python 3.12.6
`_asyncio` shows the collector its free list, and NumPy 2.4 destroys an array's item before it
stores the next. `gc.get_referents` and `tolist` take a reference to such an object, and dropping
that reference destroys it a second time. So pointers are read as numbers first, and None stands
for each that leads to no living object.

`gc.get_objects` cannot be checked in this way, and need not be: the collector itself relies on an
object leaving its lists before it is destroyed.
"""

import _ctypes
import ctypes
import gc
import sys
import types
import weakref
from array import array
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, compress, filterfalse, repeat
from operator import call, delitem, getitem, itemgetter, not_, rshift
from typing import Any

from .._process.memory import c_api
from . import static
from .atomic import Action, later, with_no_collection

_ALL = slice(None)
_NULL_AS_NONE = {0: id(None)}.get
_object_at: Callable[[int], Any] = vars(_ctypes)["PyObj_FromPtr"]
_count_at = ctypes.c_ssize_t.from_address
_referents_unchecked = gc.get_referents  # noqa: TID251

# A class's `tp_traverse` calls a visitor with each pointer, and goes on while that returns zero.
_Visitor = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)
_Traverse = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p, _Visitor, ctypes.c_void_p)
_TRAVERSE_SLOT = 71
_traverse_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int)(
    ("PyType_GetSlot", ctypes.pythonapi), ((1, "cls"), (1, "slot", _TRAVERSE_SLOT))
)
_can_be_traversed = c_api("PyObject_IS_GC", ctypes.c_int, ctypes.c_void_p)
_TRUSTED_CLASSES = (
    *(object, type, type("DefinedInPython", (), {}), dict, list, tuple, set, weakref.ref),
    *(types.FunctionType, types.BuiltinFunctionType, types.MethodType, types.CellType),
    *(types.GetSetDescriptorType, types.MethodDescriptorType, property, classmethod),
    *(types.GenericAlias, types.UnionType, types.MappingProxyType),
)
"""These are most of any heap, and let go of an object only once they no longer point at it."""
_all_trusted = frozenset(map(_traverse_of, map(id, _TRUSTED_CLASSES))).issuperset
_bases_of = vars(type)["__mro__"].__get__


def referents(value: object) -> list[Any]:
    """What `gc.get_referents` gives for one object, with None in place of each that is dead."""
    if _all_trusted(map(_traverse_of, map(id, static.bases(type(value))))):
        return _referents_unchecked(value)
    rows: list[list[Any]] = []
    with_no_collection(add_referents([value], [], rows))
    return rows.pop()


def add_referents(objects: list[Any], classes: list[int], rows: list[list[Any]]) -> list[Action]:
    """Steps that append the `referents` of each of `objects` to `rows`.

    They fill `classes`, which must be empty, with the address of each object's class.

    They can be repeated while the collector stays off: they remember classes by their addresses.
    """
    is_trusted: dict[int, bool] = {}
    new_classes = array("Q")
    are_trusted, are_checked = bytearray(), bytearray()
    unknown = later(filterfalse, is_trusted.__contains__, later(set, classes))
    bases = later(map, _bases_of, later(map, _object_at, new_classes))
    traversals = later(map, partial(map, _traverse_of), later(map, partial(map, id), bases))
    untrusted = _those(objects, are_trusted, wanted=False)
    need_a_check = later(map, _can_be_traversed, later(map, id, untrusted))
    unchecked = later(map, _referents_unchecked, _those(objects, are_checked, wanted=False))
    checked = _checked_rows(_those(objects, are_checked, wanted=True))
    return [
        later(classes.extend, class_addresses(objects)),
        later(new_classes.extend, unknown),
        later(is_trusted.update, later(zip, new_classes, later(map, _all_trusted, traversals))),
        later(are_trusted.extend, later(map, is_trusted.__getitem__, classes)),
        later(are_checked.extend, _merged(are_trusted, need_a_check, later(repeat, False))),
        later(rows.extend, _merged(are_checked, unchecked, checked)),
        *(later(delitem, used, _ALL) for used in (new_classes, are_trusted, are_checked)),
    ]


def living_items(pointers: memoryview, left_out: tuple[type, ...] = ()) -> list[Any]:
    """The objects that a buffer of references holds, in C order, with None for each dead one."""
    addresses, found = array("Q"), list[Any]()
    copy = later(addresses.frombytes, later(pointers.tobytes))
    with_no_collection([copy, later(found.extend, objects_at(addresses))])
    are_left_out = map(set(map(id, left_out)).__contains__, map(id, map(type, found)))
    return list(compress(found, map(not_, are_left_out))) if left_out else found


def objects_at(addresses: Action | Sequence[int]) -> Action:
    """A step that gives an iterator of the object at each address. None if it is null or dead."""
    readable = later(map, _NULL_AS_NONE, addresses, addresses)
    are_alive = later(map, bool, later(map, _count_at, readable))
    choices = later(zip, later(repeat, id(None)), readable)
    return later(map, _object_at, later(map, getitem, choices, are_alive))


def words_at(addresses: Action | Sequence[int], offset: int) -> Action:
    """A step that gives an iterator of the word at `offset` in each of some living objects."""
    memory = (ctypes.c_uint64 * (sys.maxsize // 8)).from_address(offset)
    words = memoryview(memory).cast("B").cast("Q")
    return later(map, getitem, repeat(words), later(map, rshift, addresses, repeat(3)))


def class_addresses(objects: Action | list[Any]) -> Action:
    """A step that gives an iterator of the address of each object's class."""
    return later(map, id, later(map, type, objects))


def _checked_rows(objects: Action) -> Action:
    """A step that gives an iterator of each object's referents, by calling its `tp_traverse`."""
    shown = array("Q")
    functions = later(map, _Traverse, later(map, _traverse_of, class_addresses(objects)))
    visitor = later(repeat, _Visitor(shown.append))
    traverse = later(map, call, functions, later(map, id, objects), visitor, later(repeat, None))
    # Wrapped in `chain`, these two steps are taken once for each object.
    row, forget = later(list, objects_at(shown)), later(delitem, shown, _ALL)
    return later(map, itemgetter(1), later(zip, traverse, chain(row), chain(forget)))


def _those(objects: list[Any], flags: bytearray, *, wanted: bool) -> Action:
    return later(compress, objects, flags if wanted else later(map, not_, flags))


def _merged(flags: bytearray, if_false: Action, if_true: Action) -> Action:
    """A step that gives an iterator: for each flag, the next item of the iterator that it picks."""
    both = later(next, later(zip, chain(if_false), chain(if_true)))
    return later(map, next, later(map, getitem, later(repeat, both), flags))

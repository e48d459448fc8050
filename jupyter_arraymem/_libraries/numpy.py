"""The collector tracks no NumPy array, and shows neither a view's base nor an array's objects."""

import ctypes
import math
import mmap
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import lru_cache, partial
from itertools import compress, count, repeat
from operator import and_, attrgetter, delitem, getitem, gt, is_, not_
from typing import Any

from .._heap import backend, static
from .._heap.atomic import Action, later, repeat_while
from .._heap.capture import LEAVES, Items, are_leaves
from .._heap.referents import referents, words_at
from .._model.basics import lazy
from .._model.block import HOST, Allocation
from .._model.blocks import ArrayKind, Owners
from .._model.sizes import SMALL
from .._model.tally import Tally
from . import maps, numpy_values, traced_memory
from .adapter import Remedies
from .edits import Rewrite, Window, array_copy, no_copy
from .fields import Extent, Sample, Views
from .internal_parts import BlindSpots, BulkRead, BulkReader, ErrorWords
from .profiling import Profiler
from .values import Reading, Values

_LAST_FEW = slice(-2048, None)
_ITEMS_AT_ONCE = 2**15
_GOLDEN = (math.sqrt(5) - 1) / 2
_DATA_POINTER = _ARRAY_OF_FLAGS = object.__basicsize__
"""The offset of each in its object. Compiled users of NumPy have it built in, so it cannot move."""


class NumpyAdapter(BulkReader, Views, Reading, Remedies, BlindSpots, Profiler):
    """This adapter reads ndarrays, their views, and the objects that they hold."""

    name = "numpy"
    module = "numpy"
    noise_floor = SMALL
    error_words = ErrorWords(needs_str=True)  # Its arguments are a shape and a dtype.

    def handles(self, cls: type) -> bool:
        return static.derives(cls, self.library.ndarray) or self.is_part(cls)

    def is_part(self, cls: type) -> bool:
        """A row of a structured array, `a.flat` and `a.flags` hold their array as a view does."""
        numpy = self.library
        return cls is numpy.flatiter or cls is self._flags or static.derives(cls, numpy.void)

    def recording(self, tally: Tally) -> AbstractContextManager[object]:
        return traced_memory.recording(tally)

    def rewinders(self, reached: Iterable[Any]) -> Iterator[Callable[[], object]]:
        numpy, random = self.library, sys.modules.get("numpy.random")
        if random:
            yield partial(random.set_state, random.get_state(legacy=False))
        to_lock = []
        for each in reached:
            if type(each) in (numpy.ndarray, numpy.memmap) and each.flags.writeable:
                if each.nbytes < SMALL:
                    yield partial(numpy.copyto, each, each.copy())  # Such as a record of losses.
                elif self._can_be_unlocked(each):
                    to_lock.append(each)
            elif random and type(each) is random.RandomState:
                yield partial(each.set_state, each.get_state(legacy=False))
            elif random and type(each) is random.Generator:
                yield partial(setattr, each.bit_generator, "state", each.bit_generator.state)
        # These are undone last to first, and a view can be unlocked only after its base.
        for each in sorted(to_lock, key=lambda each: not self._is_array(each.base)):
            yield partial(each.setflags, write=True)
            each.setflags(write=False)

    def _can_be_unlocked(self, array: Any) -> bool:
        """Tells whether NumPy would make it writeable again, as it does not for borrowed data."""
        owner: Any = window(self._plain(array)).owner
        is_its_own = owner.flags.owndata or type(owner.base) is mmap.mmap
        return bool(is_its_own and owner.flags.writeable)

    @lazy
    def _flags(self) -> type:
        return type(self.library.empty(0).flags)

    @lazy
    def _showing_their_base(self) -> tuple[type, ...]:
        """The classes whose base the collector does see, such as that of `a.flags` in NumPy 2.6.

        Given as a hidden edge too, one reference would count twice, and cancel a native holder's.
        """
        owner = self.library.zeros(1, "u1, u1")
        holders = owner[:], owner[0], owner.flat, owner.flags
        return tuple(type(each) for each in holders if id(owner) in map(id, referents(each)))

    def allocations(self, array: Any) -> Iterable[Allocation]:
        if not self._is_array(array):
            return ()
        base = self._base(array)
        if self.handles(type(base)) and not self._field(array, "flags").owndata:
            return ()  # A view: its edge leads to the memory.
        plain = self._plain(array)
        start, nbytes = _extent(plain)
        shape, dtype = plain.shape, _dtype_name(plain.dtype)
        # A weak reference would be a better key, but it makes the user's `resize` raise.
        found = Allocation((id(array), start, shape, dtype), HOST, start, nbytes, shape, dtype)
        if not self._field(array, "flags").owndata:
            found = self._borrowed(found, base)
        return [found] if found.nbytes else ()

    def hidden_edges(self, array: Any) -> Iterator[tuple[str, object]]:
        if (base := self._hidden_base(array)) is not None:
            yield ".<array>" if type(array) is self._flags else ".base", base
        for field, objects in self._object_fields(array):
            items = _items(objects)
            for index in compress(count(), map(not_, are_leaves(items))):
                place = ", ".join(map(str, self.library.unravel_index(index, objects.shape)))
                yield f"{field}[{place or '()'}]", items[index]

    def referents_of(self, arrays: list[Any]) -> Iterable[tuple[Any, list[object]]]:
        for array in arrays:
            children = [] if (base := self._hidden_base(array)) is None else [base]
            for _, objects in self._object_fields(array):
                for piece in _pieces(objects):
                    children += _items(piece, left_out=LEAVES)
                    if not self.in_time():
                        raise TimeoutError
            yield array, children

    def split_off_views(self, arrays: list[Any]) -> tuple[list[Any], list[Any], list[Any]]:
        ndarray = self.library.ndarray
        if ndarray in self._showing_their_base:
            return [], [], arrays
        are_exact = list(map(is_, map(type, arrays), repeat(ndarray)))
        exact = list(compress(arrays, are_exact))
        have_a_base = map(is_, map(type, map(attrgetter("base"), exact)), repeat(ndarray))
        are_views = list(map(gt, have_a_base, map(attrgetter("flags.owndata"), exact)))
        views = list(compress(exact, are_views))
        others = [*compress(exact, map(not_, are_views)), *compress(arrays, map(not_, are_exact))]
        return views, list(map(attrgetter("base"), views)), others

    def items_of(self, arrays: list[Any]) -> Iterator[tuple[Any, Items]]:
        for array in arrays:
            for field, objects in self._object_fields(array):
                if not field and objects.flags.forc:
                    yield array, Items(_extent(objects)[0], objects.size)

    def is_opaque(self, cls: type) -> bool:
        """`nditer` lets go of its arrays before it says so, which makes them unsafe to ask for."""
        numpy = self.library
        return static.derives(cls, numpy.nditer) or static.derives(cls, numpy.broadcast)

    def extents(self, array: Any) -> Iterator[Extent]:
        if self._is_array(array) and (plain := self._plain(array)).size:
            start, span = _extent(plain)
            yield Extent(start, min(plain.nbytes, span))

    def partial_views(self, arrays: list[Any]) -> Iterator[Any]:
        for array in filter(self._is_array, arrays):
            if (base := self._field(array, "base")) is not None:
                whole = self._field(base, "nbytes") if self._is_array(base) else math.inf
                if self._field(array, "nbytes") < whole:
                    yield array

    def sample(self, array: Any, most: int, of_its_buffer: bool = False) -> Sample | None:
        if not self._is_array(array) or self._field(array, "dtype").kind != "O":
            return None
        plain = self._plain(window(self._plain(array)).owner if of_its_buffer else array)
        if plain.dtype.kind != "O" or not plain.ndim:
            return None
        longest = plain.shape.index(max(plain.shape))
        if (step := plain.size // most) <= 1:
            return Sample(_items(plain), plain.size)
        # A fixed stride would alias with periodic data, so the golden ratio jitters each place.
        starts = range(0, length := plain.shape[longest], step)
        places = [min(n + int(step * (k * _GOLDEN % 1)), length - 1) for k, n in enumerate(starts)]
        return Sample(_items(plain[(*[slice(None)] * longest, places)]), plain.size)

    def rewrites(self, array: Any) -> Iterator[Rewrite]:
        if not self._is_array(array) or has_objects_in_rows(self._plain(array)):
            return
        if type(array) is not self.library.ndarray:
            shown = window(self._plain(array))
            if 2 * shown.nbytes < self._field(shown.owner, "nbytes"):
                yield no_copy(f"the copy of a {static.type_name(array)} may lack some of its state")
        elif is_small_view(array):
            yield array_copy(window(array))._replace(then=_locking(array), keeps=objects_in(array))

    def values(self, array: Any, shared: dict[str, Any]) -> list[Values] | None:
        found = numpy_values.of_an_array(array) if is_plain(array) else None
        return None if found is None else [found]

    def cast(self, array: Any, dtype: str) -> Rewrite | None:
        if dtype == "category" or array.nbytes < self._field(window(array).owner, "nbytes"):
            return None
        return Rewrite("dtype", "", f".astype({dtype!r})", then=_locking(array))

    def begin_capture(self, in_time: Callable[[], bool], hold_all: bool) -> BulkRead | None:
        """`resize` raises while anyone else holds an array, so plain owners are never held."""
        ndarray, seen, self.in_time = self.library.ndarray, Owners(), in_time
        arrays, others, batch, owners, held = (list[Any]() for _ in range(5))
        are_plain, addresses = bytearray(), list[int]()
        numbers = defaultdict[tuple[Any, Any], int](count().__next__)

        def field(name: str, of: list[Any]) -> Action:
            return later(map, getattr(ndarray, name).__get__, of)

        owns = later(map, attrgetter("owndata"), field("flags", batch))
        has_no_base = later(map, is_, field("base", batch), repeat(None))
        has_objects = later(map, attrgetter("hasobject"), field("dtype", batch))
        plainness = later(map, gt, later(map, and_, owns, has_no_base), has_objects)
        kinds = later(zip, field("shape", owners), field("dtype", owners))
        body = [
            later(batch.extend, later(reversed, later(getitem, arrays, _LAST_FEW))),
            later(delitem, arrays, _LAST_FEW),
            later(are_plain.extend, plainness),
            later(owners.extend, later(compress, batch, are_plain)),
            later(others.extend, later(compress, batch, later(map, not_, are_plain))),
            later(addresses.extend, later(map, id, owners)),
            later(seen.addresses.fromlist, addresses),
            later(seen.starts.fromlist, later(list, words_at(addresses, _DATA_POINTER))),
            later(seen.kind_of.fromlist, later(list, later(map, numbers.__getitem__, kinds))),
            later(held.extend, owners if hold_all else ()),
            *(later(used.clear) for used in (batch, owners, are_plain, addresses)),
        ]
        steps = [
            repeat_while(later(len, arrays), in_time, body),
            later(arrays.extend, later(reversed, others)),
            later(others.clear),
        ]

        def plain_owners() -> Owners:
            seen.kinds = [
                ArrayKind(self.name, shape, _dtype_name(dtype), math.prod(shape) * dtype.itemsize)
                for shape, dtype in numbers
            ]
            return seen

        return BulkRead(static.subclasses(ndarray), arrays, steps, plain_owners, held)

    def _borrowed(self, view: Allocation, base: Any) -> Allocation:
        lender = base
        while type(lender) is memoryview:
            lender = lender.obj
        if static.is_a(lender, mmap.mmap):
            return view._replace(ownership="file" if maps.is_a_file(lender) else "borrowed")
        if type(lender) is bytes or type(lender) is bytearray:
            start, nbytes = _extent(self.library.frombuffer(lender, "u1"))
            fit = view.nbytes / max(nbytes, 1)
            return view._replace(address=start, nbytes=nbytes, fit=fit, lender_id=id(lender))
        from_dlpack = static.type_name(lender) == "PyCapsule" and "dltensor" in repr(lender)
        lender_id = None if lender is None else id(lender)
        return view._replace(ownership="borrowed", holds_lender=from_dlpack, lender_id=lender_id)

    def _object_fields(self, array: Any) -> Iterator[tuple[str, Any]]:
        """The parts of `array` that own references to Python objects."""
        if not self._is_array(array):
            return
        if self._field(array, "dtype").hasobject and self._field(array, "flags").owndata:
            yield from _object_fields("", self._plain(array))

    def _is_array(self, value: Any) -> bool:
        return static.is_a(value, self.library.ndarray)

    def _hidden_base(self, value: Any) -> Any:
        if any(map(static.is_a, repeat(value), self._showing_their_base)):
            return None
        return self._base(value)

    def _base(self, value: Any) -> Any:
        if self._is_array(value):
            return self._field(value, "base")
        if type(value) is self._flags:  # No attribute shows it.
            field = id(value) + _ARRAY_OF_FLAGS
            is_set = ctypes.c_void_p.from_address(field).value
            return ctypes.py_object.from_address(field).value if is_set else None
        is_row = static.is_a(value, self.library.void)
        return self.library.void.base.__get__(value) if is_row else value.base

    def _field(self, array: Any, name: str) -> Any:
        """Read past whatever a subclass has put in the attribute's place."""
        return getattr(self.library.ndarray, name).__get__(array)

    def _plain(self, array: Any) -> Any:
        ndarray = self.library.ndarray
        return array if type(array) is ndarray else ndarray.view(array, type=ndarray)


def is_small_view(array: Any) -> bool:
    """Of a plain array. Where its base is no array, only the graph can tell."""
    base = array.base
    return base is not None and (type(base) is not type(array) or 2 * array.nbytes < base.nbytes)


def is_plain(value: object) -> bool:
    return type(value) is static.in_module("numpy", "ndarray")


def type_of(array: Any) -> str:
    """Returns a plain array's dtype and shape, and nothing for anything else."""
    return f"{_dtype_name(array.dtype)}{list(array.shape)}" if is_plain(array) else ""


def has_objects_in_rows(array: Any) -> bool:
    """Tells whether a plain array has Python objects other than as its very items."""
    return bool(array.dtype.hasobject) and array.dtype.kind != "O"


def objects_in(array: Any) -> list[object]:
    """Returns the Python objects that a copy of a plain array would share with it."""
    return _items(array) if array.dtype.kind == "O" else []


def _locking(array: Any) -> str:
    """Returns the suffix that makes a copy read-only, if the array is."""
    return "" if array.flags.writeable else ".flags.writeable = False"


def window(array: Any) -> Window:
    """Describes the memory that a plain array shows."""
    owner, ndarray = array, type(array)
    while static.is_a(base := ndarray.base.__get__(owner), ndarray):
        owner = base
    address = array.__array_interface__["data"][0]
    return Window(owner, address, array.shape, array.strides, array.itemsize)


def _object_fields(step: str, array: Any) -> Iterator[tuple[str, Any]]:
    if array.dtype.kind == "O":
        yield step, array
    for name in array.dtype.names or ():
        yield from _object_fields(f"{step}[{name!r}]", array[name])


def _pieces(objects: Any) -> Iterator[Any]:
    """Views that have all the items between them. Each is quickly read, and in little memory."""
    if not objects.flags.forc:
        return iter([objects])
    flat = objects.ravel("K")
    return (flat[start : start + _ITEMS_AT_ONCE] for start in range(0, flat.size, _ITEMS_AT_ONCE))


def _items(objects: Any, left_out: tuple[type, ...] = ()) -> list[Any]:
    """An object array's items, in C order. One that a thread is replacing just now is None."""
    # NumPy keeps the description of an exported buffer in its array, so a view is exported.
    with memoryview(objects[...]) as pointers:
        return backend.in_use.living_items(pointers, left_out)


def _extent(array: Any) -> tuple[int, int]:
    """Returns the first address and the length of what `array` shows. `nbytes` counts repeats."""
    if array.flags.forc or not array.size:
        return array.__array_interface__["data"][0], array.nbytes
    bounds = window(array).bounds
    return bounds.start, len(bounds)


def _dtype_name(dtype: Any) -> str:
    return _builtin_dtype_name(dtype) if dtype.isbuiltin == 1 else str(dtype)


@lru_cache(maxsize=64)
def _builtin_dtype_name(dtype: Any) -> str:
    return str(dtype)

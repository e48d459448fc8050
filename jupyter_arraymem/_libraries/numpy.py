"""NumPy: the collector tracks no array, and shows neither a view's base nor an array's objects."""

import ctypes
import mmap
import sys
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import compress, count
from operator import not_
from typing import Any

from .._heap import static
from .._heap.graph import are_atoms
from .adapter import HOST, Adapter, Allocation

_GET_HANDLER = 305  # PyDataMem_GetHandler's place in NumPy's C API, fixed since 1.22.


class NumpyAdapter(Adapter):
    name = "numpy"
    module = "numpy"

    def handles(self, cls: type) -> bool:
        return static.derives(cls, self.library.ndarray) or self.is_part(cls)

    def is_part(self, cls: type) -> bool:
        """A row of a structured array, and `a.flat`, hold their array as a view does."""
        return cls is self.library.flatiter or static.derives(cls, self.library.void)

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
        if (base := self._base(array)) is not None:
            yield ".base", base
        for field, objects in self._object_fields(array):
            items = objects.ravel().tolist()
            for index in compress(count(), map(not_, are_atoms(items))):
                place = ", ".join(map(str, self.library.unravel_index(index, objects.shape)))
                yield f"{field}[{place or '()'}]", items[index]

    def hidden_referents(self, arrays: list[Any]) -> list[object]:
        children = [base for base in map(self._base, arrays) if base is not None]
        for array in arrays:
            for _, objects in self._object_fields(array):
                children += objects.ravel("K").tolist()
        return children

    def untracked(self) -> tuple[list[type], int | None]:
        # Each array that owns its memory holds a reference to the handler that allocated it.
        numpy, handler = self.library, _memory_handler()
        owners = None if handler is None else sys.getrefcount(handler)
        return [numpy.ndarray, numpy.void, numpy.flatiter], owners

    def _borrowed(self, view: Allocation, base: Any) -> Allocation:
        lender = base
        while type(lender) is memoryview:
            lender = lender.obj
        if static.is_a(lender, mmap.mmap):
            return view._replace(ownership="file")
        if type(lender) is bytes or type(lender) is bytearray:
            start, nbytes = _extent(self.library.frombuffer(lender, "u1"))
            return view._replace(
                address=start,
                nbytes=nbytes,
                fit=view.nbytes / max(nbytes, 1),
                lender_id=id(lender),
            )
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

    def _base(self, value: Any) -> Any:
        if self._is_array(value):
            return self._field(value, "base")
        is_row = static.is_a(value, self.library.void)
        return self.library.void.base.__get__(value) if is_row else value.base

    def _field(self, array: Any, name: str) -> Any:
        """Read past whatever a subclass has put in the attribute's place."""
        return getattr(self.library.ndarray, name).__get__(array)

    def _plain(self, array: Any) -> Any:
        ndarray = self.library.ndarray
        return array if type(array) is ndarray else ndarray.view(array, type=ndarray)


def _object_fields(step: str, array: Any) -> Iterator[tuple[str, Any]]:
    if array.dtype.kind == "O":
        yield step, array
    for name in array.dtype.names or ():
        yield from _object_fields(f"{step}[{name!r}]", array[name])


def _extent(array: Any) -> tuple[int, int]:
    """The first address and the length of what `array` can read. `nbytes` counts repeats."""
    start: int = array.__array_interface__["data"][0]
    if array.flags.forc or not array.size:
        return start, array.nbytes
    reach = [(n - 1) * stride for n, stride in zip(array.shape, array.strides, strict=True)]
    return start + sum(r for r in reach if r < 0), sum(map(abs, reach)) + array.itemsize


def _dtype_name(dtype: Any) -> str:
    return _builtin_dtype_name(dtype) if dtype.isbuiltin == 1 else str(dtype)


@lru_cache(maxsize=64)
def _builtin_dtype_name(dtype: Any) -> str:
    return str(dtype)


@cache
def _memory_handler() -> object | None:
    numpy = sys.modules["numpy"]
    names = ("numpy._core._multiarray_umath", "numpy.core._multiarray_umath")
    api = next(
        (getattr(sys.modules[n], "_ARRAY_API", None) for n in names if n in sys.modules), None
    )
    version = tuple(map(int, numpy.__version__.split(".")[:2]))
    if api is None or not (1, 22) <= version < (3, 0):
        return None
    table_of = ctypes.PYFUNCTYPE(ctypes.POINTER(ctypes.c_void_p), ctypes.py_object, ctypes.c_char_p)
    table = table_of(("PyCapsule_GetPointer", ctypes.pythonapi))(api, None)
    handler: object = ctypes.PYFUNCTYPE(ctypes.py_object)(table[_GET_HANDLER])()
    before, probe = sys.getrefcount(handler), numpy.empty(1)
    counts_owners = sys.getrefcount(handler) == before + probe.size
    return handler if counts_owners else None

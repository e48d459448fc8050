"""In CuPy every array and view leads to one memory object, which the collector can follow to."""

import math
import struct
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

from .._heap import static
from .._model.block import Allocation, FreeMemory, Level, Levels, Ownership, Usage
from .._process.memory import OBJECT_HEADER, WORD, Guarded
from . import nvidia, threads
from .adapter import Adapter, Remedies
from .edits import Rewrite, Window, array_copy
from .fields import Extent, Views
from .internal_parts import DeviceAllocator, ErrorWords

_T = TypeVar("_T")
_TENSOR = struct.Struct("QiiiBBHQQQ")
_MOST_DIMENSIONS = 64


class CupyAdapter(Adapter, DeviceAllocator, Views, Remedies):
    """This adapter reads CuPy's arrays and memory objects, and its default pool."""

    name = "cupy"
    module = "cupy"
    error_words = ErrorWords(classes={"OutOfMemoryError": "cuda"})

    def __init__(self) -> None:
        # Asking the pool about any other device would start CUDA there.
        self._pooled_devices: set[int] = set()

    def handles(self, cls: type) -> bool:
        return static.derives(cls, self.library.ndarray) or static.derives(cls, self._memory)

    def allocations(self, array: Any) -> Iterable[Allocation]:
        is_memory = static.is_a(array, self._memory)
        memory = array if is_memory else self._field(array, "data").mem
        start, size = _extent(memory)
        if not size:
            return ()
        shape, dtype, fit = (size,), "uint8", -1.0
        if not is_memory:
            shape, kind = self._field(array, "shape"), self._field(array, "dtype")
            shown, dtype = math.prod(shape) * kind.itemsize, str(kind)
            fit = min(shown / size, 1.0) + (self._field(array, "base") is None)
        kinds = self.library.cuda.memory
        if static.is_a(memory, kinds.PooledMemory):
            self._pooled_devices.add(memory.device_id)
        owned = static.is_a(memory, kinds.PooledMemory) or static.is_a(memory, kinds.Memory)
        key, device = (id(memory), start, size), f"cuda:{memory.device_id}"
        ownership: Ownership = "owned" if owned else "borrowed"
        is_lent = _is_lent(memory)
        return [Allocation(key, device, start, size, shape, dtype, ownership, fit, is_lent)]

    def extents(self, array: Any) -> Iterable[Extent]:
        return [Extent(array.data.ptr, array.nbytes)] if type(array) is self.library.ndarray else ()

    def rewrites(self, array: Any) -> Iterable[Rewrite]:
        if type(array) is self.library.ndarray and 2 * array.nbytes < _extent(array.data.mem)[1]:
            layout = array.data.ptr, array.shape, array.strides, array.itemsize
            yield array_copy(Window(array, *layout))

    def levels(self) -> Levels:
        """The pool's counters call no CUDA. Before 14.1 they have a lock, which frees the GIL."""

        def read() -> Level:
            pool = self.library.get_default_memory_pool()
            return Level(Usage(pool.used_bytes(), pool.get_limit() or None, pool.total_bytes()))

        return {f"cuda:{index}": self._on(index, read) for index in list(self._pooled_devices)}

    def free_memory(self, device: str) -> FreeMemory | None:
        ask = partial(nvidia.sparing_captures, self.library.cuda.runtime.memGetInfo)
        found = (n for n in list(self._pooled_devices) if device == f"cuda:{n}")
        return next((FreeMemory(*self._on(index, ask)) for index in found), None)

    def release_cache(self) -> None:
        pinned = self.library.get_default_pinned_memory_pool()

        def release() -> None:
            self.library.get_default_memory_pool().free_all_blocks()
            pinned.free_all_blocks()

        for index in list(self._pooled_devices):
            self._on(index, release)
        pinned.free_all_blocks()  # It calls CUDA only for a block that it has from there.

    def _on(self, index: int, job: Callable[[], _T]) -> _T:
        """The pool serves the thread's current device."""
        runtime = self.library.cuda.runtime

        def there() -> _T:
            runtime.setDevice(index)
            return job()

        return job() if runtime.getDevice() == index else threads.aside(there)

    @property
    def _memory(self) -> Any:
        return self.library.cuda.memory.BaseMemory

    def _field(self, array: Any, name: str) -> Any:
        return getattr(self.library.ndarray, name).__get__(array)


def _is_lent(memory: Any) -> bool:
    return "DLPack" in static.type_name(memory)


def _extent(memory: Any) -> tuple[int, int]:
    """CuPy's own size for what DLPack lends has no strides in it, and up to 14.2 is wrong."""
    return (_is_lent(memory) and _dlpack_extent(memory, memory.ptr)) or (memory.ptr, memory.size)


def _dlpack_extent(holder: object, data: int) -> tuple[int, int] | None:
    """The address and size of the tensor on `data` that a field of a compiled object points to."""
    size = type(holder).__basicsize__ - OBJECT_HEADER
    with Guarded() as memory:
        for field in memory(id(holder) + OBJECT_HEADER, size // WORD):
            if field == data:  # It points to the device.
                continue
            found = _TENSOR.unpack(memory.read(field, _TENSOR.size))
            start, _, _, rank, _, bits, lanes, shape_at, strides_at, offset = found
            if start == data and bits and 0 <= rank <= _MOST_DIMENSIONS:
                shape, strides = (
                    struct.unpack(f"{rank}q", memory.read(address, WORD * rank))
                    for address in (shape_at, strides_at)
                )
                first, items = 0, math.prod(shape)
                if strides_at:  # They count items, and not bytes.
                    bounds = Window(None, 0, shape, strides, itemsize=1).bounds
                    first, items = bounds.start, bounds.stop - bounds.start
                return data + offset + first * bits * lanes // 8, -(-items * bits * lanes // 8)
    return None

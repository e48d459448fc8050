"""CuPy: every array and view leads to one memory object, which the collector can follow to."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

from .._heap import static
from .._model.block import Allocation, Free, Level, Levels, Usage
from . import dlpack, nvidia, threads
from .adapter import Adapter
from .edits import Lighter, array_copy
from .windows import Window

_T = TypeVar("_T")


class CupyAdapter(Adapter):
    name = "cupy"
    module = "cupy"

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
        return [
            Allocation(
                (id(memory), start, size),
                f"cuda:{memory.device_id}",
                start,
                size,
                shape,
                dtype,
                "owned" if owned else "borrowed",
                fit,
                holds_lender=_is_lent(memory),
            )
        ]

    def _lighter(self, array: Any) -> Iterable[Lighter]:
        if type(array) is self.library.ndarray and 2 * array.nbytes < _extent(array.data.mem)[1]:
            layout = array.data.ptr, array.shape, array.strides, array.itemsize
            yield array_copy(Window(array, *layout))

    def usage(self) -> dict[str, Usage]:
        return {device: level.usage for device, level in self._levels().items()}

    def _levels(self) -> Levels:
        """The pool's counters call no CUDA. Before 14.1 they have a lock, which frees the GIL."""

        def read() -> Level:
            pool = self.library.get_default_memory_pool()
            return Level(Usage(pool.used_bytes(), pool.get_limit() or None, pool.total_bytes()))

        return {f"cuda:{index}": self._on(index, read) for index in list(self._pooled_devices)}

    def _free(self, device: str) -> Free | None:
        ask = partial(nvidia.sparing_captures, self.library.cuda.runtime.memGetInfo)
        found = (n for n in list(self._pooled_devices) if device == f"cuda:{n}")
        return next((Free(*self._on(index, ask)) for index in found), None)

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
    return (_is_lent(memory) and dlpack.extent(memory, memory.ptr)) or (memory.ptr, memory.size)

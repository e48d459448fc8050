"""CuPy: every array and view leads to one memory object, which the collector can follow to."""

import math
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from .._heap import static
from .._model.block import Allocation, Usage
from .adapter import Adapter
from .edits import Lighter, view_copy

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
        if not memory.size:
            return ()
        shape, dtype, fit = (memory.size,), "uint8", -1.0
        if not is_memory:
            shape, kind = self._field(array, "shape"), self._field(array, "dtype")
            shown, dtype = math.prod(shape) * kind.itemsize, str(kind)
            fit = min(shown / memory.size, 1.0) + (self._field(array, "base") is None)
        kinds = self.library.cuda.memory
        if static.is_a(memory, kinds.PooledMemory):
            self._pooled_devices.add(memory.device_id)
        owned = static.is_a(memory, kinds.PooledMemory) or static.is_a(memory, kinds.Memory)
        return [
            Allocation(
                (id(memory), memory.ptr, memory.size),
                f"cuda:{memory.device_id}",
                memory.ptr,
                memory.size,
                shape,
                dtype,
                "owned" if owned else "borrowed",
                fit,
                holds_lender="DLPack" in static.type_name(memory),
            )
        ]

    def _lighter(self, array: Any) -> Iterable[Lighter]:
        if type(array) is self.library.ndarray and 2 * array.nbytes < array.data.mem.size:
            yield view_copy(".copy()", array.nbytes)

    def usage(self) -> dict[str, Usage]:
        def read() -> Usage:
            pool = self.library.get_default_memory_pool()
            return Usage(pool.used_bytes(), pool.get_limit() or None, pool.total_bytes())

        return {f"cuda:{index}": self._on(index, read) for index in list(self._pooled_devices)}

    def release_cache(self) -> None:
        pinned = self.library.get_default_pinned_memory_pool()

        def release() -> None:
            self.library.get_default_memory_pool().free_all_blocks()
            pinned.free_all_blocks()

        for index in list(self._pooled_devices):
            self._on(index, release)
        pinned.free_all_blocks()  # It calls CUDA only for a block that it has from there.

    def _on(self, index: int, job: Callable[[], _T]) -> _T:
        """The pool serves the thread's current device. Setting that back would start CUDA on it."""
        runtime = self.library.cuda.runtime
        if runtime.getDevice() == index:
            return job()
        with ThreadPoolExecutor(1, initializer=runtime.setDevice, initargs=(index,)) as thread:
            return thread.submit(job).result()

    @property
    def _memory(self) -> Any:
        return self.library.cuda.memory.BaseMemory

    def _field(self, array: Any, name: str) -> Any:
        return getattr(self.library.ndarray, name).__get__(array)

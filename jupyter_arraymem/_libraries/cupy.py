"""CuPy: every array and view leads to one memory object, which the collector can follow to."""

import math
from collections.abc import Iterable
from typing import Any

from .._heap import static
from .._model.block import Allocation, Usage
from .adapter import Adapter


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

    def usage(self) -> dict[str, Usage]:
        found = {}
        for index in list(self._pooled_devices):
            with self.library.cuda.Device(index):
                pool = self.library.get_default_memory_pool()
                limit = pool.get_limit() or None
                found[f"cuda:{index}"] = Usage(pool.used_bytes(), limit, pool.total_bytes())
        return found

    def release_cache(self) -> None:
        for index in self._pooled_devices:
            with self.library.cuda.Device(index):
                self.library.get_default_memory_pool().free_all_blocks()

    @property
    def _memory(self) -> Any:
        return self.library.cuda.memory.BaseMemory

    def _field(self, array: Any, name: str) -> Any:
        return getattr(self.library.ndarray, name).__get__(array)

"""PyTorch: tensors, their storages, and the autograd graphs that keep activations alive.

C++ holds references that Python cannot see. Tensors and storages say how many they have, so they
take part in the proof that `free` frees them. Graph nodes show only their Python references.
"""

import sys
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from .._heap import static
from . import torch_graph
from .adapter import Adapter, Allocation, Usage
from .torch_tensors import Tensors


class TorchAdapter(Adapter):
    name = "torch"
    module = "torch"
    counts_natively = True

    @cached_property
    def _tensors(self) -> Tensors:
        return Tensors(self.library)

    def handles(self, cls: type) -> bool:
        is_tensor = static.derives(cls, self._tensors.tensor_class)
        return is_tensor or self.is_part(cls) or torch_graph.is_node(cls)

    def is_part(self, cls: type) -> bool:
        return static.derives(cls, self._tensors.storage_class)

    def population(self) -> int:
        classes: list[type] = [self.library.Tensor]
        for cls in classes:
            classes += type.__subclasses__(cls)
        return sum(map(sys.getrefcount, classes))  # Each instance holds its class.

    def allocations(self, array: Any) -> Iterable[Allocation]:
        return next(iter(self.allocations_of([array])))

    def allocations_of(self, arrays: list[Any]) -> Iterable[Iterable[Allocation]]:
        tensors = self._tensors
        with tensors.without_hooks():
            return [
                tensors.allocations(array) if is_tensor else tensors.bare_allocations(array)
                for array, is_tensor in zip(arrays, tensors.are_tensors(arrays), strict=True)
            ]

    def hidden_edges(self, array: Any) -> Iterable[tuple[str, object]]:
        return self._edges([array])

    def hidden_referents(self, arrays: list[Any]) -> list[object]:
        return [child for _, child in self._edges(arrays)]

    def natively_held(self, arrays: list[Any]) -> Iterable[Any]:
        tensors = self._tensors
        with tensors.without_hooks():
            pairs = zip(arrays, tensors.are_tensors(arrays), strict=True)
            return [array for array, is_tensor in pairs if not is_tensor or tensors.owners(array)]

    def references(self, array: Any, python_references: int) -> int | None:
        return self._tensors.references(array, python_references)

    def usage(self) -> dict[str, Usage]:
        cuda, found = self.library.cuda, {}
        # `mem_get_info` would start CUDA; these only read the allocator's counters.
        for index in range(cuda.device_count() if cuda.is_initialized() else 0):
            if reserved := cuda.memory_reserved(index):
                limit = cuda.get_device_properties(index).total_memory
                found[f"cuda:{index}"] = Usage(cuda.memory_allocated(index), limit, reserved)
        if self._has_used_mps():
            mps = self.library.mps
            found["mps:0"] = Usage(
                mps.current_allocated_memory(),
                mps.recommended_max_memory(),
                mps.driver_allocated_memory(),
            )
        return found

    def release_cache(self) -> None:
        if self.library.cuda.is_initialized():
            self.library.cuda.empty_cache()
        if self._has_used_mps():
            self.library.mps.empty_cache()

    def _has_used_mps(self) -> bool:
        """MPS cannot be asked whether it has started, so a tensor on it has to show that."""
        return "_tensors" in vars(self) and "mps:0" in self._tensors.device_names.values()

    def _edges(self, arrays: list[Any]) -> list[tuple[str, object]]:
        tensors = self._tensors
        edges: list[tuple[str, object]] = []
        with tensors.without_hooks():
            for array, is_tensor in zip(arrays, tensors.are_tensors(arrays), strict=True):
                if is_tensor:
                    tensors.add_edges(array, edges)
                elif not self.is_part(type(array)):
                    edges += torch_graph.edges(array)
        return edges

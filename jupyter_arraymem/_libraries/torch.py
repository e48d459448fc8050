"""PyTorch: tensors, their storages, and the autograd graphs that keep activations alive.

C++ holds references that Python cannot see. Tensors and storages say how many they have, so they
take part in the proof that `free` frees them. Graph nodes show only their Python references.
"""

from collections.abc import Callable, Hashable, Iterable
from itertools import groupby
from typing import Any

from .._heap import static
from .._model.block import Allocation, Usage
from .._model.lazy import lazy
from . import torch_graph
from .adapter import Adapter, Reading
from .torch_tensors import Edge, Tensors

_Reader = Callable[[slice], Iterable[Any]]


class TorchAdapter(Adapter):
    name = "torch"
    module = "torch"
    counts_natively = True

    @lazy
    def _tensors(self) -> Tensors:
        return Tensors(self.library)

    def handles(self, cls: type) -> bool:
        is_tensor = static.derives(cls, self._tensors.tensor_class)
        return is_tensor or self.is_part(cls) or torch_graph.is_node(cls)

    def is_part(self, cls: type) -> bool:
        return static.derives(cls, self._tensors.storage_class)

    def allocations(self, array: Any) -> Iterable[Allocation]:
        return next(iter(self.allocations_of([array])))

    def allocations_of(self, arrays: list[Any]) -> Iterable[Iterable[Allocation]]:
        tensors = self._tensors
        return self._by_class(
            arrays,
            lambda run: tensors.allocations(arrays[run]),
            lambda run: map(tensors.bare_allocations, arrays[run]),
            lambda run: [()] * len(arrays[run]),
        )

    def hidden_edges(self, array: Any) -> Iterable[tuple[str, object]]:
        return [(step, child) for _, step, child in self._edges([array])]

    def references(self, array: Any, python_references: int) -> int | None:
        return next(iter(self._references_of([array], [python_references])))

    def _keys_of(self, arrays: list[Any]) -> list[Hashable]:
        def unknown(run: slice) -> list[None]:
            return [None] * len(arrays[run])

        return self._by_class(arrays, lambda run: self._tensors.keys(arrays[run]), unknown, unknown)

    def _referents_of(self, arrays: list[Any]) -> Iterable[tuple[Any, list[object]]]:
        return [(array, [child]) for array, _, child in self._edges(arrays)]

    def _references_of(self, arrays: list[Any], counts: list[int]) -> Iterable[int | None]:
        tensors = self._tensors
        return self._by_class(
            arrays,
            lambda run: tensors.tensor_references(arrays[run], counts[run]),
            lambda run: tensors.storage_references(arrays[run], counts[run]),
            lambda run: [None] * len(arrays[run]),
        )

    def _reading(self, in_time: Callable[[], bool], hold_all: bool) -> Reading:
        storages: list[Any] = []
        classes = static.subclasses(self._tensors.storage_class)
        return Reading(classes, storages, self._tensors.sort_storages(storages))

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

    def _edges(self, arrays: list[Any]) -> list[Edge]:
        return self._by_class(
            arrays,
            lambda run: self._tensors.edges(arrays[run]),
            lambda _: (),
            lambda run: [(node, *edge) for node in arrays[run] for edge in torch_graph.edges(node)],
        )

    def _by_class(
        self, arrays: list[Any], of_tensors: _Reader, of_storages: _Reader, of_nodes: _Reader
    ) -> list[Any]:
        """Read each run of objects of one class in the way for its kind."""
        found: list[Any] = []
        start = 0
        with self._tensors.without_hooks():
            for _, same in groupby(map(id, map(type, arrays))):
                cls, run = type(arrays[start]), slice(start, start := start + len(list(same)))
                if static.derives(cls, self._tensors.tensor_class):
                    found += of_tensors(run)
                else:
                    found += of_storages(run) if self.is_part(cls) else of_nodes(run)
        return found

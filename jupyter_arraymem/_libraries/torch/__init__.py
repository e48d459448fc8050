"""PyTorch's memory is in tensors, their storages, and the graphs that keep activations alive.

C++ holds references that Python cannot see. Tensors and storages say how many they have, so they
take part in the proof that `free` frees them. Graph nodes show only their Python references.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from itertools import groupby
from typing import Any

from ..._heap import static
from ..._model.basics import lazy
from ..._model.block import Allocation, FreeMemory, Level, Levels, Usage
from ..._model.outcomes import IT
from ..._model.parts import Role
from ..._model.tally import Tally
from ..._process.memory import WORD
from ..adapter import Autograd, Remedies
from ..container import own_attributes
from ..edits import Rewrite, no_copy, view_copy
from ..expression import Expression
from ..fields import Extent, Views
from ..internal_parts import BlindSpots, BulkRead, BulkReader, DeviceAllocator, ErrorWords
from ..profiling import Profiler
from ..values import Reading, Values
from . import graph, loaders, modules
from .devices import Devices, may_have_pinned
from .forecaster import TorchForecaster
from .recorder import Recorder
from .tensors import TensorEdge, Tensors
from .values import TensorValues

_Reader = Callable[[slice], Iterable[Any]]


class TorchAdapter(
    BulkReader, DeviceAllocator, Views, Reading, Autograd, Remedies, BlindSpots, Profiler
):
    """This adapter reads tensors, storages and autograd nodes, and the allocator of each device."""

    name = "torch"
    module = "torch"
    counts_natively = True
    containers = modules.CONTAINERS | loaders.CONTAINERS
    error_words = ErrorWords(
        {
            "cpu": r"DefaultCPUAllocator: (?:can't|not enough)",
            "cuda": r"Allocation on device \d+ would exceed allowed",
            "mps": r"MPS backend out of memory|Invalid buffer size: [\d.]+ [KMGT]i?B",
        },
        signature="DefaultCPUAllocator",
    )

    @lazy
    def _tensors(self) -> Tensors:
        return Tensors(self.library)

    @lazy
    def _devices(self) -> Devices:
        return Devices(self.library)

    def handles(self, cls: type) -> bool:
        is_tensor = static.derives(cls, self._tensors.tensor_class)
        return is_tensor or self.is_part(cls) or graph.is_node(cls)

    def is_part(self, cls: type) -> bool:
        return static.derives(cls, self._tensors.storage_class)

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

    def meet(self, arrays: list[Any]) -> None:
        tensors = self._tensors
        if tensors.reading_changes_counts:
            self._by_class(
                arrays,
                lambda run: tensors.note_uses(arrays[run], tensors.tensor_uses),
                lambda run: tensors.note_uses(arrays[run], tensors.storage_uses),
                lambda _: (),
            )

    def keys_of(self, arrays: list[Any]) -> list[Hashable]:
        def unknown(run: slice) -> list[None]:
            return [None] * len(arrays[run])

        return self._by_class(arrays, lambda run: self._tensors.keys(arrays[run]), unknown, unknown)

    def referents_of(self, arrays: list[Any]) -> Iterable[tuple[Any, list[object]]]:
        return [(array, [child]) for array, _, child in self._edges(arrays)]

    def references_of(self, arrays: list[Any], counts: list[int]) -> Iterable[int | None]:
        tensors = self._tensors
        return self._by_class(
            arrays,
            lambda run: tensors.references(arrays[run], counts[run], of_storages=False),
            lambda run: tensors.references(arrays[run], counts[run], of_storages=True),
            lambda run: [None] * len(arrays[run]),
        )

    def roles(self, arrays: list[Any]) -> Iterator[tuple[Any, Role, bool]]:
        cls, parameter = self._tensors.tensor_class, self.library.nn.Parameter
        tensors = [array for array in arrays if static.is_a(array, cls)]
        edges = self._edges(tensors)
        computed = {id(tensor) for tensor, step, _ in edges if step == ".grad_fn"}
        with self._tensors.without_hooks():
            are_trained = list(map(cls.requires_grad.__get__, tensors))
        for tensor, is_trained in zip(tensors, are_trained, strict=True):
            if id(tensor) in computed:
                yield tensor, "activations", False
            elif is_trained or static.is_a(tensor, parameter):
                yield tensor, "weights", not is_trained
        yield from ((held, "gradients", False) for _, step, held in edges if step == ".grad")

    def extents(self, array: Any) -> Iterator[Extent]:
        with self._tensors.without_hooks():
            shown = self._tensors.window(array) if self._is_dense(array) else None
        if shown and shown.nbytes:
            yield Extent(shown.address, min(shown.nbytes, len(shown.bounds)))

    def partial_views(self, arrays: list[Any]) -> list[Any]:
        with self._tensors.without_hooks():
            dense = filter(self._is_dense, arrays)
            return [each for each in dense if each.nbytes < each.untyped_storage().nbytes()]

    def values(self, array: Any, shared: dict[str, Any]) -> list[Values] | None:
        """A gradient goes with its tensor. A graph would too, and cannot be compared."""
        edges = dict(self.hidden_edges(array))
        with self._tensors.without_hooks():
            if not self._is_dense(array) or ".grad_fn" in edges or array.element_size() > WORD:
                return None
            if array.is_meta or array.is_quantized or array.is_conj() or array.is_neg():
                return None
            own: list[Values] = [TensorValues(self.library, self._tensors, array)]
        gradient = self.values(edges[".grad"], shared) if ".grad" in edges else []
        return None if gradient is None else own + gradient

    def cast(self, array: Any, dtype: str) -> Rewrite | None:
        with self._tensors.without_hooks():
            is_a_weight = array.requires_grad or type(array) is not self.library.Tensor
            if is_a_weight or own_attributes(array) or self.partial_views([array]):
                return None
            if array.is_cpu and array.is_shared():
                return None
        needs = "indices and class labels have to be cast back" if "int" in dtype else ""
        return Rewrite("dtype", needs, f".to(<module torch>.{dtype})")

    def _is_dense(self, array: Any) -> bool:
        """Tells whether it is a plain tensor with a storage. Call it within `without_hooks`."""
        torch = self.library
        is_plain = type(array) is torch.Tensor or type(array) is torch.nn.Parameter
        return (
            is_plain
            and torch._C._has_storage(array)
            and array.layout is torch.strided
            and not array.is_nested
        )

    def attachments(self) -> Mapping[str, str]:
        return {".grad": ""}

    def rewrites(self, array: Any) -> Iterator[Rewrite]:
        if type(array) is not self.library.Tensor and type(array) is not self.library.nn.Parameter:
            return
        edges, carried = dict(self.hidden_edges(array)), own_attributes(array)
        if (gradient := edges.get(".grad")) is not None:
            carried[".grad"] = gradient
            lost = f"the gradients of {IT}"
            yield Rewrite("gradients", lost, "", ".grad = None", [(array, gradient)])
        assigned, kept = [(step, "") for step in carried], list(carried.values())
        for change in self._new_tensors(array, edges):
            yield change._replace(carried=assigned, keeps=kept)

    def _new_tensors(self, array: Any, edges: dict[str, object]) -> Iterator[Rewrite]:
        """Yields rewrites to a tensor with the same values. The one that frees more is later."""
        with self._tensors.without_hooks():
            if array.layout is not self.library.strided or array.is_nested:
                return
            is_a_weight = array.requires_grad or type(array) is not self.library.Tensor
            storage, copy = array.untyped_storage(), None
            if 2 * array.nbytes < storage.nbytes():
                copy = view_copy(".clone()", [self._tensors.window(array)])
                if array.is_cpu and storage.is_shared():
                    copy = no_copy("other processes may share its memory")
        if (node := edges.get(".grad_fn")) is not None:
            # A view cannot be detached in place.
            in_place = "" if "._base" in edges else ".detach_()"
            lost = f"the autograd graphs of {IT}"
            yield (detach := Rewrite("detach", lost, ".detach()", in_place, [(array, node)]))
            if copy and not copy.obstacle:
                yield detach._replace(suffix=".detach().clone()", in_place="", windows=copy.windows)
        elif copy and is_a_weight:
            yield no_copy("it is a weight, and its optimizer would go on with the old one")
        elif copy:
            yield copy

    def is_autograd_node(self, cls: type) -> bool:
        return graph.is_node(cls)

    def is_opaque(self, cls: type) -> bool:
        return cls is self.library._C.ScriptModule

    def unmeasured(self, arrays: list[Any]) -> str | None:
        is_shown = graph.shows_saved_tensors(self.library)
        if is_shown or not any(map(graph.saves_tensors, static.classes_of(arrays))):
            return None
        return (
            f"PyTorch {self.library.__version__} hides what autograd graphs have saved, so "
            "activations are not measured: a tensor with a grad_fn may hold, and free, far more "
            "than is shown, and its inputs may read as native. PyTorch 2.10 shows them."
        )

    def begin_capture(self, in_time: Callable[[], bool], hold_all: bool) -> BulkRead:
        storages: list[Any] = []
        classes = static.subclasses(self._tensors.storage_class)
        return BulkRead(classes, storages, self._tensors.sort_storages(storages))

    def usage(self) -> dict[str, Usage]:
        levels = self.levels() or {}
        return {device: level.usage for device, level in levels.items() if level.usage.reserved}

    def levels(self) -> Levels | None:
        found = self._devices.levels()
        if found is not None and self._has_used_mps():  # None of these takes a lock.
            mps = self.library.mps
            in_use, limit = mps.current_allocated_memory(), mps.recommended_max_memory()
            found["mps:0"] = Level(Usage(in_use, limit, mps.driver_allocated_memory()))
        return found

    def free_memory(self, device: str) -> FreeMemory | None:
        return self._devices.free(device)

    def release_cache(self) -> None:
        backends = self._devices.started()
        for backend in backends.values():
            backend.empty_cache()
        if backends or may_have_pinned(self.library):
            # The public call for pinned memory does nothing until PyTorch has used a device itself.
            for_cuda = getattr(self.library._C, "_host_emptyCache", None)
            for_any = getattr(vars(self.library).get("accelerator"), "empty_host_cache", None)
            for release in filter(None, (for_cuda, for_any)):
                release()
        if self._has_used_mps():
            self.library.mps.empty_cache()

    def recording(self, tally: Tally) -> AbstractContextManager[object]:
        return Recorder(tally, self.library).recording()

    def forecaster(self, call: Expression, reached: Sequence[object]) -> TorchForecaster:
        return TorchForecaster(call, self.library)

    def rewinders(self, reached: Iterable[object]) -> Iterator[Callable[[], object]]:
        torch = self.library
        own: list[Any] = [each for each in reached if type(each) is torch.Generator]
        for backend in self._devices.started().values():
            own += getattr(backend, "default_generators", ())
        for generator in (torch.default_generator, *own):
            yield partial(generator.set_state, generator.get_state())

    def _has_used_mps(self) -> bool:
        """MPS cannot be asked whether it has started, so a tensor on it has to show that."""
        return "_tensors" in vars(self) and "mps:0" in self._tensors.device_names.values()

    def _edges(self, arrays: list[Any]) -> list[TensorEdge]:
        return self._by_class(
            arrays,
            lambda run: self._tensors.edges(arrays[run]),
            lambda _: (),
            lambda run: [(node, *edge) for node in arrays[run] for edge in graph.edges(node)],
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

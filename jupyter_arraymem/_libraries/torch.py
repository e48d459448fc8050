"""PyTorch: tensors, their storages, and the autograd graphs that keep activations alive.

C++ holds references that Python cannot see. Tensors and storages say how many they have, so they
take part in the proof that `free` frees them. Graph nodes do not.
"""

import math
import sys
import types
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

from .._heap import static
from .adapter import HOST, Adapter, Allocation, Usage

_SPARSE_PARTS = {
    "torch.sparse_coo": ("_values", "_indices"),
    "torch.sparse_csr": ("values", "crow_indices", "col_indices"),
    "torch.sparse_bsr": ("values", "crow_indices", "col_indices"),
    "torch.sparse_csc": ("values", "ccol_indices", "row_indices"),
    "torch.sparse_bsc": ("values", "ccol_indices", "row_indices"),
}


class TorchAdapter(Adapter):
    name = "torch"
    module = "torch"
    counts_natively = True

    def __init__(self) -> None:
        self._mps_started = False

    def handles(self, cls: type) -> bool:
        core = self.library._C
        if any(
            static.derives(cls, b) for b in (self._tensor, core.StorageBase, core._FunctionBase)
        ):
            return True
        # The nodes written in C++ share no base class.
        edges = static.class_attribute(cls, "next_functions")
        return type(edges) is types.GetSetDescriptorType

    def allocations(self, array: Any) -> Iterable[Allocation]:
        if static.is_a(array, self._tensor):
            with self._without_hooks():
                return [self._allocation(*part[1:]) for part in self._parts(array)]
        if static.is_a(array, self.library._C.StorageBase) and array.device.type != "meta":
            return [self._allocation(None, array, None)] if array.nbytes() else ()
        return ()

    def hidden_edges(self, array: Any) -> Iterable[tuple[str, object]]:
        if static.is_a(array, self._tensor):
            with self._without_hooks():
                return list(self._tensor_edges(array))
        if static.is_a(array, self.library._C.StorageBase):
            return ()
        return list(_node_edges(array))

    def references(self, array: Any, python_references: int) -> int | None:
        core = self.library._C
        if static.is_a(array, self._tensor):
            with core.DisableTorchFunction():
                owners = self._tensor._use_count(array) - 1
            return int(python_references + owners - bool(owners) * self._pins[0])
        if static.is_a(array, core.StorageBase):
            owners = core._storage_Use_Count(array._cdata) - 1
            return int(python_references + owners - bool(owners) * self._pins[1])
        return None

    def usage(self) -> dict[str, Usage]:
        cuda, found = self.library.cuda, {}
        # `mem_get_info` would start CUDA; these only read the allocator's counters.
        for index in range(cuda.device_count() if cuda.is_initialized() else 0):
            if reserved := cuda.memory_reserved(index):
                limit = cuda.get_device_properties(index).total_memory
                found[f"cuda:{index}"] = Usage(cuda.memory_allocated(index), limit, reserved)
        if self._mps_started:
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
        if self._mps_started:
            self.library.mps.empty_cache()

    @cached_property
    def _tensor(self) -> Any:
        """The C class. Its descriptors pass over whatever a subclass overrides."""
        return self.library.Tensor.__base__

    @cached_property
    def _pins(self) -> tuple[int, int]:
        """What having a C++ owner adds to a tensor's and to a storage's Python reference count."""
        with self._without_hooks():
            tensor = self.library.empty(1, device="cpu")
            alone = sys.getrefcount(tensor)
            view = tensor.view(1)
            tensor_pin = sys.getrefcount(tensor) - alone
            storage = tensor.untyped_storage()
        owned = sys.getrefcount(storage)
        del tensor, view
        return tensor_pin, owned - sys.getrefcount(storage)

    @contextmanager
    def _without_hooks(self) -> Iterator[None]:
        core = self.library._C
        with core.DisableTorchFunction(), core._DisableTorchDispatch():
            yield

    def _field(self, tensor: Any, name: str) -> Any:
        return getattr(self._tensor, name).__get__(tensor)

    def _parts(self, tensor: Any) -> Iterator[tuple[str, Any, Any, int]]:
        """The dense tensors behind `tensor` that have memory: step, tensor, storage, address."""
        parts = [("", tensor)]
        if methods := _SPARSE_PARTS.get(str(self._field(tensor, "layout"))):
            detached = self._tensor.detach(tensor)
            parts = [(f".{name}()", getattr(self._tensor, name)(detached)) for name in methods]
        for step, part in parts:
            # Raises for mkldnn, batched and wrapper tensors, which have no memory that we can see.
            with suppress(RuntimeError):
                storage = self._tensor.untyped_storage(part)
                is_real = storage.device.type != "meta" and storage.nbytes()
                # Unlike `data_ptr`, this leaves copy-on-write tensors sharing.
                if is_real and (address := self.library._C._data_address(part)):
                    yield step, part, storage, address

    def _allocation(self, tensor: Any, storage: Any, address: int | None) -> Allocation:
        nbytes, device = storage.nbytes(), storage.device
        shape, dtype, fit = (nbytes,), "uint8", -1.0
        if tensor is not None:
            kind = self._field(tensor, "dtype")
            dtype, shape = str(kind).removeprefix("torch."), (nbytes // kind.itemsize,)
            with suppress(RuntimeError):  # A nested tensor has no one shape.
                shape = tuple(self._field(tensor, "shape"))
            shown = math.prod(shape) * kind.itemsize
            fit = min(shown, nbytes) / max(shown, nbytes) + self._is_base(tensor)
        self._mps_started |= device.type == "mps"
        resizable = storage.resizable()
        return Allocation(
            # A weak reference to the tensor would make `swap_tensors` raise; to its storage, not.
            (weakref.ref(storage), nbytes),
            self._device_name(device, tensor),
            address,
            nbytes,
            shape,
            dtype,
            "owned" if resizable else "unsure",
            fit,
            holds_lender=not resizable,
        )

    def _is_base(self, tensor: Any) -> float:
        """Breaks the tie between a tensor and its reshaped or transposed view."""
        return 1e-9 * (self._field(tensor, "_base") is None)

    def _device_name(self, device: Any, tensor: Any) -> str:
        if device.type != "cpu":
            return f"{device.type}:{device.index or 0}"
        started = tensor is not None and self.library.cuda.is_initialized()
        return f"{HOST}/pinned_host" if started and self._tensor.is_pinned(tensor) else HOST

    def _tensor_edges(self, tensor: Any) -> Iterator[tuple[str, object]]:
        for step, _, storage, _ in self._parts(tensor):
            yield f"{step}.untyped_storage()", storage
        names = ["_base", "grad_fn"]
        if self._field(tensor, "is_leaf") or self._field(tensor, "retains_grad"):
            names.append("grad")  # Reading it of any other tensor warns.
        for name in names:
            with suppress(RuntimeError):  # A view's `grad_fn` may be invalid by now.
                if (child := self._field(tensor, name)) is not None:
                    yield f".{name}", child


def _node_edges(node: Any) -> Iterator[tuple[str, object]]:
    # The class that is written in C, so that no override in a custom function's context runs.
    cls = next(c for c in static.bases(type(node)) if "next_functions" in static.class_dict(c))
    for name, descriptor in static.class_dict(cls).items():
        # Reading `_saved_*` instead would run checkpointed code again.
        if name in ("variable", "next_functions") or name.startswith("_raw_saved_"):
            with suppress(RuntimeError):  # Freed by `backward`.
                yield from _field_edges(name, descriptor.__get__(node))


def _field_edges(name: str, value: Any) -> Iterator[tuple[str, object]]:
    edges: list[tuple[str, object]] = []
    if name == "variable":
        edges.append((".variable", value))
    elif name == "next_functions":
        edges += [(f".next_functions[{i}][0]", node) for i, (node, _) in enumerate(value)]
    else:
        many = type(value) is tuple
        for index, saved in enumerate(value if many else [value]):
            step = f".{name}[{index}]" if many else f".{name}"
            edges += [(f"{step}.{f}", getattr(saved, f, None)) for f in ("data", "unpack_hook")]
    return ((step, child) for step, child in edges if child is not None)

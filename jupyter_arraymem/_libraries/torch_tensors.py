"""Reads tensors and storages through PyTorch's C classes, past whatever a subclass overrides."""

import math
import sys
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from .._heap import static
from .adapter import HOST, Allocation

_SPARSE_PARTS = {
    "sparse_coo": ("_values", "_indices"),
    "sparse_csr": ("values", "crow_indices", "col_indices"),
    "sparse_bsr": ("values", "crow_indices", "col_indices"),
    "sparse_csc": ("values", "ccol_indices", "row_indices"),
    "sparse_bsc": ("values", "ccol_indices", "row_indices"),
}
_IS_A_VIEW = 1e-9
"""Breaks the tie between a tensor and its reshaped or transposed view."""


class Tensors:
    """The methods on one tensor are called within `without_hooks`."""

    def __init__(self, torch: Any) -> None:
        self._torch = torch
        self.tensor_class = tensor = torch.Tensor.__base__
        self.storage_class = torch._C.StorageBase
        self.device_names: dict[Any, str] = {}
        self._dtypes: dict[Any, tuple[str, int]] = {}
        self._sparse_parts = {getattr(torch, name): parts for name, parts in _SPARSE_PARTS.items()}
        # Looked up once: a report calls each for every tensor.
        self._layout, self._dtype = tensor.layout.__get__, tensor.dtype.__get__
        self._shape, self._base = tensor.shape.__get__, tensor._base.__get__
        self._grad, self._grad_fn = tensor.grad.__get__, tensor.grad_fn.__get__
        self._storage, self._use_count = tensor.untyped_storage, tensor._use_count
        self._storage_use_count = torch._C._storage_Use_Count
        # Unlike `data_ptr`, this leaves copy-on-write tensors sharing.
        self._address = torch._C._data_address
        self._tensor_pin, self._storage_pin = self._measure_pins()

    @contextmanager
    def without_hooks(self) -> Iterator[None]:
        self._cuda_started = self._torch.cuda.is_initialized()  # `is_pinned` may start it.
        with self._torch._C.DisableTorchFunction(), self._torch._C._DisableTorchDispatch():
            yield

    def are_tensors(self, values: list[Any]) -> Iterable[bool]:
        return map(vars(type)["__subclasscheck__"].__get__(self.tensor_class), map(type, values))

    def owners(self, tensor: Any) -> int:
        """How many C++ objects hold it."""
        return int(self._use_count(tensor)) - 1

    def references(self, value: Any, python_references: int) -> int | None:
        if static.is_a(value, self.tensor_class):
            with self._torch._C.DisableTorchFunction():
                owners, pin = self.owners(value), self._tensor_pin
        elif static.is_a(value, self.storage_class):
            owners, pin = self._storage_use_count(value._cdata) - 1, self._storage_pin
        else:
            return None
        return python_references + owners - bool(owners) * pin

    def allocations(self, tensor: Any) -> list[Allocation]:
        if self._layout(tensor) in self._sparse_parts:
            return [found for _, part in self._parts(tensor) for found in self.allocations(part)]
        try:
            storage = self._storage(tensor)
            nbytes, device = storage.nbytes(), self._device_name(storage.device)
            # Meta, fake and wrapper tensors claim bytes that they do not hold.
            address = nbytes and device != "meta:0" and self._address(tensor)
        except RuntimeError:  # mkldnn and batched tensors have no storage to show.
            return []
        if not address:
            return []
        dtype = self._dtype(tensor)
        if dtype not in self._dtypes:
            self._dtypes[dtype] = str(dtype).removeprefix("torch."), dtype.itemsize
        name, itemsize = self._dtypes[dtype]
        try:
            shape = tuple(self._shape(tensor))
        except RuntimeError:  # A nested tensor has no one shape.
            shape = (nbytes // itemsize,)
        shown = math.prod(shape) * itemsize
        fit = shown / nbytes if shown <= nbytes else nbytes / shown
        if self._base(tensor) is not None:
            fit -= _IS_A_VIEW
        if device == HOST and self._cuda_started and self.tensor_class.is_pinned(tensor):
            device = f"{HOST}/pinned_host"
        if storage.resizable():
            # A weak reference to the tensor would make `swap_tensors` raise; to its storage, not.
            key = weakref.ref(storage), nbytes
            return [Allocation(key, device, address, nbytes, shape, name, "owned", fit)]
        return [self._foreign(storage, device, address, shape, name, fit)]

    def bare_allocations(self, value: Any) -> list[Allocation]:
        """A storage's address cannot be read safely. Any tensor on it supplies that."""
        if not static.is_a(value, self.storage_class) or not value.nbytes():
            return []
        device = self._device_name(value.device)
        found = self._foreign(value, device, None, (value.nbytes(),), "uint8", -1.0)
        return [found._replace(holds_lender=not value.resizable())] * (device != "meta:0")

    def add_edges(self, tensor: Any, edges: list[tuple[str, object]]) -> None:
        is_sparse = self._layout(tensor) in self._sparse_parts
        for step, part in self._parts(tensor) if is_sparse else [("", tensor)]:
            if (storage := self._shared_storage(part)) is not None:
                edges.append((f"{step}.untyped_storage()", storage))
        if (base := self._base(tensor)) is not None:
            edges.append(("._base", base))
        try:
            node = self._grad_fn(tensor)
        except RuntimeError:  # A view's may be invalid by now.
            return
        if node is not None:
            edges.append((".grad_fn", node))
        # Reading it of any other tensor warns.
        has_grad = node is None or self.tensor_class.retains_grad.__get__(tensor)
        if has_grad and (grad := self._grad(tensor)) is not None:
            edges.append((".grad", grad))

    def _shared_storage(self, tensor: Any) -> Any:
        """None if it is this tensor's alone, and so needs no counting of its own."""
        try:
            storage = self._storage(tensor)
        except RuntimeError:
            return None
        alone = object()
        is_private = (
            self._storage_use_count(storage._cdata) == 2  # The tensor and the Python object.
            and sys.getrefcount(storage) - self._storage_pin == sys.getrefcount(alone)
        )
        return None if is_private else storage

    def _parts(self, sparse: Any) -> list[tuple[str, Any]]:
        detached = self.tensor_class.detach(sparse)
        methods = self._sparse_parts[self._layout(sparse)]
        return [(f".{name}()", getattr(self.tensor_class, name)(detached)) for name in methods]

    def _foreign(
        self,
        storage: Any,
        device: str,
        address: int | None,
        shape: tuple[int, ...],
        dtype: str,
        fit: float,
    ) -> Allocation:
        """A storage that cannot be resized is another library's memory, or lent to one."""
        nbytes = storage.nbytes()
        key = weakref.ref(storage), nbytes
        return Allocation(key, device, address, nbytes, shape, dtype, "unsure", fit, True)

    def _device_name(self, device: Any) -> str:
        if device not in self.device_names:
            name = f"{device.type}:{device.index or 0}"
            self.device_names[device] = HOST if device.type == "cpu" else name
        return self.device_names[device]

    def _measure_pins(self) -> tuple[int, int]:
        """What having a C++ owner adds to a tensor's and to a storage's Python reference count."""
        with self.without_hooks():
            tensor = self._torch.empty(1, device="cpu")
            alone = sys.getrefcount(tensor)
            view = tensor.view(1)
            tensor_pin = sys.getrefcount(tensor) - alone
            storage = tensor.untyped_storage()
        owned = sys.getrefcount(storage)
        del tensor, view
        return tensor_pin, owned - sys.getrefcount(storage)

"""This module reads tensors and storages through their C classes, past any subclass.

A model has thousands of tensors, so each field is read for a whole list of them at once.
"""

import math
import sys
import weakref
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import compress, repeat
from operator import is_, is_not, itemgetter, not_, setitem
from typing import Any

from ..._heap.atomic import LISTED, Action, later, once_no_thread_sets
from ..._model.block import HOST, Allocation
from ..edits import Window
from .devices import may_have_pinned

_SPARSE_PARTS = {
    "sparse_coo": ("_values", "_indices"),
    "sparse_csr": ("values", "crow_indices", "col_indices"),
    "sparse_bsr": ("values", "crow_indices", "col_indices"),
    "sparse_csc": ("values", "ccol_indices", "row_indices"),
    "sparse_bsc": ("values", "ccol_indices", "row_indices"),
}
_WITH_ADDRESSES = ("cpu:", "cuda:", "xpu:")
"""Elsewhere a pointer may be a handle: on MPS it is that of a small `MTLBuffer` object."""
_ROOM_FOR_A_HANDLE = 2**40
_IS_A_VIEW = 1e-9
"""Breaks the tie between a tensor and its reshaped or transposed view."""
_ONE_OWNER = 2
"""A storage's use count with one tensor on it: the Python object counts too."""
_WITH_SAFE_GRAD = partial(once_no_thread_sets, "grad")
"""`p.grad = None` lets other threads run while `p` still points to the gradient that it frees."""

TensorEdge = tuple[Any, str, object]
"""A tensor, a step, and where it leads."""


class Tensors:
    """This reads many tensors at once. Its methods are called within `without_hooks`."""

    def __init__(self, torch: Any) -> None:
        self._torch = torch
        self.tensor_class = torch.Tensor.__base__
        self.storage_class = torch._C.StorageBase
        self.device_names: dict[Any, str] = {}
        self._handles: dict[int, int] = {}
        self._only_in_cpp: set[int] = set()
        """The addresses of the current capture's storages that no Python object holds."""
        self._sparse_parts = {getattr(torch, name): parts for name, parts in _SPARSE_PARTS.items()}
        # Unlike `data_ptr`, this leaves copy-on-write tensors sharing.
        self._address = torch._C._data_address
        self._storage_use_count = torch._C._storage_Use_Count
        self._tensor_pin, self._storage_pin = self._measure_pins()
        self.reading_changes_counts = not self._storage_pin
        """Before 2.10, an object that only C++ holds is no use of its own, until it is fetched."""
        self._uses_when_met: dict[int, int] = {}

    @contextmanager
    def without_hooks(self) -> Iterator[None]:
        with self._torch._C.DisableTorchFunction(), self._torch._C._DisableTorchDispatch():
            yield

    def allocations(self, tensors: list[Any]) -> list[list[Allocation]]:
        storages = _each(self.tensor_class.untyped_storage, tensors)
        if not any(map(is_, storages, repeat(None))):
            return self._dense_allocations(tensors, storages)
        # Sparse tensors have parts. mkldnn and batched ones have no storage to show.
        return [
            self._dense_allocations([tensor], [storage])[0]
            if storage is not None
            else [found for _, part in self._parts(tensor) for found in self.allocations([part])[0]]
            for tensor, storage in zip(tensors, storages, strict=True)
        ]

    def keys(self, tensors: list[Any]) -> list[Hashable]:
        storages = _each(self.tensor_class.untyped_storage, tensors)
        if any(map(is_, storages, repeat(None))) or not all(found := _each(self._address, tensors)):
            return [None] * len(tensors)
        keys = list(_keys(storages, map(self.storage_class.nbytes, storages), found))
        are_own = list(map(self.storage_class.resizable, storages))
        if all(are_own):
            return keys
        return [key if is_own else None for key, is_own in zip(keys, are_own, strict=True)]

    def bare_allocations(self, storage: Any) -> list[Allocation]:
        """Any tensor on the storage describes it better, and has the same key."""
        kind = self.storage_class
        nbytes, device = kind.nbytes(storage), kind.device.__get__(storage)
        # What only C++ holds is its tensors', or is a mapped checkpoint that they are slices of.
        if not nbytes or device.type == "meta" or id(storage) in self._only_in_cpp:
            return []
        # The storage's own `data_ptr` would end its copy-on-write sharing.
        window = self._torch.empty(0, dtype=self._torch.uint8, device=device)
        address = self._address(window.set_(storage))
        [key], name = _keys([storage], [nbytes], [address]), self._device_name(device)
        address, is_lent = self._place(name, address), not kind.resizable(storage)
        return [Allocation(key, name, address, nbytes, (nbytes,), "uint8", "unsure", -1.0, is_lent)]

    def edges(self, tensors: list[Any]) -> list[TensorEdge]:
        found = self._shared_storages(tensors)
        nodes = _each(self._getter("grad_fn"), tensors)  # A view's may be invalid by now.
        # Reading the gradient of any other tensor warns.
        are_leaves = _each(self._getter("is_leaf"), tensors)
        with_grad = list(compress(tensors, are_leaves))
        with_grad += filter(self._getter("retains_grad"), compress(tensors, map(not_, are_leaves)))
        for step, holders, ends in (
            ("._base", tensors, _each(self._getter("_base"), tensors)),
            (".grad_fn", tensors, nodes),
            (".grad", with_grad, _each(self._getter("grad"), with_grad, _WITH_SAFE_GRAD)),
        ):
            found += compress(zip(holders, repeat(step), ends), map(is_not, ends, repeat(None)))
        return found

    def window(self, tensor: Any) -> Window:
        """Describes the memory that a plain, strided tensor shows."""
        size = tensor.element_size()
        address = self._address(tensor) + tensor.storage_offset() * size
        strides = tuple(stride * size for stride in tensor.stride())
        return Window(tensor, address, tuple(tensor.shape), strides, size)

    def tensor_uses(self, tensors: list[Any]) -> Iterator[int]:
        return map(self.tensor_class._use_count, tensors)

    def storage_uses(self, storages: list[Any]) -> Iterator[int]:
        return map(self._storage_use_count, map(self.storage_class._cdata.__get__, storages))

    def note_uses(self, arrays: list[Any], read: Callable[[list[Any]], Iterator[int]]) -> tuple[()]:
        self._uses_when_met.update(zip(map(id, arrays), read(arrays), strict=True))
        return ()

    def references(self, arrays: list[Any], counts: list[int], *, of_storages: bool) -> list[int]:
        """The Python object is one use. Each other is a C++ owner, and together they add a pin."""
        pin = self._storage_pin if of_storages else self._tensor_pin
        if self.reading_changes_counts:
            uses: Iterable[int] = map(self._uses_when_met.__getitem__, map(id, arrays))
        else:
            uses = self.storage_uses(arrays) if of_storages else self.tensor_uses(arrays)
        return [n if use == 1 else n + use - 1 - pin for n, use in zip(counts, uses, strict=True)]

    def sort_storages(self, storages: list[Any]) -> list[Action]:
        """A storage that is one tensor's alone needs no counting, and must not look held by us."""
        self._only_in_cpp.clear()
        self._uses_when_met.clear()
        counts = later(map, sys.getrefcount, storages)
        handles = later(map, self.storage_class._cdata.__get__, storages)
        have_owners = later(map, _ONE_OWNER.__le__, later(map, self._storage_use_count, handles))
        holders = later(zip, have_owners, counts)
        are_unnamed = later(map, (True, LISTED + self._storage_pin).__eq__, holders)
        shared = later(compress, storages, self._are_shared(storages))
        return [
            later(setitem, storages, slice(None), shared),
            later(self._only_in_cpp.update, later(compress, later(map, id, storages), are_unnamed)),
        ]

    def _are_shared(self, storages: list[Any]) -> Action:
        handles = later(map, self.storage_class._cdata.__get__, storages)
        uses = later(map, self._storage_use_count, handles)
        holders = later(zip, uses, later(map, sys.getrefcount, storages))
        return later(list, later(map, (_ONE_OWNER, LISTED + self._storage_pin).__ne__, holders))

    def _shared_storages(self, tensors: list[Any]) -> list[TensorEdge]:
        storages = _each(self.tensor_class.untyped_storage, tensors)
        steps = [".untyped_storage()"] * len(tensors)
        if any(are_missing := list(map(is_, storages, repeat(None)))):
            parts = [(t, *part) for t in compress(tensors, are_missing) for part in self._parts(t)]
            tensors = tensors + list(map(itemgetter(0), parts))
            steps += [step + steps[0] for _, step, _ in parts]
            storages += map(self.tensor_class.untyped_storage, map(itemgetter(2), parts))
            del parts  # They own the storages too.
            are_there = list(map(is_not, storages, repeat(None)))
            for column in (tensors, steps, storages):
                column[:] = compress(column, are_there)
        are_shared = next(self._are_shared(storages))
        return list(compress(zip(tensors, steps, storages, strict=True), are_shared))

    def _dense_allocations(self, tensors: list[Any], storages: list[Any]) -> list[list[Allocation]]:
        kind, new = self.storage_class, tuple.__new__
        devices = list(map(kind.device.__get__, storages))
        name_of = {device: self._device_name(device) for device in set(devices)}
        names = list(map(name_of.__getitem__, devices))
        addresses = _each(self._address, tensors)
        # Meta, fake and wrapper tensors claim bytes that they do not hold, in symbolic shapes even.
        if "meta:0" in names or not all(addresses):
            are_real = [bool(a) and n != "meta:0" for a, n in zip(addresses, names, strict=True)]
            real = (list(compress(column, are_real)) for column in (tensors, storages))
            found = iter(self._dense_allocations(*real))
            return [next(found) if is_real else [] for is_real in are_real]
        sizes = list(map(kind.nbytes, storages))
        if HOST in names and may_have_pinned(self._torch):  # Or `is_pinned` would start CUDA.
            names = [
                f"{HOST}/pinned_host" if name == HOST and self.tensor_class.is_pinned(t) else name
                for name, t in zip(names, tensors, strict=True)
            ]
        are_views = map(is_not, map(self._getter("_base"), tensors), repeat(None))
        shapes = _each(self._getter("shape"), tensors)  # A nested tensor has no one shape.
        forms = map(_form_of, shapes, map(self._getter("dtype"), tensors), sizes, are_views)
        keys = _keys(storages, sizes, addresses)
        if not all(name.startswith(_WITH_ADDRESSES) for name in set(names)):
            addresses = list(map(self._place, names, addresses))
        # A storage that cannot be resized is another library's memory, or lent to one.
        are_own = map(kind.resizable, storages)
        return [
            [new(Allocation, (key, name, address, key[1], shape, dtype,
                              "owned" if is_own else "unsure", fit, not is_own, None, None, False,
                              (), ()))]
            if key[1] else []
            for key, name, address, (shape, dtype, fit), is_own
            in zip(keys, names, addresses, forms, are_own, strict=True)
        ]  # fmt: skip

    def _place(self, device: str, pointer: int) -> int:
        """A handle gets a stretch of its own, so that only storages with the same one overlap."""
        if device.startswith(_WITH_ADDRESSES):
            return pointer
        return self._handles.setdefault(pointer, len(self._handles) + 1) * _ROOM_FOR_A_HANDLE

    def _parts(self, tensor: Any) -> list[tuple[str, Any]]:
        if (methods := self._sparse_parts.get(self._getter("layout")(tensor))) is None:
            return []
        detached = self.tensor_class.detach(tensor)
        return [(f".{name}()", getattr(self.tensor_class, name)(detached)) for name in methods]

    def _getter(self, name: str) -> Callable[[Any], Any]:
        getter: Callable[[Any], Any] = getattr(self.tensor_class, name).__get__
        return getter

    def _device_name(self, device: Any) -> str:
        name = HOST if device.type == "cpu" else f"{device.type}:{device.index or 0}"
        return self.device_names.setdefault(device, name)

    def _measure_pins(self) -> tuple[int, int]:
        """What having a C++ owner adds to a tensor's and to a storage's Python reference count."""
        # In inference mode a view keeps no base.
        with self.without_hooks(), self._torch.inference_mode(False):
            tensor = self._torch.empty(1, device="cpu")
            alone = sys.getrefcount(tensor)
            view = tensor.view(1)
            tensor_pin = sys.getrefcount(tensor) - alone
            storage = tensor.untyped_storage()
        owned = sys.getrefcount(storage)
        del tensor, view
        return tensor_pin, owned - sys.getrefcount(storage)


def _each(
    read: Callable[[Any], Any],
    tensors: list[Any],
    through: Callable[[list[Any]], Iterator[Any]] = iter,
) -> list[Any]:
    """None for a tensor that has no such field."""
    try:
        return list(map(read, through(tensors)))
    except RuntimeError:
        return [None] if len(tensors) == 1 else [_each(read, [t], through)[0] for t in tensors]


def _keys(storages: list[Any], sizes: Iterable[int], addresses: list[int]) -> Iterator[Any]:
    # A weak reference to the tensor would make `swap_tensors` raise; to its storage, not.
    refs = list(map(weakref.ref, storages))
    # It keeps its first hash, and has none once another thread has dropped the storage.
    deque(map(hash, refs), maxlen=0)
    return zip(refs, sizes, addresses, strict=True)


@lru_cache(maxsize=1024)
def _form_of(shape: Any, dtype: Any, nbytes: int, is_view: bool) -> tuple[Any, str, float]:
    """The shape, the dtype's name, and how well they fit a storage of that size."""
    sizes = (nbytes // dtype.itemsize,) if shape is None else tuple(shape)
    shown = math.prod(sizes) * dtype.itemsize
    fit = min(shown, nbytes) / max(shown, nbytes, 1)
    return sizes, str(dtype).removeprefix("torch."), fit - _IS_A_VIEW if is_view else fit

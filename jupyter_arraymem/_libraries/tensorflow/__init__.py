"""TensorFlow's arrays are eager tensors. A variable's memory counts for its handle.

C++ counts the holders of each buffer, so those that we cannot see take part in the proof that
`free` frees it.
"""

import math
import sys
from collections.abc import Callable, Hashable, Iterable
from functools import cache
from typing import Any

from ..._heap import static
from ..._model.basics import grouped, lazy
from ..._model.block import HOST, Allocation, Level, Levels, Usage
from ..._model.sizes import SMALL
from ..._process.memory import Guarded
from ..container import Transparent
from ..internal_parts import ANY_ACCELERATOR, BlindSpots, BulkReader, DeviceAllocator, ErrorWords
from . import context
from .structs import RESOURCE, STRING, VARIANT, Contents, ReferenceCounts, Structs, Unread

_VIEW_BASE = "tensorflow_wrapper"
_COUNTLESS = 2**20
"""More references than anything that we see could explain."""
_HIDING = {
    *("DatasetV2", "IteratorBase", "Iterator", "Optional", "GradientTape", "ForwardAccumulator"),
    *("Graph", "Function", "ConcreteFunction", "BaseSession", "CapturableResource", "QueueBase"),
}
_WARNINGS = {
    Unread.PENDING: "Some TensorFlow tensors are still being computed, and are not counted.",
    Unread.ELSEWHERE: "TensorFlow's remote, packed and DTensor tensors are not counted.",
    Unread.UNKNOWN_LAYOUT: (
        "This build of TensorFlow hides who shares a tensor's memory. So its tensors count by "
        "their shapes, some perhaps twice, and read as native: nothing is promised of them."
    ),
}


class TensorflowAdapter(BulkReader, DeviceAllocator, BlindSpots):
    """This adapter reads eager tensors and variables from their C++ structures."""

    name = "tensorflow"
    module = "tensorflow"
    counts_natively = True
    noise_floor = SMALL
    # Each variable has this message, which tells only its shape.
    containers = dict.fromkeys(["tensorflow.CppShapeInferenceResult.HandleData"], Transparent())
    error_words = ErrorWords(
        {"cpu": r"OOM when allocating.*device:CPU:", "cuda": r"OOM when allocating.*device:GPU:"},
        classes={"ResourceExhaustedError": ANY_ACCELERATOR},
    )

    def __init__(self) -> None:
        self._owners = ReferenceCounts()
        self._unread: dict[int, Unread] = {}
        self._places: dict[int, tuple[int, int | None]] = {}
        """For a variable that has shared memory: how often it has moved, and its last address."""

    def handles(self, cls: type) -> bool:
        return cls is self._tensor_class or self.is_part(cls)

    def is_part(self, cls: type) -> bool:
        return static.is_builtin(cls) and static.qualified_name(cls) == _VIEW_BASE

    def allocations_of(self, arrays: list[Any]) -> Iterable[Iterable[Allocation]]:
        gpus = context.gpus()
        with Guarded() as memory:
            structs = Structs(memory, lambda number: _dtype(number)[1])
            return [self._allocations(array, structs, gpus) for array in arrays]

    def references(self, array: Any, python_references: int) -> int | None:
        is_unknown = self._unread.get(id(array)) is Unread.UNKNOWN_LAYOUT
        return python_references + (_COUNTLESS if is_unknown else self._owners.unseen[id(array)])

    def devices(self) -> Iterable[str]:
        return dict.fromkeys(context.gpus().values())

    def hides_its_pool(self) -> bool:
        return True

    def fills_what_has_no_address(self) -> bool:
        return True

    def release_note(self) -> str:
        return "On a CPU, TensorFlow's allocator may keep freed memory for its next tensors."

    def pool_note(self) -> str:
        return (
            "in TensorFlow's pool. What its tensors give back stays there, for TensorFlow alone. "
            "To leave other libraries more, set TF_FORCE_GPU_ALLOW_GROWTH=true before importing it."
        )

    def levels(self) -> Levels:
        """A GPU that is split into several has no peak, since theirs do not add up."""
        gpus = context.gpus().items()
        parts = grouped((name, context.started().get_memory_info(own)) for own, name in gpus)
        return {
            name: Level(
                Usage(sum(part["current"] for part in own)), None if own[1:] else own[0]["peak"]
            )
            for name, own in parts.items()
        }

    def begin_capture(self, in_time: Callable[[], bool], hold_all: bool) -> None:
        """Forgets what the last capture has counted."""
        self._owners, self._unread = ReferenceCounts(), {}

    def unmeasured(self, arrays: list[Any]) -> str | None:
        reasons = set(self._unread.values())
        return " ".join(text for reason, text in _WARNINGS.items() if reason in reasons) or None

    def is_opaque(self, cls: type) -> bool:
        names = static.base_names(cls)
        return any(name in _HIDING and module.startswith("tensorflow.") for module, name in names)

    @lazy
    def _tensor_class(self) -> Any:
        return self.library.__internal__.EagerTensor

    def _allocations(self, array: Any, structs: Structs, gpus: dict[str, str]) -> list[Allocation]:
        is_tensor = type(array) is self._tensor_class
        found = structs.of_tensor(array) if is_tensor else structs.of_wrapper(array)
        if isinstance(found, Unread):
            self._unread[id(array)] = found
            return _by_shape(array, gpus) if is_tensor and found is Unread.UNKNOWN_LAYOUT else []
        self._owners.add(id(array), found.chain)
        if not found.nbytes:
            return []
        device = HOST
        if is_tensor and found.dtype != STRING:
            # A variable's handle is on the host, wherever its value is.
            full_name = array.device if found.variable else array.backing_device
            device = context.device_name(full_name, gpus)
        buffer = _buffer(found, device)
        return self._of_variable(found, buffer) if found.variable and buffer.address else [buffer]

    def _of_variable(self, found: Contents, buffer: Allocation) -> list[Allocation]:
        """An update may move a variable, so it keeps its id only while it has no address.

        It needs one while it shares its memory. If it then moves, the old id stays behind.
        """
        is_shared = found.is_borrowed or found.fit < 1 or found.chain[-1].uses > 1
        moves, address = self._places.get(found.variable, (0, None))
        if address not in (None, buffer.address):
            moves, address = moves + 1, None
        if is_shared or moves:
            self._places[found.variable] = moves, buffer.address if is_shared else address
        key = "variable", found.variable, moves, buffer.shape, buffer.dtype, buffer.nbytes
        own = buffer._replace(key=key, holds_lender=False)
        return [own, buffer] if is_shared else [own._replace(address=address)]


def _buffer(found: Contents, device: str) -> Allocation:
    dtype = _dtype(found.dtype)[0]
    # Strings lie all over the heap, and an odd pointer on a device is a tag, not an address.
    has_address = found.dtype != STRING and (device == HOST or not found.start & 1)
    key: Hashable = found.chain[-1].address, found.start, found.nbytes
    if has_address and not found.is_borrowed:  # A loan is made once, whatever shapes share it.
        key = key, found.shape, dtype
    address = found.start if has_address else None
    own = Allocation(key, device, address, found.nbytes, found.shape, dtype, fit=found.fit)
    return own._replace(ownership="borrowed", holds_lender=True) if found.is_borrowed else own


def _by_shape(tensor: Any, gpus: dict[str, str]) -> list[Allocation]:
    if context.started().is_async():  # Even its shape may have to be waited for.
        return []
    number, device = tensor._datatype_enum(), tensor.backing_device
    shape = tensor._shape_tuple() or ()
    if number == RESOURCE and len(described := _handle_data(tensor)) == 1:
        number, device = described[0].dtype, tensor.device
        shape = tuple(dimension.size for dimension in described[0].shape.dim)
    if number in (STRING, RESOURCE, VARIANT) or min(shape, default=1) <= 0:
        return []
    dtype, item_size = _dtype(number)
    place, nbytes = context.device_name(device, gpus), math.prod(shape) * item_size
    return [Allocation(tensor._id, place, None, nbytes, shape, dtype)]


def _handle_data(handle: Any) -> Any:
    return getattr(handle._handle_data, "shape_and_type", ())


@cache
def _dtype(number: int) -> tuple[str, int]:
    """Its name, and the size of an item."""
    dtype = sys.modules["tensorflow"].as_dtype(number)
    return dtype.name, dtype.size

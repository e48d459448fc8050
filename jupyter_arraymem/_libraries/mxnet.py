"""In MXNet 1.9 a slice has no link to its parent, so only addresses show that they share."""

import ctypes
import math
import sys
from collections.abc import Iterable
from typing import Any

from .._heap import static
from .._model.block import HOST, Allocation
from .adapter import Adapter
from .internal_parts import ErrorWords

_DENSE = 0


class MxnetAdapter(Adapter):
    """This adapter reads dense NDArrays through MXNet's C API."""

    name = "mxnet"
    module = "mxnet"
    error_words = ErrorWords(
        {"cuda": r"cudaMalloc (?:retry )?failed|Memory allocation failed out of memory"}
    )

    def handles(self, cls: type) -> bool:
        return static.derives(cls, self.library.nd.NDArray)

    def allocations(self, array: Any) -> Iterable[Allocation]:
        handle = self.library.nd.NDArray.handle.__get__(array)
        if handle is None or self._ask("MXNDArrayGetStorageType", handle, ctypes.c_int) != [_DENSE]:
            return ()
        rank, sizes = self._ask(
            "MXNDArrayGetShapeEx", handle, ctypes.c_int, ctypes.POINTER(ctypes.c_int)
        )
        shape = tuple(sizes[:rank]) if rank > 0 else ()
        if rank < 0 or min(shape, default=1) <= 0:
            return ()
        [code] = self._ask("MXNDArrayGetDType", handle, ctypes.c_int)
        dtype = sys.modules["numpy"].dtype(self.library.nd.ndarray._DTYPE_MX_TO_NP[code])
        kind, index = self._ask("MXNDArrayGetContext", handle, ctypes.c_int, ctypes.c_int)
        on_gpu = self.library.Context.devtype2str[kind] == "gpu"
        [address] = self._ask("MXNDArrayGetData", handle, ctypes.c_void_p)
        key, device = (handle.value, address, shape), f"cuda:{index}" if on_gpu else HOST
        nbytes = math.prod(shape) * dtype.itemsize
        return [Allocation(key, device, address, nbytes, shape, str(dtype), "unsure")]

    def _ask(self, function: str, handle: Any, *types: Any) -> list[Any]:
        """Call the C API, which runs none of a subclass's code, and return its outputs."""
        base, outputs = self.library.base, [cls() for cls in types]
        base.check_call(getattr(base._LIB, function)(handle, *map(ctypes.byref, outputs)))
        return [getattr(output, "value", output) for output in outputs]

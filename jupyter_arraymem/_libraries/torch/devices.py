"""PyTorch's allocators tell what is in use on each device, and each has its own safe way to ask."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from ..._model.block import FreeMemory, Level, Levels, Usage
from ..._model.lazy import lazy
from .. import nvidia, threads
from .counters import Counts, InPlace

_T = TypeVar("_T")

_NATIVE, _ASYNC = "native", "cudaMallocAsync"
_NOTHING = Counts(0, 0, 0)


def contexts(torch: Any) -> list[int]:
    """The GPUs on which CUDA runs already. Nearly any call about another would start it there."""
    numbers = _numbers(torch.cuda) if torch.cuda.is_initialized() else ()
    return list(filter(torch._C._cuda_hasPrimaryContext, numbers)) if numbers else []


def may_have_pinned(torch: Any) -> bool:
    """Pinning memory starts CUDA, although PyTorch goes on saying that it has not."""
    return bool(contexts(torch)) or (bool(torch.version.cuda) and nvidia.has_a_context())


class Devices:
    """This reads the allocators of the devices that PyTorch has started."""

    def __init__(self, torch: Any) -> None:
        self._torch = torch
        self._limits: dict[str, int] = {}
        """As a cell's thread last read them."""

    def started(self) -> dict[str, Any]:
        backends = {kind: vars(self._torch).get(kind) for kind in ("cuda", "xpu")}
        return {kind: b for kind, b in backends.items() if b is not None and b.is_initialized()}

    def levels(self) -> Levels | None:
        found = {}
        for kind, backend in self.started().items():
            allocator = backend.get_allocator_backend() if kind == "cuda" else _NATIVE
            if (counts := self._counts(backend, allocator)) is None:
                return None
            for index, (in_use, reserved, peak) in enumerate(counts):
                name = f"{kind}:{index}"
                if reserved or peak:
                    if not threads.is_ours():
                        self._limits[name] = self._limit(backend, allocator, index)
                    found[name] = Level(Usage(in_use, self._limits.get(name), reserved), peak)
        return found

    def free(self, device: str) -> FreeMemory | None:
        for index in contexts(self._torch):
            if device == f"cuda:{index}":
                return FreeMemory(*self._ask_cuda(self._torch.cuda.mem_get_info, index))
        return None

    def _counts(self, backend: Any, allocator: str) -> list[Counts] | None:
        if allocator not in (_NATIVE, _ASYNC):
            return []  # A pluggable allocator counts nothing.
        is_caching_for_cuda = allocator == _NATIVE and backend is self._torch.cuda
        if is_caching_for_cuda and (counts := self._in_place.read()) is not None:
            return counts
        if threads.is_ours():
            return None
        ask = partial(_statistics, backend)
        if allocator == _ASYNC:  # It asks CUDA, and calls no Python under its lock.
            if backend.is_current_stream_capturing():
                return None
            used = contexts(self._torch)
            return [self._ask_cuda(ask, n) if n in used else _NOTHING for n in _numbers(backend)]
        # Windows has no pluggable allocators.
        if sys.platform != "win32" and threads.others_are_at_work():
            return None
        return list(map(ask, _numbers(backend)))

    def _limit(self, backend: Any, allocator: str, index: int) -> int:
        read = getattr(backend, "get_per_process_memory_fraction", lambda _: 1)
        asks_cuda = backend is self._torch.cuda and (allocator == _ASYNC or self._is_before_2_10)
        fraction = self._ask_cuda(read, index) if asks_cuda else read(index)
        # The asynchronous allocator gives "no limit" as the largest number that it has.
        return int(backend.get_device_properties(index).total_memory * min(fraction, 1))

    def _ask_cuda(self, question: Callable[[int], _T], index: int) -> _T:
        """Such a call makes the device current, and may leave it so."""
        job = partial(nvidia.sparing_captures, partial(question, index))
        return job() if self._torch.cuda.current_device() == index else threads.aside(job)

    @lazy
    def _in_place(self) -> InPlace:
        return InPlace(len(_numbers(self._torch.cuda)))

    @lazy
    def _is_before_2_10(self) -> bool:
        return bool(self._torch.__version__ < "2.10")


def _numbers(backend: Any) -> range:
    """`device_count` may start NVML."""
    return range(len(backend.default_generators))


def _statistics(backend: Any, index: int) -> Counts:
    """The flat `memory_stats`, which `memory_allocated` calls too, takes far longer."""
    try:
        found = backend.memory_stats_as_nested_dict(index)
    except RuntimeError as error:
        if "not yet support" not in str(error):
            raise
        return _NOTHING  # XPU does not name its pluggable allocator beforehand.
    allocated, reserved = found["allocated_bytes"]["all"], found["reserved_bytes"]["all"]
    return Counts(allocated["current"], reserved["current"], allocated["peak"])

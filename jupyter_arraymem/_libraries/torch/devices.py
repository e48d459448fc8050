"""PyTorch's allocators tell what is in use on each device, and each has its own safe way to ask."""

import ctypes
import mmap
import os
import platform
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

from ..._model.basics import lazy
from ..._model.block import FreeMemory, Level, Levels, Usage
from ..._process.memory import WORD, Guarded, UnreadableError, trusted_words
from .. import nvidia, threads

_ALLOCATORS = (
    ("libc10_cuda.so", "_ZN3c104cuda20CUDACachingAllocator9allocatorE"),
    ("libc10_hip.so", "_ZN3c104cuda20CUDACachingAllocator9allocatorE"),
    ("libc10_hip.so", "_ZN3c103hip19HIPCachingAllocator9allocatorE"),
)
_LARGEST_ALLOCATOR = 64 * 1024
# The allocator has a vector of one object for each device. That starts with a recursive mutex.
_KIND_OF_MUTEX, _RECURSIVE = 2, 1
_MUTEX_BYTES = 48 if platform.machine() == "aarch64" else 40
# Then come its statistics. Each has four words for all blocks, the small ones and the large ones.
_PEAK, _SMALL, _LARGE, _STATISTIC = 1, 4, 8, 12
_BLOCKS, _ALLOCATED, _RESERVED, _WORDS = (_STATISTIC * place for place in (0, 4, 5, 6))
_BLOCK, _SEGMENT = 512, 2**20
"""The sizes of these are rounded to so many bytes."""
_T = TypeVar("_T")

_NATIVE, _ASYNC = "native", "cudaMallocAsync"


class Counts(NamedTuple):
    """These are the caching allocator's figures for one device."""

    in_use: int
    reserved: int
    peak: int


_NOTHING = Counts(0, 0, 0)


class InPlace:
    """This reads a started `native` allocator with no lock. That lasts as the process does.

    `memory_stats` keeps the GIL while it waits for the allocator's mutex. Another thread may hold
    that while it waits for the GPU, or for the GIL, as a pool's pluggable allocator does.
    """

    def __init__(self, devices: int) -> None:
        self._addresses = _find(devices)
        self._is_proven = False

    def read(self) -> list[Counts] | None:
        """By device. None unless the figures have once been seen to hang together."""
        found = [trusted_words(address, _WORDS) for address in self._addresses]
        self._is_proven = self._is_proven or any(map(_hang_together, found))
        if not found or (not self._is_proven and any(map(any, found))):
            return None
        return [Counts(own[_ALLOCATED], own[_RESERVED], own[_ALLOCATED + _PEAK]) for own in found]


def _find(devices: int) -> list[int]:
    """The address of each device's statistics."""
    if not (start := _allocator()):
        return []
    with Guarded() as memory:
        pages = range(start - start % mmap.PAGESIZE, start + _LARGEST_ALLOCATOR, mmap.PAGESIZE)
        content = b"".join(memory.read(page, mmap.PAGESIZE) for page in pages)
        words = memoryview(content[start % mmap.PAGESIZE :]).cast("Q")
        for begin, end, capacity in zip(words, words[1:], words[2:], strict=False):
            if end - begin == WORD * devices and capacity >= end:
                with suppress(UnreadableError):
                    objects = memory(begin, devices)
                    heads = [memory(each, _MUTEX_BYTES // WORD + _WORDS) for each in objects]
                    if all(head[_KIND_OF_MUTEX] % 2**32 == _RECURSIVE for head in heads):
                        return [each + _MUTEX_BYTES for each in objects]
    return []


def _allocator() -> int | None:
    if sys.platform == "linux":
        for library, symbol in _ALLOCATORS:
            with suppress(OSError, ValueError):
                return ctypes.c_void_p.in_dll(ctypes.CDLL(library, os.RTLD_NOLOAD), symbol).value
    return None


def _hang_together(words: list[int]) -> bool:
    starts = range(0, _WORDS, _STATISTIC)
    blocks, allocated, reserved = (words[n + _PEAK] for n in (_BLOCKS, _ALLOCATED, _RESERVED))
    return (
        all(words[n + _SMALL] + words[n + _LARGE] == words[n] <= words[n + _PEAK] for n in starts)
        and 0 < blocks * _BLOCK <= allocated <= reserved
        and allocated % _BLOCK == reserved % _SEGMENT == 0
    )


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

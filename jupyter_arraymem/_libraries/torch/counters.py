"""PyTorch's caching allocator keeps counters for each GPU, and this reads them with no lock.

`memory_stats` keeps the GIL while it waits for the allocator's mutex. Another thread may hold that
while it waits for the GPU, or for the GIL, as a pool's pluggable allocator does.
"""

import ctypes
import mmap
import os
import platform
import sys
from contextlib import suppress
from typing import NamedTuple

from ..._process.memory import WORD, Guarded, UnreadableError, trusted_words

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


class Counts(NamedTuple):
    """These are the caching allocator's figures for one device."""

    in_use: int
    reserved: int
    peak: int


class InPlace:
    """This reads a `native` allocator that has been started, and so lasts as the process does."""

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

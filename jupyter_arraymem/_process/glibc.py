"""This finds what glibc's malloc keeps spare, and has it hand that back.

Its counters do not tell which free blocks are resident, so we follow its lists of them as
`malloc_trim` does. Memory is read through the system: a list that changes gives no crash.
"""

import ctypes
import struct
from collections.abc import Callable, Iterator
from typing import Any

from .memory import Guarded
from .pages import PAGE, Mappings, Span

PROBE = 1000
"""A request of this size gets a block of 8 bytes more, with that size written in front of it."""
_HEAP_SIZE = 64 * 2**20
"""A thread's heap starts at a multiple of this, and its arena lies within the first page."""
_SMALLEST_HEAP = 32 * 1024
_LISTS = 127
_FIRST_LARGE_LIST = 96
"""The blocks in the lists before it, but for the very first, are smaller than a page."""
_KEPT_HEAD = 48
"""The bytes at the start of a free block that trimming leaves alone."""
_MOST_BLOCKS = 50_000
_BLOCK = struct.Struct("8xQQQ")
"""Its size, and the next and the previous in its list. A list's head looks like one too."""
_FOOT = struct.Struct("QQ")
"""After a free block: its size once more, and the next block's."""
_PREVIOUS_IS_IN_USE = 1

_Read = Callable[[int, int], bytes]

_first_lists: dict[int, int] = {}
"""By the start of their mapping. An arena never goes."""


def is_loaded(process: Any) -> bool:
    return hasattr(process, "malloc_trim")


def trim(process: Any) -> None:
    if is_loaded(process):
        process.malloc_trim(0)


def owns(probe: int) -> bool:
    """Whether it was glibc that gave this block, for a request of `PROBE` bytes."""
    with Guarded() as memory:
        size = int.from_bytes(memory.read(probe - 8, 8), "little") & ~7
    return size - PROBE in (8, 24)  # It gives away a block whole rather than leave a scrap.


def spare_spans(process: Any, in_time: Callable[[], bool]) -> list[Span] | None:
    """The whole pages of its free blocks. None if no arena is found."""

    def read(address: int, size: int) -> bytes:
        if not in_time():
            raise TimeoutError
        return memory.read(address, size)

    with Guarded() as memory:
        if not (arenas := list(_arenas(read))):
            return None
        blocks = dict(block for arena in arenas for block in _free_blocks(arena, read))
        blocks.update(_top(process, arenas, read))
    return list(map(_whole_pages, blocks.items()))


def _arenas(read: _Read) -> Iterator[int]:
    """The head of each arena's first list."""
    mappings = Mappings()
    for variables in mappings.writable_of("libc.so", "libc-"):
        yield from _first_list(variables.start, len(variables), read)
    # The system shows neighbouring mappings as one.
    for extent in mappings.anonymous(_SMALLEST_HEAP):
        for heap in extent[-extent.start % _HEAP_SIZE :: _HEAP_SIZE]:
            if heap < int.from_bytes(read(heap, 8), "little") < heap + PAGE:
                yield from _first_list(heap, 4096, read)


def _first_list(start: int, size: int, read: _Read) -> Iterator[int]:
    """Where they lie differs between versions. The last is never used, so it leads to itself.

    So may an object behind the arena, but the lists before the real one are all pointers.
    """
    if start not in _first_lists:
        region = read(start, size)
        for offset in range(size - _BLOCK.size, 16 * (_LISTS - 1), -8):
            if _BLOCK.unpack_from(region, offset)[1:] != (start + offset, start + offset):
                continue
            first = offset - 16 * (_LISTS - 1)
            if min(struct.unpack_from(f"16x{2 * _LISTS}Q", region, first)) >= PAGE:
                _first_lists[start] = start + first
                break
    if start in _first_lists:
        yield _first_lists[start]


def _free_blocks(arena: int, read: _Read) -> Iterator[Span]:
    """The first list has blocks of any size. Each of the others starts with its largest."""
    yield from _follow(arena, _BLOCK.unpack(read(arena, 32))[1], read, is_sorted=False)
    heads = read(arena, 16 * _LISTS + 16)  # Only now: any allocation may sort blocks into them.
    for offset in range(16 * _FIRST_LARGE_LIST, 16 * _LISTS, 16):
        first = _BLOCK.unpack_from(heads, offset)[1]
        yield from _follow(arena + offset, first, read, is_sorted=True)


def _follow(head: int, block: int, read: _Read, *, is_sorted: bool) -> Iterator[Span]:
    previous = head
    for _ in range(_MOST_BLOCKS):
        if block == head:
            return
        size, following, back = _BLOCK.unpack(read(block, 32))
        if back != previous or (size < PAGE and is_sorted):
            return
        if size > PAGE and _is_free(block, size & ~7, read):
            yield block, block + (size & ~7)
        previous, block = block, following


def _is_free(block: int, size: int, read: _Read) -> bool:
    """Another thread may have taken it since we read the link, and written over its size."""
    repeated, next_size = _FOOT.unpack(read(block + size, _FOOT.size))
    return bool(repeated == size and not next_size & _PREVIOUS_IS_IN_USE)


def _top(process: Any, arenas: list[int], read: _Read) -> Iterator[Span]:
    """The unused end of the main heap. Trimming leaves that of a thread's."""
    end_of_heap = process.sbrk
    end_of_heap.restype = ctypes.c_void_p
    for arena in arenas:
        top = int.from_bytes(read(arena, 8), "little")  # It is stored just before the lists.
        if top + (_BLOCK.unpack(read(top, 32))[0] & ~7) == (end := end_of_heap(ctypes.c_long(0))):
            yield top, end


def _whole_pages(block: Span) -> Span:
    start, end = block[0] + _KEPT_HEAD, block[1]
    return start + -start % PAGE, end - end % PAGE

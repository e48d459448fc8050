"""Arrow's memory pools: what they have handed out, and what they keep for later."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from .._process.mappings import Mappings
from .._process.memory import WORD, Guarded, UnreadableError, Words, expect
from .._process.pages import Span, resident_bytes

# How mimalloc 3 lays out an arena. It starts with its own address, its size and its bitmaps.
_SLICE = 64 * 1024
_SMALLEST_ARENA = 32 * 2**20
_HEADER_WORDS = 24
_OWNER = 3
_FREE_BITMAP, _PURGE_BITMAP = 0, 3
_BITS_IN_A_CHUNK = 512
_BITS_OF_A_BITMAP = 16 * WORD


def in_use(pyarrow: Any) -> int:
    return sum(pool.bytes_allocated() for pool in _used_pools(pyarrow))


def release(pyarrow: Any) -> None:
    for pool in _used_pools(pyarrow):
        pool.release_unused()


def spare(pyarrow: Any) -> int:
    """The resident bytes that mimalloc has marked for handing back. 0 for any other allocator.

    Resident bytes less those in use would be far too many: a page with one live block stays.
    """
    if all(pool.backend_name != "mimalloc" for pool in _used_pools(pyarrow)):
        return 0
    spans: list[Span] = []
    with Guarded() as words:
        for start, header in _arenas(words, Mappings()):
            with suppress(UnreadableError):
                spans += _marked(words, start, header)
    return resident_bytes(spans) or 0


def _used_pools(pyarrow: Any) -> list[Any]:
    """Any pool of the user's own draws on these. Emptying an unused one would start it."""
    names = pyarrow.supported_memory_backends()
    pools = (getattr(pyarrow, f"{name}_memory_pool")() for name in names)
    return [pool for pool in pools if pool.max_memory()]


def _arenas(words: Words, mappings: Mappings) -> Iterator[tuple[int, list[int]]]:
    """Another library may have a mimalloc too. Arrow's arenas point to libarrow's variables."""
    variables = mappings.of_library("libarrow.so")
    for mapping in mappings.anonymous(_SMALLEST_ARENA):
        start = mapping.start
        while start in mapping:  # Neighbours are listed as one mapping.
            try:
                header = words(start, _HEADER_WORDS)
            except UnreadableError:  # It has just been unmapped.
                break
            is_arena = header[0] == start and header[1] >= _SMALLEST_ARENA
            if not is_arena or not any(header[_OWNER] in extent for extent in variables):
                break
            yield start, header
            start += header[1]


def _marked(words: Words, start: int, header: list[int]) -> Iterator[Span]:
    """Each run of slices that awaits purging. One that is used again keeps its mark, and stays."""
    bitmaps = [word for word in header if start < word < start + _SMALLEST_ARENA]
    expect(len(bitmaps) > _PURGE_BITMAP)
    free, purge, slices = bitmaps[_FREE_BITMAP], bitmaps[_PURGE_BITMAP], header[1] // _SLICE
    chunks = -(-slices // _BITS_IN_A_CHUNK)
    expect(words(free, 1) == words(purge, 1) == [chunks])
    # The free slices' bitmap has a longer head. Its bits end where the next bitmap starts.
    are_free = words(bitmaps[_FREE_BITMAP + 1] - chunks * _BITS_IN_A_CHUNK // 8, slices // 64)
    both = map(int.__and__, are_free, words(purge + _BITS_OF_A_BITMAP, slices // 64))
    bits = "".join(f"{word:064b}"[::-1] for word in both)
    for run in re.finditer("1+", bits):
        yield start + _SLICE * run.start(), start + _SLICE * run.end()

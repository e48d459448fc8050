"""The reserve is address space set aside for when the process has run out, and we are needed.

It is never written to, so it takes next to no physical memory.
"""

import ctypes
import mmap
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from .memory import c_api

_LEAST = 32 * 2**20
_MOST = 256 * 2**20
_PER_ALLOCATION = 100
"""A scan takes about this much for each object, and an object is one allocation or more."""
_LEFT_FREE = 4 * 2**20
"""What IPython needs to run the cell that calls us."""
_PIECE, _PIECES = 120 * 1024, 128
"""A larger piece would get a mapping of its own, outside malloc's heap."""

_malloc = c_api("PyMem_RawMalloc", ctypes.c_void_p, ctypes.c_size_t)
_free = c_api("PyMem_RawFree", None, ctypes.c_void_p)

_T = TypeVar("_T")


class Reserve:
    """This keeps the reserve, and lends it to our own work."""

    def __init__(self) -> None:
        self._wanted = self._size = self._loans = self._highest = 0
        self._is_short = False
        self._mapping: mmap.mmap | None = None
        self._pieces: list[int] = []
        """Room low in malloc's heap. What is allocated at its full top stops it ever shrinking."""

    @property
    def lent(self) -> int:
        """The bytes that will be set aside again, when the running job ends."""
        return self._size if self._mapping is None else 0

    def keep(self) -> None:
        """Start keeping one, or fit it to the heap as it is now."""
        self._wanted = min(max(_LEAST, _PER_ALLOCATION * sys.getallocatedblocks()), _MOST)
        if self._mapping is None or self._size < self._wanted * 3 // 4:
            self.lent_to(tuple)
        if not self._pieces:
            self._take_pieces()

    def spend(self) -> None:
        """Let all of it go, until the next `keep`."""
        self._mapping = None
        while self._pieces:
            _free(self._pieces.pop())

    def give_up(self) -> None:
        self._wanted = self._size = 0
        self.spend()

    def lent_to(self, job: Callable[[], _T]) -> _T:
        self._mapping = None
        if self._is_short:
            self.spend()
        try:
            self._loans += 1
            return job()
        finally:
            self._loans -= 1
            if not self._loans:
                self._take_back()

    def _take_pieces(self) -> None:
        with suppress(OSError, MemoryError), _mapped(_LEAST):
            self._pieces += filter(None, map(_malloc, [_PIECE] * _PIECES))
            self._highest, self._is_short = max(self._pieces, default=0), False
            return
        self._is_short = True
        # In a shortage, only from where they were: any other may be at the top.
        while len(self._pieces) < _PIECES and (piece := _malloc(_PIECE)):
            if piece > self._highest:
                _free(piece)
                return
            self._pieces.append(piece)

    def _take_back(self) -> None:
        """As much as there is room for. It never grows by more than half of that room."""
        size = self._wanted
        while size >= _LEFT_FREE and self._mapping is None:
            with suppress(OSError, MemoryError), _mapped(max(_LEFT_FREE, size - self._size)):
                self._mapping, self._size = _mapped(size), size
            size = size * 3 // 4


class ReservedMap(mmap.mmap):
    """This is address space that we keep, and that no report is to count."""


def _mapped(size: int) -> mmap.mmap:
    # Private, since a shared mapping does not count against a limit on the data segment.
    return ReservedMap(-1, size, access=mmap.ACCESS_COPY)


reserve = Reserve()

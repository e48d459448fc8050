"""An `mmap` is memory unless it shows a file on a disk, whose pages the system can take back."""

import mmap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

from .._heap import static
from .._model.block import HOST, Allocation, CountedReference
from .._model.sizes import SMALL
from .._process import pages
from .._process.memory import IS_SUPPORTED, OBJECT_HEADER, trusted_words
from .._process.reserve import ReservedMap
from .internal_parts import BulkReader

_BETWEEN_CHECKS = 2**30
_known = WeakKeyDictionary[Any, pages.Mapping]()
"""Listing the address space takes too long to be done after each cell."""


class MapAdapter(BulkReader):
    """This adapter reads anonymous maps, shared memory, and the pages written to a private map."""

    name = "mmap"
    module = "mmap"
    noise_floor = SMALL

    def handles(self, cls: type) -> bool:
        return static.derives(cls, mmap.mmap) and cls is not ReservedMap

    def allocations(self, array: Any) -> Iterator[Allocation]:
        if (mapping := _mapping_of(array)) is None:
            return
        start, size = _place(array)
        # An array on all of it describes it better.
        whole = Allocation((id(array), start, size), HOST, start, size, (size,), "uint8", fit=-1.0)
        if mapping.is_file:
            yield whole._replace(ownership="file")
            if mapping.is_copy_on_write and (written := self._written(start, size)):
                key, shape = (id(array), start, "written", written), (written // pages.PAGE,)
                yield Allocation(key, HOST, None, written, shape, "written pages")
        elif mapping.outlives_the_process:  # Its name holds it too.
            held_by_name = CountedReference(start, references=2, slot=0)
            yield whole._replace(ownership="borrowed", shares=(held_by_name,))
        else:
            yield whole._replace(ownership="borrowed")

    def fills_what_has_no_address(self) -> bool:
        return True

    def advice(self, paths: Sequence[str], *, native: bool) -> str | None:
        unlink = "Shared memory stays for as long as its name does: call .close() and .unlink()."
        return unlink if native else None

    def _written(self, start: int, size: int) -> int:
        total = 0
        for first in range(start, start + size, _BETWEEN_CHECKS):
            total += pages.written_bytes([(first, min(first + _BETWEEN_CHECKS, start + size))])
            if not self.in_time():
                raise TimeoutError
        return total


def is_a_file(mapped: Any) -> bool:
    """Tells whether an `mmap` shows a file on a disk. It does, unless the system says otherwise."""
    return (mapping := _mapping_of(mapped)) is None or mapping.is_file


def _place(mapped: Any) -> tuple[int, int]:
    """Returns its address and size, or zeros. Asking for its buffer would make `close` refuse."""
    with suppress(ValueError):  # It is closed.
        if IS_SUPPORTED:
            start, size = trusted_words(id(mapped) + OBJECT_HEADER, 2)
            return (start, size) if size == mmap.mmap.__len__(mapped) else (0, 0)
    return 0, 0


def _mapping_of(mapped: Any) -> pages.Mapping | None:
    start, _ = _place(mapped)
    can_be_a_key = type(mapped) is mmap.mmap  # A subclass may have a `__hash__`.
    known = _known.get(mapped) if can_be_a_key else None
    if known and known.start <= start < known.end:
        return known
    if (found := pages.Mappings().at(start) if start else None) and can_be_a_key:
        _known[mapped] = found
    return found

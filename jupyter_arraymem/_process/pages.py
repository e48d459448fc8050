"""This module tells what lies at each address, and which pages are resident. It touches none."""

import ctypes
import mmap
import os
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import psutil

from .memory import read_at

PAGE = mmap.PAGESIZE
_PAGEMAP = "/proc/self/pagemap"
_WINDOW = 512
"""Pages that are asked about together."""
_WIDEST = 16
"""Times the machine's memory. Asking takes time for each page, also for one that is absent."""
_ABSENT, _OWN, _SHARED, _MAPPED = range(4)
# An entry's last byte has the bits for present (0x80), a file's (0x20) and mapped once (0x01).
_BITS = {0x81: _OWN, 0x80: _SHARED, 0xA0: _MAPPED, 0xA1: _MAPPED}
_KINDS = bytes(_BITS.get(byte & 0xA1, _ABSENT) for byte in range(256))
_IN_CORE = bytes(byte & 1 for byte in range(256))

Span = tuple[int, int]
"""A first address, and the one past the last."""
_AT_ONCE = 4096
"""Linux gives no more of the list at one call."""
_NAMED_MEMORY = "/dev/shm/"
_NOT_ON_DISK = ("/memfd:", "/dev/zero", "/SYSV", "/anon_hugepage", _NAMED_MEMORY)


def resident_bytes(spans: Iterable[Span]) -> int | None:
    """How much of `spans` takes memory, files apart.

    None where the system does not tell truly, or they are too wide to go through.
    """
    apart = list(_in_order_and_apart(spans))
    with suppress(OSError, AttributeError, TypeError):
        if sum(end - start for start, end in apart) <= _WIDEST * PAGE * os.sysconf("SC_PHYS_PAGES"):
            for count in (_by_pagemap, _by_mincore):
                if _tells_the_truth(count):
                    return count(apart)
    return None


def written_bytes(spans: Iterable[Span]) -> int:
    """Returns how much of a private map of a file has been written to, and so been copied."""
    counts = _count_kinds(spans) if _tells_the_truth(_by_pagemap) else Counter()
    return counts[_OWN] + counts[_SHARED]


def mapped_data_bytes(with_code: int) -> int | None:
    """Returns what is resident of data files and shared memory, given that with loaded code."""
    if not _tells_the_truth(_by_pagemap):
        return None
    data, others = Mappings().data_and_others()
    # A data set may be far wider than the machine's memory, and each page takes time.
    narrower = min(data, others, key=lambda own: sum(each.end - each.start for each in own))
    found = _count_kinds((each.start, each.end) for each in narrower)[_MAPPED]
    return min(found, with_code) if narrower is data else max(with_code - found, 0)


def _tells_the_truth(count: Callable[[Iterable[Span]], int]) -> bool:
    """A new page must read as absent until it is written. A sandbox may call every page present."""
    with suppress(OSError), mmap.mmap(-1, PAGE, access=mmap.ACCESS_COPY) as page:
        start = ctypes.addressof(ctypes.c_char.from_buffer(page))
        before = count([(start, start + PAGE)])
        page[0] = 1
        return (before, count([(start, start + PAGE)])) == (0, PAGE)
    return False


def _in_order_and_apart(spans: Iterable[Span]) -> Iterator[Span]:
    """A free block that is split or merged while we look is met twice."""
    reached = 0
    for start, end in sorted(spans):
        if end > (start := max(start, reached)):
            yield start, end
            reached = end


def _by_pagemap(spans: Iterable[Span]) -> int:
    counts = _count_kinds(spans)
    # Unless a fork shares it, such a page is the system's page of zeros, which was only read.
    return counts[_OWN] + (counts[_SHARED] if counts[_SHARED] > 2**23 and _has_a_fork() else 0)


def _count_kinds(spans: Iterable[Span]) -> Counter[int]:
    """Returns the bytes of `spans` in each kind of resident page."""
    own = shared = mapped = 0
    number, kinds = -1, b""
    with open(_PAGEMAP, "rb", buffering=0) as file:
        for start, end in spans:
            while start < end:
                window, first = divmod(start // PAGE, _WINDOW)
                if window != number:
                    entries = read_at(file.fileno(), 8 * _WINDOW, 8 * _WINDOW * window)
                    number, kinds = window, entries[7::8].translate(_KINDS)
                size = min(end, (window + 1) * _WINDOW * PAGE) - start
                pages = -(-(start % PAGE + size) // PAGE)
                own += size * kinds.count(_OWN, first, first + pages) // pages
                shared += size * kinds.count(_SHARED, first, first + pages) // pages
                mapped += size * kinds.count(_MAPPED, first, first + pages) // pages
                start += size
    return Counter({_OWN: own, _SHARED: shared, _MAPPED: mapped})


def _has_a_fork() -> bool:
    this = psutil.Process()
    with suppress(psutil.Error):
        command = this.cmdline()
        return any(child.cmdline() == command for child in this.children())
    return False


def _by_mincore(spans: Iterable[Span]) -> int:
    total = 0
    for first, end in spans:
        start = first - first % PAGE
        flags = ctypes.create_string_buffer(-(-(end - start) // PAGE))
        if ctypes.CDLL(None).mincore(ctypes.c_void_p(start), ctypes.c_size_t(end - start), flags):
            continue  # Another thread has freed it.
        total += (end - first) * flags.raw.translate(_IN_CORE).count(1) // len(flags)
    return total


class Mapping(NamedTuple):
    """A mapping is one stretch of addresses, with the file that it shows, if any."""

    start: int
    end: int
    path: str
    permissions: str

    @property
    def is_file(self) -> bool:
        return self.path.startswith("/") and not self.path.startswith(_NOT_ON_DISK)

    @property
    def is_copy_on_write(self) -> bool:
        return self.permissions[1::2] == "wp"

    @property
    def outlives_the_process(self) -> bool:
        """Whether it is shared memory that has a name."""
        return self.path.startswith(_NAMED_MEMORY) and os.path.exists(self.path)


class Mappings:
    """This is the process's address space, as Linux lists it. It is empty elsewhere."""

    def __init__(self) -> None:
        try:
            text = bytearray()
            with open("/proc/self/maps", "rb", buffering=0) as file:
                while part := read_at(file.fileno(), _AT_ONCE, len(text)):
                    text += part
            self._lines = text.decode(errors="replace").split("\n")[:-1]
        except OSError:
            self._lines = []

    def at(self, address: int) -> Mapping | None:
        position = bisect_right(self._lines, address, key=_start)
        is_there = position and address in _extent(self._lines[position - 1])
        return _mapping(self._lines[position - 1]) if is_there else None

    def data_and_others(self) -> tuple[list[Mapping], list[Mapping]]:
        """Splits those that have a path: data files and shared memory, and code and devices."""
        every = [_mapping(line) for line in self._lines if "/" in line and " r" in line]
        code = {each.path for each in every if "x" in each.permissions}
        data, others = list[Mapping](), list[Mapping]()
        for each in every:
            is_a_device = each.is_file and each.path.startswith("/dev/")
            (others if is_a_device or each.path in code else data).append(each)
        return data, others

    def anonymous(self, least: int) -> list[range]:
        """The readable ones of no file that have at least so many bytes."""
        found = (_extent(line) for line in self._lines if "/" not in line and " r" in line)
        return [extent for extent in found if len(extent) >= least]

    def writable_of(self, *names: str) -> list[range]:
        """The variables of the library whose file's name starts with one of `names`."""
        lines = (line for line in self._lines if " rw" in line)
        return [_extent(line) for line in lines if line.rpartition("/")[2].startswith(names)]


def _mapping(line: str) -> Mapping:
    extent, (_, permissions, _, _, _, *path) = _extent(line), line.split(None, 5)
    return Mapping(extent.start, extent.stop, "".join(path), permissions)


def _start(line: str) -> int:
    return int(line.partition("-")[0], 16)


def _extent(line: str) -> range:
    start, _, end = line[: line.index(" ")].partition("-")
    return range(int(start, 16), int(end, 16))

"""This module tells what lies at each address of this process."""

from bisect import bisect_right
from typing import NamedTuple

from .memory import read_at

_AT_ONCE = 4096
"""Linux gives no more of the list at one call."""
_NOT_ON_DISK = ("/memfd:", "/dev/zero", "/SYSV", "/anon_hugepage")


class Mapping(NamedTuple):
    """A mapping is one stretch of addresses, with the file that it shows, if any."""

    start: int
    end: int
    path: str

    @property
    def is_file(self) -> bool:
        return self.path.startswith("/") and not self.path.startswith(_NOT_ON_DISK)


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
        if not position or address not in (extent := _extent(line := self._lines[position - 1])):
            return None
        return Mapping(extent.start, extent.stop, "".join(line.split(None, 5)[5:]))

    def anonymous(self, least: int) -> list[range]:
        """The readable ones of no file that have at least so many bytes."""
        found = (_extent(line) for line in self._lines if "/" not in line and " r" in line)
        return [extent for extent in found if len(extent) >= least]

    def writable_of(self, *names: str) -> list[range]:
        """The variables of the library whose file's name starts with one of `names`."""
        lines = (line for line in self._lines if " rw" in line)
        return [_extent(line) for line in lines if line.rpartition("/")[2].startswith(names)]


def _start(line: str) -> int:
    return int(line.partition("-")[0], 16)


def _extent(line: str) -> range:
    start, _, end = line[: line.index(" ")].partition("-")
    return range(int(start, 16), int(end, 16))

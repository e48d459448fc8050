"""This module finds a process's descendants, and the memory that only one process has."""

import ctypes
import mmap
import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import psutil

from .memory import read_proc, system

_PARENT = re.compile(rb"^PPid:\s*(\d+)", re.MULTILINE)
_PRIVATE = re.compile(rb"^Private_(Clean|Dirty|Hugetlb):\s*(\d+) kB", re.MULTILINE)
_FORKED_WITH_NO_EXEC = 0x40
_signal_info = ctypes.create_string_buffer(128)


class Own(NamedTuple):
    """This is the memory that one process shares with no other: its unique set size."""

    nbytes: int
    undroppable: int
    """Without the pages of files, which the system drops to make room."""


class Pages(NamedTuple):
    """These are a process's counters, which Linux gives without looking at each page."""

    size: int
    resident: int
    of_files: int

    @property
    def anonymous_bytes(self) -> int:
        return (self.resident - self.of_files) * mmap.PAGESIZE


def may_have_children() -> bool:
    """Tells whether this process has a child, and reaps none. Outside Linux it is always True."""
    if sys.platform != "linux":
        return True
    return not system().waitid(os.P_ALL, 0, _signal_info, os.WEXITED | os.WNOHANG | os.WNOWAIT)


def parents(known: Mapping[int, int] = {}) -> dict[int, int]:
    """Returns the parent of every process. Those that are `known` are not read again.

    On Linux it keeps the GIL, which psutil gives up several times for each process.
    """
    if sys.platform != "linux":
        return {each.pid: each.info["ppid"] or 0 for each in psutil.process_iter(["ppid"])}
    found = {}
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        if pid in known:
            found[pid] = known[pid]
        elif (parent := parent_of(pid)) is not None:
            found[pid] = parent
    return found


def parent_of(pid: int) -> int | None:
    if sys.platform != "linux":
        with suppress(psutil.Error):
            return psutil.Process(pid).ppid()
        return None
    match = _PARENT.search(read_proc(f"/proc/{pid}/status", 512))
    return int(match[1]) if match else None


def descendants(ancestor: int, every: Mapping[int, int]) -> dict[int, int]:
    """Returns the descendants of `ancestor`, each with its parent, and parents first.

    `every` has the parent of every process.
    """
    found: dict[int, int] = {}
    generation = {ancestor}
    while generation:
        children = {pid: parent for pid, parent in every.items() if parent in generation}
        generation = children.keys() - found.keys() - {ancestor}
        found |= {pid: children[pid] for pid in sorted(generation)}
    return found


def pages(pid: int) -> Pages | None:
    """Returns a process's page counts. None if it has ended, and on any system but Linux."""
    words = read_proc(f"/proc/{pid}/statm", 128).split() if sys.platform == "linux" else []
    if not words or words[0] == b"0":  # A zombie has no pages.
        return None
    return Pages(int(words[0]), int(words[1]), int(words[2]))


def own_memory(pid: int, parent: int) -> Own | None:
    """Measures a process's USS, at some ms a GiB and without the GIL. None if it fails."""
    mine, its = pages(pid), pages(parent)
    if mine and its and (mine.size, mine.of_files) == (its.size, its.of_files) and its.of_files:
        return Own(0, 0)  # Between `vfork` and `exec`, all its parent's pages pass for its own.
    with suppress(OSError), open(f"/proc/{pid}/smaps_rollup", "rb", buffering=0) as file:
        sizes = {kind: 1024 * int(size) for kind, size in _PRIVATE.findall(file.read(4096))}
        return Own(sum(sizes.values()), sum(sizes.values()) - sizes.get(b"Clean", 0))
    with suppress(psutil.Error, OSError):
        unique = psutil.Process(pid).memory_full_info().uss
        return Own(unique, unique)
    return None


def is_a_fork(pid: int) -> bool:
    """Tells whether it began as a copy of its parent, and has started no other program."""
    with suppress(OSError, IndexError), open(f"/proc/{pid}/stat", "rb") as file:
        return bool(int(file.read().rpartition(b")")[2].split()[6]) & _FORKED_WITH_NO_EXEC)
    return False

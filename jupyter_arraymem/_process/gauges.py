"""The process has so much resident memory, and may have so much more."""

import mmap
import os
import re
import sys
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import psutil

from .._model.peaks import Room, is_per_process
from . import limits
from .memory import read_at
from .workers import meter

if sys.platform != "win32":
    import resource

_UNDROPPABLE = re.compile(rb"^Rss(?:Anon|Shmem):\s*(\d+) kB", re.MULTILINE)
_STATUS_SIZE = 2**14


class Resident(NamedTuple):
    """This is the process's resident memory."""

    total: int
    mapped: int | None
    """The part that is loaded code, mapped files and shared memory."""


def resident() -> Resident | None:
    with suppress(psutil.Error, OSError):
        figures = psutil.Process().memory_info()
        return Resident(figures.rss, getattr(figures, "shared", None) or None)  # gVisor says 0.
    return None


def resident_bytes() -> int | None:
    """Serves the sampler. It keeps the GIL, which psutil gives up six times to a busy cell."""
    if sys.platform != "linux":
        return figures.total if (figures := resident()) else None
    with suppress(OSError):
        return int(read_at(_proc_file("statm", os.getpid()), 128, 0).split()[1]) * mmap.PAGESIZE
    return None


def undroppable_bytes() -> int | None:
    """What is resident, less the pages of files, which the system drops to make room.

    Shared memory and the files of a tmpfs have nowhere to go, so they count. Only Linux tells these
    apart: elsewhere it is all that is resident.
    """
    if sys.platform == "linux":
        with suppress(OSError):
            status = read_at(_proc_file("status", os.getpid()), _STATUS_SIZE, 0)
            if sizes := _UNDROPPABLE.findall(status):
                return 1024 * sum(map(int, sizes))
    return resident_bytes()


def most_resident_bytes() -> int:
    """Returns the most that has been resident since the process began."""
    if sys.platform == "win32":
        return int(psutil.Process().memory_info().peak_wset)
    most = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return most if sys.platform == "darwin" else most * 1024


@cache
def _proc_file(name: str, process: int) -> int:
    return os.open(f"/proc/self/{name}", os.O_RDONLY)


def limit() -> int | None:
    """The most that could be resident, if nothing else took any."""
    return lowest.size if (lowest := limits.lowest(limits.in_force())) else None


def limit_is_per_process() -> bool:
    """Tells whether each worker has a `limit` of its own, and so takes nothing from ours."""
    lowest = limits.lowest(limits.in_force())
    return lowest is not None and is_per_process(lowest.name)


def room() -> int | None:
    """The bytes that this process could still take, under every limit."""
    return min((each.left for each in limits.in_force()), default=None)


def room_and_cause(set_aside: int = 0) -> Room | None:
    """`set_aside` is address space that is free just now, and will not be for the user."""
    later = (
        each._replace(used=each.used + set_aside) if each.counts_untouched else each
        for each in limits.in_force()
    )
    tightest = min(later, key=lambda each: each.left, default=None)
    if tightest is None or (figures := resident()) is None:
        return None
    workers = 0 if is_per_process(tightest.name) else meter.now()
    ours = figures.total + workers
    # Pages of files are not among what is used, since the system drops them to make room.
    others = max(tightest.size - tightest.left - ours + (figures.mapped or 0), 0)
    return Room(tightest.left, ours, tightest.name, others if tightest.is_shared else None)

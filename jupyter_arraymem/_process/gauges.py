"""The process's resident memory, and how much it may have."""

import mmap
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import psutil

if sys.platform != "win32":
    import resource

_GROUPS_OF_THIS_PROCESS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")


class Resident(NamedTuple):
    total: int
    mapped: int | None
    """The part that is loaded code, mapped files and shared memory."""


def resident() -> Resident | None:
    with suppress(psutil.Error, OSError):
        figures = psutil.Process().memory_info()
        return Resident(figures.rss, getattr(figures, "shared", None))
    return None


def resident_bytes() -> int | None:
    """For the sampler. psutil gives up the GIL six times, and each holds up a busy cell."""
    if sys.platform != "linux":
        return figures.total if (figures := resident()) else None
    with suppress(OSError):
        return int(os.pread(_statm(os.getpid()), 128, 0).split()[1]) * mmap.PAGESIZE
    return None


def most_resident_bytes() -> int:
    """Since the process began."""
    if sys.platform == "win32":
        return int(psutil.Process().memory_info().peak_wset)
    most = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return most if sys.platform == "darwin" else most * 1024


@cache
def _statm(process: int) -> int:
    return os.open("/proc/self/statm", os.O_RDONLY)


def limit() -> int | None:
    """The container's, or else the machine's."""
    limits: list[int] = []
    with suppress(psutil.Error, OSError):
        limits.append(psutil.virtual_memory().total)
        limits.extend(_limits_of_control_groups())
    return min(limits, default=None)


def _limits_of_control_groups() -> Iterator[int]:
    """Every ancestor's limit holds too. In a container, its own group is mounted as the top."""
    for line in _GROUPS_OF_THIS_PROCESS.read_text(errors="surrogateescape").splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        name = "memory.limit_in_bytes" if controllers else "memory.max"
        group = PurePosixPath(path.lstrip("/"))
        for folder in (group, *group.parents):
            with suppress(OSError, ValueError):  # "max" stands for none.
                yield int((_GROUPS / controllers / folder / name).read_text())

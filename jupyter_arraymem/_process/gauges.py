"""The process's resident memory, and how much it may have."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import psutil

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

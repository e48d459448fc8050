"""Several limits hold on a process's host memory at once, and each counts in its own way."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import psutil

from .memory import read_at, read_proc
from .workers import meter

if sys.platform != "win32":
    import resource

_PROC = Path("/proc")
_GROUPS_OF_THIS_PROCESS = _PROC / "self/cgroup"
_GROUPS = Path("/sys/fs/cgroup")
_KILLS = re.compile(rb"^oom_kill (\d+)", re.MULTILINE)


class Limit(NamedTuple):
    """This is one limit on host memory, with what counts against it."""

    name: str | None
    """As its setting is called. None for the machine's own memory."""
    size: int
    used: int
    is_shared: bool = False
    """Whether other processes count against it."""
    bounds_resident: bool = True
    counts_untouched: bool = False
    """Whether memory that has never been written to counts against it."""

    @property
    def left(self) -> int:
        return max(self.size - self.used, 0)


class _GroupFiles(NamedTuple):
    """These are the names of a control group's files, which differ by version."""

    limits: tuple[str, ...]
    usage: str
    droppable: tuple[str, ...]
    """The entries of `memory.stat` that the system drops to make room."""
    events: str


_VERSION_1 = _GroupFiles(
    ("memory.limit_in_bytes",),
    "memory.usage_in_bytes",
    ("total_active_file", "total_inactive_file"),
    "memory.oom_control",
)
_VERSION_2 = _GroupFiles(
    ("memory.max", "memory.high"),
    "memory.current",
    ("active_file", "inactive_file"),
    "memory.events",
)


def in_force() -> list[Limit]:
    """Those that can be read. Any of them may change while the process runs."""
    found: list[Limit] = []
    for limits in (_of_the_machine(), _of_the_hub(), _of_ulimit(), _of_commitments()):
        with suppress(psutil.Error, OSError, ValueError, KeyError):
            found += limits
    return found


def lowest(found: Iterable[Limit]) -> Limit | None:
    """Returns the smallest of the limits on resident memory."""
    bounds = (each for each in found if each.bounds_resident)
    return min(bounds, key=lambda each: each.size, default=None)


def kills() -> dict[str, int]:
    """Returns how many processes of our control group were killed for memory, by that group."""
    with suppress(OSError):
        if counter := _counter_of_kills(_GROUPS, _GROUPS_OF_THIS_PROCESS):
            match = _KILLS.search(read_at(counter[1], 512, 0))
            return {counter[0]: int(match[1])} if match else {}
    return {}


@cache
def _counter_of_kills(top: Path, memberships: Path) -> tuple[str, int] | None:
    """Returns the nearest group that has one, and its file. That stays open, for every cell."""
    with suppress(OSError):
        for folder, files in _groups(top, _read(memberships)):
            with suppress(OSError):
                return folder, os.open(f"{folder}/{files.events}", os.O_RDONLY)
    return None


def is_in_our_group(pid: int) -> bool:
    with suppress(OSError):
        return _read(_PROC / f"{pid}/cgroup") == _read(_GROUPS_OF_THIS_PROCESS)
    return False


def _of_the_machine() -> Iterator[Limit]:
    memory = psutil.virtual_memory()
    yield Limit(None, memory.total, memory.total - memory.available, is_shared=True)
    for folder, files in _groups(_GROUPS, _read(_GROUPS_OF_THIS_PROCESS)):
        for name in files.limits:
            with suppress(OSError, ValueError):  # "max" stands for none.
                if (size := int(_read(f"{folder}/{name}"))) < memory.total:
                    yield Limit(name, size, _used_by_group(folder, files), is_shared=True)


@lru_cache(maxsize=1)
def _groups(top: Path, memberships: str) -> list[tuple[str, _GroupFiles]]:
    """Every ancestor's limit holds too. In a container, its own group is mounted as the top."""
    found = []
    for line in memberships.splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or "memory" in controllers.split(","):
            group = PurePosixPath(path.lstrip("/"))
            files = _VERSION_1 if controllers else _VERSION_2
            found += [(str(top / controllers / each), files) for each in (group, *group.parents)]
    return found


def _used_by_group(folder: str, files: _GroupFiles) -> int:
    try:
        used = int(_read(f"{folder}/{files.usage}"))
    except OSError:
        return psutil.Process().memory_info().rss
    with suppress(OSError):
        entries = _entries(f"{folder}/memory.stat")
        used -= sum(int(entries.get(name, 0)) for name in files.droppable)
    return max(used, 0)


def _of_the_hub() -> Iterator[Limit]:
    """Where JupyterHub enforces it, a control group has it too, and counts the other kernels."""
    if (size := int(os.environ.get("MEM_LIMIT", 0))) > 0:
        yield Limit("MEM_LIMIT", size, psutil.Process().memory_info().rss + meter.recent())


def _of_ulimit() -> Iterator[Limit]:
    """They count address space, whether or not it is resident. Only Linux enforces them."""
    if sys.platform == "linux":
        if (size := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
            used = psutil.Process().memory_info().vms
            yield Limit("ulimit -v", size, used, counts_untouched=True)
        if (size := resource.getrlimit(resource.RLIMIT_DATA)[0]) != resource.RLIM_INFINITY:
            used = psutil.Process().memory_info().data
            yield Limit("ulimit -d", size, used, bounds_resident=False, counts_untouched=True)


def _of_commitments() -> Iterator[Limit]:
    """In this mode Linux promises no more than it has, to all processes together."""
    if int(_read(_PROC / "sys/vm/overcommit_memory")) == 2:
        entries = _entries(_PROC / "meminfo")
        size, used = (1024 * int(entries[name]) for name in ("CommitLimit:", "Committed_AS:"))
        yield Limit(
            "vm.overcommit_memory", size, used, bounds_resident=False, counts_untouched=True
        )


def _entries(file: Path | str) -> dict[str, str]:
    return {words[0]: words[1] for words in map(str.split, _read(file).splitlines()) if words[1:]}


def _read(file: Path | str) -> str:
    """It keeps the GIL, since the sampler asks too. Only Linux has these files."""
    if sys.platform != "linux" or not (content := read_proc(os.fspath(file), 2**14)):
        raise OSError("the file cannot be read")
    return os.fsdecode(content)

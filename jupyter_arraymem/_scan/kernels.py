"""This module gathers what the user's kernels hold, from the system and from their records."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import filterfalse

import psutil

from .._libraries import nvidia
from .._model.block import HOST
from .._model.errors import logged
from .._model.kernels import Gpu, Kernel, Kernels, Record
from .._model.peaks import Room
from .._model.records import Device, OtherKernels
from .._process import family, kernels, limits, record_files
from .deaths import death_of

_SECONDS_FOR_WORKERS = 0.4
_MUCH = 0.25
"""The share of a limit from which other kernels are worth a line."""


def survey() -> Kernels:
    """Lists the user's kernels and their recent deaths. It writes nothing."""
    (living, dead), gpus, found = kernels.records(), nvidia.every_gpu(), []
    running = _with_workers(living.values(), family.parents())
    end = time.monotonic() + _SECONDS_FOR_WORKERS
    for (process, record), workers in running:
        with suppress(psutil.Error):
            found.append(
                Kernel(
                    process.pid,
                    record.notebook if record else kernels.notebook_of(process),
                    process.memory_info().rss,
                    _on_gpus(gpus, [process.pid, *workers]),
                    _idle(record) if record else None,
                    record.roots if record and record.roots_cell is not None else None,
                    record.roots_cell if record else None,
                    _own_memory(workers, end),
                    is_this=process.pid == os.getpid(),
                )
            )
    kills, oldest = limits.kills(), time.time() - record_files.KEPT_SECONDS
    return Kernels(
        tuple(sorted(found, key=lambda each: -(each.resident or 0) - (each.workers or 0))),
        tuple(death_of(record, kills) for record in dead.values() if record.written > oldest),
        None if gpus is None else tuple(map(_gpu, gpus)),
    )


def holding_much(room: Room | None, devices: Sequence[Device]) -> tuple[OtherKernels, ...]:
    """Returns what other kernels hold, of each limit that it is much of."""
    found: list[OtherKernels] = []
    others = cache(_other_kernels)  # Listed only if a limit is that full, and then once.
    with logged("Looking for other kernels"):
        if room and room.others and room.others >= _MUCH * (limit := room.ceiling + room.others):
            sharing = (p for p in others() if not room.under or limits.is_in_our_group(p[0]))
            found += _if_much(HOST, [sum(map(_anonymous_bytes, pids)) for pids in sharing], limit)
        for device in devices:
            if (driver := device.driver) and driver.parts.get("others", 0) >= _MUCH * driver.total:
                held = nvidia.by_process(int(device.name.partition(":")[2]))
                sizes = [sum(held.get(pid, 0) for pid in pids) for pids in others()]
                found += _if_much(device.name, sizes, driver.total)
    return tuple(found)


def _idle(record: Record) -> float:
    return 0.0 if record.is_running else max(time.time() - record.since, 0.001)


def _with_workers(
    living: Iterable[Record], parents: Mapping[int, int]
) -> list[tuple[kernels.Running, dict[int, int]]]:
    """Returns each running kernel with its descendants. One kernel is never another's worker."""
    running = kernels.running(list(living))
    pids = {each.process.pid for each in running}
    parents = {pid: parent for pid, parent in parents.items() if pid not in pids}
    return [(each, family.descendants(each.process.pid, parents)) for each in running]


def _other_kernels() -> list[list[int]]:
    """Returns the process ids of each other kernel: its own, and then its workers'."""
    parents = family.parents()
    ours = {os.getpid(), *family.descendants(os.getpid(), parents)}
    return [
        # A fork's counters are mostly of its parent's pages.
        [process.pid, *filterfalse(family.is_a_fork, workers)]
        for (process, _), workers in _with_workers(kernels.records()[0].values(), parents)
        if process.pid not in ours
    ]


def _anonymous_bytes(pid: int) -> int:
    with suppress(psutil.Error):
        figures = psutil.Process(pid).memory_info()
        return figures.rss - getattr(figures, "shared", 0)
    return 0


def _if_much(device: str, sizes: list[int], limit: int) -> Iterator[OtherKernels]:
    if sum(sizes) >= _MUCH * limit:
        yield OtherKernels(device, sum(map(bool, sizes)), sum(sizes), limit)


def _own_memory(workers: Mapping[int, int], end: float) -> int | None:
    total = 0
    for pid, parent in workers.items():
        own = family.own_memory(pid, parent) if time.monotonic() < end else None
        if own is None and (family.pages(pid) or (psutil.pid_exists(pid) and not psutil.LINUX)):
            return None
        total += own.nbytes if own else 0
    return total


def _on_gpus(gpus: list[nvidia.WholeGpu] | None, pids: list[int]) -> dict[str, int] | None:
    if gpus is None or any(gpu.by_process is None for gpu in gpus):
        return None
    sizes = {gpu.name: sum((gpu.by_process or {}).get(pid, 0) for pid in pids) for gpu in gpus}
    return {name: nbytes for name, nbytes in sizes.items() if nbytes}


def _gpu(gpu: nvidia.WholeGpu) -> Gpu:
    held = gpu.by_process
    others = None if held is None else sum(held[p] for p in held if not kernels.is_this_users(p))
    return Gpu(gpu.name, gpu.used, gpu.total, others)

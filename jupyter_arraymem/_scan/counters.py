"""This module reads the counters of the process and of each allocator, and resets none.

From them follows a device's *room*: what one library could still get there, whoever has the rest.
"""

import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

from .._libraries import catalog, nvidia, threads
from .._libraries.adapter import Adapter, Allocator, defines, method_of
from .._libraries.in_use import Libraries
from .._libraries.internal_parts import DeferredReading, DeviceAllocator
from .._model.block import HOST, Counters, FreeMemory, Level, Levels, Usage, is_on_host, total_usage
from .._model.errors import logged
from .._model.peaks import Room
from .._model.records import Device, Driver
from .._model.runs import by_library_and_device, runs_of
from .._model.sizes import HUGE
from .._model.snapshot import Snapshot
from .._process import gauges

_WAIT, _MOST_WAITS = 0.004, 40


class Allocators(NamedTuple):
    """This is what every library's allocator had at one moment."""

    levels: Mapping[str, Levels] = {}
    """By library. One that is unread has those that it last gave."""
    unread: frozenset[str] = frozenset()

    def updated(self, answers: Mapping[str, Levels | None]) -> "Allocators":
        known = {name: levels for name, levels in answers.items() if levels is not None}
        levels = {name: Levels() for name in answers} | dict(self.levels) | known
        return Allocators(levels, self.unread.union(answers).difference(known))

    def on(self, device: str) -> dict[str, Level]:
        """By library. Empty if one that uses the device is unread, since the sum is not known."""
        found = {name: levels[device] for name, levels in self.levels.items() if device in levels}
        return found if self.unread.isdisjoint(found) else {}

    def counters(self) -> dict[str, Counters]:
        """Returns them by device. One may have a peak, although nothing is in use there now."""
        found = {}
        for device in dict.fromkeys(chain.from_iterable(self.levels.values())):
            if not is_on_host(device) and (levels := self.on(device)):
                in_use, limit, _ = total_usage([level.usage for level in levels.values()])
                peaks = {name: level.peak for name, level in levels.items() if level.peak}
                found[device] = Counters(in_use, limit, peaks, tuple(levels))
        return found


def of_the_host(workers: int = 0) -> Counters | None:
    if (resident := gauges.resident_bytes()) is None:
        return None
    return Counters(resident + workers, None, {HOST: gauges.most_resident_bytes()}, (), workers)


def wait_for_releases(since: int) -> None:
    """Waits while memory still falls, since a library may free on a thread of its own."""
    now = gauges.resident_bytes() or 0
    for _ in range(_MOST_WAITS):
        if now - since < HUGE:
            return
        time.sleep(_WAIT)
        before, now = now, gauges.resident_bytes() or 0
        if now >= before:
            return


def of_the_devices(before: Allocators) -> Allocators:
    """Reads the allocators, as far as they can be read on this thread."""
    is_ours, adapters = threads.is_ours(), catalog.in_use(Allocator.usage)
    answers = {a.name: _levels(a) for a in adapters if not (is_ours and _is_untried(a, before))}
    still_in_use = {name: levels for name, levels in before.levels.items() if name in answers}
    return Allocators(still_in_use).updated(answers)


def for_the_cells_thread(now: Allocators) -> Iterator[tuple[str, DeferredReading]]:
    """By library, how to read those that our own thread must not."""
    for adapter in catalog.in_use(Allocator.usage):
        if _is_untried(adapter, now):
            yield adapter.name, DeferredReading([partial(_levels, adapter)], itemgetter(0))
        elif calls := method_of(adapter, DeviceAllocator.deferred_reading)():
            yield adapter.name, calls


def _is_untried(adapter: Adapter, known: Allocators) -> bool:
    """Whatever a plug-in's `usage` sets up at its first call, it does on the cell's thread."""
    return adapter.name not in known.levels and not defines(adapter, DeviceAllocator.levels)


def _levels(adapter: Adapter) -> Levels | None:
    with logged(f"The {adapter.name} allocator"):  # A report names an adapter that fails.
        return method_of(adapter, DeviceAllocator.levels)()
    return None


def room_on(device: Device, allocators: Allocators, library: str | None = None) -> Room | None:
    """Returns a library's room, by default that of the neediest. None if no end is known."""
    levels = allocators.on(device.name)
    if library is None:
        most = {name: max(level.peak or 0, level.usage.in_use) for name, level in levels.items()}
        library = max(most, key=most.__getitem__, default=None)
    unmeasured = {adapter.name for adapter in catalog.in_use(DeviceAllocator.hides_its_pool)}
    if library is None or library in unmeasured:
        return None
    own = levels[library].usage if library in levels else Usage(0)
    allowed = max(own.limit - own.in_use, 0) if own.limit else None
    in_use = sum(level.usage.in_use for level in levels.values())
    whose = library if len(levels) > 1 else None
    if (free := _free(device)) is None:
        if allowed is None:
            return None
        is_set_aside = _pool(own) >= (own.limit or 0)
        return Room(allowed, in_use, others=0 if is_set_aside else None, library=whose)
    there = _pool(own) - own.in_use + free.nbytes
    if allowed is not None and allowed <= there:
        return Room(allowed, in_use, others=0, library=whose)
    if device.driver and "others" in device.driver.parts:
        return Room(there, in_use, others=device.driver.parts["others"], library=whose)
    ours = max(sum(_pool(level.usage) for level in levels.values()), device.nbytes)
    others = max(free.total - free.nbytes - ours, 0)
    return Room(there, in_use, others=others, others_are_sure=False, library=whose)


def _pool(usage: Usage) -> int:
    return max(usage.reserved or 0, usage.in_use)


def _free(device: Device) -> FreeMemory | None:
    """Returns what is free on a device. NVML is asked only where a question has started it."""
    if device.name.startswith("mps:") and (room := gauges.room_and_cause()):  # It is the host's.
        return FreeMemory(room.nbytes, room.ceiling + (room.others or 0))
    for adapter in catalog.in_use(DeviceAllocator.free_memory):
        with logged(f"The {adapter.name} allocator"):
            if (free := method_of(adapter, DeviceAllocator.free_memory)(device.name)) is not None:
                return free
    return nvidia.free(int(device.name.partition(":")[2])) if device.driver else None


def with_drivers(snapshot: Snapshot, libraries: Libraries) -> tuple[Device, ...]:
    names = (re.fullmatch(r"cuda:(\d+)", device.name) for device in snapshot.devices)
    found = nvidia.read(int(match[1]) for match in names if match)
    readings = {f"cuda:{ordinal}": reading for ordinal, reading in found.items()}
    drivers = {name: _driver(name, each, snapshot, libraries) for name, each in readings.items()}
    devices = tuple(replace(each, driver=drivers.get(each.name)) for each in snapshot.devices)
    if not any(device.peak for device in devices):
        return devices
    now = of_the_devices(Allocators())
    return tuple(
        replace(device, peak=replace(device.peak, room=room_on(device, now)))
        if device.peak
        else device
        for device in devices
    )


def _driver(
    name: str, reading: nvidia.GpuMemory, snapshot: Snapshot, libraries: Libraries
) -> Driver:
    sizes = by_library_and_device(runs_of(snapshot.buffers))
    arrays = Counter({library: n for (library, device), n in sizes.items() if device == name})
    measured = {"arrays": arrays.total()} | {
        f"pool:{library}": usage.reserved - arrays[library]
        for library, usage in libraries.usage_on(name).items()
        if usage.reserved
    }
    # Managed memory, or a pending result, can be more than the driver has given out.
    ours = left = min(reading.this_process or reading.used, reading.used)
    parts = {}
    for part, nbytes in measured.items():
        parts[part] = min(max(nbytes, 0), left)
        left -= parts[part]
    if reading.this_process is None:
        return Driver(reading.used, reading.total, parts | {"untold": left})
    parts |= {"process": left, "others": reading.used - ours}
    return Driver(reading.used, reading.total, parts)

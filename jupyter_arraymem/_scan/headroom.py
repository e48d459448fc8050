"""A device's room is what one library could still get there, whoever has the rest."""

import re
from collections import Counter
from dataclasses import replace

from .._libraries import catalog, nvidia
from .._libraries.adapter import method_of
from .._libraries.in_use import Libraries
from .._libraries.internal_parts import DeviceAllocator
from .._model.block import FreeMemory, Usage
from .._model.errors import logged
from .._model.peaks import Room
from .._model.records import Device, Driver
from .._model.runs import by_library_and_device, runs_of
from .._model.snapshot import Snapshot
from .._process import gauges
from . import counters
from .counters import Allocators


def on(device: Device, allocators: Allocators, library: str | None = None) -> Room | None:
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
    now = counters.of_the_devices(Allocators())
    return tuple(
        replace(device, peak=replace(device.peak, room=on(device, now))) if device.peak else device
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

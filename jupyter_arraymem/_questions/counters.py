"""The counters that are safe to read at any moment, from any thread. None is ever reset."""

from .._libraries.in_use import Libraries
from .._model.block import HOST, Counters, is_on_host
from .._process import gauges


def of_the_host() -> Counters | None:
    if (resident := gauges.resident_bytes()) is None:
        return None
    return Counters(resident, None, {HOST: gauges.most_resident_bytes()})


def of_the_devices() -> dict[str, Counters]:
    """A device may have an allocator's peak, although nothing is in use there now."""
    libraries, found = Libraries(), dict[str, Counters]()
    for name, adapter in libraries.adapters.items():
        usage = libraries.ask(adapter, adapter.usage) or {}
        peaks = libraries.ask(adapter, adapter._peaks) or {}
        for device in dict.fromkeys([*usage, *peaks]):
            in_use, limit, _ = usage.get(device, (0, None, None))
            other = found.get(device, Counters(0, None, {}, allocators=0))
            found[device] = Counters(
                other.in_use + int(in_use),
                max(limit or 0, other.limit or 0) or None,
                {**other.peaks, **({name: peaks[device]} if device in peaks else {})},
                other.allocators + 1,
            )
    return {device: reading for device, reading in found.items() if not is_on_host(device)}

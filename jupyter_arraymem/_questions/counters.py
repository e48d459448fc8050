"""The counters that are safe to read at any moment, from any thread. None is ever reset."""

import time
from contextlib import suppress

from .._libraries import catalog
from .._model.block import HOST, Counters, Usage, is_on_host
from .._process import gauges

_MUCH = 128 * 2**20
_WAIT, _MOST_WAITS = 0.004, 40


def of_the_host() -> Counters | None:
    if (resident := gauges.resident_bytes()) is None:
        return None
    return Counters(resident, None, {HOST: gauges.most_resident_bytes()})


def wait_for_releases(since: int) -> None:
    """JAX frees on a thread of its own, so a cell's end may come before its arrays' does."""
    now = gauges.resident_bytes() or 0
    for _ in range(_MOST_WAITS):
        if now - since < _MUCH:
            return
        time.sleep(_WAIT)
        before, now = now, gauges.resident_bytes() or 0
        if now >= before:
            return


def of_the_devices() -> dict[str, Counters]:
    """A device may have an allocator's peak, although nothing is in use there now."""
    found: dict[str, Counters] = {}
    for adapter in catalog.in_use():
        usage, peaks, name = dict[str, Usage](), dict[str, int](), adapter.name
        with suppress(Exception):  # A report names an adapter that fails.
            usage = adapter.usage()
            peaks = adapter._peaks()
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

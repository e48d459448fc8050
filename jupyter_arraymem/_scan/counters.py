"""The process and each allocator keep counters, which are read here. None is ever reset."""

import time
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

from .._libraries import catalog, threads
from .._libraries.adapter import Adapter, Allocator, defines, method_of
from .._libraries.internal_parts import DeferredReading, DeviceAllocator
from .._model.block import HOST, Counters, Level, Levels, is_on_host, total_usage
from .._model.errors import logged
from .._model.sizes import HUGE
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


def of_the_host() -> Counters | None:
    if (resident := gauges.resident_bytes()) is None:
        return None
    return Counters(resident, None, {HOST: gauges.most_resident_bytes()})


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

"""Splits the process's resident memory into parts that add up."""

from collections.abc import Collection
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from .._heap.guards import with_quick_switches
from .._libraries.in_use import Libraries
from .._model.account import Process
from .._model.block import Block, is_on_host
from .._process import gauges, malloc, pages

_SMALL = 4 * pages.PAGE
"""A smaller buffer shares its pages with others, and counts in full."""
_SLIGHT = 32 * 2**20


class Readings(NamedTuple):
    """Taken before a capture, whose own memory would be in them."""

    resident: gauges.Resident
    in_malloc: int | None
    in_pools: int

    @property
    def spare(self) -> int | None:
        if self.in_malloc is None:
            return self.in_pools or None
        return self.in_malloc + self.in_pools


def take_readings(libraries: Libraries) -> Readings | None:
    with suppress(MemoryError):
        if (resident := gauges.resident()) is not None:
            in_malloc = with_quick_switches(malloc.spare_bytes)
            return Readings(resident, in_malloc, with_quick_switches(libraries.spare))
    return None


def tidy_up(readings: Readings) -> None:
    """Hand back what a large capture has left spare, unless malloc had more than that before."""
    now = gauges.resident()
    if now and now.total - readings.resident.total > max(readings.in_malloc or 0, _SLIGHT):
        malloc.trim()


def process_of(
    readings: Readings, libraries: Libraries, blocks: Collection[Block] | None, python: int | None
) -> Process:
    filled = {name for name, a in libraries.adapters.items() if a._fills_what_has_no_address}
    buffers = None if blocks is None else with_quick_switches(lambda: _resident(blocks, filled))
    measured = {
        "buffers": buffers,
        "python": python,
        "code": readings.resident.mapped,
        "spare": readings.spare,
    }
    parts = {name: size for name, size in measured.items() if size is not None}
    # Objects are weighed whether or not they are resident, so their part is the first to yield.
    for name in ("python", "buffers", "spare", "code"):
        if name in parts and (excess := sum(parts.values()) - readings.resident.total) > 0:
            parts[name] = max(parts[name] - excess, 0)
    parts["other"] = readings.resident.total - sum(parts.values())
    return Process(readings.resident.total, gauges.limit(), parts)


def _resident(blocks: Collection[Block], filled: set[str]) -> int | None:
    on_host, in_full, spans = cache(is_on_host), 0, []
    for block in blocks:
        if (block.end or block.library in filled) and on_host(block.device):
            if block.nbytes < _SMALL or not block.end:
                in_full += block.nbytes
            else:
                spans.append((block.start, block.end))
    large = pages.resident_bytes(spans)
    return None if large is None else large + in_full

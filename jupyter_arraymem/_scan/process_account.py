"""This module splits the process's resident memory into parts that add up."""

from collections.abc import Collection
from contextlib import suppress
from functools import partial
from itertools import compress, groupby
from operator import attrgetter
from typing import NamedTuple

from .._heap.deadline import Deadline
from .._heap.guards import with_quick_switches
from .._libraries.in_use import Libraries
from .._libraries.internal_parts import DeviceAllocator
from .._model.basics import size_of
from .._model.block import is_on_host
from .._model.blocks import Blocks
from .._model.peaks import Peak, Room
from .._model.records import Process, Worker, workers_bytes
from .._model.sizes import LARGE
from .._process import gauges, malloc, pages
from .._process.reserve import reserve
from .._process.workers import meter

_SMALL = 4 * pages.PAGE
"""A smaller buffer shares its pages with others, and counts in full."""


class ProcessReadings(NamedTuple):
    """These are taken before a capture, whose own memory would be in them."""

    resident: gauges.Resident
    spare: int | None
    room: Room | None = None
    workers: tuple[Worker, ...] | None = None
    data: int | None = None
    """What is resident of mapped data files and of shared memory."""


def take_readings(deadline: Deadline) -> ProcessReadings | None:
    with suppress(MemoryError):
        if (resident := gauges.resident()) is not None:
            spare = malloc.spare_bytes(deadline.in_time)
            workers = with_quick_switches(partial(meter.measure_all, deadline.in_time))
            room = with_quick_switches(partial(gauges.room_and_cause, reserve.lent))
            data = resident.mapped and pages.mapped_data_bytes(resident.mapped)
            return ProcessReadings(resident, spare, room, workers, data)
    return None


def tidy_up(readings: ProcessReadings) -> None:
    """Hand back what a large capture has left spare, unless malloc had more than that before."""
    now = gauges.resident()
    if now and now.total - readings.resident.total > max(readings.spare or 0, LARGE):
        malloc.trim()


def process_of(
    readings: ProcessReadings, libraries: Libraries, blocks: Blocks | None, python: int | None
) -> Process:
    filled = libraries.each(DeviceAllocator.fills_what_has_no_address).keys()
    buffers = None if blocks is None else _resident(blocks, filled)
    code = readings.resident.mapped and readings.resident.mapped - (readings.data or 0)
    measured = {"buffers": buffers, "python": python, "mapped": readings.data, "code": code}
    measured["spare"] = readings.spare
    parts = {name: size for name, size in measured.items() if size is not None}
    # Objects are weighed whether or not they are resident, so their part is the first to yield.
    for name in ("python", "buffers", "spare", "mapped", "code"):
        if name in parts and (excess := sum(parts.values()) - readings.resident.total) > 0:
            parts[name] = max(parts[name] - excess, 0)
    parts["other"] = readings.resident.total - sum(parts.values())
    limit = with_quick_switches(gauges.limit)
    return Process(readings.resident.total, limit, parts, None, readings.room, readings.workers)


def up_to_now(peak: Peak | None, readings: ProcessReadings) -> Peak | None:
    """Returns the peak, raised to what the process and its workers have now if that is more.

    The workers may have grown between two readings of a cell, or while none was running.
    """
    workers = workers_bytes(readings.workers or ())
    now = readings.resident.total + workers
    if peak is None or workers < LARGE or now < peak.nbytes + LARGE:
        return peak
    return Peak(
        peak.device, now, True, now, now, peak.limit, workers=workers, workers_after=workers
    )


def _resident(blocks: Blocks, filled: Collection[str]) -> int | None:
    rows = blocks.with_objects([])
    in_rows, large_rows = rows.nbytes, rows.where(lambda block: block.nbytes >= _SMALL)
    in_full, spans = in_rows - large_rows.nbytes, list(large_rows.row_spans())
    for (library, device), run in groupby(blocks.objects, attrgetter("library", "device")):
        if is_on_host(device):
            own = list(filter(None if library in filled else attrgetter("end"), run))
            sizes = list(map(size_of, own))
            large = [b for b in compress(own, map(_SMALL.__le__, sizes)) if b.end]
            in_full += sum(sizes) - sum(block.nbytes for block in large)
            spans += map(attrgetter("start", "end"), large)
    in_pages = pages.resident_bytes(spans)
    return None if in_pages is None else in_pages + in_full

"""A page is the report as every view shows it. It is safe to print, and its size is bounded."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from .._model import codec
from .._model.block import is_remote
from .._model.outcomes import History, Note, in_stale_caches, left_in_history, much_spare
from .._model.records import HISTORY, HOLDERS, Buffer, Device, Holder
from .._model.runs import by_library_and_device, runs_of
from .._model.selection import Row, Rows
from .._model.snapshot import Snapshot, releasable_bytes, sum_totals
from .._model.text import format_size, name_list, short_path
from . import account, chart, words, workers
from .account import ProcessBar
from .layout import Layout, Paging, Paths, Small
from .notes import sentence
from .peaks import with_headroom
from .words import STYLES, figure, type_of
from .workers import Advice

PATH_WIDTH = 400
_MOST_WORKERS = 4
COLUMNS = "holds", "frees", "buffers"


@dataclass(frozen=True)
class HolderShare:
    """This is one holder's part of a device's bar."""

    holder: Holder
    label: str
    nbytes: int
    size: str


@dataclass(frozen=True)
class DeviceBar:
    """This is the bar of one device, with the lines below it."""

    name: str
    size: str
    allocator: str
    driver: str
    peak: str
    scale: int
    """The bytes that the whole bar stands for."""
    unexplained: int
    parts: list[HolderShare]


@dataclass(frozen=True)
class BufferRow:
    """This is the row of one buffer, under an open root."""

    id: str
    path: str
    type: str
    size: str
    library: str
    devices: str
    cell: int | None


@codec.written_with(buffers=codec.only_if_set, paging=codec.only_if_set)
@dataclass(frozen=True)
class RootRow:
    """This is the row of one root."""

    name: str
    """The target for `free`. `label` is the one to show."""
    label: str
    holder: Holder
    holds: str
    frees: str
    takes: str
    """What goes with it besides."""
    count: int
    largest: str
    parts: str
    python: str
    """Its plain objects and mapped files."""
    detail: str
    growing: bool
    cell: int | None
    freeable: bool
    buffers: list[BufferRow] | None = None
    paging: Paging | None = None

    @property
    def figures(self) -> tuple[str, str, str]:
        """One for each of `COLUMNS`."""
        return self.holds, self.frees, f"{self.count:,}" if self.count else ""


@dataclass(frozen=True)
class HolderGroup:
    """These are the rows under one holder."""

    holder: Holder
    title: str
    size: str
    paging: Paging
    rows: list[RootRow]
    small: Small | None

    def printed(self) -> tuple[list[RootRow], str]:
        """Returns the rows for a view that cannot be paged, and its words for the others."""
        large = self.paging.total - (self.small.count if self.small else 0)
        if large > len(self.rows):
            return self.rows, f"… and {self.paging.total - len(self.rows):,} more"
        if self.small:
            return self.rows[:large], f"{'… and ' if large else ''}{self.small.text}"
        return self.rows, ""


@dataclass(frozen=True)
class Page:
    """This is a whole report, in words."""

    devices: list[DeviceBar]
    process: ProcessBar | None
    groups: list[HolderGroup]
    holders: list[tuple[Holder, str]]
    libraries: list[str]
    releasable: str | None
    summary: str
    notes: list[str]
    tips: list[str]
    """Commands that the summary does not give."""
    cells: list[chart.CellBar]
    gauges: list[chart.Gauge]
    growing: list[str]
    workers: list[Advice]


def build_page(
    whole: Snapshot,
    layout: Layout,
    paths: Paths,
    parts: Mapping[str, str],
    history: History,
    notes: Sequence[str],
    tips: Sequence[str],
    *,
    is_live: bool,
) -> Page:
    """Puts a layout into words. `parts` sums up some rows, by their roots' names."""
    complete, growing = whole.complete, [name for name, _ in history.growing]
    groups = []
    for holder, (rows, paging) in layout.groups.items():
        size = _share(layout.matching[holder], whole.totals[holder], complete)
        worded = [_root_row(row, layout, paths, parts, growing) for row in rows]
        small = layout.small.get(holder)
        groups.append(HolderGroup(holder, STYLES[holder].title, size, paging, worded, small))
    releasable = releasable_bytes(whole)
    *remarks, summary = _conclusions(whole, layout.found, is_live)
    return Page(
        devices=[_device_bar(device, complete) for device in _few(layout.found.devices)],
        process=account.process_bar(whole.process) if whole.process else None,
        groups=groups,
        holders=[(holder, style.title) for holder, style in STYLES.items()],
        libraries=sorted({library for library, _ in by_library_and_device(runs_of(whole.buffers))}),
        releasable=words.amount(releasable, complete) if releasable else _spare(whole),
        summary=summary,
        notes=[*account.notes(whole), *words.notes(whole), *notes, *remarks],
        tips=[*account.groups(whole, is_live=is_live), *workers.other_kernels(whole), *tips],
        cells=chart.cell_bars(history.cells),
        gauges=chart.gauges(whole),
        growing=[short_path(name, 40) for name in growing[:8]],
        workers=list(workers.advice(whole, is_live=is_live)),
    )


def _conclusions(snapshot: Snapshot, found: Snapshot, is_live: bool) -> list[str]:
    """Returns the closing lines. The last is the summary, of what plain `free` gives back."""
    has_history = any(snapshot.totals[holder] for holder in HISTORY)
    going = {r.name for r in Rows(snapshot).roots if r.holder in HISTORY} if has_history else ()
    left, cached = list(left_in_history(snapshot, going)), list(in_stale_caches(snapshot))
    if is_live:
        left = [Note("to drop", names=note.names, cause=note) for note in left]
        cached = [Note("to drop caches", cause=note) for note in cached]
    lines = list(map(sentence, left + cached))
    spare = _spare(snapshot)
    if releasable := releasable_bytes(snapshot):
        garbage = snapshot.totals["garbage"]
        what = "old outputs, errors and garbage" if garbage else "old outputs and errors"
        what = "garbage" if garbage == releasable else what
        held = f"{figure(releasable, snapshot.complete)} is held by {what} alone"
        return [*lines, f"{held}, and allocators keep {spare} spare." if spare else f"{held}."]
    if spare:
        return [*lines, f"Allocators keep {spare} spare."]
    return lines or [_nothing_to_free(snapshot, found)]


def _spare(snapshot: Snapshot) -> str | None:
    nbytes = much_spare(snapshot)
    return format_size(nbytes) if nbytes else None


def _nothing_to_free(snapshot: Snapshot, found: Snapshot) -> str:
    if not snapshot.complete:
        return "How much old outputs and errors hold is not known."
    if not any(snapshot.totals.values()):
        if any(root.mapped for root in snapshot.roots):
            return "No arrays are alive, but for mapped files."
        is_unsure = snapshot.warnings or snapshot.unmeasured
        return "No arrays were found." if is_unsure else "No arrays are alive."
    if not found.roots:
        return "No buffer matches."
    return "Nothing is held by old outputs or errors alone."


def _figure_if_any(nbytes: int, complete: bool) -> str:
    """Beside Python objects, "0 B" would read as nothing at all."""
    return figure(nbytes, complete) if nbytes or not complete else ""


def _share(matching: int, nbytes: int, complete: bool) -> str:
    whole = _figure_if_any(nbytes, complete)
    part = _figure_if_any(matching, complete) or ("0 B" if nbytes else "")
    return whole if part == whole else f"{part} of {whole}"


def _few(devices: Sequence[Device]) -> list[Device]:
    """The workers of a large cluster share one bar."""
    remote = [device for device in devices if is_remote(device.name)]
    if len(remote) <= _MOST_WORKERS:
        return list(devices)
    cluster = Device(words.counted(len(remote), "worker"), sum_totals(d.totals for d in remote))
    return [cluster, *(device for device in devices if not is_remote(device.name))]


def _device_bar(device: Device, complete: bool) -> DeviceBar:
    held = [(holder, size) for holder in HOLDERS if (size := device.totals.get(holder))]
    unexplained = (device.unexplained or 0) if complete else 0
    return DeviceBar(
        name=device.name,
        size=figure(device.nbytes, complete),
        allocator=words.allocator(device, unexplained),
        driver=account.driver_line(device.driver) if device.driver else "",
        peak=with_headroom(device.peak, device.peak.room if device.peak else None),
        scale=max(device.nbytes, device.bytes_in_use or 0, device.bytes_limit or 0),
        unexplained=unexplained,
        parts=[HolderShare(h, STYLES[h].short_name, n, figure(n, complete)) for h, n in held],
    )


def _root_row(
    row: Row, layout: Layout, paths: Paths, parts: Mapping[str, str], growing: Collection[str]
) -> RootRow:
    root, complete, figures = row.root, layout.found.complete, layout.figures[row.root.name]
    takes = words.takes(figures.takes, figures.history)
    inside = parts[root.name] + _cell_of(row) if root.name in parts else _detail(row, paths)
    besides = [account.python_objects(root.python), account.mapped(root.mapped)]
    output = re.fullmatch(r"Out\[(\d{1,18})\]", root.name)
    buffers, paging = layout.opened.get(root.name, (None, None))
    return RootRow(
        name=root.name,
        label=short_path(root.name, 120),
        holder=root.holder,
        holds=_share(figures.matching, figures.own, complete),
        frees=figure(figures.frees, complete) if root.nbytes or root.frees or not complete else "",
        takes=takes,
        count=len(row),
        largest=type_of(row.largest) if row.largest else "",
        parts=parts.get(root.name, ""),
        python="; ".join(filter(None, besides)),
        detail="; ".join(filter(None, [takes, *besides, inside])),
        growing=root.name in growing,
        cell=int(output[1]) if output else None,
        freeable=root.holder in HISTORY,
        buffers=[_buffer_row(b, paths[b.id, root.name]) for b in buffers] if buffers else None,
        paging=paging,
    )


def _cell_of(row: Row) -> str:
    cell, *others = row.cells()
    return "" if others or cell is None else f", made in cell {cell}"


def _detail(row: Row, paths: Paths) -> str:
    if (largest := row.largest) is None:
        is_cached = row.root.frees and not row.root.python
        return "arrays that a library caches for it" if is_cached else ""
    path = paths[largest.id, row.root.name]
    detail = type_of(largest) if path == row.root.name else f"{short_path(path)} {type_of(largest)}"
    if len(row) > 1:
        detail = f"largest: {detail}"
    return detail if largest.cell is None else f"{detail}, made in cell {largest.cell}"


def _buffer_row(buffer: Buffer, path: str) -> BufferRow:
    return BufferRow(
        buffer.id, short_path(path, PATH_WIDTH), type_of(buffer), format_size(buffer.nbytes),
        buffer.library, name_list(buffer.devices, 4), buffer.cell,
    )  # fmt: skip

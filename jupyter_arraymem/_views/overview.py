"""The report as any view shows it: devices, then roots by holder, then the next step."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from .._model.errors import printable, shortened
from .._model.records import HOLDERS, Buffer, Device, Holder, unspelled_path
from .._model.selection import Row, rows
from .._model.sizes import format_size
from .._model.snapshot import Snapshot, releasable_bytes

ROWS_PER_HOLDER = 10
RAISE_THE_LIMIT = "%config ArrayMem.time_limit = 60"

TITLES: Mapping[Holder, str] = {
    "user": "Your variables",
    "library": "Libraries",
    "native": "Native code",
    "traceback": "Only the last error",
    "output": "Only cell outputs",
    "garbage": "Garbage",
    "unknown": "Undecided",
}
SHORT_NAMES: Mapping[Holder, str] = {
    "user": "variables",
    "library": "libraries",
    "native": "native",
    "traceback": "last error",
    "output": "outputs",
    "garbage": "garbage",
    "unknown": "undecided",
}

Speller = Callable[[Iterable[tuple[Buffer, str]]], Mapping[tuple[str, str], str]]
"""Gives the path to each buffer from a root, by the buffer's id and the root's name."""


@dataclass(frozen=True)
class Line:
    """One root, in words that are safe to print."""

    name: str
    holds: str
    frees: str
    count: int
    detail: str


@dataclass(frozen=True)
class Group:
    holder: Holder
    nbytes: int
    lines: list[Line]
    more: int


@dataclass(frozen=True)
class Overview:
    devices: tuple[Device, ...]
    groups: list[Group]
    notes: list[str]
    next_step: str
    command: str | None


def stored_paths(wanted: Iterable[tuple[Buffer, str]]) -> dict[tuple[str, str], str]:
    """The speller for a snapshot that has its paths."""
    return {
        (buffer.id, root): dict(zip(buffer.roots, buffer.paths, strict=False)).get(root)
        or unspelled_path(root)
        for buffer, root in wanted
    }


def summarise(
    snapshot: Snapshot,
    spell: Speller = stored_paths,
    top: int | None = None,
    free: str | None = "%live_arrays free",
) -> Overview:
    """Shows the `top` largest roots, or else the largest few of each holder."""
    every = rows(snapshot)
    by_holder = {holder: [r for r in every if r.root.holder == holder] for holder in HOLDERS}
    shown = every[:top] if top else [r for h in HOLDERS for r in by_holder[h][:ROWS_PER_HOLDER]]
    paths = spell([(row.largest, row.root.name) for row in shown])
    groups = []
    for holder, own in by_holder.items():
        lines = [_line(row, paths) for row in shown if row.root.holder == holder]
        if own or (holder == "unknown" and snapshot.totals[holder]):
            groups.append(Group(holder, snapshot.totals[holder], lines, len(own) - len(lines)))
    releasable = releasable_bytes(snapshot)
    command = free if releasable else None
    return Overview(snapshot.devices, groups, notes(snapshot), next_step(snapshot), command)


def notes(snapshot: Snapshot) -> list[str]:
    found = [printable(warning) for warning in snapshot.warnings]
    return found if snapshot.complete else [*found, incomplete_note()]


def incomplete_note() -> str:
    return (
        "This report is incomplete: some buffers may be missing or undecided. "
        f"To give the analysis more time: {RAISE_THE_LIMIT}"
    )


def next_step(snapshot: Snapshot) -> str:
    if releasable := releasable_bytes(snapshot):
        garbage = snapshot.totals["garbage"]
        what = "history" if not garbage else "history and garbage"
        what = "garbage" if garbage == releasable else what
        return f"{format_size(releasable)} is held by {what} alone."
    if not snapshot.complete:
        return "Nothing is proven to be held by history alone."
    if not any(snapshot.totals.values()):
        return "No arrays are alive."
    return "Nothing is held by history alone." if snapshot.buffers else "No buffer matches."


def type_of(buffer: Buffer) -> str:
    return f"{printable(shortened(buffer.dtype, 40))}[{', '.join(map(str, buffer.shape))}]"


def short_path(path: str, width: int = 70) -> str:
    return printable(shortened(path, width))


def allocator_line(device: Device) -> str:
    if device.bytes_in_use is None:
        return ""
    text = f"allocator: {format_size(device.bytes_in_use)}"
    if device.bytes_limit:
        text += f" of {format_size(device.bytes_limit)}"
    if device.bytes_reserved:
        text += f", {format_size(device.bytes_reserved)} reserved"
    if device.unexplained:
        text += f", {format_size(device.unexplained)} in no array"
    return text


def _line(row: Row, paths: Mapping[tuple[str, str], str]) -> Line:
    root, largest = row.root, row.largest
    path = paths[largest.id, root.name]
    detail = type_of(largest) if path == root.name else f"{short_path(path)} {type_of(largest)}"
    if row.count > 1:
        detail = f"largest: {detail}"
    if largest.cell is not None:
        detail += f", made in cell {largest.cell}"
    name = short_path(root.name, 40)
    return Line(name, format_size(root.nbytes), format_size(root.frees), row.count, detail)

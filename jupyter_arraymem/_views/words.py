"""Every view uses these words. A figure that is not known is never given as zero."""

import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from .._model.records import Buffer, Device, Holder
from .._model.snapshot import NO_ROOM, Snapshot, bytes_of
from .._model.text import format_size, name_list, printable, shortened

INCOMPLETE = (
    "This report is incomplete: some buffers may be missing or undecided. "
    "To give the analysis more time: %config ArrayMem.time_limit = 60"
)
NOT_MEASURED = "not measured"


class HolderStyle(NamedTuple):
    """This is how one holder is named, and how its part of a bar is drawn."""

    title: str
    short_name: str
    fill: str
    colour: str


STYLES: Mapping[Holder, HolderStyle] = {
    "user": HolderStyle("Your variables", "variables", "█", "#3b82c4"),
    "library": HolderStyle("Libraries", "libraries", "▓", "#8b6fc0"),
    "native": HolderStyle("Native code", "native", "▞", "#6b7f8c"),
    "traceback": HolderStyle("Only the last error", "last error", "░", "#d6584f"),
    "output": HolderStyle("Only cell outputs", "outputs", "▒", "#e39b2d"),
    "garbage": HolderStyle("Garbage", "garbage", "·", "#5aa469"),
    "unknown": HolderStyle("Undecided", "undecided", "?", "#a0a0a0"),
}


def figure(nbytes: int, complete: bool) -> str:
    """Words a size for a table. What an incomplete scan found is only a lower bound."""
    if complete:
        return format_size(nbytes)
    return f"≥ {format_size(nbytes)}" if nbytes else "unknown"


def amount(nbytes: int, complete: bool) -> str:
    """Words a size for a sentence, in the same way."""
    if complete:
        return format_size(nbytes)
    return f"at least {format_size(nbytes)}" if nbytes else "an unknown amount"


def signed(change: int) -> str:
    return f"+{format_size(change)}" if change >= 0 else format_size(change)


def notes(snapshot: Snapshot) -> list[str]:
    return [*map(printable, snapshot.warnings), *caveat(snapshot.complete, snapshot.warnings)]


def caveat(complete: bool, notes: Collection[str] = ()) -> list[str]:
    """Says that an answer is incomplete, unless memory ran short: that has a note of its own."""
    return [] if complete or NO_ROOM in notes else [INCOMPLETE]


def as_of(cell: int | None, time: float) -> str:
    when = datetime.fromtimestamp(time).astimezone().strftime("%Y-%m-%d %H:%M %Z")
    return f"As of {when}" if cell is None else f"As of cell {cell}, {when}"


def allocator(device: Device, unexplained: int = 0) -> str:
    if device.bytes_in_use is None:
        return ""
    text = f"allocator: {format_size(device.bytes_in_use)}"
    if device.bytes_limit:
        text += f" of {format_size(device.bytes_limit)}"
    if device.bytes_reserved:
        text += f", {format_size(device.bytes_reserved)} reserved"
    if unexplained:
        text += f", {format_size(unexplained)} in no array"
    return text


def takes(nbytes: int, history: Iterable[str]) -> str:
    """What freeing a variable gives back besides its own bytes. Empty if that is nothing."""
    return f"+ {format_size(nbytes)} with {name_list(history, 2)}" if nbytes else ""


def type_of(buffer: Buffer) -> str:
    return f"{printable(shortened(buffer.dtype, 40))}[{', '.join(map(str, buffer.shape))}]"


def counted(number: int, noun: str = "buffer") -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def in_buffers(buffers: Sequence[Buffer], complete: bool = True) -> str:
    count = f" in {counted(len(buffers))}" if buffers or complete else ""
    return amount(bytes_of(buffers), complete) + count


def finish(lines: list[str], *, complete: bool) -> str:
    return "\n".join([*lines, *caveat(complete, lines)]).rstrip()


def say(text: str) -> None:
    """Print, also to a terminal that cannot show every character."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding))

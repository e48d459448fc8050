"""The words that every view uses. A figure that is not known is never given as zero."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime

from .._model.errors import printable, shortened
from .._model.outcomes import KEYWORDS
from .._model.records import Buffer, Device, Holder
from .._model.sizes import format_size
from .._model.snapshot import NO_ROOM, Snapshot, bytes_of

INCOMPLETE = (
    "This report is incomplete: some buffers may be missing or undecided. "
    "To give the analysis more time: %config ArrayMem.time_limit = 60"
)
IS_RUNNING = "It is a running function's variable, and goes when that returns or deletes it."
NOT_MEASURED = "not measured"
FREE_CACHES = "%live_arrays free --caches"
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


def figure(nbytes: int, complete: bool) -> str:
    """For a table. What an incomplete analysis found is only a lower bound."""
    if complete:
        return format_size(nbytes)
    return f"≥ {format_size(nbytes)}" if nbytes else "unknown"


def amount(nbytes: int, complete: bool) -> str:
    """The same for a sentence."""
    if complete:
        return format_size(nbytes)
    return f"at least {format_size(nbytes)}" if nbytes else "an unknown amount"


def notes(snapshot: Snapshot) -> list[str]:
    found = [printable(warning) for warning in snapshot.warnings]
    return [*found, *caveat(snapshot.complete, snapshot.warnings)]


def caveat(complete: bool, notes: Collection[str] = ()) -> list[str]:
    """More time is no help where memory ran short, and that has a note of its own."""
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


def names(items: Iterable[str], most: int = 8) -> str:
    listed = list(items)
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(short_path(name, 40) for name in listed[:most]) + rest


def takes(nbytes: int, history: Iterable[str]) -> str:
    """What freeing a variable gives back besides its own bytes. Empty if that is nothing."""
    return f"+ {format_size(nbytes)} with {names(history, 2)}" if nbytes else ""


def free_command(roots: Iterable[str]) -> str:
    spelled = (f"globals()[{name!r}]" if name in KEYWORDS else name for name in roots)
    return " ".join(["%live_arrays free", *spelled])


def type_of(buffer: Buffer) -> str:
    return f"{printable(shortened(buffer.dtype, 40))}[{', '.join(map(str, buffer.shape))}]"


def short_path(path: str, width: int = 70) -> str:
    return printable(shortened(path, width))


def count_of(buffers: int) -> str:
    return f"{buffers:,} buffer{'s' * (buffers != 1)}"


def in_buffers(buffers: Sequence[Buffer], complete: bool = True) -> str:
    counted = f" in {count_of(len(buffers))}" if buffers or complete else ""
    return amount(bytes_of(buffers), complete) + counted


def finish(lines: list[str], *, complete: bool) -> str:
    return "\n".join([*lines, *caveat(complete, lines)]).rstrip()

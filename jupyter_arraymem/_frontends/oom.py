"""Recognises an out-of-memory error, and says what could be done about it."""

import re
from collections.abc import Iterator

from .._heap import static
from .._model.errors import InputError
from .._model.selection import Rows
from .._model.sizes import format_size, parse_size
from .._model.snapshot import Snapshot, releasable_bytes
from .._views.words import INCOMPLETE, SHORT_NAMES, amount, figure, short_path

_MESSAGE = re.compile(
    r"RESOURCE_EXHAUSTED|Out of memory allocating|DefaultCPUAllocator: (?:can't|not enough)"
    r"|(?:CUDA|HIP|XPU|MPS backend)(?: error:)? out of memory"
)
_ASKED = re.compile(
    r"allocat(?:e|ing) ([0-9][0-9,.]*(?:e\+?[0-9]+)?) ?(bytes?|[KMGTPE]i?B|[KMGTP]|B)\b"
)
_LARGEST_ROOTS = 5
_LONGEST_CHAIN = 100


def find(error: BaseException) -> str | None:
    """The message of the out-of-memory error that `error` is or came from, if any."""
    for link in _chain(error):
        cls = type(link)
        if static.module_name(cls).startswith("numpy") and static.is_a(link, MemoryError):
            return str(link)  # Its arguments are a shape and a dtype.
        arguments = vars(BaseException)["args"].__get__(link)
        message = " ".join(argument for argument in arguments if type(argument) is str)
        if static.is_a(link, MemoryError) or static.type_name(link) == "OutOfMemoryError":
            return message
        is_generic = static.is_a(link, RuntimeError) or static.is_a(link, ValueError)
        if is_generic and _MESSAGE.search(message):
            return message
    return None


def advice(message: str, snapshot: Snapshot) -> str:
    asked = _asked_for(message)
    lines = [
        "Out of memory"
        + (f" while asking for {format_size(asked)}" if asked else "")
        + f". Arrays hold {amount(sum(snapshot.totals.values()), snapshot.complete)}."
    ]
    largest = Rows(snapshot).roots[:_LARGEST_ROOTS]
    width = max((len(short_path(root.name, 40)) for root in largest), default=0)
    lines += [
        f"  {short_path(root.name, 40):<{width}} {figure(root.nbytes, snapshot.complete):>10}"
        f"   {SHORT_NAMES[root.holder]}"
        for root in largest
    ]
    if releasable := releasable_bytes(snapshot):
        lines.append(f"%live_arrays free would give back {format_size(releasable)}.")
    elif snapshot.complete:
        lines.append(
            "%live_arrays free would give back 0 B. To drop a variable: %live_arrays free NAME"
        )
    return "\n".join(lines if snapshot.complete else [*lines, INCOMPLETE])


def _chain(error: BaseException) -> Iterator[BaseException]:
    links, seen = [error], {id(error)}
    for link in links:
        yield link
        causes = [vars(BaseException)[name].__get__(link) for name in ("__cause__", "__context__")]
        if static.is_a(link, BaseExceptionGroup):
            causes += vars(BaseExceptionGroup)["exceptions"].__get__(link)
        for cause in causes:
            if cause is not None and id(cause) not in seen and len(seen) < _LONGEST_CHAIN:
                seen.add(id(cause))
                links.append(cause)


def _asked_for(message: str) -> int | None:
    if (match := _ASKED.search(message)) is None:
        return None
    # Allocators count in powers of 1024, whatever they call the unit.
    unit = "" if match[2][0] in "bB" else f"{match[2][0]}iB"
    try:
        return parse_size(match[1] + unit)
    except InputError:
        return None

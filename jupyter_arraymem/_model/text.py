"""This module shows users' names and paths as text, safely, and reads and writes sizes."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Literal

from .errors import InputError

MOST_NAMES = 8
KEYWORDS: dict[str, Literal["output", "traceback"]] = {
    "outputs": "output",
    "tracebacks": "traceback",
}
"""The targets of `free` that stand for a kind of history."""

_PREFIXES = "kmgtpe"
_DIGITS = r"[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+(?:_[0-9]+)*"
_UNIT = rf"(?:(?P<prefix>[{_PREFIXES}])(?P<binary>i)?)?(?:b|bytes?)?"
_SIZE = re.compile(
    rf"(?P<number>(?:(?:{_DIGITS})(?:\.[0-9]*)?|\.[0-9]+)(?:e[+-]?[0-9]{{1,2}})?)\s*{_UNIT}",
    re.IGNORECASE | re.ASCII,
)
_LONGEST_SIZE = 64


def printable(text: str) -> str:
    """Escape whatever a terminal would obey instead of showing."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def shortened(text: str, width: int) -> str:
    """Cut the middle out, since both ends of a path matter."""
    if len(text) <= width:
        return text
    tail = (width - 1) // 2
    return f"{text[: width - 1 - tail]}…{text[-tail:]}"


def quoted(word: str) -> str:
    """A user's word as it appears in an error."""
    return f"'{printable(shortened(word, 80))}'"


def name_list(items: Iterable[str], most: int = MOST_NAMES) -> str:
    listed = list(items)
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(short_path(name, 40) for name in listed[:most]) + rest


def as_target(root: str) -> str:
    """Returns a root as `free` takes it: a variable may have the name of one of its keywords."""
    return f"globals()[{root!r}]" if root in KEYWORDS else root


def free_command(roots: Iterable[str]) -> str:
    return " ".join(["%live_arrays free", *map(as_target, roots)])


def short_path(path: str, width: int = 70) -> str:
    return printable(shortened(path, width))


def is_unit(word: str) -> bool:
    """Whether `word` could be the second half of a size typed with a space."""
    return bool(word) and re.fullmatch(_UNIT, word, re.IGNORECASE | re.ASCII) is not None


def parse_size(text: str) -> int:
    """Read `1MB` or `2G` as powers of 1000, and `1.5GiB` as powers of 1024."""
    spaced = " ".join(text.split())
    match = _SIZE.fullmatch(spaced) if len(spaced) <= _LONGEST_SIZE else None
    if match is None:
        raise InputError(f"{quoted(text)} is not a size. Write it like 500, 1e6, 1MB or 1.5GiB.")
    power = _PREFIXES.index(match["prefix"].lower()) + 1 if match["prefix"] else 0
    unit: int = (1024 if match["binary"] else 1000) ** power
    return int(Decimal(match["number"].replace(",", "")) * unit)


def format_size(nbytes: int) -> str:
    """`48 B`, `1.5 KiB`, `340 MiB`."""
    if abs(nbytes) < 1024:
        return f"{nbytes} B"
    value, unit = float(nbytes), "B"
    for unit in ("KiB", "MiB", "GiB", "TiB", "PiB", "EiB"):  # noqa: B007
        value /= 1024
        if abs(value) < 1023.5:
            break
    return f"{value:.1f} {unit}" if abs(value) < 99.95 else f"{value:.0f} {unit}"

"""This module reads and writes byte counts, and has the sizes that count as small or large."""

import re
from decimal import Decimal

from .errors import InputError
from .text import quoted

# Whether a size is worth a word, or some work, is always judged by one of these.
TINY = 2**10
"""Less is not worth giving back."""
SMALL = 64 * 2**10
"""Libraries keep up to this much in arrays of their own."""
NOTABLE = 2**20
"""From here on, a size is worth a line of an answer."""
SIZEABLE = 16 * 2**20
"""A smaller change in the process may be the interpreter's own."""
LARGE = 32 * 2**20
"""A smaller change in the process may be the work of a scan."""
HUGE = 128 * 2**20
"""From here on, memory that is in no array is worth advice."""


_PREFIXES = "kmgtpe"
_DIGITS = r"[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+(?:_[0-9]+)*"
_UNIT = rf"(?:(?P<prefix>[{_PREFIXES}])(?P<binary>i)?)?(?:b|bytes?)?"
_SIZE = re.compile(
    rf"(?P<number>(?:(?:{_DIGITS})(?:\.[0-9]*)?|\.[0-9]+)(?:e[+-]?[0-9]{{1,2}})?)\s*{_UNIT}",
    re.IGNORECASE | re.ASCII,
)
_LONGEST_SIZE = 64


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

"""These helpers show users' names and paths as text, safely and briefly."""

from collections.abc import Iterable
from typing import Literal

MOST_NAMES = 8
KEYWORDS: dict[str, Literal["output", "traceback"]] = {
    "outputs": "output",
    "tracebacks": "traceback",
}
"""The targets of `free` that stand for a kind of history."""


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

"""The error for bad input, and how users' words are shown in it."""


class InputError(ValueError):
    """A bad argument, target or file. The message names the cause and the way out."""


class WrongTypeError(InputError, TypeError):
    """An argument of the wrong type."""


class NoRoomError(InputError, MemoryError):
    """There is not the memory to do what was asked."""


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

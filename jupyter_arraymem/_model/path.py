"""Paths as data: built step by step, shown as text, and read from text that is never run."""

import ast
import keyword
import math
import re
import unicodedata
import warnings
from typing import NamedTuple

from .errors import InputError
from .text import quoted

UNSPELLED = ".<…>"
"""Stands for the rest of a path that could not be spelled, or not in time."""
GRAPH = ".grad_fn"
"""The step into an autograd graph."""
NO_KEY = object()

_LOCAL_ROOT = re.compile(r"(?:e\d+:)?<[^<>]*: [^<>]*>")
_HEAD_STEPS = 64
_TAIL_STEPS = 8
LONGEST_KEY = 200
_LONGEST_PATH = 20_000
# `\w` lacks the combining marks that names may have, so `isidentifier` decides.
_HEAD = re.compile(r"(?P<name>[^][.()<>]+)(?:\(\))?|<[^<>]+>")
_ATTRIBUTE = re.compile(rf"\.(?:{_HEAD.pattern})")
_NUMPY_SCALAR = re.compile(r"np\.\w+\((.*)\)")
_KEY = r"""(?:[^][\\'"]|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")+"""
_SUBSCRIPT = re.compile(rf"\[({_KEY}|\[{_KEY}\])\]")


class Path(NamedTuple):
    """A start and its steps. However deep it goes, it keeps only both ends."""

    steps: tuple[str, ...]
    skipped: int = 0

    def then(self, step: str) -> "Path":
        if not step:
            return self
        if len(self.steps) <= _HEAD_STEPS + _TAIL_STEPS:
            return Path((*self.steps, step))
        kept = self.steps[: _HEAD_STEPS + 1] + self.steps[1 - _TAIL_STEPS :]
        return Path((*kept, step), self.skipped + 1)

    def __str__(self) -> str:
        if not self.skipped:
            return "".join(self.steps)
        gap = f".<{self.skipped} more steps>"
        return "".join((*self.steps[:-_TAIL_STEPS], gap, *self.steps[-_TAIL_STEPS:]))


class Step(NamedTuple):
    """One step as it was typed."""

    text: str
    """Spelled as reports spell it."""
    key: object = NO_KEY


def parse_path(text: str) -> list[Step]:
    head = _HEAD.match(text) if len(text) <= _LONGEST_PATH else None
    if head is None or not (step := _named(head)):
        raise _malformed(text, 0)
    found, position = [step], head.end()
    while position < len(text):
        match = _ATTRIBUTE.match(text, position) or _SUBSCRIPT.match(text, position)
        if match and (step := _named(match) if match.re is _ATTRIBUTE else _subscript(match[1])):
            found.append(step)
        else:
            raise _malformed(text, position)
        position = match.end()
    return found


def normalised(name: str) -> str:
    """As Python reads a name in code: the micro sign, for one, is the Greek letter."""
    return unicodedata.normalize("NFKC", name)


def is_local(path: str) -> bool:
    """Whether it starts at a running function's variable, which no cell can name."""
    return _LOCAL_ROOT.match(path) is not None


def literal(key: object) -> str | None:
    """`key` as Python source, if it is short and has no code of its own."""
    cls = type(key)
    if cls is str or cls is bytes:
        return repr(key) if len(key) <= LONGEST_KEY else None  # type: ignore[arg-type]
    if cls is int:
        return repr(key) if key.bit_length() <= LONGEST_KEY else None  # type: ignore[attr-defined]
    if cls is float:
        return repr(key) if math.isfinite(key) else None  # type: ignore[arg-type]
    if cls is bool or key is None:
        return repr(key)
    return _tuple_literal(key, depth=4) if type(key) is tuple else None


def is_name(name: object) -> bool:
    """Whether Python would read `name` back as this very identifier."""
    if type(name) is not str or len(name) > LONGEST_KEY:
        return False
    is_identifier = name.isidentifier() and not keyword.iskeyword(name)
    return is_identifier and unicodedata.is_normalized("NFKC", name)


def _tuple_literal(key: tuple[object, ...], depth: int) -> str | None:
    if len(key) > 16 or not depth:
        return None
    parts = [_tuple_literal(p, depth - 1) if type(p) is tuple else literal(p) for p in key]
    if None in parts:
        return None
    text = f"({', '.join(map(str, parts))}{',' * (len(parts) == 1)})"
    return text if len(text) <= LONGEST_KEY else None


def _named(match: re.Match[str]) -> Step | None:
    if match["name"] is None:
        return Step(match[0])
    return Step(normalised(match[0])) if match["name"].isidentifier() else None


def _subscript(source: str) -> Step | None:
    if scalar := _NUMPY_SCALAR.fullmatch(source.strip()):  # As such a key is printed.
        source = scalar[1]
    try:
        with warnings.catch_warnings(action="ignore"):
            key = ast.literal_eval(source.strip())
        if type(key) is list:  # Columns of a table.
            return Step(f"[{key!r}]")
        hash(key)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError, OverflowError):
        return None
    is_index = type(key) is tuple and len(key) > 1 and not source.strip().startswith("(")
    spelled = literal(key) or source
    return Step(f"[{spelled[1:-1] if is_index else spelled}]", key)


def _malformed(text: str, position: int) -> InputError:
    where = f" at {quoted(text[position:])}" if position else ""
    return InputError(
        f"The target {quoted(text)} is malformed{where}. A target is a root (params, Out[3]), "
        "a path of attributes and constant keys (state.opt[0]['w']) or a buffer id."
    )

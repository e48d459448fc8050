"""Splits a typed path into steps. Nothing of it is ever run."""

import ast
import re
import warnings
from typing import NamedTuple

from .._heap import static, steps
from .._model.errors import InputError, quoted

_LONGEST_PATH = 20_000
_HEAD = re.compile(r"[^\W\d]\w*(?:\(\))?|<[^<>]+>")
_ATTRIBUTE = re.compile(r"\.(?:[^\W\d]\w*(?:\(\))?|<[^<>]+>)")
_SUBSCRIPT = re.compile(r"""\[((?:[^][\\'"]|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")+)\]""")


class Step(NamedTuple):
    text: str
    """Spelled as reports spell it."""
    key: object = static.MISSING


def parse_path(text: str) -> list[Step]:
    head = _HEAD.match(text) if len(text) <= _LONGEST_PATH else None
    if head is None:
        raise _malformed(text, 0)
    found, position = [Step(head[0])], head.end()
    while position < len(text):
        if match := _ATTRIBUTE.match(text, position):
            found.append(Step(match[0]))
        elif (match := _SUBSCRIPT.match(text, position)) and (step := _subscript(match[1])):
            found.append(step)
        else:
            raise _malformed(text, position)
        position = match.end()
    return found


def _subscript(source: str) -> Step | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            key = ast.literal_eval(source.strip())
        hash(key)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError, OverflowError):
        return None
    is_index = type(key) is tuple and len(key) > 1 and not source.strip().startswith("(")
    spelled = steps.literal(key) or source
    return Step(f"[{spelled[1:-1] if is_index else spelled}]", key)


def _malformed(text: str, position: int) -> InputError:
    where = f" at {quoted(text[position:])}" if position else ""
    return InputError(
        f"The target {quoted(text)} is malformed{where}. A target is a root (params, Out[3]), "
        "a path of attributes and constant keys (state.opt[0]['w']) or a buffer id."
    )

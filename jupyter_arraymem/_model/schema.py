"""Checks a JSON document against the snapshot schema and builds its rows."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from .errors import InputError, quoted
from .records import HOLDERS, Buffer, Device, Holder, Root

VERSION = 1
_LARGEST_NUMBER = 2**80
_STEP = re.compile(r"[.\[]|$")

_T = TypeVar("_T")
_Reader = Callable[[object, str], _T]


class _MismatchError(Exception):
    """Its argument says which field is wrong, and how."""


def read_fields(document: object, source: str) -> dict[str, Any]:
    """The arguments of a `Snapshot`. Fields that we do not know are ignored."""
    if not isinstance(document, dict) or type(document.get("schema")) not in (int, float):
        raise InputError(
            f"{quoted(source)} is not a jupyter-arraymem snapshot: it has no schema number. "
            "Make one with %live_arrays save FILE."
        )
    if document["schema"] > VERSION:
        raise InputError(
            f"{quoted(source)} has schema {quoted(str(document['schema']))}, newer than the "
            f"{VERSION} that this version reads. Upgrade jupyter-arraymem."
        )
    try:
        if document["schema"] != VERSION:
            raise _MismatchError(f"schema should be {VERSION}")
        field = _fields(document, "")
        roots = field("roots", _list(read_root))
        names = {root.name for root in roots}
        return {
            "buffers": tuple(_with_roots(b, names) for b in field("buffers", _list(read_buffer))),
            "roots": roots,
            "devices": field("devices", _list(_device)),
            "totals": dict.fromkeys(HOLDERS, 0) | field("totals", _totals),
            "complete": field("complete", _flag),
            "warnings": field("warnings", _optional(_list(_text))) or (),
        }
    except _MismatchError as mismatch:
        raise InputError(
            f"{quoted(source)} is not a valid snapshot: {mismatch}. Save it again."
        ) from None


def _with_roots(buffer: Buffer, names: set[str]) -> Buffer:
    """`roots` is optional in a file, since each path starts with its root."""
    if buffer.roots:
        return buffer
    starts = ([path[: end.start()] for end in _STEP.finditer(path[:300])] for path in buffer.paths)
    roots = (max(names.intersection(found), key=len, default="") for found in starts)
    return buffer._replace(roots=tuple(roots))


def _fields(value: object, where: str) -> Callable[[str, _Reader[Any]], Any]:
    if not isinstance(value, dict):
        raise _MismatchError(f"{where} should be an object")
    return lambda name, read: read(value.get(name), f"{where}.{name}" if where else name)


def read_buffer(value: object, where: str) -> Buffer:
    field = _fields(value, where)
    return Buffer(
        id=field("id", _text),
        library=field("library", _text),
        shape=field("shape", _list(_count)),
        dtype=field("dtype", _text),
        nbytes=field("nbytes", _count),
        devices=field("devices", _counts),
        holder=field("holder", _holder),
        paths=field("paths", _list(_text)),
        cell=field("cell", _optional(_count)),
        roots=field("roots", _optional(_list(_text))) or (),
    )


def read_root(value: object, where: str) -> Root:
    field = _fields(value, where)
    return Root(
        field("name", _text),
        field("holder", _holder),
        field("nbytes", _count),
        field("frees", _count),
    )


def _device(value: object, where: str) -> Device:
    field = _fields(value, where)
    names = ("bytes_in_use", "bytes_limit", "bytes_reserved")
    figures = [field(name, _optional(_count)) for name in names]
    return Device(field("name", _text), field("totals", _totals), *figures)


def _list(read: _Reader[_T]) -> _Reader[tuple[_T, ...]]:
    def read_list(value: object, where: str) -> tuple[_T, ...]:
        if not isinstance(value, list):
            raise _MismatchError(f"{where} should be a list")
        return tuple(read(item, f"{where}[{index}]") for index, item in enumerate(value))

    return read_list


def _optional(read: _Reader[_T]) -> _Reader[_T | None]:
    return lambda value, where: None if value is None else read(value, where)


def _counts(value: object, where: str) -> dict[str, int]:
    if not isinstance(value, dict):
        raise _MismatchError(f"{where} should be an object")
    return {key: _count(count, f"a value of {where}") for key, count in value.items()}


def _totals(value: object, where: str) -> dict[Holder, int]:
    counts = _counts(value, where)
    return {_holder(key, f"a key of {where}"): count for key, count in counts.items()}


def _holder(value: object, where: str) -> Holder:
    for holder in HOLDERS:
        if holder == value:
            return holder
    raise _MismatchError(f"{where} should be one of {', '.join(HOLDERS)}")


def _count(value: object, where: str) -> int:
    # Tools that hold every number as a float write 48 back as 48.0.
    if type(value) is float and value.is_integer():
        value = int(value)
    if type(value) is not int or not 0 <= value < _LARGEST_NUMBER:
        raise _MismatchError(f"{where} should be a whole number, 0 or more")
    return value


def _text(value: object, where: str) -> str:
    if not isinstance(value, str):
        raise _MismatchError(f"{where} should be text")
    return value


def _flag(value: object, where: str) -> bool:
    if not isinstance(value, bool):
        raise _MismatchError(f"{where} should be true or false")
    return value

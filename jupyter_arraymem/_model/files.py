"""Reads and writes JSON files safely."""

import json
import os
import re
import secrets
import shutil
import stat
from itertools import accumulate
from pathlib import Path

from .errors import InputError, quoted

MAX_BYTES = 256 * 2**20
MAX_DEPTH = 32

_ESCAPE = re.compile(r"\\.", re.DOTALL)
_NOT_BRACKET = re.compile(r"[^][{}]+")
_NESTING = {"[": 1, "{": 1, "]": -1, "}": -1}


def write_json(path: str | os.PathLike[str], document: object) -> None:
    """Write beside the target and rename, so that a failure leaves the old file whole."""
    name = quoted(os.fspath(path))
    text = json.dumps(document) + "\n"
    if len(text) > MAX_BYTES:
        raise InputError(f"{name} would be over the {MAX_BYTES >> 20} MiB that can be read back.")
    try:
        target = Path(os.path.realpath(os.path.expanduser(path)))
        if target.exists() and not target.is_file():
            raise OSError("it is not a regular file")
        draft = target.with_name(f".arraymem-{secrets.token_hex(6)}.tmp")
        try:
            with draft.open("x", encoding="ascii") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot write {name}: {_reason(error)}. Choose another path.") from None


def read_json(path: str | os.PathLike[str]) -> object:
    """Read JSON in any encoding that an editor gives it, within limits of size and depth."""
    name = quoted(os.fspath(path))
    try:
        source = Path(os.path.expanduser(path))
        status = source.stat()
        if not stat.S_ISREG(status.st_mode):
            raise OSError("it is not a regular file")
        if status.st_size > MAX_BYTES:
            raise OSError(f"it is too large, past the size limit of {MAX_BYTES >> 20} MiB")
        data = source.read_bytes()
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {name}: {_reason(error)}. Check the path.") from None
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise InputError(f"{name} is not a snapshot: it is not UTF-8 or UTF-16 text.") from None
    return _parse(text, name)


def _parse(text: str, name: str) -> object:
    if not text.strip():
        raise InputError(f"{name} is empty. Save the snapshot again.")
    outside_strings = "".join(_ESCAPE.sub("", text).split('"')[::2])
    depths = list(accumulate(map(_NESTING.__getitem__, _NOT_BRACKET.sub("", outside_strings))))
    if max(depths, default=0) > MAX_DEPTH:
        raise InputError(f"{name} is not a snapshot: it is nested past the depth of {MAX_DEPTH}.")
    try:
        return json.loads(text)
    except ValueError as error:
        if depths and depths[-1] > 0 and text.lstrip().startswith("{"):
            raise InputError(f"{name} is cut off before its end. Save it again.") from None
        raise InputError(f"{name} is not a snapshot: it is not JSON ({error}).") from None


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)

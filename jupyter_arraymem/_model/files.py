"""This module reads and writes JSON files safely."""

import json
import os
import secrets
import shutil
import stat
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .errors import InputError
from .text import quoted

MAX_BYTES = 256 * 2**20

FilePath = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def as_text(path: FilePath) -> str:
    try:
        return os.fsdecode(path)
    except TypeError:
        kind = quoted(type(path).__name__)
        raise InputError(f"A file is named by a string or a Path, not by a {kind}.") from None


def has_content(path: str) -> bool:
    """Whether writing to `path` would replace anything."""
    target = os.path.expanduser(path)
    return os.path.isfile(target) and os.path.getsize(target) > 0


def write_json(path: str, document: object) -> None:
    """Write beside the target and rename, so that a failure leaves the old file whole."""
    text = json.dumps(document) + "\n"
    if len(text) > MAX_BYTES:
        raise InputError(
            f"{quoted(path)} would be over the {MAX_BYTES >> 20} MiB that can be read back."
        )
    try:
        target = _writable(path)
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
        reason = _reason(error)
        raise InputError(f"Cannot write {quoted(path)}: {reason}. Choose another path.") from None


def read_json(path: str, read_object: Callable[[dict[str, Any]], object]) -> object:
    """Parses a file. `read_object` gives what stands for each object, as soon as that is parsed."""
    name, source = quoted(path), Path(os.path.expanduser(path))
    try:
        _check_readable(source)
        return json.loads(source.read_bytes(), object_hook=read_object)
    except OSError as error:
        raise InputError(f"Cannot read {name}: {_reason(error)}. Check the path.") from None
    except json.JSONDecodeError as error:
        cause = "cut off or damaged" if error.doc.lstrip().startswith("{") else "not JSON"
        cause += f" at line {error.lineno}, column {error.colno}"
    except RecursionError:
        cause = "nested past any snapshot's depth"
    except ValueError as error:
        cause = f"not JSON in UTF-8 or UTF-16 ({error})"
    raise InputError(f"{name} is not a snapshot: it is {cause}. Save the snapshot again.")


def _check_readable(source: Path) -> None:
    if "\0" in str(source):
        raise OSError("its name has a null character")
    status = source.stat()
    if not stat.S_ISREG(status.st_mode):
        raise OSError("it is not a regular file")
    if not status.st_size:
        raise OSError("it is empty")
    if status.st_size > MAX_BYTES:
        raise OSError(f"it is too large, past the size limit of {MAX_BYTES >> 20} MiB")


def _writable(path: str) -> Path:
    """The file that `path` leads to. A rename would replace even one that may not be written."""
    target = Path(os.path.realpath(os.path.expanduser(path)))
    if os.path.basename(path) in ("", os.curdir, os.pardir) or target.is_dir():
        raise OSError("it names a folder, not a file")
    if target.exists():
        if not target.is_file():
            raise OSError("it is not a regular file")
        # Root has access to everything, so the mode counts too.
        if not (os.access(target, os.W_OK) and "w" in stat.filemode(target.stat().st_mode)):
            raise OSError("it is read-only")
    return target


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)

"""Each kernel keeps its record in one small file, in Jupyter's runtime folder.

The file has two lines of a fixed length, which are overwritten in turn, so that one of them is
whole whenever the process is killed. Each is a checksum, a space and a JSON document with the
`format`, a `serial` that tells the newer line, and the fields of a `Record`.
"""

import json
import os
import secrets
import stat
import sys
import threading
import time
import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from jupyter_core.paths import jupyter_runtime_dir

from .._model import codec
from .._model.errors import InputError
from .._model.kernels import Record
from .memory import system

FORMAT = 1
KEPT_SECONDS = 7 * 24 * 3600
_LINE = 8192
_SUFFIX = ".record"
_MOST_KEPT = 100
_FLAGS = sum(getattr(os, name, 0) for name in ("O_BINARY", "O_NOFOLLOW", "O_NONBLOCK"))


def folder() -> Path:
    return Path(jupyter_runtime_dir(), "arraymem")


class RecordFile:
    """This writes one record. Once a write has failed the file is gone, since it would be stale."""

    def __init__(self, path: Path, flags: int = 0, serial: int = 0) -> None:
        self.path, self._serial, self._process = path, serial, os.getpid()
        self._lock = threading.RLock()
        self._file: int | None = os.open(path, os.O_WRONLY | _FLAGS | flags, 0o600)

    @classmethod
    def create(cls, record: Record) -> Self:
        for each in (folder().parent, folder()):
            each.mkdir(0o700, parents=True, exist_ok=True)
        name = f"{record.pid}-{secrets.token_hex(4)}{_SUFFIX}"
        file = cls(folder() / name, os.O_CREAT | os.O_EXCL)
        for _ in range(2):
            file.write(record)
        return file

    def write(self, record: Record) -> None:
        if self._process != os.getpid():  # A fork has the descriptor too.
            return
        with self._lock:
            if self._file is None:
                return
            self._serial += 1
            document = {"format": FORMAT, "serial": self._serial, **codec.encode(record)}
            text = json.dumps(document, separators=(",", ":")).encode()
            line = (b"%08x %b" % (zlib.crc32(text), text)).ljust(_LINE - 1) + b"\n"
            with suppress(OSError):
                offset = self._serial % 2 * _LINE
                if len(line) == _LINE and _write_at(self._file, line, offset) == _LINE:
                    return
            self.remove()

    def close(self) -> None:
        with self._lock, suppress(OSError):
            file, self._file = self._file, None
            if file is not None:
                os.close(file)

    def remove(self) -> None:
        if self._process == os.getpid():
            self.close()
            with suppress(OSError):
                self.path.unlink()


def read_all() -> Iterator[tuple[Path, Record]]:
    """Yields this user's records that are whole, and of a format that we know."""
    for path in _paths():
        if (document := _newer_line(path)) is not None:
            with suppress(InputError):
                yield path, codec.decode(document, Record)


def rewrite(path: Path, record: Record) -> None:
    """Changes the record of a kernel that has ended."""
    if (document := _newer_line(path)) is not None:
        with suppress(OSError):
            file = RecordFile(path, serial=document["serial"])
            file.write(record)
            file.close()


def clear_away(living: Collection[Path]) -> None:
    """Removes the files that are old, and the oldest of very many."""
    ages = {}
    for path in set(_paths()).difference(living):
        with suppress(OSError):
            ages[path] = time.time() - path.lstat().st_mtime
    for number, path in enumerate(sorted(ages, key=ages.__getitem__)):
        if number >= _MOST_KEPT or ages[path] > KEPT_SECONDS:
            with suppress(OSError):
                path.unlink()


def _write_at(file: int, content: bytes, offset: int) -> int:
    """Writes at an offset, as `os.pwrite` does.

    The main thread keeps the GIL, which it would wait to get back. Any other lets it go, so that a
    slow disk holds up no cell.
    """
    if sys.platform == "linux" and threading.current_thread() is threading.main_thread():
        return int(system().pwrite(file, content, len(content), offset))
    if sys.platform != "win32":
        return os.pwrite(file, content, offset)
    os.lseek(file, offset, os.SEEK_SET)
    return os.write(file, content)


def _paths() -> list[Path]:
    with suppress(OSError):
        return [path for path in folder().iterdir() if path.suffix == _SUFFIX]
    return []


def _newer_line(path: Path) -> dict[str, Any] | None:
    """A file that is cut off may have lost its newer line, so none of it is used."""
    content, found = b"", []
    with suppress(OSError), open(os.open(path, os.O_RDONLY | _FLAGS), "rb") as file:
        status = os.fstat(file.fileno())
        is_ours = not hasattr(os, "geteuid") or status.st_uid == os.geteuid()
        if is_ours and stat.S_ISREG(status.st_mode) and status.st_size == 2 * _LINE:
            content = file.read()
    for line in (content[:_LINE], content[_LINE:]):
        checksum, _, text = line.rstrip().partition(b" ")
        with suppress(ValueError, RecursionError):
            if int(checksum, 16) == zlib.crc32(text):
                found.append(json.loads(text))
    is_known = all(
        type(each) is dict and each.get("format") == FORMAT and type(each.get("serial")) is int
        for each in found
    )
    return max(found, key=lambda each: each["serial"], default=None) if is_known else None

"""This module reads the process's own memory as 64-bit words."""

import ctypes
import os
import struct
import sys
from collections.abc import Callable, Iterator
from functools import cache
from itertools import compress, repeat
from operator import attrgetter, itemgetter
from typing import Any, Self

Words = Callable[[int, int], list[int]]
"""Takes an address and a number of words."""

WORD = 8
OBJECT_HEADER = object.__basicsize__
IS_SUPPORTED = os.name == "posix" and ctypes.sizeof(ctypes.c_void_p) == WORD
"""Whether compiled objects are laid out as `Guarded.words` and `Guarded.classes` expect."""
_AT_ONCE = 512
"""Words that any pipe takes without blocking."""
_MOST_WORDS = 2**24
"""A larger count is a stray word, such as a pointer."""
MOST_REFERENCES = 2**30
"""A freed object's count is 0, or has become a pointer."""
_VALUE = attrgetter("value")
_ALL: Callable[[Any], list[int]] = itemgetter(slice(None))
_LONGEST_NAME = 128
_ONE_BASE = "N10__cxxabiv120__si_class_type_infoE"

_classes: dict[int, tuple[str, ...]] = {}
"""By virtual table. Python never unloads a compiled module."""


def c_api(name: str, result: Any, *arguments: Any) -> Any:
    """Returns a function of Python's C API. Unlike `ctypes.pythonapi`'s, it is ours alone."""
    return ctypes.PYFUNCTYPE(result, *arguments)((name, ctypes.pythonapi))


class UnreadableError(Exception):
    """The memory is not laid out as we expected."""


def expect(condition: object) -> None:
    if not condition:
        raise UnreadableError


def trusted_words(address: int, count: int) -> list[int]:
    """Only for what is known to be alive, and known to be laid out as we expect."""
    return (ctypes.c_uint64 * count).from_address(address)[:] if count else []


def trusted_while_set(pointer: int) -> Words:
    """For what lives until the word at `pointer`, in a Python object, is cleared under the GIL."""
    is_set = map(_VALUE, repeat(ctypes.c_void_p.from_address(pointer)))

    def words(address: int, count: int) -> list[int]:
        view = (ctypes.c_uint64 * count).from_address(address)
        # No bytecode runs between the check and the read, so no other thread does.
        for found in map(_ALL, compress((view,), is_set)):
            return found
        raise UnreadableError

    return words


class Guarded:
    """This reader has the system do the reading, so that a bad address is no crash.

    Calling it raises for what cannot be read. `read`, `words` and `word` give zeros instead.
    """

    def __init__(self) -> None:
        self._pipe: tuple[int, int] | None = None
        self._landing = (ctypes.c_uint64 * _AT_ONCE)()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for end in self._pipe or ():
            os.close(end)
        self._pipe = None

    def read(self, address: int, size: int) -> bytes:
        if size > (most := WORD * _AT_ONCE):
            parts = ((at, min(size - at, most)) for at in range(0, size, most))
            return b"".join(self.read(address + at, length) for at, length in parts)
        is_read = 0 < address < 2**63 and size and self._copy(address, size)
        return ctypes.string_at(self._landing, size) if is_read else bytes(size)

    def __call__(self, address: int, count: int) -> list[int]:
        if count > _AT_ONCE:
            expect(count <= _MOST_WORDS)
            parts = ((at, min(count - at, _AT_ONCE)) for at in range(0, count, _AT_ONCE))
            return [word for at, size in parts for word in self(address + WORD * at, size)]
        if count and not self._copy(address, WORD * count):
            raise UnreadableError
        return self._landing[:count]

    def words(self, address: int, count: int) -> tuple[int, ...]:
        return struct.unpack(f"{count}Q", self.read(address if IS_SUPPORTED else 0, WORD * count))

    def word(self, address: int, index: int = 0) -> int:
        return self.words(address + WORD * index, 1)[0] if address else 0

    def classes(self, table: int) -> tuple[str, ...]:
        """The mangled names of a C++ class and its single bases, from an object's first word."""
        if table in _classes:
            return _classes[table]
        names: list[str] = []
        info = self.word(table, -1)
        while (name := self._name(info)) and name not in names:
            names.append(name)
            has_base = self._name(self.word(self.word(info), -1)) == _ONE_BASE
            info = self.word(info, 2) if has_base else 0
        if len(names) > 1:  # Stray bytes do not make a chain.
            _classes[table] = tuple(names)
        return tuple(names)

    def _name(self, type_info: int) -> str:
        address = self.word(type_info, 1) & ~(1 << 63)  # Apple keeps a flag in the top bit.
        text = self.read(address, _LONGEST_NAME)
        return text.partition(b"\0")[0].decode("latin-1").removeprefix("*")

    def living_object(self, address: int, cls: int) -> object:
        """The instance of the class at `cls` that lives at `address`. None also if it is immortal.

        Another thread may free it at any bytecode, so it is checked and taken with none between.
        """
        pointer = ctypes.c_void_p(address)
        copied = compress([self._landing], self._copy_later(address, OBJECT_HEADER))
        class_and_count = map(itemgetter(1, 0), copied)
        alive = filter((cls, 0).__lt__, filter((cls, MOST_REFERENCES).__gt__, class_and_count))
        return next(map(_VALUE, compress([ctypes.py_object.from_buffer(pointer)], alive)), None)

    def _copy_later(self, address: int, size: int) -> Iterator[bool]:
        """Copies to the landing with no bytecode, when the iterator is advanced."""
        if sys.platform == "win32":
            read = system().ReadProcessMemory
            return map(bool, map(read, [-1], [address], [self._landing], [size], [None]))
        source, sink = self._pipe or self._open_pipe()
        sent = filter((0).__lt__, map(system().write, [sink], [address], [size]))
        return map(size.__eq__, map(system().read, [source], [self._landing], sent))

    def _copy(self, address: int, size: int) -> bool:
        return next(self._copy_later(address, size), False)

    def _open_pipe(self) -> tuple[int, int]:
        self._pipe = os.pipe()
        os.set_blocking(self._pipe[1], False)  # A failed write may leave a slot taken.
        return self._pipe


def read_at(file: int, size: int, offset: int) -> bytes:
    """As `os.pread`, but it keeps the GIL. For the files of `/proc`, which never wait."""
    landing = _buffer_class(size)()
    if (length := system().pread(file, landing, size, offset)) < 0:
        raise OSError("the file cannot be read")
    return ctypes.string_at(landing, length)


def read_proc(path: str, size: int) -> bytes:
    """Reads the start of such a file, and keeps the GIL. Empty if its process has gone."""
    if (file := system().open(os.fsencode(path), os.O_RDONLY | os.O_CLOEXEC)) < 0:
        return b""
    try:
        return read_at(file, size, 0)
    except OSError:
        return b""
    finally:
        system().close(file)


@cache
def _buffer_class(size: int) -> Any:
    """Kept, since a class that is made anew each time is garbage."""
    return ctypes.c_char * size


@cache
def system() -> Any:
    """These calls keep the GIL: beside a busy thread, each would wait to get it back."""
    pointer, size = ctypes.c_void_p, ctypes.c_ssize_t
    if sys.platform == "win32":
        library = ctypes.PyDLL("kernel32")
        library.ReadProcessMemory.argtypes = [size, pointer, pointer, size, pointer]
        return library
    library = ctypes.PyDLL(None)
    for function in (library.read, library.write):
        function.argtypes, function.restype = [ctypes.c_int, pointer, size], size
    for function in (library.pread, library.pwrite):
        function.argtypes, function.restype = [ctypes.c_int, pointer, size, size], size
    return library

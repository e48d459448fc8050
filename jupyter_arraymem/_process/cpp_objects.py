"""Reads the fields and the classes of compiled objects. What cannot be read reads as zeros."""

import ctypes
import os
import struct
from typing import Self

from .memory import WORD, Guarded

IS_SUPPORTED = os.name == "posix" and ctypes.sizeof(ctypes.c_void_p) == WORD

_LONGEST_NAME = 128
_ONE_BASE = "N10__cxxabiv120__si_class_type_infoE"

_classes: dict[int, tuple[str, ...]] = {}
"""By virtual table. Python never unloads a compiled module."""


class ObjectReader:
    def __enter__(self) -> Self:
        self._memory = Guarded()
        return self

    def __exit__(self, *_: object) -> None:
        self._memory.close()

    def read(self, address: int, size: int) -> bytes:
        return self._memory.read(address, size) if IS_SUPPORTED else bytes(size)

    def words(self, address: int, count: int) -> tuple[int, ...]:
        return struct.unpack(f"{count}Q", self.read(address, WORD * count))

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
        text = self.read(self.word(type_info, 1), _LONGEST_NAME)
        return text.partition(b"\0")[0].decode("latin-1").removeprefix("*")

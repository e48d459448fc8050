"""JAX's compiled programs, by the name of their function."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from ..._model.account import Program


class _Facts(NamedTuple):
    name: str
    scratch: int | None


class Programs:
    def __init__(self) -> None:
        self._known: dict[bytes, _Facts] = {}
        """By fingerprint. Reading a program copies its text and its constants."""

    def of(self, executables: Iterable[Any]) -> list[Program]:
        by_name: dict[str, list[int | None]] = defaultdict(list)
        alive = {}
        for executable in executables:
            fingerprint = executable.fingerprint
            name, scratch = facts = self._known.get(fingerprint) or _read(executable)
            by_name[name].append(scratch)
            if fingerprint:
                alive[fingerprint] = self._known[fingerprint] = facts
        self._known = alive
        return [
            Program(name, len(sizes), max((n for n in sizes if n is not None), default=None))
            for name, sizes in by_name.items()
        ]


def program_name(function_name: str) -> str:
    """Versions differ in what they make of the characters that a program's name cannot have."""
    name = re.sub(r"[^\w.-]", "_", function_name).rstrip("_")
    return "<lambda>" if name == "_lambda" else name


def _read(executable: Any) -> _Facts:
    name, scratch = "<unnamed>", None
    with suppress(RuntimeError, IndexError):  # Some backends lack one or the other.
        name = program_name(re.sub(r"^(?:jit|pmap)_", "", executable.hlo_modules()[0].name))
    with suppress(RuntimeError):
        scratch = max(executable.get_compiled_memory_stats().temp_size_in_bytes, 0)
    return _Facts(name, scratch)

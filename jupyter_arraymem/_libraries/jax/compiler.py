"""This module lists JAX's compiled programs, and the cache entries that nothing can hit again."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from types import FunctionType, ModuleType
from typing import Any

from ..._heap import static
from ..._heap.referents import referents
from ..._model.basics import grouped, reachable
from ..._model.records import Program
from ..internal_parts import Clearing, Liveness
from . import internals

_MOST_IN_A_KEY = 20_000


class Programs:
    """This sums the live programs up by name, and reads each only once."""

    def __init__(self) -> None:
        self._known: dict[bytes, tuple[str, int | None]] = {}
        """Names and scratch, by fingerprint. Reading a program copies its text and constants."""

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


def _read(executable: Any) -> tuple[str, int | None]:
    name, scratch = "<unnamed>", None
    with suppress(RuntimeError, IndexError):  # Some backends lack one or the other.
        name = program_name(re.sub(r"^(?:jit|pmap)_", "", executable.hlo_modules()[0].name))
    with suppress(RuntimeError):
        scratch = max(executable.get_compiled_memory_stats().temp_size_in_bytes, 0)
    return name, scratch


def stale_traces(liveness: Liveness) -> list[Clearing]:
    """Returns the clearings for the functions that are gone, or were traced with one that is."""
    wrappers = grouped((id(internals.traced_function(f)), f) for f in liveness.compiled_functions)
    found, is_lost = [], liveness.is_lost_function
    for function, entries in traces_by_function():
        # One entry cannot be dropped alone, so a function that has a live one keeps them all.
        if is_lost(function) or all(any(map(is_lost, entry)) for entry in entries):
            clear = partial(internals.forget_traces, function, wrappers[id(function)])
            found.append(Clearing(clear, [function], list(chain.from_iterable(entries))))
    return with_memos(found)


def traces_by_function(only: object = None) -> Iterable[tuple[object, list[list[object]]]]:
    """Yields each traced function, or `only` one, with what each of its traces' keys is made of."""
    known: dict[int, list[object]] = {}  # Many keys share a few large objects.

    def parts(each: object) -> list[object]:
        if id(each) not in known:
            is_end = any(static.is_a(each, cls) for cls in (FunctionType, type, ModuleType))
            known[id(each)] = [] if is_end else referents(each)
        return known[id(each)]

    traces = [(f, key) for f, key in internals.traces() if only is None or f is only]
    functions = {id(function): function for function, _ in traces}
    for address, keys in grouped((id(function), key) for function, key in traces).items():
        inside = (islice(reachable(key, parts), _MOST_IN_A_KEY) for key in keys)
        yield functions[address], list(map(list, inside))


def with_memos(clearings: list[Clearing]) -> list[Clearing]:
    """Adds JAX's memos, which only spare a little arithmetic but hold the static arguments too."""
    memos = internals.argument_memos() if clearings else ()
    return clearings + [Clearing(memo.cache_clear, [memo], []) for memo in memos]

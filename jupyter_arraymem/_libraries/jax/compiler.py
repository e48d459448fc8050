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
from ..._model.sizes import NOTABLE
from ..internal_parts import Clearing, Liveness
from . import internals

_MOST_IN_A_KEY = 20_000


class Programs:
    """This sums the live programs up by name, and reads each only once."""

    def __init__(self) -> None:
        self._known: dict[bytes, tuple[str, int | None]] = {}
        """Names and scratch, by fingerprint. Reading a program copies its text and constants."""
        self._called: set[bytes] = set()

    def of(self, executables: Iterable[Any]) -> list[Program]:
        found = []
        for name, own in self.by_name(executables).items():
            sizes = {id(each): n for each, n in own if n is not None}
            # One that was only compiled, to try a shape out, does not tell what a call needs.
            idle = self._never_called(own) if len(sizes) > 1 else set()
            called = [n for key, n in sizes.items() if key not in idle] or sizes.values()
            found.append(Program(name, len(own), max(called, default=None)))
        return found

    def named(self, name: str) -> list[Any]:
        return [each for each, _ in self.by_name(internals.live_executables()).get(name, ())]

    def by_name(self, executables: Iterable[Any]) -> dict[str, list[tuple[Any, int | None]]]:
        """Returns each executable with its scratch."""
        found, alive = defaultdict(list), {}
        for executable in executables:
            fingerprint = executable.fingerprint
            name, scratch = facts = self._known.get(fingerprint) or _read(executable)
            found[name].append((executable, scratch))
            if fingerprint:
                alive[fingerprint] = self._known[fingerprint] = facts
        self._known = alive
        self._called.intersection_update(alive)
        return found

    def _never_called(self, own: list[tuple[Any, int | None]]) -> set[int]:
        """Searches only if the largest matters, and is not yet known to have been called."""
        largest, scratch = max(own, key=lambda each: each[1] or 0)
        if (scratch or 0) < NOTABLE or largest.fingerprint in self._called:
            return set()
        idle = internals.never_called()
        every = internals.live_executables()
        self._called.update(each.fingerprint for each in every if id(each) not in idle)
        return idle


def program_name(function_name: str) -> str:
    """Versions differ in what they make of the characters that a program's name cannot have."""
    name = re.sub(r"[^\w.-]", "_", function_name).rstrip("_")
    return "<lambda>" if name == "_lambda" else name


def name_of(executable: Any) -> str:
    with suppress(RuntimeError, IndexError):  # Some backends do not tell.
        return program_name(re.sub(r"^(?:jit|pmap)_", "", executable.hlo_modules()[0].name))
    return "<unnamed>"


def _read(executable: Any) -> tuple[str, int | None]:
    scratch = None
    with suppress(RuntimeError):
        scratch = max(executable.get_compiled_memory_stats().temp_size_in_bytes, 0)
    return name_of(executable), scratch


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

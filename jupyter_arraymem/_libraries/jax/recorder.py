"""This module follows the programs that JAX runs during a `peak`.

The first call for a set of shapes goes through Python, where its executable can be seen. Later
ones stay in C++, which tells only the function, its arguments and its results.
"""

import math
import sys
import weakref
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

from ..._model.breakdown import LiveAllocation, Origin, Stack
from ..._model.errors import logged
from ..._model.tally import Tally
from ..profiling import users_stack
from . import internals
from .compiler import program_name
from .devices import device_name
from .executables import Executable


class Recorder:
    """This adds each program's peak to a tally while it runs, and its results while they live."""

    def __init__(self, tally: Tally, named: Callable[[str], list[Any]]) -> None:
        """`named` gives the live executables of one name."""
        self._tally, self._named, self._jax = tally, named, sys.modules["jax"]
        self._read = cache(Executable)
        self._allocations = cache(Executable.allocations)
        self._by_signature: dict[object, Executable | None] = {}
        self._results: dict[int, tuple[weakref.ref[Any], list[str]]] = {}

    @contextmanager
    def recording(self) -> Iterator[None]:
        try:
            with internals.after_each_call(self._after_a_fast_call, self._after_a_slow_call):
                yield
        finally:
            self._results.clear()

    def _after_a_slow_call(self, loaded: Any, arguments: Any, results: Any) -> None:
        with logged("Following a JAX call"):
            self._note(self._read(loaded), self._arrays(arguments), self._arrays(results))

    def _after_a_fast_call(
        self, function: Any, arguments: Any, keywords: Any, results: Any
    ) -> None:
        with logged("Following a JAX call"):
            given, made = self._arrays((arguments, keywords)), self._arrays(results)
            name = program_name(getattr(function, "__name__", ""))
            key = id(function), name, tuple((a.aval, a.sharding) for a in (*given, *made))
            if key not in self._by_signature:
                self._by_signature[key] = self._find(name, (arguments, keywords), made)
            self._note(self._by_signature[key], given, made)

    def _find(self, name: str, arguments: Any, made: list[Any]) -> Executable | None:
        """Programs that differ only in a static argument look alike, and the largest is taken."""
        leaves = self._jax.tree_util.tree_leaves(arguments)
        shapes = {tuple(getattr(leaf, "shape", ())) for leaf in leaves}
        shapes |= {_type_of(array)[0] for array in self._arrays(arguments)}
        results = [_type_of(array)[0] for array in made]

        def fits(each: Executable) -> bool:
            given = ((a.shape or ()) in shapes for a in each.arguments if a.nbytes > _KEY_BYTES)
            return all(given) and not Counter(results) - Counter(
                a.shape or () for a in each.outputs
            )

        found = filter(fits, map(self._read, self._named(name)))
        return max(found, key=lambda each: each.nbytes, default=None)

    def _note(self, program: Executable | None, given: list[Any], made: list[Any]) -> None:
        stack = users_stack()
        if program is not None:
            describe = partial(self._describe, program, stack)
            for device in program.devices:
                self._tally.add(device, self, program.nbytes, describe)
                self._tally.remove(device, self)
        donated = [array for array in given if array.is_deleted()]
        # A result takes the place of what was donated. If that was there before, it is not new.
        older = Counter(_type_of(array) for array in donated if id(array) not in self._results)
        for array in donated:
            self._forget(id(array))
        for array in made:
            if older[_type_of(array)]:
                older[_type_of(array)] -= 1
            elif id(array) not in self._results and not any(array is each for each in given):
                self._follow(array, stack)

    def _describe(self, program: Executable, stack: Stack) -> list[LiveAllocation]:
        whole = LiveAllocation(program.nbytes, origin=Origin(stack), copies=0)
        return self._allocations(program, stack) if program.has_parts else [whole]

    def _follow(self, array: Any, stack: Stack) -> None:
        shape, dtype = _type_of(array)
        nbytes = math.prod(shape or ()) * array.dtype.itemsize
        describe = [LiveAllocation(nbytes, shape, dtype, Origin(stack))].copy
        devices = list(map(device_name, array.sharding.addressable_devices))
        key = id(array)
        self._results[key] = weakref.ref(array, lambda _: self._forget(key)), devices
        for device in devices:
            self._tally.add(device, key, nbytes, describe)

    def _forget(self, key: int) -> None:
        for device in self._results.pop(key, (None, ()))[1]:
            self._tally.remove(device, key)

    def _arrays(self, tree: Any) -> list[Any]:
        cls = internals.array_class()
        return [leaf for leaf in self._jax.tree_util.tree_leaves(tree) if type(leaf) is cls]


_KEY_BYTES = 16
"""A random key is a scalar to Python, and a few numbers to XLA."""


def _type_of(array: Any) -> tuple[tuple[int, ...], str]:
    return tuple(array.sharding.shard_shape(array.shape)), str(array.dtype)

"""This module reads a program's peak from its executable, with nothing compiled again."""

import math
import sys
from collections.abc import Iterator
from typing import Any

from ..._model.basics import lazy
from ..._model.breakdown import AtPeak, CompiledProgram, LiveAllocation, Stack
from . import internals
from .buffers import Buffers
from .compiler import name_of
from .devices import device_name
from .origins import Origins
from .protos import bytes_of, decode, dtype_of


class Executable:
    """This is what XLA tells of one compiled program. All figures are for one of its devices."""

    def __init__(self, loaded: Any) -> None:
        self._loaded = loaded
        self._statistics = stats = loaded.get_compiled_memory_stats()
        self.scratch: int = max(stats.temp_size_in_bytes, 0)
        self.results: int = stats.output_size_in_bytes
        self.reads: int = stats.argument_size_in_bytes
        self.nbytes: int = self.scratch + max(self.results - stats.alias_size_in_bytes, 0)
        self.has_parts = bool(internals.buffer_assignment(stats))
        self.devices = list(map(device_name, loaded.local_devices()))

    @lazy
    def name(self) -> str:
        return name_of(self._loaded)

    @lazy
    def arguments(self) -> list[LiveAllocation]:
        given = (each for each in self._entry.instructions if each.opcode == "parameter")
        in_order = sorted(given, key=lambda each: each.parameter_number)
        return [leaf for each in in_order for leaf in _leaves(each.shape)]

    @lazy
    def outputs(self) -> list[LiveAllocation]:
        root = next(each for each in self._entry.instructions if each.id == self._entry.root_id)
        return list(_leaves(root.shape))

    @lazy
    def origins(self) -> Origins:
        metadata = (i.metadata for each in self._module.computations for i in each.instructions)
        is_old = sys.modules["jax"].__version_info__ < (0, 10)
        return Origins(self._module.stack_frame_index, self.name, metadata, reuses_lines=is_old)

    def allocations(self, caller: Stack = ()) -> list[LiveAllocation]:
        """Returns what is alive at the peak. `caller` stands in for lines that it does not have.

        A library's program, such as one eager operation, has only the line that first called it.
        """
        if not (assignment := internals.buffer_assignment(self._statistics)):
            return []
        found = Buffers(self._module, decode("BufferAssignment", assignment), self.origins)
        alive = list(found.at_the_peak())
        if not caller or self.is_the_users:
            return alive
        return [each._replace(origin=each.origin._replace(stack=caller)) for each in alive]

    @lazy
    def is_the_users(self) -> bool:
        """Tells whether any of the user's code ran while it was traced."""
        return self.name in (frame.function for frame in self.origins.every_frame) or (
            len(self.origins.innermost_frames) > 1
        )

    def program(self, caller: Stack = (), *, was_called: bool = True) -> CompiledProgram:
        peak = AtPeak(self.devices[0], self.nbytes, self.allocations(caller))
        name = self.name if self.is_the_users or not self.has_parts else ""
        return CompiledProgram(
            name, self.arguments, peak, len(self.devices), self.has_parts, was_called
        )

    def asks_for(self, nbytes: int) -> bool:
        """Tells whether a run makes a request of that size. Errors give three or four digits."""
        if not nbytes / 2 < self.nbytes:
            return False
        sizes = [self.scratch, self.results, self.nbytes, *(each.nbytes for each in self.outputs)]
        return any(math.isclose(size, nbytes, rel_tol=0.006) for size in sizes)

    @lazy
    def _module(self) -> Any:
        return decode("Module", self._loaded.hlo_modules()[0].as_serialized_hlo_module_proto())

    @lazy
    def _entry(self) -> Any:
        wanted = self._module.entry_computation_id
        return next(each for each in self._module.computations if each.id == wanted)


def _leaves(shape: Any) -> Iterator[LiveAllocation]:
    if dtype := dtype_of(shape):
        yield LiveAllocation(bytes_of(shape), tuple(shape.dimensions), dtype)
    for item in shape.items:
        yield from _leaves(item)

"""This module finds the buffers that are alive at a compiled program's peak.

XLA's buffer assignment gives each value its place in an allocation, and every allocation is held
for the whole run. The schedule gives each value its lifetime. So an allocation's bytes belong to
the values that are in it when it is fullest.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from ..._model.basics import grouped, reachable
from ..._model.breakdown import LiveAllocation, Origin
from .origins import Origins
from .protos import dtype_of

_Values = dict[tuple[int, ...], int]
"""The ids of the buffers that an instruction gives, by their place in its tuple."""
_RUNS_OTHERS = {"while", "call", "conditional"}
_ON_THE_HOST = 5
"""The memory space of what is offloaded."""
_MOST_NEIGHBOURS = 50


class Buffers:
    """This joins one program's instructions to its buffer assignment."""

    def __init__(self, module: Any, assignment: Any, origins: Origins) -> None:
        self._origins, self._allocations = origins, assignment.allocations
        self._computations = {each.id: each for each in module.computations}
        self._instructions = {i.id: i for each in module.computations for i in each.instructions}
        self._orders = {each.computation_id: each.order for each in module.schedule.sequences}
        self._places = {buffer.id: buffer.defined_at for buffer in assignment.logical_buffers}
        self._defined = grouped((at.instruction_id, each) for each, at in self._places.items())
        self._readers: dict[int, list[int]] = {}
        self._born: dict[int, int] = {}
        self._last_read: dict[int, int] = {}
        self._time = 0
        self._run(module.entry_computation_id, [])

    def at_the_peak(self) -> Iterator[LiveAllocation]:
        for each in self._allocations:
            is_given = each.is_parameter or each.is_constant or each.is_thread_local
            if is_given or each.color == _ON_THE_HOST:
                continue
            values = [value for value in each.assigned if value.buffer_id in self._born]
            by_slot = grouped(((value.offset, value.size), value.buffer_id) for value in values)
            # A result's allocation serves as scratch beforehand, but is there for the result.
            time = self._time if each.maybe_live_out else self._fullest(by_slot)
            for (_, size), sharers in by_slot.items():
                if alive := [b for b in sharers if self._born[b] <= time <= self._last_read[b]]:
                    yield self._describe(size, alive)

    def _run(self, computation: int, arguments: list[_Values]) -> _Values:
        """Goes through a computation in its order, and notes when each buffer is made and read."""
        values: dict[int, _Values] = {}
        order = self._orders.get(computation)
        for number in order.instruction_ids if order else ():
            instruction = self._instructions[number]
            self._time += 1
            operands = [values.get(each, {}) for each in self._operands(instruction)]
            own = {tuple(self._places[b].shape_index): b for b in self._defined.get(number, ())}
            for buffer in own.values():
                self._born.setdefault(buffer, self._time)
            values[number] = self._passed_on(instruction, operands, arguments) | own
            is_idle = instruction.opcode in ("get-tuple-element", "tuple")
            for buffer in chain(own.values(), *(() if is_idle else map(dict.values, operands))):
                self._last_read[buffer] = self._time
                self._readers.setdefault(buffer, []).append(number)
        result = values.get(self._computations[computation].root_id, {})
        self._last_read.update(dict.fromkeys(result.values(), self._time))
        return result

    def _passed_on(
        self, instruction: Any, operands: list[_Values], arguments: list[_Values]
    ) -> _Values:
        """Returns the buffers that an instruction gives without making them."""
        opcode = instruction.opcode
        if opcode == "parameter":
            return next(islice(arguments, instruction.parameter_number, None), {})
        if opcode == "tuple":
            return {(n, *at): b for n, each in enumerate(operands) for at, b in each.items()}
        if opcode == "get-tuple-element":
            wanted = (instruction.tuple_index,)
            return {at[1:]: b for at, b in operands[0].items() if at[:1] == wanted}
        if opcode in _RUNS_OTHERS:
            results = [
                self._run(each, operands[n + 1 :] if opcode == "conditional" else operands)
                for n, each in enumerate(instruction.called_computation_ids)
            ]
            return operands[0] if opcode == "while" else results[0]
        return operands[0] if operands and instruction.id not in self._defined else {}

    def _operands(self, instruction: Any) -> list[int]:
        """Newer versions number an operand within its computation, which is an id's upper half."""
        computation = instruction.id >> 32 << 32
        return [each if each >> 32 else each | computation for each in instruction.operand_ids]

    def _fullest(self, by_slot: dict[tuple[int, int], list[int]]) -> int:
        """Returns the time at which most is alive. Values that share a slot count once."""
        changes = Counter[int]()
        for (_, size), sharers in by_slot.items():
            counted_until = 0
            for buffer in sorted(sharers, key=self._born.__getitem__):
                start, end = max(self._born[buffer], counted_until), self._last_read[buffer] + 1
                if start < end:
                    changes[start] += size
                    changes[counted_until := end] -= size
        level = 0
        levels = {time: (level := level + changes[time]) for time in sorted(changes)}
        return max(levels, key=levels.__getitem__, default=0)

    def _describe(self, size: int, alive: list[int]) -> LiveAllocation:
        alive.sort(key=self._born.__getitem__, reverse=True)
        place = self._places[alive[0]]
        shape = self._instructions[place.instruction_id].shape
        for index in place.shape_index:
            shape = shape.items[index]
        dimensions = None if shape.items else tuple(shape.dimensions)
        return LiveAllocation(size, dimensions, dtype_of(shape), self._origin(alive))

    def _origin(self, buffers: list[int]) -> Origin:
        """XLA's own instructions, such as copies, have no metadata. They take a neighbour's."""
        named = (each.metadata for each in self._near(buffers) if "/" in each.metadata.op_name)
        if (nearest := next(named, None)) is None:
            return Origin()
        origin = self._origins.of(nearest)
        stacks = chain([origin.stack], map(self._origins.lines_of, islice(named, _MOST_NEIGHBOURS)))
        return origin._replace(stack=next(filter(self._origins.is_inside, stacks), origin.stack))

    def _near(self, buffers: list[int]) -> Iterator[Any]:
        """Yields the instructions that made them, then what they copy, or what reads them."""
        makers = [self._instructions[self._places[each].instruction_id] for each in buffers]
        yield from chain(makers, self._fused(makers[0]))
        operands = islice(
            reachable(makers, self._inputs, key=lambda each: each.id), _MOST_NEIGHBOURS
        )
        readers = (self._instructions[n] for each in buffers for n in self._readers[each])
        is_a_copy = makers[0].opcode in ("copy", "transpose", "convert", "fusion")
        for each in chain(islice(operands, 8 * is_a_copy), readers, operands):
            yield from (each, *self._fused(each))

    def _inputs(self, instruction: Any) -> list[Any]:
        return [self._instructions[number] for number in self._operands(instruction)]

    def _fused(self, instruction: Any) -> Iterator[Any]:
        if instruction.opcode == "fusion":
            for each in instruction.called_computation_ids:
                yield from reversed(self._computations[each].instructions)

"""This module finds the tables and the partial views of a scan, and what they show."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import compress
from typing import Any

from .._heap import static
from .._heap.graph import Ints
from .._libraries.adapter import defines
from .._libraries.container import Table
from .._libraries.fields import Extent, Field, Views
from .._model.basics import lazy
from .._model.block import Block
from .python_objects import PythonObjectSizes
from .scan import MOST_IN_A_REPORT, Scan

_ADDRESSES = 2**64


class ViewFinder:
    """This knows the objects that show parts of buffers. Each kind is looked for only once."""

    def __init__(self, scan: Scan, python: PythonObjectSizes) -> None:
        self._scan, self._python, self._libraries = scan, python, scan.libraries

    @lazy
    def tables(self) -> dict[int, Any]:
        """The notebook's tables, by node."""

        def is_a_table(cls: type) -> bool:
            return isinstance(self._libraries.container_of(cls), Table)

        found = self._python.instances(is_a_table)
        for adapter, arrays in self._scan.heap.arrays.items():
            is_worth_a_look = any(isinstance(each, Table) for each in adapter.containers.values())
            classes = static.classes_of(arrays) if is_worth_a_look else []
            wanted = set(map(id, filter(is_a_table, classes)))
            own = [each for each in arrays if id(type(each)) in wanted] if wanted else []
            found.update(zip(self._scan.heap.find(map(id, own)), own, strict=True))
        return found

    def arrays_among(self, parents: Ints) -> tuple[dict[int, Any], set[int]]:
        """Returns the arrays that a search has reached by node, and those that are partial views.

        Where a library has very many there, none of them is looked at.
        """
        found, partial = dict[int, Any](), set[int]()
        for adapter, arrays in self._scan.heap.arrays.items():
            if defines(adapter, Views.extents):
                nodes = self._nodes[adapter.name]
                flags = bytes(map((0).__lt__, map(parents.__getitem__, nodes)))
                if flags.count(1) <= MOST_IN_A_REPORT:
                    own = list(compress(arrays, flags))
                    found.update(zip(compress(nodes, flags), own, strict=True))
                    views = self._libraries.collect(adapter, Views.partial_views, own)
                    partial.update(self._scan.heap.find(map(id, views)))
        return found, partial

    def extents(self, value: object) -> list[Extent]:
        """Returns what an array shows, and nothing for any other object."""
        adapter = self._libraries.adapter_of(type(value))
        return self._libraries.collect(adapter, Views.extents, value) if adapter else []

    def shown_by(self, field: Field) -> Iterator[tuple[Extent, object]]:
        """Yields each extent of a field once, with its array if it has one."""
        own = {extent: value for value in field.values for extent in self.extents(value)}
        yield from (dict.fromkeys(field.extents) | own).items()

    @lazy
    def _nodes(self) -> dict[str, Ints]:
        heap = self._scan.heap
        viewing = (each for each in heap.arrays if defines(each, Views.extents))
        return {each.name: heap.find(map(id, heap.arrays[each])) for each in viewing}


class BlocksByAddress:
    """This finds the block that lies at an address."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        placed = (block for block in blocks if block.end)
        self._blocks = sorted(placed, key=lambda block: block.start % _ADDRESSES)
        self._starts = [block.start % _ADDRESSES for block in self._blocks]

    def at(self, address: int) -> Block | None:
        after = bisect_right(self._starts, address)
        block = self._blocks[after - 1] if after else None
        return block if block and address < block.end % _ADDRESSES else None

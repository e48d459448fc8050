"""People do not take routes through code, private names or autograd graphs, so those cost more."""

import functools
import types
from collections.abc import Container
from typing import Any

from .._heap import static
from .._libraries.in_use import Libraries
from .._model.lazy import lazy
from .captured_heap import CapturedHeap

_CODE_COST = 4
_GRAPH_COST = 1000
_WITH_NO_PLAIN_STEP = (
    *(types.FunctionType, types.MethodType, types.BuiltinFunctionType, functools.partial),
    *(set, frozenset, type),
)
_MOST_INSTANCES = 2000
"""Reading the attributes of more objects of one class would take longer than the report."""


class EdgeWeights:
    """This tells a search what passing through each object costs."""

    def __init__(self, heap: CapturedHeap, libraries: Libraries) -> None:
        self._heap, self._graph, self._libraries = heap, heap.holdings.graph, libraries
        self._costs = dict.fromkeys(map(id, _WITH_NO_PLAIN_STEP), _CODE_COST)
        self._instances: dict[int, dict[int, Any]] = {}
        self._private: dict[int, Container[int]] = {}

    def cost(self, node: int) -> int:
        if (address := self._graph.classes[node]) not in self._costs:
            cls = self.class_of(node)
            if cls is not None and self._libraries.is_autograd_node(cls):
                self._costs[address] = _GRAPH_COST
            else:
                self._costs[address] = 0 if cls is None else self._libraries.container_of(cls).cost
        return self._costs[address]

    def private(self, node: int) -> Container[int]:
        if (cls := self._graph.classes[node]) not in self._instances:
            group = self._groups.get(cls, [])
            few = group if len(group) <= _MOST_INSTANCES else []
            self._instances[cls] = dict(zip(map(id, few), few, strict=True))
        if (value := self._instances[cls].get(self._graph.addresses[node])) is None:
            return ()
        if node not in self._private:
            self._private[node] = self._only_private(value)
        return self._private[node]

    def class_of(self, node: int) -> type | None:
        """Returns a node's class, or None for Python's plain ones."""
        address = self._graph.classes[node]
        group = self._groups.get(address)
        return type(group[0]) if group else self._array_classes.get(address)

    def _only_private(self, value: object) -> set[int]:
        is_private = self._libraries.container_of(type(value)).is_private
        private, public = set[int](), set[int]()
        for name, child in list(dict.items(static.instance_dict(value) or {})):
            (private if type(name) is str and is_private(name) else public).add(id(child))
        return private - public

    @lazy
    def _groups(self) -> dict[int, list[Any]]:
        """The instances, by the address of their class."""
        found: dict[int, list[Any]] = {}
        for group in self._heap.others:
            cls = id(type(group[0]))  # It has a group for each round that met it.
            found[cls] = found[cls] + group if cls in found else group
        return found

    @lazy
    def _array_classes(self) -> dict[int, type]:
        arrays = (each for adapter, each in self._heap.arrays.items() if adapter.counts_natively)
        return {id(cls): cls for each in arrays for cls in static.classes_of(each)}

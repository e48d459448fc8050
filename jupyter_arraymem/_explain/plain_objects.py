"""This module weighs the plain Python objects in a tree: a column's items, and large containers."""

import sys
from collections.abc import Collection, Iterable, Sequence
from functools import reduce
from itertools import compress, islice, repeat
from operator import iadd, not_
from typing import NamedTuple

from .._heap import static
from .._heap.capture import are_leaves
from .._heap.graph import Ints, zeros
from .._libraries import catalog
from .._libraries.fields import Sample, Views
from .._model.basics import grouped, lazy
from .._model.block import Block
from .._model.sizes import NOTABLE, SMALL
from .._scan.analysis import HeapAnalysis

_MOST_SAMPLED, _LEAST_SAMPLE = 2**14, 2**8
"""Of one buffer's items, and of one view's."""
_SLIGHT = 1000
"""A container with under one part in so many of the objects' bytes gets no line of its own."""
_MOST_CONTAINERS = 5000
ALIGNMENT = 16
"""Python rounds each object up to a multiple of so many bytes."""


class Share(NamedTuple):
    """This is what one view has of the objects in a buffer."""

    own: int = 0
    padding: int = 0
    """How much of that is the allocator's rounding, which a library's own figure leaves out."""
    shared: int = 0
    """How much more its items come to, if each is counted anew in each place."""


class Items(NamedTuple):
    """These are the bytes of the objects in one buffer, divided among its views."""

    shares: list[Share]
    rest: int = 0


class _Weight(NamedTuple):
    """This is an estimate of the bytes of one view's items."""

    once: float = 0.0
    padding: float = 0.0
    in_each_place: float = 0.0


class PlainObjects:
    """This weighs the notebook's own objects for one tree, and counts each of them once."""

    def __init__(self, scan: HeapAnalysis, closed: Collection[int]) -> None:
        assert scan.python is not None
        self._scan, self._closed, self._is_own = scan, closed, scan.python.objects.has
        self._objects = scan.python.objects
        self._graph, self._weighers = scan.heap.holdings.graph, catalog.weighers()

    def items_of(
        self, owners: Iterable[int], views: Sequence[object], *, has_a_rest: bool
    ) -> Items:
        """The graph has the exact sum for a buffer. Samples tell each view's share of that."""
        most = max(_MOST_SAMPLED // len(views), _LEAST_SAMPLE)
        rows = reduce(iadd, map(self._graph.row, owners), zeros(0))
        samples = [self._sample(view, most) for view in views] if rows else []
        if not any(samples):
            return Items([Share()] * len(views))
        total = self._size(self._graph.search(rows, self._counted))
        weights = list(map(self._weigh, samples))
        whole = sum(weight.once for weight in weights)
        if has_a_rest:
            first = next(view for view, sample in zip(views, samples, strict=True) if sample)
            whole = max(whole, self._weigh(self._sample(first, _MOST_SAMPLED, True)).once)
        scale = total / whole if whole else 0.0
        sizes = [int(scale * weight.once) for weight in weights]
        sizes[0] += 0 if has_a_rest else total - sum(sizes)
        shares = []
        for own, weight in zip(sizes, weights, strict=True):
            padding = int(scale * weight.padding)
            shares.append(Share(own, padding, max(int(weight.in_each_place) - own + padding, 0)))
        return Items(shares, total - sum(sizes))

    def hidden_in(self, values: Iterable[object]) -> tuple[int, int]:
        """Returns the bytes of the hash tables among `values`: those new to us, and the others."""
        nodes = self._scan.heap.nodes_of(v for v in values if id(type(v)) in self._weighers)
        new = self._size(self._graph.search(nodes, self._counted)) if nodes else 0
        return new, max(self._size(nodes) - new, 0)

    def blocks_in_items(self, array: object) -> list[Block]:
        """Returns the blocks that the items of an array of objects lead to."""
        few = self._sample(array, _LEAST_SAMPLE)
        if not (few and self._blocks_below(few.items)):
            return []
        every = self._sample(array, sys.maxsize)
        return self._blocks_below(every.items if every else [])

    def largest_below(self, starts: list[int]) -> dict[int, int]:
        """Weighs what is left by container. Each large one gets what no large one in it has."""
        parents, sizes = self._counted, self._graph.sizes
        order = self._graph.search(starts, parents)
        if (total := self._size(order)) < NOTABLE:
            return {}
        least, below, found = max(total // _SLIGHT, SMALL), dict[int, int](), dict[int, int]()
        with_a_line = set[int]()
        for node in self._scan.deadline.each(reversed(order), 2**14):
            size = below.pop(node, 0) + (sizes[node] if self._is_own(node) else 0)
            if size >= least or node in with_a_line or parents[node] == node:
                found[node] = size
                with_a_line.add(parents[node])
            else:
                below[parents[node]] = below.get(parents[node], 0) + size
        # Of a very long chain, the far end counts under the last link that is kept.
        for node in list(islice(found, max(len(found) - _MOST_CONTAINERS, 0))):
            if parents[node] != node:
                found[parents[node]] += found.pop(node)
        return {node: size for node, size in found.items() if size >= SMALL}

    def _sample(self, array: object, most: int, of_its_buffer: bool = False) -> Sample | None:
        libraries = self._scan.libraries
        if (adapter := libraries.adapter_of(type(array))) is None:
            return None
        return libraries.ask(adapter, Views.sample, array, most, of_its_buffer)

    def _weigh(self, sample: Sample | None) -> _Weight:
        if not (sample and sample.items):
            return _Weight()
        items, scale = sample.items, sample.length / len(sample.items)
        distinct = dict(zip(map(id, items), items, strict=True))
        # Asking any other object for its size could run the user's code.
        builtin = set(map(id, filter(static.is_builtin, static.classes_of(items))))
        sizes = {key: sys.getsizeof(v) for key, v in distinct.items() if id(type(v)) in builtin}
        nodes = dict(zip(distinct, self._scan.heap.find(distinct), strict=True))
        leaves = list(compress(distinct, are_leaves(distinct.values())))
        others = set(filter(None, nodes.values())).difference(map(nodes.get, leaves))
        once = sum(-sizes[key] // ALIGNMENT for key in leaves) * -ALIGNMENT
        once += self._size(self._below(list(others)))
        padding = sum(-size % ALIGNMENT for size in sizes.values())
        sizes |= {key: self._graph.sizes[n] for key, n in nodes.items() if n and key not in sizes}
        every = map(sizes.get, map(id, items), repeat(0))
        return _Weight(scale * once, scale * min(padding, once), scale * sum(every))

    def _blocks_below(self, items: list[object]) -> list[Block]:
        nodes = self._scan.heap.nodes_of(compress(items, map(not_, are_leaves(items))))
        return [block for node in self._below(nodes) for block in self._claims.get(node, ())]

    def _below(self, nodes: list[int]) -> Iterable[int]:
        """Returns what some nodes lead to."""
        return self._graph.search_and_unmark(nodes, self._unmarked) if nodes else ()

    def _size(self, nodes: Iterable[int]) -> int:
        return self._objects.size_among(self._graph, nodes)

    @lazy
    def _counted(self) -> Ints:
        return self._graph.unsearched(self._closed)

    @lazy
    def _unmarked(self) -> Ints:
        return self._graph.unsearched(self._closed)

    @lazy
    def _claims(self) -> dict[int, list[Block]]:
        holdings = self._scan.heap.holdings
        return grouped(zip(holdings.claimants, holdings.claimed, strict=True))

"""A capture records objects as nodes: their addresses, classes, sizes, counts and edges."""

import gc
import io
import types
import weakref
from array import array
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple

from .atomic import Action, at_once, later
from .deadline import Deadline
from .graph import Columns, Graph, Ints, Loops, zeros

LEAVES: tuple[type, ...] = (str, int, types.NoneType, types.CodeType, float, bool, complex)
"""The collector cannot traverse these, so they get no node unless an adapter handles them.

A leaf with one holder is part of that holder's size. A shared one gets a node only to be weighed,
where it or its holder is large.
"""
PLAIN: tuple[type, ...] = (
    *(dict, list, tuple, set, frozenset, weakref.ReferenceType),
    *(property, staticmethod, classmethod),
    *(types.FunctionType, types.BuiltinFunctionType, types.MethodType, types.CellType),
    *(types.GetSetDescriptorType, types.MemberDescriptorType),
    *(types.MethodDescriptorType, types.WrapperDescriptorType),
)
"""Most of any heap. Unless an adapter handles them, they need not be handed back."""
SIZED: tuple[type, ...] = (
    *(object, str, int, list, dict, set, frozenset, bytearray, deque, OrderedDict, array, type),
    *(io.BytesIO, types.FrameType),
    *(types.GeneratorType, types.CoroutineType, types.AsyncGeneratorType),
)
"""An object's size is the `__sizeof__` of its nearest base among these, which runs no Python."""

_LEAF_ADDRESSES = frozenset(map(id, LEAVES))

Groups = defaultdict[int, list[Any]]
"""Objects by the address of their class."""
Steps = Sequence[Action]


class Items(NamedTuple):
    """This stands for the leaves in a C array of references, whose owner is held meanwhile."""

    address: int
    length: int


def are_leaves(values: Iterable[object]) -> Iterable[bool]:
    return map(_LEAF_ADDRESSES.__contains__, map(id, map(type, values)))


class Capture:
    """A capture is columns of integers. It keeps no reference to any object that it records."""

    loops: Loops
    weighs_all = True
    """Otherwise even a whole capture has only the sizes that `weigh` is asked for."""
    items_head_start = 0
    """The size that it gives `Items` before any item, so that they count as a large holder."""

    def __init__(
        self,
        deadline: Deadline,
        leaves: Sequence[type],
        plain: Iterable[type],
        boundary: Collection[int] | None = None,
    ) -> None:
        """Given a boundary, it is partial: it stops there and at classes, and weighs nothing."""
        self.is_whole = boundary is None
        self._deadline = deadline
        self._leaves = tuple(leaves)
        self._plain = frozenset(map(id, (*plain, *leaves, Items)))
        # Node 0 stands for every leaf. The boundary's nodes come first, so nothing expands them.
        self._addresses = bytearray(array("Q", [0, *(boundary or ())]))
        nodes = self.first_node = len(self._addresses) // 8
        self._classes, self._counts = bytearray(8 * nodes), bytearray(4 * nodes)
        self._sizes = bytearray(8 * nodes)
        self._offsets, self._edges = bytearray(4 * nodes + 4), bytearray()
        self._listed: list[int] = []
        self._ours: list[int] = []
        """The addresses of more that the capture fills. It is no part of the heap's size."""

    def __len__(self) -> int:
        """The number of nodes."""
        return len(self._addresses) // 8

    @property
    def columns(self) -> Columns:
        return Columns(self.loops, self._deadline)

    def add(self, starts: list[Any], groups: Groups, before: Steps = (), after: Steps = ()) -> None:
        """Record all that `starts` lead to; in a whole capture's first call, the heap too.

        The list's own references are not counted, so it must be our only holder of what is new.
        New objects that are not plain are put in `groups`. `before` and `after` run at the same
        instant.
        """
        raise NotImplementedError

    def find(self, addresses: Iterable[int]) -> Ints:
        """The node at each address, or 0."""
        raise NotImplementedError

    def weigh(self, nodes: Ints, values: Action) -> None:
        """Give their sizes to `nodes`, which are reached from `values` through each other."""
        raise NotImplementedError

    @staticmethod
    def living_items(pointers: memoryview, left_out: tuple[type, ...] = ()) -> list[Any]:
        """The objects that a buffer of references holds, in C order. None stands for the dead.

        Instances of the classes that are `left_out` are passed over.
        """
        raise NotImplementedError

    def finish(self) -> tuple[Graph, Ints]:
        """The graph, and each node's reference count. Only `find` and `weigh` may follow."""
        sizes = memoryview(self._sizes).cast("q")
        for node in filter(None, self.find([*self._ours, *map(id, vars(self).values())])):
            sizes[node] = 0
        counts, offsets, edges = map(_moved, (self._counts, self._offsets, self._edges))
        ends = offsets[1:]
        del offsets[-1]
        graph = Graph(
            self.loops, self._deadline, offsets, ends, edges,
            external_refs=counts[:],
            collectable=range(self.first_node, self.first_node + self._listed[0]),
            addresses=memoryview(self._addresses).cast("Q"),
            classes=memoryview(self._classes).cast("Q"),
            sizes=sizes,
        )  # fmt: skip
        self.loops.subtract(self._deadline.in_time, edges, graph.external_refs)
        return graph, counts

    def _begin_a_round(self) -> Callable[[], list[Any]]:
        """Checks the time, and returns what lists as much of the heap as this round takes."""
        self._deadline.check()
        return gc.get_objects if self.is_whole and not self._listed else list


class CompiledCapture(Capture):
    """This is the capture that `_compiled.c` makes."""

    items_head_start = 2**14

    def __init__(self, *arguments: Any) -> None:
        from . import _compiled

        super().__init__(*arguments)
        self.loops = self._compiled = _compiled
        self._table = bytearray()

    def find(self, addresses: Iterable[int]) -> Ints:
        wanted = addresses if isinstance(addresses, array) else array("Q", list(addresses))
        nodes = zeros(len(wanted))
        self._compiled.find(self._deadline.in_time, self._addresses, self._table, wanted, nodes)
        return nodes

    @staticmethod
    def living_items(pointers: memoryview, left_out: tuple[type, ...] = ()) -> list[Any]:
        from . import _compiled

        return _compiled.living_items(pointers, left_out)

    def add(self, starts: list[Any], groups: Groups, before: Steps = (), after: Steps = ()) -> None:
        list_heap = self._begin_a_round()
        nodes = self._addresses, self._classes, self._sizes, self._counts, self._offsets
        add = later(
            self._compiled.add, (*nodes, self._edges, self._table), list_heap, starts,
            self.is_whole, self._leaves, SIZED, Items, self._plain, groups, self._deadline.in_time,
            self.first_node + self._deadline.most_objects,
        )  # fmt: skip
        at_once([*before, later(self._listed.append, add), *after])


def _moved(column: bytearray) -> Ints:
    """Copy a column into an array of integers, and give back all but a page of its memory.

    A smaller remnant would stay in glibc's thread cache once freed, and the heap could not shrink
    below it. Freeing the column whole raises the peak of later reports.
    """
    ints = array("i", column)
    del column[4096:]
    return ints

"""This is the capture in Python, for where there is no compiler, and to hold the C to.

Like the C it sees one instant, so its pass is written as steps that run with no bytecode between.
It leaves the libraries' objects unweighed: that would take as long as all the rest of a report.
"""

import gc
import sys
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, chain, compress, count, repeat
from operator import getitem, itemgetter, lt, setitem, sub
from typing import Any

from . import twin_loops
from .atomic import LISTED, Action, at_once, exhaust, later, repeat_while
from .capture import Capture, Groups, Steps
from .deadline import Deadline
from .graph import Ints, fill
from .referents import add_referents, class_addresses, living_items
from .twin_sizes import SizeCounter, large_leaves

_BATCH = 256
_TIME_TO_WEIGH = 2.5
"""Weighing an object takes up to so many times as long as recording it did."""
_MOST_REFERENCES = 2**30 - 1
_is_metaclass = vars(type)["__subclasscheck__"].__get__(type)


class PythonCapture(Capture):
    """This gives the same graph as the compiled capture, more slowly."""

    loops = twin_loops
    living_items = staticmethod(living_items)
    weighs_all = False

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._numbers = count()
        self._nodes: defaultdict[int, int] = defaultdict()
        self._nodes.update(zip(array("Q", self._addresses), self._numbers, strict=False))
        self._seconds = 0.0

    def find(self, addresses: Iterable[int]) -> Ints:
        return array("i", list(map(self._nodes.get, addresses, repeat(0))))

    def weigh(self, nodes: Ints, values: Action) -> None:
        """Makes a second pass, for which every other node is a boundary node."""
        if _TIME_TO_WEIGH * self._seconds * len(nodes) / len(self) > self._deadline.left:
            raise TimeoutError
        boundary = self._nodes.copy()
        for address in map(memoryview(self._addresses).cast("Q").__getitem__, nodes):
            boundary.pop(address, None)
        scales = SizeCounter(self._leaves, self._deadline)
        work = _Pass(boundary, count(len(self)), len(self), self._leaves, scales)
        try:
            work.take([work.enter(values, is_whole=True), work.expand(self._deadline, True)])
            sizes = memoryview(self._sizes).cast("q")
            fill(sizes, self.find(work.addresses), scales.sizes(work.ends))
            sizes[0] = scales.shared_bytes
        finally:
            scales.let_go()

    def add(self, starts: list[Any], groups: Groups, before: Steps = (), after: Steps = ()) -> None:
        list_heap = self._begin_a_round()
        self._forget_the_replaced(starts)
        first, first_edge = len(self._addresses) // 8, len(self._edges) // 4
        deadline, began = self._deadline, self._deadline.spent
        work = _Pass(self._nodes, self._numbers, first, self._leaves, None)
        work.take(
            [
                before,
                work.list_the_heap(list_heap, starts, self._listed),
                work.enter(starts, is_whole=self.is_whole),
                work.expand(deadline, self.is_whole),
                work.end(self._plain, groups),
                after,
            ]
        )
        deadline.check()
        self._seconds += deadline.spent - began
        self._sizes += bytes(8 * len(work.ends))
        if len(self._listed) == 1:
            self._ours += map(id, vars(work).values())
        counts = work.counts
        for node in work.starts:
            if node >= first:
                counts[node - first] -= 1
        if max(counts, default=0) > _MOST_REFERENCES:  # Immortal objects.
            counts = [n if n < _MOST_REFERENCES else _MOST_REFERENCES for n in counts]
        self._addresses += work.addresses
        self._classes += work.classes
        self._counts += array("i", counts)
        self._offsets += array("i", map(first_edge.__add__, work.ends)) if first_edge else work.ends
        self._edges += work.edges

    def _forget_the_replaced(self, starts: list[Any]) -> None:
        """A start may be new at the address of an object that has died since an earlier call."""
        with memoryview(self._classes).cast("Q") as classes:
            for address, cls in zip(map(id, starts), map(id, map(type, starts)), strict=True):
                if classes[self._nodes.get(address, 0)] not in (0, cls):
                    del self._nodes[address]


class _Pass:
    """These are the steps of one pass, and the columns that they fill."""

    def __init__(
        self,
        nodes: defaultdict[int, int],
        numbers: Iterator[int],
        first: int,
        leaves: Iterable[type],
        scales: SizeCounter | None,
    ) -> None:
        self._nodes, self._numbers, self._first, self._scales = nodes, numbers, first, scales
        self._is_node = dict.fromkeys(map(id, leaves), False).get
        self._objects, self._batch, self._rows, self._children = (list[Any]() for _ in range(4))
        self._are_nodes: list[bool] = []
        self._batch_classes: list[int] = []
        self.addresses, self.classes = array("Q"), array("Q")
        self.edges, self.ends, self.starts = array("i"), array("i"), array("i")
        self.counts: list[int] = []
        self._numbered: list[int] = []
        # Looking a new child up numbers it, and has it join the objects.
        child = later(getitem, self._children, later(len, self._numbered))
        joined = later(self._objects.append, child)
        nodes.default_factory = map(itemgetter(0), zip(numbers, joined, strict=False)).__next__

    def take(self, stages: Iterable[Steps]) -> None:
        """Take the steps at once, and empty the lists, also after an error: they hold the heap."""
        try:
            at_once([*chain.from_iterable(stages), later(self._objects.clear)])
        except OverflowError:
            raise TimeoutError from None
        finally:
            for holder in (self._objects, self._batch, self._rows, self._children):
                holder.clear()

    def list_the_heap(
        self, list_heap: Callable[[], Any], starts: Any, listed: list[int]
    ) -> list[Action]:
        steps = [
            later(self._objects.extend, later(list_heap)),
            later(listed.append, later(len, self._objects)),
            later(self.addresses.fromlist, later(list, later(map, id, self._objects))),
            later(self._nodes.update, later(zip, self.addresses, self._numbers)),
        ]
        # Our own lists are in the heap, and hold it while it is read. An empty tuple stands in.
        ours = [starts, self._nodes, self._objects, self._batch, self._rows]
        if list_heap is gc.get_objects:
            for holder in ours:
                position = later(sub, later(self._nodes.get, id(holder)), self._first)
                steps.append(later(setitem, self._objects, position, ()))
        return steps

    def enter(self, starts: Iterable[Any], *, is_whole: bool) -> list[Action]:
        steps = [later(self._children.extend, starts)]
        large = large_leaves(self._children, self._are_nodes) if is_whole else []
        return [*steps, *self._number_the_children(self.starts, *large)]

    def expand(self, deadline: Deadline, enters_classes: bool) -> list[Action]:
        """Take the objects a batch at a time, while their list grows. Overflows at a limit."""
        done, scales, classes = later(len, self.ends), self._scales, self._batch_classes
        read = add_referents(self._batch, classes, self._rows)
        if not enters_classes:
            are_classes = later(map, _is_metaclass, later(map, type, self._batch))
            read.append(exhaust(later(map, list.clear, later(compress, self._rows, are_classes))))
        so_far = later(repeat, later(len, self.edges), 1)
        edges_before = later(list, later(accumulate, later(chain, so_far, self._are_nodes)))
        row_ends = later(accumulate, later(map, len, self._rows))
        ends = later(map, later(getattr, edges_before, "__getitem__"), row_ends)
        next_batch = later(slice, done, later(_BATCH.__add__, done))
        body = [
            later(self._batch.extend, later(getitem, self._objects, next_batch)),
            *read,
            later(self.classes.fromlist, classes),
            *(scales.note_objects(self._batch, classes) if scales else ()),
            _overflow_if(later(lt, deadline.most_objects, later(sum, later(map, len, self._rows)))),
            _overflow_if(later(lt, deadline.most_objects, later(len, self._objects))),
            exhaust(later(map, self._children.extend, self._rows)),
            *self._number_the_children(
                self.edges,
                later(self.ends.fromlist, later(list, ends)),
                *(scales.note_rows(self._rows, self._children, self._are_nodes) if scales else ()),
            ),
            *(later(used.clear) for used in (self._rows, self._batch, classes)),
        ]
        left = later(sub, later(len, self._objects), done)
        return [repeat_while(left, deadline.in_time, body), _overflow_if(later(bool, left))]

    def end(self, plain: Iterable[int], groups: Groups) -> list[Action]:
        """Read the counts, now that only the one list holds the objects, and hand some back."""
        counts = later(map, sub, later(map, sys.getrefcount, self._objects), repeat(LISTED))
        is_wanted, are_wanted = dict.fromkeys(plain, False).get, bytearray()
        lists = later(map, groups.__getitem__, later(compress, self.classes, are_wanted))
        return [
            later(self.counts.extend, counts),
            later(are_wanted.extend, later(map, is_wanted, self.classes, repeat(True))),
            exhaust(later(map, list.append, lists, later(compress, self._objects, are_wanted))),
            later(self._objects.clear),
        ]

    def _number_the_children(self, column: Ints, *meanwhile: Action) -> list[Action]:
        """Append the node of each child that is no leaf to `column`."""
        children, nodes = self._children, self._numbered
        are_nodes = later(map, self._is_node, class_addresses(children), repeat(True))
        since_the_last = later(slice, later(len, self.addresses), None)
        not_yet_noted = later(getitem, self._objects, since_the_last)
        return [
            later(self._are_nodes.extend, are_nodes),
            *meanwhile,
            later(setitem, children, slice(None), later(compress, children, self._are_nodes)),
            later(nodes.extend, later(map, self._nodes.__getitem__, later(map, id, children))),
            later(self.addresses.fromlist, later(list, later(map, id, not_yet_noted))),
            later(column.fromlist, nodes),
            *(later(used.clear) for used in (children, nodes, self._are_nodes)),
        ]


def _overflow_if(condition: Action) -> Action:
    """A step that raises an OverflowError, with no bytecode."""
    return later(int.to_bytes, condition, 0)

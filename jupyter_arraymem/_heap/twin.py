"""The capture in Python: for where there is no compiler, and to hold the C to.

Like the C it sees one instant, so its pass is written as steps that run with no bytecode between.
"""

import gc
import sys
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, compress, count, repeat
from operator import getitem, itemgetter, setitem, sub
from typing import Any

from . import twin_loops
from .atomic import LISTED, Step, at_once, exhaust, later, repeat_while
from .capture import Capture, Groups
from .graph import Ints
from .referents import add_referents, class_addresses, living_items
from .twin_sizes import Scales

_BATCH = 256
_TIME_TO_WEIGH = 1.3
"""Weighing and judging take up to so many times the pass. With less left, verdicts come first."""
_MOST_REFERENCES = 2**30 - 1
_is_metaclass = vars(type)["__subclasscheck__"].__get__(type)


class PythonCapture(Capture):
    loops = twin_loops
    living_items = staticmethod(living_items)

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._numbers = count()
        self._scales = Scales(self._leaves, self._deadline) if self.is_whole else None
        self._nodes: defaultdict[int, int] = defaultdict()
        self._nodes.update(zip(array("Q", self._addresses), self._numbers, strict=False))

    def find(self, addresses: Iterable[int]) -> Ints:
        return array("i", list(map(self._nodes.get, addresses, repeat(0))))

    def _add(
        self,
        list_heap: Callable[[], list[Any]],
        starts: list[Any],
        groups: Groups,
        before: Sequence[Step],
        after: Sequence[Step],
    ) -> None:
        self._forget_the_replaced(starts)
        first, first_edge = len(self._addresses) // 8, len(self._edges) // 4
        scales, began = self._scales, self._deadline.spent
        work = _Pass(self._nodes, self._numbers, first, self._leaves, scales)
        try:
            at_once(
                [
                    *before,
                    *work.list_the_heap(list_heap, starts, self._listed),
                    *work.enter(starts),
                    work.expand(self._deadline.in_time, enters_classes=self.is_whole),
                    *work.end(self._deadline.in_time, self._plain, groups),
                    *after,
                ]
            )
            self._deadline.check()
            if scales:
                self._discount_kept_leaves(work, first, scales)
                if self._deadline.left < _TIME_TO_WEIGH * (self._deadline.spent - began):
                    self._has_sizes, self._scales, scales = False, None, None
            self._sizes += scales.sizes(work.ends) if scales else bytes(8 * len(work.ends))
        finally:
            work.let_go()
        self._sizes[:8] = array("q", [scales.shared_bytes if scales else 0])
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

    def _discount_kept_leaves(self, work: "_Pass", first: int, scales: Scales) -> None:
        """A long string that is a start has a node, whose count the scales have added to."""
        new = {work.addresses[n - first]: n - first for n in work.starts if n >= first}
        texts = {address: n for address, n in new.items() if work.classes[n] == id(str)}
        for address in scales.take_out(texts.keys()):
            work.counts[texts[address]] -= 1

    def _forget_the_replaced(self, starts: list[Any]) -> None:
        """A start may be new at the address of an object that has died since an earlier call."""
        with memoryview(self._classes).cast("Q") as classes:
            for address, cls in zip(map(id, starts), map(id, map(type, starts)), strict=True):
                if classes[self._nodes.get(address, 0)] not in (0, cls):
                    del self._nodes[address]


class _Pass:
    """The steps of one `add`, and the columns that they fill."""

    def __init__(
        self,
        nodes: defaultdict[int, int],
        numbers: Iterator[int],
        first: int,
        leaves: Iterable[type],
        scales: Scales | None,
    ) -> None:
        self._nodes, self._numbers, self._first, self._scales = nodes, numbers, first, scales
        self._is_node = dict.fromkeys(map(id, leaves), False).get
        self._objects, self._batch, self._rows, self._children = (list[Any]() for _ in range(4))
        self._are_nodes: list[bool] = []
        self.addresses, self.classes = array("Q"), array("Q")
        self.edges, self.ends, self.starts = array("i"), array("i"), array("i")
        self.counts: list[int] = []
        self._numbered: list[int] = []
        # Looking a new child up numbers it, and has it join the objects.
        child = later(getitem, self._children, later(len, self._numbered))
        joined = later(self._objects.append, child)
        nodes.default_factory = map(itemgetter(0), zip(numbers, joined, strict=False)).__next__

    def list_the_heap(
        self, list_heap: Callable[[], Any], starts: Any, listed: list[int]
    ) -> list[Step]:
        steps = [
            later(self._objects.extend, later(list_heap)),
            later(listed.append, later(len, self._objects)),
            later(self.addresses.fromlist, later(list, later(map, id, self._objects))),
            later(self._nodes.update, later(zip, self.addresses, self._numbers)),
        ]
        # Our own lists are in the heap, and hold it while it is read. An empty tuple stands in.
        ours = [starts, self._nodes, self._objects, self._batch, self._rows]
        ours += self._scales.lists if self._scales else ()
        for holder in ours if list_heap is gc.get_objects else ():
            position = later(sub, later(self._nodes.get, id(holder)), self._first)
            steps.append(later(setitem, self._objects, position, ()))
        return steps

    def enter(self, starts: list[Any]) -> list[Step]:
        steps = [later(self._children.extend, starts)]
        large = self._scales.large_leaves(self._children, self._are_nodes) if self._scales else []
        return [*steps, *self._number_the_children(self.starts, *large)]

    def expand(self, in_time: Callable[[], bool], *, enters_classes: bool) -> Step:
        """Take the objects a batch at a time, while their list grows and there is time."""
        done, scales = later(len, self.ends), self._scales
        read = add_referents(self._batch, self._rows)
        if not enters_classes:
            are_classes = later(map, _is_metaclass, later(map, type, self._batch))
            read.append(exhaust(later(map, list.clear, later(compress, self._rows, are_classes))))
        so_far = later(repeat, later(len, self.edges), 1)
        edges_before = later(list, later(accumulate, later(chain, so_far, self._are_nodes)))
        row_ends = later(accumulate, later(map, len, self._rows))
        ends = later(map, later(getattr, edges_before, "__getitem__"), row_ends)
        body = [
            later(self._batch.extend, self._batch_from(done)),
            *read,
            exhaust(later(map, self._children.extend, self._rows)),
            *self._number_the_children(
                self.edges,
                later(self.ends.fromlist, later(list, ends)),
                *(scales.note_rows(self._rows, self._children, self._are_nodes) if scales else ()),
            ),
            later(self._rows.clear),
            later(self._batch.clear),
        ]
        return repeat_while(later(sub, later(len, self._objects), done), in_time, body)

    def end(self, in_time: Callable[[], bool], plain: Iterable[int], groups: Groups) -> list[Step]:
        """Read the counts, now that only the one list holds the objects, and hand some back."""
        counts = later(map, sub, later(map, sys.getrefcount, self._objects), repeat(LISTED))
        classes, are_wanted = list[int](), list[bool]()
        is_wanted = dict.fromkeys(plain, False).get
        lists = later(map, groups.__getitem__, later(compress, classes, are_wanted))
        done = later(len, self.classes)
        body = [
            later(self._batch.extend, self._batch_from(done)),
            later(classes.extend, class_addresses(self._batch)),
            later(are_wanted.extend, later(map, is_wanted, classes, repeat(True))),
            exhaust(later(map, list.append, lists, later(compress, self._batch, are_wanted))),
            later(self.classes.fromlist, classes),
            *(self._scales.note_objects(self._batch, classes) if self._scales else ()),
            *(later(used.clear) for used in (self._batch, classes, are_wanted)),
        ]
        return [
            later(self.counts.extend, counts),
            repeat_while(later(sub, later(len, self._objects), done), in_time, body),
            later(self._objects.clear),
        ]

    def let_go(self) -> None:
        """Also after an error: these lists are in the heap that they hold, and would pin it all."""
        for holder in (self._objects, self._batch, self._rows, self._children):
            holder.clear()
        for holder in self._scales.lists if self._scales else ():
            holder.clear()

    def _batch_from(self, position: Step) -> Step:
        return later(
            getitem, self._objects, later(slice, position, later(_BATCH.__add__, position))
        )

    def _number_the_children(self, column: Ints, *meanwhile: Step) -> list[Step]:
        """Append the node of each child that is no leaf to `column`."""
        children, nodes = self._children, self._numbered
        are_nodes = later(map, self._is_node, class_addresses(children), repeat(True))
        not_yet_noted = later(
            getitem, self._objects, later(slice, later(len, self.addresses), None)
        )
        return [
            later(self._are_nodes.extend, are_nodes),
            *meanwhile,
            later(setitem, children, slice(None), later(compress, children, self._are_nodes)),
            later(nodes.extend, later(map, self._nodes.__getitem__, later(map, id, children))),
            later(self.addresses.fromlist, later(list, later(map, id, not_yet_noted))),
            later(column.fromlist, nodes),
            *(later(used.clear) for used in (children, nodes, self._are_nodes)),
        ]

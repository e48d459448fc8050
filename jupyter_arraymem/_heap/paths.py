"""This module spells routes, which are nodes, by following their addresses from their starts."""

import gc
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import compress, filterfalse, groupby, repeat
from operator import eq, is_, ne
from typing import Any, NamedTuple, Protocol

from .._model.basics import grouped, lazy, reachable
from .._model.block import Block
from .._model.path import PathTree, RetainerPaths
from . import static, steps
from .atomic import at_once, later
from .deadline import Deadline
from .steps import UNNAMED_VALUE, PublicStep

LOCAL = re.compile(r"\.<([^<>]*): ([^<>]*)>")
"""The step to a function's variable."""
_MOST_PASSED_OVER = 8
_WORTH_A_BATCH = 16


class Library(Protocol):
    """This is what spelling needs to know of the libraries."""

    def steps(self, parent: Any) -> Iterable[tuple[str, object]]: ...
    def public_steps(self, parent: Any) -> Iterable[PublicStep]: ...


class Start(NamedTuple):
    """A start is the object at which a path begins, with its name."""

    value: object
    head: str
    step: str = ""
    owner: object = None
    """Set where the value is a part of an object, such as its `__dict__`."""
    is_error: bool = False
    """Which frame holds a local then says more than the path to that frame."""


class Effort(NamedTuple):
    """An effort says how much work a path is worth."""

    most_objects: float = float("inf")
    """Of those that take long. The nearest are spelled first."""
    last_step: str | None = None
    """What lies beyond such a step is not told apart."""


class Spelling:
    """This spells the routes of one tree. Until it is dropped, it holds the objects on them."""

    def __init__(
        self,
        parents: Mapping[int, int],
        ends: dict[Block, int],
        addresses: Sequence[int],
        library: Library,
        effort: Effort,
    ) -> None:
        self.paths = PathTree(parents)
        self.parents = parents
        self.values: dict[int, Any] = {}
        self.owners: dict[int, object] = {}
        self.public: set[int] = set()
        """The nodes whose step is a library's."""
        self._ends, self._addresses, self._library, self._effort = ends, addresses, library, effort
        self._children: dict[int, list[int]] = {}
        for parent, run in groupby(
            compress(parents, map(ne, parents, parents.values())), parents.__getitem__
        ):
            self._children.setdefault(parent, []).extend(run)
        self._pending: list[int] = []
        self._passed_over: dict[int, int] = {}
        """How many of each inner object's children still need it."""
        self._before_frames: dict[int, int] = {}
        """The nodes on the route from an error to its frames, each with its head."""

    def run(self, starts: Mapping[int, Start], deadline: Deadline) -> "Spelling":
        """Spell what there is time for. A child that another thread has moved is left out."""
        for node, start in starts.items():
            head = self.paths.head(start.head)
            self._add(head, node, steps.Spelled(start.step, start.value, start.owner))
            if start.is_error:
                self._before_frames[node] = head
        objects = 0
        while level := self._pending:
            self._pending = []
            for node in self._spell_plain(list, self._spell_plain(dict, level)):
                if not deadline.in_time():
                    return self
                if objects < self._effort.most_objects:
                    objects += 1
                    self._spell_public(node)
                    self._spell_any(node)
            if not deadline.in_time():
                break
        return self

    def ways(self) -> RetainerPaths:
        """Returns the paths without their objects, and without the blocks whose start is lost."""
        ends, paths = self._ends, self.paths
        if not all(map(paths.steps.__contains__, ends.values())):
            ends = {block: node for block, node in ends.items() if paths.nearest(node)}
        return RetainerPaths(paths, ends)

    def unnamed_keys(self) -> dict[int, object]:
        """Returns the keys that have no spelling of their own, by the node of each one's value."""
        unnamed = (n for n, step in self.paths.steps.items() if step.startswith(UNNAMED_VALUE))
        found: dict[int, object] = {}
        for parent, children in grouped((self.paths.above[n], n) for n in unnamed).items():
            if static.is_a(holder := self.values[parent], dict):
                keys = {id(value): key for key, value in reversed(list(dict.items(holder)))}
                found |= {child: keys.get(self._addresses[child]) for child in children}
        return found

    def _wanted(self, node: int) -> dict[int, int]:
        """The children that are left to spell, by address."""
        children = self._children[node]
        if self.public:
            children = [child for child in children if self._is_needed(child)]
        return dict(zip(map(self._addresses.__getitem__, children), children, strict=True))

    def _is_needed(self, node: int) -> bool:
        return node not in self.public and self._passed_over.get(node) != 0

    def _spell_plain(self, cls: type, level: list[int]) -> list[int]:
        """Spells the items of all plain containers of a class at once. Returns the other nodes."""
        are_plain = map(is_, map(type, map(self.values.__getitem__, level)), repeat(cls))
        special = self.owners.keys() | self._before_frames if self._before_frames else self.owners
        plain = list(filterfalse(special.__contains__, compress(level, are_plain)))
        containers = list(map(self.values.__getitem__, plain))
        if len(plain) + sum(map(len, containers)) < _WORTH_A_BATCH:
            return level
        holders, keys, values = steps.plain_items(containers, plain, self._nodes)
        nodes = list(map(self._nodes.__getitem__, map(id, values)))
        if not all(are_on_a_route := list(map(eq, map(self.parents.get, nodes), holders))):
            keys, values, nodes = (list(compress(c, are_on_a_route)) for c in (keys, values, nodes))
        children = list(map(self._children.__getitem__, plain))
        found = dict(zip(nodes, values, strict=True))
        is_exact = len(found) == len(nodes) == sum(map(len, children))
        texts = steps.plain_steps(keys) if is_exact and self.public.isdisjoint(found) else None
        if texts is None:
            return level
        self.paths.steps.update(zip(nodes, texts, strict=True))
        self.paths.below.update(zip(plain, children, strict=True))
        self.values |= found
        self._pending += filter(self._children.__contains__, nodes)
        return list(filterfalse(set(plain).__contains__, level))

    def _spell_public(self, node: int) -> None:
        for step, value, is_last in self._library.public_steps(self.values[node]):
            child = self._nodes.get(id(value), 0)
            if child and child not in self.paths.steps and self._is_near(node, child):
                self._pass_over(node, child)
                self._add(node, child, steps.Spelled(step, value, None), is_last=is_last)

    def _is_near(self, node: int, child: int) -> bool:
        return any((child := self.parents[child]) == node for _ in range(_MOST_PASSED_OVER))

    def _pass_over(self, node: int, child: int) -> None:
        """An inner object needs no step once all its children have theirs."""
        self.public.add(child)
        while (inner := self.parents[child]) != node:
            all_of_it = len(self._children[inner]) + (inner in self._end_nodes)
            left = self._passed_over[inner] = self._passed_over.get(inner, all_of_it) - 1
            if left:
                return
            child = inner

    def _spell_any(self, node: int) -> None:
        if not (wanted := self._wanted(node)):
            return
        value, head = self.values[node], self._before_frames.get(node)
        found = steps.spell(value, self.owners.get(node), set(wanted), self._library.steps)
        for address, spelled in found.items():
            parent = head if head and LOCAL.fullmatch(spelled.step) else node
            is_last = spelled.step == self._effort.last_step
            self._add(parent, wanted[address], spelled, is_last=is_last)
            if head and "<" not in spelled.step:
                self._before_frames[wanted[address]] = head

    def _add(self, parent: int, node: int, to: steps.Spelled, *, is_last: bool = False) -> None:
        self.paths.add(parent, [node], [to.step])
        self.values[node] = to.child
        if to.owner is not None:
            self.owners[node] = to.owner
        if is_last:
            if inside := list(reachable([node], lambda n: self._children.get(n, ()), int))[1:]:
                self.paths.add(node, inside, repeat(""))
        elif node in self._children:
            self._pending.append(node)

    @lazy
    def _nodes(self) -> dict[int, int]:
        return dict(zip(map(self._addresses.__getitem__, self.parents), self.parents, strict=True))

    @lazy
    def _end_nodes(self) -> set[int]:
        return set(self._ends.values())


def tracked(
    addresses: Collection[int], *, generation: int | None = None, by_class: bool = False
) -> list[Any]:
    """Returns the collector's objects that are at these addresses, or whose classes are."""
    heap: list[Any] = []
    found: list[Any] = []
    keys = later(map, id, later(map, type, heap) if by_class else heap)
    are_wanted = later(map, set(addresses).__contains__, keys)
    try:
        # Between bytecodes the list would hold tuples that other threads are still filling.
        at_once(
            [
                later(heap.extend, later(gc.get_objects, generation) if addresses else ()),
                later(found.extend, later(compress, heap, are_wanted)),
                later(heap.clear),
            ]
        )
    finally:
        heap.clear()
    return found

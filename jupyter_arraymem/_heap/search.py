"""Breadth-first search that remembers its way, so that a shortest path can be spelled."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from . import steps
from .graph import CHUNK, Arrays, Graph, Kinds
from .walls import Walls

_START = -1
_HEAD_STEPS = 64
_TAIL_STEPS = 8

Place = tuple[int, int]
"""Where an object was met: its batch, and its id."""
Found = tuple[int, list[Any], Arrays]


class _Batch(NamedTuple):
    parent: int
    objects: list[Any]
    arrays: Arrays


class _Path(NamedTuple):
    """A path that stays short however deep it goes."""

    head: str
    depth: int = 0
    tail: tuple[str, ...] = ()
    owner: object = None
    """Set when the path ends at a part of an object, such as its `__dict__`."""

    def then(self, step: str, owner: object) -> "_Path":
        if self.depth < _HEAD_STEPS:
            return _Path(self.head + step, self.depth + 1, (), owner)
        return _Path(self.head, self.depth + 1, (*self.tail, step)[-_TAIL_STEPS:], owner)

    def text(self) -> str:
        skipped = self.depth - _HEAD_STEPS - len(self.tail)
        gap = f".<{skipped} more steps>" if skipped > 0 else ""
        return self.head + gap + "".join(self.tail)


class Search:
    """Holds all that it has met: drop it before a `Walk` counts references."""

    def __init__(
        self,
        graph: Graph,
        starts: list[Any],
        walls: Walls | None,
        cuts: Mapping[int, Callable[[], list[Any]]] | None = None,
    ) -> None:
        """`cuts` replaces the children of some objects, by id."""
        self._graph = graph
        self._walls = walls
        self._cuts = cuts or {}
        self._batches: list[_Batch] = []
        self.seen: set[int] = set()
        self._starts = starts

    def __iter__(self) -> Iterator[Found]:
        """Batches of new objects, nearest first, each with its number and its arrays. Once only."""
        yield from self._add(_START, self._starts)
        for number, batch in enumerate(self._batches):
            yield from self._add(number, self._children(batch.objects, batch.arrays))

    def exhaust(self) -> set[int]:
        for _ in self:
            pass
        return self.seen

    def objects_at(self, places: Iterable[Place]) -> dict[int, Any]:
        """By id, with the rest of their batches."""
        numbers = {number for number, _ in places}
        return {id(value): value for number in numbers for value in self._batches[number].objects}

    def spell(self, places: Iterable[Place], name_start: Callable[[Any], str]) -> dict[Place, str]:
        wanted: dict[int, set[int]] = defaultdict(set)
        targets = list(places)
        for number, key in targets:
            wanted[number].add(key)
        parents = self._trace_back(wanted)
        paths: dict[int, _Path] = {}
        for number in sorted(wanted):
            if self._batches[number].parent == _START:
                for start in self._batches[number].objects:
                    if id(start) in wanted[number]:
                        paths[id(start)] = _Path(name_start(start))
            for parent, children in parents[number]:
                self._graph.deadline.check()
                self._extend(paths, parent, children)
        return {place: paths[place[1]].text() for place in targets if place[1] in paths}

    def _children(self, objects: list[Any], arrays: Arrays) -> list[Any]:
        if not self._cuts or self._cuts.keys().isdisjoint(map(id, objects)):
            return self._graph.referents(objects, arrays)
        whole = [value for value in objects if id(value) not in self._cuts]
        children = self._graph.referents(whole, arrays)
        for key in self._cuts.keys() & map(id, objects):
            children += self._cuts[key]()
        return children

    def _add(self, parent: int, candidates: list[Any]) -> Iterator[Found]:
        fresh: dict[int, Any] = {}
        kinds: Kinds = {}
        for start in range(0, len(candidates), CHUNK):
            chunk, found = self._graph.sift(candidates[start : start + CHUNK])
            new = dict(zip(map(id, chunk), chunk, strict=True))
            for key in self.seen.intersection(new):
                del new[key]
            if self._walls is not None:
                self._walls.remove_from(new)
            self.seen.update(new)
            fresh.update(new)
            for kind, classes in found.items():
                kinds.setdefault(kind, []).extend(classes)
            if len(fresh) >= CHUNK:
                yield self._new_batch(parent, list(fresh.values()), kinds)
                fresh, kinds = {}, {}
        if fresh:
            yield self._new_batch(parent, list(fresh.values()), kinds)

    def _new_batch(self, parent: int, objects: list[Any], kinds: Kinds) -> Found:
        arrays = self._graph.arrays(objects, kinds)
        self._batches.append(_Batch(parent, objects, arrays))
        return len(self._batches) - 1, objects, arrays

    def _trace_back(self, wanted: dict[int, set[int]]) -> dict[int, list[tuple[Any, set[int]]]]:
        """Add the ancestors to `wanted`. Returns, per batch, each parent with its children."""
        below: dict[int, dict[int, int]] = defaultdict(dict)
        parents: dict[int, list[tuple[Any, set[int]]]] = defaultdict(list)
        for number in range(max(wanted, default=_START), _START, -1):
            batch = self._batches[number]
            orphans = below.pop(number, {})
            for parent in batch.objects:
                if not orphans:
                    break
                self._graph.deadline.check()
                cut = self._cuts.get(id(parent))
                children = cut() if cut else self._graph.referents_of(parent)
                by_batch: dict[int, set[int]] = defaultdict(set)
                for key in orphans.keys() & map(id, children):
                    by_batch[orphans.pop(key)].add(key)
                for child_batch, keys in by_batch.items():
                    parents[child_batch].append((parent, keys))
                    wanted[number].add(id(parent))
            if number in wanted:
                below[batch.parent].update(dict.fromkeys(wanted[number], number))
        return parents

    def _extend(self, paths: dict[int, _Path], parent: Any, children: set[int]) -> None:
        path = paths.get(id(parent))
        if path is None:  # Another thread moved it since the search.
            return
        spelled = steps.spell(self._graph, parent, children, path.owner)
        for key, (step, owner) in spelled.items():
            paths[key] = path.then(step, owner)

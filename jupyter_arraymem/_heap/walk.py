"""Finds which roots reach each array, and which objects something unseen holds as well.

A *label* is a set of roots, as the bits of an int. An object with one reference belongs to its
parent alone, so it takes its parent's label and needs no bookkeeping: trees are walked in C. Every
other object is a *junction*, whose references we count against those that we have walked. This is
the collector's trial deletion: a junction with references left over is held from outside.
"""

import gc
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import compress, repeat
from operator import gt, not_, or_
from typing import Any

from .graph import CHUNK, ArrayKind, Graph, Kinds
from .walls import Walls

_NEVER = -1


def reference_counts(objects: Iterable[object]) -> list[int]:
    return list(map(sys.getrefcount, objects))


# What an object that only one list holds reads as. Measured, since it depends on the interpreter.
LISTED = reference_counts([object()])[0]


class Walk:
    """Nothing but `junctions` may hold a walked object here, or every count would be off."""

    def __init__(self, graph: Graph, walls: Walls) -> None:
        self._graph = graph
        self._walls = walls
        self.junctions: list[Any] = []
        self.claims: dict[int, list[Any]] = defaultdict(list)
        """What the arrays met hold, by label. A claim may stand under several labels."""
        self._position: dict[int, int] = {}
        self._labels: list[int] = []
        self._walked_with: list[int] = []
        self._unexplained: list[int] = []
        self._pinned: set[int] = set()
        """The junctions, by id, whose uncounted owners have been allowed for."""
        self._counted = 0
        self._changed: set[int] = set()
        self._forced: list[int] = []
        self._fence: set[int] | None = None
        self._dormant: set[int] = set()

    def enter(self, objects: list[Any], label: int, references: int) -> None:
        """Start from `objects`, each of which the root `label` holds `references` times."""
        self._meet(objects, label, references)

    def enter_dead(self, objects: list[Any], label: int) -> None:
        """Count the references out of garbage. Other containers met wait for `lift_fence`."""
        self._fence = set(map(id, objects))
        for start in range(0, len(objects), CHUNK):
            self._meet(self._graph.sift(objects[start : start + CHUNK])[0], label, 0)

    def lift_fence(self, keep_out: set[int]) -> None:
        """Walk on into the containers that were met beyond the garbage, except these ids."""
        self._fence = None
        self._walls.add(keep_out)
        woken = {p for p in self._dormant if id(self.junctions[p]) not in keep_out}
        self._dormant -= woken
        self._changed |= woken

    def run(self) -> None:
        waiting: set[int] = set()
        while self._changed or waiting:
            self._count_references()
            # Once all its references are walked, a junction's label is final. Taking those first
            # walks a shared subtree once, however many names lead to it.
            ready = [
                position
                for position in self._changed
                if self._unexplained[position] <= 0 and self._walked_with[position] == _NEVER
            ]
            waiting |= self._changed
            self._changed = set()
            if not ready:
                ready = list(waiting)
                self._forced += [p for p in ready if self._walked_with[p] == _NEVER]
            waiting.difference_update(ready)
            self._walk_from(ready)

    def held_from_outside(self) -> Iterator[tuple[int, int]]:
        """The ids of the junctions whose references do not add up, with the difference."""
        for position in compress(range(self._counted), self._unexplained):
            key, left = id(self.junctions[position]), self._unexplained[position]
            # In some versions of a library, uncounted owners take no reference at all.
            if position not in self._dormant and (left > 0 or key not in self._pinned):
                yield key, left

    def mark(self, ids: Iterable[int], label: int) -> None:
        """Give `label` to these junctions and to everything below them."""
        for key in ids:
            position = self._position[key]
            self._labels[position] |= label
            self._changed.add(position)
        self.run()

    def label_of(self, key: int) -> int | None:
        """The label of the junction with this id, if it is one."""
        position = self._position.get(key)
        return None if position is None else self._labels[position]

    def junction(self, key: int) -> Any:
        return self.junctions[self._position[key]]

    def cycle_entries(self) -> list[Any]:
        """Junctions from which every cycle that was walked can be reached."""
        return [self.junctions[position] for position in self._forced]

    def _walk_from(self, positions: list[int]) -> None:
        batches: dict[tuple[int, bool], list[int]] = defaultdict(list)
        for position in positions:
            label, before = self._labels[position], self._walked_with[position]
            if label != before:
                self._walked_with[position] = label
                batches[label, before == _NEVER].append(position)
        for (label, first_time), batch in batches.items():
            for start in range(0, len(batch), CHUNK):
                self._descend(batch[start : start + CHUNK], label, int(first_time))

    def _descend(self, positions: list[int], label: int, references: int) -> None:
        """Walk the trees below some junctions, as far as the next junctions."""
        sift = self._graph.sift
        chunk, kinds = sift([self.junctions[position] for position in positions])
        stack = [self._expand(chunk, kinds, label)]
        while stack:
            chunk = stack[-1][-CHUNK:]
            if len(stack[-1]) > CHUNK:
                del stack[-1][-CHUNK:]
            else:
                stack.pop()
            chunk, kinds = sift(chunk)
            if not chunk:
                continue
            if shared := self._shared(chunk, kinds):
                self._meet(list(compress(chunk, shared)), label, references)
                chunk = list(compress(chunk, map(not_, shared)))
            if children := self._expand(chunk, kinds, label):
                stack.append(children)
            del children

    def _shared(self, chunk: list[Any], kinds: Kinds) -> list[bool] | None:
        """Which objects of `chunk` have a holder besides their parent; None if none has."""
        counts = reference_counts(chunk)
        native: set[int] = set()
        for kind, classes in kinds.items():
            if kind.counts_natively:
                native.update(map(id, kind.natively_held(self._graph.select(chunk, classes))))
        if not native and max(counts) <= LISTED + 1:
            return None
        shared = map(gt, counts, repeat(LISTED + 1))
        return list(
            map(or_, shared, map(native.__contains__, map(id, chunk))) if native else shared
        )

    def _expand(self, chunk: list[Any], kinds: Kinds, label: int) -> list[Any]:
        hidden: list[Any] = []
        for kind, group in self._graph.arrays(chunk, kinds):
            self.claims[label] += kind.claims(group)
            hidden += self._hidden_children(kind, group, label)
        children = gc.get_referents(*chunk)  # Last: reading a hidden edge can make it visible.
        children += hidden
        return children

    def _hidden_children(self, kind: ArrayKind, arrays: list[Any], label: int) -> list[Any]:
        """Those with uncounted owners are met here: all their owners share one reference."""
        hidden = kind.hidden_referents(arrays)
        flags = list(map(kind.has_uncounted_owners, hidden)) if kind.counts_natively else []
        if not any(flags):
            return hidden
        met = {id(value): value for value in compress(hidden, flags)}
        # The collector shows that reference where there is only one owner.
        self._pinned.update(met.keys() & map(id, gc.get_referents(*arrays)))
        self._meet([met[key] for key in met if key not in self._pinned], label, 1)
        self._meet(list(met.values()), label, 0)
        self._pinned.update(met)
        return list(compress(hidden, map(not_, flags)))

    def _meet(self, objects: list[Any], label: int, references: int) -> None:
        ids = list(map(id, objects))
        distinct = dict(zip(ids, objects, strict=True))
        repeats = len(distinct) < len(ids)
        self._walls.remove_from(distinct)
        times = Counter(ids) if repeats and distinct and references else None
        for key, junction in distinct.items():
            position = self._position.get(key)
            if position is None:
                position = self._position[key] = len(self.junctions)
                if self._fence is not None and self._is_fenced_off(junction):
                    self._dormant.add(position)
                self.junctions.append(junction)
                self._labels.append(0)
                self._walked_with.append(_NEVER)
                self._unexplained.append(0)
            self._unexplained[position] -= references * times[key] if times else references
            self._labels[position] |= label
            is_news = self._labels[position] != self._walked_with[position]
            if is_news and position not in self._dormant:
                self._changed.add(position)

    def _is_fenced_off(self, value: object) -> bool:
        is_container = gc.is_tracked(value) and self._graph.kind(type(value)) is None
        return is_container and id(value) not in (self._fence or ())

    def _count_references(self) -> None:
        """Read the new junctions' counts, now that no list of a descent holds them."""
        positions = range(self._counted, len(self.junctions))
        counts = reference_counts(map(self.junctions.__getitem__, positions))
        kind_of = self._graph.kind
        for position, count in zip(positions, counts, strict=True):
            if not position % CHUNK:
                self._graph.deadline.check()
            total = count - LISTED
            kind = kind_of(type(self.junctions[position]))
            if kind is not None and kind.counts_natively:
                total = kind.references(self.junctions[position], total)
            self._unexplained[position] += total
        self._counted = len(self.junctions)

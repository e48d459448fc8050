"""Many paths at once, as the steps between nodes. Each is put together only when it is read."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from typing import NamedTuple

from .block import Block
from .path import UNSPELLED, Path


class PathTree:
    """Plain data. A root's name is a *head*: a node of its own, with a negative number."""

    def __init__(self, parents: Mapping[int, int]) -> None:
        self.above = dict(parents)
        """A step may pass over objects, so this need not be the node's retainer."""
        self.below: dict[int, list[int]] = {}
        """Parents come before their children."""
        self.steps: dict[int, str] = {}
        """Empty for a node that reads as part of the one above, as a `__dict__` does."""
        self.heads: dict[str, int] = {}
        self._paths: dict[int, Path] = {}

    def head(self, name: str) -> int:
        node = self.heads.setdefault(name, -1 - len(self.heads))
        self.steps[node] = name
        return node

    def add(self, parent: int, nodes: Sequence[int], steps: Iterable[str]) -> None:
        self.steps.update(zip(nodes, steps, strict=False))
        self.above.update(zip(nodes, repeat(parent)))
        self.below.setdefault(parent, []).extend(nodes)

    def nearest(self, node: int) -> int:
        """The node itself or the first above it that is spelled. 0 if there is none."""
        passed = []
        while node and node not in self.steps:
            passed.append(node)
            node = 0 if (above := self.above.get(node, 0)) == node else above
        self.above.update(zip(passed, repeat(node)))  # A long way is climbed only once.
        return node

    def trail(self, node: int) -> list[int]:
        """The way to a spelled node, from its head."""
        nodes = [node]
        while nodes[-1] > 0:
            nodes.append(self.above[nodes[-1]])
        return nodes[::-1]

    def path(self, node: int) -> Path | None:
        if not (spelled := self.nearest(node)):
            return None
        top, way = spelled, []
        while top > 0 and top not in self._paths:
            way.append(top)
            top = self.above[top]
        path = self._paths[top] if top > 0 else Path((self.steps[top],))
        for inner in reversed(way):
            path = path.then(self.steps[inner])
            if inner in self.below:
                self._paths[inner] = path
        return path if spelled == node else path.then(UNSPELLED)


class RetainerPaths(NamedTuple):
    """The paths to some blocks."""

    paths: PathTree
    ends: dict[Block, int]

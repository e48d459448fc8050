"""This module sums blocks up their paths, into parts."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import filterfalse

from .._model.basics import grouped, size_of, summed
from .._model.block import Block
from .._model.parts import (
    DEEPEST,
    OWN,
    SHARED_GRAPH,
    SUMS,
    TRAITS,
    Part,
    Piece,
    whole_block,
    whole_of,
)
from .._model.path import UNSPELLED, RetainerPaths

Traits = Mapping[str, Collection[Block]]
"""The blocks that have each trait."""


def parts_of(
    spelled: RetainerPaths, blocks: Collection[Block], traits: Traits, forks: int
) -> list[Part]:
    """Returns a part for each head, opened as far as so many `forks`. Each block has a path."""
    branches = _Branches(spelled, blocks, traits)
    heads = filter(branches.used.get, spelled.paths.heads.values())
    return [branches.part(head, forks, DEEPEST) for head in heads]


def leaf(name: str, blocks: Collection[Block], traits: Traits) -> Part:
    sums = (sum(n for _, n in _figures(blocks, traits, field)) for field in SUMS)
    return Part(name, sum(map(size_of, blocks)), (), _type_of(blocks), *sums)


def _figures(blocks: Iterable[Block], traits: Traits, field: str) -> Iterator[tuple[Block, int]]:
    """Yields the blocks that add to one of a part's sums, each with how much."""
    if field not in TRAITS:
        return ((b, n) for b in blocks if type(b) is Piece and (n := getattr(b, field)))
    having = traits.get(field, ())
    return ((b, b.nbytes) for b in (blocks if having else ()) if whole_block(b) in having)


class _Branches:
    """This has the bytes at each node of some paths, from which it makes the parts."""

    def __init__(self, spelled: RetainerPaths, blocks: Collection[Block], traits: Traits) -> None:
        self._paths, self._ends, self._traits = spelled.paths, spelled.ends, traits
        self._lost: dict[int, list[Block]] = defaultdict(list)
        """By the nearest node that is spelled, the blocks whose own is not."""
        nodes = list(map(spelled.ends.__getitem__, blocks))
        self._sole = dict(zip(nodes, blocks, strict=True))
        self._several: dict[int, list[Block]] = {}
        self.totals = dict(zip(nodes, map(size_of, blocks), strict=True))
        if len(self._sole) < len(nodes):
            self._several = grouped(zip(nodes, blocks, strict=True))
            self.totals = {n: sum(map(size_of, own)) for n, own in self._several.items()}
        for node in filterfalse(self._paths.steps.__contains__, self._sole):
            self._lost[self._paths.nearest(node)] += self._at(node)
        for node, lost in self._lost.items():
            self.totals[node] = self.totals.get(node, 0) + sum(map(size_of, lost))
        self._paths.sum_up(self.totals)
        pieces = blocks if type(next(iter(blocks))) is Piece else ()
        self._columns = [self._column(blocks if f in TRAITS else pieces, f) for f in SUMS]
        self._has_traits = any(self._columns)
        self.used = self.totals
        """Above 0 for each node that has a block or a piece at it or below it."""
        if pieces:
            self.used = self._paths.sum_up(dict.fromkeys(map(self._paths.nearest, nodes), 1))

    def part(self, node: int, forks: int, depth: int) -> Part:
        name, below, steps = self._paths.steps[node], self._paths.below, self._paths.steps
        if node not in below and node not in self._lost:
            return self._closed(node, _type_of(self._at(node)))
        if not (depth and forks) and steps[below.get(node, [node])[0]]:
            return self._closed(node, "")
        inside, children = self._paths.fork_at(node, self.used)
        own = [block for inner in inside for block in self._at(inner)]
        lost = [block for inner in inside for block in self._lost.get(inner, ())]
        if not children and not lost:
            return self._closed(node, _type_of(own))
        if not depth or not forks:
            return self._closed(node, "")
        if name == SHARED_GRAPH:
            return whole_of(name, list(map(self._alike, children)))
        forks -= len(children) > 1
        parts = [self.part(child, forks, depth - 1) for child in children]
        rest = ((OWN, own), (UNSPELLED, lost))
        parts += (leaf(step, blocks, self._traits) for step, blocks in rest if blocks)
        return whole_of(name, parts)

    def _alike(self, node: int) -> Part:
        blocks = self._at(node)
        return replace(self._closed(node, _type_of(blocks[:1])), count=len(blocks))

    def _closed(self, node: int, kind: str) -> Part:
        traits = [column.get(node, 0) for column in self._columns] if self._has_traits else ()
        return Part(self._paths.steps[node], self.totals[node], (), kind, *traits)

    def _at(self, node: int) -> list[Block]:
        return self._several.get(node) or ([self._sole[node]] if node in self._sole else [])

    def _column(self, blocks: Collection[Block], field: str) -> dict[int, int]:
        figures = _figures(blocks, self._traits, field)
        sizes = summed((self._paths.nearest(self._ends[block]), n) for block, n in figures)
        return self._paths.sum_up(dict(sizes)) if sizes else {}


def _type_of(blocks: Collection[Block]) -> str:
    """Returns their dtype and shape. Empty unless they are one buffer."""
    first, *others = blocks
    if isinstance(first, Piece):
        return first.type
    if others and (first.whole is None or any(b.whole is not first.whole for b in others)):
        return ""
    return f"{first.dtype}{list((first.whole or first).shape)}"

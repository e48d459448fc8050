"""This module sums blocks up their paths, into parts."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import filterfalse

from .._model.basics import grouped, size_of, summed
from .._model.block import Block
from .._model.parts import DEEPEST, OWN, SHARED_GRAPH, TRAITS, Part, whole_of
from .._model.path import UNSPELLED, RetainerPaths

Traits = Mapping[str, Collection[Block]]
"""The blocks that have each trait."""


def parts_of(
    spelled: RetainerPaths, blocks: Collection[Block], traits: Traits, forks: int
) -> list[Part]:
    """Returns a part for each head, opened as far as so many `forks`. Each block has a path."""
    branches = _Branches(spelled, blocks, traits)
    heads = filter(branches.totals.get, spelled.paths.heads.values())
    return [branches.part(head, forks, DEEPEST) for head in heads]


def leaf(name: str, blocks: Collection[Block], traits: Traits) -> Part:
    sums = (sum(b.nbytes for b in blocks if b in traits.get(trait, ())) for trait in TRAITS)
    return Part(name, sum(map(size_of, blocks)), (), _type_of(blocks), *sums)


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
        self._columns = [self._column(blocks, traits.get(trait, ())) for trait in TRAITS]
        self._has_traits = any(self._columns)

    def part(self, node: int, forks: int, depth: int) -> Part:
        name, below, steps = self._paths.steps[node], self._paths.below, self._paths.steps
        if node not in below and node not in self._lost:
            return self._closed(node, _type_of(self._at(node)))
        if not (depth and forks) and steps[below.get(node, [node])[0]]:
            return self._closed(node, "")
        inside, children = self._paths.fork_at(node, self.totals)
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

    def _column(self, blocks: Collection[Block], having: Collection[Block]) -> dict[int, int]:
        own = filter(having.__contains__, blocks) if having else ()
        sizes = summed((self._paths.nearest(self._ends[block]), block.nbytes) for block in own)
        return self._paths.sum_up(dict(sizes)) if sizes else {}


def _type_of(blocks: Collection[Block]) -> str:
    """Returns their dtype and shape. Empty unless they are one buffer."""
    first, *others = blocks
    if others and (first.whole is None or any(b.whole is not first.whole for b in others)):
        return ""
    return f"{first.dtype}{list((first.whole or first).shape)}"

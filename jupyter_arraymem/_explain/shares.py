"""This module divides buffers among the columns and views that show them.

Each gets the bytes that it shows, and the largest goes first where they overlap. What none of them
shows stands apart, in the innermost container that has them all.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import reduce
from itertools import count
from typing import NamedTuple

from .._analysis.routes import RouteTree
from .._analysis.search import Phases, leading_to
from .._heap.paths import Spelling
from .._libraries.fields import Field
from .._model.basics import grouped, lazy
from .._model.block import Block
from .._model.parts import PADDING, UNSHOWN, Piece
from .._model.path import PathTree, RetainerPaths
from .._scan.analysis import Analysis, HeapAnalysis
from .._scan.views import BlocksByAddress, ViewFinder
from .plain_objects import Items, PlainObjects

_SLACK = 16
"""A buffer that is larger than its views by under one part in so many is just theirs."""
_CACHE_LINE = 64
_LEAST_PADDING = 512


class Origin(NamedTuple):
    """This is where a tree starts, and how its routes are spelled."""

    phases: Phases
    spell: Callable[[RouteTree], Spelling]


class Division(NamedTuple):
    """These are the blocks of a tree, with pieces in the place of those that were divided."""

    blocks: list[Block]
    ways: list[RetainerPaths]
    """To the pieces."""


class _View(NamedTuple):
    """This is what one column or array shows of one block."""

    node: int
    """Its place in the paths."""
    holder: int
    """The table that it is a column of, or else the array itself."""
    nbytes: int
    type: str = ""
    array: object = None


def divided(
    scan: Analysis, origin: Origin | None, blocks: list[Block], *, with_objects: bool
) -> Division:
    """Divides some blocks. Only `with_objects` does it look for plain objects outside tables."""
    if origin is None or not isinstance(scan, HeapAnalysis) or scan.views is None:
        return Division(blocks, [])
    return _Divider(scan, scan.views, origin, blocks).run(with_objects=with_objects)


def column_names(scan: Analysis) -> dict[str, str]:
    """Returns the steps to the columns that show each buffer, by its id, for a search."""
    if not isinstance(scan, HeapAnalysis) or not (scan.views and scan.views.tables):
        return {}
    blocks, steps = BlocksByAddress(scan.verdicts.blocks), list[tuple[str, str]]()
    with suppress(TimeoutError):
        for table in scan.deadline.each(scan.views.tables.values(), 4):
            for field in scan.libraries.fields(table):
                shown = (blocks.at(extent.address) for extent, _ in scan.views.shown_by(field))
                steps += ((block.id, field.step) for block in shown if block)
    return {key: " ".join(own) for key, own in grouped(dict.fromkeys(steps)).items()}


class _Divider:
    """This makes the pieces for one tree, with paths of their own."""

    def __init__(
        self, scan: HeapAnalysis, views: ViewFinder, origin: Origin, blocks: list[Block]
    ) -> None:
        self._scan, self._finder, self._origin, self._blocks = scan, views, origin, blocks
        self._holdings, heap = scan.heap.holdings, scan.heap
        self._starts = [node for groups in origin.phases for nodes in groups for node in nodes]
        closed = [*heap.boundary_around(self._starts), *heap.autograd_nodes]
        self._reached = self._holdings.graph.reached(self._starts, closed)
        self._objects = PlainObjects(scan, closed)
        self._tables = {n: table for n, table in views.tables.items() if self._reached[n] > 0}
        self._arrays, self._partial = views.arrays_among(self._reached)
        self._files = {n: block for n, block in self._holdings.on_files if self._reached[n] > 0}
        self._ends: dict[Block, int] = {}
        self._parts_apart: dict[tuple[int, str], int] = {}
        self._taken = set[Block]()
        self._fresh = count(len(self._holdings.graph))

    def run(self, *, with_objects: bool) -> Division:
        ways = []
        if self._tables or self._partial or self._files:
            ways.append(self._among_views())
        if with_objects and (sizes := self._objects.largest_below(self._starts)):
            ways.append(self._with_pieces_for(sizes))
        whole = [block for block in self._blocks if block not in self._taken]
        return Division([*whole, *(piece for each in ways for piece in each.ends)], ways)

    def _among_views(self) -> RetainerPaths:
        extents = (e for node in self._partial for e in self._finder.extents(self._arrays[node]))
        viewed = set(filter(None, (self._by_address.at(extent.address) for extent in extents)))
        claims = dict(self._holdings.claims_on(viewed)) | self._files
        outermost, paths = self._spelled([*self._tables, *self._partial, *claims])
        views = list[tuple[Block, _View]]()
        for node in self._scan.deadline.each(dict.fromkeys(outermost.values()), 16):
            if node in paths.steps:
                views += self._views_of(paths, node, claims.get(node))
        for block, own in self._scan.deadline.each(grouped(views).items(), 16):
            self._divide(paths, block, sorted(own, key=lambda view: -view.nbytes))
        self._add_what_items_hold([view for _, view in views if view.node != view.holder])
        return RetainerPaths(paths, self._ends)

    def _with_pieces_for(self, sizes: dict[int, int]) -> RetainerPaths:
        outermost, paths = self._spelled(sizes)
        ends: dict[Block, int] = {}
        for node, size in sizes.items():
            if end := paths.nearest(outermost.get(node, 0)):
                ends[piece := Piece(None)] = end
                piece.python = size
        return RetainerPaths(paths, ends)

    def _spelled(self, goals: Iterable[int]) -> tuple[dict[int, int], PathTree]:
        """Returns the first table or array on the route to each goal, and the paths to those."""
        wanted = [node for node in goals if self._reached[node] > 0]
        scan, phases = self._scan, self._origin.phases
        parents = scan.verdicts.routes.to_nodes(phases, wanted, scan.formatter.weights).parents
        inside = dict[int, int]()
        for node, parent in parents.items():  # A parent comes before its children.
            if parent in inside or node in self._tables or node in self._arrays:
                inside[node] = inside.get(parent, node)
        outermost = {node: inside.get(node, node) for node in wanted if node in parents}
        tree = RouteTree(parents=leading_to(outermost.values(), parents))
        return outermost, scan.formatter.shown(self._origin.spell(tree)).paths

    def _views_of(
        self, paths: PathTree, node: int, claimed: Block | None
    ) -> Iterator[tuple[Block, _View]]:
        if node in self._tables:
            for field in self._scan.libraries.fields(self._tables[node]):
                yield from self._views_of_a_field(paths, node, field)
        elif node in self._arrays:
            for extent in self._finder.extents(array := self._arrays[node]):
                if block := self._by_address.at(extent.address):
                    yield block, _View(node, node, extent.nbytes, array=array)
        elif claimed:
            yield claimed, _View(node, node, claimed.nbytes)

    def _views_of_a_field(
        self, paths: PathTree, table: int, field: Field
    ) -> Iterator[tuple[Block, _View]]:
        paths.add(table, [node := next(self._fresh)], [field.step])
        for extent, array in self._finder.shown_by(field):
            if block := self._by_address.at(extent.address):
                yield block, _View(node, table, extent.nbytes, field.type, array)
        own, shared = self._objects.hidden_in(field.values)
        if own or shared:
            piece = self._piece(None, node, 0, field.type)
            piece.python, piece.shared = own, shared

    def _divide(self, paths: PathTree, block: Block, views: list[_View]) -> None:
        if block.is_file:
            for view in views:
                self._piece(block, view.node, 0, view.type).mapped = view.nbytes
            return
        [first, *others], rest = views, max(block.nbytes - sum(v.nbytes for v in views), 0)
        if _SLACK * rest < block.nbytes or rest < _CACHE_LINE:
            views, rest = [first._replace(nbytes=first.nbytes + rest), *others], 0
        if not (others or rest or first.node != first.holder):
            return
        self._taken.add(block)
        arrays, left = [view.array for view in views], block.nbytes
        items = self._objects.items_of(self._owners.get(block, ()), arrays, has_a_rest=bool(rest))
        for view, (own, padding, shared) in zip(views, items.shares, strict=True):
            nbytes, left = min(view.nbytes, left), max(left - view.nbytes, 0)
            if nbytes or view.node != view.holder:
                piece = self._piece(block, view.node, nbytes, view.type)
                piece.python, piece.shared = own, view.nbytes - nbytes + shared
                if padding > _LEAST_PADDING and paths.steps[view.node] and view.node != view.holder:
                    piece.python -= padding
                    self._piece(
                        block, self._apart(paths, view.holder, PADDING), 0, ""
                    ).python = padding
        if rest:
            self._add_the_rest(paths, block, views, rest, items)

    def _add_the_rest(
        self, paths: PathTree, block: Block, views: list[_View], rest: int, items: Items
    ) -> None:
        """An array that is the only view keeps the rest in its own line."""
        first, *others = views
        if others or first.node != first.holder:
            trails = map(paths.trail, dict.fromkeys(view.holder for view in views))
            node = self._apart(paths, (reduce(_in_common, trails) or [first.holder])[-1], UNSHOWN)
        else:
            node = first.node
        piece = self._piece(block, node, rest, "")
        piece.python, piece.unshown = items.rest, rest + items.rest

    def _add_what_items_hold(self, columns: list[_View]) -> None:
        """Gives each column of objects the buffers in them, such as an array in each row."""
        wanted = set(self._blocks) - self._taken
        for view in columns if wanted else ():
            for block in wanted.intersection(self._objects.blocks_in_items(view.array)):
                self._piece(block, view.node, block.nbytes, view.type)
                self._taken.add(block)
                wanted.remove(block)

    def _apart(self, paths: PathTree, container: int, step: str) -> int:
        """Returns the node for a part of a container that is none of its entries."""
        if (container, step) not in self._parts_apart:
            self._parts_apart[container, step] = next(self._fresh)
            paths.add(container, [self._parts_apart[container, step]], [step])
        return self._parts_apart[container, step]

    def _piece(self, block: Block | None, node: int, nbytes: int, kind: str) -> Piece:
        self._ends[piece := Piece(block, nbytes, kind)] = node
        return piece

    @lazy
    def _by_address(self) -> BlocksByAddress:
        return BlocksByAddress([*self._blocks, *set(self._files.values())])

    @lazy
    def _owners(self) -> dict[Block, list[int]]:
        """The arrays that claim each block of Python objects."""
        of_objects = {block for block in self._blocks if block.dtype == "object"}
        return grouped((block, node) for node, block in self._holdings.claims_on(of_objects))


def _in_common(one: list[int], other: list[int]) -> list[int]:
    return [node for node, theirs in zip(one, other, strict=False) if node == theirs]

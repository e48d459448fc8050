"""Spells the way from a root to its buffers."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from types import CellType
from typing import Any

from .._heap import census, static
from .._heap.deadline import OutOfTimeError
from .._heap.search import Search
from .._heap.walls import Walls
from .._model.records import unspelled_path
from .blocks import Block
from .labels import GARBAGE, GARBAGE_ROOT, NATIVE_ROOT, bits
from .locate import locate
from .trace import Trace
from .world import TRACEBACK

# Which frame holds a local says more than the way to that frame.
_WAY_TO_A_FRAME = re.compile(
    rf"^{TRACEBACK}\.<\w+>(?:\.\w+|\[\d+\]|\.<\d+ more steps>)*(?=\.<[^<>]*: )"
)
_PLUMBING = tuple(map(id, (dict, list, tuple, CellType)))


def spell_paths(
    trace: Trace, wanted: Mapping[str, Mapping[str, list[Block]]]
) -> dict[tuple[str, str], str]:
    """`wanted` gives, for each root, the blocks of each buffer. Returns paths by both."""
    paths = {}
    for root, buffers in wanted.items():
        mask = trace.labels.by_name[root]
        found: Mapping[Block, str] = {}
        blocks = {b for group in buffers.values() for b in group if trace.blocks[b] & mask}
        with suppress(OutOfTimeError):
            found = _from_root(trace, root, blocks)
        for buffer_id, group in buffers.items():
            spelled = [found[block] for block in group if block in found]
            paths[buffer_id, root] = min(spelled, key=len) if spelled else unspelled_path(root)
    return paths


def start_names(trace: Trace, mask: int) -> tuple[list[Any], dict[int, str]]:
    """The values of the roots in `mask`, and the best spelling of each by id."""
    slots = [
        slot for bit in bits(mask) if bit in trace.sources for slot in trace.sources[bit].slots
    ]
    values = [slot.value() for slot in slots]
    return values, {id(v): slot.path for v, slot in reversed(list(zip(values, slots, strict=True)))}


def _from_root(trace: Trace, root: str, blocks: set[Block]) -> Mapping[Block, str]:
    mask = trace.labels.by_name[root]
    if mask & trace.labels.by_holder["library"]:
        return trace.library_paths
    if root == NATIVE_ROOT:
        trace.walk_walls.add([id(trace), id(trace.walk), id(trace.libraries), id(trace.graph)])
        holders = [v for v in census.tracked_objects(trace.graph) if id(v) in trace.native_holders]
        return dict.fromkeys(blocks, root) | _from_unnamed(trace, root, holders, blocks)
    if root == GARBAGE_ROOT:
        dead = [v for v in trace.walk.junctions if trace.walk.label_of(id(v)) == GARBAGE]
        # An object of the user's own class is easier to recognise than a list.
        telling = [value for value in dead if id(type(value)) not in _PLUMBING]
        found = _from_unnamed(trace, root, telling, blocks)
        left = _from_unnamed(trace, root, dead, blocks - found.keys())
        return dict.fromkeys(blocks, root) | left | found
    starts, names = start_names(trace, mask)
    paths = _search(trace, trace.walls, starts, lambda start: names[id(start)], blocks)
    if root == TRACEBACK:
        return {block: _WAY_TO_A_FRAME.sub(TRACEBACK, path) for block, path in paths.items()}
    return paths


def _from_unnamed(
    trace: Trace, root: str, holders: list[Any], blocks: set[Block]
) -> dict[Block, str]:
    def name(start: object) -> str:
        return f"{root}.<{static.type_name(start)}>"

    starts = [value for value in holders if trace.graph.kind(type(value)) is None]
    return _search(trace, trace.walk_walls, starts, name, blocks)


def _search(
    trace: Trace, walls: Walls, starts: list[Any], name: Callable[[Any], str], blocks: set[Block]
) -> dict[Block, str]:
    search = Search(trace.graph, starts, walls)
    places = locate(trace, search, blocks)
    paths = search.spell(places.values(), name)
    return {block: paths[place] for block, place in places.items() if place in paths}

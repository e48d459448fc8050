"""Settles the blocks that something outside the notebook holds: library, native or garbage."""

import re
from collections import Counter
from itertools import compress
from operator import not_
from typing import Any

from .._heap import static, steps
from .._heap.census import tracked_objects
from .._heap.deadline import OutOfTimeError
from .._heap.graph import CHUNK
from .._heap.search import Search
from .._heap.walls import loaded_modules
from .._model.errors import printable
from .blocks import Block, blocks_of
from .labels import GARBAGE, NATIVE, OUTSIDE
from .locate import locate
from .trace import Trace

_END_OF_START = "\0"
_FIRST_ATTRIBUTE = re.compile(r"\.\w+|")


def settle(trace: Trace) -> None:
    """Passes over the whole heap, so it runs only if a doubt is left, and stops when none is."""
    doubtful = set(compress(trace.blocks, map(OUTSIDE.__and__, trace.blocks.values())))
    if not doubtful or not trace.complete:
        return
    try:
        reached = _search_libraries(trace, doubtful)
        if left := doubtful - trace.library_paths.keys():
            _walk_the_rest(trace, reached, left)
    except OutOfTimeError:
        trace.complete = False


def library_search(trace: Trace) -> tuple[Search, dict[int, str]]:
    """A search from every module that skips the notebook's own slots, and its starts' names."""
    named = [*trace.world.machinery.items(), *loaded_modules().items()]
    names = {id(start): printable(name) for name, start in reversed(named)}
    for name, value in list(dict.items(trace.world.namespace)):
        if id(value) in names and steps.is_name(name) and static.type_name(value) == "module":
            # The user's alias evaluates in the notebook, where the full name may not.
            names[id(value)] = name
    return Search(trace.graph, [start for _, start in named], None, trace.world.cuts()), names


def _search_libraries(trace: Trace, doubtful: set[Block]) -> set[int]:
    """Label what a library reaches. Returns the ids of all the objects met on the way."""
    search, names = library_search(trace)
    places = locate(trace, search, doubtful)
    paths = search.spell(places.values(), lambda start: names[id(start)] + _END_OF_START)
    for block, place in places.items():
        start, _, rest = paths.get(place, f"<library>{_END_OF_START}").partition(_END_OF_START)
        name = start + _FIRST_ATTRIBUTE.findall(rest)[0]
        bit = trace.labels.by_name.get(name) or trace.labels.add(name, "library")
        trace.blocks[block] = trace.blocks[block] & ~OUTSIDE | bit
        trace.library_paths[block] = start + rest
    for claim in trace.ledger.met.current.values():
        claim.familiar &= claim.blocks[0] not in places
    return search.seen


def _walk_the_rest(trace: Trace, reached: set[int], doubtful: set[Block]) -> None:
    """Count the references from all the other objects. What is still held then is native."""
    walk = trace.walk
    trace.walk_walls.add(reached)
    # Listed here, since a walk checks for a wall only where an object has two holders.
    ours = [walk.junctions, trace.libraries.uncountable]
    trace.walk_walls.add(map(id, ours))
    _enter_the_rest(trace, Search(trace.graph, walk.junctions, trace.walk_walls).exhaust())
    walk.run()
    held = _without_loans(trace, {k: n for k, n in walk.held_from_outside() if k not in reached})
    trace.native_holders += held
    walk.mark(held, NATIVE)
    trace.pin_uncollectable_cycles()
    labels, never_met = trace.walked_blocks(), set(blocks_of(trace.unmet_listed()))
    for block in doubtful:
        found = NATIVE if block in never_met else labels.get(block, NATIVE)
        label = trace.blocks[block] & ~OUTSIDE | found & NATIVE
        trace.blocks[block] = label or GARBAGE


def _enter_the_rest(trace: Trace, walked: set[int]) -> None:
    objects = tracked_objects()
    try:
        for start in range(0, len(objects), CHUNK):
            chunk, _ = trace.graph.sift(objects[start : start + CHUNK])
            fresh = compress(chunk, map(not_, map(walked.__contains__, map(id, chunk))))
            trace.walk.enter(list(fresh), GARBAGE, 0)
    finally:
        objects.clear()


def _without_loans(trace: Trace, unexplained: dict[int, int]) -> list[int]:
    """An array on borrowed memory holds its lender unseen, and that reference is no outsider's."""
    loans = Counter(
        block
        for claim in trace.ledger.claims()
        for block in claim.blocks
        if claim.holds_lender or (claim.ref is not None and claim.library != block.library)
    )
    held, on_loan = [], Counter[Block]()
    blocks = {key: _memory_of(trace, trace.walk.junction(key)) for key in unexplained if loans}
    for key, count in unexplained.items():
        on_loan.update(dict.fromkeys(blocks.get(key, ()), max(count, 0)))
    for key, count in unexplained.items():
        lent = blocks.get(key)
        if count < 0 or not lent or any(on_loan[block] > loans[block] for block in lent):
            held.append(key)
    return held


def _memory_of(trace: Trace, value: Any) -> list[Block]:
    """The blocks of an array, or of the array that it is a view of."""
    while (kind := trace.graph.kind(type(value))) is not None:
        if claims := kind.claims([value]):
            return blocks_of(claims)
        value = dict(kind.hidden_edges(value)).get(".base")
    return []

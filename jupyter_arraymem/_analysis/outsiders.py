"""Settles the blocks that something outside the notebook holds: library, native or garbage."""

import math
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import compress
from operator import not_
from typing import Any

from .._heap import census, garbage, static
from .._heap.deadline import OutOfTimeError
from . import in_libraries
from .blocks import Block, blocks_of
from .labels import ELSEWHERE, GARBAGE, NATIVE, OUTSIDE
from .met import is_noise
from .trace import Trace

_CONTAINERS = (dict, list, tuple, set)
_MOST_LIKELY_GARBAGE = 20_000


def settle(trace: Trace) -> None:
    """Passes over the whole heap, so it runs only if a doubt is left, and stops when none is."""
    if not trace.complete or not (doubtful := _doubtful(trace)):
        return
    try:
        _discount_likely_garbage(trace, doubtful)
        doubtful = {block for block in _doubtful(trace) if not _is_trifle(trace, block)}
        reached = in_libraries.label(trace, doubtful)
        if doubtful := doubtful & _doubtful(trace):
            _weigh_the_rest(trace, reached, doubtful)
    except OutOfTimeError:
        trace.complete = False


def _doubtful(trace: Trace) -> set[Block]:
    return set(compress(trace.blocks, map(OUTSIDE.__and__, trace.blocks.values())))


def _is_trifle(trace: Trace, block: Block) -> bool:
    """Any traceback or device mesh leads to small arrays of libraries: not worth a search."""
    only_in_error = trace.blocks[block] & ~trace.labels.by_holder["traceback"] == OUTSIDE
    return (
        is_noise(block)
        and trace.blocks[block] != OUTSIDE
        and (only_in_error or block.dtype == "object")
    )


def _discount_likely_garbage(trace: Trace, doubtful: set[Block]) -> None:
    """Most garbage is young, or was left by printing a traceback. That much is quickly shown."""
    candidates = census.youngest(trace.graph)
    modules, in_error = trace.world.litter, trace.labels.by_holder["traceback"]
    if modules and any(trace.blocks[block] & in_error for block in doubtful):
        candidates += census.instances(
            trace.graph, lambda cls: static.module_name(cls).startswith(modules)
        )
        candidates = list({id(value): value for value in candidates}.values())
    _count_the_dead(trace, candidates, _CONTAINERS, set(), most=_MOST_LIKELY_GARBAGE)
    _decide(trace, doubtful, dict(trace.walk.held_from_outside()), ELSEWHERE)


def _weigh_the_rest(trace: Trace, reached: set[int], doubtful: set[Block]) -> None:
    """Discount the garbage among what no library reaches. What is still held then is native."""
    objects = census.tracked_objects(trace.graph)
    objects[:] = compress(objects, map(not_, map(reached.__contains__, map(id, objects))))
    held_ids = _count_the_dead(trace, objects, [tuple], reached)
    unmet = [c for c in trace.unmet_listed() if not doubtful.isdisjoint(c.blocks)]
    trace.walk.enter([claim.ref() for claim in unmet], GARBAGE, 0)
    # The collector's sums miss what garbage holds through an array's hidden edges.
    trace.walk.lift_fence(keep_out=reached)
    trace.walk.run()
    held = {key: count for key, count in trace.walk.held_from_outside() if key not in reached}
    outsiders = _without_loans(trace, held)
    trace.pin_uncollectable_cycles()
    _decide(trace, doubtful, outsiders, NATIVE)
    trace.native_holders |= held_ids


def _count_the_dead(
    trace: Trace,
    candidates: list[Any],
    admit: Collection[type],
    alive: set[int],
    most: float = math.inf,
) -> set[int]:
    """Returns the ids of the candidates that are held from outside them."""
    dead, held = garbage.split(trace.graph, candidates, admit, alive, most)
    trace.walk.enter_dead(dead, GARBAGE)
    held_ids = set(map(id, held))
    del dead, held
    trace.walk.run()
    return held_ids


def _decide(trace: Trace, doubtful: set[Block], held: Iterable[int], mark: int) -> None:
    """Lift the doubt from what `held` does not reach. With NATIVE, that is the rest's verdict."""
    trace.walk.mark(held, mark)
    labels = trace.walked_blocks()
    never_met = set(blocks_of(set(trace.unmet).difference(*trace.walk.claims.values())))
    for block in doubtful:
        if block not in never_met and not labels.get(block, mark) & (mark | NATIVE):
            trace.blocks[block] = trace.blocks[block] & ~OUTSIDE or GARBAGE
        elif mark == NATIVE:
            trace.blocks[block] = trace.blocks[block] & ~OUTSIDE | NATIVE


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

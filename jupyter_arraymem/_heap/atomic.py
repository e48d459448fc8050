"""This module runs several steps with nothing in between.

Python switches threads and handles an interrupt only between bytecodes. A chain of calls that are
all written in C has none, so no other thread can see what the chain holds or change what it reads.
"""

import gc
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, compress, repeat, starmap, takewhile
from opcode import opmap
from operator import attrgetter, call, contains, getitem
from typing import Any

LISTED = next(map(sys.getrefcount, [object()]))
"""The count that a step reads for an object that only one list holds."""
_SETS_AN_ATTRIBUTE = {opmap["STORE_ATTR"], opmap["DELETE_ATTR"]}
_RESTORE = {True: gc.enable, False: gc.disable}


class Action(map):  # type: ignore[type-arg]
    """An action is a call that is made anew each time that it is advanced."""


def later(function: Callable[..., Any], *arguments: Any) -> Action:
    """`function(*arguments)` as a step. An argument that is itself a step stands for its result."""
    if not arguments:
        return Action(type(function).__call__, repeat(function))
    return Action(function, *(a if type(a) is Action else repeat(a) for a in arguments))


def at_once(steps: Iterable[Action]) -> None:
    """Take the steps in order. Their functions must all be written in C."""
    deque(map(next, list(steps)), maxlen=0)


def with_no_collection(steps: list[Action]) -> None:
    """Take the steps at once, with the collector off.

    On Python 3.11 any allocation can start a collection, whose finalisers run bytecode. One that
    starts inside `sys._current_frames` can deadlock.
    """
    was_on: list[bool] = []
    try:
        at_once(
            [
                later(was_on.append, later(gc.isenabled)),
                later(gc.disable),
                *steps,
                later(call, later(_RESTORE.get, later(was_on.pop))),
            ]
        )
    finally:
        if any(was_on):
            gc.enable()


def exhaust(iterable: Action) -> Action:
    """A step that runs through an iterable for its effects."""
    return later(deque, iterable, 0)


def repeat_while(more: Action, in_time: Callable[[], bool], body: Iterable[Action]) -> Action:
    """A step that takes the steps of `body` again and again, while there is `more` and time."""
    may_go_on = later(bool.__and__, later(bool, more), later(in_time))
    # Wrapped in `chain`, a step is passed on as an iterator, and not taken.
    turns = later(takewhile, bool, chain(may_go_on))
    return exhaust(later(zip, turns, *map(chain, body)))


def once_no_thread_sets(name: str, items: Iterable[Any]) -> Iterator[Any]:
    """`items`, as soon as no thread is inside a compiled setter of the attribute `name`."""
    frames = later(dict.values, later(sys._current_frames))
    positions = later(map, attrgetter("f_code.co_code", "f_lasti"), frames)
    use_it = later(map, contains, later(map, attrgetter("f_code.co_names"), frames), repeat(name))
    instructions = later(compress, later(starmap, getitem, positions), use_it)
    is_being_set = later(_SETS_AN_ATTRIBUTE.intersection, instructions)
    waits = map(time.sleep, compress(repeat(1e-4), takewhile(bool, is_being_set)))
    return chain(filter(None, waits), items)

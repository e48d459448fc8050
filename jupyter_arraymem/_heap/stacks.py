"""This module reads running calls and their variables, on any thread, and leaves nothing behind."""

import ctypes
import gc
import inspect
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import repeat, takewhile
from operator import add, attrgetter
from types import CellType, CodeType, FrameType
from typing import Any

from .._process.memory import c_api
from .atomic import Action, at_once, later, with_no_collection
from .referents import objects_at, referents

Position = tuple[CodeType, int]
"""A call's code, and the offset of the instruction that it is at."""

_KEEPS_A_COPY = sys.version_info < (3, 13)
# Until then, a frame object points to eight words and two small numbers, and then the variables.
_WORD = ctypes.sizeof(ctypes.c_size_t)
_TO_THE_CALL, _TO_THE_VARIABLES = object.__basicsize__ + _WORD, 8 * _WORD + 8
_line_at = c_api("PyCode_Addr2Line", ctypes.c_int, ctypes.py_object, ctypes.c_int)
CAN_CLEAR_LOCALS = sys.version_info < (3, 14)
"""From 3.14 on, a frame keeps the old value of any variable that is set from outside."""


def running(choose: Callable[[list[FrameType]], list[FrameType]]) -> list[FrameType]:
    """Those that are chosen from each thread's frames, which come innermost first.

    Choose none of ours: a frame that is kept keeps its variables, and so would keep itself.
    """
    tops, stack, chosen = list[FrameType](), list[FrameType](), list[FrameType]()
    try:
        with_no_collection([later(tops.extend, later(dict.values, later(sys._current_frames)))])
        while tops:
            stack[:] = [tops.pop()]
            at_once([_add_callers(stack)])
            chosen += choose(stack)
    finally:
        tops.clear()
        stack.clear()
    return chosen


def positions(thread: int) -> list[Position]:
    """Returns a thread's calls, innermost first. No frame is held while the thread can run."""
    stack: list[FrameType] = []
    found: list[Position] = []
    top = later(map, later(getattr, later(sys._current_frames), "get"), [thread])
    try:
        with_no_collection(
            [
                later(stack.extend, later(filter, None, top)),
                _add_callers(stack),
                later(found.extend, map(attrgetter("f_code", "f_lasti"), stack)),
                later(stack.clear),
            ]
        )
    finally:
        stack.clear()
    return found


def line_of(position: Position) -> int | None:
    """The source line of a position. Finding it searches the code, so it is done on request."""
    line: int = _line_at(*position)
    return line if line > 0 else None


def readings(frame: FrameType) -> Iterator[tuple[str, Callable[[], Any]]]:
    """Each of a function's own variables, and what reads it with no bytecode. Unbound is None.

    Before Python 3.13, `f_locals` would copy them all, and a debugger would write the copy back.
    """
    code = frame.f_code
    for place, name in enumerate(dict.fromkeys(code.co_varnames + code.co_cellvars)):
        if not _KEEPS_A_COPY:
            yield name, partial(frame.f_locals.get, name)
        elif _layout_is_known():
            value = _variable(frame, place)
            if name in code.co_cellvars and type(next(value)) is CellType:
                contents = later(gc.get_referents, value)  # noqa: TID251  A cell shows nothing dead.
                value = later(next, later(iter, contents), None)
            yield name, value.__next__


def _variable(frame: FrameType, place: int) -> Action:
    """The variables move when the call ends, so each read starts from the frame object."""

    def word_at(address: Action, offset: int) -> Action:
        word = later(ctypes.c_size_t.from_address, later(add, address, offset))
        return later(getattr, word, "value")

    address = word_at(word_at(later(id, frame), _TO_THE_CALL), _TO_THE_VARIABLES + place * _WORD)
    return later(next, objects_at(later(repeat, address, 1)))


@cache
def _layout_is_known() -> bool:
    def probe(first: object, second: object) -> bool:
        start = ctypes.c_size_t.from_address(id(sys._getframe()) + _TO_THE_CALL).value
        found = (ctypes.c_size_t * 2).from_address(start + _TO_THE_VARIABLES)
        return list(found) == [id(first), id(second)]

    return probe([], [])


def _add_callers(stack: list[FrameType]) -> Action:
    return later(stack.extend, takewhile(bool, map(attrgetter("f_back"), stack)))


def has_own_locals(frame: FrameType) -> bool:
    """False for a module's or a class's frame, whose variables are an ordinary dictionary."""
    return bool(frame.f_code.co_flags & inspect.CO_OPTIMIZED)


def read_locals(frame: FrameType, generator: object = None) -> tuple[dict[str, Any], int]:
    """A function frame's variables, and how many references the frame keeps to each.

    Before Python 3.13, reading `f_locals` leaves a copy in the frame, which would keep the values
    alive after the variables move on. The copy is emptied unless somebody else is using it.
    """
    # A copy that is empty is one that we emptied before, and that a search of ours may hold now.
    inside = referents(frame if generator is None else generator)
    emptied = {id(part) for part in inside if type(part) is dict and not part}
    del inside
    code, view = frame.f_code, frame.f_locals
    names = (*code.co_varnames, *code.co_cellvars, *code.co_freevars)
    found = {name: view[name] for name in names if name in view}
    if not _KEEPS_A_COPY:
        return found, 1
    if id(view) not in emptied and sys.getrefcount(view) > 3:  # The frame, `view`, the argument.
        return found, 2
    for name in found:
        del view[name]
    return found, 1


def clear_local(frame: FrameType, name: str) -> None:
    """Set a running function's variable to None. Python has no way to unbind it from outside."""
    frame.f_locals[name] = None
    if _KEEPS_A_COPY:
        ctypes.pythonapi.PyFrame_LocalsToFast(ctypes.py_object(frame), ctypes.c_int(0))
        read_locals(frame)

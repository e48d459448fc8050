"""Reads and clears a frame's variables without leaving a copy of them behind."""

import ctypes
import inspect
import sys
from types import FrameType
from typing import Any

from .referents import referents

_KEEPS_A_COPY = sys.version_info < (3, 13)
CAN_CLEAR_LOCALS = sys.version_info < (3, 14)
"""From 3.14 on, a frame keeps the old value of any variable that is set from outside."""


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

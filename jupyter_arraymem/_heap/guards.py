"""This module keeps a scan from leaving a mark, also if it fails, is interrupted or is forked."""

import gc
import os
import sys
import threading
import traceback
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from .._model.errors import InputError
from .._process.reserve import reserve

_T = TypeVar("_T")

_QUICK_SWITCH = 2e-5

_lock = threading.RLock()
_undo: list[Callable[[], object]] = []
"""What puts the interpreter back as the running scans found it, innermost last."""


def undisturbed(job: Callable[[], _T]) -> _T:
    """Run alone, with the collector off and the reserve at hand."""
    with_room = partial(reserve.lent_to, job)
    with _lock:
        restore = gc.enable if gc.isenabled() else gc.disable
        return _while_changed(gc.disable, restore, lambda: without_our_frames(with_room))


def with_quick_switches(job: Callable[[], _T]) -> _T:
    """For work that often gives up the GIL: beside a busy thread, each return would take 5 ms."""
    interval = sys.getswitchinterval()
    return _while_changed(
        lambda: sys.setswitchinterval(min(interval, _QUICK_SWITCH)),
        lambda: sys.setswitchinterval(interval + 1e-9),  # Python rounds down to microseconds.
        job,
    )


def without_our_frames(job: Callable[[], _T]) -> _T:
    """Let no error carry the frames of `job`, which hold the user's heap."""
    try:
        return job()
    except BaseException as error:
        if not isinstance(error, InputError | KeyboardInterrupt | MemoryError):
            error.add_note("".join(traceback.format_tb(error.__traceback__)))
        error.__context__ = error.__cause__ = None
        if isinstance(error, AttributeError):
            error.obj = None
        raise error.with_traceback(None)  # noqa: B904


def _while_changed(
    change: Callable[[], object], restore: Callable[[], object], job: Callable[[], _T]
) -> _T:
    undo, depth = _undo, len(_undo)
    try:
        undo.append(restore)
        change()
        return job()
    finally:
        try:
            restore()
        finally:
            del undo[depth:]


def _after_fork() -> None:
    """Cleans up for the thread that was scanning, which does not exist in the child."""
    global _lock, _undo
    for restore in reversed(_undo):
        restore()
    _lock, _undo = threading.RLock(), []


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)

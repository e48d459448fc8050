"""Keeps an analysis from leaving a mark, also when it fails or is interrupted."""

import gc
import threading
import traceback
from collections.abc import Callable
from typing import TypeVar

from .._model.errors import InputError

_T = TypeVar("_T")

_lock = threading.RLock()


def undisturbed(job: Callable[[], _T]) -> _T:
    """Run alone, and with the collector off."""
    with _lock:
        was_enabled = gc.isenabled()
        try:
            gc.disable()
            return without_our_frames(job)
        finally:
            if was_enabled:
                gc.enable()


def without_our_frames(job: Callable[[], _T]) -> _T:
    """Let no error carry the frames of `job`, which hold the user's heap."""
    try:
        return job()
    except BaseException as error:
        if not isinstance(error, InputError | KeyboardInterrupt):
            error.add_note("".join(traceback.format_tb(error.__traceback__)))
        error.__context__ = error.__cause__ = None
        if isinstance(error, AttributeError):
            error.obj = None
        raise error.with_traceback(None)  # noqa: B904

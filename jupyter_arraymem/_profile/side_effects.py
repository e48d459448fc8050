"""This module stops a traced call before it changes a file or starts a program.

Neither can be undone. An audit hook would see more of them, but can never be taken off again.
"""

import builtins
import io
import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from traceback import walk_stack
from typing import Any

from .._libraries.expression import FILE
from .._libraries.profiling import Unforeseeable, replaced
from .._model.outcomes import Note


def _always(*_: object, **__: object) -> bool:
    return True


def _opens_to_write(file: Any, mode: str = "r", *_: object, **__: object) -> bool:
    return bool(set(mode) & set("wax+")) and file != os.devnull


def _has_flags_to_write(path: Any, flags: int, *_: object, **__: object) -> bool:
    return bool(flags & (os.O_WRONLY | os.O_RDWR)) and path != os.devnull


_WRITES, _REMOVES = Note("writes a file"), Note("removes a file")
_STARTS = Note("starts a program")
# Each row is a function's owner and name, the reason to refuse it, and a test of its arguments.
_GUARDED: list[tuple[object, str, Note, Callable[..., bool]]] = [
    *((owner, "open", _WRITES, _opens_to_write) for owner in (builtins, io)),
    (os, "open", _WRITES, _has_flags_to_write),
    *((os, name, _WRITES, _always) for name in ("truncate", "link", "symlink")),
    *((os, name, _REMOVES, _always) for name in ("remove", "unlink", "rmdir", "rename", "replace")),
    *((os, name, _STARTS, _always) for name in ("system", "forkpty") if hasattr(os, name)),
    (subprocess.Popen, "_execute_child", _STARTS, _always),
]


@contextmanager
def forbidden(namespaces: Iterable[dict[str, Any]]) -> Iterator[None]:
    """Makes the functions that change files or start programs refuse the traced call.

    It also rebinds their names in `namespaces`, which the caller has to put back. Those may come
    from `from os import remove`, and IPython puts an `open` of its own there.
    """
    guards = {}
    with ExitStack() as stack:
        for owner, name, reason, is_refused in _GUARDED:
            own = getattr(owner, name)
            guards[id(own)] = _guarded(own, reason, is_refused)
            stack.enter_context(replaced(owner, name, guards[id(own)]))
        for namespace in namespaces:
            if getattr(own := namespace.get("open"), "__name__", "") == "open":
                guards.setdefault(id(own), _guarded(own, _WRITES, _opens_to_write))
            known = namespace.copy().items()
            namespace.update({name: guards[id(each)] for name, each in known if id(each) in guards})
        yield


def _guarded(function: Any, reason: Note, is_refused: Callable[..., bool]) -> Callable[..., Any]:
    """Wraps a function. Outside a traced call it works as ever, since an import may keep it."""

    def guarded(*arguments: Any, **keywords: Any) -> Any:
        if _is_the_call() and is_refused(*arguments, **keywords):
            raise Unforeseeable(reason)
        return function(*arguments, **keywords)

    return guarded


def _is_the_call() -> bool:
    """Tells whether the traced call is running, and no import, which must not be cut short."""
    for frame, _ in walk_stack(sys._getframe()):
        if (file := frame.f_code.co_filename) == FILE or file == "<frozen importlib._bootstrap>":
            return file == FILE
    return False

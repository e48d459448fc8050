"""Through a pending call, another thread can pause the main one, or send it on an errand.

A pause holds it between two bytecodes while a job looks at it. The job has a thread of its own,
away from any tracer or mode that the user's code has on. An errand is a few calls that the main
thread makes itself. It adds no frame, so no debugger meets it, and it runs as the callback of a
weak reference, so no error of its can reach the user's code.
"""

import _thread
import ctypes
import os
import signal
import threading
import weakref
from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress, repeat
from operator import call
from typing import Any

from .._model.errors import log_failure
from .._process.memory import c_api

Job = Callable[[], BaseException | None]
"""It may return an error, which the main thread then raises."""

add_pending_call = c_api("Py_AddPendingCall", ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
# A pending call is a C function of one pointer, which returns 0 or, with an error, -1.
_IS_TRUE = ctypes.cast(ctypes.pythonapi.PyObject_IsTrue, ctypes.c_void_p)
_CLEAR_A_SET = ctypes.cast(ctypes.pythonapi.PySet_Clear, ctypes.c_void_p)
_handler_of = c_api("PyOS_getsig", ctypes.c_void_p, ctypes.c_int)
_WAKING = getattr(signal, "SIGURG", 0)


class _Pause:
    """This holds the main thread. Unlike a signal, it wakes no sleep and stays out of C code."""

    def __init__(self) -> None:
        self._asked: tuple[Job, float, int] | None = None

    def ask(self, job: Job, at_most_seconds: float) -> None:
        """From another thread. Nothing happens until the main thread next runs Python."""
        is_pending, self._asked = self._asked is not None, (job, at_most_seconds, os.getpid())
        if not is_pending and add_pending_call(_IS_TRUE, id(self)):
            self._asked = None

    def cancel(self) -> None:
        self._asked = None

    def allow_waking(self, is_allowed: bool) -> None:
        """Takes a signal that is otherwise ignored, or gives it back. Only the main thread can."""
        if _WAKING and threading.current_thread() is threading.main_thread():
            if is_allowed and not _handler_of(_WAKING):  # Compiled code may have one.
                signal.signal(_WAKING, _woken)
            elif not is_allowed and signal.getsignal(_WAKING) is _woken:
                signal.signal(_WAKING, signal.SIG_DFL)

    def wake(self) -> None:
        """Has the main thread run some Python, if it is waiting and has not come to a pause."""
        if _WAKING and self._asked is not None and signal.getsignal(_WAKING) is _woken:
            signal.pthread_kill(threading.main_thread().ident or 0, _WAKING)

    def __bool__(self) -> bool:
        __tracebackhide__ = True
        if past_the_memory_guard := self._wait_for_the_job():
            # A variable would make a cycle, and the failed calls would outlast their handler.
            raise past_the_memory_guard.pop()
        return False

    def _wait_for_the_job(self) -> list[BaseException]:
        """Returns the job's error, if it has one."""
        __tracebackhide__ = True
        asked, self._asked = self._asked, None
        if asked is None or asked[2] != os.getpid():
            return []
        job, seconds, _ = asked
        answers: list[BaseException | None] = []
        # Not `threading`, whose own locks this thread may be holding.
        done = _thread.allocate_lock()
        done.acquire()
        try:
            _thread.start_new_thread(_run, (job, answers, done))
            done.acquire(timeout=seconds)
        except (RuntimeError, MemoryError):  # There is no room for a thread.
            return []
        except BaseException:  # An interrupt waits for the job too.
            _ = answers or done.acquire(timeout=seconds)
            raise
        return list(filter(None, [answers.pop()])) if answers else []


def _woken(*_: object, __tracebackhide__: bool = True) -> None:
    """Entering it is enough for pending calls to run. Then Python takes its wait up again."""


def _run(job: Job, answers: list[BaseException | None], done: _thread.LockType) -> None:
    try:
        answers.append(job())
    except Exception:
        answers.append(None)
        log_failure("A job in a pause")
    done.release()


pause = _Pause()
WAITING = _Pause.__bool__.__code__
"""In the paused thread, the calls outside this one are what it was doing."""
WOKEN = _woken.__code__


class _Token:
    """The death of a token sets an errand off."""


_tokens: set[_Token] = set()
# A pending call may outlive this module.
ctypes.pythonapi.Py_IncRef(ctypes.py_object(_tokens))


class Errand:
    """This is a few calls for the main thread. One that is dropped early is never run."""

    def __init__(self, calls: Sequence[Callable[[], Any]]) -> None:
        self._count, self._answers = len(calls), list[Any]()
        # A forked child inherits the pending call, and perhaps a library's lock as it was held.
        is_this_process = map(os.getpid().__eq__, map(call, repeat(os.getpid)))
        work = map(self._answers.extend, [map(call, compress(calls, is_this_process))])
        token = _Token()
        self._trigger = weakref.ref(token, partial(next, work))
        # Handed over whole: if this thread had the last reference, it would run the errand itself.
        held = [token]
        del token
        _tokens.update(map(call, [held.pop]))
        add_pending_call(_CLEAR_A_SET, id(_tokens))

    @property
    def answers(self) -> list[Any] | None:
        """None until every call has returned."""
        return self._answers if len(self._answers) == self._count else None

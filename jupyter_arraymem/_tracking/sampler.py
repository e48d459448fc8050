"""A sampler is a thread that takes readings while a cell runs. Between cells it sleeps."""

import gc
import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import repeat
from operator import call

from .._model.errors import log_failure

Job = Callable[[], float | None]
"""Takes a reading, and returns the seconds until the next one, or None after the last."""

_FIRST_WAIT = 0.005
_AFTER_A_FAILURE = 0.25
_FOR_EVER = -1
_OBJECTS = 400
"""More than a reading has alive at once."""
_LEFT = 16
"""What is allocated between two readings."""


class Sampler:
    """This repeats one job on a thread of its own, as often as the job asks."""

    def __init__(self, name: str = "sampler") -> None:
        self._name = f"arraymem {name}"
        self._slack = _Slack()
        self._job: Job | None = None
        # Unlike a queue or an event, a lock that times out allocates nothing.
        self._no_news = threading.Lock()
        self._thread: threading.Thread | None = None

    def repeat(self, job: Job) -> None:
        """Starts a job, in place of the one before."""
        self._tell(job)
        if self._thread is None or not self._thread.is_alive():
            self._thread = threading.Thread(target=self._run, name=self._name, daemon=True)
            # At a breakpoint, debugpy suspends every thread that lacks these marks.
            vars(self._thread).update(pydev_do_not_trace=True, is_pydev_daemon_thread=True)
            with suppress(RuntimeError):  # No memory for a thread. The next cell tries again.
                self._thread.start()

    def close(self) -> None:
        self._tell(None)

    def _tell(self, job: Job | None) -> None:
        self._job = job
        with suppress(RuntimeError):  # It has yet to hear the last.
            self._no_news.release()

    def _run(self) -> None:
        wait: float | None = None
        while self._job is not None:
            try:
                if self._no_news.acquire(True, _FOR_EVER if wait is None else wait):
                    wait = _FIRST_WAIT
                elif (job := self._job) is not None:
                    with self._slack:
                        wait = job()
            except Exception:  # A reading that is missing only makes a lower bound lower.
                log_failure("A reading")
                wait = _AFTER_A_FAILURE


class _Counted:
    """This is an object that the collector counts, and that does nothing else."""

    __slots__ = ("field",)


class _Slack:
    """This keeps the collector, and so the user's finalisers, from starting on our thread.

    It starts on the thread whose allocation passes its threshold.
    """

    def __init__(self) -> None:
        self._objects = [_Counted() for _ in range(_OBJECTS)]

    def __enter__(self) -> None:
        del self._objects[max(_until_a_collection(), 0) :]

    def __exit__(self, *_: object) -> None:
        wanted = min(_OBJECTS - len(self._objects), _until_a_collection() - _LEFT)
        self._objects += map(call, repeat(_Counted, wanted))


def _until_a_collection() -> int:
    return gc.get_threshold()[0] - gc.get_count()[0]

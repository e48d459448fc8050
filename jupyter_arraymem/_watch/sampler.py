"""The one thread that takes readings while a cell runs. Between cells it sleeps."""

import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue

Job = Callable[[], float | None]
"""Takes a reading, and returns the seconds until the next one, or None after the last."""

_FIRST_WAIT = 0.005
_AFTER_A_FAILURE = 0.25


class Sampler:
    def __init__(self) -> None:
        self._jobs: SimpleQueue[Job | None] = SimpleQueue()
        self._thread: threading.Thread | None = None

    def repeat(self, job: Job) -> None:
        """It takes the place of the one before."""
        if self._thread is None or not self._thread.is_alive():
            self._thread = threading.Thread(target=self._run, name="arraymem sampler", daemon=True)
            try:
                self._thread.start()
            except RuntimeError:  # There is no memory for a thread. The next cell tries again.
                return
        self._jobs.put(job)

    def close(self) -> None:
        self._jobs.put(None)

    def _run(self) -> None:
        job = self._jobs.get()
        while job is not None:
            job = self._until_the_next(job)

    def _until_the_next(self, job: Job) -> Job | None:
        wait: float | None = _FIRST_WAIT
        while True:
            try:
                return self._jobs.get(timeout=wait)
            except (Empty, MemoryError):
                wait = _attempt(job)


def _attempt(job: Job) -> float | None:
    try:
        return job()
    except Exception:  # A reading that is missing only makes a lower bound lower.
        return _AFTER_A_FAILURE

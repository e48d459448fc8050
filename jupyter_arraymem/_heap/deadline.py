"""The time limit of one analysis."""

from time import perf_counter


class OutOfTimeError(Exception):
    """Stops a walk. Whoever started it keeps what was found so far."""


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._start = perf_counter()
        self._seconds = seconds
        self.allow(1.0)

    def allow(self, share: float) -> None:
        """Let the work from here on run until `share` of the time is used."""
        self._end = self._start + self._seconds * share

    def check(self) -> None:
        if perf_counter() > self._end:
            raise OutOfTimeError

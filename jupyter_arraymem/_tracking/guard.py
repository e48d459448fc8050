"""The guard raises an error in a cell before the system would kill the kernel."""

from typing import NamedTuple

from .._model.sizes import LARGE

_CLEARLY_BELOW = 0.98
_ROOM_TO_SAVE = 512 * 2**20
_RISES_TO_SAVE = 2
"""Saving work takes a copy or two. A cell that rises more often than that is growing."""


class _Caught(NamedTuple):
    """The state of a cell that runs on after the guard has fired in it."""

    freed_below: int
    """Under this, it has given back half of what it took."""
    at_most: int
    rises: int = 0


class Guard:
    """This decides when a cell is stopped: once for each time that the process passes the level.

    Once it has fired, the threshold rises, so that the user can still run cells to save work.
    Every size is of the memory that the system cannot drop.
    """

    def __init__(self) -> None:
        self.level: int | None = None
        self._limit: int | None = None
        self._raised_to = self._began_with = 0
        self._has_fired = False
        self._caught: _Caught | None = None

    @property
    def mark(self) -> int:
        return max(self.level or 0, self._raised_to)

    @property
    def has_fired(self) -> bool:
        """Whether it has, and the process has not fallen below it since."""
        return self._has_fired

    @property
    def was_ignored(self) -> bool:
        """Whether it has fired in this cell, which has not given its memory back since."""
        return self._caught is not None

    def set(self, level: int | None, limit: int | None, used: int) -> None:
        """Sets the level, as a cell begins or the setting changes."""
        self._has_fired &= level == self.level
        self.level, self._limit, self._raised_to = level, limit, 0
        self._began_with, self._caught = used, None
        if level is None or used < _CLEARLY_BELOW * level:
            self._has_fired = False
        elif self._has_fired:
            self._raised_to = self.in_a_later_cell(used)
        elif used > level:  # No cell was stopped for it yet. The next that takes more is.
            self._raised_to = used + LARGE

    def is_passed(self, used: int) -> bool:
        if self.level is None:
            return False
        caught = self._caught
        if used < _CLEARLY_BELOW * self.level and (caught is None or used < caught.freed_below):
            self._raised_to, self._has_fired, self._caught = 0, False, None
        return used > self.mark

    def lets_it_rise(self, used: int) -> bool:
        """Whether a cell that is past the mark may be saving its work. The mark then moves up."""
        caught = self._caught
        if caught is None or caught.rises >= _RISES_TO_SAVE or used > caught.at_most:
            return False
        self._caught = caught._replace(rises=caught.rises + 1)
        self._raised_to = min(used + LARGE, caught.at_most)
        return True

    def fire(self, used: int) -> None:
        self._caught = _Caught((self._began_with + used) // 2, self._halfway_to_the_limit(used))
        self._raised_to, self._has_fired = used + LARGE, True

    def in_a_later_cell(self, used: int) -> int:
        """Where one that begins with so much is stopped, after the guard has fired."""
        room = max((self.level or 0) // 2, _ROOM_TO_SAVE)
        return min(used + room, self._halfway_to_the_limit(used))

    def _halfway_to_the_limit(self, used: int) -> int:
        return max((used + (self._limit or 3 * used)) // 2, used + LARGE)

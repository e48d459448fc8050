"""Decides when `memory_guard` stops a cell: once for each time that the process passes it."""

_CLEARLY_BELOW = 0.98
_LEEWAY = 32 * 2**20
_ROOM_TO_SAVE = 512 * 2**20


class Guard:
    """Above its level, cells must run for the user to save work. So it stands higher there."""

    def __init__(self) -> None:
        self.level: int | None = None
        self._limit: int | None = None
        self._raised_to = 0
        self._has_fired = False

    @property
    def mark(self) -> int:
        return max(self.level or 0, self._raised_to)

    def set(self, level: int | None, limit: int | None, resident: int) -> None:
        """As a cell begins, or the setting changes."""
        self._has_fired &= level == self.level
        self.level, self._limit, self._raised_to = level, limit, 0
        if level is None or resident < _CLEARLY_BELOW * level:
            self._has_fired = False
        elif self._has_fired:
            self._raised_to = self.in_a_later_cell(resident)
        elif resident > level:  # No cell was stopped for it yet. The next that takes more is.
            self._raised_to = resident + _LEEWAY

    def is_passed(self, resident: int) -> bool:
        if self.level is None:
            return False
        if resident < _CLEARLY_BELOW * self.level:
            self._raised_to, self._has_fired = 0, False
        return resident > self.mark

    def fire(self, resident: int) -> None:
        self._raised_to, self._has_fired = self._halfway_to_the_limit(resident), True

    def in_a_later_cell(self, resident: int) -> int:
        """Where one that begins with so much is stopped, after the guard has fired."""
        room = max((self.level or 0) // 2, _ROOM_TO_SAVE)
        return min(resident + room, self._halfway_to_the_limit(resident))

    def _halfway_to_the_limit(self, resident: int) -> int:
        return max((resident + (self._limit or 3 * resident)) // 2, resident + _LEEWAY)

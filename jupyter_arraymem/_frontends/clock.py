"""Where the kernel stands, by which a view can tell whether its figures are still current."""

import secrets
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from .._model.codec import Document
from .._watch.record import MOST_CELLS
from .cells import Cells

_SOURCE_WIDTH = 200


@dataclass(frozen=True)
class Moment(Document):
    revision: int
    """It goes up with each cell that ends, and each Free."""
    frees: int
    running: bool
    cell: int | None
    """The running cell, or else the last."""
    time: float


class Clock:
    def __init__(self, shell: Any, cells: Cells) -> None:
        self._shell, self._cells = shell, cells
        # Figures from before a restart must not pass for this process's.
        self._revision, self._frees = secrets.randbits(48), 0
        self._ids: dict[int, str] = {}
        self._next = shell.execution_count
        self.failures = 0
        self.is_in_the_loading_cell = False

    def now(self) -> Moment:
        is_running = self._cells.any_is_running or self.is_in_the_loading_cell
        number = self._cells.number() or self._next - (not is_running)
        return Moment(self._revision, self._frees, is_running, number or None, time.time())

    def note_cell(self, result: Any) -> None:
        self._revision += 1
        self.is_in_the_loading_cell = False
        self._next = self._shell.execution_count
        if result is None:
            return
        self.failures += not result.success
        if result.info.store_history and result.execution_count is not None:
            self._ids[result.execution_count] = getattr(result.info, "cell_id", None) or ""
            if len(self._ids) > MOST_CELLS:
                del self._ids[next(iter(self._ids))]

    def note_free(self) -> None:
        self._revision += 1
        self._frees += 1

    def places(self, cells: Iterable[int]) -> dict[str, dict[str, str]]:
        return {str(cell): self._place_of(cell) for cell in cells}

    def _place_of(self, cell: int) -> dict[str, str]:
        """How to find it in the notebook. One that ran before we were loaded has only its code."""
        if known := self._ids.get(cell):
            return {"id": known}
        with suppress(IndexError):
            return {"source": self._shell.history_manager.input_hist_raw[cell][:_SOURCE_WIDTH]}
        return {}

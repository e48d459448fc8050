"""The clock says where the kernel stands, so that a view can tell if its figures are current."""

import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from .._model import codec
from .cells import Cells
from .timeline import MOST_CELLS

_SOURCE_WIDTH = 200


@dataclass(frozen=True)
class Moment:
    """This is where the kernel stands at one time."""

    revision: int
    """It goes up with each cell that ends, and each Free."""
    frees: int
    running: bool
    cell: int | None
    """The running cell, or else the last."""
    time: float


@codec.written_with(id=codec.only_if_set, source=codec.only_if_set)
@dataclass(frozen=True)
class CellPlace:
    """This tells how to find a cell. One that ran before we were loaded has only its code."""

    id: str = ""
    source: str = ""


class Clock:
    """This counts the cells that end and the Frees, and knows where each cell can be found."""

    def __init__(self, shell: Any, cells: Cells) -> None:
        self._shell, self._cells = shell, cells
        # Figures from before a restart must not pass for this process's.
        self._revision, self._frees = secrets.randbits(48), 0
        self._ids: dict[int, str] = {}
        self._next = shell.execution_count
        self.failures = 0

    def now(self) -> Moment:
        is_running = self._cells.any_is_running
        number = self._cells.number() or self._next - (not is_running)
        return Moment(self._revision, self._frees, is_running, number or None, time.time())

    def note_cell(self, result: Any) -> None:
        self._revision += 1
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

    def places(self, cells: Iterable[int]) -> dict[str, CellPlace]:
        return {str(cell): self._place_of(cell) for cell in cells}

    def _place_of(self, cell: int) -> CellPlace:
        if known := self._ids.get(cell):
            return CellPlace(id=known)
        inputs = self._shell.history_manager.input_hist_raw
        return CellPlace(source=inputs[cell][:_SOURCE_WIDTH] if cell < len(inputs) else "")

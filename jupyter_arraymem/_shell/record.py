"""The bounded record of what each cell left behind."""

from collections import deque
from collections.abc import Mapping

from .._model.outcomes import History
from .._model.selection import rows
from .._model.snapshot import Snapshot

MOST_CELLS = 10_000
RISES_TO_BE_GROWING = 3


class Record:
    def __init__(self) -> None:
        self._cells: deque[tuple[int, int]] = deque(maxlen=MOST_CELLS)
        self._unmeasured: deque[int] = deque(maxlen=MOST_CELLS)
        """The cells after which there was no time to measure each variable."""
        self._variables: dict[str, tuple[int, int]] = {}
        """Each variable's bytes, and how often they have risen since they last fell."""

    def add(self, cell: int, nbytes: int, variables: Mapping[str, int] | None) -> None:
        if self._cells and cell <= self._cells[-1][0]:  # The count was reset.
            self._cells.clear()
            self._unmeasured.clear()
        self._cells.append((cell, nbytes))
        if variables is None:
            self._unmeasured.append(cell)
            return
        before, self._variables = self._variables, {}
        for name, size in variables.items():
            last, rises = before.get(name, (0, 0))
            self._variables[name] = size, 0 if size < last else rises + (size > last)

    def history(self, now: Snapshot) -> History:
        """Where cells went unmeasured, a variable's buffers from different cells count as rises."""
        unmeasured, growing = set(self._unmeasured), []
        for row in rows(now):
            name, holder = row.root.name, row.root.holder
            if holder == "user":
                last, rises = self._variables.get(name, (0, 0))
                if row.root.nbytes < last:
                    continue
                cells = unmeasured and unmeasured & {buffer.cell for buffer in row.buffers()}
                rises += max(len(cells) - bool(rises), 0)
            elif holder == "library":
                rises = len({buffer.cell for buffer in row.buffers()} - {None})
            else:
                continue
            if rises >= RISES_TO_BE_GROWING:
                growing.append((name, row.root.nbytes))
        return History(tuple(self._cells), tuple(growing))

"""This is the life cycle of cells: it alone decides when one begins and ends.

A cell that another runs, as with `%%capture`, is a part of that one. A subshell runs its cells, and
our hooks, on a thread of its own.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any


def is_main_shell() -> bool:
    return threading.current_thread() is threading.main_thread()


@dataclass
class Cell:
    """This is one cell that is running."""

    info: Any = None
    """What IPython tells of it. None for a silent cell, which is not known to have begun."""
    started: float = field(default_factory=perf_counter)
    number: int | None = None
    """Known once it has ended, or another cell has taken its place in the shell."""
    was_overlapped: bool = False
    printed_json: bool = False
    """Nothing may follow a JSON document in its cell."""
    finishers: list[tuple[Any, Callable[[], object]]] = field(default_factory=list)
    """Each is called when the code with that `info` ends, be it the cell or a part of it."""


class Cells:
    """This knows the cells that are running, and calls the listeners as each begins and ends."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._running: dict[threading.Thread, Cell] = {}
        self.on_begin: list[Callable[[Cell], object]] = []
        self.on_end: list[Callable[[Cell, Any], object]] = []
        """They get IPython's result too, while the cell still counts as running."""
        self.after_code: list[Callable[[Any], object]] = []
        """They get each result afterwards, also that of a cell within a cell."""

    @property
    def current(self) -> Cell:
        """This thread's cell."""
        return self._running.get(threading.current_thread()) or Cell()

    @property
    def any_is_running(self) -> bool:
        return bool(self._running)

    @property
    def others_are_running(self) -> bool:
        return bool(self._others())

    @property
    def is_beside_the_main_shell(self) -> bool:
        """Whether this is a subshell's cell, and the main shell has run one in its time."""
        return not is_main_shell() and (self.current.was_overlapped or self.others_are_running)

    def number(self) -> int | None:
        """Returns the cell that new arrays are put down to: the main shell's, if it runs one."""
        cell = self._running.get(threading.main_thread()) or self.current
        return cell.number or self._number_in_the_shell()

    def remember_the_number(self, cell: Cell) -> None:
        """Notes it, since the shell forgets it before hooks run, and when an inner cell ends."""
        cell.number = cell.number or self._number_in_the_shell()

    def pre_run_cell(self, info: Any) -> None:
        with suppress(MemoryError):
            if self._is_within(self.current, info):
                self.remember_the_number(self.current)
                return
            for other in (others := self._others()):
                if not other.was_overlapped:
                    self.remember_the_number(other)
                    other.was_overlapped = True
            cell = Cell(info, was_overlapped=bool(others))
            self._running[threading.current_thread()] = cell
            for listener in self.on_begin:
                listener(cell)

    def post_run_cell(self, result: Any) -> None:
        # IPython would store an error of ours in place of the user's last one.
        with suppress(MemoryError):
            self._end(self.current, result)
        with suppress(MemoryError, KeyboardInterrupt):
            for listener in self.after_code:
                listener(result)

    def _end(self, cell: Cell, result: Any) -> None:
        # An interrupted cell ends with no result, or with another `info` for the same code.
        is_other = result is not None and cell.info and result.info.raw_cell != cell.info.raw_cell
        is_inner = is_other and self._is_within(cell, result.info)
        for each in [each for each in cell.finishers if not is_inner or each[0] is result.info]:
            cell.finishers.remove(each)
            each[1]()
        if not is_inner:
            cell.number = _number_of(result)
            try:
                self._running[threading.current_thread()] = cell
                for listener in self.on_end:
                    listener(cell, result)
            finally:
                self._running.pop(threading.current_thread(), None)

    def _is_within(self, cell: Cell, info: Any) -> bool:
        return cell.info is not None and not info.store_history

    def _others(self) -> list[Cell]:
        this = threading.current_thread()
        return [cell for thread, cell in list(self._running.items()) if thread is not this]

    def _number_in_the_shell(self) -> int | None:
        return _number_of(self._shell.displayhook.exec_result)


def _number_of(result: Any) -> int | None:
    """Returns None for a cell that is not in the history, where IPython 9 gives the next one's."""
    return result.execution_count if result is not None and result.info.store_history else None

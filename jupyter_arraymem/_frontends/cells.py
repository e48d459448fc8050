"""Which cells are running. A subshell runs its cells, and our hooks, on a thread of its own."""

import threading
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any


def is_main_shell() -> bool:
    return threading.current_thread() is threading.main_thread()


@dataclass
class Cell:
    is_numbered: bool
    started: float = field(default_factory=perf_counter)
    number: int | None = None
    """Known once it has ended, or another cell has taken its place in the shell."""
    was_overlapped: bool = False


class Cells:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._running: dict[threading.Thread, Cell] = {}
        self.printed_json: set[threading.Thread] = set()
        """Nothing may follow a JSON document in its cell, also in the one that loads us."""

    @property
    def current(self) -> Cell:
        """This thread's. A silent cell, or the one that loads us, is not known to have begun."""
        return self._running.get(threading.current_thread()) or Cell(is_numbered=False)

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
        """The cell that new arrays are put down to: the main shell's, if it is running one."""
        cell = self._running.get(threading.main_thread()) or self.current
        return cell.number or self._number_in_the_shell()

    def remember_the_number(self) -> None:
        """The shell forgets it before the hooks run, and when a cell within this one ends."""
        cell = self.current
        cell.number = cell.number or self._number_in_the_shell()

    def begin(self, info: Any) -> None:
        if self.current.is_numbered and not info.store_history:
            self.remember_the_number()
            return  # A cell within a cell, as with %%capture.
        self.printed_json.discard(threading.current_thread())
        others = self._others()
        for other in others:
            if not other.was_overlapped:
                other.number = other.number or self._number_in_the_shell()
                other.was_overlapped = True
        cell = Cell(bool(info.store_history), was_overlapped=bool(others))
        self._running[threading.current_thread()] = cell

    def is_ended_by(self, result: Any) -> bool:
        """Whether `result` is this thread's cell's, and not that of a cell within it."""
        cell = self.current
        if cell.is_numbered and result is not None and not result.info.store_history:
            return False
        cell.number = _number_of(result)
        self._running[threading.current_thread()] = cell
        return True

    def end(self) -> None:
        self._running.pop(threading.current_thread(), None)

    def _others(self) -> list[Cell]:
        this = threading.current_thread()
        return [cell for thread, cell in list(self._running.items()) if thread is not this]

    def _number_in_the_shell(self) -> int | None:
        return _number_of(self._shell.displayhook.exec_result)


def _number_of(result: Any) -> int | None:
    """IPython 9 gives a cell that is not in the history the number of the next."""
    return result.execution_count if result is not None and result.info.store_history else None

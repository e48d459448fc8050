"""This module tells where a running cell is, as its editor numbers the lines."""

import os
import selectors
import threading
from itertools import pairwise, takewhile
from types import CodeType

from .._heap.stacks import Position, line_of
from .pending_calls import WAITING, WOKEN

_OURS = os.path.dirname(os.path.dirname(__file__)) + os.sep
_MESSAGING = tuple(f"{os.sep}{name}{os.sep}" for name in ("ipykernel", "jupyter_client", "zmq"))
_NO_PLACE_FOR_AN_ERROR = frozenset({"__del__", "showtraceback"})
_WAITS = frozenset({threading.__file__, selectors.__file__})
_MAGIC = "%live_arrays"
_FOLLOWERS = [f"%{_MAGIC}", "watch"], [f"%{_MAGIC}", "peak"]


class Lines:
    """This maps a thread's stack to the lines of one cell."""

    def __init__(self, source: str, runs_code: CodeType) -> None:
        """`runs_code` is the shell's function that calls a cell's statements."""
        self._source, self._runs_code = source, runs_code

    def current(self, stack: list[Position]) -> int | None:
        """The innermost line that is this cell's own. `stack` has the innermost call first."""
        if not (depths := self._cell_depths(stack)):
            return None
        # IPython drops blank lines at the top. A cell magic compiles its body by itself.
        is_body = len(depths) > 1 and self._source.lstrip().startswith("%%")
        prefixes = ("", "%%") if is_body else ("",)
        top = list(takewhile(lambda text: text.strip()[:2] in prefixes, self._source.split("\n")))
        # These stay in the code that they are at the top of.
        magics = [n for n, text in enumerate(top) if text.strip()]
        stays = magics and top[magics[-1]].split()[:2] in _FOLLOWERS
        file = stack[depths[0 if is_body else -1]][0].co_filename
        line = line_of(next(position for position in stack if position[0].co_filename == file))
        return line + (magics[-1] if stays else len(top)) if line else None

    def can_be_stopped(self, stack: list[Position]) -> bool:
        """Whether the paused thread is in the cell, and in no work of ours or of the kernel's."""
        outside = [depth + 1 for depth, (code, _) in enumerate(stack) if code is WAITING]
        if len(outside) != 1 or not (depths := self._cell_depths(stack)):
            return False
        return not any(
            code.co_filename.startswith(_OURS)
            or code.co_name in _NO_PLACE_FOR_AN_ERROR
            or any(package in code.co_filename for package in _MESSAGING)
            for code, _ in stack[outside[0] : depths[0]]
            if code is not WOKEN and code.co_name != "system_piped"  # It runs a `!command`.
        )

    def is_waiting(self, stack: list[Position]) -> bool:
        """Whether the thread is waiting for another, or for what the cell awaits."""
        is_ours = any(code.co_filename.startswith(_OURS) for code, _ in stack)
        return bool(stack) and stack[0][0].co_filename in _WAITS and not is_ours

    @property
    def statements(self) -> list[int]:
        lines = enumerate(self._source.split("\n"), 1)
        return [number for number, text in lines if text.strip()[:1] not in ("", "#")]

    def is_a_question(self, line: int | None) -> bool:
        """Whether it is our magic, in no loop or function."""
        text = "".join(self._source.split("\n")[(line or 1) - 1 : line or 0])
        return (text.lstrip() if line == self.statements[0] else text).startswith(_MAGIC)

    @property
    def are_all_questions(self) -> bool:
        return _MAGIC in self._source and all(map(self.is_a_question, self.statements))

    def _cell_depths(self, stack: list[Position]) -> list[int]:
        """Of the frames of the cell's statements and of cells within it, innermost first."""
        return [
            depth
            for depth, ((code, _), (caller, _)) in enumerate(pairwise(stack))
            if (caller is self._runs_code and code.co_name.startswith(("<module>", "<cell line")))
            or (code.co_name == "<module>" and code.co_filename.startswith("<timed "))
        ]

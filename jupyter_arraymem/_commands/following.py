"""These commands follow a cell while it runs.

A cell magic's body loses its value, its `await` and its place in a traceback. So the magic is
rewritten as the first statement of an ordinary cell, and ends with that cell.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from .._hosts.ipython import run_within
from .._model.errors import InputError, log_failure
from .._model.outcomes import Note
from .._process.reserve import reserve
from .._views.notes import sentence
from .base import Command, Notebook, Options

_R = TypeVar("_R")
THE_REST = "# the rest of this cell"
"""The body of a magic that has been rewritten."""


@dataclass(frozen=True)
class FollowingCommand(Command[Notebook, _R]):
    """This is a cell magic whose body runs as an ordinary cell."""

    is_for_cells = True

    def begin(self, notebook: Notebook, options: Options, result: Any) -> Callable[[], None]:
        """Starts to follow the code that has this result, and returns what to call at its end."""
        raise NotImplementedError

    def execute(self, notebook: Notebook, options: Options) -> None:
        if options.cell == THE_REST:
            cell, result = notebook.cells.current, notebook.shell.displayhook.exec_result
            if result is None or cell.info is None:
                raise InputError(f"{self.name} can look only inside a cell that is running.")
            notebook.cells.remember_the_number(cell)
            end = self.begin(notebook, options, result)
            cell.finishers.append((result.info, partial(self._finish, end)))
        elif options.cell.strip():  # Called from code, so it has not been rewritten.
            flag = "--json" if options.as_json else "--text" if options.as_text else ""
            run_within(notebook.shell, f"%%live_arrays {self.name} {flag}\n{options.cell}")
        else:
            raise InputError("There is nothing to run. Put the code below the magic.")

    def _finish(self, end: Callable[[], None]) -> None:
        try:
            reserve.lent_to(end)
        # IPython would store either in place of the user's last error.
        except (Exception, KeyboardInterrupt) as error:
            log_failure(self.name)
            note = Note("following failed", names=[self.name], subject=repr(error))
            print(sentence(note), file=sys.stderr)

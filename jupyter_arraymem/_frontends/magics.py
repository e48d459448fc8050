"""`%live_arrays` and `%%live_arrays`."""

import threading
from functools import partial
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic import Magics, line_cell_magic, magics_class, no_var_expand

from .._heap.reserve import reserve
from .._model.errors import InputError
from .._model.snapshot import NO_ROOM
from . import arguments
from .commands import Commands
from .notebook import Notebook
from .output import say
from .scope import run_in_scope, run_within
from .watching import THE_REST

MAGIC = "live_arrays"


@magics_class
class LiveArraysMagics(Magics):
    def __init__(self, shell: Any, notebook: Notebook) -> None:
        super().__init__(shell)
        self._notebook = notebook
        self._commands = Commands(notebook)

    # Expanding `{...}` and `$name` would run the user's text as code.
    @no_var_expand
    @line_cell_magic
    def live_arrays(self, line: str, cell: str | None = None) -> None:
        if arguments.wants_help(line):
            say(arguments.help_text())
            return
        try:
            parsed = arguments.parse(line, is_cell=cell is not None)
            if parsed.json:
                self._notebook.cells.printed_json.add(threading.current_thread())
            if cell is None:
                reserve.lent_to(partial(self._commands.run, parsed))
            elif parsed.command == "scope":
                run_in_scope(self._notebook, parsed, cell)
            elif cell == THE_REST:
                self._notebook.cells.remember_the_number()
                self._notebook.watching.begin(parsed)
            elif cell.strip():  # Called from code, so it has not been rewritten.
                run_within(self._notebook.shell, f"%%{MAGIC} {line}\n{cell}")
            else:
                raise InputError("There is nothing to watch. Put the code below the magic.")
        except InputError as error:
            raise UsageError(str(error)) from None
        except MemoryError:  # IPython would store it in place of the user's last error.
            raise UsageError(NO_ROOM) from None

    live_arrays.__doc__ = arguments.help_text()

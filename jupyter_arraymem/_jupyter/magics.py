"""This module is `%live_arrays` and `%%live_arrays`, as IPython calls them."""

import ast
from contextlib import suppress
from functools import partial
from itertools import takewhile

from IPython.core.error import UsageError
from IPython.core.magic import Magics, line_cell_magic, magics_class, no_var_expand

from .._commands import arguments
from .._commands.base import Notebook
from .._commands.following import THE_REST, FollowingCommand
from .._model.errors import InputError
from .._model.snapshot import NO_ROOM
from .._process.reserve import reserve
from .._views.words import say

MAGIC = "live_arrays"
_CALL = f"get_ipython().run_cell_magic('{MAGIC}', "


@magics_class
class LiveArraysMagics(Magics):
    """This reads the magic's line, and has its command carry it out."""

    def __init__(self, notebook: Notebook) -> None:
        super().__init__(notebook.shell)
        self._notebook = notebook

    # Expanding `{...}` and `$name` would run the user's text as code.
    @no_var_expand
    @line_cell_magic
    def live_arrays(self, line: str, cell: str | None = None) -> None:
        if not {"-h", "--help"}.isdisjoint(line.split()) or line.strip() == "help":
            say(arguments.help_text())
            return
        try:
            command, options = arguments.parse(line, cell)
            self._notebook.cells.current.printed_json |= options.as_json
            if command.is_for_cells:  # The user's code must not get the reserve.
                command.execute(self._notebook, options)
            else:
                reserve.lent_to(partial(command.execute, self._notebook, options))
        except InputError as error:
            raise UsageError(str(error)) from None
        except MemoryError:  # IPython would store it in place of the user's last error.
            raise UsageError(NO_ROOM) from None

    live_arrays.__doc__ = arguments.help_text()

    def rewrite(self, lines: list[str]) -> list[str]:
        """Turns a followed cell into an ordinary one, in which each line keeps its number."""
        if len(lines) != 1 or not lines[0].startswith(_CALL):
            return lines
        with suppress(SyntaxError, ValueError, TypeError):  # The magic refuses a bad line itself.
            line, body = ast.literal_eval(f"({lines[0].removeprefix(_CALL)}")
            if body.strip() and isinstance(arguments.parse(line, body)[0], FollowingCommand):
                blank = ["\n" for _ in takewhile(str.isspace, body.splitlines(keepends=True))]
                code = self._notebook.shell.input_transformer_manager.transform_cell(body)
                return [f"{_CALL}{line!r}, {THE_REST!r})\n", *blank, *code.splitlines(True)]
        return lines

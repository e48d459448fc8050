"""`%%live_arrays scope`: a workspace for one cell."""

import gc
from dataclasses import replace
from typing import Any

from .._model.diff import diff
from .._model.errors import InputError, printable, quoted
from .._model.path import is_name
from .._model.records import Buffer
from .._model.snapshot import Snapshot
from .._questions.look import Look
from .._views import answers
from .arguments import Arguments
from .notebook import Notebook
from .output import say, say_json
from .workspace import Workspace


def run_in_scope(notebook: Notebook, arguments: Arguments, cell: str) -> None:
    for name in arguments.keep:
        if not is_name(name):
            raise InputError(f"--keep takes names of variables, as in a,b. {quoted(name)} is none.")
    if notebook.cells.others_are_running:
        raise InputError("Another shell's cell is running, and a scope would undo its work too.")
    inspector = notebook.inspector()
    before = inspector.outline()

    def made_in_the_cell(look: Look) -> Snapshot:
        made = diff(before, look.outline).new
        return look.snapshot(replace(look.outline, buffers=made))

    workspace, notes, is_left = Workspace(notebook.shell, arguments.keep), list[str](), False
    try:
        succeeded = run_within(notebook.shell, cell)
        notes += workspace.slips()
        is_left = succeeded and bool(notes)
        if notebook.cells.current.was_overlapped:
            is_left = True
            notes.append("Another shell ran a cell meanwhile.")
        during = inspector.ask(made_in_the_cell)
    finally:
        if is_left:
            notes += workspace.leave()
        else:
            workspace.put_back()
    gc.collect()
    after = inspector.ask(made_in_the_cell)

    kept: list[Buffer] = []
    escaped: list[Buffer] = []
    for buffer in after.buffers:
        is_kept = is_left or not set(arguments.keep).isdisjoint(buffer.roots)
        (kept if is_kept else escaped).append(buffer)
    freed = diff(during, after).freed
    complete = before.complete and during.complete and after.complete
    if arguments.json:
        lists = {"freed": freed, "kept": kept, "escaped": escaped}
        document = {name: [buffer.to_dict() for buffer in found] for name, found in lists.items()}
        say_json(document | {"notes": notes} | ({} if complete else {"complete": False}))
        return
    said = [answers.scope(freed, kept, escaped, complete)] * (not is_left)
    say("\n".join([*said, *map(printable, [*notes, *after.warnings])]))


def run_within(shell: Any, cell: str) -> bool:
    """Whether it succeeded. Its value is shown but not kept, and its error is the outer cell's."""
    hook = shell.displayhook
    outer, cache_size = hook.exec_result, hook.cache_size
    try:
        hook.cache_size = 0
        inner = shell.run_cell(cell)
    finally:
        hook.cache_size, hook.exec_result = cache_size, outer
    inner.result = None
    if outer is not None:
        outer.error_before_exec, outer.error_in_exec = inner.error_before_exec, inner.error_in_exec
    return bool(inner.success)

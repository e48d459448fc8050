"""`%%live_arrays scope`: a workspace for one cell."""

import gc
import symtable
import warnings
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from typing import Any
from weakref import WeakSet

from .._model.diff import diff
from .._model.errors import InputError, printable, quoted
from .._model.path import is_name
from .._model.records import Buffer
from .._model.snapshot import Snapshot
from .._questions.callables import functions_of
from .._questions.look import Look
from .._questions.needs import Need, ThreadNames, bound_by_threads, needs
from .._views import answers
from .._views import scope as scope_words
from .arguments import Arguments
from .notebook import Notebook
from .output import say, say_json
from .workspace import Workspace


@dataclass
class _Ending:
    """What becomes of the names that have changed during a scope."""

    put_back: list[Any] = field(default_factory=list)
    set_aside: list[str] = field(default_factory=list)
    """These stay, although nobody has asked to lose their earlier values."""
    needs: list[Need] = field(default_factory=list)
    of_threads: list[str] = field(default_factory=list)

    @property
    def needed(self) -> dict[str, str]:
        return {name: need.needer for need in self.needs for name in need.names}

    def notes(self) -> list[str]:
        said = [
            scope_words.needed(n.needer, n.names, has_escaped=n.has_escaped) for n in self.needs
        ]
        return [*said, scope_words.bound_by_a_thread(self.of_threads)] if self.of_threads else said


def run_in_scope(notebook: Notebook, arguments: Arguments, cell: str) -> None:
    shell, keep = notebook.shell, arguments.keep
    for name in keep:
        if not is_name(name):
            raise InputError(f"--keep takes names of variables, as in a,b. {quoted(name)} is none.")
    if notebook.cells.others_are_running:
        raise InputError("Another shell's cell is running, and a scope would undo its work too.")
    inspector = notebook.inspector()
    before, threads_before = inspector.ask(lambda look: (look.outline, bound_by_threads(look)))
    older = WeakSet(functions_of(shell.user_ns))

    def made_in_the_cell(look: Look) -> Snapshot:
        made = diff(before, look.outline).new
        return look.snapshot(replace(look.outline, buffers=made))

    def ending_for(look: Look) -> _Ending:
        keys = workspace.changed_keys()
        changed = [name for name in workspace.variables(keys) if name not in keep]
        threads = threads_before.joined(bound_by_threads(look))
        theirs, contested = _bound_elsewhere(shell, cell, changed, threads)
        kept = [*keep, *theirs]
        bound = [name for name in workspace.bound(changed) if name not in theirs]
        found = needs(look, kept, bound, workspace.earlier_addresses(), older)
        needed = [name for need in found for name in need.names]
        staying = {*kept, *needed}
        return _Ending([k for k in keys if k not in staying], needed + contested, found, theirs)

    ending, notes = None, list[str]()
    with closing(Workspace(shell)) as workspace:
        try:
            succeeded = run_within(shell, cell)
            notes += workspace.slips(keep)
            if is_overlapped := notebook.cells.current.was_overlapped:
                notes.append("Another shell ran a cell meanwhile.")
            if is_overlapped or (succeeded and notes):
                during = inspector.ask(made_in_the_cell)
            else:
                during, ending = inspector.ask(lambda at: (made_in_the_cell(at), ending_for(at)))
        except BaseException:  # What is needed is not known.
            say("\n".join(_end(workspace, None)[0]))
            raise
        said, earlier = _end(workspace, ending)
    notes += said
    gc.collect()
    after = inspector.ask(made_in_the_cell)

    is_left, ending = ending is None, ending or _Ending()
    staying = {*keep, *ending.needed, *ending.of_threads}
    kept: list[Buffer] = []
    escaped: list[Buffer] = []
    for buffer in after.buffers:
        (kept if is_left or not staying.isdisjoint(buffer.roots) else escaped).append(buffer)
    freed = diff(during, after).freed
    complete = before.complete and during.complete and after.complete
    if arguments.json:
        lists = {"freed": freed, "kept": kept, "escaped": escaped}
        document = {name: [buffer.to_dict() for buffer in found] for name, found in lists.items()}
        names = {"needed": ending.needed, "threads": ending.of_threads, "earlier": earlier}
        say_json(document | names | {"notes": notes} | ({} if complete else {"complete": False}))
        return
    summary = [] if is_left else [answers.scope(freed, kept, escaped, complete)]
    say("\n".join([*summary, *map(printable, [*notes, *after.warnings])]))


def _end(workspace: Workspace, ending: _Ending | None) -> tuple[list[str], dict[str, str]]:
    """Returns what to say, and where earlier values are. With no `ending`, every name stays."""
    if ending is None:
        staying = workspace.variables(workspace.changed_keys())
        said = [scope_words.nothing_put_back(workspace.bound(staying))]
    else:
        workspace.put_back(ending.put_back)
        staying, said = ending.set_aside, ending.notes()
    earlier = workspace.set_aside(staying)
    return said + scope_words.set_aside(earlier), earlier


def _bound_elsewhere(
    shell: Any, cell: str, changed: list[str], threads: ThreadNames
) -> tuple[list[str], list[str]]:
    """The changed names that are put down to other threads, and those that the cell binds too."""
    theirs = [name for name in changed if threads.may_bind_any or name in threads.spelled]
    own = _bound_by_statements(shell, cell) if theirs else set()
    theirs = [name for name in theirs if name in threads.spelled or name not in own]
    return theirs, [name for name in theirs if name in own or name not in threads.spelled]


def _bound_by_statements(shell: Any, cell: str) -> set[str]:
    with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        source = shell.input_transformer_manager.transform_cell(cell)
        symbols = symtable.symtable(source, "<scope>", "exec").get_symbols()
        return {each.get_name() for each in symbols if each.is_assigned() or each.is_imported()}
    return set()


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

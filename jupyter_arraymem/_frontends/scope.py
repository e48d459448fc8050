"""`%%live_arrays scope`: a workspace for one cell."""

import difflib
import gc
from dataclasses import replace
from itertools import chain, count, filterfalse
from typing import Any

from .._heap.static import MISSING
from .._model.diff import diff
from .._model.errors import InputError, printable, quoted
from .._model.path import is_name
from .._model.records import Buffer
from .._model.snapshot import Snapshot
from .._questions.look import Look
from .._views import answers, words
from .arguments import Arguments
from .notebook import Notebook
from .output import say, say_json

_EARLIER = "before_scope"


def run_in_scope(notebook: Notebook, arguments: Arguments, cell: str) -> None:
    for name in arguments.keep:
        if not is_name(name):
            raise InputError(f"--keep takes names of variables, as in a,b. {quoted(name)} is none.")
    if notebook.cells.others_are_running:
        raise InputError("Another shell's cell is running, and a scope would undo its work too.")
    namespace, inspector = notebook.shell.user_ns, notebook.inspector()
    before = inspector.outline()

    def made_in_the_cell(look: Look) -> Snapshot:
        made = diff(before, look.outline).new
        return look.snapshot(replace(look.outline, buffers=made))

    saved, reason = dict(namespace), None
    try:
        succeeded = _run(notebook.shell, cell)
        unbound = [name for name in arguments.keep if name not in namespace]
        if unbound and succeeded:
            reason = _not_bound(unbound, _changed(namespace, saved))
        elif notebook.cells.current.was_overlapped:
            reason = "Another shell ran a cell meanwhile."
        during = inspector.ask(made_in_the_cell)
    finally:
        if reason is None:
            _put_back(namespace, saved, arguments.keep)
            notes = []
        else:
            notes = _leave_as_it_is(namespace, saved, reason)
        saved.clear()
    gc.collect()
    after = inspector.ask(made_in_the_cell)

    kept: list[Buffer] = []
    escaped: list[Buffer] = []
    for buffer in after.buffers:
        is_kept = reason is not None or not set(arguments.keep).isdisjoint(buffer.roots)
        (kept if is_kept else escaped).append(buffer)
    freed = diff(during, after).freed
    complete = before.complete and during.complete and after.complete
    notes = notes or [_not_bound([name], []) for name in unbound]
    if arguments.json:
        lists = {"freed": freed, "kept": kept, "escaped": escaped}
        document = {name: [buffer.to_dict() for buffer in found] for name, found in lists.items()}
        say_json(document | {"notes": notes} | ({} if complete else {"complete": False}))
        return
    said = [answers.scope(freed, kept, escaped, complete)] * (reason is None)
    say("\n".join([*said, *map(printable, [*notes, *after.warnings])]))


def _changed(namespace: dict[Any, Any], saved: dict[Any, Any]) -> list[str]:
    """The names that the cell has bound or deleted."""
    names = filter(is_name, dict.fromkeys([*namespace, *saved]))
    return [name for name in names if namespace.get(name, MISSING) is not saved.get(name, MISSING)]


def _not_bound(unbound: list[str], candidates: list[str]) -> str:
    close = difflib.get_close_matches(unbound[0], set(candidates).difference(unbound), 1)
    verb = "was to be kept, but is" if len(unbound) == 1 else "were to be kept, but are"
    return f"{words.names(unbound)} {verb} not bound." + "".join(
        f" Did you mean {n}?" for n in close
    )


def _put_back(namespace: dict[Any, Any], saved: dict[Any, Any], keep: list[str]) -> None:
    for name in namespace.keys() - saved.keys() - set(keep):
        del namespace[name]
    namespace.update((name, value) for name, value in saved.items() if name not in keep)


def _leave_as_it_is(namespace: dict[Any, Any], saved: dict[Any, Any], reason: str) -> list[str]:
    """Neither what the cell made nor what it replaced may be lost. Returns what to say."""
    changed = _changed(namespace, saved)
    bound = [name for name in changed if name in namespace]
    stays = f" Still bound: {words.names(bound)}." * bool(bound)
    notes = [reason, f"So that nothing is lost, no name was put back.{stays}"]
    if earlier := {name: saved[name] for name in changed if name in saved}:
        names = chain([_EARLIER], (f"{_EARLIER}_{number}" for number in count(2)))
        namespace[name := next(filterfalse(namespace.__contains__, names))] = earlier
        notes.append(f"The earlier {words.names(earlier)} can be had from the dictionary {name}.")
    return notes


def _run(shell: Any, cell: str) -> bool:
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

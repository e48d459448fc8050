"""`%%live_arrays scope`: a workspace for one cell."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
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


def run_in_scope(notebook: Notebook, arguments: Arguments, cell: str) -> None:
    for name in arguments.keep:
        if not is_name(name):
            raise InputError(f"--keep takes names of variables, as in a,b. {quoted(name)} is none.")
    namespace, inspector = notebook.shell.user_ns, notebook.inspector()
    before = inspector.outline()

    def made_in_the_cell(look: Look) -> Snapshot:
        made = diff(before, look.outline).new
        return look.snapshot(replace(look.outline, buffers=made))

    with _names_put_back(namespace, arguments.keep):
        _run(notebook.shell, cell)
        during = inspector.ask(made_in_the_cell)
    gc.collect()
    after = inspector.ask(made_in_the_cell)

    kept: list[Buffer] = []
    escaped: list[Buffer] = []
    for buffer in after.buffers:
        (escaped if set(arguments.keep).isdisjoint(buffer.roots) else kept).append(buffer)
    freed = diff(during, after).freed
    complete = before.complete and during.complete and after.complete
    if arguments.json:
        lists = {"freed": freed, "kept": kept, "escaped": escaped}
        document = {name: [buffer.to_dict() for buffer in found] for name, found in lists.items()}
        say_json(document if complete else {**document, "complete": False})
        return
    unbound = [
        f"{name} was to be kept, but is not bound."
        for name in arguments.keep
        if name not in namespace
    ]
    said = answers.scope(freed, kept, escaped, complete)
    say("\n".join([said, *unbound, *map(printable, after.warnings)]))


@contextmanager
def _names_put_back(namespace: dict[Any, Any], keep: list[str]) -> Iterator[None]:
    saved = dict(namespace)
    try:
        yield
    finally:
        kept = {name: namespace[name] for name in keep if name in namespace}
        for name in namespace.keys() - saved.keys():
            del namespace[name]
        namespace.update((name, value) for name, value in saved.items() if name not in keep)
        namespace.update(kept)
        saved.clear()
        kept.clear()


def _run(shell: Any, cell: str) -> None:
    """The cell's value is shown but not kept, and its error is the outer cell's."""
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

"""A scope runs a cell, and afterwards puts back the names that it has bound."""

import gc
import symtable
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import chain, count, filterfalse
from operator import or_
from typing import Any
from weakref import WeakSet

from .._heap.static import MISSING
from .._hosts.ipython import earlier_values, output_names, run_within
from .._model.outcomes import Note, Noted, ScopeOutcome
from .._model.path import is_name
from .._model.records import Buffer
from .._model.snapshot import Snapshot, diff
from .._model.text import short_path
from .._scan.analysis import Analysis
from .._scan.scanner import Scanner
from .needs import Need, ThreadNames, bound_by_threads, functions_of, needs

_EARLIER = "before_scope"


class Workspace:
    """A workspace remembers what the names were bound to, until it is closed."""

    def __init__(self, shell: Any) -> None:
        self._namespace: dict[Any, Any] = shell.user_ns
        self._hidden = shell.user_ns_hidden
        self._saved = dict(self._namespace)
        # IPython has a second copy of these. One of ours would keep `free` from dropping an output.
        self._outputs = output_names(shell)
        for name in self._outputs:
            self._saved.pop(name, None)
        self._scopes = earlier_values(shell)
        self._scopes.append(self._saved)

    def close(self) -> None:
        self._scopes[:] = [values for values in self._scopes if values is not self._saved]
        self._saved.clear()

    def earlier_addresses(self) -> list[int]:
        return list(map(id, self._saved.values()))

    def changed_keys(self) -> list[Any]:
        """Every key that has been bound or deleted since it was opened."""
        now, before = self._namespace.copy(), self._earlier()
        keys = dict.fromkeys([*now, *before])
        return [key for key in keys if now.get(key, MISSING) is not before.get(key, MISSING)]

    def variables(self, keys: Iterable[Any]) -> list[str]:
        """Those that are names, without IPython's own."""
        now, names = self._namespace, filter(is_name, keys)
        return [n for n in names if not (n in now and now.get(n) is self._hidden.get(n, MISSING))]

    def bound(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if name in self._namespace]

    def slips(self, keep: Collection[str]) -> Iterator[Note]:
        """Yields a note for each name to keep that the cell seems to have spelled otherwise."""
        changed = self.variables(self.changed_keys())
        others = [name for name in self.bound(changed) if name not in keep]
        for name in keep:
            is_bound = name in self._namespace
            slip = Note("not changed" if is_bound else "not bound", subject=name)
            if name not in changed or not is_bound:
                if near := get_close_matches(name, others, 1):
                    yield Note("did you mean", subject=near[0], cause=slip)
                elif not is_bound:
                    yield slip

    def put_back(self, keys: Iterable[Any]) -> None:
        before = self._earlier()
        for key in keys:
            if key in before:
                self._namespace[key] = before[key]
            else:
                self._namespace.pop(key, None)

    def set_aside(self, names: Iterable[str]) -> dict[str, str]:
        """Binds the earlier values of `names` in a new dictionary. Returns its name, by theirs."""
        before = self._earlier()
        if not (earlier := {name: before[name] for name in names if name in before}):
            return {}
        choices = chain([_EARLIER], (f"{_EARLIER}_{number}" for number in count(2)))
        unused = next(filterfalse(self._namespace.__contains__, choices))
        self._namespace[unused] = earlier
        return dict.fromkeys(earlier, unused)

    def _earlier(self) -> dict[Any, Any]:
        hidden = self._hidden
        return self._saved | {name: hidden[name] for name in self._outputs if name in hidden}


@dataclass
class _Ending:
    """This is what becomes of the names that have changed during a scope."""

    put_back: list[Any] = field(default_factory=list)
    set_aside: list[str] = field(default_factory=list)
    """These stay, although nobody has asked to lose their earlier values."""
    needs: list[Need] = field(default_factory=list)
    of_threads: list[str] = field(default_factory=list)

    @property
    def needed(self) -> dict[str, str]:
        return {name: need.needer for need in self.needs for name in need.names}

    def notes(self) -> Iterator[Note]:
        for needer, has_escaped, names in self.needs:
            subject = short_path(needer, 40)
            yield Note("needed outside" if has_escaped else "needed", 0, names, subject)
        if self.of_threads:
            yield Note("bound by a thread", names=self.of_threads)


def run_in_scope(
    shell: Any,
    scanner: Scanner,
    cell: str,
    keep: Sequence[str],
    was_overlapped: Callable[[], bool],
    on_failure: Callable[[list[Note]], object],
) -> Noted[ScopeOutcome]:
    """Runs a cell, and puts back the names that it bound, but for those to `keep`.

    `was_overlapped` tells whether another shell has run a cell meanwhile. If we fail ourselves,
    every name stays, and `on_failure` gets the notes on that.
    """
    before, threads_before = scanner.analyze(lambda scan: (scan.outline, bound_by_threads(scan)))
    older = WeakSet(functions_of(shell.user_ns))

    def made_in_the_cell(scan: Analysis) -> Snapshot:
        made = diff(before, scan.outline).new
        return scan.snapshot(replace(scan.outline, buffers=made))

    def ending_for(scan: Analysis) -> _Ending:
        keys = workspace.changed_keys()
        changed = [name for name in workspace.variables(keys) if name not in keep]
        threads = ThreadNames(*map(or_, threads_before, bound_by_threads(scan)))
        theirs, contested = _bound_elsewhere(shell, cell, changed, threads)
        kept = [*keep, *theirs]
        bound = [name for name in workspace.bound(changed) if name not in theirs]
        found = needs(scan, kept, bound, workspace.earlier_addresses(), older)
        needed = [name for need in found for name in need.names]
        staying = {*kept, *needed}
        return _Ending([k for k in keys if k not in staying], needed + contested, found, theirs)

    ending, notes = None, list[Note]()
    with closing(Workspace(shell)) as workspace:
        try:
            succeeded = run_within(shell, cell)
            notes += workspace.slips(keep)
            if is_overlapped := was_overlapped():
                notes.append(Note("overlapped"))
            if is_overlapped or (succeeded and notes):
                during = scanner.analyze(made_in_the_cell)
            else:
                during, ending = scanner.analyze(lambda at: (made_in_the_cell(at), ending_for(at)))
        except BaseException:  # What is needed is not known.
            on_failure(_end(workspace, None)[0])
            raise
        last_notes, earlier = _end(workspace, ending)
    gc.collect()
    after = scanner.analyze(made_in_the_cell)

    is_left, ending = ending is None, ending or _Ending()
    staying = {*keep, *ending.needed, *ending.of_threads}
    kept: list[Buffer] = []
    escaped: list[Buffer] = []
    for buffer in after.buffers:
        (kept if is_left or not staying.isdisjoint(buffer.roots) else escaped).append(buffer)
    outcome = ScopeOutcome(
        diff(during, after).freed, kept, escaped, ending.needed, ending.of_threads, earlier,
        notes=(), warnings=after.warnings, has_ended=not is_left,
        complete=before.complete and during.complete and after.complete,
    )  # fmt: skip
    return Noted(outcome, notes + last_notes)


def _end(workspace: Workspace, ending: _Ending | None) -> tuple[list[Note], dict[str, str]]:
    """Returns what to say, and where earlier values are. With no `ending`, every name stays."""
    if ending is None:
        staying = workspace.variables(workspace.changed_keys())
        bound = workspace.bound(staying)
        notes = [Note("still bound" if bound else "nothing put back", names=bound)]
    else:
        workspace.put_back(ending.put_back)
        staying, notes = ending.set_aside, list(ending.notes())
    earlier = workspace.set_aside(staying)
    notes += (Note("set aside", names=earlier, subject=name) for name in set(earlier.values()))
    return notes, earlier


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

"""The names of a namespace before a scope, and what becomes of them after it."""

from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches
from itertools import chain, count, filterfalse
from typing import Any

from .._heap.static import MISSING
from .._hosts.ipython import earlier_values, output_names
from .._model.notes import Note
from .._model.path import is_name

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
        now = self._namespace
        return [
            name
            for name in filter(is_name, keys)
            if not (name in now and now.get(name) is self._hidden.get(name, MISSING))
        ]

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

"""The names of a namespace before a scope, and what becomes of them after it."""

from difflib import get_close_matches
from itertools import chain, count, filterfalse
from typing import Any

from .._heap.static import MISSING
from .._model.path import is_name
from .._views import words

_EARLIER = "before_scope"


class Workspace:
    """It holds the earlier values until `put_back` or `leave` is called."""

    def __init__(self, shell: Any, keep: list[str]) -> None:
        self._namespace: dict[Any, Any] = shell.user_ns
        self._hidden = shell.user_ns_hidden
        self._saved = dict(self._namespace)
        self._keep = keep

    def slips(self) -> list[str]:
        """A sentence for each name to keep that the cell seems to have spelled otherwise."""
        changed, found = self._changed(), []
        others = [name for name in changed if name in self._namespace and name not in self._keep]
        for name in self._keep:
            hint = "".join(f" Did you mean {near}?" for near in get_close_matches(name, others, 1))
            if name not in self._namespace:
                found.append(f"{name} was to be kept, but is not bound.{hint}")
            elif hint and name not in changed:
                found.append(f"{name} was to be kept, but the cell did not bind it.{hint}")
        return found

    def put_back(self) -> None:
        namespace, saved = self._namespace, self._saved
        for name in namespace.keys() - saved.keys() - set(self._keep):
            del namespace[name]
        namespace.update((name, value) for name, value in saved.items() if name not in self._keep)
        saved.clear()

    def leave(self) -> list[str]:
        """Lose neither what the cell made nor what it replaced. Returns what to say."""
        namespace, changed = self._namespace, self._changed()
        bound = [name for name in changed if name in namespace]
        stays = f" Still bound: {words.names(bound)}." * bool(bound)
        said = [f"So that nothing is lost, no name was put back.{stays}"]
        if earlier := {name: self._saved[name] for name in changed if name in self._saved}:
            names = chain([_EARLIER], (f"{_EARLIER}_{number}" for number in count(2)))
            namespace[free := next(filterfalse(namespace.__contains__, names))] = earlier
            said.append(
                f"The earlier {words.names(earlier)} can be had from the dictionary {free}."
            )
        self._saved.clear()
        return said

    def _changed(self) -> list[str]:
        """The names that the cell has bound or deleted, without those of IPython's history."""
        now, before = self._namespace, self._saved
        return [
            name
            for name in filter(is_name, dict.fromkeys([*now, *before]))
            if now.get(name, MISSING) is not before.get(name, MISSING)
            and not (name in now and now[name] is self._hidden.get(name, MISSING))
        ]

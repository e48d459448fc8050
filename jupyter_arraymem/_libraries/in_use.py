"""The adapters as one analysis uses them. One that fails is named, and the rest go on."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any, TypeVar

from .._model.block import Usage
from . import catalog, pandas
from .adapter import Adapter

_T = TypeVar("_T")

_CONTAINER_LIBRARIES = (pandas,)


class Libraries:
    def __init__(self) -> None:
        self.adapters = {adapter.name: adapter for adapter in catalog.in_use()}
        self.warnings = {warning: warning for warning in catalog.load_plugins()}
        for adapter in catalog.still_importing():
            warning = f"{adapter.module} is still being imported, so its arrays are not counted."
            self.warnings[adapter.name] = warning
        self._by_class: dict[int, Adapter | None] = {}

    def ask(
        self, adapter: Adapter, question: Callable[..., _T | None], *arguments: Any
    ) -> _T | None:
        """None if it fails."""
        try:
            return question(*arguments)
        except MemoryError:  # No fault of the adapter's, and it may be ours to try again.
            raise
        except Exception as error:
            self.warnings.setdefault(adapter.name, catalog.failure(adapter.name, error))
            return None

    def ask_of_each(
        self, adapter: Adapter, question: Callable[..., Iterable[_T]], *columns: list[Any]
    ) -> list[_T | None]:
        """Ask about many arrays at once. One that fails gives None, and hides no other."""
        answers = self.ask(adapter, lambda: list[_T | None](question(*columns)))
        if answers is not None:
            return answers
        if len(columns[0]) == 1:
            return [None]
        singly = (([value] for value in row) for row in zip(*columns, strict=True))
        return [answer for row in singly for answer in self.ask_of_each(adapter, question, *row)]

    def adapter_of(self, cls: type) -> Adapter | None:
        if id(cls) not in self._by_class:
            handlers = (a for a in self.adapters.values() if self.ask(a, a.handles, cls))
            self._by_class[id(cls)] = next(handlers, None)
        return self._by_class[id(cls)]

    def unhandled(self, classes: Iterable[type]) -> list[type]:
        return [cls for cls in classes if self.adapter_of(cls) is None]

    def steps(self, parent: Any) -> Iterator[tuple[str, object]]:
        if (adapter := self.adapter_of(type(parent))) is not None:
            yield from adapter.hidden_edges(parent)
        for library in _CONTAINER_LIBRARIES:
            yield from library.container_steps(parent)

    def devices(self) -> list[str]:
        started = (self.ask(a, lambda a: list(a.devices()), a) for a in self.adapters.values())
        return list(chain.from_iterable(filter(None, started)))

    def pools(self, device: str) -> dict[str, Usage]:
        """By library, the pools on `device` that keep what their arrays give back."""
        pooling = (adapter for adapter in self.adapters.values() if adapter._pool_note)
        found = {a.name: (self.ask(a, a.usage) or {}).get(device) for a in pooling}
        return {name: usage for name, usage in found.items() if usage and usage.reserved}

    def usage(self) -> dict[str, Usage]:
        """Each library has an allocator of its own, and several may share a device."""
        total: dict[str, Usage] = {}
        for adapter in self.adapters.values():
            for device, usage in (self.ask(adapter, adapter.usage) or {}).items():
                other = total.get(device, Usage(0))
                total[device] = Usage(
                    usage.in_use + other.in_use,
                    max(usage.limit or 0, other.limit or 0) or None,
                    (usage.reserved or 0) + (other.reserved or 0) or None,
                )
        return total

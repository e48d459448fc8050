"""The adapters as one analysis uses them. One that fails is named, and the rest go on."""

from collections.abc import Callable, Iterable, Iterator
from collections.abc import Container as Addresses
from contextlib import suppress
from itertools import chain
from typing import Any, TypeVar

from .._heap.deadline import Deadline
from .._heap.steps import Public
from .._model.account import Program
from .._model.block import Usage
from . import catalog, containers, opaque
from .adapter import Adapter
from .containers.base import Container
from .edits import Call, Lighter, Slot

_T = TypeVar("_T")


def _if_known(read: Callable[[], Iterable[_T]]) -> list[_T]:
    """Empty for a container that is half built, or of a version that we do not know."""
    with suppress(AttributeError, TypeError, LookupError):
        return list(read())
    return []


class Libraries:
    def __init__(self) -> None:
        self.adapters = {adapter.name: adapter for adapter in catalog.in_use()}
        self.warnings = {warning: warning for warning in catalog.load_plugins()}
        for adapter in catalog.still_importing():
            warning = f"{adapter.module} is still being imported, so its arrays are not counted."
            self.warnings[adapter.name] = warning
        self._by_class: dict[int, Adapter | None] = {}
        self._containers: dict[int, tuple[type, Container]] = {}
        self._by_hook: dict[str, list[Adapter]] = {}
        self._packages = {adapter.module for adapter in self.adapters.values()}

    def ask(
        self, adapter: Adapter, question: Callable[..., _T | None], *arguments: Any
    ) -> _T | None:
        """None if it fails."""
        try:
            return question(*arguments)
        except (MemoryError, TimeoutError):  # No fault of the adapter's: it is ours to try again.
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
        yield from self.container_of(type(parent)).steps(parent)

    def container_of(self, cls: type) -> Container:
        if id(cls) not in self._containers:
            self._containers[id(cls)] = cls, containers.container_of(cls)
        return self._containers[id(cls)][1]

    def public_steps(self, parent: Any) -> list[Public]:
        return _if_known(lambda: self.container_of(type(parent)).public_steps(parent))

    def typed_steps(self, parent: Any) -> Iterator[tuple[str, object]]:
        """All that a target may have."""
        yield from ((step, child) for step, child, _ in self.public_steps(parent))
        yield from self.container_of(type(parent)).aliases(parent)
        yield from self.steps(parent)

    def lighter(self, value: Any) -> list[Lighter]:
        if (adapter := self.adapter_of(type(value))) is not None:
            return self.ask(adapter, lambda: list(adapter._lighter(value))) or []
        return _if_known(lambda: self.container_of(type(value)).lighter(value))

    def slots(self, parent: Any, wanted: Addresses[int]) -> list[Slot]:
        return _if_known(lambda: self.container_of(type(parent)).slots(parent, wanted))

    def calls(self, value: Any) -> list[Call]:
        return _if_known(lambda: self.container_of(type(value)).calls(value, self.steps))

    def hider_of(self, cls: type) -> Adapter | None:
        """The library whose buffers an object of this class may hold out of sight."""
        return next((a for a in self._having("_hides") if self.ask(a, a._hides, cls)), None)

    def is_opaque(self, cls: type) -> bool:
        return self.hider_of(cls) is not None or opaque.is_opaque(cls, self._packages)

    def is_weak_cache(self, cls: type) -> bool:
        return any(self.ask(a, a._is_weak_cache, cls) for a in self._having("_is_weak_cache"))

    def programs(self, deadline: Deadline) -> tuple[Program, ...]:
        found = (self.ask(a, a._programs, deadline) or () for a in self.adapters.values())
        programs = chain.from_iterable(found)
        return tuple(sorted(programs, key=lambda p: (-(p.scratch or 0), -p.count, p.name)))

    def is_compiled_function(self, cls: type) -> bool:
        handlers = self._having("_is_compiled_function")
        return any(self.ask(a, a._is_compiled_function, cls) for a in handlers)

    def compilers(self) -> set[str]:
        """The names of those that compile functions."""
        return {adapter.name for adapter in self._having("_is_compiled_function")}

    def compilations(self, function: object) -> Iterator[tuple[str, int]]:
        found = (self.ask(a, a._compilations, function) for a in self._having("_compilations"))
        return filter(None, found)

    def kind_of(self, cls: type) -> str:
        hider = self.hider_of(cls)
        return opaque.kind_of(cls, hider.module if hider else None)

    def allocated(self) -> dict[str, int]:
        """By library, where its allocator counts the host bytes in use."""
        found = {name: self.ask(a, a._allocated) for name, a in self.adapters.items()}
        return {name: nbytes for name, nbytes in found.items() if nbytes is not None}

    def spare(self) -> int:
        return sum(self.ask(a, a._spare) or 0 for a in self.adapters.values())

    def _having(self, hook: str) -> list[Adapter]:
        """Those that define a hook which is asked about every class."""
        if hook not in self._by_hook:
            default, adapters = getattr(Adapter, hook), self.adapters.values()
            self._by_hook[hook] = [a for a in adapters if getattr(type(a), hook) is not default]
        return self._by_hook[hook]

    def devices(self) -> list[str]:
        started = (self.ask(a, lambda a: list(a.devices()), a) for a in self.adapters.values())
        return list(chain.from_iterable(filter(None, started)))

    def pools(self, device: str) -> dict[str, Usage]:
        """By library, the pools on `device` that keep what their arrays give back."""
        return {
            name: usage
            for name, usage in self.usage_on(device).items()
            if self.adapters[name]._pool_note
            and (usage.reserved or self.adapters[name]._pool_is_unmeasured)
        }

    def usage_on(self, device: str) -> dict[str, Usage]:
        found = {a.name: (self.ask(a, a.usage) or {}).get(device) for a in self.adapters.values()}
        return {name: usage for name, usage in found.items() if usage}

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

"""This module asks the adapters for one scan. One that fails is named, and the rest go on."""

from collections.abc import Callable, Iterable, Iterator
from collections.abc import Container as Addresses
from itertools import chain
from typing import Any, TypeVar

from .._heap import static
from .._heap.steps import PublicStep
from .._model.basics import grouped, lazy
from .._model.block import Usage, total_usage
from .._model.errors import log_failure
from . import catalog, opaque
from .adapter import Adapter, Allocator, Autograd, Hook, Remedies, defines, method_of
from .container import ORDINARY, Container, Table
from .edits import Call, Rewrite, Slot
from .fields import Field
from .handles import Handle
from .internal_parts import BlindSpots, Compiler, DeviceAllocator, Remote

_T = TypeVar("_T")


class Libraries:
    """These are the libraries that are imported, as one scan uses them."""

    def __init__(self) -> None:
        self.adapters = {adapter.name: adapter for adapter in catalog.in_use()}
        self.warnings = {warning: warning for warning in catalog.load_plugins()}
        for adapter in catalog.still_importing():
            warning = f"{adapter.module} is still being imported, so its arrays are not counted."
            self.warnings[adapter.name] = warning
        self._by_class: dict[int, Adapter | None] = {}
        self._containers: dict[int, tuple[type, Container]] = {}
        self._by_hook: dict[object, list[Adapter]] = {}
        self.has_asked_a_cluster = False

    def ask_the_clusters(self, seconds: float) -> None:
        """Must come before any class is looked up, since an answer makes futures into arrays."""
        self.has_asked_a_cluster = bool(self.having(Remote.ask_the_cluster))
        self.warnings |= {text: text for text in self.all_of(Remote.ask_the_cluster, seconds)}

    def attempt(self, adapter: Adapter, job: Callable[..., _T], *arguments: Any) -> _T | None:
        """Runs a job that uses an adapter. If it fails, that is a warning, and gives None."""
        try:
            return job(*arguments)
        except (MemoryError, TimeoutError):  # No fault of the adapter's: it is ours to try again.
            raise
        except Exception as error:
            self.warnings.setdefault(adapter.name, catalog.failure(adapter.name, error))
            return None

    def ask(self, adapter: Adapter, hook: Hook[..., _T | None], *arguments: Any) -> _T | None:
        """Returns an adapter's answer to a hook, or None if it fails."""
        return self.attempt(adapter, method_of(adapter, hook), *arguments)

    def collect(self, adapter: Adapter, hook: Hook[..., Iterable[_T]], *arguments: Any) -> list[_T]:
        """Returns all that an adapter's hook yields, or nothing if it fails."""
        return self.attempt(adapter, lambda: list(method_of(adapter, hook)(*arguments))) or []

    def ask_of_each(
        self, adapter: Adapter, question: Callable[..., Iterable[_T]], *columns: list[Any]
    ) -> list[_T | None]:
        """Asks about many arrays at once. One that fails gives None, and hides no other."""
        answers = self.attempt(adapter, lambda: list[_T | None](question(*columns)))
        if answers is not None:
            return answers
        if len(columns[0]) == 1:
            return [None]
        singly = (([value] for value in row) for row in zip(*columns, strict=True))
        return [answer for row in singly for answer in self.ask_of_each(adapter, question, *row)]

    def having(self, hook: Hook[..., object]) -> list[Adapter]:
        """Returns the adapters that define a hook."""
        if hook not in self._by_hook:
            self._by_hook[hook] = [a for a in self.adapters.values() if defines(a, hook)]
        return self._by_hook[hook]

    def each(self, hook: Hook[..., _T | None], *arguments: Any) -> dict[str, _T]:
        """Returns the answers of all adapters to a hook, by library, without None and False."""
        answers = ((a.name, self.ask(a, hook, *arguments)) for a in self.having(hook))
        return {name: each for name, each in answers if each is not None and each is not False}

    def all_of(self, hook: Hook[..., Iterable[_T]], *arguments: Any) -> list[_T]:
        """Returns all that the adapters yield for a hook."""
        return [each for a in self.having(hook) for each in self.collect(a, hook, *arguments)]

    def adapter_of(self, cls: type) -> Adapter | None:
        if id(cls) not in self._by_class:
            handlers = (a for a in self.having(Adapter.handles) if self.attempt(a, a.handles, cls))
            self._by_class[id(cls)] = next(handlers, None)
        return self._by_class[id(cls)]

    def unhandled(self, classes: Iterable[type]) -> list[type]:
        return [cls for cls in classes if self.adapter_of(cls) is None]

    def container_of(self, cls: type) -> Container:
        """Returns the container of its nearest known base, or else that of a base's package."""
        if id(cls) not in self._containers:
            bases = [(module.partition(".")[0], name) for module, name in static.base_names(cls)]
            names = chain(map(".".join, bases), (package for package, _ in bases))
            known = filter(None, map(self._known_containers.get, names))
            self._containers[id(cls)] = cls, next(known, ORDINARY)
        return self._containers[id(cls)][1]

    def steps(self, parent: Any) -> Iterator[tuple[str, object]]:
        if (adapter := self.adapter_of(type(parent))) is not None:
            yield from adapter.hidden_edges(parent)
        yield from self.container_of(type(parent)).steps(parent)

    def public_steps(self, parent: Any) -> list[PublicStep]:
        return _if_known(self.container_of(type(parent)).public_steps, parent)

    def typed_steps(self, parent: Any) -> Iterator[tuple[str, object]]:
        """Yields all the steps that a target may have."""
        yield from ((step, child) for step, child, _ in self.public_steps(parent))
        yield from _if_known(self.container_of(type(parent)).aliases, parent)
        yield from self.steps(parent)

    def rewrites(self, value: Any) -> list[Rewrite]:
        if (adapter := self.adapter_of(type(value))) is not None:
            return self.collect(adapter, Remedies.rewrites, value)
        return _if_known(self.container_of(type(value)).rewrites, value)

    def fields(self, value: Any) -> list[Field]:
        """Returns a table's columns, and nothing for any other object."""
        container = self.container_of(type(value))
        return _if_known(container.fields, value) if isinstance(container, Table) else []

    def slots(self, parent: Any, wanted: Addresses[int]) -> list[Slot]:
        return _if_known(self.container_of(type(parent)).slots, parent, wanted)

    def calls(self, value: Any) -> list[Call]:
        return _if_known(self.container_of(type(value)).calls, value, self.steps)

    def is_autograd_node(self, cls: type) -> bool:
        adapter = self.adapter_of(cls)
        return bool(adapter and self.ask(adapter, Autograd.is_autograd_node, cls))

    def is_compiled_function(self, cls: type) -> bool:
        return bool(self.each(Compiler.is_compiled_function, cls))

    def hider_of(self, cls: type) -> Adapter | None:
        """Returns the library whose buffers an object of this class may hold out of sight."""
        return next(map(self.adapters.get, self.each(BlindSpots.is_opaque, cls)), None)

    def is_opaque(self, cls: type) -> bool:
        """Tells whether objects of this class may hold memory that nothing shows."""
        is_compiled = opaque.is_opaque(cls, (adapter.module for adapter in self.adapters.values()))
        container = self.container_of(cls)
        is_unknown = is_compiled and not container.is_transparent
        return is_unknown or isinstance(container, Handle) or self.hider_of(cls) is not None

    def kind_of(self, cls: type) -> str:
        """Returns a class's package and name, as in `duckdb.DuckDBPyConnection`."""
        hider = self.hider_of(cls)
        package = hider.module if hider else static.module_name(cls).partition(".")[0].lstrip("_")
        prefix = "" if package in ("", "builtins", "main__") else f"{package}."
        return static.label(prefix + static.qualified_name(cls))

    def pools(self, device: str) -> dict[str, Usage]:
        """Returns the pools on `device` that keep what their arrays give back, by library."""
        keeping, hidden = self.each(Allocator.pool_note), self.each(DeviceAllocator.hides_its_pool)
        found = self.usage_on(device).items()
        return {n: usage for n, usage in found if n in keeping and (usage.reserved or n in hidden)}

    def usage_on(self, device: str) -> dict[str, Usage]:
        return {n: own[device] for n, own in self.each(Allocator.usage).items() if device in own}

    def usage(self) -> dict[str, Usage]:
        """Returns the sum for each device, which several libraries' allocators may share."""
        by_device = grouped(
            pair for own in self.each(Allocator.usage).values() for pair in own.items()
        )
        return {device: total_usage(each) for device, each in by_device.items()}

    @lazy
    def _known_containers(self) -> dict[str, Container]:
        return catalog.containers()


def _if_known(read: Callable[..., Iterable[_T]], *arguments: Any) -> list[_T]:
    """Returns nothing for a container that is half built, or of a version that we do not know."""
    try:
        return list(read(*arguments))
    except (MemoryError, TimeoutError):
        raise
    except Exception:
        log_failure("Reading a container")
        return []

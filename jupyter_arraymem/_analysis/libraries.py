"""One analysis's view of the array libraries."""

from collections.abc import Callable, Iterable
from itertools import chain, compress
from operator import not_
from typing import Any, TypeVar, cast

from .._heap import cycles
from .._heap.deadline import Deadline, OutOfTimeError
from .._heap.graph import Graph
from .._libraries import catalog
from .._libraries.adapter import HOST, Adapter, Usage
from .._model.snapshot import Snapshot
from .blocks import Block, Claim
from .ledger import Ledger
from .listed import ListedArrays

_T = TypeVar("_T")


class Libraries:
    """The adapters in use, for one analysis. A failing one is named, and the rest go on."""

    def __init__(self, ledger: Ledger, deadline: Deadline) -> None:
        self.ledger = ledger
        self.adapters = {adapter.name: adapter for adapter in catalog.in_use()}
        self.warnings = {warning: warning for warning in catalog.load_plugins()}
        self.graph = Graph(self._kind_of, deadline, (Block, Claim))
        self.cell: int | None = None
        """The cell to which arrays that a walk meets for the first time are put down."""
        self.saw_hidden_containers = False
        self.wrappers: dict[int, object] = {}
        """Wrappers that die as soon as they are let go. Kept, so that their ids stay theirs."""
        self.examined: dict[int, list[Claim]] = {}
        """The claims of each unlisted array met so far, by its id."""
        self._kinds = {name: Kind(self, adapter) for name, adapter in self.adapters.items()}
        ledger.met.begin()

    def close(self) -> None:
        """Undo the cycles among our own objects, so that they need no collection."""
        self.wrappers.clear()
        vars(self).clear()

    def take_census(self, cell: int | None) -> None:
        for adapter in self.adapters.values():
            if self.ask(adapter, lambda a: self._refresh(a, cell), None) is None:
                self.ledger.listed.pop(adapter.name, None)

    def unlisted(self) -> list[Adapter]:
        return [a for a in self.adapters.values() if a.name not in self.ledger.listed]

    def unexamined(self, arrays: list[Any]) -> list[Any]:
        return list(compress(arrays, map(not_, map(self.examined.__contains__, map(id, arrays)))))

    def unmet_population(self, adapter: Adapter) -> int | None:
        population = self.ask(adapter, lambda a: a.population(), None)
        return None if population is None else population - self._kinds[adapter.name].examined

    def is_sought(self, cls: type) -> bool:
        """Whether a pass over the heap should pick out the instances of `cls`."""
        kind = self.graph.kind(cls)
        return type(kind) is Kind and not self.ask(kind.adapter, lambda a: a.is_part(cls), False)

    def device_names(self, snapshot: Snapshot) -> list[str]:
        started = (self.ask(a, lambda a: list(a.devices()), []) for a in self.adapters.values())
        return [*(device.name for device in snapshot.devices), *chain.from_iterable(started), HOST]

    def usage(self) -> dict[str, Usage]:
        return add_usage(self.ask(a, lambda a: a.usage(), {}) for a in self.adapters.values())

    def ask(self, adapter: Adapter, question: Callable[[Adapter], _T], otherwise: Any) -> _T:
        try:
            return question(adapter)
        except OutOfTimeError:
            raise
        except Exception as error:
            self.warnings.setdefault(adapter.name, catalog.failure(adapter.name, error))
            return cast(_T, otherwise)

    def _refresh(self, adapter: Adapter, cell: int | None) -> ListedArrays | None:
        if (arrays := adapter.census()) is None:
            return None
        listed = self.ledger.listed.get(adapter.name)
        if listed is None:
            listed = self.ledger.listed[adapter.name] = ListedArrays(adapter)
        self.ledger.changes += listed.refresh(arrays, cell, self.graph.deadline)
        return listed

    def _kind_of(self, cls: type) -> "Kind | None":
        for name, adapter in self.adapters.items():
            if self.ask(adapter, lambda a: a.handles(cls), False):
                return self._kinds[name]
        return None


def add_usage(reports: Iterable[dict[str, Usage]]) -> dict[str, Usage]:
    """Each library has an allocator of its own, and several may share a device."""
    total: dict[str, Usage] = {}
    for device, usage in chain.from_iterable(report.items() for report in reports):
        other = total.get(device, Usage(0))
        total[device] = Usage(
            usage.in_use + other.in_use,
            max(usage.limit or 0, other.limit or 0) or None,
            (usage.reserved or 0) + (other.reserved or 0) or None,
        )
    return total


class Kind:
    """An adapter as the heap walk sees it."""

    def __init__(self, libraries: Libraries, adapter: Adapter) -> None:
        self._libraries = libraries
        self.adapter = adapter
        self.examined = 0
        self.counts_natively = adapter.counts_natively

    def claims(self, arrays: list[Any]) -> list[Claim]:
        if (listed := self._listed) is not None:
            return listed.claims_of(arrays)
        examined = self._libraries.examined
        if new := self._libraries.unexamined(arrays):
            self.examined += len(new)
            examined.update(zip(map(id, new), self._examine(new), strict=True))
        return list(chain.from_iterable(map(examined.__getitem__, map(id, arrays))))

    def hidden_referents(self, arrays: list[Any]) -> list[object]:
        libraries = self._libraries
        children = libraries.ask(self.adapter, lambda a: a.hidden_referents(arrays), [])
        if self._listed is not None:
            return children + self._cached_inside(arrays)
        children = libraries.graph.without_atoms(children)
        if self.counts_natively:
            libraries.wrappers.update((id(c), c) for c in children if self._is_uncountable(c))
        if children and not libraries.saw_hidden_containers:
            libraries.saw_hidden_containers = True  # Until shown otherwise: the check calls us.
            libraries.saw_hidden_containers = cycles.may_close_a_cycle(libraries.graph, children)
        return children

    def natively_held(self, arrays: list[Any]) -> Iterable[Any]:
        return self._libraries.ask(self.adapter, lambda a: list(a.natively_held(arrays)), arrays)

    def hidden_edges(self, array: Any) -> list[tuple[str, object]]:
        edges = self._libraries.ask(self.adapter, lambda a: list(a.hidden_edges(array)), [])
        return edges + [(".<cached array>", child) for child in self._cached_inside([array])]

    def references(self, array: Any, python_references: int) -> int:
        total = self._references(array, python_references)
        return python_references - self.has_uncounted_owners(array) if total is None else total

    def has_uncounted_owners(self, value: Any) -> bool:
        return id(value) in self._libraries.wrappers

    def _references(self, array: Any, python_references: int) -> int | None:
        # If the adapter fails, a count that can never add up keeps us from promising anything.
        return self._libraries.ask(
            self.adapter, lambda a: a.references(array, python_references), 1 << 60
        )

    @property
    def _listed(self) -> ListedArrays | None:
        return self._libraries.ledger.listed.get(self.adapter.name)

    def _examine(self, arrays: list[Any]) -> list[list[Claim]]:
        libraries, name, cell = self._libraries, self.adapter.name, self._libraries.cell
        claim = libraries.ledger.met.claim

        def examine(adapter: Adapter) -> list[list[Claim]]:
            each = adapter.allocations_of(arrays)
            return [[claim(name, found, cell) for found in allocations] for allocations in each]

        claims = libraries.ask(self.adapter, examine, None)
        if claims is None and len(arrays) > 1:  # One bad array must not hide the others.
            return [self._examine([array])[0] for array in arrays]
        return claims or [[] for _ in arrays]

    def _is_uncountable(self, child: object) -> bool:
        return (
            self._libraries.graph.kind(type(child)) is self and self._references(child, 0) is None
        )

    def _cached_inside(self, arrays: list[Any]) -> list[object]:
        listed = self._listed
        if listed is None or not listed.kept:
            return []
        parents = listed.kept.keys() & listed.claims_of(arrays)
        children = (claim.ref() for parent in parents for claim in listed.kept[parent])
        return [child for child in children if child is not None]

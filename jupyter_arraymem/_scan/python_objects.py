"""Roots also hold plain Python objects, and objects that cannot be measured."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import compress
from typing import Any

from .._analysis import retained_size
from .._analysis.objects import Objects
from .._analysis.retainer_sets import RetainerSet, holder_of
from .._libraries.adapter import defines
from .._libraries.in_use import Libraries
from .._libraries.internal_parts import BlindSpots, Compiler
from .._model.lazy import lazy
from .._model.notes import Note, said
from .._model.records import Buffer, Root, RootGroup, Unmeasured
from .._model.sizes import LARGE, NOTABLE
from .captured_heap import CapturedHeap

_MOST_GROUPS = 20


class PythonObjectSizes:
    """This tells what the roots of one scan hold besides buffers."""

    def __init__(
        self, heap: CapturedHeap, objects: Objects, libraries: Libraries, names: Mapping[int, str]
    ) -> None:
        self._heap, self._libraries, self._names = heap, libraries, names
        self.objects = objects
        self.total = None if heap.weigh else heap.holdings.graph.total_size()
        """The bytes of all Python objects, if the libraries' were weighed too."""
        self.by_name = objects.by_name(names)

    def roots_besides(self, known: Iterable[Root]) -> list[Root]:
        """Those that are worth naming for their Python objects alone, largest first."""
        large = Counter({name: n for name, n in self.by_name.items() if n >= NOTABLE})
        for root in known if large else ():
            large.pop(root.name, None)
        holders = {name: holder_of(root) for root, name in self._names.items() if name in large}
        return [Root(name, holders[name], 0, 0, size) for name, size in large.most_common()]

    def groups(self, buffers: Mapping[RetainerSet, int]) -> tuple[RootGroup, ...]:
        frees, python = Counter[tuple[int, ...]](), Counter[tuple[int, ...]]()
        for held_by, size in buffers.items():
            if len(held_by.roots) > 1 and len(held_by.variables) > 1 and not held_by.external_roots:
                frees[held_by.variables] += size
        for held_by, size in self.objects.sizes.items():
            if len(held_by.roots) > 1 and len(self._named(roots := held_by.deciding)) > 1:
                python[roots] += size
        return tuple(
            RootGroup(self._named(roots), holder_of(roots[0]), frees[roots], python[roots])
            for roots, size in (frees + python).most_common(_MOST_GROUPS)
            if size >= NOTABLE
        )

    def unmeasured(self) -> tuple[Unmeasured, ...]:
        return tuple(
            dict.fromkeys(
                Unmeasured(self._names[root], held_by.holder, self._libraries.kind_of(cls))
                for cls, retainer_sets in self._opaque_retainers
                for held_by in retainer_sets
                for root in held_by.deciding
            )
        )

    def warnings(self, buffers: Collection[Buffer]) -> Iterator[Note]:
        """Yields where a figure may be too low, or a promise too high."""
        if (unowned := self._heap.holdings.graph.sizes[0]) >= LARGE:
            yield Note("unowned objects", unowned)
        for cls, retainer_sets in self._opaque_retainers:
            hider = self._libraries.hider_of(cls)
            if not (hider and defines(hider, BlindSpots.misses_opaque_holders)):
                continue
            if any(buffer.library == hider.name for buffer in buffers):
                roots = self._named(
                    sorted({r for held_by in retainer_sets for r in held_by.deciding})
                )
                yield Note(
                    "may keep buffers", 0, roots, hider.name, said(self._libraries.kind_of(cls))
                )

    def compiled_functions(self, is_wanted: Callable[[int], object]) -> Counter[str]:
        """By name, the most programs that the notebook's functions at the wanted nodes have."""
        most = Counter[str]()
        for functions, nodes in self._instances(self._libraries.is_compiled_function):
            for function in compress(functions, map(is_wanted, nodes)):
                most.update(dict(self._libraries.each(Compiler.compilations, function).values()))
        return most

    def has_programs_that_die(self, dropped: set[int]) -> bool:
        dies = lambda node: retained_size.dying(dropped, self.objects.retainers_of([node]))  # noqa: E731
        return self.compiled_functions(dies).total() > 0

    def kinds_among(self, is_wanted: Callable[[int], object]) -> tuple[str, ...]:
        """The classes that cannot be measured, among the notebook's nodes that `is_wanted`."""
        found = (cls for cls, nodes in self._opaque if any(map(is_wanted, nodes)))
        return tuple(dict.fromkeys(map(self._libraries.kind_of, found)))

    def _instances(
        self, is_wanted: Callable[[type], bool]
    ) -> Iterator[tuple[list[Any], list[int]]]:
        """For each wanted class, the instances that the notebook alone holds, and their nodes."""
        for group in self._classes:
            if is_wanted(type(group[0])):
                nodes = self._heap.find(map(id, group))
                if any(are_own := list(map(self.objects.has, nodes))):
                    yield list(compress(group, are_own)), list(compress(nodes, are_own))

    @lazy
    def _classes(self) -> list[list[Any]]:
        return self._heap.others_among(self.objects.has)

    @lazy
    def _opaque(self) -> list[tuple[type, list[int]]]:
        return [(type(own[0]), nodes) for own, nodes in self._instances(self._libraries.is_opaque)]

    @lazy
    def _opaque_retainers(self) -> list[tuple[type, list[RetainerSet]]]:
        return [(cls, self.objects.retainers_of(nodes)) for cls, nodes in self._opaque]

    def _named(self, roots: Iterable[int]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(self._names.__getitem__, roots)))

"""Roots also hold plain Python objects, and objects that cannot be measured."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from itertools import chain, compress
from typing import Any

from .._analysis.retained_size import Objects
from .._analysis.retainer_sets import holder_of
from .._libraries import handles, opaque
from .._libraries.adapter import defines
from .._libraries.internal_parts import BlindSpots, Compiler
from .._model.basics import grouped, lazy, summed
from .._model.breakdown import CompiledProgram
from .._model.outcomes import Note, said
from .._model.records import Buffer, Root, RootGroup, Unmeasured
from .._model.sizes import LARGE, NOTABLE
from .._model.text import free_command
from .mapped_files import MappedFiles
from .scan import Scan

_MOST_GROUPS = 20
_MOST_OF_ONE_NAME = 10


class PythonObjectSizes:
    """This tells what the roots of one scan hold besides buffers."""

    def __init__(self, scan: Scan, objects: Objects) -> None:
        self._scan, self._heap, self._libraries = scan, scan.heap, scan.libraries
        self.objects = objects
        self.total = None if scan.heap.weigh else scan.heap.holdings.graph.total_size()
        """The bytes of all Python objects, if the libraries' were weighed too."""
        self.by_name = objects.by_name(scan.names)
        self.files = MappedFiles(scan, objects)
        self.mapped = self.files.by_root()

    def roots_besides(self, known: Iterable[Root]) -> list[Root]:
        """Those that are worth naming for their objects or mapped files alone, largest first."""
        sizes = (self.mapped | self.by_name).items()
        large = Counter({name: self.by_name[name] for name, n in sizes if n >= NOTABLE})
        for root in known:
            large.pop(root.name, None)
        holders = {name: holder_of(r) for r, name in self._scan.names.items() if name in large}
        return [Root(n, holders[n], 0, 0, size, self.mapped[n]) for n, size in large.most_common()]

    def groups(self) -> tuple[RootGroup, ...]:
        scan, sizes = self._scan, self._scan.sizes.items()
        frees = summed(
            (k.variables, n) for k, n in sizes if k.variables[1:] and not k.external_roots
        )
        shared = ((k.deciding, n) for k, n in self.objects.sizes.items() if len(k.roots) > 1)
        python = summed((roots, n) for roots, n in shared if len(scan.names_of(roots)) > 1)
        return tuple(
            RootGroup(self._scan.names_of(roots), holder_of(roots[0]), frees[roots], python[roots])
            for roots, size in (frees + python).most_common(_MOST_GROUPS)
            if size >= NOTABLE
        )

    def unmeasured(self) -> tuple[Unmeasured, ...]:
        scan, found = self._scan, dict[tuple[int, str], Unmeasured]()
        for cls, nodes in self._opaque:
            kind, container = self._libraries.kind_of(cls), self._libraries.container_of(cls)
            for held_by, node in self.objects.one_for_each_set(nodes).items():
                for root in (root for root in held_by.deciding if (root, kind) not in found):
                    each = Unmeasured(scan.names[root], held_by.holder, kind)
                    if isinstance(container, handles.Handle):
                        each = replace(each, release=self._release(root, node, container.closing))
                    found[root, kind] = each
        of_modules = (
            replace(each, release=scan.formatter.module_name(each.root) + (each.release or ""))
            for each in handles.of_modules()
        )
        return (*dict.fromkeys(found.values()), *of_modules)

    def _release(self, root: int, node: int, closing: str) -> str | None:
        """Returns the code that closes an object, or else that drops its root."""
        scan, name = self._scan, self._scan.names[root]
        if holder_of(root) != "user":
            return free_command([name])
        path = scan.formatter.paths_to([node], [root]).get(node, "") if closing else ""
        if path and "._" not in path:
            return path + closing
        return f"del {name}" if scan.source(root) else None

    def warnings(self, buffers: Collection[Buffer]) -> Iterator[Note]:
        """Yields where a figure may be too low, or a promise too high."""
        if (unowned := self._heap.holdings.graph.sizes[0]) >= LARGE:
            yield Note("unowned objects", unowned)
        for cls, nodes in self._opaque:
            hider = self._libraries.hider_of(cls)
            if not (hider and defines(hider, BlindSpots.misses_opaque_holders)):
                continue
            if any(buffer.library == hider.name for buffer in buffers):
                retainer_sets = self.objects.retainers_of(nodes)
                roots = self._scan.names_of(r for each in retainer_sets for r in each.deciding)
                kind = said(self._libraries.kind_of(cls))
                yield Note("may keep buffers", 0, roots, hider.name, kind)

    def compiled_functions(self, is_wanted: Callable[[int], object]) -> Counter[str]:
        """By name, the most programs that the notebook's functions at the wanted nodes have."""
        most = Counter[str]()
        for functions, nodes in self._instances(self._libraries.is_compiled_function):
            for function in compress(functions, map(is_wanted, nodes)):
                most.update(dict(self._libraries.each(Compiler.compilations, function).values()))
        return most

    def largest_programs(
        self, is_wanted: Callable[[int], object], names: Collection[str]
    ) -> dict[str, CompiledProgram]:
        """For each of `names`, the program with the highest peak that those functions have."""
        found: dict[str, list[CompiledProgram]] = {name: [] for name in names}
        for functions, nodes in self._instances(self._libraries.is_compiled_function):
            for function in compress(functions, map(is_wanted, nodes)):
                for name, _ in self._libraries.each(Compiler.compilations, function).values():
                    if name in found and len(found[name]) < _MOST_OF_ONE_NAME:
                        found[name] += self._libraries.each(
                            Compiler.largest_program, function
                        ).values()
        return {name: max(own, key=lambda p: p.peak.nbytes) for name, own in found.items() if own}

    def kinds_among(self, is_wanted: Callable[[int], object]) -> tuple[str, ...]:
        """The classes that cannot be measured, among the notebook's nodes that `is_wanted`."""
        found = (cls for cls, nodes in self._opaque if any(map(is_wanted, nodes)))
        return tuple(dict.fromkeys(map(self._libraries.kind_of, found)))

    def instances(self, is_wanted: Callable[[type], bool]) -> dict[int, Any]:
        """Returns the objects of the wanted classes that the notebook alone holds, by node."""
        groups = self._instances(is_wanted)
        return {n: value for own, nodes in groups for n, value in zip(nodes, own, strict=True)}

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
        """A bare pointer says nothing, so it goes by the class of the object that has it."""
        found: list[tuple[type, list[int]]] = []
        for own, nodes in self._instances(self._libraries.is_opaque):
            if not opaque.is_a_pointer(cls := type(own[0])):
                found.append((cls, nodes))
                continue
            for node in self._scan.deadline.each(nodes):
                owner, kind = self._owner_of(node) or (node, cls)
                found.append((kind, [owner]))
        by_class = grouped((id(cls), (cls, nodes)) for cls, nodes in found).values()
        return [(each[0][0], [n for _, nodes in each for n in nodes]) for each in by_class]

    def _owner_of(self, node: int) -> tuple[int, type] | None:
        """Returns the object whose attribute a node is, with its class."""
        retainers, class_of = (
            self._scan.verdicts.routes.retainers,
            self._scan.formatter.weights.class_of,
        )
        near = [*retainers(node), *chain.from_iterable(map(retainers, retainers(node)))]
        return next(((each, cls) for each in near if (cls := class_of(each))), None)

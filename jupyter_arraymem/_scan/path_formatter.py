"""This module picks the routes that a person would take, and spells them as paths."""

import functools
import sys
import types
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress
from operator import eq
from types import ModuleType
from typing import Any

from .._analysis.retainer_sets import GARBAGE, NATIVE, UNKNOWN, holder_of, serial_of
from .._analysis.routes import Routes, RouteTree
from .._heap import paths, static
from .._heap.deadline import Deadline
from .._heap.paths import Effort, Spelling, Start
from .._hosts.host import TRACEBACK, Host
from .._libraries.in_use import Libraries
from .._model.basics import lazy
from .._model.block import Block
from .._model.path import Path, RetainerPaths, is_name
from .._model.text import printable
from .captured_heap import CapturedHeap, Modules

_CODE_COST = 4
_GRAPH_COST = 1000
_WITH_NO_PLAIN_STEP = (
    *(types.FunctionType, types.MethodType, types.BuiltinFunctionType, functools.partial),
    *(set, frozenset, type),
)
_MOST_INSTANCES = 2000
"""Reading the attributes of more objects of one class would take longer than the report."""
UNSEEN_ROOTS = {NATIVE: "<native>", GARBAGE: "<garbage>"}
_SOME_LIBRARY = "<library>"
_IN_FULL = Effort()


class EdgeWeights:
    """This tells a search what each object costs: more for code, private names and graphs."""

    def __init__(self, heap: CapturedHeap, libraries: Libraries) -> None:
        self._heap, self._graph, self._libraries = heap, heap.holdings.graph, libraries
        self._costs = dict.fromkeys(map(id, _WITH_NO_PLAIN_STEP), _CODE_COST)
        self._instances: dict[int, dict[int, Any]] = {}
        self._private: dict[int, Container[int]] = {}

    def cost(self, node: int) -> int:
        if (address := self._graph.classes[node]) not in self._costs:
            cls = self.class_of(node)
            if cls is not None and self._libraries.is_autograd_node(cls):
                self._costs[address] = _GRAPH_COST
            else:
                self._costs[address] = 0 if cls is None else self._libraries.container_of(cls).cost
        return self._costs[address]

    def private(self, node: int) -> Container[int]:
        if (cls := self._graph.classes[node]) not in self._instances:
            group = self._groups.get(cls, [])
            few = group if len(group) <= _MOST_INSTANCES else []
            self._instances[cls] = dict(zip(map(id, few), few, strict=True))
        if (value := self._instances[cls].get(self._graph.addresses[node])) is None:
            return ()
        if node not in self._private:
            self._private[node] = self._only_private(value)
        return self._private[node]

    def class_of(self, node: int) -> type | None:
        """Returns a node's class, or None for Python's plain ones."""
        address = self._graph.classes[node]
        group = self._groups.get(address)
        return type(group[0]) if group else self._array_classes.get(address)

    def _only_private(self, value: object) -> set[int]:
        is_private = self._libraries.container_of(type(value)).is_private
        private, public = set[int](), set[int]()
        for name, child in list(dict.items(static.instance_dict(value) or {})):
            (private if type(name) is str and is_private(name) else public).add(id(child))
        return private - public

    @lazy
    def _groups(self) -> dict[int, list[Any]]:
        """The instances, by the address of their class."""
        found: dict[int, list[Any]] = {}
        for group in self._heap.others:
            cls = id(type(group[0]))  # It has a group for each round that met it.
            found[cls] = found[cls] + group if cls in found else group
        return found

    @lazy
    def _array_classes(self) -> dict[int, type]:
        arrays = (each for adapter, each in self._heap.arrays.items() if adapter.counts_natively)
        return {id(cls): cls for each in arrays for cls in static.classes_of(each)}


@dataclass(frozen=True, eq=False)
class PathFormatter:
    """This finds and spells the paths of one scan."""

    _host: Host
    _modules: Modules
    _libraries: Libraries
    _routes: Routes
    _heap: CapturedHeap
    _deadline: Deadline

    @lazy
    def weights(self) -> EdgeWeights:
        return EdgeWeights(self._heap, self._libraries)

    def spell(self, wanted: Mapping[int, Collection[Block]]) -> dict[tuple[int, Block], str]:
        """The paths from each root to its blocks, as far as there is time."""
        return {
            (root, block): str(path)
            for root, (tree, ends) in self.ways(wanted).items()
            for block, node in ends.items()
            if (path := tree.path(node)) is not None
        }

    def ways(
        self, wanted: Mapping[int, Collection[Block]], effort: Effort = _IN_FULL
    ) -> dict[int, RetainerPaths]:
        """Returns the paths from each root. One that there was no time for is left out."""
        found = {}
        with suppress(TimeoutError):
            trees = self._routes.trees(wanted, self.weights) if wanted else ()
            for root, tree in trees:
                spelled, ends = found[root] = self.shown(self.from_roots([root], tree, effort))
                if root in UNSEEN_ROOTS:  # The array itself may be all that can be named.
                    head = spelled.head(UNSEEN_ROOTS[root])
                    ends.update({block: head for block in wanted[root] if block not in ends})
        return found

    def shown(self, spelling: Spelling) -> RetainerPaths:
        """Returns the paths as they are shown, where a key that is an object goes by its own path.

        An optimizer's state is so named by its weights. Such a path is no code for a remedy.
        """
        keys = spelling.unnamed_keys()
        nodes = dict(zip(keys, self._heap.find(map(id, keys.values())), strict=True))
        paths = self.paths_to(nodes.values())
        spelling.paths.steps |= {n: f"[{paths[key]}]" for n, key in nodes.items() if key in paths}
        return spelling.ways()

    def paths_to(self, nodes: Iterable[int], variables: Sequence[int] = ()) -> dict[int, str]:
        """Returns a path that is code for each node that has one, from some or all variables."""
        if goals := list(filter(None, nodes)):
            starts = self._heap.holdings.starts
            variables = variables or sorted(root for root in starts if holder_of(root) == "user")
            with suppress(TimeoutError):
                tree = self._routes.to_nodes([[starts[r] for r in variables]], goals, self.weights)
                paths = map(self.from_roots(variables, tree).paths.path, goals)
                found = zip(goals, paths, strict=True)
                return {node: str(path) for node, path in found if path and "<" not in str(path)}
        return {}

    def module_name(self, module: str) -> str:
        """Returns an expression for a module that is imported. It binds no name."""
        if alias := self.aliases.get(id(sys.modules.get(module))):
            return alias
        first, *rest = module.split(".")
        found = sys.modules.get(first)
        for name in rest:
            found = static.module_dict(found).get(name)
        if found is sys.modules.get(module) and all(map(is_name, module.split("."))):
            return ".".join([f"__import__({first!r})", *rest])
        return f"__import__('sys').modules[{module!r}]"

    def from_roots(
        self, roots: Iterable[int], tree: RouteTree, effort: Effort = _IN_FULL
    ) -> Spelling:
        """Spells routes from roots. Of several that hold one start, the first names it."""
        wanted, starts = self._start_nodes(tree), dict[int, Start]()
        for root in roots:
            for node, start in self._starts(root, wanted, tree).items():
                starts.setdefault(node, start)
        return self._spelling(tree, starts, effort)

    def from_libraries(self, tree: RouteTree) -> Spelling:
        return self._spelling(tree, self._library_starts(self._start_nodes(tree)), _IN_FULL)

    def from_objects(
        self, name: str, values: list[Any], tree: RouteTree, effort: Effort
    ) -> Spelling:
        """Spells routes from an object called `name`. A module comes with its namespace."""
        nodes, (first, *_) = self._start_nodes(tree), values
        starts = {
            nodes[id(value)]: Start(value, name, owner=None if value is first else first)
            for value in values
            if id(value) in nodes
        }
        return self._spelling(tree, starts, effort)

    def name_libraries(self, roots: Collection[int]) -> dict[int, str]:
        """Names each library root by its module and the attribute: `json.stash`."""
        if not roots:
            return {}
        tree = RouteTree.to(map(serial_of, roots), self._routes.in_library)
        spelled = self.from_libraries(tree).paths
        names = {}
        for root in sorted(roots):
            start, *steps = (spelled.path(serial_of(root)) or Path((_SOME_LIBRARY,))).steps
            names[root] = start + "".join(step for step in steps if is_name(step[1:]))
        return names

    def namespaces_of_the_user(self) -> list[dict[str, Any]]:
        modules = self._modules
        return [self._host.namespace, *(modules.namespaces[n] for n in modules.users(self._host))]

    def _spelling(self, tree: RouteTree, starts: Mapping[int, Start], effort: Effort) -> Spelling:
        addresses = self._routes.addresses
        spelling = Spelling(tree.parents, tree.ends, addresses, self._libraries, effort)
        return spelling.run(starts, self._deadline)

    def _start_nodes(self, tree: RouteTree) -> dict[int, int]:
        """Returns the nodes at which the routes start, by address."""
        starts = compress(tree.parents, map(eq, tree.parents, tree.parents.values()))
        return {self._routes.addresses[node]: node for node in starts}

    def _starts(self, root: int, wanted: Mapping[int, int], tree: RouteTree) -> dict[int, Start]:
        if holder_of(root) == "library":
            return self._library_starts(wanted)
        if root == UNKNOWN:
            return {}
        if name := UNSEEN_ROOTS.get(root):
            arrays = set(tree.ends.values())
            holders = self._objects_at({a for a, node in wanted.items() if node not in arrays})
            return {wanted[id(v)]: Start(v, name, f".<{static.type_name(v)}>") for v in holders}
        starts = {}
        for slot in reversed(self._host.sources[serial_of(root)].slots):  # The plainest is first.
            if id(value := slot.value()) in wanted:
                step = slot.path.removeprefix(TRACEBACK)
                is_error = holder_of(root) == "traceback" and step != slot.path
                head, step = (TRACEBACK, step) if is_error else (slot.path, "")
                starts[wanted[id(value)]] = Start(value, head, step, is_error=is_error)
        return starts

    def _objects_at(self, addresses: set[int]) -> list[Any]:
        """Listing the heap again costs half a collection, so the capture is asked first."""
        heap, classes = self._heap, self._heap.holdings.graph.classes
        wanted = {classes[node] for node in heap.find(addresses)}
        candidates = heap.instances(lambda cls: id(cls) in wanted)
        found = [each for each in candidates if id(each) in addresses]
        return found + paths.tracked(addresses.difference(map(id, found)))

    def _library_starts(self, wanted: Mapping[int, int]) -> dict[int, Start]:
        objects, namespaces = self._modules.objects, self._modules.namespaces
        starts = {}
        for address, node in wanted.items():
            name = self._names_by_address[address]
            # The user's alias evaluates in the notebook, where the full name may not.
            head = self.aliases.get(id(objects[name])) or printable(name) or _SOME_LIBRARY
            if address == id(objects[name]):
                starts[node] = Start(objects[name], head)
            else:
                starts[node] = Start(namespaces[name], head, owner=objects[name])
        return starts

    @lazy
    def _names_by_address(self) -> dict[int, str]:
        """Of several names for one object, the first."""
        found: dict[int, str] = {}
        for table in (self._modules.objects, self._modules.namespaces):
            found.update(zip(map(id, reversed(table.values())), reversed(table), strict=True))
        return found

    @lazy
    def aliases(self) -> dict[int, str]:
        """The notebook's names for modules, by their addresses."""
        items = list(dict.items(self._host.namespace))
        modules = ((key, value) for key, value in items if static.is_a(value, ModuleType))
        return {id(value): key for key, value in modules if is_name(key) and key[0] != "_"}

"""Spells the analysis's routes, starting from the objects that their roots hold."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from types import ModuleType
from typing import Any

from .._analysis.labels import GARBAGE, NATIVE, holder_of, serial_of
from .._analysis.routes import Routes, Tree
from .._heap import paths, static
from .._heap.deadline import Deadline
from .._heap.paths import Place
from .._hosts.host import TRACEBACK, Host
from .._libraries.in_use import Libraries
from .._model.block import Block
from .._model.errors import printable
from .._model.lazy import lazy
from .._model.path import Path, is_name
from .scene import Modules, Scene

NATIVE_ROOT = "<native>"
GARBAGE_ROOT = "<garbage>"
_SOME_LIBRARY = "<library>"

# Which frame holds a local says more than the way to that frame.
_WAY_TO_A_FRAME = re.compile(
    rf"^{TRACEBACK}\.<\w+>(?:\.\w+|\[\d+\]|\.<\d+ more steps>)*(?=\.<[^<>]*: )"
)


class Speller:
    def __init__(
        self,
        host: Host,
        modules: Modules,
        libraries: Libraries,
        routes: Routes | None,
        scene: Scene | None,
        deadline: Deadline,
    ) -> None:
        self._host, self._modules, self._libraries = host, modules, libraries
        self._routes, self._scene, self._deadline = routes, scene, deadline

    def spell(self, wanted: Mapping[int, Collection[Block]]) -> dict[tuple[int, Block], str]:
        """The paths from each root to its blocks, as far as there is time."""
        found: dict[tuple[int, Block], str] = {}
        with suppress(TimeoutError):
            for root, tree in self._routes.trees(wanted) if self._routes and wanted else ():
                spelled = self._spell_tree(tree, self._starts(root, tree))
                for block in wanted[root]:
                    if (path := spelled.get(tree.ends.get(block, 0))) is not None:
                        found[root, block] = _shortened(root, str(path))
                    elif root in (NATIVE, GARBAGE):  # The array itself is all that can be named.
                        found[root, block] = NATIVE_ROOT if root == NATIVE else GARBAGE_ROOT
        return found

    def name_libraries(self, roots: Collection[int]) -> dict[int, str]:
        """A library root is named by its module and the attribute: `json.stash`."""
        if not roots or self._routes is None:
            return {}
        tree = self._routes.to_library_roots(roots)
        spelled = self._spell_tree(tree, self._library_starts(tree))
        names = {}
        for root in sorted(roots):
            start, *steps = spelled.get(serial_of(root), Path((_SOME_LIBRARY,))).steps
            names[root] = start + "".join(step for step in steps if is_name(step[1:]))
        return names

    def _spell_tree(self, tree: Tree, starts: Mapping[int, Place]) -> dict[int, Path]:
        """By node."""
        assert self._routes is not None
        addresses = self._routes.addresses
        children: dict[int, set[int]] = defaultdict(set)
        for node, parent in tree.parents.items():
            if node != parent:
                children[addresses[parent]].add(addresses[node])
        spelled = paths.spell_tree(starts, children, self._libraries.steps, self._deadline)
        return {
            node: spelled[addresses[node]] for node in tree.parents if addresses[node] in spelled
        }

    def _start_addresses(self, tree: Tree) -> set[int]:
        assert self._routes is not None
        return {self._routes.addresses[n] for n, parent in tree.parents.items() if n == parent}

    def _starts(self, root: int, tree: Tree) -> dict[int, Place]:
        if holder_of(root) == "library":
            return self._library_starts(tree)
        wanted = self._start_addresses(tree)
        if root in (NATIVE, GARBAGE):
            assert self._routes is not None
            name = NATIVE_ROOT if root == NATIVE else GARBAGE_ROOT
            wanted.difference_update(map(self._routes.addresses.__getitem__, tree.ends.values()))
            holders = self._objects_at(wanted)
            return {id(v): Place(v, Path((name, f".<{static.type_name(v)}>"))) for v in holders}
        slots = reversed(self._host.sources[serial_of(root)].slots)  # The plainest comes first.
        places = (Place(slot.value(), Path((slot.path,))) for slot in slots)
        return {id(place.value): place for place in places if id(place.value) in wanted}

    def _objects_at(self, addresses: set[int]) -> list[Any]:
        """Listing the heap again costs half a collection, so the survey is asked first."""
        assert self._scene is not None
        survey, classes = self._scene.survey, self._scene.holdings.graph.classes
        wanted = {classes[node] for node in survey.capture.find(addresses)}
        candidates = survey.instances(lambda cls: id(cls) in wanted)
        found = [each for each in candidates if id(each) in addresses]
        return found + paths.tracked_at(addresses.difference(map(id, found)))

    def _library_starts(self, tree: Tree) -> dict[int, Place]:
        objects, namespaces = self._modules.objects, self._modules.namespaces
        starts = {}
        for address in self._start_addresses(tree):
            name = self._names_by_address[address]
            # The user's alias evaluates in the notebook, where the full name may not.
            path = Path((self._aliases.get(id(objects[name])) or printable(name) or _SOME_LIBRARY,))
            if address == id(objects[name]):
                starts[address] = Place(objects[name], path)
            else:
                starts[address] = Place(namespaces[name], path, owner=objects[name])
        return starts

    @lazy
    def _names_by_address(self) -> dict[int, str]:
        """Of several names for one object, the first."""
        found: dict[int, str] = {}
        for table in (self._modules.objects, self._modules.namespaces):
            found.update(zip(map(id, reversed(table.values())), reversed(table), strict=True))
        return found

    @lazy
    def _aliases(self) -> dict[int, str]:
        items = list(dict.items(self._host.namespace))
        modules = ((key, value) for key, value in items if static.is_a(value, ModuleType))
        return {id(value): key for key, value in modules if is_name(key) and key[0] != "_"}


def _shortened(root: int, path: str) -> str:
    return _WAY_TO_A_FRAME.sub(TRACEBACK, path) if holder_of(root) == "traceback" else path

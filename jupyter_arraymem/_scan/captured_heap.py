"""This module captures the heap from a host's roots, and finishes it as a `CapturedHeap`."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, compress
from operator import call
from types import CellType, FrameType
from typing import Any, Self

from .._analysis.holdings import Holdings
from .._analysis.retainer_sets import root_number
from .._heap import backend, boundary, static
from .._heap.atomic import later
from .._heap.graph import Graph, Ints, zeros
from .._hosts.host import Host, RootSlot
from .._libraries.adapter import Adapter, Autograd, method_of
from .._libraries.stdlib import registries
from .._model.basics import lazy
from .._model.blocks import Blocks
from .graph_builder import GraphBuilder
from .known_owners import Reach

_FEW_INSTANCES = 32


@dataclass(frozen=True, eq=False)
class CapturedHeap:
    """This is a finished capture: its graph, and the objects that can still be asked about."""

    holdings: Holdings
    find: Callable[[Iterable[int]], Ints]
    """Gives the node at each address, or 0."""
    arrays: Mapping[Adapter, list[Any]] = field(default_factory=dict)
    classes: Sequence[type] = ()
    others: Sequence[list[Any]] = ()
    """Of a whole capture, the objects that are no array, class or plain container, by class."""
    subject: Sequence[int] = ()
    """The nodes of the objects that were asked about."""
    counts_add_up: bool = True
    weigh: Callable[[Ints], None] | None = None
    """Gives the notebook's nodes their sizes. None if every node has its size already."""

    @classmethod
    def empty(cls, blocks: Blocks) -> Self:
        """Stands in when nothing could be captured. It has the blocks, and none of their arrays."""
        holdings = Holdings(backend.empty_graph(), {}, zeros(len(blocks)), blocks, None)
        return cls(holdings, lambda addresses: zeros(sum(1 for _ in addresses)))

    @property
    def is_empty(self) -> bool:
        return len(self.holdings.graph) == 1

    @lazy
    def autograd_nodes(self) -> Ints:
        addresses: list[int] = []
        for adapter, arrays in self.arrays.items():
            is_one = method_of(adapter, Autograd.is_autograd_node)
            if wanted := set(map(id, filter(is_one, static.classes_of(arrays)))):
                addresses += [id(each) for each in arrays if id(type(each)) in wanted]
        return self.find(addresses)

    def nodes_of(self, values: Iterable[object]) -> list[int]:
        """Returns the nodes of those that were captured."""
        return list(filter(None, self.find(map(id, values))))

    def boundary_around(self, nodes: Collection[int]) -> Ints:
        """Returns where a search from `nodes` has to stop, which is at none of them."""
        graph, known = self.holdings.graph, self.holdings.boundary
        return _with_classes(graph, self, known, nodes, set(nodes))

    def instances(self, is_wanted: Callable[[type], object]) -> list[Any]:
        return [each for group in self.others if is_wanted(type(group[0])) for each in group]

    def others_among(self, is_wanted: Callable[[int], object]) -> list[list[Any]]:
        """Returns `others`, less most classes that have no instance at a wanted node. Is quick."""
        few = [group for group in self.others if len(group) <= _FEW_INSTANCES]
        nodes = self.find(map(id, chain.from_iterable(few)))
        classes = set(map(id, map(type, compress(chain.from_iterable(few), map(is_wanted, nodes)))))
        return [g for g in self.others if len(g) > _FEW_INSTANCES or id(type(g[0])) in classes]


class Modules:
    """The libraries start at these: the host's own objects and the modules, by name."""

    def __init__(self, host: Host) -> None:
        modules = boundary.loaded_modules()
        others = host.machinery | registries()
        self.objects = others | modules
        self.namespaces = boundary.namespaces_of(modules)
        for name, part in others.items():
            if (attributes := static.instance_dict(part)) is not None:
                self.namespaces[name] = attributes

    def users(self, host: Host) -> list[str]:
        """The names of the user's own modules."""
        names = self.namespaces.keys() - host.machinery.keys() - {"__main__"}
        return sorted(n for n in names if boundary.is_users(n, self.namespaces[n]))

    def of_the_user(self, host: Host) -> list[int]:
        own = self.users(host)
        return [id(part) for n in own for part in (self.objects[n], self.namespaces[n])]


def boundary_of(host: Host, reach: Reach) -> set[int] | None:
    """The addresses at which a partial capture stops."""
    if reach == "heap":
        return None
    machinery = map(static.instance_dict, host.machinery.values())
    found = set(map(id, chain(boundary.modules_and_namespaces(), machinery, host.boundary())))
    found.update(host.skipped)
    if reach == "history":
        variables = (source for source in host.sources if source.holder == "user")
        found.update(id(slot.reading()()) for source in variables for slot in source.slots)
    return found


def capture_heap(
    host: Host, modules: Modules, builder: GraphBuilder, subject: list[Any]
) -> CapturedHeap:
    """Captures the heap. `subject` is emptied, since our reference must not count as a holder."""
    sources = ((root_number(source.holder, n), source) for n, source in enumerate(host.sources))
    slots = [(root, slot) for root, source in sources for slot in source.slots]
    readings = [slot.reading() for _, slot in slots] + [subject.pop] * len(subject)
    # The canary: one list that only the edges to it hold, and one that this frame holds too.
    held: list[object] = []
    canary: list[list[object]] = [[]] * 2 + [held]
    expected = {id(canary[0]): 0, id(held): 1}
    is_whole = builder.capture.is_whole
    others = [canary, *(modules.objects.values() if is_whole else ())]
    nodes = builder.run(later(chain, later(map, call, readings), others))
    graph, claims = builder.finish(), builder.claims
    find = builder.find

    for holder, target in map(find, set(host.hidden_edges)):
        if holder and target:
            graph.link(holder, [target])
    starts: dict[int, list[int]] = defaultdict(list)
    for (root, _), node in zip(slots, nodes, strict=False):
        if node and (is_whole or graph.classes[node]):  # A node of the boundary has no class.
            starts[root].append(node)
    _take_out_slots(graph, host, [slot for _, slot in slots], nodes, builder)
    # Showing an error leaves garbage that refers to its frames, and only a whole capture sees that.
    if not is_whole:
        for node in graph.held_unseen():
            if graph.classes[node] == id(FrameType):
                graph.external_refs[node] = 0
    module_nodes = find(map(id, chain(modules.objects.values(), modules.namespaces.values())))
    own_modules = find(modules.of_the_user(host) if is_whole else ())
    fixed = module_nodes + find(map(id, host.boundary()))
    near = [*chain.from_iterable(starts.values()), *own_modules]
    holdings = Holdings(
        graph, starts, *claims.as_columns(),
        modules=module_nodes if is_whole else None,
        own_modules=own_modules,
        boundary=own_modules + _with_classes(graph, builder, fixed, near, set(own_modules)),
        loans=claims.loans,
        noise=builder.noise_floors,
        on_files=claims.on_files,
    )  # fmt: skip
    found = [graph.external_refs[node] if node else None for node in find(expected)]
    weigh = partial(builder.weigh, graph, roots=later(map, call, readings[: len(slots)]))
    return CapturedHeap(
        holdings, find, builder.arrays, builder.classes, builder.others,
        subject=nodes[len(slots) : len(readings)],
        counts_add_up=found == list(expected.values()),
        weigh=None if builder.capture.weighs_all else weigh,
    )  # fmt: skip


def _with_classes(
    graph: Graph,
    heap: CapturedHeap | GraphBuilder,
    known: Iterable[int],
    starts: Iterable[int],
    opened: set[int],
) -> Ints:
    """Returns the boundary that `starts` can meet. Asking every class whose it is takes longer."""
    found = array("i", set(known) - opened)
    if heap.classes:
        parents, nodes = graph.reached(starts, found), heap.find(map(id, heap.classes))
        near = compress(heap.classes, map(parents.__getitem__, nodes))
        found.extend(set(heap.find(map(id, boundary.library_classes(near)))) - opened)
    return found


def _take_out_slots(
    graph: Graph, host: Host, slots: list[RootSlot], nodes: Ints, builder: GraphBuilder
) -> None:
    """Cuts the slots' edges: a slot's reference is its root's, and not its container's."""
    wanted: dict[int, Counter[int]] = defaultdict(Counter)
    for slot, node in zip(slots, nodes, strict=False):
        if node:
            wanted[id(slot.container)][node] += 1
            graph.external_refs[node] -= slot.references
    # An object may show its attributes itself, in place of its `__dict__`.
    owners = {id(vars(owner)): id(owner) for owner in host.owners}
    for container, targets in wanted.items():
        for node in builder.find([container, owners.get(container, 0)]):
            graph.cut(node, targets)
    # A running generator may show its variables too, and from Python 3.14 on a call may borrow one.
    for node in wanted.get(id(None), ()):
        graph.external_refs[node] = max(graph.external_refs[node], 0)
    # A running call holds a closure's variable through a cell.
    in_cells = {n for s, n in zip(slots, nodes, strict=False) if s.read and n and not s.references}
    if in_cells:
        for node in graph.held_unseen():
            if graph.classes[node] == id(CellType) and in_cells.intersection(graph.row(node)):
                graph.external_refs[node] = 0

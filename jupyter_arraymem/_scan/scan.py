"""A scan has the verdicts of one capture, and the names and paths of their roots."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

from .._analysis.retainer_sets import RetainerSet, holder_of, root_number, serial_of
from .._analysis.verdicts import Verdicts
from .._heap.deadline import Deadline
from .._heap.paths import Effort
from .._hosts.host import Host, Source
from .._libraries.adapter import Autograd
from .._libraries.in_use import Libraries
from .._model.basics import grouped, lazy
from .._model.block import Block
from .._model.blocks import Blocks, joined
from .._model.parts import Role
from .._model.path import GRAPH, RetainerPaths
from .._model.records import HISTORY
from .captured_heap import CapturedHeap
from .ledger import Ledger
from .path_formatter import PathFormatter

MOST_IN_A_REPORT = 20_000
"""Of a root with more buffers, a report finds the paths to the largest only."""
QUICKLY = Effort(most_objects=2000, last_step=GRAPH)


@dataclass(frozen=True, eq=False)
class Scan:
    """This is all that a partial scan gives. It lasts for one question, and is never changed."""

    host: Host
    libraries: Libraries
    ledger: Ledger
    deadline: Deadline
    heap: CapturedHeap
    verdicts: Verdicts
    formatter: PathFormatter
    sizes: Mapping[RetainerSet, int]
    """The bytes that each set of roots keeps alive, without libraries' small arrays."""
    names: Mapping[int, str]
    """By root. Only an `Analysis` has those of libraries."""

    @lazy
    def roots_named(self) -> Mapping[str, list[int]]:
        return roots_by_name(self.names)

    @lazy
    def running(self) -> set[int]:
        """The roots that are running functions' variables."""
        sources = enumerate(self.host.sources)
        return {root_number("user", number) for number, source in sources if source.is_running}

    @lazy
    def stated_roles(self) -> Mapping[Block, tuple[Role, bool]]:
        """The roles that arrays tell themselves, each with whether it is a frozen weight."""
        by_node, holdings = dict[int, tuple[Role, bool]](), self.heap.holdings
        for adapter, arrays in self.heap.arrays.items():
            told = self.libraries.collect(adapter, Autograd.roles, arrays)
            nodes = self.heap.find(id(array) for array, _, _ in told)
            by_node.update(zip(nodes, ((role, frozen) for _, role, frozen in told), strict=True))
        by_node.pop(0, None)
        claims = zip(holdings.claimants, holdings.claimed.objects, strict=False)
        found: dict[Block, tuple[Role, bool]] = {}
        for node, block in compress(claims, map(by_node.__contains__, holdings.claimants)):
            # A weight's transpose, saved in a graph, is no activation.
            if block not in found or found[block][0] == "activations":
                found[block] = by_node[node]
        return found

    def source(self, root: int) -> Source | None:
        """What `free` empties to drop this root, if it can."""
        is_slot = holder_of(root) in ("user", "traceback", "output")
        return self.host.sources[serial_of(root)] if is_slot and root not in self.running else None

    def releasable_history(self) -> set[int]:
        """The roots that plain `free` drops."""
        return set().union(*(held_by.roots for held_by in self.sizes if held_by.holder in HISTORY))

    def names_of(self, roots: Iterable[int]) -> tuple[str, ...]:
        """Returns each name once, in the order of the roots' strength and age."""
        return tuple(dict.fromkeys(map(self.names.__getitem__, sorted(roots))))

    def sizes_of(self, blocks: Blocks) -> Counter[RetainerSet]:
        """Returns how many of the blocks' bytes each set of roots keeps alive."""
        return Counter({k: own.nbytes for k, own in self.verdicts.held_by.group(blocks).items()})

    def blocks_held(self, is_wanted: Callable[[RetainerSet], object]) -> Blocks:
        """Returns the blocks of a report whose retainer sets are wanted."""
        return joined(own for held_by, own in self.verdicts.groups.items() if is_wanted(held_by))

    def blocks_below(self, nodes: Sequence[int], closed: Iterable[int] = ()) -> Blocks:
        """Returns the blocks that some objects lead to, other than through `closed`."""
        boundary = [*self.heap.boundary_around(nodes), *closed]
        return self.verdicts.routes.blocks_below(nodes, boundary)

    def paths_from(self, roots: Collection[int]) -> dict[int, RetainerPaths]:
        """Returns the paths to the blocks whose verdict each accounts for, as far as is quick."""
        held: dict[int, list[Blocks]] = {r: [] for r in roots if r not in self._paths}
        if held:
            for held_by, blocks in self.verdicts.groups.items():
                for root in filter(held.__contains__, held_by.roots):
                    if holder_of(root) == held_by.holder:
                        held[root].append(blocks)
        wanted = {}
        for root, own in zip(held, map(joined, held.values()), strict=True):
            is_all = len(own) <= MOST_IN_A_REPORT
            wanted[root] = own.oldest_first() if is_all else own.largest(MOST_IN_A_REPORT // 10)
        self._paths.update(self.formatter.ways(wanted, QUICKLY))
        return {root: self._paths[root] for root in roots if root in self._paths}

    def library_names(self, retainer_sets: Iterable[RetainerSet]) -> dict[int, str]:
        """Returns the names of their library roots, where `names` lacks them."""
        roots = {root for held_by in retainer_sets for root in held_by.external_roots}
        unnamed = {r for r in roots if holder_of(r) == "library" and r not in self.names}
        return self.formatter.name_libraries(unnamed)

    @lazy
    def _paths(self) -> dict[int, RetainerPaths]:
        return {}


def roots_by_name(names: Mapping[int, str]) -> dict[str, list[int]]:
    return dict(grouped(zip(names.values(), names, strict=True)))

"""A survey has what all kinds of saving need: the variables, their arrays, and their values."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

from ..._analysis.retainer_sets import holder_of
from ..._heap.graph import Edges, Ints
from ..._libraries.adapter import method_of
from ..._libraries.values import Reading, Values
from ..._model.basics import grouped, lazy, summed
from ..._model.blocks import Blocks
from ..._model.errors import log_failure
from ..._model.sizes import NOTABLE
from ..._scan.analysis import HeapAnalysis
from ..._scan.scan import MOST_IN_A_REPORT
from ..targets import Target
from .mentions import Mentions

_T = TypeVar("_T")
Progress = Callable[[int], object]
"""Is told the bytes that have been read so far."""


class Survey:
    """This lasts for one question. The scan must hold all arrays."""

    def __init__(self, scan: HeapAnalysis, progress: Progress) -> None:
        assert scan.python is not None
        assert scan.views is not None
        self.scan, self.holdings, self.tables = scan, scan.heap.holdings, scan.views.tables
        self.mentions, self._progress, self._read = Mentions(scan), progress, 0
        self.shares = Counter(scan.sizes) + Counter(scan.python.objects.sizes)
        """The bytes of buffers and of plain objects, by the roots that keep them."""
        self.is_the_notebooks = scan.python.objects.has
        self.sizes = summed((r, n) for k, n in self.shares.items() for r in k.variables)
        self.unread: set[int] = set()
        """The nodes of the arrays and tables whose values could not be read."""
        self.too_large: list[str] = []
        """The variables that have too many arrays to go through."""
        self.narrowable: set[int] = set()
        """The nodes of the arrays and tables that smaller dtypes would fit."""
        self._shared: dict[str, Any] = {}
        self._outermost: dict[int, list[int] | None] = {}

    @lazy
    def variables(self) -> list[int]:
        """Those that hold much and that a cell can delete, largest first."""
        large = (root for root, size in self.sizes.most_common() if size >= NOTABLE)
        return [
            r for r in large if self.scan.source(r) and len(self.holdings.starts.get(r, ())) == 1
        ]

    @lazy
    def aliases(self) -> dict[int, list[int]]:
        """Those variables, by the node of their object."""
        return grouped((self.holdings.starts[root][0], root) for root in self.variables)

    @lazy
    def arrays(self) -> dict[int, Any]:
        heap = self.scan.heap
        every = (zip(heap.find(map(id, own)), own, strict=True) for own in heap.arrays.values())
        return {node: array for own in every for node, array in own}

    def value_of(self, variable: int) -> object:
        source = self.scan.source(variable)
        return source.slots[0].value() if source else None

    def target(self, roots: Iterable[int]) -> Target:
        own = set(roots)
        blocks = self.scan.blocks_held(lambda held_by: not own.isdisjoint(held_by.roots))
        nodes = [node for root in sorted(own) for node in self.holdings.starts.get(root, ())]
        return Target(
            ", ".join(self.scan.names_of(own)), blocks, sorted(own), nodes, origin=min(own)
        )

    def variables_above(self, nodes: Iterable[int], closed: Iterable[int] = ()) -> frozenset[int]:
        """Returns the variables that lead to any of the nodes."""
        above, starts = set(self.scan.verdicts.routes.above(nodes, closed)), self.holdings.starts
        own = (root for root in starts if holder_of(root) == "user")
        return frozenset(root for root in own if not above.isdisjoint(starts[root]))

    def outermost(self, start: int, name: str) -> list[int] | None:
        """Returns the tables and arrays in an object that are in no other. None if too many."""
        if start not in self._outermost:
            own: list[int] | None = list(filter(self._data.__contains__, self.outside_data(start)))
            if len(own or ()) > MOST_IN_A_REPORT:
                own = None
                self.too_large.append(name)
            self._outermost[start] = own
        return self._outermost[start]

    def outside_data(self, start: int) -> Ints:
        """Returns what an object leads to, as far as its tables and arrays."""
        return self._up_to_data.search_and_unmark([start], self._unmarked)

    def values(self, array: object) -> list[Values] | None:
        """Returns an array's values, and notes it if they cannot be read."""
        adapter = self.scan.libraries.adapter_of(type(array))
        read = adapter and partial(method_of(adapter, Reading.values), array, self._shared)
        if (found := self.attempt(array, read) if read else None) is None:
            self.note_unread(array)
        return found

    def attempt(self, value: object, job: Callable[[], _T]) -> _T | None:
        """Runs a job that reads `value`. A device may refuse in any way, as when it is full."""
        try:
            return job()
        except TimeoutError:
            raise
        except Exception:
            log_failure("Reading values")
            self.note_unread(value)
            return None

    def note_unread(self, value: object) -> None:
        self.unread.update(self.scan.heap.nodes_of([value]))

    def blocks_unread(self) -> Blocks:
        return self.scan.blocks_below(list(self.unread), self.scan.heap.autograd_nodes)

    def tick(self, nbytes: int) -> None:
        self.scan.deadline.check()
        self._read += nbytes
        self._progress(self._read)

    @lazy
    def _data(self) -> set[int]:
        return self.arrays.keys() | self.tables.keys()

    @lazy
    def _up_to_data(self) -> Edges:
        return self.holdings.graph.stopping_at(self._data)

    @lazy
    def _unmarked(self) -> Ints:
        return self.holdings.graph.unsearched(
            [*self.holdings.boundary, *self.scan.heap.autograd_nodes]
        )

"""The memory that a target has in common with other variables' arrays, and that is not its own.

It may be attached to those arrays, as a gradient or a host copy is, or be their very memory, as a
NumPy view of a JAX array is. Nobody who asks about such a target means to lose those variables.
"""

from collections import defaultdict
from collections.abc import Iterator

from .._libraries.adapter import Remedies
from .._model.lazy import lazy
from .._model.notes import Note
from .._scan.analysis import Analysis
from .targets import Target


class Attachments:
    """Finds the variables that a target's memory really belongs to, and says how."""

    def __init__(self, scan: Analysis, target: Target) -> None:
        self._scan, self._target, self._routes = scan, target, scan.verdicts.routes
        self._heap, self._holdings = scan.heap, scan.heap.holdings
        self._sizes = scan.sizes_of(target.blocks)

    @lazy
    def owners(self) -> set[int]:
        """The variables that the target is attached to, or is a view of."""
        return self._carriers | self._lenders

    def notes(self) -> Iterator[Note]:
        holdings, blocks = self._holdings, self._target.blocks
        for cause, edges in self._edges.items():
            arrays, attached = map(set, zip(*edges, strict=True))
            own = holdings.claimed_by(attached.__contains__).within(blocks)
            if cause and (nbytes := own.without(holdings.claimed_by(arrays.__contains__)).nbytes):
                yield Note("attachment", nbytes, subject=cause)
        for variables, note in (
            (self._carriers, Note("attached")),
            (self._lenders - self._carriers, Note("borrowed")),
        ):
            if nbytes := sum(n for k, n in self._sizes.items() if variables.intersection(k.roots)):
                yield note._replace(nbytes=nbytes, names=self._scan.names_of(variables))

    @lazy
    def _carriers(self) -> set[int]:
        """The variables that hold the target's buffers only as their arrays' attachments."""
        closed = {array for edges in self._edges.values() for array, _ in edges}
        if not (closed and self._others):
            return set()
        direct = set(self._routes.above(self._arrays, closed.difference(self._arrays)))
        return {r for r in self._others if direct.isdisjoint(self._holdings.starts.get(r, ()))}

    @lazy
    def _lenders(self) -> set[int]:
        """The variables with a library's own arrays on memory that the target only borrows."""
        if not (self._others and self._target.nodes):
            return set()
        holdings, find = self._holdings, self._heap.find
        # A block that stays a row of integers is one plain array's own, so nothing borrows it.
        positions = holdings.claimed.positions_of(set(self._target.blocks.objects))
        nodes = list(map(holdings.claimants.__getitem__, positions))
        claims, wanted = list(zip(nodes, holdings.claimed.at(positions), strict=True)), set(nodes)
        libraries = {
            node: adapter.name
            for adapter, arrays in (self._heap.arrays.items() if nodes else ())
            for node in wanted.intersection(find(map(id, arrays)))
        }
        loans = [
            (n, block) for n, block in claims if libraries.get(n, block.library) != block.library
        ]
        if not loans:
            return set()
        borrowing, borrowed = map(set, zip(*loans, strict=True))
        native = {node for node, block in claims if block in borrowed} - borrowing
        owning = set(self._routes.above(native, borrowing))
        if not owning.isdisjoint(self._target.nodes):
            return set()
        return {r for r in self._others if not owning.isdisjoint(holdings.starts.get(r, ()))}

    @lazy
    def _others(self) -> set[int]:
        """The variables that hold some of the target's buffers, but for the one it starts at."""
        return {root for each in self._sizes for root in each.variables} - {self._target.origin}

    @lazy
    def _arrays(self) -> list[int]:
        return self._holdings.claimants_of(self._target.blocks)

    @lazy
    def _edges(self) -> dict[str, list[tuple[int, int]]]:
        """The edges from arrays to attachments that lead on to the target, by their cause."""
        hidden, find = self._holdings.graph.hidden.rows, self._heap.find
        found = defaultdict(list)
        for adapter, arrays in self._heap.arrays.items():
            causes = self._scan.libraries.ask(adapter, Remedies.attachments) or {}
            if not any(cause or self._others for cause in causes.values()):
                continue
            nodes = zip(arrays, find(map(id, arrays)), strict=True)
            chosen = (array for array, node in nodes if node in hidden and node in self._above)
            for array in self._scan.deadline.each(chosen, 64):
                if self._scan.libraries.is_autograd_node(type(array)):
                    continue
                for step, child in self._scan.libraries.steps(array):
                    holder, held = find([id(array), id(child)])
                    if step in causes and held in self._above:
                        found[causes[step]].append((holder, held))
        return found

    @lazy
    def _above(self) -> set[int]:
        return set(self._routes.above(self._arrays))

"""The memory that a target has in common with other variables' arrays, and that is not its own.

It may be attached to those arrays, as a gradient or a host copy is, or be their very memory, as a
NumPy view of a JAX array is. Nobody who asks about such a target means to lose those variables.
"""

from collections import defaultdict
from collections.abc import Iterator

from .._model.lazy import lazy
from .._model.sizes import format_size
from .._views import words
from .look import Look
from .targets import Target


class Attachments:
    """Finds the variables that a target's memory really belongs to, and says how."""

    def __init__(self, look: Look, target: Target) -> None:
        assert look.scene is not None
        assert look.verdicts.routes is not None
        self._look, self._target, self._routes = look, target, look.verdicts.routes
        self._survey, self._holdings = look.scene.survey, look.scene.holdings

    @lazy
    def owners(self) -> set[int]:
        """The variables that the target is attached to, or is a view of."""
        return self._carriers | self._lenders

    def notes(self) -> Iterator[str]:
        holdings, blocks = self._holdings, self._target.blocks
        for cause, edges in self._edges.items():
            arrays, attached = map(set, zip(*edges, strict=True))
            own = holdings.claimed_by(attached.__contains__).within(blocks)
            if cause and (nbytes := own.without(holdings.claimed_by(arrays.__contains__)).nbytes):
                yield f"{format_size(nbytes)} of it is {cause}."
        for variables, text in (
            (self._carriers, "is attached to arrays of {}, so deleting it alone leaves that"),
            (self._lenders - self._carriers, "is no copy, but the very memory of {}"),
        ):
            groups = self._look.verdicts.labels.group(blocks).items()
            if nbytes := sum(own.nbytes for k, own in groups if variables.intersection(k.roots)):
                names = words.names(map(self._look.names.__getitem__, sorted(variables)))
                yield f"{format_size(nbytes)} of it {text.format(names)}."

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
        holdings, find = self._holdings, self._survey.capture.find
        # A block that stays a row of integers is one plain array's own, so nothing borrows it.
        positions = holdings.claimed.positions_of(set(self._target.blocks.objects))
        nodes = list(map(holdings.claimants.__getitem__, positions))
        claims, wanted = list(zip(nodes, holdings.claimed.at(positions), strict=True)), set(nodes)
        libraries = {
            node: adapter.name
            for adapter, arrays in (self._survey.arrays.items() if nodes else ())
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
        labels = self._look.verdicts.labels.group(self._target.blocks)
        return {root for label in labels for root in label.variables} - {self._target.origin}

    @lazy
    def _arrays(self) -> list[int]:
        return self._holdings.claimants_of(self._target.blocks)

    @lazy
    def _edges(self) -> dict[str, list[tuple[int, int]]]:
        """The edges from arrays to attachments that lead on to the target, by their cause."""
        hidden, find = self._holdings.graph.hidden.rows, self._survey.capture.find
        found = defaultdict(list)
        for adapter, arrays in self._survey.arrays.items():
            if not any(cause or self._others for cause in adapter._attachments.values()):
                continue
            nodes = zip(arrays, find(map(id, arrays)), strict=True)
            chosen = (array for array, node in nodes if node in hidden and node in self._above)
            for array in self._look.deadline.each(chosen, 64):
                is_a_record = adapter._is_record(type(array))
                for step, child in () if is_a_record else self._look.libraries.steps(array):
                    holder, held = find([id(array), id(child)])
                    if step in adapter._attachments and held in self._above:
                        found[adapter._attachments[step]].append((holder, held))
        return found

    @lazy
    def _above(self) -> set[int]:
        return set(self._routes.above(self._arrays))

"""What arrays hold besides their values, such as gradients and host copies."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import compress

from .._model.lazy import lazy
from .._model.sizes import format_size
from .look import Look
from .targets import Target


class Attachments:
    """The part of a target that is attached to arrays, which can shed it and keep their values."""

    def __init__(self, look: Look, target: Target) -> None:
        self._look, self._target = look, target

    def carriers(self) -> set[int]:
        """Returns the variables that hold the target's buffers in no other way."""
        look, routes = self._look, self._look.verdicts.routes
        if not (self._edges and look.scene and routes):
            return set()
        holdings = look.scene.holdings
        arrays = holdings.claimants_of(self._target.blocks)
        closed = {array for edges in self._edges.values() for array, _ in edges}.difference(arrays)
        direct = set(routes.above(arrays, closed))
        labels = look.verdicts.labels.group(self._target.blocks)
        variables = {root for label in labels for root in label.variables} - {*self._target.roots}
        return {root for root in variables if direct.isdisjoint(holdings.starts.get(root, ()))}

    def causes(self) -> Iterator[str]:
        """Yields a sentence for each kind that people do not expect."""
        for words, edges in self._edges.items():
            if words and self._look.scene:
                holdings = self._look.scene.holdings
                arrays, attached = map(set, zip(*edges, strict=True))
                blocks = holdings.claimed_by(attached.__contains__).within(self._target.blocks)
                if nbytes := blocks.without(holdings.claimed_by(arrays.__contains__)).nbytes:
                    yield f"{format_size(nbytes)} of it is {words}."

    @lazy
    def _edges(self) -> dict[str, list[tuple[int, int]]]:
        """By the words for their kind, the edges from an array that lead on to the target."""
        look, routes, found = self._look, self._look.verdicts.routes, defaultdict(list)
        if not (look.scene and routes):
            return {}
        holdings, find = look.scene.holdings, look.scene.survey.capture.find
        attaching = [item for item in look.scene.survey.arrays.items() if item[0]._attachments]
        if not (attaching and holdings.graph.hidden.rows):
            return {}
        above = set(routes.above(holdings.claimants_of(self._target.blocks)))
        holders = above.intersection(holdings.graph.hidden.rows)
        for adapter, arrays in attaching:
            chosen = compress(arrays, map(holders.__contains__, find(map(id, arrays))))
            for array in look.deadline.each(chosen, 64):
                if adapter._is_record(type(array)):
                    continue
                for step, child in look.libraries.steps(array):
                    holder, held = find([id(array), id(child)])
                    if step in adapter._attachments and held in above:
                        found[adapter._attachments[step]].append((holder, held))
        return found

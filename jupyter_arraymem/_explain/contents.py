"""What a target holds besides its buffers."""

from dataclasses import replace
from typing import NamedTuple

from .._model.account import Program
from .._model.block import Block
from .._model.sizes import NOTABLE
from .._scan.analysis import Analysis, HeapAnalysis
from .targets import Target


class TargetContents(NamedTuple):
    """These are the Python objects, programs and cached constants that a target keeps alive."""

    python: int | None
    programs: tuple[Program, ...]
    unmeasured: tuple[str, ...]
    constants: set[Block]
    """The buffers that libraries' caches keep until the target dies."""
    is_held_outside: bool = False

    @property
    def is_much(self) -> bool:
        is_large = (self.python or 0) >= NOTABLE
        return bool(is_large or self.programs or self.unmeasured or self.constants)

    @property
    def is_worth_freeing(self) -> bool:
        return self.is_much and not self.is_held_outside


def contents_of(scan: Analysis, target: Target) -> TargetContents:
    if not (isinstance(scan, HeapAnalysis) and scan.python and target.nodes):
        return TargetContents(None, (), (), set())
    graph = scan.heap.holdings.graph
    parents = graph.unsearched(scan.heap.boundary_around(target.nodes))
    reached = graph.search(target.nodes, parents)
    # What a library holds too is most often the library's own, such as a logger.
    is_the_notebooks = any(map(scan.python.objects.has, target.nodes))
    own = filter(scan.python.objects.has, reached) if is_the_notebooks else reached
    are_weighed = is_the_notebooks or scan.python.total is not None
    most = scan.python.compiled_functions(lambda node: parents[node] > 0)
    # Other functions, a library's too, may have the same name.
    programs = (p for p in scan.outline.programs or () if most[p.name])
    return TargetContents(
        sum(map(graph.sizes.__getitem__, own)) if are_weighed else None,
        tuple(replace(p, count=min(p.count, most[p.name])) for p in programs),
        scan.python.kinds_among(lambda node: parents[node] > 0),
        scan.simulator.released_with(target.roots, target.nodes) if most else set(),
        is_held_outside=not is_the_notebooks,
    )

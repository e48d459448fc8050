"""What each variable and each of its parts holds, for comparing one look with the next."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from heapq import nlargest
from itertools import chain, islice

from .._model.block import Block, is_on_host
from .._model.growth import Holding, Place, Sight
from .._model.lazy import lazy
from .._model.path import GRAPH
from .._model.path_tree import Ways
from .._model.snapshot import bytes_of
from .look import MOST_IN_A_REPORT, Look

_MOST_CHILDREN = 64
"""With more, it is a collection: it is what grows, and not its items."""
_FEW = 2
_MOST_PARTS = 500
_MOST_ROOTS_OPENED = 32
_TO_A_BASE = (".base", "._base")


def sights(look: Look, has_changed: Callable[[Place, int], bool]) -> dict[Place, Sight]:
    """Parts are looked at only in the variables whose bytes have changed."""
    assert look.scene is not None
    held: dict[int, list[Block]] = defaultdict(list)
    for label, blocks in look.deadline.each(look.verdicts.groups.items(), 64):
        for root in label.variables:
            held[root] += blocks
    found, opened = dict[Place, Sight](), dict[int, int]()
    starts, addresses = look.scene.holdings.starts, look.scene.holdings.graph.addresses
    for root, blocks in sorted(held.items()):
        place, nbytes = Place(look.names[root]), bytes_of(blocks)
        is_on_a_device = not is_on_host(blocks[-1].device)
        found[place] = Sight(
            Holding(nbytes, len(blocks)), addresses[starts[root][0]], is_on_a_device
        )
        if len(blocks) <= MOST_IN_A_REPORT and has_changed(place, nbytes):
            opened.setdefault(starts[root][0], root)  # One name for each object will do.
    largest = nlargest(_MOST_ROOTS_OPENED, opened.values(), lambda root: len(held[root]))
    views = _Views(look)
    for root, ways in look.ways_from(largest).items():
        top = Place(look.names[root])
        for place, node, holding in islice(_parts(ways, top), _MOST_PARTS):
            address = addresses[node] if node > 0 else found[top].address
            is_a_view = holding.buffers > _FEW and views.is_one(_last_below(ways, node))
            found[place] = Sight(holding, address, found[top].is_on_a_device, is_a_view, True)
    return found


class _Views:
    """Some libraries' views own a share of the memory, so that no step leads to their base."""

    def __init__(self, look: Look) -> None:
        assert look.scene is not None
        self._libraries, self._scene = look.libraries, look.scene

    def is_one(self, node: int) -> bool:
        array = self._arrays.get(self._scene.holdings.graph.addresses[node])
        return array is not None and any(
            way.kind == "copy" for way in self._libraries.lighter(array)
        )

    @lazy
    def _arrays(self) -> dict[int, object]:
        arrays = list(chain.from_iterable(self._scene.survey.arrays.values()))
        return dict(zip(map(id, arrays), arrays, strict=True))


def _last_below(ways: Ways, node: int) -> int:
    while children := ways.paths.below.get(node):
        node = children[-1]
    return max(node, 0)


def _parts(ways: Ways, top: Place) -> Iterator[tuple[Place, int, Holding]]:
    """The nearest first, each with its node."""
    spelled, below, holdings = ways.paths.steps, ways.paths.below, _sum_up(ways)
    pending = [(top, head) for head in ways.paths.heads.values() if head in holdings][:1]
    for place, node in pending:
        yield place, node, holdings[node]
        inside, children = [node], list[int]()
        for inner in inside:
            for child in filter(holdings.__contains__, below.get(inner, ())):
                (children if spelled[child] else inside).append(child)
        if len(children) <= _MOST_CHILDREN:
            named = (child for child in children if spelled[child] not in (GRAPH, *_TO_A_BASE))
            pending += ((Place(place.path + spelled[child], place), child) for child in named)


def _sum_up(ways: Ways) -> dict[int, Holding]:
    paths, own = ways.paths, defaultdict[int, list[Sequence[int]]](list)
    for block, node in ways.ends.items():
        own[paths.nearest(node)].append((block.nbytes, 1, 0, 0))

    def total(node: int, rows: list[Sequence[int]]) -> Holding:
        holding, step = Holding(*map(sum, zip(*rows, strict=True))), paths.steps.get(node)
        if step == GRAPH:
            return holding._replace(in_graphs=holding.nbytes, behind_views=0)
        return holding._replace(behind_views=holding.nbytes) if step in _TO_A_BASE else holding

    holdings = {node: total(node, rows) for node, rows in own.items()}
    for node, children in reversed(paths.below.items()):
        if rows := [*own.get(node, ()), *filter(None, map(holdings.get, children))]:
            holdings[node] = total(node, rows)
    return holdings

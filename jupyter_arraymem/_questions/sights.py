"""What each variable and each of its parts holds, for comparing one look with the next."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from .._analysis.labels import holder_of
from .._model.account import WORTH_NAMING
from .._model.block import Block, is_on_host
from .._model.growth import Holding, Place, Sight
from .._model.path import GRAPH
from .._model.path_tree import Ways
from .._model.snapshot import bytes_of
from .look import MOST_IN_A_REPORT, Look

_MOST_CHILDREN = 64
"""With more, it is a collection: it is what grows, and not its items."""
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
    found, opened = dict[Place, Sight](), list[int]()
    starts, addresses = look.scene.holdings.starts, look.scene.holdings.graph.addresses
    for root, blocks in sorted(held.items()):
        place, nbytes = Place(look.names[root]), bytes_of(blocks)
        is_on_a_device = not is_on_host(blocks[-1].device)
        found[place] = Sight(
            Holding(nbytes, len(blocks)), addresses[starts[root][0]], is_on_a_device
        )
        opened += [root] * (len(blocks) <= MOST_IN_A_REPORT and has_changed(place, nbytes))
    opened.sort(key=lambda root: -len(held[root]))
    for root, ways in look.ways_from(opened[:_MOST_ROOTS_OPENED]).items():
        top = Place(look.names[root])
        for place, node, holding in islice(_parts(ways, top), _MOST_PARTS):
            address = addresses[node] if node > 0 else found[top].address
            found[place] = Sight(holding, address, found[top].is_on_a_device)
    return found | dict(_beyond_the_arrays(look) if look.complete else ())


def _beyond_the_arrays(look: Look) -> Iterator[tuple[Place, Sight]]:
    starts = look.scene.holdings.starts if look.scene else {}
    for root in look.outline.roots:
        [number, *_] = look.roots_named[root.name]
        if root.holder in ("library", "native") and root.nbytes:
            yield Place(root.name, kind="library"), Sight(Holding(root.nbytes))
        if holder_of(number) == "user" and (root.python or 0) >= WORTH_NAMING and number in starts:
            yield Place(root.name, kind="python"), Sight(Holding(root.python or 0))
    for group in look.outline.groups or ():
        if group.holder == "user" and group.python >= WORTH_NAMING:
            yield Place(group.roots[0], kind="python"), Sight(Holding(group.python))


def _parts(ways: Ways, top: Place) -> Iterator[tuple[Place, int, Holding]]:
    """The nearest first, each with its node."""
    steps, below, holdings = ways.paths.steps, ways.paths.below, _sum_up(ways)
    pending = [(top, head) for head in ways.paths.heads.values() if head in holdings][:1]
    for place, node in pending:
        yield place, node, holdings[node]
        inside, children = [node], list[int]()
        for inner in inside:
            for child in filter(holdings.__contains__, below.get(inner, ())):
                (children if steps[child] else inside).append(child)
        if len(children) <= _MOST_CHILDREN:
            named = (child for child in children if steps[child] not in (GRAPH, *_TO_A_BASE))
            pending += ((Place(place.path + steps[child], place), child) for child in named)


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

"""What dies through a cache with weak keys, as a jitted function's constants die with it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from .._heap.graph import Ints
from .._model.block import Block
from .holdings import Holdings


class Entry(NamedTuple):
    """The cache holds `parts` for as long as `key` lives. All are nodes."""

    key: int
    parts: Sequence[int]


def blocks_that_die(
    holdings: Holdings,
    caches: Mapping[int, list[Entry]],
    dropped: Collection[int],
    dead: Iterable[int],
    pinned: Iterable[int],
) -> set[Block]:
    """If the roots in `dropped` go, and the nodes in `dead`. Those in `pinned` never die."""
    graph = holdings.graph
    kept = chain.from_iterable(nodes for r, nodes in holdings.starts.items() if r not in dropped)
    surely = graph.unsearched([*caches, *dead])
    held_unseen = chain(pinned, graph.held_unseen())
    graph.search(chain(kept, holdings.modules or (), held_unseen), surely)
    entries = list(chain.from_iterable(caches.values()))
    # An entry that leads to its own key never goes. So all start alive, and go as their keys do.
    while True:
        alive = surely[:]
        graph.search(chain.from_iterable(entry.parts for entry in entries), alive)
        staying = [entry for entry in entries if _stays(entry.key, alive, caches)]
        if len(staying) == len(entries):
            break
        entries = staying
    claims = zip(holdings.claimants, holdings.claimed, strict=True)
    return set(holdings.claimed).difference(b for node, b in claims if _stays(node, alive, caches))


def _stays(node: int, alive: Ints, caches: Collection[int]) -> bool:
    return alive[node] > 0 or not node or node in caches

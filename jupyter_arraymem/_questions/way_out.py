"""The end of `why`: the command that frees a target, what else it takes, and what it leaves."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .._analysis import advice, promises
from .._analysis.labels import Label, holder_of
from .._model.block import Block
from .._model.outcomes import KEYWORDS
from .._model.path import UNSPELLED
from .._model.records import Buffer
from .._model.sizes import format_size
from .._views import words
from .look import Look
from .targets import Target, blocks_below

_LEAST_WORTH_IT = 1024
_MOST_PLACES = 3
_MOST_SEARCHES = 20
_LONGEST_PLACE = 70


class WayOut(NamedTuple):
    command: str | None
    frees: int | None
    also_drops: tuple[str, ...]
    notes: list[str]


def advise(look: Look, target: Target, buffers: Sequence[Buffer]) -> WayOut:
    """`buffers` are the target's, largest first and with their paths."""
    sizes = _by_label(look, target.blocks)
    records = look.scene.survey.records() if look.scene else ()
    # A loss reaches the model's weights through its graph, but they are no part of it.
    own = blocks_below(look, target.nodes, records) if records and target.nodes else ()
    named = advice.roots_to_free(target.roots, sizes, _by_label(look, own) or sizes)
    dropped = promises.dropped_with(named, look.sizes)
    dying = set(promises.dying(dropped, look.sizes))
    staying = {k: size for k, size in sizes.items() if not k.outsiders and k not in dying}
    notes = list(_what_stays(look, staying, dropped.union(target.roots)))
    if not named:
        return WayOut(None, None, (), notes)
    frees = sum(map(look.sizes.__getitem__, dying))
    if frees < _LEAST_WORTH_IT and _LEAST_WORTH_IT * frees < sizes.total():
        return WayOut(None, None, (), [*notes, f"Freeing it gives back only {format_size(frees)}."])
    own_bytes = sum(block.nbytes for block in own)
    if own and 2 * own_bytes < sum(sizes[label] for label in dying):
        notes.append("Most of it is autograd graphs. .detach() or .item() keeps the values alone.")
    others = sorted(filter(look.source, dropped.difference(target.roots)))
    variables = [root for root in others if holder_of(root) == "user"]
    in_graphs = [v for v in variables[:_MOST_SEARCHES] if _via_graph(look, v, target, records)]
    if in_graphs:
        holders = words.names(_names(look, in_graphs))
        notes.append(f"It is in the autograd graph of {holders}. Detach those to keep the values.")
    notes += _gentler_way(
        look, [root for root in variables if root not in in_graphs], target, buffers
    )
    goes = [k for k in dying if k.holder != "garbage"]
    besides = sum(look.sizes[label] - sizes.get(label, 0) for label in goes)
    notes += _what_else_goes(look, others, besides)
    spelled = (f"globals()[{n!r}]" if n in KEYWORDS else n for n in _names(look, sorted(named)))
    return WayOut(" ".join(["%live_arrays free", *spelled]), frees, _names(look, others), notes)


def _via_graph(look: Look, variable: int, target: Target, records: Sequence[int]) -> bool:
    if not records or look.scene is None:
        return False
    own = blocks_below(look, look.scene.holdings.starts[variable], records)
    return set(own).isdisjoint(target.blocks)


def _by_label(look: Look, blocks: Iterable[Block]) -> Counter[Label]:
    sizes = Counter[Label]()
    for block in blocks:
        sizes[look.verdicts.labels[block]] += block.nbytes
    return sizes


def _names(look: Look, roots: Iterable[int]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(look.names.__getitem__, roots)))


def _what_stays(look: Look, staying: dict[Label, int], going: set[int]) -> Iterator[str]:
    if staying:
        variables = {root for label in staying for root in label.variables} - going
        holders = sorted(variables or {root for k in staying for root in k.history} - going)
        yield (
            f"{format_size(sum(staying.values()))} of it stays, since it is also held by "
            f"{words.names(_names(look, holders))}."
        )


def _gentler_way(
    look: Look, variables: list[int], target: Target, buffers: Sequence[Buffer]
) -> Iterator[str]:
    """Where a variable holds the target as one of its entries, the rest of it need not go."""
    largest = buffers[0]
    paths = dict(zip(largest.roots, largest.paths, strict=False))
    containers = [name for name in _names(look, variables) if paths.get(name) != name]
    if not containers:
        return
    places = [paths.get(name, UNSPELLED) for name in containers]
    are_plain = all(len(place) <= _LONGEST_PLACE and "<" not in place for place in places)
    step = f"take it out of {words.names(containers)}"
    if len(buffers) == 1 and len(places) <= _MOST_PLACES and are_plain:
        step = f"delete or replace {', '.join(places)}"
    elif len(places) == 1 and not target.roots and places[0].startswith(target.text):
        step = f"delete or replace {words.short_path(target.text, 200)}"
    yield f"To free it alone, and keep the rest of {words.names(containers)}: {step}."


def _what_else_goes(look: Look, others: Sequence[int], besides: int) -> Iterator[str]:
    history = _names(look, (root for root in others if holder_of(root) != "user"))
    costs = [f"drops {words.names(history)}"] * bool(history)
    costs += [f"takes {format_size(besides)} of other arrays with it"] * (besides > 0)
    if costs:
        yield f"The command below also {', and '.join(costs)}."
    yield from {source.loses for source in map(look.source, others) if source and source.loses}

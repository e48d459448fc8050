"""This module splits the bytes of the notebook or of a target by part, role, dtype or device."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain, filterfalse

from .._analysis.parts import Traits, leaf, parts_of
from .._analysis.retainer_sets import holder_of
from .._libraries.adapter import Autograd
from .._model.basics import grouped
from .._model.block import Block
from .._model.blocks import joined
from .._model.parts import (
    BORROWED,
    DEEPEST,
    NOTEBOOK,
    Grouping,
    Part,
    Role,
    merged,
    whole_block,
    whole_of,
)
from .._model.path import GRAPH, UNSPELLED, RetainerPaths
from .._model.records import HISTORY
from .._scan.analysis import Analysis
from .._scan.scan import MOST_IN_A_REPORT
from .graphs import weights_in_graphs, with_shared_graphs
from .shares import Origin, divided
from .targets import TO_GRAPHS, Target, ways_in

_SECONDS_PER_PATH = 1e-5
_IN_THE_NOTEBOOK = ("user", *sorted(HISTORY, reverse=True))
_RANKS: tuple[Role, ...] = ("other", "weights", "activations", "gradients", "optimizer")
"""On one path the later wins: an optimizer's state and gradients have the weights' structure."""
_WORDS: dict[Role, re.Pattern[str]] = {
    "optimizer": re.compile(r"(?<![a-z])opt(?:imizer)?_?states?(?![a-z])|'exp_avg"),
    "gradients": re.compile(r"(?<![a-z])grad(?:ient)?s?(?![a-z])"),
    "weights": re.compile(
        r"(?<![a-z])(?:params|weights)(?![a-z])|(?:^\W+|\.)(?:kernel|weight|bias)\W*$"
    ),
}


def parts(
    scan: Analysis,
    target: Target | None,
    by: Grouping = "part",
    *,
    shares: bool = True,
    with_objects: bool = True,
) -> Part:
    """Unless it `shares` graphs, what one has saved counts under the entry that is nearest.

    Without `with_objects`, the only plain objects in it are those of tables.
    """
    if target and target.column and by == "part":
        table, step = target.column
        found = (each for each in parts(scan, table).children if each.name == step)
        if column := next(found, None):
            return replace(column, name=target.text)
    every = target.blocks if target else joined(scan.verdicts.groups.values())
    if len(every.rows) > MOST_IN_A_REPORT and len(every) * _SECONDS_PER_PATH > scan.deadline.left:
        raise TimeoutError  # Before it has taken a kilobyte for each.
    blocks = every.oldest_first()
    ways = ways_in(scan, target) if target else _ways_in_the_notebook(scan)
    stated = scan.stated_roles
    traits = _traits(blocks, stated)
    borrowed = weights_in_graphs(scan, ways) if target else set()
    shown = [with_shared_graphs(scan, each) for each in ways] if shares else ways
    blocks, to_pieces = divided(scan, _origin(scan, target), blocks, with_objects=with_objects)
    shown = [*shown, *to_pieces]

    def part(name: str, own: list[Block]) -> Part:
        if target is None:
            return whole_of(name, _parts_of(shown, own, traits))
        return _named(name, target.text, shown, own, borrowed, traits)

    name = target.text if target else NOTEBOOK
    if by == "part":
        return part(name, blocks)
    roles: dict[Block, Role] = {}
    if by == "role":
        roles.update(roles_by_path(scan, _ways_in_the_notebook(scan) if target else ways))
        roles.update((block, role) for block, (role, _) in stated.items())
    groups = grouped(
        (roles.get(whole_block(b), "other") if by == "role" else getattr(b, by), b) for b in blocks
    )
    return whole_of(name, [part(*group) for group in groups.items()])


def top_of_a_row(scan: Analysis, name: str, blocks: list[Block]) -> Part:
    """A root's parts, as far as the first fork."""
    ways = scan.paths_from(scan.roots_named[name]).values()
    try:
        shown = [with_shared_graphs(scan, each) for each in ways]
        origin = _from_roots(scan, [scan.roots_named[name]])
        blocks, to_pieces = divided(scan, origin, blocks, with_objects=False)
    except TimeoutError:
        return Part(name, 0)
    borrowed = weights_in_graphs(scan, ways)
    return _named(name, name, [*shown, *to_pieces], blocks, borrowed, {}, forks=1)


def _origin(scan: Analysis, target: Target | None) -> Origin | None:
    if target is None:
        roots = sorted(scan.heap.holdings.starts)
        return _from_roots(
            scan, [[r for r in roots if holder_of(r) == h] for h in _IN_THE_NOTEBOOK]
        )
    if target.roots:
        return _from_roots(scan, [target.roots])
    if target.whole or not target.values:
        return None
    spell = partial(scan.formatter.from_objects, target.text, list(target.values), effort=TO_GRAPHS)
    return Origin([[list(filter(None, target.nodes))]], spell)


def _from_roots(scan: Analysis, phases: Sequence[Sequence[int]]) -> Origin | None:
    """None unless some of the roots are the notebook's own."""
    starts = scan.heap.holdings.starts
    own = [list(filter(starts.__contains__, roots)) for roots in phases]
    spell = partial(scan.formatter.from_roots, list(chain(*own)), effort=TO_GRAPHS)
    return Origin([[starts[root] for root in roots] for roots in own], spell) if any(own) else None


def _named(
    name: str,
    text: str,
    ways: Iterable[RetainerPaths],
    blocks: list[Block],
    borrowed: set[Block],
    traits: Traits,
    forks: int = DEEPEST,
) -> Part:
    """The parts below the target `text`, with the weights in its graphs set apart."""
    own = list(filterfalse(borrowed.__contains__, blocks)) if borrowed else blocks
    found = [_at(text, each) for each in _parts_of(ways, own, traits, forks)]
    if len(own) < len(blocks):
        weights = leaf(BORROWED, list(filter(borrowed.__contains__, blocks)), traits)
        found.append(weights if text.endswith(BORROWED) else whole_of(name, [weights]))
    return merged([replace(each, name=name) for each in found]) if found else Part(name, 0)


def _parts_of(
    every_way: Iterable[RetainerPaths], blocks: list[Block], traits: Traits, forks: int = DEEPEST
) -> list[Part]:
    found: list[Part] = []
    for ways in every_way:
        if own := list(filter(ways.ends.__contains__, blocks)):
            found += parts_of(ways, own, traits, forks)
            blocks = list(filterfalse(ways.ends.__contains__, blocks))
    return [*found, leaf(UNSPELLED, blocks, traits)] if blocks else found


def _at(text: str, part: Part) -> Part:
    """Returns the part that `text` names. A library's root is a step or two below its module."""
    way = part.name
    while len(part.children) == 1 and text.startswith(way := way + part.children[0].name):
        [part] = part.children
    return part


def _ways_in_the_notebook(scan: Analysis) -> list[RetainerPaths]:
    """Finds one way to each buffer: from the root with the plainest, or else from the oldest."""
    if scan.heap.is_empty:
        return []
    inside: list[Block] = []
    outside: dict[int, list[Block]] = defaultdict(list)
    for held_by, blocks in scan.verdicts.groups.items():
        (inside if held_by.holder in _IN_THE_NOTEBOOK else outside[held_by.roots[0]]).extend(blocks)
    starts = scan.heap.holdings.starts
    roots = sorted(starts)
    phases = [[starts[r] for r in roots if holder_of(r) == holder] for holder in _IN_THE_NOTEBOOK]
    forest = scan.verdicts.routes.forest(phases, inside, scan.formatter.weights)
    others = scan.formatter.ways(outside, TO_GRAPHS)
    return [
        scan.formatter.shown(scan.formatter.from_roots(roots, forest, TO_GRAPHS)),
        *others.values(),
    ]


def _traits(blocks: Collection[Block], stated: Mapping[Block, tuple[Role, bool]]) -> Traits:
    weights = {block: frozen for block, (role, frozen) in stated.items() if role == "weights"}
    shards = {block: block.shape == block.whole.shape for block in blocks if block.whole}
    return {
        "frozen": {block for block, is_frozen in weights.items() if is_frozen},
        "trainable": {block for block, is_frozen in weights.items() if not is_frozen},
        "sharded": {block for block, is_whole in shards.items() if not is_whole},
        "replicated": {block for block, is_whole in shards.items() if is_whole},
    }


def roles_by_path(
    scan: Analysis, every_way: Iterable[RetainerPaths], *, all_by_name: bool = False
) -> Iterator[tuple[Block, Role]]:
    """Yields each block's role from the classes on its path, and in plain trees from the names."""
    by_names = scan.libraries.each(Autograd.names_tell_roles)
    for paths, ends in every_way:
        by_class = dict.fromkeys(paths.heads.values(), 0)
        by_name = {head: _rank_of_step(name) for name, head in paths.heads.items()}
        for parent, children in scan.deadline.each(paths.below.items()):
            for child in children:
                step = paths.steps[child]
                rank = _RANKS.index("activations") if step == GRAPH else _rank_of_node(scan, child)
                by_class[child] = max(by_class[parent], rank)
                by_name[child] = max(by_name[parent], _rank_of_step(step))
        for block, end in ends.items():
            node = paths.nearest(end)
            named = by_name.get(node, 0) if all_by_name or block.library in by_names else 0
            yield block, _RANKS[max(by_class.get(node, 0), named)]


def _rank_of_node(scan: Analysis, node: int) -> int:
    cls = scan.formatter.weights.class_of(node)
    role = None if cls is None else scan.libraries.container_of(cls).role(cls)
    return _RANKS.index(role or "other")


@lru_cache(maxsize=256)
def _rank_of_step(step: str) -> int:
    name = step.rpartition(": ")[2].lower()  # Of a function's variable, the variable.
    return next((_RANKS.index(role) for role, word in _WORDS.items() if word.search(name)), 0)

"""This module tells from its path what a buffer is for: weights, gradients and so on."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from .._libraries.adapter import Autograd
from .._model.block import Block
from .._model.parts import Role
from .._model.path import GRAPH, RetainerPaths
from .._scan.analysis import Analysis

_RANKS: tuple[Role, ...] = ("other", "weights", "activations", "gradients", "optimizer")
"""On one path the later wins: an optimizer's state and gradients have the weights' structure."""
_WORDS: dict[Role, re.Pattern[str]] = {
    "optimizer": re.compile(r"(?<![a-z])opt(?:imizer)?_?states?(?![a-z])|'exp_avg"),
    "gradients": re.compile(r"(?<![a-z])grad(?:ient)?s?(?![a-z])"),
    "weights": re.compile(
        r"(?<![a-z])(?:params|weights)(?![a-z])|(?:^\W+|\.)(?:kernel|weight|bias)\W*$"
    ),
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

"""What each buffer is for. See "Roles" in docs/parts.md."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import compress

from .._model.block import Block
from .._model.parts import Role
from .._model.path import GRAPH
from .._model.path_tree import Ways
from .look import Look

_RANKS: tuple[Role, ...] = ("other", "weights", "activations", "gradients", "optimizer")
"""On one path the later wins: an optimizer's state and gradients have the weights' structure."""
_WORDS: dict[Role, re.Pattern[str]] = {
    "optimizer": re.compile(r"(?<![a-z])opt(?:imizer)?_?states?(?![a-z])|'exp_avg"),
    "gradients": re.compile(r"(?<![a-z])grad(?:ient)?s?(?![a-z])"),
    "weights": re.compile(
        r"(?<![a-z])(?:params|weights)(?![a-z])|(?:^\W+|\.)(?:kernel|weight|bias)\W*$"
    ),
}


def stated_roles(look: Look) -> dict[Block, tuple[Role, bool]]:
    """Of the arrays that tell their own, each with whether it is a frozen weight."""
    if look.stated_roles is None:
        look.stated_roles = _ask_the_arrays(look)
    return look.stated_roles


def _ask_the_arrays(look: Look) -> dict[Block, tuple[Role, bool]]:
    if look.scene is None:
        return {}
    survey, holdings = look.scene.survey, look.scene.holdings
    by_node: dict[int, tuple[Role, bool]] = {}
    for adapter, arrays in survey.arrays.items():
        told = look.libraries.ask(adapter, lambda a, b: list(a._roles(b)), adapter, arrays) or []
        nodes = survey.capture.find(id(array) for array, _, _ in told)
        by_node.update(zip(nodes, ((role, frozen) for _, role, frozen in told), strict=True))
    by_node.pop(0, None)
    claims = zip(holdings.claimants, holdings.claimed.objects, strict=False)
    found: dict[Block, tuple[Role, bool]] = {}
    for node, block in compress(claims, map(by_node.__contains__, holdings.claimants)):
        # A weight's transpose, saved in a graph, is no activation.
        if block not in found or found[block][0] == "activations":
            found[block] = by_node[node]
    return found


def roles_by_path(
    look: Look, every_way: Iterable[Ways], *, all_by_name: bool = False
) -> Iterator[tuple[Block, Role]]:
    """From the classes on each block's path, and for JAX's plain trees from the names too."""
    for paths, ends in every_way:
        by_class = dict.fromkeys(paths.heads.values(), 0)
        by_name = {head: _rank_of_step(name) for name, head in paths.heads.items()}
        for parent, children in look.deadline.each(paths.below.items()):
            for child in children:
                step = paths.steps[child]
                rank = _RANKS.index("activations") if step == GRAPH else _rank_of_node(look, child)
                by_class[child] = max(by_class[parent], rank)
                by_name[child] = max(by_name[parent], _rank_of_step(step))
        for block, end in ends.items():
            node = paths.nearest(end)
            named = by_name.get(node, 0) if all_by_name or block.library == "jax" else 0
            yield block, _RANKS[max(by_class.get(node, 0), named)]


def _rank_of_node(look: Look, node: int) -> int:
    cls = look.speller.signs.class_of(node)
    role = None if cls is None else look.libraries.container_of(cls).role(cls)
    return _RANKS.index(role or "other")


@lru_cache(maxsize=256)
def _rank_of_step(step: str) -> int:
    name = step.rpartition(": ")[2].lower()  # Of a function's variable, the variable.
    return next((_RANKS.index(role) for role, word in _WORDS.items() if word.search(name)), 0)

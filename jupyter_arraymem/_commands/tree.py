"""`tree` splits the bytes of the notebook, or of a target, into parts."""

from argparse import Namespace
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from .._explain.targets import resolve
from .._explain.tree import parts
from .._model import codec
from .._model.errors import InputError
from .._model.parts import GROUPINGS, NOTEBOOK, Grouping, Part, Tree, down_to, grouping, whole_of
from .._model.text import quoted
from .._scan.analysis import Analysis
from .._views import tree as tree_view
from . import cluster
from .base import ENGINES, Context, Flag, whole_number
from .cluster import Answers, ClusterCommand, Rule


@dataclass(frozen=True)
class ShowTree(ClusterCommand[Tree]):
    """Split the bytes by part, role, dtype or device."""

    name, usage, takes = "tree", "[TARGET]", range(2)
    flags = (
        Flag("--by", f"tree: {', '.join(GROUPINGS)}", "WHAT"),
        Flag("--depth", "tree: open every part, as far as N steps", "N"),
        ENGINES,
    )
    by: Grouping = "part"
    depth: int | None = None

    def __post_init__(self) -> None:
        if (depth := self.depth) is not None and (type(depth) is not int or depth < 1):
            raise InputError(f"The depth is a whole number from 1 up, not {quoted(str(depth))}.")

    @classmethod
    def parse(cls, words: list[str], flags: Namespace) -> Self:
        return cls(tuple(words), grouping(flags.by or "part"), whole_number("--depth", flags.depth))

    def run(self, context: Context) -> Tree:
        def question(scan: Analysis) -> Tree:
            top = parts(scan, resolve(scan, self.targets[0]) if self.targets else None, self.by)
            top = top if self.depth is None else down_to(top, self.depth)
            return Tree(top, self.by, scan.complete, scan.outline.warnings, self.depth)

        return context.scanner().analyze(question)

    def render(self, result: Tree) -> str:
        return tree_view.tree(result)

    def read(self, document: Any) -> Tree:
        return codec.decode(document | {"top": document}, Tree)

    def merge(self, answers: Answers[Tree]) -> Tree:
        own: dict[str, Rule] = {"by": lambda _: self.by, "depth": lambda _: self.depth}
        return answers.joined(Tree, top=self._top, flags=lambda _: answers.flag, **own)

    def _top(self, each: Mapping[str, Part]) -> Part:
        """Returns the whole. The engines' roots are its children, or those of each role or such."""
        children: list[Part] = []
        for tag, top in each.items():
            if self.by == "part":
                children += self._roots(tag, top)
                continue
            for group in top.children:
                inner = self._roots(tag, replace(group, name=top.name))
                name = tag + group.name if self.by == "device" else group.name
                children.append(whole_of(name, inner) if inner else replace(group, name=name))
        whole = whole_of(next(iter(self.targets), NOTEBOOK), children)
        return whole if self.depth is None else down_to(whole, self.depth)

    def _roots(self, tag: str, top: Part) -> tuple[Part, ...]:
        roots = [top] if self.targets else top.children
        return cluster.renamed({tag: [root for root in roots if root.size]})

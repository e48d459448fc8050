"""This module tells which cells and functions name each variable.

Any word counts, also in a string or a magic, since queries and formulas name variables there.
"""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from types import CodeType, FunctionType

from ..._analysis.retainer_sets import holder_of
from ..._heap import paths
from ..._model.basics import grouped, lazy, reachable
from ..._model.path import normalised
from ..._model.savings import UNUSED_FOR
from ..._scan.analysis import HeapAnalysis

_WORD = re.compile(r"[^\W\d]\w*")
_MAGIC_OR_SHELL = re.compile(r"^([ \t]*)(?:%%?time(?:it)?\b[ \t]*|[%!].*)", re.MULTILINE)
_ONLY_QUESTIONS = re.compile(r"(?:\s*+(?:%live_arrays\b|#).*+)*+\s*+")


class Mentions:
    """These are the names in a notebook's cells. A cell that only asks us a question has none."""

    def __init__(self, scan: HeapAnalysis) -> None:
        self._scan, self._bound_by = scan, cache(_bound_by)
        cells = enumerate(list(scan.host.cells))
        self._cells = {n: code for n, code in cells if not _ONLY_QUESTIONS.fullmatch(code)}

    def last_named(self, name: str) -> int | None:
        return self._by_name[name][-1] if name in self._by_name else None

    def made_in(self, name: str) -> int | None:
        """Returns the last cell that binds it, or else the first that names it."""
        cells = self._by_name.get(name, [])
        binding = (n for n in reversed(cells) if name in self._bound_by(self._cells[n]))
        return next(binding, next(iter(cells), None))

    def last_used(self, name: str) -> int:
        """Returns the last cell that names it since the one that made it, or 0."""
        last = self.last_named(name)
        return last if last and last != self.made_in(name) else 0

    def unused(self, variables: Iterable[int]) -> list[int]:
        """Returns those that no recent cell has named, by itself or through what it names."""
        scan, recent = self._scan, list(self._cells)[-UNUSED_FOR:]
        if len(self._cells) <= UNUSED_FOR:
            return []
        named = {word for number in recent for word in _words(self._cells[number])}
        if not (idle := [root for root in variables if scan.names[root] not in named]):
            return []
        holdings = scan.heap.holdings
        parents, new = holdings.graph.unsearched(holdings.boundary), set(named)
        while new:
            roots = (root for name in new for root in scan.roots_named.get(name, ()))
            starts = (
                n for r in roots if holder_of(r) == "user" for n in holdings.starts.get(r, ())
            )
            functions = filter(self._functions.__contains__, holdings.graph.search(starts, parents))
            new = {word for node in functions for word in self._functions[node][1]} - named
            named |= new
        # What a name in use leads to is in use, under its other names too.
        idle = [root for root in idle if all(parents[n] <= 0 for n in holdings.starts[root])]
        return [root for root in idle if scan.names[root] not in named]

    def readers(self, names: Iterable[str]) -> list[str]:
        """Returns the notebook's functions that name any of these variables."""
        wanted = set(names)
        return sorted({name for name, words in self._functions.values() if wanted & words})

    @lazy
    def _by_name(self) -> dict[str, list[int]]:
        cells = self._scan.deadline.each(self._cells.items(), 16)
        return dict(grouped((word, number) for number, code in cells for word in _words(code)))

    @lazy
    def _functions(self) -> dict[int, tuple[str, set[str]]]:
        """The notebook's live functions by node, each with its name and the words in it."""
        scan, holdings = self._scan, self._scan.heap.holdings
        every = paths.tracked([id(FunctionType)], by_class=True)
        own = [each for each in every if each.__globals__ is scan.host.namespace]
        starts = (
            n for r, nodes in holdings.starts.items() if holder_of(r) == "user" for n in nodes
        )
        live, nodes = (
            holdings.graph.reached(starts, holdings.boundary),
            scan.heap.find(map(id, own)),
        )
        return {
            node: (function.__code__.co_name, set(_words_in_code(function.__code__)))
            for node, function in zip(nodes, own, strict=True)
            if live[node] > 0
        }


def _words(text: str) -> set[str]:
    return set(_WORD.findall(normalised(text)))


def _words_in_code(code: CodeType) -> Iterator[str]:
    for each in reachable(
        [code], lambda outer: (c for c in outer.co_consts if type(c) is CodeType)
    ):
        yield from each.co_names
        yield from (word for text in each.co_consts if type(text) is str for word in _words(text))


def _bound_by(cell: str) -> set[str]:
    """Returns the names that a cell assigns to, outside its functions and classes."""

    def inner(node: ast.AST) -> Iterable[ast.AST]:
        has_a_scope = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
        return () if has_a_scope else ast.iter_child_nodes(node)

    with (
        suppress(SyntaxError, ValueError, RecursionError),
        warnings.catch_warnings(action="ignore"),
    ):
        tree: ast.AST = ast.parse(_MAGIC_OR_SHELL.sub(r"\1", cell))
        nodes = reachable([tree], inner)
        return {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    return set()

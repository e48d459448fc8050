"""This module turns the objects on some routes into code that names them."""

import ast
import re
import sys
from collections import deque
from collections.abc import Iterator
from itertools import pairwise
from types import CellType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from ..._heap import boundary, static
from ..._heap.paths import Spelling
from ..._libraries.container import ORDINARY
from ..._libraries.edits import Steps
from ..._model.path import is_local
from ..._model.text import short_path
from ..._scan.analysis import HeapAnalysis

_CLOSURE = re.compile(r"\.<closure (\w+)>")
_PRIVATE = re.compile(r"\._(?!_)(?!\w*cache)", re.IGNORECASE)
_LONGEST_WAY = 40


class AccessExpressions:
    """These are the objects on some routes, each with the code that evaluates to it."""

    def __init__(
        self, scan: HeapAnalysis, spelling: Spelling, *, start_at_modules: bool = False
    ) -> None:
        self._scan, self._libraries, self.start_at_modules = scan, scan.libraries, start_at_modules
        self.spelling, self.paths, self.values = spelling, spelling.paths, spelling.values
        self._expressions: dict[int, Steps | None] = {}

    def name(self, node: int) -> str:
        """Returns its path, for a sentence."""
        return short_path(str(self.paths.path(node) or ""), 80)

    def trail(self, node: int) -> list[int]:
        """The spelled nodes on the way, from the start."""
        nodes = self.paths.trail(spelled)[1:] if (spelled := self.paths.nearest(node)) else []
        return list(filter(self.values.__contains__, nodes))

    def edges_to(self, node: int) -> Iterator[tuple[int, int]]:
        while (parent := self.spelling.parents[node]) != node:
            yield parent, node
            node = parent

    def expression(self, node: int) -> Steps | None:
        """Returns code that evaluates to this very object, if there is any that users may run."""
        if node not in self._expressions:
            self._expressions[node] = self._spell(node)
        return self._expressions[node]

    def _spell(self, node: int) -> Steps | None:
        trail = self.trail(node)
        if trail[-1:] != [node] or len(trail) > _LONGEST_WAY or node in self.spelling.owners:
            return None
        start, rest = self._origin(trail)
        code = list(map(self._as_code, rest))
        if start is None or None in code:
            return None
        found = (start, *filter(None, code))
        is_a_librarys = self.start_at_modules and not self._starts_at_the_users(trail[0])
        return None if is_a_librarys and _PRIVATE.search("".join(found)) else found

    def public_owner(self, node: int) -> int:
        """Returns the node, or else that of the library's object whose private part it is."""
        trail = [each for each in self.trail(node) if each not in self.spelling.owners]
        for outer, inner in pairwise(trail):
            if self.paths.steps[inner].startswith("._") and self.is_a_whole(outer):
                return outer
        return node

    def is_a_whole(self, node: int) -> bool:
        """Tells whether it is a library's object, which people think of as one thing."""
        value = self.values[node]
        return is_a_librarys(value) or self._libraries.container_of(type(value)) is not ORDINARY

    def holder_of(self, node: int) -> int:
        """The object whose entry or attribute it is."""
        parent = self.spelling.parents[node]
        return self.spelling.parents[parent] if parent in self.spelling.owners else parent

    def _origin(self, trail: list[int]) -> tuple[str | None, list[int]]:
        """Where the expression starts, and the nodes after that."""
        head = self.paths.steps[self.paths.above[trail[0]]]
        if not self.start_at_modules:
            is_nameless = self.paths.steps[trail[0]] or ".<" in head or is_local(head)
            return None if is_nameless else head, trail[1:]
        for position, node in reversed(list(enumerate(trail))):
            value = self.values[node]
            if known := self._libraries.container_of(type(value)).public_name(value):
                return self._scan.formatter.module_name(known[0]) + known[1], trail[position + 1 :]
        if head in self._scan.host.namespace or head not in sys.modules:
            return head if _is_code(head) else None, trail[1:]
        return self._scan.formatter.module_name(head), trail[1:]

    def _starts_at_the_users(self, start: int) -> bool:
        module = self.spelling.owners.get(start, self.values[start])
        name = static.module_dict(module).get("__name__")
        return static.is_a(module, ModuleType) and boundary.is_users_module(name)

    def _as_code(self, node: int) -> str | None:
        step, above = self.paths.steps[node], self.paths.above[node]
        if node in self.spelling.public:
            container = self._libraries.container_of(type(self.values[above]))
            return step if container.gives_its_own_objects else None
        function: Any = self.spelling.owners.get(above)
        if type(function) is FunctionType and (name := _CLOSURE.fullmatch(step)):
            variables = function.__code__.co_freevars
            if name[1] in variables:
                return f".__closure__[{variables.index(name[1])}].cell_contents"
        return step if not step or _is_code(f"_{step}") else None


def _is_code(text: str) -> bool:
    try:
        ast.parse(text, mode="eval")
    except (SyntaxError, ValueError):
        return False
    return True


def is_plain(value: object) -> bool:
    """Tells whether it is a container of Python's own, which belongs to whatever holds it."""
    is_a_wrapper = type(value) is CellType or type(value) is SimpleNamespace
    return is_a_wrapper or is_collection(value) or static.is_a(value, tuple)


def is_collection(value: object) -> bool:
    """Tells whether its `.clear()` is Python's own."""
    is_one = any(static.is_a(value, cls) for cls in (list, dict, set, deque))
    return is_one and type(static.class_attribute(type(value), "clear")) is type(list.clear)


def is_a_librarys(value: object) -> bool:
    """Tells whether only a library knows what this object needs of its contents."""
    if type(value) is FunctionType:
        return not boundary.is_users_module(value.__module__)
    module = static.module_name(type(value))
    is_pythons = module == "builtins" or is_collection(value) or type(value) is SimpleNamespace
    return not (is_pythons or boundary.is_users_module(module))

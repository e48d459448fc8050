"""The objects on some routes, as code that names them."""

import ast
import re
import sys
from collections import deque
from collections.abc import Iterator
from types import FunctionType, ModuleType, SimpleNamespace, WrapperDescriptorType
from typing import Any

from ..._heap import static, steps, walls
from ..._heap.paths import Spelling
from ..._libraries.containers.base import is_stock
from ..._model.path import is_local, is_name
from ..look import Look

Steps = tuple[str, ...]
"""An expression: its start, and each step."""

_CLOSURE = re.compile(r"\.<closure (\w+)>")
_PRIVATE = re.compile(r"\._(?!_)(?!\w*cache)", re.IGNORECASE)
_LONGEST_WAY = 40


class Imports:
    """The modules that a cell has to import. It rebinds no name of the user's."""

    def __init__(self, look: Look) -> None:
        self._namespace, self._aliases = look.host.namespace, look.speller.aliases
        self._needed: dict[str, None] = {}

    def name_of(self, module: str) -> str:
        if alias := self._aliases.get(id(sys.modules.get(module))):
            return alias
        first, *rest = module.split(".")
        found = package = sys.modules.get(first)
        for name in rest:
            found = walls.module_dict(found).get(name)
        is_plain = found is sys.modules.get(module) and all(map(is_name, module.split(".")))
        if not is_plain or self._namespace.get(first, package) is not package:
            return f"__import__('sys').modules[{module!r}]"
        if first not in self._namespace:
            self._needed[module] = None
        return module

    def lines(self, code: str) -> list[str]:
        return [f"import {module}" for module in self._needed if module in code]


class Spots:
    def __init__(self, look: Look, spelling: Spelling, imports: Imports | None = None) -> None:
        """With `imports`, the routes start at modules."""
        self._libraries, self._imports = look.libraries, imports
        self._namespace = look.host.namespace
        self.spelling, self.paths, self.values = spelling, spelling.paths, spelling.values

    def trail(self, node: int) -> list[int]:
        """The spelled nodes on the way, from the start."""
        nodes = self.paths.trail(spelled)[1:] if (spelled := self.paths.nearest(node)) else []
        return list(filter(self.values.__contains__, nodes))

    def edges_to(self, node: int) -> Iterator[tuple[int, int]]:
        while (parent := self.spelling.parents[node]) != node:
            yield parent, node
            node = parent

    def is_start(self, node: int) -> bool:
        return self.spelling.parents[node] == node

    def expression(self, node: int) -> Steps | None:
        """None if no code that users should run evaluates to this very object."""
        trail = self.trail(node)
        if trail[-1:] != [node] or len(trail) > _LONGEST_WAY or node in self.spelling.owners:
            return None
        start, rest = self._origin(trail)
        code = list(map(self._as_code, rest))
        if start is None or None in code:
            return None
        found = (start, *filter(None, code))
        if (
            self._imports
            and not self._starts_at_the_users(trail[0])
            and _PRIVATE.search("".join(found))
        ):
            return None
        return found

    def slots(self, node: int) -> list[Steps]:
        """Each spelling of it in its holder that can be assigned and deleted, as is."""
        if self.is_start(node) or node in self.spelling.public or node not in self.values:
            return []
        parent = self.spelling.parents[node]
        holder = self.holder_of(node)
        if (way := self.expression(holder)) is None or parent not in self.values:
            return []
        found = steps.plain_slots(self.values[holder], self.values[node])
        return [(*way, step) for step in found if _is_plain_to_set(self.values[holder], step)]

    def holder_of(self, node: int) -> int:
        """The object whose entry or attribute it is."""
        parent = self.spelling.parents[node]
        return self.spelling.parents[parent] if parent in self.spelling.owners else parent

    def _origin(self, trail: list[int]) -> tuple[str | None, list[int]]:
        """Where the expression starts, and the nodes after that."""
        head = self.paths.steps[self.paths.above[trail[0]]]
        if self._imports is None:
            is_nameless = self.paths.steps[trail[0]] or ".<" in head or is_local(head)
            return None if is_nameless else head, trail[1:]
        for position, node in reversed(list(enumerate(trail))):
            value = self.values[node]
            if known := self._libraries.container_of(type(value)).public_name(value):
                return self._imports.name_of(known[0]) + known[1], trail[position + 1 :]
        if head in self._namespace or head not in sys.modules:
            return head if _is_code(head) else None, trail[1:]
        return self._imports.name_of(head), trail[1:]

    def _starts_at_the_users(self, start: int) -> bool:
        module = self.spelling.owners.get(start, self.values[start])
        namespace = walls.module_dict(module)
        return static.is_a(module, ModuleType) and _is_users_module(namespace.get("__name__"))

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


def is_the_users(value: object) -> bool:
    if type(value) is FunctionType:
        return _is_users_module(value.__module__)
    return _is_users_module(static.module_name(type(value)))


def _is_users_module(name: object) -> bool:
    return type(name) is str and walls.is_users(name, walls.module_dict(sys.modules.get(name)))


def is_collection(value: object) -> bool:
    """Whether `.clear()` is Python's own."""
    is_one = any(static.is_a(value, cls) for cls in (list, dict, set, deque))
    return is_one and type(static.class_attribute(type(value), "clear")) is type(list.clear)


def _is_code(text: str) -> bool:
    try:
        ast.parse(text, mode="eval")
    except (SyntaxError, ValueError):
        return False
    return True


def _is_plain_to_set(holder: object, step: str) -> bool:
    """Whether assigning and deleting do just that."""
    kind = "item" if step.startswith("[") else "attr"
    methods = [f"__set{kind}__", f"__del{kind}__"]
    if static.is_a(holder, SimpleNamespace) or all(is_stock(holder, m, "torch") for m in methods):
        return kind == "attr"
    found = (static.class_attribute(type(holder), method) for method in methods)
    return all(type(method) is WrapperDescriptorType for method in found)

"""What a library's containers can tell: their steps, their role, and the calls that empty them."""

from collections.abc import Callable, Iterable
from types import FunctionType
from typing import Any

from ..._heap import static
from ..._heap.steps import Public
from ..._model.parts import Role
from ..._model.path import literal
from ..edits import Call, Lighter

HiddenEdges = Callable[[Any], Iterable[tuple[str, object]]]


class Container:
    """For one class and those that derive from it. No method may run code of the user's."""

    toll = 0
    """Above 0, a path goes through it only if there is no other way."""
    gives_its_own_objects = True
    """Whether its public steps evaluate to what it stores, and not to a wrapper or a copy."""
    is_a_record: str = ""
    """If a list of these may be cleared, what is lost."""

    def steps(self, parent: Any) -> Iterable[tuple[str, object]]:
        """Those to what it refers to directly, where only the library can spell them."""
        return ()

    def public_steps(self, parent: Any) -> Iterable[Public]:
        return ()

    def aliases(self, parent: Any) -> Iterable[tuple[str, object]]:
        """More steps that are accepted, but never shown."""
        return ()

    def is_private(self, name: str) -> bool:
        return name.startswith("_")

    def role(self, cls: type) -> Role | None:
        """Of the arrays in it."""
        return None

    def can_delete(self, parent: Any, step: str) -> bool:
        """Whether `del` takes such a step, and drops that child alone."""
        return False

    def lighter(self, value: Any) -> Iterable[Lighter]:
        return ()

    def calls(self, value: Any, hidden_edges: HiddenEdges) -> Iterable[Call]:
        """Those that drop a part of it which the user may do without."""
        return ()

    def release(self, value: Any) -> Call | None:
        """What makes a registry or a cache let go."""
        return None

    def public_name(self, value: Any) -> tuple[str, str] | None:
        """A module that users know, and what follows its name in an expression for `value`."""
        return None


def attribute(value: object, name: str) -> Any:
    return dict.get(static.instance_dict(value) or {}, name)


def table(value: object, name: str) -> list[tuple[Any, Any]]:
    """The items of a dictionary attribute."""
    found = attribute(value, name)
    return list(dict.items(found)) if static.is_a(found, dict) else []


def keyed(items: Iterable[tuple[Any, Any]]) -> Iterable[Public]:
    return (Public(f"[{text}]", child) for key, child in items if (text := literal(key)))


def from_the_end(children: list[Any]) -> Iterable[tuple[str, object]]:
    return ((f"[{index - len(children)}]", child) for index, child in enumerate(children))


def is_stock(value: object, method: str, package: str) -> bool:
    """Whether the method is the library's own, and so does what we take it to do."""
    function = static.class_attribute(type(value), method)
    module = function.__module__ if type(function) is FunctionType else None
    return type(module) is str and module.partition(".")[0] == package

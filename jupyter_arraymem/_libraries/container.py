"""A container is a library's object that holds arrays, such as a model or a table."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from collections.abc import Container as Addresses
from functools import reduce
from types import FunctionType
from typing import Any, NamedTuple

from .._heap import static
from .._heap.keys import KeySpeller
from .._heap.steps import PublicStep
from .._model.parts import Role
from . import slots
from .edits import Call, Code, LossKind, Rewrite, Slot, Steps
from .fields import Field

HiddenEdges = Callable[[Any], Iterable[tuple[str, object]]]


class Pool(NamedTuple):
    """A pool is the processes that one object owns, with the way to end them."""

    members: Sequence[object]
    """Process ids, or objects that have a pool themselves."""
    ending: str = ""
    """A statement, in which `{0}` is an expression for the object."""
    loses: str = ""
    ends_when_dropped: bool = False


class Container:
    """This speaks for one class and those that derive from it. It may run no code of the user's."""

    cost = 0
    """Above 0, a path goes through it only if there is no other route."""
    gives_its_own_objects = True
    """Whether its public steps evaluate to what it stores, and not to a wrapper or a copy."""
    is_transparent = False
    """Whether its objects, although compiled, are known to hide no memory."""
    why_no_slot = ""
    """A clause on why a part that has no slot cannot go alone."""
    is_a_record: str = ""
    """If a list of these may be cleared, what is lost."""

    def steps(self, parent: Any) -> Iterable[tuple[str, object]]:
        """Those to what it refers to directly, where only the library can spell them."""
        return ()

    def public_steps(self, parent: Any) -> Iterable[PublicStep]:
        return ()

    def aliases(self, parent: Any) -> Iterable[tuple[str, object]]:
        """More steps that are accepted, but never shown."""
        return ()

    def is_private(self, name: str) -> bool:
        return name.startswith("_")

    def role(self, cls: type) -> Role | None:
        """Of the arrays in it."""
        return None

    def slots(self, parent: Any, wanted: Addresses[int]) -> Iterable[Slot]:
        """Yields the slots whose values have wanted addresses."""
        return slots.slots(parent, wanted)

    def rebuilt(self, parent: Any, old: Steps, changes: Mapping[str, Code]) -> Code:
        """Returns an expression for its like, with other values in some frozen slots."""
        return slots.rebuilt(parent, old, changes)

    def spare_kind(self, step: str) -> LossKind | None:
        """Tells the kind of loss, if the slot is one that people often do without."""
        return None

    @property
    def has_spare_fields(self) -> bool:
        """Whether `spare_kind` ever finds one."""
        return type(self).spare_kind is not Container.spare_kind

    def rewrites(self, value: Any) -> Iterable[Rewrite]:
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


class PoolOwner(Container):
    """This speaks for a class whose objects start processes."""

    def pool(self, value: Any) -> Pool:
        raise NotImplementedError


class Table(Container):
    """This speaks for a class whose objects people know by their columns or variables."""

    gives_its_own_objects = False

    def fields(self, value: Any) -> Iterable[Field]:
        raise NotImplementedError

    def outline(self, value: Any) -> Hashable:
        """Returns all that tells it from another table with equal arrays, or None if unknown."""
        return None


class Transparent(Container):
    """This stands for compiled objects that are small, or whose arrays are another library's."""

    is_transparent = True


ORDINARY = Container()
"""It serves for every class that no library speaks for."""


def attribute(value: object, name: str) -> Any:
    return dict.get(static.instance_dict(value) or {}, name)


def member(value: object, name: str) -> Any:
    """Returns an attribute that is kept in `__slots__`, or None."""
    return next((held for own, held in static.members(value) if own == name), None)


def below(value: object, *names: str) -> Any:
    """Follows attributes. None if one is missing."""
    return reduce(attribute, names, value)


def table(value: object, name: str) -> list[tuple[Any, Any]]:
    """The items of a dictionary attribute."""
    found = attribute(value, name)
    return list(dict.items(found)) if static.is_a(found, dict) else []


def keyed(items: Iterable[tuple[Any, Any]]) -> Iterable[PublicStep]:
    code = KeySpeller().code
    return (PublicStep(f"[{text}]", child) for key, child in items if (text := code(key)))


def key_steps(keys: Iterable[object]) -> list[str]:
    """Returns the step to each of a table's columns."""
    spelled = enumerate(map(KeySpeller().spell, keys))
    return [key.step if key else f".<column {position}>" for position, key in spelled]


def from_the_end(children: list[Any]) -> Iterable[tuple[str, object]]:
    return ((f"[{index - len(children)}]", child) for index, child in enumerate(children))


def own_attributes(value: object, known: Addresses[str] = ()) -> dict[str, object]:
    """Returns what the user has set on a library's object, and a copy would lack, by step."""
    stored = list(dict.items(static.instance_dict(value) or {}))
    return {f".__dict__[{n!r}]": held for n, held in stored if type(n) is str and n not in known}


def is_stock(value: object, method: str, package: str) -> bool:
    """Whether the method is the library's own, and so does what we take it to do."""
    function = static.class_attribute(type(value), method)
    module = function.__module__ if type(function) is FunctionType else None
    return type(module) is str and module.partition(".")[0] == package

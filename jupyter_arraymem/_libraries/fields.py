"""A table has fields, such as columns, and each shows some bytes of some buffers."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from .._heap import static
from .._heap.referents import referents
from .._model.basics import reachable
from .._model.path import literal

MOST_FIELDS = 5000
"""A wider table is shown by its buffers."""
_PLAIN = frozenset(map(id, (dict, list, tuple)))


class Extent(NamedTuple):
    """This is how much an array shows of the buffer that lies at an address."""

    address: int
    nbytes: int


class Field(NamedTuple):
    """A field is one part of a table, as its owner knows it. It need not be an object."""

    step: str
    type: str = ""
    values: Sequence[object] = ()
    """What it is made of. An array among these may be a view that was made for the question."""
    extents: Sequence[Extent] = ()
    """What it shows besides, where no array stands for that."""
    is_a_cache: bool = False
    """Whether it is made again when it is needed, and so is no part of the table's values."""


class Sample(NamedTuple):
    """These are evenly spread items of an array of Python objects."""

    items: list[object]
    length: int
    """Of the whole array."""


class Views:
    """This part of an adapter tells how much of its buffers an array shows."""

    def extents(self, array: Any) -> Iterable[Extent]:
        return ()

    def partial_views(self, arrays: list[Any]) -> Iterable[Any]:
        """Yields those that may show only some of a buffer."""
        return arrays

    def sample(self, array: Any, most: int, of_its_buffer: bool = False) -> Sample | None:
        """Returns about so many of its items, or None unless they are Python objects."""
        return None


def package_of(value: object) -> str:
    return static.module_name(type(value)).partition(".")[0]


def inside(
    value: object, packages: Collection[str], is_shut: Callable[[object], bool] = lambda _: False
) -> list[object]:
    """Returns `value` and what it holds through plain containers and those packages' objects."""

    def held(each: object) -> list[object]:
        is_open = id(type(each)) in _PLAIN or package_of(each) in packages
        return referents(each) if is_open and not is_shut(each) else []

    return list(reachable([value], held))


def described(value: Any, depth: int = 8) -> Hashable:
    """Returns what is equal for equal names or attributes. An unknown object equals only itself."""
    if depth and static.is_a(value, dict):
        return frozenset(described(item, depth - 1) for item in list(dict.items(value)))
    for cls in (list, tuple):
        if depth and static.is_a(value, cls):
            return tuple(described(item, depth - 1) for item in cls.__iter__(value))
    return literal(value) or id(value)

"""The edges between objects: those the collector knows, and those that array libraries add.

Everything works on lists of objects, so that the loops run in C.
"""

import gc
import sys
import types
from collections.abc import Callable, Iterable
from itertools import compress, repeat
from typing import Any, Protocol

from . import static
from .deadline import Deadline
from .walls import is_installed, module_dict

CHUNK = 2048
"""Objects handled at once: few enough to stay in the CPU's cache and to meet a deadline."""

_ATOMS = (
    *(str, int, float, complex, bool, range, types.NoneType, types.EllipsisType, types.CodeType),
    *(types.GetSetDescriptorType, types.MemberDescriptorType, types.MethodDescriptorType),
    *(types.WrapperDescriptorType, types.ClassMethodDescriptorType),
)
_ATOM_IDS = frozenset(map(id, _ATOMS))


class ArrayKind(Protocol):
    """What a walk needs to know about one library's objects."""

    @property
    def counts_natively(self) -> bool:
        """Whether references to these objects are also counted outside Python."""

    def claims(self, arrays: list[Any]) -> list[Any]:
        """Tokens for the memory that `arrays` keep alive."""

    def hidden_referents(self, arrays: list[Any]) -> list[object]:
        """One entry per strong reference that the collector cannot see."""

    def hidden_edges(self, array: Any) -> list[tuple[str, object]]:
        """The same for one array, each with its step of a path."""

    def natively_held(self, arrays: list[Any]) -> Iterable[Any]:
        """Those of `arrays` whose Python reference count does not tell the whole story."""

    def references(self, array: Any, python_references: int) -> int:
        """How many references there are in all, as far as they can be counted."""

    def has_uncounted_owners(self, value: Any) -> bool:
        """For the end of a hidden edge: whether `references` leaves its native owners out."""


Kinds = dict[ArrayKind, list[type]]
Arrays = list[tuple[ArrayKind, list[Any]]]


class Graph:
    """Lives for one analysis. It keeps no reference to any object or class that it meets."""

    def __init__(
        self, kind_of: Callable[[type], ArrayKind | None], deadline: Deadline, ours: Iterable[type]
    ) -> None:
        """Instances of the classes in `ours` hold no array, and are passed over like numbers."""
        self.deadline = deadline
        self.ours = tuple(ours)
        self._kind_of = kind_of
        self._atoms = _ATOM_IDS.union(map(id, self.ours))
        self._kinds: dict[int, ArrayKind | None] = {}
        self._hash_classes = _classes_hash_by_identity()

    def kind(self, cls: type) -> ArrayKind | None:
        key = id(cls)
        if key not in self._kinds:
            self._kinds[key] = self._kind_of(cls)
        return self._kinds[key]

    def classes(self, objects: list[Any]) -> Iterable[type]:
        """The distinct classes of `objects`."""
        if self._hash_classes:
            return set(map(type, objects))
        classes = list(map(type, objects))
        return dict(zip(map(id, classes), classes, strict=True)).values()

    def matches(self, objects: Iterable[Any], classes: Iterable[type]) -> Iterable[bool]:
        """For each object, whether its class is exactly one of `classes`."""
        return map(set(self._keys(classes)).__contains__, self._keys(map(type, objects)))

    def look_up(self, objects: list[Any], table: dict[type, int], default: int) -> Iterable[int]:
        """For each object, what `table` says of its exact class."""
        by_key = dict(zip(self._keys(table), table.values(), strict=True))
        return map(by_key.get, self._keys(map(type, objects)), repeat(default))

    def _keys(self, classes: Iterable[type]) -> Iterable[object]:
        return classes if self._hash_classes else map(id, classes)

    def select(self, objects: list[Any], classes: Iterable[type]) -> list[Any]:
        return list(compress(objects, self.matches(objects, classes)))

    def sift(self, objects: list[Any]) -> tuple[list[Any], Kinds]:
        """Drop strings, numbers and the like, and say which arrays are among the rest."""
        self.deadline.check()
        classes = list(self.classes(objects))
        kept = [cls for cls in classes if id(cls) not in self._atoms]
        if not kept:
            return [], {}
        if len(kept) < len(classes):
            objects = self.select(objects, kept)
        return objects, self.kinds(kept)

    def without_atoms(self, objects: list[Any]) -> list[Any]:
        chunks = (objects[start : start + CHUNK] for start in range(0, len(objects), CHUNK))
        return [value for chunk in chunks for value in self.sift(chunk)[0]]

    def kinds(self, classes: Iterable[type]) -> Kinds:
        """The array classes among `classes`, by library."""
        kinds: Kinds = {}
        for cls in classes:
            if (kind := self.kind(cls)) is not None:
                kinds.setdefault(kind, []).append(cls)
        return kinds

    def arrays(self, objects: list[Any], kinds: Kinds) -> Arrays:
        return [(kind, self.select(objects, classes)) for kind, classes in kinds.items()]

    def referents(self, objects: list[Any], arrays: Arrays) -> list[Any]:
        """One entry per strong reference out of `objects`, of which `arrays` are the arrays."""
        children = gc.get_referents(*objects)
        for kind, group in arrays:
            children += kind.hidden_referents(group)
        return children

    def hidden_edges(self, parent: object) -> list[tuple[str, object]]:
        kind = self.kind(type(parent))
        return [] if kind is None else kind.hidden_edges(parent)

    def referents_of(self, parent: object) -> list[Any]:
        kind = self.kind(type(parent))
        return self.referents([parent], [] if kind is None else [(kind, [parent])])


def are_atoms(values: Iterable[object]) -> Iterable[bool]:
    """For each value, whether it is a string, a number or the like, which can hold nothing."""
    return map(_ATOM_IDS.__contains__, map(id, map(type, values)))


def _is_installed(cls: type) -> bool:
    file = module_dict(sys.modules.get(static.module_name(cls))).get("__file__")
    return type(file) is str and is_installed(file)


def _classes_hash_by_identity() -> bool:
    """Whether putting classes in a set runs no user code. It is twice as fast as using ids."""
    metaclasses: list[type] = [type]
    for metaclass in metaclasses:
        metaclasses += type.__subclasses__(metaclass)
        for base in static.bases(metaclass)[:-1]:
            attributes = static.class_dict(base)
            if attributes.get("__hash__", static.MISSING) is None:
                return False
            # Libraries have a few, such as jax.numpy's scalar types, that are harmless.
            if ("__hash__" in attributes or "__eq__" in attributes) and not _is_installed(base):
                return False
    return True

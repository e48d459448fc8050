"""scikit-learn's trees allocate their own arrays, and its other objects hold NumPy's unseen.

They do so through Cython's typed memoryviews. A field such as `double[:, ::1] data` is a slice:
pointers to a memoryview object and into its buffer, then sizes. All slices of one memoryview share
a single reference to it, and it counts them.
"""

import ctypes
import math
from collections import ChainMap
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from .._heap import static
from .._heap.paths import tracked
from .._model.block import HOST, Allocation
from .._process.memory import WORD, Guarded
from .internal_parts import BulkReader

_SLICE_SIZE = 26 * WORD

_SUBOFFSETS, _DIRECT = 18, 2**64 - 1
"""Where a slice has its suboffsets, in words, and the -1 that says that it uses none."""
_MEMORYVIEW_SIZE = 20 * WORD
_CLASS, _SLICES, _START, _LENGTH = 1, 7, 8, 10
"""The offsets in a memoryview object of Cython 3, in words."""


class SklearnAdapter(BulkReader):
    """This adapter reads trees, and the typed memoryviews in scikit-learn's compiled objects."""

    name = "sklearn"
    module = "sklearn"
    counts_natively = True

    def __init__(self) -> None:
        self._views: dict[int, Any] = {}
        """The memoryviews that the running scan has met, by address."""

    def handles(self, cls: type) -> bool:
        return _tree_class(cls) is not None or self.is_part(cls) or _has_room_for_a_slice(cls)

    def is_part(self, cls: type) -> bool:
        return _is_memoryview(cls)

    def allocations_of(self, arrays: list[Any]) -> Iterable[Iterable[Allocation]]:
        bases = {id(cls): _tree_class(cls) for cls in static.classes_of(arrays)}
        return [list(_of_tree(a, base)) if (base := bases[id(type(a))]) else [] for a in arrays]

    def hidden_edges(self, array: Any) -> Iterable[tuple[str, object]]:
        views = chain.from_iterable(views for _, views in self.referents_of([array]))
        return [(f".<memoryview {index}>", view) for index, view in enumerate(views)]

    def meet(self, arrays: list[Any]) -> None:
        classes = set(map(id, filter(_is_memoryview, static.classes_of(arrays))))
        self._views.update((id(array), array) for array in arrays if id(type(array)) in classes)

    def end_scan(self) -> None:
        self._views.clear()

    def referents_of(self, arrays: list[Any]) -> Iterable[tuple[Any, list[object]]]:
        owners = [a for a in arrays if _size_of_instances(type(a)) > _SLICE_SIZE]
        if not owners:
            return []
        classes = _memoryview_classes()
        with Guarded() as memory:
            rows = [list(_slices(owner, classes, memory)) for owner in owners]
        # Only an object that the collector lists is known to be alive.
        unmet = tracked(set(chain.from_iterable(rows)) - self._views.keys())
        views = ChainMap(self._views, {id(v): v for v in unmet if id(type(v)) in classes})
        return [
            (owner, [views[address] for address in row if address in views])
            for owner, row in zip(owners, rows, strict=True)
        ]

    def references_of(self, arrays: list[Any], counts: list[int]) -> Iterable[int | None]:
        views = set(map(id, filter(_is_memoryview, static.classes_of(arrays))))
        return [
            _with_slices(array, count) if id(type(array)) in views else count
            for array, count in zip(arrays, counts, strict=True)
        ]


def _tree_class(cls: type) -> type | None:
    """Found by name, since `import sklearn` does not import it."""
    for base in static.bases(cls):
        if static.module_name(base) == "sklearn.tree._tree":
            return base if static.qualified_name(base) == "Tree" else None
    return None


def _has_room_for_a_slice(cls: type) -> bool:
    return any(
        _size_of_instances(base) > _SLICE_SIZE
        and static.module_name(base).startswith("sklearn.")
        and not static.derives(base, type)
        for base in static.bases(cls)
    )


def _of_tree(tree: Any, base: Any) -> Iterator[Allocation]:
    if (capacity := base.capacity.__get__(tree)) <= 0:
        return
    # These are views. Their items are never read, since a tree that is growing moves them.
    state = base.__getstate__(tree)
    for view, dtype in ((state["nodes"], "node"), (state["values"], "float64")):
        shape, address = (capacity, *view.shape[1:]), view.ctypes.data
        nbytes = math.prod(shape) * view.itemsize
        yield Allocation((id(tree), address, shape), HOST, address, nbytes, shape, dtype)


def _is_memoryview(cls: type) -> bool:
    """Each compiled module may have such classes of its own."""
    return any(
        static.qualified_name(base) == "memoryview"
        and "__pyx_vtable__" in static.class_dict(base)
        and _size_of_instances(base) == _MEMORYVIEW_SIZE
        for base in static.bases(cls)
    )


def _size_of_instances(cls: type) -> int:
    size: int = vars(type)["__basicsize__"].__get__(cls)
    return size


def _with_slices(view: Any, python_references: int) -> int:
    """As if each slice had a reference of its own."""
    slices = ctypes.c_int.from_address(id(view) + _SLICES * WORD).value
    return python_references + max(slices - 1, 0)


def _memoryview_classes() -> set[int]:
    """Their addresses."""
    bases: list[type] = type.__subclasses__(object)
    sized = (cls for cls in bases if _size_of_instances(cls) == _MEMORYVIEW_SIZE)
    return {id(cls) for base in filter(_is_memoryview, sized) for cls in static.subclasses(base)}


def _slices(owner: Any, classes: set[int], memory: Guarded) -> Iterator[int]:
    """For each slice among the fields of `owner`, the address of its memoryview.

    The dimensions that a slice does not use hold leftovers of the stack, which may look like
    another slice. So an address found here is no proof that an object lives there.
    """
    words = memory.words(id(owner), _size_of_instances(type(owner)) // WORD)
    free_from = 2
    for index in range(free_from, len(words) - _SLICE_SIZE // WORD + 1):
        view, data = words[index : index + 2]
        if index >= free_from and view and words[index + _SUBOFFSETS] == _DIRECT:
            fields = memory.words(view, _LENGTH + 1)
            if fields[_CLASS] in classes:
                free_from = index + _SLICE_SIZE // WORD
                if 0 <= data - fields[_START] < fields[_LENGTH]:
                    yield view

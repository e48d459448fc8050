"""scikit-learn: a tree allocates its own arrays, and other compiled objects hold NumPy's unseen."""

import math
from collections import ChainMap
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from .._heap import static
from .._heap.paths import tracked_at
from .._model.block import HOST, Allocation
from . import cython
from .adapter import Adapter
from .cpp_objects import ObjectReader


class SklearnAdapter(Adapter):
    name = "sklearn"
    module = "sklearn"
    counts_natively = True

    def __init__(self) -> None:
        self._views: dict[int, Any] = {}
        """The memoryviews that the running analysis has met, by address."""

    def handles(self, cls: type) -> bool:
        return _tree_class(cls) is not None or self.is_part(cls) or _has_room_for_a_slice(cls)

    def is_part(self, cls: type) -> bool:
        return cython.is_memoryview(cls)

    def allocations(self, array: Any) -> Iterable[Allocation]:
        return next(iter(self.allocations_of([array])))

    def allocations_of(self, arrays: list[Any]) -> Iterable[Iterable[Allocation]]:
        bases = {id(cls): _tree_class(cls) for cls in static.classes_of(arrays)}
        return [list(_of_tree(a, base)) if (base := bases[id(type(a))]) else [] for a in arrays]

    def hidden_edges(self, array: Any) -> Iterable[tuple[str, object]]:
        views = self.hidden_referents([array])
        return [(f".<memoryview {index}>", view) for index, view in enumerate(views)]

    def hidden_referents(self, arrays: list[Any]) -> list[object]:
        return [view for _, views in self._referents_of(arrays) for view in views]

    def references(self, array: Any, python_references: int) -> int | None:
        return next(iter(self._references_of([array], [python_references])))

    def _meet(self, arrays: list[Any]) -> None:
        classes = set(map(id, filter(cython.is_memoryview, static.classes_of(arrays))))
        self._views.update((id(array), array) for array in arrays if id(type(array)) in classes)

    def _leave(self) -> None:
        self._views.clear()

    def _referents_of(self, arrays: list[Any]) -> Iterable[tuple[Any, list[object]]]:
        owners = [a for a in arrays if cython.size_of_instances(type(a)) > cython.SLICE_SIZE]
        if not owners:
            return []
        classes = cython.memoryview_classes()
        with ObjectReader() as memory:
            rows = [list(cython.slices(owner, classes, memory)) for owner in owners]
        # Only an object that the collector lists is known to be alive.
        unmet = tracked_at(set(chain.from_iterable(rows)) - self._views.keys())
        views = ChainMap(self._views, {id(v): v for v in unmet if id(type(v)) in classes})
        return [
            (owner, [views[address] for address in row if address in views])
            for owner, row in zip(owners, rows, strict=True)
        ]

    def _references_of(self, arrays: list[Any], counts: list[int]) -> Iterable[int | None]:
        views = set(map(id, filter(cython.is_memoryview, static.classes_of(arrays))))
        return [
            cython.references(array, count) if id(type(array)) in views else count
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
        cython.size_of_instances(base) > cython.SLICE_SIZE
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

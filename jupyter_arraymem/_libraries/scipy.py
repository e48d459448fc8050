"""SciPy keeps a sparse matrix as arrays of its values and of their places."""

from collections.abc import Hashable, Iterator
from typing import Any

from .._heap.steps import PublicStep
from .container import Table, attribute
from .fields import Field, described
from .numpy import type_of

_ARRAYS = ("data", "indices", "indptr", "offsets", "rows", "row", "col")


class Sparse(Table):
    """A sparse matrix is shown by the arrays that SciPy documents."""

    def public_steps(self, parent: Any) -> Iterator[PublicStep]:
        if type(places := attribute(parent, "coords")) is tuple and len(places) == 2:
            yield from map(PublicStep, (".row", ".col"), places)

    def fields(self, value: Any) -> Iterator[Field]:
        stored = (PublicStep(f".{name}", attribute(value, name)) for name in _ARRAYS)
        for step, array, _ in (*stored, *self.public_steps(value)):
            if array is not None:
                yield Field(step, type_of(array), [array])

    def outline(self, value: Any) -> Hashable:
        return id(type(value)), described(attribute(value, "_shape"))


CONTAINERS = dict.fromkeys(("scipy._spbase", "scipy.spmatrix"), Sparse())

"""This module reads the values of NumPy's arrays, and of what can be shown as one."""

import math
from collections.abc import Hashable, Sequence
from operator import is_
from typing import Any

from .values import Values

_COMPARED = frozenset(map(id, (str, bytes, int, float, bool)))
"""Comparing these runs no code. Any other object equals only itself."""


class HostValues(Values):
    """These are the items of a plain NumPy array."""

    def __init__(self, array: Any, shape: Hashable = None) -> None:
        super().__init__(shape or array.shape, str(array.dtype), array.size, array.nbytes)
        self._array = array

    def read(self, items: slice) -> Any:
        array = self._array
        is_flat = array.ndim == 1 or array.flags.c_contiguous
        return array.reshape(-1)[items] if is_flat else array.flat[items]


class ObjectValues(HostValues):
    """These are the items of an array of Python objects."""

    piece = 2**18

    def described(self, items: slice) -> Hashable:
        return tuple(map(_identity, self.read(items).tolist()))

    def has_the_same(self, other: Values, items: slice) -> bool:
        ours, theirs = self.read(items).tolist(), other.read(items).tolist()
        if all(map(is_, ours, theirs)):
            return True
        if _classes(ours) == _classes(theirs) == {id(str)}:
            return bool(ours == theirs)
        return list(map(_identity, ours)) == list(map(_identity, theirs))

    def texts(self, items: slice) -> set[str] | None:
        own = self.read(items).tolist()
        if not _classes(own) <= {id(str), id(float)}:
            return None
        distinct = set(own)
        texts = {each for each in distinct if type(each) is str}
        return texts if all(map(math.isnan, distinct - texts)) else None


def of_an_array(array: Any) -> Values | None:
    """Returns a plain array's values, or None if its bytes only point to them."""
    if array.dtype.kind == "O":
        return ObjectValues(array)
    return None if array.dtype.hasobject or array.dtype.kind == "T" else HostValues(array)


def _classes(items: Sequence[object]) -> set[int]:
    return set(map(id, map(type, items)))


def _identity(item: object) -> Hashable:
    if id(type(item)) not in _COMPARED:
        return id(item)
    return type(item), item.hex() if type(item) is float else item

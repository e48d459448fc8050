"""This module reads arrays' values for `savings`, a piece at a time and so in little memory."""

import sys
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, NamedTuple

from .._model.basics import lazy
from .._model.outcomes import IT
from .container import Container
from .edits import Rewrite

Tick = Callable[[int], object]
"""Is told the bytes of each piece that is read. It raises a TimeoutError when time is up."""

_SAMPLED = 64
_FIRST_PIECE, _PIECE = 2**14, 2**20
"""In bytes. Most answers are no, and the first piece shows that."""
_MOST_CATEGORIES = 2**15 - 1
_ROWS_PER_CATEGORY = 4
_NO_VALUE = f"no value of {IT}, but "
_DIFFERENCES = {
    "float32": "float32 rounds new values and sums to 7 digits",
    "category": "a category is not text: it takes no new value, cannot be ordered, added or "
    "compared with another column, and groupby, value_counts and get_dummies may list every "
    "category, even one with no rows",
}


class Values:
    """These are the items of one array, or of one of its shards, in row-major order."""

    piece = _PIECE

    def __init__(self, shape: Hashable, dtype: str, length: int, nbytes: int) -> None:
        self.form = shape, dtype
        """Only those of one form can be equal, whatever their libraries."""
        self.dtype, self.length, self.nbytes = dtype, length, nbytes

    def read(self, items: slice) -> Any:
        """Returns some items on the host, as a flat NumPy array that has their very bytes."""
        raise NotImplementedError

    def has_the_same(self, other: "Values", items: slice) -> bool:
        """Compares bytes, so that NaN equals NaN, and 0.0 does not equal -0.0."""
        return bool(self.read(items).tobytes() == other.read(items).tobytes())

    @lazy
    def fingerprint(self) -> Hashable:
        """A few evenly spread items, which tell most unequal arrays apart."""
        return self.described(slice(0, self.length, self.length // _SAMPLED | 1))

    def described(self, items: slice) -> Hashable:
        return bytes(self.read(items).tobytes())

    def equals(self, other: "Values", tick: Tick) -> bool:
        """Confirms in full that one of the same form is equal."""
        return all(self.has_the_same(other, items) for items in self.pieces(tick))

    def pieces(self, tick: Tick) -> Iterator[slice]:
        itemsize, start, size = max(self.nbytes // max(self.length, 1), 1), 0, _FIRST_PIECE
        while start < self.length:
            stop = min(start + max(size // itemsize, 1), self.length)
            tick((stop - start) * itemsize)
            yield slice(start, stop)
            start, size = stop, self.piece

    def texts(self, items: slice) -> set[str] | None:
        """Returns the distinct texts among some items. None if any is another value but NaN."""
        return None


class Reading:
    """This part of an adapter lets `savings` read its arrays. No other command calls it."""

    def values(self, array: Any, shared: dict[str, Any]) -> list[Values] | None:
        """Returns all that would be lost with the array, or None if that cannot be read.

        `shared` lasts for one question, and may keep what is dear to make.
        """
        return None

    def cast(self, array: Any, dtype: str) -> Rewrite | None:
        """Returns the way to the same array in another dtype, if it is one that may change."""
        return None

    def without_replicas(self, array: Any) -> Rewrite | None:
        """Returns the way to split an array of which each device has a whole copy."""
        return None


class Narrowable(Container):
    """This speaks for a table whose columns can take smaller dtypes."""

    def narrowed(self, value: Any, tick: Tick) -> Rewrite | None:
        raise NotImplementedError


class Trainer(Container):
    """This speaks for an optimizer that holds the very weights which it trains."""

    def weights(self, value: Any) -> list[object]:
        raise NotImplementedError


class Narrower(NamedTuple):
    """This is a smaller dtype that has room for every value of an array."""

    dtype: str
    nbytes: int
    """Of the array in that dtype."""


def narrower(values: Values, tick: Tick) -> Narrower | None:
    """Finds the smallest such dtype, but none whose arithmetic is less exact than `float32`.

    NumPy takes the logarithm of an `int8` in `float16`, where a sum soon becomes infinite.
    """
    numpy = sys.modules.get("numpy")
    if numpy is None or not values.length:
        return None
    if values.dtype == "float64":
        with numpy.errstate(all="ignore"):
            pieces = (values.read(items).view("f8") for items in values.pieces(tick))
            if all(each.astype("f4").astype("f8").tobytes() == each.tobytes() for each in pieces):
                return Narrower("float32", 4 * values.length)
        return None
    kind, _, bits = values.dtype.partition("int")
    if kind not in ("", "u") or bits not in ("32", "64"):
        return _as_categories(values, tick)
    choices = [numpy.iinfo(f"{kind}int{n}") for n in (16, 32) if n < int(bits)]
    for items in values.pieces(tick):
        piece = values.read(items).view(values.dtype)
        least, most = int(piece.min()), int(piece.max())
        if not (choices := [each for each in choices if each.min <= least and most <= each.max]):
            return None
    return Narrower(str(choices[0].dtype), choices[0].bits // 8 * values.length)


def _as_categories(values: Values, tick: Tick) -> Narrower | None:
    found, most = set[str](), min(values.length // _ROWS_PER_CATEGORY, _MOST_CATEGORIES)
    for items in values.pieces(tick):
        if (texts := values.texts(items)) is None or len(found := found | texts) > most:
            return None
    codes = values.length * (1 if len(found) < 2**7 - 1 else 2)
    return Narrower("category", codes + sum(map(sys.getsizeof, found))) if found else None


def what_differs(dtypes: Iterable[str]) -> str:
    """Words what behaves differently in these dtypes, as a loss."""
    kinds = sorted({name.lower() for name in dtypes})
    return as_one_loss(map(_what_differs_in, kinds))


def as_one_loss(texts: Iterable[str]) -> str:
    """Joins some clauses, or some of these losses, and says nothing twice."""
    clauses = (each for text in texts for each in text.removeprefix(_NO_VALUE).split("; "))
    return _NO_VALUE + "; ".join(dict.fromkeys(filter(None, clauses)))


def _what_differs_in(dtype: str) -> str:
    if "int" not in dtype:
        return _DIFFERENCES[dtype]
    bits = int(dtype.partition("int")[2])
    overflow = f"{dtype} overflows silently past {2 ** (bits - (dtype[0] != 'u')) - 1:,}"
    return overflow + (", and its logarithms and roots are float32" if bits == 16 else "")

"""These are the few general tools that the standard library lacks. They know nothing of ours."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from operator import attrgetter
from typing import Any, Generic, TypeVar

_K = TypeVar("_K")
_T = TypeVar("_T")

size_of: Callable[[Any], int] = attrgetter("nbytes")


def grouped(pairs: Iterable[tuple[_K, _T]]) -> defaultdict[_K, list[_T]]:
    """Returns the values of each key, in their order."""
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups


def summed(pairs: Iterable[tuple[_K, int]]) -> Counter[_K]:
    """Returns the sum of each key's numbers."""
    sums: dict[_K, int] = defaultdict(int)
    for key, number in pairs:
        sums[key] += number
    return Counter(sums)


def reachable(
    starts: Iterable[_T], onward: Callable[[_T], Iterable[_T]], key: Callable[[_T], Hashable] = id
) -> Iterator[_T]:
    """Yields the starts and all that they lead to, nearest first, and one for each `key`."""
    pending, seen = list(starts), set[Hashable]()
    for each in pending:
        if key(each) not in seen:
            seen.add(key(each))
            yield each
            pending += onward(each)


class lazy(Generic[_T]):  # noqa: N801
    """This is a cached property with no lock, since a forked child may find Python 3.11's held."""

    def __init__(self, compute: Callable[[Any], _T]) -> None:
        self._compute = compute

    def __get__(self, instance: Any, _: object = None) -> _T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = vars(instance)[self._compute.__name__] = self._compute(instance)
        return value

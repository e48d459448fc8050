"""A root is a number, and a retainer set is all the roots that keep one thing alive."""

from array import array
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from .._model.records import Holder

LADDER: tuple[Holder, ...] = (
    *("user", "library", "native", "unknown", "traceback", "output", "garbage"),
)
_SERIALS = 2**32


def root_number(holder: Holder, serial: int = 0) -> int:
    """Numbers sort by the ladder, strongest first."""
    return LADDER.index(holder) * _SERIALS + serial


def holder_of(root: int) -> Holder:
    return LADDER[root // _SERIALS]


def serial_of(root: int) -> int:
    return root % _SERIALS


NATIVE, UNKNOWN, GARBAGE = root_number("native"), root_number("unknown"), root_number("garbage")
FIRST_LIBRARY, FIRST_HISTORY = root_number("library"), root_number("traceback")


class RetainerSet:
    """These roots keep something alive. Each set exists once, so sets compare by identity."""

    __slots__ = ("external_roots", "history", "holder", "roots", "variables")

    def __init__(self, roots: tuple[int, ...]) -> None:
        self.roots = roots
        """Sorted."""
        self.holder = holder_of(roots[0])
        is_mixed = roots[-1] >= FIRST_LIBRARY
        self.variables = self.between(0, FIRST_LIBRARY) if is_mixed else roots
        self.external_roots = self.between(FIRST_LIBRARY, FIRST_HISTORY) if is_mixed else ()
        """The roots that `free` cannot drop."""
        self.history = self.between(FIRST_HISTORY, GARBAGE) if is_mixed else ()

    def __contains__(self, root: int) -> bool:
        return bool(self.between(root, root + 1))

    def between(self, first: int, end: int) -> tuple[int, ...]:
        return self.roots[bisect_left(self.roots, first) : bisect_left(self.roots, end)]

    @property
    def deciding(self) -> tuple[int, ...]:
        """The roots to name to `free`: variables take their history with them."""
        return self.variables or self.roots


class RetainerColumn(Sequence[RetainerSet]):
    """This has the retainer set of each of many things, stored as a number."""

    def __init__(self, retainer_sets: list[RetainerSet], numbers: "array[int]") -> None:
        self.retainer_sets, self.numbers = retainer_sets, numbers

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[RetainerSet]:
        return map(self.retainer_sets.__getitem__, self.numbers)

    def __getitem__(self, place: Any) -> Any:
        if type(place) is slice:
            return RetainerColumn(self.retainer_sets, self.numbers[place])
        return self.retainer_sets[self.numbers[place]]


class RetainerSets:
    """This makes retainer sets, and gives the same object for the same roots."""

    def __init__(self) -> None:
        self.garbage = RetainerSet((GARBAGE,))
        """Stands for no root at all."""
        self._known: dict[tuple[int, ...], RetainerSet] = {(): self.garbage}

    def of(self, roots: Iterable[int]) -> RetainerSet:
        key = tuple(sorted(roots))
        return self._known.get(key) or self._known.setdefault(key, RetainerSet(key))

    def join(self, retainer_sets: set[RetainerSet], more: Collection[int] = ()) -> RetainerSet:
        retainer_sets.discard(self.garbage)
        if len(retainer_sets) == 1 and not more:
            return next(iter(retainer_sets))
        return self.of(set(more).union(*[held_by.roots for held_by in retainer_sets]))

"""This module keeps where some blocks lie in order, so that a few changes cost little."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterable
from itertools import islice, repeat
from operator import attrgetter, lt

from .._model.basics import size_of
from .._model.block import Block

_FEW = 200
"""Moving a list's tail so often takes about as long as sorting it."""

start_of: Callable[[Block], int] = attrgetter("start")
end_of: Callable[[Block], int] = attrgetter("end")


class Spans:
    """These are the extents of some blocks, which must not move or grow while they are here."""

    def __init__(self, blocks: Iterable[Block] = ()) -> None:
        self.placed: set[Block] = set()
        self.starts: list[int] = []
        self.ends: list[int] = []
        """Each in rising order."""
        self.overlap = False
        """Whether any two do."""
        self.nbytes = self._placed_bytes = 0
        self.become(set(blocks))

    def become(self, blocks: set[Block]) -> None:
        gone, others = self.placed - blocks, blocks - self.placed
        new = set(filter(end_of, others))
        self.placed -= gone
        self.placed |= new
        self._placed_bytes += sum(map(size_of, new)) - sum(map(size_of, gone))
        self.nbytes = self._placed_bytes + sum(map(size_of, others - new))
        if self.overlap or len(gone) + len(new) > _FEW:
            self.starts, self.ends = (sorted(map(of, self.placed)) for of in (start_of, end_of))
            self.overlap = any(map(lt, islice(self.starts, 1, None), self.ends))
            return
        for block in gone:
            del self.starts[bisect_left(self.starts, block.start)]
            del self.ends[bisect_left(self.ends, block.end)]
        for block in new:
            self.overlap |= any(self.touched_by([block.start], [block.end]))
            insort(self.starts, block.start)
            insort(self.ends, block.end)

    def touched_by(self, starts: Iterable[int], ends: Iterable[int]) -> Iterable[bool]:
        """For each of some other stretches, whether it overlaps one of these."""
        have_ended = map(bisect_right, repeat(self.ends), starts)
        return map(lt, have_ended, map(bisect_left, repeat(self.starts), ends))

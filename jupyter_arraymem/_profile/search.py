"""This module finds the largest length that fits, in few trials, however the need grows."""

import math
from collections.abc import Callable

_MOST_TRIALS = 16
_LONGEST = 2**31 - 1


class Search:
    """This guesses from its trials, and ends with one that fits just below one that does not.

    The two are within 1% of each other, or one step.
    """

    def __init__(self, length: int, needs: int, limit: int, step: int) -> None:
        self._given, self._limit, self._step = length, limit, step
        self.needs: dict[int, int] = {length: needs}
        self.failed: set[int] = set()
        """The lengths that the call does not take."""

    @property
    def largest(self) -> int:
        """The largest length that has been seen to fit, or 0."""
        return max((n for n, needs in self.needs.items() if needs <= self._limit), default=0)

    @property
    def too_long(self) -> int | None:
        """The least length above that which has been seen not to."""
        return min((n for n in (*self.needs, *self.failed) if n > self.largest), default=None)

    @property
    def is_settled(self) -> bool:
        return self.too_long is not None and self.too_long <= self._just_above(self.largest)

    @property
    def grows(self) -> bool:
        return len(set(self.needs.values())) > 1 or len(self.needs) == 1

    def run(self, trial: Callable[[int], int | None]) -> None:
        """`trial` gives the bytes that a length needs, or None if the call raises with it."""
        for _ in range(_MOST_TRIALS):
            if self.is_settled or not self.grows or self.largest > _LONGEST - self._step:
                return
            if (needs := trial(length := self._next())) is not None:
                self.needs[length] = needs
            elif length % (rounder := math.lcm(self._step, self._given & -self._given)):
                self._step = rounder  # It may split its batch into equal parts.
            else:
                self.failed.add(length)

    def _just_above(self, length: int) -> int:
        return (length + length // 100) // self._step * self._step + self._step

    def _next(self) -> int:
        low, high, step = self.largest, self.too_long or _LONGEST + 1, self._step
        if high in self.failed:
            guess = math.isqrt(low * high)
        else:
            # Aiming a little low saves a trial: the next one then shows that no more fits.
            guess = self._crossing(low, high)
            guess -= guess // 250
        guess = min(guess, high - 1 - high // 102) // step * step
        return min(max(guess, self._just_above(low)), (high - 1) // step * step)

    def _crossing(self, low: int, high: int) -> int:
        """Returns where a curve through the three trials nearest to the limit reaches it."""
        nearest = sorted(self.needs, key=lambda n: abs(math.log(self.needs[n] / self._limit)))[:3]
        points = {n: self.needs[n] for n in nearest} | ({0: 0} if len(nearest) == 1 else {})

        def curve(x: int) -> float:
            weights = (math.prod((x - b) / (a - b) for b in points if b != a) for a in points)
            return sum(map(math.prod, zip(weights, points.values(), strict=True)))

        if curve(high) <= self._limit and len(points) == 3:  # It bends down, as no need does.
            del points[nearest[-1]]
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if curve(middle) <= self._limit else (low, middle)
        return low

"""The record of buffers that lasts from one analysis to the next."""

from itertools import chain

from .blocks import Claim, fuse
from .listed import ListedArrays
from .met import MetArrays


class Ledger:
    """Gives each buffer its id and its cell. It holds no array."""

    def __init__(self) -> None:
        self.listed: dict[str, ListedArrays] = {}
        self.met = MetArrays()
        self.changes = 0
        """Goes up whenever a listed array comes or goes."""
        self.holding_modules: set[str] = set()
        """The modules in which a buffer has been found, to be looked in first next time."""
        self.quiet: list[int | None] | None = []
        """The unmet populations at the last scan, if it found no tracked array outside."""
        self.strays: set[Claim] = set()
        """The listed arrays that no variable or history reached in the last full analysis."""
        self._fused: tuple[int, int] = (-1, -1)

    def listed_claims(self) -> list[Claim]:
        return list(chain.from_iterable(listed.claims for listed in self.listed.values()))

    def claims(self) -> list[Claim]:
        return [*self.listed_claims(), *self.met.current.values()]

    def listed_bytes(self) -> int:
        return sum(listed.nbytes for listed in self.listed.values())

    def fuse(self) -> None:
        """Join the blocks that arrays of any libraries share, if any block is new."""
        state = self.changes, self.met.made
        if state != self._fused and self.met.current:
            fuse(self.claims())
        self._fused = state

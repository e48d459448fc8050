"""Remembers the allocations of libraries that keep no list, which are only ever met on a walk."""

from bisect import bisect_left
from collections.abc import Callable, Hashable
from operator import attrgetter
from time import monotonic

from .._libraries.adapter import Allocation
from .blocks import Block, Claim, blocks_of

NOISE_LIBRARY = "numpy"
NOISE_BYTES = 64 * 1024
"""Libraries hold hundreds of NumPy arrays smaller than this. Reports leave those out."""

_SCAN_LASTS_SECONDS = 60
_MOST_MISSING = 10_000

_Key = tuple[str, Hashable]


def is_noise(block: Block) -> bool:
    return block.library == NOISE_LIBRARY and block.nbytes < NOISE_BYTES


class MetArrays:
    """A key that a finished walk did not meet is retired, since its address may be used again."""

    def __init__(self) -> None:
        self.current: dict[_Key, Claim] = {}
        """Met so far in this analysis."""
        self.made = 0
        """Goes up whenever a block gets an address, or comes back into view."""
        self._previous: dict[_Key, Claim] = {}
        self._missing: dict[_Key, Claim] = {}
        self._elsewhere: dict[_Key, Claim] = {}
        self._last_scan: tuple[tuple[int | None, ...], float] | None = None
        self._touches = (-1, -1), False
        """Whether noise shares memory with a live block, as of these counts of changes."""
        self._walk_is_over = False

    def begin(self) -> None:
        self._previous.update(i for i in self.current.items() if i[0] not in self._elsewhere)
        self.current = {}
        self._walk_is_over = False

    def claim(self, library: str, allocation: Allocation, cell: int | None) -> Claim:
        key, address = (library, allocation.key), allocation.address
        claim = self.current.get(key) or self._previous.get(key)
        if claim is None:
            claim = self._elsewhere.get(key)
            if claim is None and self._walk_is_over:
                claim, cell = self._missing.get(key), None
            self.made += claim is not None  # It was not there when blocks were last fused.
        if claim is None or (address and claim.address and address != claim.address):
            claim = Claim(library, (Block(library, allocation, cell),))
        else:
            claim.blocks[0].consider(library, allocation)
        if address and not claim.address:
            claim.address = address
            claim.blocks[0].place(address)
            self.made += 1
        claim.holds_lender, claim.lender_id = allocation.holds_lender, allocation.lender_id
        claim.owns = allocation.ownership == "owned" and allocation.lender_id is None
        self.current[key] = claim
        return claim

    def end_walk(self) -> None:
        """Every variable and all of history have been walked."""
        if len(self._missing) < _MOST_MISSING:
            self._missing.update(i for i in self._previous.items() if i[0] not in self.current)
        self._previous = {}
        for key, claim in self.current.items():
            claim.familiar = True
            self._elsewhere.pop(key, None)
        self._walk_is_over = True

    def compare_with_scan(self, unmet_owners: tuple[int | None, ...]) -> None:
        if self._last_scan is not None and self._last_scan[0] != unmet_owners:
            self.forget_scan()

    def forget_scan(self) -> None:
        self._last_scan = None

    def needs_scan(
        self, unmet_owners: tuple[int | None, ...], live: Callable[[], list[Claim]], changes: int
    ) -> bool:
        """False if the last scan found only noise, and no array has come or gone since."""
        self.compare_with_scan(unmet_owners)
        if self._last_scan is None or self._missing:
            return True
        claims = [claim for claim in self._elsewhere.values() if claim.library == NOISE_LIBRARY]
        if self._touches[0] != (state := (changes, self.made)):
            self._touches = state, _touch(blocks_of(claims), blocks_of(live()))
        return (
            monotonic() - self._last_scan[1] > _SCAN_LASTS_SECONDS
            or any(claim.familiar or not is_noise(claim.blocks[0]) for claim in claims)
            or self._touches[1]
        )

    def end_scan(self, unmet_owners: tuple[int | None, ...] | None, walked: set[Claim]) -> None:
        """`unmet_owners` is None if untracked arrays were not looked for."""
        found = {key: claim for key, claim in self.current.items() if claim not in walked}
        if unmet_owners is None:
            found |= {k: c for k, c in self._elsewhere.items() if c.library == NOISE_LIBRARY}
        else:
            self._last_scan = unmet_owners, monotonic()
        self._elsewhere, self._missing = found, {}


def _touch(few: list[Block], many: list[Block]) -> bool:
    """Whether a block of `few` overlaps one of `many`."""
    ordered = sorted(many, key=attrgetter("start")) if few else []
    for block in few:
        index = bisect_left(ordered, block.end, key=attrgetter("start"))
        if index and ordered[index - 1].end > block.start:
            return True
    return False

"""This module finds what is worth saying unasked: much history, or a peak near a limit."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from .._analysis.retainer_sets import holder_of
from .._libraries.internal_parts import BlindSpots
from .._model.block import HOST
from .._model.peaks import NEAR, Peak
from .._scan.scan import Scan


class InHistory(NamedTuple):
    """These are the bytes that outputs and errors hold, and no variable that was seen."""

    at_most: int
    likely: int
    """Without those for which something that was not captured is known to count a reference."""
    roots: list[str]
    """Of the likely ones, the largest first."""


def in_history(scan: Scan, *, has_seen_the_variables: bool = False) -> InHistory:
    held = {k: nbytes for k, nbytes in scan.sizes.items() if k.history and not k.variables}
    likely = {held_by: nbytes for held_by, nbytes in held.items() if not held_by.external_roots}
    # Nothing but a scan of the variables tells that one of them shares such a library's buffer.
    uncounted = scan.libraries.each(BlindSpots.misses_opaque_holders)
    if uncounted and not has_seen_the_variables:
        for held_by in likely:
            blocks = scan.verdicts.groups[held_by]
            likely[held_by] -= blocks.where(lambda block: block.library in uncounted).nbytes
    by_name = Counter[str]()
    for held_by, nbytes in likely.items():
        # As in a report, an error accounts for what it shares with an output.
        strongest = (r for r in held_by.history if holder_of(r) == holder_of(held_by.history[0]))
        by_name.update(dict.fromkeys(scan.names_of(strongest), nbytes))
    roots = [name for name, _ in (+by_name).most_common()]
    return InHistory(sum(held.values()), sum(likely.values()), roots)


class NearLimit:
    """This picks the peaks to speak of. Once near a limit, only getting nearer is news."""

    def __init__(self) -> None:
        self._told: dict[str, int] = {}

    def news(self, peaks: Sequence[Peak]) -> list[Peak]:
        news = list(filter(self._is_news, peaks))
        self._told.update((peak.device, peak.nbytes) for peak in news)
        return news

    def _is_news(self, peak: Peak) -> bool:
        most = peak.room.ceiling if peak.room else peak.limit
        if not most or peak.nbytes < NEAR * most:
            return False
        # A full device is usual in training, and gives an error. A full host kills the kernel.
        is_again = peak.device == HOST and peak.before < NEAR * most
        return is_again or peak.nbytes > self._told.get(peak.device, 0) + most // 100

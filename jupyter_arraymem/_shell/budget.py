"""Chooses the outputs to drop so that the rest fit the budget."""

from .._analysis import release
from .._analysis.labels import bits
from .._analysis.report import Report


def plan_eviction(report: Report, budget: int) -> release.Plan | None:
    """Only what outputs alone hold counts. None if that fits already."""
    held = {
        label: size
        for label, size in report.sizes.items()
        if size and report.labels.holder(label) == "output"
    }
    total = sum(held.values())
    if total <= budget:
        return None
    under: dict[int, list[int]] = {}
    for label in held:
        for bit in bits(label):
            under.setdefault(bit, []).append(label)
    # An output that is too large by itself goes first, so that it evicts nothing else.
    oversized = [bit for bit in under if sum(held[label] for label in under[bit]) > budget]
    dropped = 0
    for bit in [*oversized, *sorted(under.keys() - oversized)]:  # Lower bits are older.
        if total <= budget:
            break
        dropped |= bit
        total -= sum(held[label] for label in under[bit] if not label & ~dropped)
    # An output whose buffers a newer one still holds gives nothing back by going.
    useful = sum(bit for bit in bits(dropped) if any(not lb & ~dropped for lb in under[bit]))
    return release.finish(report, release.Plan(), useful)

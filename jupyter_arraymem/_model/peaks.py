"""The most memory in use during a cell."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .codec import Document


@dataclass(frozen=True, slots=True)
class Peak(Document):
    """Of one device. The host's is of the process's resident memory."""

    device: str
    nbytes: int
    sampled: bool
    """Whether it is only the highest of some readings, and so a lower bound."""
    before: int
    after: int
    limit: int | None = None
    cell: int | None = None
    line: int | None = None

    @property
    def rise(self) -> int:
        return self.nbytes - self.before


def peak_fields(peaks: Sequence[Peak]) -> dict[str, Any]:
    """As JSON has a cell's peaks. The line is that of the device which rose most."""
    steepest = max(peaks, key=lambda peak: peak.rise, default=None)
    return {
        "peaks": {peak.device: peak.nbytes for peak in peaks},
        "peak_line": steepest.line if steepest else None,
        "sampled": [peak.device for peak in peaks if peak.sampled],
    }

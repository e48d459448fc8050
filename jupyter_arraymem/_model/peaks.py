"""A peak is the most memory in use during a cell, and room is what could be had besides."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from . import codec
from .codec import Document

NEAR = 0.9
"""From this share of what could be had, a peak is near its limit."""


@dataclass(frozen=True, slots=True)
class Room(Document):
    """This is what could still be had on one device, at one moment."""

    nbytes: int
    in_use: int
    under: str | None = None
    """The setting that allows no more, such as `ulimit -v`. None if the memory itself ends."""
    others: int | None = None
    """What other processes take from it. None if that is not known, and so it may be less."""
    others_are_sure: bool = True
    """False if `others` also has what this process holds outside its allocators."""
    library: str | None = None
    """Whose room it is, on a device that several share."""

    @property
    def ceiling(self) -> int:
        return self.in_use + self.nbytes


@codec.written_with(room=codec.only_if_set)
@dataclass(frozen=True, slots=True)
class Peak(Document):
    """This is a cell's peak on one device. The host's is of the process's resident memory."""

    device: str
    nbytes: int
    sampled: bool
    """Whether it is only the highest of some readings, and so a lower bound."""
    before: int
    after: int
    limit: int | None = None
    cell: int | None = None
    line: int | None = None
    room: Room | None = None
    """As of when the peak is spoken of, and never of an earlier time."""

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

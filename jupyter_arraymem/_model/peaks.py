"""These records tell of a running cell: its peaks, the room besides, and what `watch` sees grow."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from . import codec
from .codec import Document

NEAR = 0.9
"""From this share of what could be had, a peak is near its limit."""
GrowthKind = Literal["arrays", "scalars", "graphs", "views", "one array", "library"]
"""What it is that piles up."""


def is_per_process(limit: str | None) -> bool:
    """Tells whether the limit with this name holds for each process alone."""
    return (limit or "").startswith("ulimit")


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

    @property
    def is_per_process(self) -> bool:
        """Whether each worker has such a limit of its own. If not, they are in `in_use`."""
        return is_per_process(self.under)


@codec.written_with(**dict.fromkeys(("room", "workers", "workers_after"), codec.only_if_set))
@dataclass(frozen=True, slots=True)
class Peak(Document):
    """This is a cell's peak on one device. The host's is of the process and its workers."""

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
    workers: int = 0
    """The part of `nbytes` that only the workers had."""
    workers_after: int = 0

    @property
    def own_after(self) -> int:
        return self.after - self.workers_after

    @property
    def in_its_room(self) -> int:
        """The part of it that counts against the limit of its `room`."""
        return self.nbytes - (self.workers if self.room and self.room.is_per_process else 0)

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


class Holding(NamedTuple):
    """This is what a root, or a part of one, holds in one sample."""

    nbytes: int
    buffers: int = 0
    in_graphs: int = 0


class Location(NamedTuple):
    """A location is a root or a part of one, by its path."""

    path: str
    parent: "Location | None" = None
    is_a_length: bool = False
    """Its holding's figures are then both a collection's number of items."""


class Sample(NamedTuple):
    """A sample is what was seen at one location, at one moment."""

    holding: Holding
    address: int = 0
    """Of the object there, to tell two names for it."""
    is_on_a_device: bool = False
    holds_small_views: bool = False
    """Whether the newest of its largest items is a small view of a large array."""
    has_parts: bool = False
    """Whether they were looked at too."""
    item_bytes: int = 0
    """Of a collection, roughly."""


class Garbage(NamedTuple):
    """These are the arrays that only reference cycles held, at one moment."""

    nbytes: int
    path: str
    """To the largest."""


@dataclass(frozen=True)
class Growing:
    """This is one thing that kept growing, with what to do about it."""

    name: str
    nbytes: int
    """At the last sample that saw it."""
    rate: int
    """Bytes a second."""
    kind: GrowthKind
    remedy: str


@dataclass(frozen=True)
class Watched:
    """This is the result of a watch."""

    seconds: float
    looks: int
    growing: tuple[Growing, ...]
    complete: bool
    """False if there were too few samples to say that nothing else grows."""
    notes: tuple[str, ...]
    peaks: tuple[Peak, ...]

    def to_dict(self) -> dict[str, Any]:
        return codec.encode(self) | peak_fields(self.peaks)

"""These records are what `%%live_arrays watch` sees in a running cell, and what it answers."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from . import codec
from .peaks import Peak, peak_fields

GrowthKind = Literal["arrays", "scalars", "graphs", "views", "one array", "library"]
"""What it is that piles up."""


class Holding(NamedTuple):
    """This is what a root, or a part of one, holds in one sample."""

    nbytes: int
    buffers: int = 0
    in_graphs: int = 0
    behind_views: int = 0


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
    ends_in_a_view: bool = False
    """Whether its newest array is a small view of a large one."""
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

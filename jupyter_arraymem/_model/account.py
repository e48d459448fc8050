"""What a snapshot tells of the memory that is in no buffer."""

from collections.abc import Mapping
from dataclasses import dataclass

from . import codec
from .codec import Document
from .peaks import Peak, Room
from .records import Holder


@codec.written_with(peak=codec.only_if_set, room=codec.only_if_set)
@dataclass(frozen=True, slots=True)
class Process(Document):
    resident: int
    limit: int | None
    parts: Mapping[str, int]
    """They add up to `resident`. One that could not be measured is left out, and is in `other`."""
    peak: Peak | None = None
    """The highest of any cell's."""
    room: Room | None = None


@dataclass(frozen=True, slots=True)
class Program(Document):
    """The compiled programs of the functions with one name."""

    name: str
    count: int
    scratch: int | None
    """The most that one call needs, besides its arguments and results."""
    in_notebook: bool = False
    """Whether a function of that name is the notebook's own."""


@dataclass(frozen=True, slots=True)
class RootGroup(Document):
    """Roots that give these bytes back only if they all go."""

    roots: tuple[str, ...]
    holder: Holder
    frees: int
    python: int


@dataclass(frozen=True, slots=True)
class Unmeasured(Document):
    """A root that keeps objects of a compiled class whose memory nothing shows."""

    root: str
    holder: Holder
    kind: str

"""These records tell what makes a peak: the allocations that are alive at it, and their origins."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from . import codec
from .codec import Document

Stack = Sequence[tuple[str, int]]
"""The file and line of each call in the user's own code, innermost first."""
Phase = Literal["backward", "optimizer"]
Cause = Literal["scan residuals", "vmap", "attention scores", "logits"]
"""A common reason for a large allocation, for which there is advice."""
EagerCause = Literal["repeated keys", "made dense", "broadcast"]
"""A common reason for one request that is too large."""


class Origin(NamedTuple):
    """An origin is where an allocation was made. Each field is empty where it is not known."""

    stack: Stack = ()
    layer: str | None = None
    phase: Phase | None = None
    operation: str = ""
    """The library's own name for it."""
    cause: Cause | None = None


class LiveAllocation(NamedTuple):
    """This is one allocation that is alive at a peak, or several that nothing tells apart."""

    nbytes: int
    shape: tuple[int, ...] | None = None
    dtype: str | None = None
    origin: Origin = Origin()
    copies: int = 1
    """0 if it is not known how many."""


class AtPeak(NamedTuple):
    """This is one device's peak as a library gives it. The allocations may add up to less."""

    device: str
    nbytes: int
    allocations: Sequence[LiveAllocation] = ()


class CompiledProgram(NamedTuple):
    """This is one compiled program, for one set of arguments. Its figures are per device."""

    name: str
    """Empty if none of it is the user's code, as with one eager operation."""
    arguments: Sequence[LiveAllocation]
    peak: AtPeak
    devices: int
    has_parts: bool
    """False if this version of the library gives only the total."""
    was_called: bool = True


@codec.written_with(file=codec.only_if_set)
@dataclass(frozen=True, slots=True)
class PeakPart(Document):
    """These are the allocations of one shape that one line made. None stands for unknown."""

    nbytes: int
    count: int | None = None
    shape: tuple[int, ...] | None = None
    dtype: str | None = None
    cell: int | None = None
    file: str | None = None
    line: int | None = None
    function: str | None = None
    layer: str | None = None
    phase: Phase | None = None
    source: str | None = None
    cause: Cause | None = None


@dataclass(frozen=True, slots=True)
class Breakdown(Document):
    """This is the peak of one device, in parts that add up to it, the largest first."""

    device: str
    nbytes: int
    parts: tuple[PeakPart, ...]


@dataclass(frozen=True)
class CellPeak(Document):
    """This is what `peak` found."""

    peak: Breakdown
    sampled: int | None
    """How far the device's own counter rose. None if it has none."""
    refused: int | None = None
    """The request that failed, if the code ran out of memory. The peak includes it."""
    others: tuple[tuple[str, int], ...] = ()
    """The peaks of the other devices."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Change(Document):
    """This is a change to a call, whose saving has been measured."""

    code: str
    saves: int
    costs: str


@dataclass(frozen=True)
class Fit(Document):
    """This is what `fit` foresees for a call."""

    call: str
    peak: Breakdown
    needs: int
    """The peak, and what the call reads that exists already."""
    limit: int | None
    devices: int
    varied: tuple[str, ...] = ()
    length: int | None = None
    """That of the varied axes now."""
    largest: int | None = None
    largest_needs: int | None = None
    traces: int = 1
    changes: tuple[Change, ...] = ()
    notes: tuple[str, ...] = ()

"""These records are the rows of a snapshot: buffers, roots, devices and the process."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, get_args

from . import codec
from .basics import summed
from .breakdown import Breakdown, PeakPart
from .codec import Document
from .peaks import Peak, Room

Holder = Literal["user", "library", "native", "traceback", "output", "garbage", "unknown"]

HOLDERS: tuple[Holder, ...] = get_args(Holder)
"""Strongest first."""
HISTORY: frozenset[Holder] = frozenset({"traceback", "output"})
RELEASABLE: frozenset[Holder] = HISTORY | {"garbage"}
MAX_PATHS = 5


# A named tuple, because a report builds one per buffer and tuples are built in C.
@codec.written_with(roots=lambda roots: list(roots[:MAX_PATHS]))
class Buffer(NamedTuple):
    """A buffer is one allocation, however many arrays share it."""

    id: str
    library: str
    shape: tuple[int, ...]
    dtype: str
    nbytes: int
    devices: Mapping[str, int]
    holder: Holder
    paths: tuple[str, ...]
    cell: int | None
    roots: tuple[str, ...] = ()
    """Every root that reaches it, strongest first. `paths` spells the first five."""

    def to_dict(self) -> dict[str, Any]:
        return codec.encode(self)


@codec.written_with(python=codec.only_if_set, mapped=codec.only_if_set)
@dataclass(frozen=True, slots=True)
class Root(Document):
    """A root is a name to act on. `nbytes` is all it reaches, and `frees` what it gives back."""

    name: str
    holder: Holder
    nbytes: int
    frees: int
    python: int | None = field(default=None, compare=False)
    """The bytes of plain Python objects that only it keeps alive, if they were measured."""
    mapped: int = field(default=0, compare=False)
    """What its arrays show of mapped files, whose pages the system can take back."""


@dataclass(frozen=True, slots=True)
class Driver(Document):
    """This is a whole GPU as its driver sees it."""

    used: int
    total: int
    parts: Mapping[str, int]
    """They add up to `used`: `arrays`, `pool:LIBRARY`, `process`, and `others` or `untold`."""


@codec.written_with(driver=codec.only_if_set, peak=codec.only_if_set)
@dataclass(frozen=True, slots=True)
class Device(Document):
    """This has one device's bytes by holder, beside its allocator's own figures if it has any."""

    name: str
    totals: Mapping[Holder, int]
    bytes_in_use: int | None = None
    bytes_limit: int | None = None
    bytes_reserved: int | None = None
    driver: Driver | None = field(default=None, compare=False)
    peak: Peak | None = field(default=None, compare=False)
    """The highest of any cell's."""

    @property
    def nbytes(self) -> int:
        return sum(self.totals.values())

    @property
    def unexplained(self) -> int | None:
        """What the allocator has handed out and no array accounts for."""
        return None if self.bytes_in_use is None else max(self.bytes_in_use - self.nbytes, 0)


@codec.written_with(ending=codec.only_if_set, loses=codec.only_if_set)
@dataclass(frozen=True, slots=True)
class Worker(Document):
    """A worker is a descendant of the process, such as one of a pool."""

    pid: int
    name: str
    nbytes: int | None
    """The memory that only it has. None if that could not be measured."""
    root: str | None
    """The variable, output or library that owns it."""
    parent: int = 0
    forked: bool = False
    """Whether it began as a copy of the process."""
    ending: str | None = None
    """The code that ends it, along with its owner's other workers."""
    loses: str | None = None


def workers_bytes(workers: Iterable[Worker]) -> int:
    """Returns the sum of those that were measured."""
    return sum(worker.nbytes or 0 for worker in workers)


def endings(workers: Iterable[Worker]) -> list[tuple[str, int, str]]:
    """Returns each code that ends some of them, with its bytes and its loss. Most bytes first."""
    sizes = summed(((w.ending, w.loses or ""), w.nbytes or 0) for w in workers if w.ending)
    return [(code, nbytes, loses) for (code, loses), nbytes in sizes.most_common()]


@dataclass(frozen=True, slots=True)
class OtherKernels(Document):
    """This is what the user's other kernels hold of one limit."""

    device: str
    count: int
    nbytes: int
    limit: int


@codec.written_with(**dict.fromkeys(("peak", "room", "workers", "kernels"), codec.only_if_set))
@dataclass(frozen=True, slots=True)
class Process(Document):
    """This is the process's resident memory, in parts."""

    resident: int
    limit: int | None
    parts: Mapping[str, int]
    """They add up to `resident`. One that could not be measured is left out, and is in `other`."""
    peak: Peak | None = None
    """The highest of any cell's."""
    room: Room | None = None
    workers: tuple[Worker, ...] | None = None
    """They are no part of `resident`. None if they were not looked for."""
    kernels: tuple[OtherKernels, ...] = ()
    """Only where they hold much."""


@dataclass(frozen=True, slots=True)
class Program(Document):
    """This stands for the compiled programs of the functions with one name."""

    name: str
    count: int
    scratch: int | None
    """The most that one call needs, besides its arguments and results."""
    in_notebook: bool = False
    """Whether a function of that name is the notebook's own."""


@dataclass(frozen=True, slots=True)
class ExplainedProgram(Program):
    """This also has the one program, for one set of arguments, whose peak is highest."""

    peak: Breakdown | None = None
    """None where the library does not tell."""
    needs: int | None = None
    """That peak on one device: its scratch, and its results unless they are donated."""
    arguments: tuple[PeakPart, ...] = ()
    devices: int = 1
    called: bool = True
    """False if the function has only been compiled ahead."""


@dataclass(frozen=True, slots=True)
class RootGroup(Document):
    """These roots give these bytes back only if they all go."""

    roots: tuple[str, ...]
    holder: Holder
    frees: int
    python: int


@dataclass(frozen=True, slots=True)
class MappedFile(Document):
    """This is how much of one file some arrays have mapped."""

    path: str
    nbytes: int


@codec.written_with(release=codec.only_if_set)
@dataclass(frozen=True, slots=True)
class Unmeasured(Document):
    """This is a root that keeps objects of a compiled class whose memory nothing shows."""

    root: str
    holder: Holder
    kind: str
    release: str | None = None
    """The library's usual way to let the memory go, as code."""

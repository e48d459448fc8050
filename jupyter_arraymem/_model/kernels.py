"""These records tell of whole kernels: what each writes of itself, and how one has ended."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from . import codec
from .codec import Document

Evidence = Literal["killed", "limit", "rise"]
"""A sign that a kernel ran out of memory: the system's count of kills, or its last readings."""


class Held(NamedTuple):
    """This is a root, with the bytes of its arrays."""

    name: str
    nbytes: int


@dataclass
class Record:
    """A record is all that a kernel writes of itself. Times are seconds since 1970."""

    machine: str
    pid: int
    started: float
    """It tells this process from a later one with its id."""
    notebook: str | None
    connection: str
    """The name of its connection file, which a restart keeps."""
    written: float = 0.0
    is_running: bool = False
    since: float = 0.0
    """When its last cell began, or ended if none is running."""
    cell: int | None = None
    cell_id: str = ""
    line: int | None = None
    resident: int | None = None
    workers: int = 0
    limit: int | None = None
    ceiling: int | None = None
    """What it and its workers could have had, beside other processes."""
    kills: Mapping[str, int] = field(default_factory=dict)
    readings: tuple[tuple[int, int], ...] = ()
    """Of the running cell, each the milliseconds into it and the bytes with the workers'."""
    roots: tuple[Held, ...] = ()
    roots_cell: int | None = None
    # A later kernel fills in the rest.
    told_by: str = ""
    """The kernel that has told the user of this one's death."""
    was_killed: bool = False
    """Whether the count of kills had risen by then."""
    is_dismissed: bool = False


@codec.written_with(cell_id=codec.never, readings=codec.never)
@dataclass(frozen=True)
class Death(Document):
    """This tells where a kernel was when it was last seen. It did not shut down in order."""

    pid: int
    notebook: str | None
    when: float
    """Of the last reading. A kernel that was idle may have ended at any time after it."""
    cell: int | None
    """None if it was idle, or its cell had no number."""
    line: int | None
    resident: int | None
    limit: int | None
    roots: tuple[Held, ...]
    roots_cell: int | None
    was_running: bool
    workers: int
    growth: int | None
    """The bytes by which it and its workers had grown in the last `seconds`, if it was growing."""
    seconds: float | None
    evidence: tuple[Evidence, ...]
    cell_id: str = ""
    readings: tuple[tuple[int, int], ...] = ()


@dataclass(frozen=True)
class Kernel(Document):
    """This is one of the user's running kernels. What is not known is None."""

    pid: int
    notebook: str | None
    resident: int | None
    devices: Mapping[str, int] | None
    idle: float | None
    """The seconds since its last cell ended. 0 while one runs."""
    roots: tuple[Held, ...] | None
    roots_cell: int | None
    workers: int | None
    """The memory that only its descendants have."""
    is_this: bool


@dataclass(frozen=True)
class Gpu(Document):
    """This is one GPU, as nvidia-smi numbers it."""

    name: str
    used: int
    total: int
    other_users: int | None
    """What all other users' processes hold there. None if that cannot be told."""


@dataclass(frozen=True)
class Kernels(Document):
    """These are the user's kernels on this machine, largest first, and the recent deaths."""

    kernels: tuple[Kernel, ...]
    deaths: tuple[Death, ...]
    gpus: tuple[Gpu, ...] | None
    """None if no driver could be asked."""

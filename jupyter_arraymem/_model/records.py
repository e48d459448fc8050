"""Buffers, roots and devices: the rows of a snapshot."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, get_args

from . import codec
from .codec import Document
from .peaks import Peak

Holder = Literal["user", "library", "native", "traceback", "output", "garbage", "unknown"]

HOLDERS: tuple[Holder, ...] = get_args(Holder)
"""Strongest first."""
HISTORY: frozenset[Holder] = frozenset({"traceback", "output"})
RELEASABLE: frozenset[Holder] = HISTORY | {"garbage"}
MAX_PATHS = 5


# A named tuple, because a report builds one per buffer and tuples are built in C.
@codec.written_with(roots=lambda roots: list(roots[:MAX_PATHS]))
class Buffer(NamedTuple):
    """One allocation, however many arrays share it."""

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


@codec.written_with(python=codec.only_if_set)
@dataclass(frozen=True, slots=True)
class Root(Document):
    """A name to act on: `nbytes` is all it reaches, `frees` what freeing it gives back."""

    name: str
    holder: Holder
    nbytes: int
    frees: int
    python: int | None = field(default=None, compare=False)
    """The bytes of plain Python objects that only it keeps alive, if they were measured."""


@dataclass(frozen=True, slots=True)
class Driver(Document):
    """A whole GPU as its driver sees it."""

    used: int
    total: int
    parts: Mapping[str, int]
    """They add up to `used`: `arrays`, `pool:LIBRARY`, `process`, and `others` or `untold`."""


@codec.written_with(driver=codec.only_if_set, peak=codec.only_if_set)
@dataclass(frozen=True, slots=True)
class Device(Document):
    """Bytes by holder on one device, beside its allocator's own figures where it has any."""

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

"""Buffers, roots and devices: the rows of a snapshot."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

Holder = Literal["user", "library", "native", "traceback", "output", "garbage", "unknown"]

HOLDERS: tuple[Holder, ...] = get_args(Holder)
"""Strongest first."""
HISTORY: frozenset[Holder] = frozenset({"traceback", "output"})
RELEASABLE: frozenset[Holder] = HISTORY | {"garbage"}
MAX_PATHS = 5


# A named tuple, because a report builds one per buffer and tuples are built in C.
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
    roots: tuple[str, ...]
    """Every root that reaches it, strongest first. `paths` spells the first five."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "library": self.library,
            "shape": list(self.shape),
            "dtype": self.dtype,
            "nbytes": self.nbytes,
            "devices": dict(self.devices),
            "holder": self.holder,
            "paths": list(self.paths),
            "cell": self.cell,
            "roots": list(self.roots[:MAX_PATHS]),
        }


@dataclass(frozen=True, slots=True)
class Root:
    """A name to act on: `nbytes` is all it reaches, `frees` what freeing it gives back."""

    name: str
    holder: Holder
    nbytes: int
    frees: int

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "holder": self.holder,
            "nbytes": self.nbytes,
            "frees": self.frees,
        }


@dataclass(frozen=True, slots=True)
class Device:
    """Bytes by holder on one device, beside its allocator's own figures where it has any."""

    name: str
    totals: Mapping[Holder, int]
    bytes_in_use: int | None = None
    bytes_limit: int | None = None
    bytes_reserved: int | None = None

    @property
    def nbytes(self) -> int:
        return sum(self.totals.values())

    @property
    def unexplained(self) -> int | None:
        """What the allocator has handed out and no array accounts for."""
        return None if self.bytes_in_use is None else max(self.bytes_in_use - self.nbytes, 0)

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "totals": dict(self.totals),
            "bytes_in_use": self.bytes_in_use,
            "bytes_limit": self.bytes_limit,
            "bytes_reserved": self.bytes_reserved,
        }


def unspelled_path(root: str) -> str:
    """Stands in for a path that there was no time to find."""
    return f"{root}.<…>"

"""The result of one analysis, and its JSON form."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, Self

from . import files, schema
from .records import HOLDERS, RELEASABLE, Buffer, Device, Holder, Root


@dataclass(frozen=True, repr=False)
class Snapshot:
    """Which buffers were alive and who held them. Plain data: it keeps no array alive."""

    buffers: tuple[Buffer, ...]
    roots: tuple[Root, ...]
    devices: tuple[Device, ...]
    totals: Mapping[Holder, int]
    complete: bool = True
    warnings: tuple[str, ...] = ()

    def __repr__(self) -> str:
        totals = ", ".join(f"{holder}={size}" for holder, size in self.totals.items() if size)
        state = "" if self.complete else ", incomplete"
        return f"<Snapshot of {len(self.buffers)} buffers: {totals or 'no bytes'}{state}>"

    def to_dict(self) -> dict[str, Any]:
        """The JSON document of schema 1."""
        return {
            "schema": schema.VERSION,
            "complete": self.complete,
            "totals": dict(self.totals),
            "devices": [device.to_dict() for device in self.devices],
            "roots": [root.to_dict() for root in self.roots],
            "buffers": [buffer.to_dict() for buffer in self.buffers],
            "warnings": list(self.warnings),
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write JSON. The file is replaced whole or not at all."""
        files.write_json(path, self.to_dict())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read what `save` wrote. A bad file raises a `ValueError` that names the cause."""
        return cls(**schema.read_fields(files.read_json(path), os.fspath(path)))


def releasable_bytes(snapshot: Snapshot) -> int:
    """What `free` with no target gives back."""
    return sum(snapshot.totals[holder] for holder in RELEASABLE)


def sum_totals(parts: Iterable[Mapping[Holder, int]]) -> dict[Holder, int]:
    totals = dict.fromkeys(HOLDERS, 0)
    for part in parts:
        for holder, nbytes in part.items():
            totals[holder] += nbytes
    return totals


def largest_first(buffers: Iterable[Buffer]) -> tuple[Buffer, ...]:
    return tuple(sorted(buffers, key=attrgetter("nbytes"), reverse=True))


def bytes_of(buffers: Iterable[Buffer]) -> int:
    return sum(map(attrgetter("nbytes"), buffers))

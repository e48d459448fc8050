"""What `why`, `free` and `history` answer."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .records import Buffer, Root


@dataclass(frozen=True)
class Explanation:
    """Who holds a target's buffers, where they were made, and how to free them."""

    target: str
    buffers: tuple[Buffer, ...]
    roots: tuple[Root, ...]
    made_at: Mapping[str, str]
    """The line that made a buffer, by id, where its library knows."""
    command: str | None
    notes: tuple[str, ...]
    complete: bool

    def to_dict(self) -> dict[str, Any]:
        return {
            "target": self.target,
            "buffers": [buffer.to_dict() for buffer in self.buffers],
            "roots": [root.to_dict() for root in self.roots],
            "made_at": dict(self.made_at),
            "command": self.command,
            "notes": list(self.notes),
            "complete": self.complete,
        }


@dataclass(frozen=True)
class Release:
    """What `free` gave back, as measured afterwards; for a dry run, what it would."""

    nbytes: int
    freed: tuple[Buffer, ...]
    dropped: tuple[str, ...]
    """The roots that were let go."""
    stayed: tuple[Buffer, ...]
    """The targets' buffers that something else still holds."""
    notes: tuple[str, ...]
    dry_run: bool
    complete: bool

    def to_dict(self) -> dict[str, Any]:
        return {
            "nbytes": self.nbytes,
            "freed": [buffer.to_dict() for buffer in self.freed],
            "dropped": list(self.dropped),
            "stayed": [buffer.to_dict() for buffer in self.stayed],
            "notes": list(self.notes),
            "dry_run": self.dry_run,
            "complete": self.complete,
        }


@dataclass(frozen=True)
class History:
    """Bytes after each cell, and the roots that keep growing with their bytes now."""

    cells: tuple[tuple[int, int], ...]
    growing: tuple[tuple[str, int], ...]

    def to_dict(self) -> dict[str, Any]:
        return {
            "cells": [{"cell": cell, "nbytes": nbytes} for cell, nbytes in self.cells],
            "growing": [{"name": name, "nbytes": nbytes} for name, nbytes in self.growing],
        }

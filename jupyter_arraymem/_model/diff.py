"""What changed between two snapshots."""

from dataclasses import dataclass

from . import codec
from .errors import InputError
from .records import Buffer
from .snapshot import Snapshot, largest_first


@codec.written_with(complete=codec.only_if_set, were=codec.only_if_set)
@dataclass(frozen=True)
class Diff(codec.Document):
    """Buffers that appeared, died, or went to another holder (shown with the new one)."""

    new: tuple[Buffer, ...]
    freed: tuple[Buffer, ...]
    moved: tuple[Buffer, ...]
    complete: bool = True
    were: tuple[Buffer, ...] = ()
    """Those that moved, as they were before."""


def diff(before: Snapshot, after: Snapshot) -> Diff:
    """Compare two snapshots of one process."""
    if not isinstance(before, Snapshot) or not isinstance(after, Snapshot):
        raise InputError("diff takes two snapshots, from am.snapshot() or am.Snapshot.load().")
    earlier = {_identity(buffer): buffer for buffer in before.buffers}
    new, moved, were = [], [], []
    for buffer in after.buffers:
        was = earlier.pop(_identity(buffer), None)
        if was is None:
            new.append(buffer)
        elif was.holder != buffer.holder and "unknown" not in (was.holder, buffer.holder):
            moved.append(buffer)
            were.append(was)
    # That an incomplete snapshot lacks a buffer does not show that the buffer was not there.
    return Diff(
        largest_first(new if before.complete else ()),
        largest_first(earlier.values() if after.complete else ()),
        largest_first(moved),
        before.complete and after.complete,
        largest_first(were),
    )


def _identity(buffer: Buffer) -> tuple[str, int]:
    # Ids start again in each kernel; the size tells most of another kernel's buffers apart.
    return buffer.id, buffer.nbytes

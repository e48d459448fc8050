"""This module tells what has changed between two snapshots."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from . import codec
from .blocks import joined
from .errors import InputError
from .records import HOLDERS, Buffer
from .runs import Runs, buffers_of
from .snapshot import Snapshot, largest_first


@codec.written_with(complete=codec.only_if_set, were=codec.only_if_set)
@dataclass(frozen=True)
class Diff(codec.Document):
    """These buffers appeared, died, or went to another holder (and are shown with that)."""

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
    earlier = {_identity(buffer): buffer for buffer in _may_differ(before.buffers, after.buffers)}
    new, moved, were = [], [], []
    for buffer in _may_differ(after.buffers, before.buffers):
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


def _may_differ(buffers: Sequence[Buffer], others: Sequence[Buffer]) -> Iterator[Buffer]:
    """Without the arrays that both have as rows, under one holder. There may be millions."""
    if not (isinstance(buffers, Runs) and isinstance(others, Runs)):
        yield from buffers
        return
    theirs = {
        holder: joined(run.blocks for run in others.runs if run.holder == holder).with_objects([])
        for holder in HOLDERS
    }
    for run in buffers.runs:
        blocks = run.blocks.with_objects([]).without(theirs[run.holder])
        yield from run.made
        yield from buffers_of(chain(run.blocks.objects, blocks), run.holder, run.roots)


def _identity(buffer: Buffer) -> tuple[str, int]:
    # Ids start again in each kernel; the size tells most of another kernel's buffers apart.
    return buffer.id, buffer.nbytes

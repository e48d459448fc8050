"""A snapshot is the result of one scan as plain data, which can be saved and compared."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple, Self, TypeVar

from . import codec, files, records
from .basics import size_of, summed
from .block import Block
from .blocks import joined
from .errors import InputError, NoRoomError
from .records import HOLDERS, MAX_PATHS, RELEASABLE, Buffer, Holder, Root
from .runs import Runs, buffers_of
from .text import printable, quoted

SCHEMA = 1
NO_ROOM = (
    "There was not the memory to look at everything. A variable or an output can still be freed "
    "by its name, as in %live_arrays free rows Out[3]"
)
"""The warning of a snapshot that is incomplete for that reason."""
_IF_MEASURED = ("process", "programs", "groups", "unmeasured", "caches", "caches_unsure")
_END_OF_A_STEP = re.compile(r"[.\[]|$")

_T = TypeVar("_T")


@codec.written_with(**dict.fromkeys(_IF_MEASURED, codec.only_if_set))
@dataclass(frozen=True, repr=False)
class Snapshot:
    """This tells which buffers were alive and who held them. It keeps no array alive."""

    buffers: Sequence[Buffer]
    """A tuple where users get it. An outline has `Runs`, which makes each buffer on demand."""
    roots: tuple[Root, ...]
    devices: tuple[records.Device, ...]
    totals: Mapping[Holder, int]
    complete: bool = True
    warnings: tuple[str, ...] = ()
    # Snapshots are equal if their buffers are: these figures move with every call.
    process: records.Process | None = field(default=None, compare=False)
    programs: tuple[records.Program, ...] | None = field(default=None, compare=False)
    groups: tuple[records.RootGroup, ...] | None = field(default=None, compare=False)
    unmeasured: tuple[records.Unmeasured, ...] | None = field(default=None, compare=False)

    caches: int | None = field(default=None, compare=False)
    """What only `free --caches` gives back."""
    caches_unsure: int | None = field(default=None, compare=False)
    """What it may give back besides."""

    def __repr__(self) -> str:
        totals = ", ".join(f"{holder}={size}" for holder, size in self.totals.items() if size)
        if not self.complete:
            return f"<Snapshot, incomplete: {f'at least {totals}' if totals else 'bytes unknown'}>"
        return f"<Snapshot of {len(self.buffers)} buffers: {totals or 'no bytes'}>"

    def to_dict(self) -> dict[str, Any]:
        """The JSON document of schema 1."""
        document = {"schema": SCHEMA, **codec.encode(self)}
        # Many buffers have the same long list of roots, so each list is written once.
        lists: dict[tuple[str, ...], int] = {}
        for buffer, row in zip(self.buffers, document["buffers"], strict=True):
            if len(buffer.roots) > MAX_PATHS:
                row["root_list"] = lists.setdefault(buffer.roots, len(lists))
        return document | ({"root_lists": list(map(list, lists))} if lists else {})

    def save(self, path: files.FilePath) -> None:
        """Write JSON. The file is replaced whole or not at all."""
        files.write_json(files.as_text(path), self.to_dict())

    @classmethod
    def load(cls, path: files.FilePath) -> Self:
        """Read what `save` wrote. A bad file raises a `ValueError` that names the cause."""
        name = files.as_text(path)
        with suppress(MemoryError):  # Its traceback would keep all that has been read.
            return cls(**vars(read_snapshot(files.read_json(name, _RowReader()), name)))
        raise NoRoomError(
            f"There is not enough memory to open {quoted(name)}. "
            "Run %live_arrays free first, or open it in another kernel."
        )


@dataclass(frozen=True, slots=True)
class _Reference:
    """This points from a buffer's row to its list of roots."""

    root_list: int | None = None


@dataclass(frozen=True)
class _RootLists:
    """This part of a document gives all roots of the buffers that have more than five."""

    buffers: tuple[_Reference, ...]
    root_lists: tuple[tuple[str, ...], ...] = ()


class _Row(NamedTuple):
    """This is a buffer's row, decoded while its file is parsed."""

    buffer: Buffer
    reference: _Reference


class _RowReader:
    """This decodes rows as they are parsed: as dictionaries they would take five times more."""

    def __init__(self) -> None:
        self._known: dict[object, Any] = {}

    def __call__(self, row: dict[str, Any]) -> object:
        # A bad row is left to the reading of the whole document, which can say where it is.
        with suppress(InputError):
            if "paths" in row:
                return self._buffer(row)
            if "frees" in row and "holder" in row:
                root = codec.decode(row, Root)
                return replace(root, name=self._one(root.name), holder=self._one(root.holder))
        return row

    def _buffer(self, row: dict[str, Any]) -> _Row:
        b, one = codec.decode(row, Buffer), self._one
        buffer = b._replace(
            library=one(b.library), shape=one(b.shape), dtype=one(b.dtype), holder=one(b.holder),
            roots=one(b.roots),
        )  # fmt: skip
        return _Row(buffer, one(codec.decode(row, _Reference)))

    def _one(self, value: _T) -> _T:
        """One object for all equal values."""
        known: _T = self._known.setdefault(value, value)
        return known


def _side(document: dict[str, Any], side: str) -> dict[str, Any]:
    """The document, with that side of each row that is decoded already."""
    if type(rows := document.get("buffers")) is not list:
        return document
    return document | {"buffers": [getattr(r, side) if type(r) is _Row else r for r in rows]}


def read_snapshot(document: object, source: str) -> Snapshot:
    if not isinstance(document, dict) or type(document.get("schema")) not in (int, float):
        raise InputError(
            f"{quoted(source)} is not a jupyter-arraymem snapshot: it has no schema number. "
            "Make one with %live_arrays save FILE."
        )
    if document["schema"] > SCHEMA:
        raise InputError(
            f"{quoted(source)} has schema {quoted(str(document['schema']))}, newer than the "
            f"{SCHEMA} that this version reads. Upgrade jupyter-arraymem."
        )
    try:
        if document["schema"] != SCHEMA:
            raise InputError(f"schema should be {SCHEMA}")
        snapshot = codec.decode(_side(document, "buffer"), Snapshot)
        lists = codec.decode(_side(document, "reference"), _RootLists)
        buffers = tuple(_with_all_roots(snapshot, lists))
    except InputError as fault:
        raise InputError(
            f"{quoted(source)} is not a valid snapshot: {printable(str(fault))}. Save it again."
        ) from None
    return replace(snapshot, buffers=buffers, totals=sum_totals([snapshot.totals]))


def _with_all_roots(snapshot: Snapshot, lists: _RootLists) -> Iterator[Buffer]:
    names = {root.name for root in snapshot.roots}
    for buffer, reference in zip(snapshot.buffers, lists.buffers, strict=True):
        if reference.root_list is not None:
            if reference.root_list >= len(lists.root_lists):
                raise InputError("a root_list is not among the root_lists")
            yield buffer._replace(roots=lists.root_lists[reference.root_list])
        elif buffer.roots:
            yield buffer
        else:  # `roots` is optional, since each path starts with its root.
            yield buffer._replace(roots=tuple(_root_of(path, names) for path in buffer.paths))


def _root_of(path: str, names: set[str]) -> str:
    starts = (path[: end.start()] for end in _END_OF_A_STEP.finditer(path[:300]))
    return max(names.intersection(starts), key=len, default="")


def workers_of(snapshot: Snapshot) -> tuple[records.Worker, ...]:
    """Returns the process's workers, or none if they were not looked for."""
    return (snapshot.process.workers or ()) if snapshot.process else ()


def releasable_bytes(snapshot: Snapshot) -> int:
    """What `free` with no target gives back."""
    return sum(snapshot.totals[holder] for holder in RELEASABLE)


def sum_totals(parts: Iterable[Mapping[Holder, int]]) -> dict[Holder, int]:
    return {**dict.fromkeys(HOLDERS, 0), **summed(pair for part in parts for pair in part.items())}


def largest_first(buffers: Iterable[Buffer]) -> tuple[Buffer, ...]:
    return tuple(sorted(buffers, key=size_of, reverse=True))


def bytes_of(buffers: Iterable[Buffer | Block]) -> int:
    return sum(map(size_of, buffers.runs if isinstance(buffers, Runs) else buffers))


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

"""The result of one analysis, and its JSON form."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any, Self

from . import codec, files
from .errors import InputError, printable, quoted
from .records import HOLDERS, MAX_PATHS, RELEASABLE, Buffer, Device, Holder, Root

SCHEMA = 1
_END_OF_A_STEP = re.compile(r"[.\[]|$")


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

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write JSON. The file is replaced whole or not at all."""
        files.write_json(path, self.to_dict())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read what `save` wrote. A bad file raises a `ValueError` that names the cause."""
        return cls(**vars(read_snapshot(files.read_json(path), os.fspath(path))))


@dataclass(frozen=True)
class _Reference:
    root_list: int | None = None


@dataclass(frozen=True)
class _RootLists:
    """The part of a document that gives all roots of the buffers that have more than five."""

    buffers: tuple[_Reference, ...]
    root_lists: tuple[tuple[str, ...], ...] = ()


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
        snapshot = codec.decode(document, Snapshot)
        buffers = tuple(_with_all_roots(snapshot, codec.decode(document, _RootLists)))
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

"""The pages that the widget and the sidebar show, typed in labextension/src/protocol.ts."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from .._model.errors import InputError, printable, quoted
from .._model.outcomes import Explanation, History, Release
from .._model.records import HISTORY, HOLDERS, Buffer, Holder
from .._model.selection import Filter, Row, keep_buffers, rows
from .._model.sizes import format_size
from .._model.snapshot import Snapshot, releasable_bytes
from . import answers
from .overview import (
    SHORT_NAMES,
    TITLES,
    Speller,
    allocator_line,
    next_step,
    notes,
    short_path,
    type_of,
)

ROOTS_PER_PAGE = 25
BUFFERS_PER_PAGE = 25
_CHART_CELLS = 60
_MOST_OPEN = 200
_PATH_WIDTH = 400

_T = TypeVar("_T")

_ROW_ORDERS: Mapping[str, Callable[[Row], Any]] = {
    "holds": lambda row: -row.root.nbytes,
    "frees": lambda row: -row.root.frees,
    "name": lambda row: [int(p) if i % 2 else p for i, p in enumerate(_numbered(row.root.name))],
    "newest": lambda row: -max(buffer.cell or 0 for buffer in row.buffers()),
}


@dataclass(frozen=True)
class Query:
    filter: Filter = field(default_factory=Filter)
    search: str = ""
    sort: str = "holds"
    top: int = 0
    open: Mapping[str, int] = field(default_factory=dict)
    """The page of buffers to show under each open root."""
    pages: Mapping[str, int] = field(default_factory=dict)
    """The page of roots to show under each holder."""

    def to_dict(self) -> dict[str, Any]:
        return {
            "holders": list(self.filter.holders),
            "libraries": list(self.filter.libraries),
            "devices": list(self.filter.devices),
            "minSize": self.filter.min_size,
            "search": self.search,
            "sort": self.sort,
            "top": self.top,
            "open": list(self.open.items()),
            "pages": list(self.pages.items()),
        }


def read_query(message: object) -> Query:
    if not isinstance(message, dict):
        raise InputError("The query should be an object.")
    holders = read_texts(message, "holders")
    sort = read_field(message, "sort", str, "holds")
    for word, choices in (*((holder, HOLDERS) for holder in holders), (sort, tuple(_ROW_ORDERS))):
        if word not in choices:
            raise InputError(f"{quoted(word)} is not one of {', '.join(choices)}.")
    narrowed = Filter(
        tuple(holder for holder in HOLDERS if holder in holders),
        read_texts(message, "libraries"),
        read_texts(message, "devices"),
        read_field(message, "minSize", int, 0),
    )
    search, top = read_field(message, "search", str, ""), read_field(message, "top", int, 0)
    return Query(narrowed, search, sort, top, _pages(message, "open"), _pages(message, "pages"))


def read_field(message: dict[Any, Any], name: str, kind: type[_T], default: _T) -> _T:
    value = message.get(name, default)
    if type(value) is not kind or (isinstance(value, int) and value < 0):
        raise InputError(f"The field {name} should be a valid {kind.__name__}.")
    return value


def read_texts(message: dict[Any, Any], name: str) -> tuple[str, ...]:
    values = read_field(message, name, list, [])
    if not all(isinstance(value, str) for value in values):
        raise InputError(f"The field {name} should be a list of strings.")
    return tuple(values)


def _pages(message: dict[Any, Any], name: str) -> dict[str, int]:
    pairs = read_field(message, name, list, [])
    for pair in pairs:
        if not isinstance(pair, list) or list(map(type, pair)) != [str, int] or pair[1] < 0:
            raise InputError(f"The field {name} should be a list of [name, page] pairs.")
    return dict(pairs[-_MOST_OPEN:])


def page(snapshot: Snapshot, spell: Speller, query: Query, history: History) -> dict[str, Any]:
    """Its size is bounded, however many buffers there are."""
    found = _search(query.filter.apply(snapshot), spell, query.search.strip().lower())
    every = sorted(rows(found)[: query.top or None], key=_ROW_ORDERS[query.sort])
    growing = {name for name, _ in history.growing}
    groups = []
    for holder in HOLDERS:
        own = [row for row in every if row.root.holder == holder]
        if own or (holder == "unknown" and snapshot.totals[holder]):
            shown, paging = _page_of(own, query.pages.get(holder, 0), ROOTS_PER_PAGE)
            groups.append(
                {
                    "holder": holder,
                    "title": TITLES[holder],
                    "size": format_size(snapshot.totals[holder]),
                    "paging": paging,
                    "rows": [_row(row, spell, query, row.root.name in growing) for row in shown],
                }
            )
    releasable = releasable_bytes(snapshot)
    return {
        "devices": _devices(snapshot),
        "groups": groups,
        "holders": [[holder, TITLES[holder]] for holder in HOLDERS],
        "libraries": sorted({buffer.library for buffer in snapshot.buffers}),
        "releasable": format_size(releasable) if releasable else None,
        "summary": next_step(snapshot),
        "notes": notes(snapshot),
        "cells": [
            {"cell": cell, "nbytes": nbytes, "size": format_size(nbytes)}
            for cell, nbytes in history.cells[-_CHART_CELLS:]
        ],
        "growing": [short_path(name, 40) for name, _ in history.growing[:8]],
    }


def reason(explanation: Explanation) -> dict[str, Any]:
    buffers = explanation.buffers[:1]
    return {
        "paths": [short_path(path, _PATH_WIDTH) for buffer in buffers for path in buffer.paths],
        "made": next((answers.made_at(explanation, buffer) for buffer in buffers), None),
        "notes": list(map(printable, explanation.notes)),
        "command": explanation.command and printable(explanation.command),
    }


def outcome(release: Release) -> dict[str, Any]:
    return {
        "done": not release.dry_run,
        "nbytes": release.nbytes,
        "size": format_size(release.nbytes),
        "dropped": list(release.dropped),
        "droppedText": answers.names(release.dropped, 12),
        "notes": list(map(printable, release.notes)),
    }


def _numbered(name: str) -> list[str]:
    return re.split(r"([0-9]{1,18})", name.lower())


def _search(snapshot: Snapshot, spell: Speller, word: str) -> Snapshot:
    if not word:
        return snapshot
    named = {root.name for root in snapshot.roots if word in root.name.lower()}
    paths = spell(
        [(b, b.roots[0]) for b in snapshot.buffers if b.roots and named.isdisjoint(b.roots)]
    )

    def matches(buffer: Buffer) -> bool:
        if not named.isdisjoint(buffer.roots):
            return True
        path = paths.get((buffer.id, buffer.roots[0]), "") if buffer.roots else ""
        return word in f"{path} {type_of(buffer)} {buffer.id}".lower()

    return keep_buffers(snapshot, filter(matches, snapshot.buffers))


def _page_of(items: list[_T], number: int, size: int) -> tuple[list[_T], dict[str, int]]:
    number = min(number, max(len(items) - 1, 0) // size)
    return items[number * size :][:size], {"page": number, "size": size, "total": len(items)}


def _row(row: Row, spell: Speller, query: Query, growing: bool) -> dict[str, Any]:
    root = row.root
    output = re.fullmatch(r"Out\[(\d+)\]", root.name)
    described = {
        "name": root.name,
        "label": short_path(root.name, 120),
        "holder": root.holder,
        "holds": format_size(root.nbytes),
        "frees": format_size(root.frees),
        "count": row.count,
        "largest": type_of(row.largest),
        "growing": growing,
        "cell": int(output[1]) if output else None,
        "freeable": root.holder in HISTORY,
    }
    if root.name not in query.open:
        return described
    newest = query.sort == "newest"
    buffers = sorted(
        row.buffers(), key=lambda b: (b.cell or 0) if newest else b.nbytes, reverse=True
    )
    shown, paging = _page_of(buffers, query.open[root.name], BUFFERS_PER_PAGE)
    paths = spell([(buffer, root.name) for buffer in shown])
    listed = [_buffer(buffer, paths[buffer.id, root.name]) for buffer in shown]
    return described | {"buffers": listed, "paging": paging}


def _buffer(buffer: Buffer, path: str) -> dict[str, Any]:
    return {
        "id": buffer.id,
        "path": short_path(path, _PATH_WIDTH),
        "type": type_of(buffer),
        "size": format_size(buffer.nbytes),
        "library": buffer.library,
        "devices": answers.names(buffer.devices, 4),
        "cell": buffer.cell,
    }


def _devices(snapshot: Snapshot) -> list[dict[str, Any]]:
    return [
        {
            "name": device.name,
            "size": format_size(device.nbytes),
            "allocator": allocator_line(device),
            "scale": max(device.nbytes, device.bytes_in_use or 0, device.bytes_limit or 0),
            "unexplained": device.unexplained or 0,
            "parts": [_part(h, device.totals[h]) for h in HOLDERS if device.totals.get(h)],
        }
        for device in snapshot.devices
    ]


def _part(holder: Holder, nbytes: int) -> dict[str, Any]:
    size = format_size(nbytes)
    return {"holder": holder, "label": SHORT_NAMES[holder], "nbytes": nbytes, "size": size}

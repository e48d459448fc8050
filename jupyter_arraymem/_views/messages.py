"""The other messages of the widget and the sidebar, typed in labextension/src/protocol.ts."""

from collections.abc import Iterator
from typing import Any, TypeVar

from .._model.errors import InputError, printable, quoted
from .._model.outcomes import Explanation, Release
from .._model.parts import grouping
from .._model.records import HOLDERS
from .._model.selection import Filter
from .._model.sizes import format_size
from .._model.snapshot import bytes_of
from . import account, answers, why, words
from .layout import SORTS, Detail, Query
from .page import PATH_WIDTH

_MOST_OPEN = 200

_T = TypeVar("_T")


def write_query(query: Query) -> dict[str, Any]:
    return {
        "holders": list(query.filter.holders),
        "libraries": list(query.filter.libraries),
        "devices": list(query.filter.devices),
        "minSize": query.filter.min_size,
        "search": query.search,
        "sort": query.sort,
        "top": query.top,
        "open": list(query.open.items()),
        "pages": list(query.pages.items()),
    }


def limits(query: Query) -> list[dict[str, str]]:
    """The flags that hide rows and have no control of their own."""
    labels = {
        "top": f"Largest {query.top:,} only" * bool(query.top),
        "minSize": f"Buffers of {format_size(query.filter.min_size)} or more"
        * bool(query.filter.min_size),
    }
    return [{"field": name, "label": label} for name, label in labels.items() if label]


def read_query(message: object) -> Query:
    if not isinstance(message, dict):
        raise InputError("The query should be an object.")
    holders = read_texts(message, "holders")
    sort = read_field(message, "sort", str, "holds")
    for word, choices in (*((holder, HOLDERS) for holder in holders), (sort, SORTS)):
        if word not in choices:
            raise InputError(f"{quoted(word)} is not one of {', '.join(choices)}.")
    narrowed = Filter(
        tuple(holder for holder in HOLDERS if holder in holders),
        read_texts(message, "libraries"),
        read_texts(message, "devices"),
        read_field(message, "minSize", int, 0),
    )
    search, top = read_field(message, "search", str, ""), read_field(message, "top", int, 0)
    opened, pages = _pages(message, "open"), _pages(message, "pages")
    return Query(narrowed, search, sort, top, opened, pages, _details(message))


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


def _details(message: dict[Any, Any]) -> dict[str, Detail]:
    details = read_field(message, "details", list, [])[-_MOST_OPEN:]
    if not all(isinstance(detail, dict) for detail in details):
        raise InputError("The field details should be a list of objects.")
    return {
        read_field(detail, "root", str, ""): Detail(
            None if detail.get("by") is None else grouping(detail["by"]),
            _pages(detail, "parts"),
            read_texts(detail, "why")[-_MOST_OPEN:],
        )
        for detail in details
    }


def reason(explanation: Explanation) -> dict[str, Any]:
    """The paths of a single buffer. Of several, only who else holds them."""
    only = explanation.buffers if len(explanation.buffers) == 1 else ()
    kinds = explanation.unmeasured
    return {
        "paths": [
            words.short_path(why.without_graphs(path), PATH_WIDTH)
            for buffer in only
            for path in buffer.paths
        ],
        "made": next((why.made_at(explanation, buffer) for buffer in only), None),
        "notes": [
            *(() if only else why.other_holders(explanation)),
            *map(account.compiled, explanation.programs[:3]),
            *([f"It holds {account.cannot_be_measured(kinds)}."] if kinds else ()),
            *map(printable, explanation.notes),
            *words.caveat(explanation.complete, explanation.notes),
        ],
        "remedies": [
            {"leadIn": why.trade(remedy), "code": remedy.code} for remedy in explanation.remedies
        ],
        "leadIn": why.lead_in(explanation),
        "command": explanation.command and printable(explanation.command),
    }


def outcome(release: Release) -> dict[str, Any]:
    size = answers.and_python(release, words.amount(release.nbytes, release.complete))
    only_spare = release.spare if not (release.nbytes or release.dropped) else None
    process = answers.process_change(release)
    return {
        "done": not release.dry_run,
        "nbytes": release.nbytes,
        "size": f"{format_size(only_spare)} of spare memory" if only_spare else size,
        "givesBack": bool(release.nbytes or release.dropped or release.spare),
        "result": process if only_spare and process else f"Freed {size}. {process}".strip(),
        "dropped": list(release.dropped),
        "droppedText": words.names(release.dropped, 12),
        "notes": [
            *_surprises(release),
            *map(printable, release.notes),
            *words.caveat(release.complete, release.notes),
        ],
    }


def _surprises(release: Release) -> Iterator[str]:
    """Why it gives back more or less than the row holds."""
    if release.dropped and (garbage := [b for b in release.freed if b.holder == "garbage"]):
        yield f"{format_size(bytes_of(garbage))} of it is garbage, which goes in any case."
    holders = dict.fromkeys(root for buffer in release.stayed for root in buffer.roots)
    if others := [root for root in holders if root not in release.dropped]:
        size = format_size(bytes_of(release.stayed))
        yield f"{size} stays, since it is also held by {words.names(others)}."

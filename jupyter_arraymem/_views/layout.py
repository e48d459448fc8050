"""This module chooses the rows of a page, and says which paths they need."""

import re
from collections import Counter
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal, NamedTuple, TypeVar

from .._model.parts import Grouping
from .._model.records import HISTORY, HOLDERS, Buffer, Holder, Root
from .._model.runs import runs_of
from .._model.selection import Filter, Row, Rows, keep_buffers, with_python
from .._model.sizes import NOTABLE
from .._model.snapshot import Snapshot
from .._model.text import format_size, name_list
from .words import type_of

ROOTS_PER_PAGE = 25
BUFFERS_PER_PAGE = 25
_NEGLIGIBLE = 1000
"""Sizes are shown to about three digits, so the last thousandth of a sum does not show in it."""
_CROWD = 3
Sort = Literal["holds", "frees", "name", "newest"]

Paths = Mapping[tuple[str, str], str]
"""The path to a buffer from a root, by the buffer's id and the root's name."""
Wanted = list[tuple[Buffer, str]]

_T = TypeVar("_T")
_MOST_PATHS = 300_000


@dataclass(frozen=True)
class OpenRoot:
    """This says what is open under a root: a tree, the pages of its parts, and reasons."""

    root: str = ""
    by: Grouping | None = None
    parts: tuple[tuple[str, int], ...] = ()
    why: tuple[str, ...] = ()


@dataclass(frozen=True)
class Query:
    """A query says which rows a page is to have, in which order, and which are open."""

    filter: Filter = field(default_factory=Filter)
    search: str = ""
    sort: Sort = "holds"
    top: int = 0
    open: Mapping[str, int] = field(default_factory=dict)
    """The page of buffers to show under each open root."""
    pages: Mapping[str, int] = field(default_factory=dict)
    """The page of roots to show under each holder."""
    details: Mapping[str, OpenRoot] = field(default_factory=dict)
    """By root."""
    roots_per_page: int = ROOTS_PER_PAGE

    @property
    def is_for_buffers(self) -> bool:
        """Whether it picks by what only buffers have, so that Python objects do not count."""
        return bool(self.filter.devices or self.filter.libraries or self.search.strip())


class Paging(NamedTuple):
    """This says which page of a long list is shown."""

    page: int
    size: int
    total: int


class RowFigures(NamedTuple):
    """These are a row's bytes. `frees` is of its own, and `takes` goes with the `history`."""

    matching: int
    own: int
    frees: int
    takes: int
    history: list[str]


@dataclass(frozen=True)
class Small:
    """This one line stands for a group's last rows."""

    count: int
    text: str


@dataclass(frozen=True)
class Layout:
    """A layout is the rows that a query has chosen, before they are put into words."""

    found: Snapshot
    """Narrowed to what matches."""
    groups: dict[Holder, tuple[list[Row], Paging]]
    opened: dict[str, tuple[list[Buffer], Paging]]
    figures: dict[str, RowFigures]
    matching: Mapping[Holder, int]
    small: Mapping[Holder, Small]
    is_cut_short: bool = False
    """Whether the search left some paths out."""

    def rows(self) -> list[Row]:
        return [row for rows, _ in self.groups.values() for row in rows]

    def paths_wanted(self, summed_up: Container[str]) -> Wanted:
        """Lists the paths to show. A row that is `summed_up` by its parts needs none of its own."""
        shown = (row for row in self.rows() if row.root.name not in summed_up)
        largest = [(row.largest, row.root.name) for row in shown if row.largest]
        return largest + [(b, name) for name, (buffers, _) in self.opened.items() for b in buffers]


def paths_to_sort(found: Snapshot, query: Query) -> Wanted:
    listed = query.open if query.sort == "name" else ()
    return [(b, name) for name in listed for b in found.buffers if name in b.roots]


def lay_out(whole: Snapshot, found: Snapshot, query: Query, paths: Paths) -> Layout:
    """Chooses rows from `found`, which has passed the filter and search. It sorts by `paths`."""
    rows = Rows(found, with_plain=True)
    is_whole = found is whole
    sizes = rows.sizes(variables=not is_whole)
    matching = Counter[Holder](whole.totals if is_whole else {})
    if is_whole:
        sizes.update({root.name: root.nbytes for root in rows.roots if root.holder == "user"})
    else:
        for run in runs_of(found.buffers):
            matching[run.holder] += run.nbytes
    every = sorted(rows.roots, key=_order("holds", query, rows, sizes))[: query.top or None]
    if query.sort != "holds":
        every.sort(key=_order(query.sort, query, rows, sizes))
    total = matching.total() + (0 if query.is_for_buffers else sum(map(_python, every)))
    shown, small = {}, {}
    for holder in HOLDERS:
        own = [root for root in every if root.holder == holder]
        if own or (holder == "unknown" and found.totals[holder]):
            shown[holder] = page_of(own, query.pages.get(holder, 0), query.roots_per_page)
        if tail := _small_rows(found, own, sizes, total, query):
            small[holder] = tail
    filled = {row.root: row for row in rows.of([r for roots, _ in shown.values() for r in roots])}
    opened = {
        root.name: _page_of_buffers(row, query.sort, query.open[root.name], paths)
        for root, row in filled.items()
        if root.name in query.open
    }
    groups = {h: ([filled[root] for root in roots], paging) for h, (roots, paging) in shown.items()}
    history = {root.name for root in whole.roots if root.holder in HISTORY}
    in_full = filled.values() if is_whole else Rows(whole).of(list(filled))
    figures = {row.root.name: _figures(row, sizes[row.root.name], history) for row in in_full}
    return Layout(found, groups, opened, figures, matching, small)


def _small_rows(
    found: Snapshot, roots: list[Root], sizes: Mapping[str, int], total: int, query: Query
) -> Small | None:
    """Finds the last of one holder's `roots` that together make no difference to the `total`.

    Someone who searches, sorts otherwise or asks for a number of rows wants to see them. And an
    incomplete scan does not know that a root is small.
    """
    if query.search or query.top or query.sort != "holds" or not found.complete:
        return None
    names, room = [], total // _NEGLIGIBLE
    for root in reversed(roots):
        room -= max(sizes[root.name], root.frees)
        if room < 0 or with_python([root]) or root.name in query.details:
            break
        names.append(root.name)
    if len(names) < _CROWD:
        return None
    own, holder = set(names), roots[0].holder
    runs = (r for r in runs_of(found.buffers) if r.holder == holder and not own.isdisjoint(r.roots))
    count, size = len(names), format_size(sum(run.nbytes for run in runs))
    return Small(count, f"{count:,} small ones, {size} in all: {name_list(names[::-1], 3)}")


def _figures(row: Row, matching: int, history: set[str]) -> RowFigures:
    root = row.root
    if root.holder != "user":
        return RowFigures(matching, row.nbytes, root.frees, 0, [])
    # Roots come strongest first, so the second tells whether all the others are history.
    alone = [run for run in row.runs if history.issuperset(run.roots[1:2])]
    others = list(dict.fromkeys(name for run in alone for name in run.roots[1:]))
    frees = min(root.frees, sum(run.nbytes for run in alone)) if others else root.frees
    return RowFigures(matching, root.nbytes, frees, root.frees - frees, others)


def _order(sort: str, query: Query, rows: Rows, sizes: Mapping[str, int]) -> Callable[[Root], Any]:
    if sort == "newest":
        every = rows.of(rows.roots)
        cells = {row.root: max(filter(None, row.cells()), default=0) for row in every}
        return lambda root: -cells[root]
    if sort == "name":
        return lambda root: by_name(root.name)

    def largest_first(root: Root) -> tuple[int, int]:
        nbytes = root.frees if sort == "frees" else sizes[root.name]
        return (-nbytes, -_python(root)) if query.is_for_buffers else (-nbytes - _python(root), 0)

    return largest_first


def _python(root: Root) -> int:
    """A few bytes of wrappers must not reorder roots whose buffers are alike."""
    return root.python if root.python and root.python >= NOTABLE else 0


def by_name(name: str) -> list[int | str]:
    """As people sort: `layer2` before `layer10`."""
    pieces = re.split(r"([0-9]{1,18})", name.lower())
    return [int(piece) if i % 2 else piece for i, piece in enumerate(pieces)]


def _page_of_buffers(row: Row, sort: str, number: int, paths: Paths) -> tuple[list[Buffer], Paging]:
    so_far = (number + 1) * BUFFERS_PER_PAGE
    if sort == "name":
        first = sorted(row, key=lambda b: by_name(paths[b.id, row.root.name]))
    else:
        first = row.latest_few(so_far) if sort == "newest" else row.largest_few(so_far)
    buffers, paging = page_of(first, number, BUFFERS_PER_PAGE)
    return buffers, paging._replace(total=len(row))


def page_of(items: Sequence[_T], number: int, size: int) -> tuple[list[_T], Paging]:
    number = min(number, max(len(items) - 1, 0) // size)
    return list(items[number * size : (number + 1) * size]), Paging(number, size, len(items))


def search(
    snapshot: Snapshot, text: str, spell: Callable[[Wanted], Paths], columns: Mapping[str, str]
) -> tuple[Snapshot, bool]:
    """Keeps each buffer under the roots where it matches. True if some paths were left out.

    `columns` has the names of those that show each buffer, by its id.
    """
    if not (terms := _plain(text).split()):
        return snapshot, False
    holders = {root.name: root.holder for root in snapshot.roots}
    named = {name for name in holders if all(term in _plain(name) for term in terms)}
    matching: dict[str, set[str]] = {}
    missing: dict[str, list[str]] = {}
    for buffer in snapshot.buffers:
        facts = f"{_facts(buffer)} {_plain(columns.get(buffer.id, ''))}"
        missing[buffer.id] = [term for term in terms if term not in facts]
    unsure = (
        (buffer, root)
        for buffer in snapshot.buffers
        if missing[buffer.id]
        for root in buffer.roots
        if holders.get(root) == buffer.holder and root not in named
    )
    for (key, root), path in spell(list(islice(unsure, _MOST_PATHS))).items():
        if all(map(_plain(path).__contains__, missing[key])):
            matching.setdefault(key, set()).add(root)
    kept = []
    for buffer in snapshot.buffers:
        if not missing[buffer.id]:
            kept.append(buffer)
        elif found := named.intersection(buffer.roots).union(matching.get(buffer.id, ())):
            own = tuple(r for r in buffer.roots if r in found and holders[r] == buffer.holder)
            kept.append(buffer._replace(roots=own) if own else buffer)
    narrowed = keep_buffers(snapshot, kept, named & with_python(snapshot.roots))
    return narrowed, next(unsure, None) is not None


def _facts(buffer: Buffer) -> str:
    """Returns what a search can match, with the shape also as it is typed without spaces."""
    kind = type_of(buffer)
    facts = [kind, kind.replace(" ", ""), buffer.id, buffer.library, *buffer.devices]
    return _plain(" ".join(facts))


def _plain(text: str) -> str:
    return text.casefold().replace('"', "'")

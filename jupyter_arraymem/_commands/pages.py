"""This module makes a page: the views choose its rows, and only their paths are spelled."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from .._explain.free_advice import keep_hint
from .._explain.shares import column_names
from .._explain.tree import top_of_a_row
from .._heap import backend
from .._model.block import Block
from .._model.outcomes import History, Note
from .._model.path import UNSPELLED
from .._model.selection import Filter, Row
from .._model.snapshot import Snapshot
from .._scan.analysis import Analysis
from .._scan.scan import MOST_IN_A_REPORT
from .._views import tree
from .._views.layout import Layout, Paths, Query, Wanted, lay_out, paths_to_sort, search
from .._views.notes import sentence
from .._views.page import Page, build_page

_ROWS_PER_HOLDER = 10
_SLOW_SECONDS = 2.0


def printed(query: Query) -> Query:
    """Text and static HTML cannot be paged: they show the `top` roots, or a few of each holder."""
    return replace(query, roots_per_page=query.top or _ROWS_PER_HOLDER)


def live_layout(scan: Analysis, query: Query) -> Layout:
    columns = column_names(scan) if query.search.strip() else {}
    layout = _layout(scan.outline, scan.paths, query, columns)
    return replace(layout, is_cut_short=True) if query.search and scan.deadline.left < 0 else layout


def live_page(scan: Analysis, query: Query, history: History, layout: Layout | None = None) -> Page:
    is_slow = scan.deadline.spent > _SLOW_SECONDS or not scan.complete
    notes = [sentence(Note("slow capture"))] if is_slow and not backend.is_compiled() else []
    tips, layout = list(map(sentence, keep_hint(scan))), layout or live_layout(scan, query)
    parts = _parts_of_rows(scan, layout.rows(), query.filter)
    paths = scan.paths(layout.paths_wanted(parts))
    return build_page(scan.outline, layout, paths, parts, history, notes, tips, is_live=True)


def stored_page(snapshot: Snapshot, query: Query) -> Page:
    layout = _layout(snapshot, _stored_paths, printed(query), {})
    paths = _stored_paths(layout.paths_wanted(()))
    return build_page(snapshot, layout, paths, {}, History(), [], [], is_live=False)


def blocks_shown(scan: Analysis, row: Row, narrowing: Filter) -> list[Block]:
    """Returns a row's blocks. A view may hold one shard of a buffer, and not the others."""
    roots, held_by, blocks = scan.roots_named[row.root.name], scan.verdicts.held_by, list[Block]()
    for run in row.runs:
        blocks += (block for buffer in run.made for block in scan.blocks_of(buffer.id))
        blocks += run.blocks.oldest_first()
    blocks = [b for b in blocks if b.whole is None or any(root in held_by[b] for root in roots)]
    return [b for b in blocks if narrowing.wants(b.device)] if narrowing.devices else blocks


def _layout(
    snapshot: Snapshot, spell: Callable[[Wanted], Paths], query: Query, columns: Mapping[str, str]
) -> Layout:
    passing = query.filter.clip(query.filter.apply(snapshot))
    found, is_cut_short = search(passing, query.search, spell, columns)
    layout = lay_out(snapshot, found, query, spell(paths_to_sort(found, query)))
    return replace(layout, is_cut_short=is_cut_short)


def _parts_of_rows(scan: Analysis, rows: list[Row], narrowing: Filter) -> dict[str, str]:
    """Of those with several buffers. Other names for one object share its line."""
    found: dict[str, str] = {}
    by_runs: dict[object, str] = {}
    starts = scan.heap.holdings.starts
    for row in (row for row in rows if 1 < len(row) <= MOST_IN_A_REPORT):
        name = row.root.name
        roots = scan.roots_named[name]
        key = tuple(starts.get(roots[0], roots)), tuple(map(id, row.runs))
        if key not in by_runs:
            top = top_of_a_row(scan, name, blocks_shown(scan, row, narrowing))
            by_runs[key] = tree.in_one_line(top, row.root.python or 0)
        found[name] = by_runs[key]
    return {name: line for name, line in found.items() if line}


def _stored_paths(wanted: Wanted) -> Paths:
    return {
        (buffer.id, root): dict(zip(buffer.roots, buffer.paths, strict=False)).get(root)
        or root + UNSPELLED
        for buffer, root in wanted
    }

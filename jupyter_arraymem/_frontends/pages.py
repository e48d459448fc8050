"""Makes a page: the views choose its rows, and only those rows' paths are spelled."""

from collections.abc import Callable
from dataclasses import replace

from .._heap import engine
from .._model.block import Block
from .._model.outcomes import History
from .._model.path import UNSPELLED
from .._model.selection import Filter, Row
from .._model.snapshot import Snapshot
from .._questions.look import MOST_IN_A_REPORT, Look
from .._questions.rescue import rescue
from .._questions.tree import top_of_a_row
from .._views import search, tree
from .._views.layout import Layout, Paths, Query, Wanted, lay_out, paths_to_sort
from .._views.page import Page, build_page

_ROWS_PER_HOLDER = 10
_SLOW_SECONDS = 2.0
_SLOW_CAPTURE = (
    "The Python capture is in use, which is slow. For one several times as fast, reinstall from "
    "your clone with a C compiler at hand."
)


def printed(query: Query) -> Query:
    """Text and static HTML cannot be paged: they show the `top` roots, or a few of each holder."""
    return replace(query, roots_per_page=query.top or _ROWS_PER_HOLDER)


def live_layout(look: Look, query: Query) -> Layout:
    layout = _layout(look.outline, look.paths, query)
    return replace(layout, is_cut_short=True) if query.search and look.deadline.left < 0 else layout


def live_page(look: Look, query: Query, history: History, layout: Layout | None = None) -> Page:
    is_slow = look.deadline.spent > _SLOW_SECONDS or not look.complete
    notes = [_SLOW_CAPTURE] * (is_slow and not engine.is_compiled())
    tips, layout = rescue(look), layout or live_layout(look, query)
    parts = _parts_of_rows(look, layout.rows(), query.filter)
    paths = look.paths(layout.paths_wanted(parts))
    return build_page(look.outline, layout, paths, parts, history, notes, tips, is_live=True)


def stored_page(snapshot: Snapshot, query: Query) -> Page:
    layout = _layout(snapshot, _stored_paths, printed(query))
    paths = _stored_paths(layout.paths_wanted(()))
    return build_page(snapshot, layout, paths, {}, History(), [], [], is_live=False)


def blocks_shown(look: Look, row: Row, narrowing: Filter) -> list[Block]:
    """A view may hold one shard of a buffer, and not the others."""
    roots, labels = look.roots_named[row.root.name], look.verdicts.labels
    every = look.blocks_in(row.runs)
    blocks = [b for b in every if b.whole is None or any(root in labels[b] for root in roots)]
    return [b for b in blocks if narrowing.wants(b.device)] if narrowing.devices else blocks


def _layout(snapshot: Snapshot, spell: Callable[[Wanted], Paths], query: Query) -> Layout:
    passing = query.filter.clip(query.filter.apply(snapshot))
    found, is_cut_short = search.search(passing, query.search, spell)
    layout = lay_out(snapshot, found, query, spell(paths_to_sort(found, query)))
    return replace(layout, is_cut_short=is_cut_short)


def _parts_of_rows(look: Look, rows: list[Row], narrowing: Filter) -> dict[str, str]:
    """Of those with several buffers. Other names for one object share its line."""
    found: dict[str, str] = {}
    by_runs: dict[object, str] = {}
    starts = look.scene.holdings.starts if look.scene else {}
    for row in (row for row in rows if 1 < row.count <= MOST_IN_A_REPORT):
        name = row.root.name
        roots = look.roots_named[name]
        key = tuple(starts.get(roots[0], roots)), tuple(map(id, row.runs))
        if key not in by_runs:
            top = top_of_a_row(look, name, blocks_shown(look, row, narrowing))
            by_runs[key] = tree.in_one_line(top)
        found[name] = by_runs[key]
    return {name: line for name, line in found.items() if line}


def _stored_paths(wanted: Wanted) -> Paths:
    return {
        (buffer.id, root): dict(zip(buffer.roots, buffer.paths, strict=False)).get(root)
        or root + UNSPELLED
        for buffer, root in wanted
    }

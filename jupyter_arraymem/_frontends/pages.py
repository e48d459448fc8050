"""Makes a page: the views choose its rows, and only those rows' paths are spelled."""

from collections.abc import Callable
from dataclasses import replace

from .._heap import engine
from .._model.outcomes import History
from .._model.path import UNSPELLED
from .._model.snapshot import Snapshot
from .._questions.look import Look
from .._views.layout import Paths, Query, Wanted, lay_out, paths_to_search
from .._views.page import Page, build_page

_ROWS_PER_HOLDER = 10
_SLOW_SECONDS = 2.0
_SLOW_CAPTURE = (
    "The Python capture is in use, which is slow. Reinstall jupyter-arraymem with a C compiler at "
    "hand for one several times as fast."
)


def printed(query: Query) -> Query:
    """Text and static HTML cannot be paged: they show the `top` roots, or a few of each holder."""
    return replace(query, roots_per_page=query.top or _ROWS_PER_HOLDER)


def live_page(look: Look, query: Query, history: History) -> Page:
    is_slow = look.deadline.spent > _SLOW_SECONDS or not look.complete
    notes = [_SLOW_CAPTURE] * (is_slow and not engine.is_compiled())
    return _page(look.outline, look.paths, query, history, notes, is_live=True)


def stored_page(snapshot: Snapshot, query: Query) -> Page:
    return _page(snapshot, _stored_paths, printed(query), History(), [], is_live=False)


def _page(
    snapshot: Snapshot,
    spell: Callable[[Wanted], Paths],
    query: Query,
    history: History,
    notes: list[str],
    *,
    is_live: bool,
) -> Page:
    narrowed = query.filter.apply(snapshot)
    layout = lay_out(narrowed, query, spell(paths_to_search(narrowed, query)))
    paths = spell(layout.paths_wanted())
    return build_page(snapshot, layout, paths, history, notes, is_live=is_live)


def _stored_paths(wanted: Wanted) -> Paths:
    return {
        (buffer.id, root): dict(zip(buffer.roots, buffer.paths, strict=False)).get(root)
        or root + UNSPELLED
        for buffer, root in wanted
    }

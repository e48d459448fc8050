"""A screen is all that the widget or the sidebar shows: the page, open trees and remedies."""

from contextlib import suppress
from dataclasses import replace

from .._commands import pages
from .._explain.targets import resolve
from .._explain.tree import parts
from .._explain.why import why
from .._model.blocks import Blocks
from .._model.errors import InputError
from .._model.notes import Note
from .._model.parts import Part
from .._model.selection import Row
from .._scan.analysis import Analysis
from .._tracking.cell_log import CellLog
from .._tracking.clock import Clock
from .._views import panels, words
from .._views.branches import Branches, branches
from .._views.layout import Query
from .._views.notes import sentence, worded
from .._views.page import Page
from .._views.panels import Reason
from .messages import Detail, Screen


def screen(scan: Analysis, query: Query, log: CellLog, clock: Clock) -> Screen:
    layout = pages.live_layout(scan, query)
    page = pages.live_page(scan, query, log.history(scan.outline), layout)
    opened = [row for row in layout.rows() if row.root.name in query.details]
    trees = {row.root.name: _tree(scan, row, query) for row in opened}  # They come before remedies.
    warnings = words.notes(scan.outline)
    if layout.is_cut_short:
        warnings.append(sentence(Note("search cut short")))
    return Screen(
        **vars(page),
        moment=clock.now(),
        warnings=warnings,
        device_names=[device.name for device in scan.outline.devices],
        limits=list(panels.limits(query)),
        places=clock.places(_cells_on(page)),
        details=[_detail(scan, name, top, query) for name, top in trees.items()],
    )


def _tree(scan: Analysis, row: Row, query: Query) -> Part | None:
    if (by := query.details[row.root.name].by) is not None:
        with suppress(TimeoutError):
            blocks = pages.blocks_shown(scan, row, query.filter)
            return parts(scan, replace(resolve(scan, row.root.name), blocks=Blocks(blocks)), by)
    return None


def _detail(scan: Analysis, root: str, top: Part | None, query: Query) -> Detail:
    asked = query.details[root]
    by = asked.by
    tree: Branches | str | None = by and sentence(Note("no time"))
    if by and top:
        tree = branches(top, by, dict(asked.parts), sort=query.sort, complete=scan.complete)
    known = {root: top} if by == "part" else {}
    reasons = [(target, _reason(scan, target, known.get(target))) for target in asked.why]
    return Detail(root, tree, reasons)


def _reason(scan: Analysis, text: str, tree: Part | None) -> Reason | str:
    try:
        return panels.reason(worded(why(scan, resolve(scan, text), in_detail=False, tree=tree)))
    except TimeoutError:
        return sentence(Note("no time"))
    except InputError as error:
        return str(error)


def _cells_on(page: Page) -> set[int]:
    rows = [row for group in page.groups for row in group.rows]
    buffers = [buffer for row in rows for buffer in row.buffers or ()]
    cells = [r.cell for r in rows] + [b.cell for b in buffers] + [bar.cell for bar in page.cells]
    return {cell for cell in cells if cell is not None}

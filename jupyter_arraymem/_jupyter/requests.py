"""This module answers the widget's and the sidebar's requests, from the kernel as it is now."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from time import perf_counter
from typing import Any

from .._commands import pages
from .._commands.base import Context
from .._commands.kernels import ListKernels
from .._commands.savings import ListSavings, now_and_then
from .._explain.programs import largest_programs
from .._explain.targets import resolve
from .._explain.tree import parts
from .._explain.why import why
from .._model import codec
from .._model.blocks import Blocks
from .._model.errors import InputError, log_failure
from .._model.outcomes import Note
from .._model.parts import Part
from .._model.selection import Row, with_python
from .._release.free import carry_out, fingerprint, plan_for_history, preview
from .._scan.analysis import Analysis
from .._tracking.cells import is_main_shell
from .._tracking.clock import Clock
from .._tracking.predecessor import Predecessor
from .._tracking.timeline import CellLog
from .._tracking.tracker import Tracker
from .._views import kernels, panels, savings, words
from .._views.branches import Branches, branches
from .._views.layout import Query
from .._views.notes import sentence, worded
from .._views.page import Page
from .._views.panels import Outcome, Reason
from .._views.words import INCOMPLETE
from .messages import (
    ACTIONS,
    DatedSavings,
    DeathRequest,
    Detail,
    FreeRequest,
    KernelsRequest,
    LastDeath,
    PageRequest,
    SavingsRequest,
    Screen,
)

Send = Callable[[dict[str, Any]], object]


@dataclass(frozen=True)
class Requests:
    """This reads each request, carries it out, and replies with its result or an error."""

    shell: Any
    tracker: Tracker
    clock: Clock
    predecessor: Predecessor
    on_free: Callable[[], object]

    def handle(self, message: object, send: Send) -> None:
        """Replies on the main thread, since a scan on another would race the running cell."""
        loop = getattr(self.shell.kernel, "io_loop", None)
        if loop is None or is_main_shell():
            send(self.reply(message, send))
        else:
            loop.add_callback(lambda: send(self.reply(message, send)))

    def reply(self, message: object, send: Send = lambda _: None) -> dict[str, Any]:
        """Returns the reply. `send` is for what comes before it."""
        given = message if isinstance(message, dict) else {}
        head = {"id": given.get("id") if type(given.get("id")) in (int, str) else None}
        try:
            if type(action := given.get("action")) is not str or action not in ACTIONS:
                raise InputError(f"The action should be one of {', '.join(ACTIONS)}.")
            request: object = codec.decode(given, ACTIONS[action][0])
            answer = self._answer(request, lambda text: send(head | {"progress": text}))
            return head | {"result": codec.encode(answer)}
        except InputError as error:
            return head | {"error": str(error)}
        # Raised, either would be stored in place of the user's last error.
        except KeyboardInterrupt:
            return head | {"error": "The analysis was interrupted."}
        except Exception as error:
            log_failure("A request")
            return head | {"error": f"The analysis failed: {error!r}"}

    def _answer(self, request: object, show_progress: Callable[[str], object]) -> object:
        if isinstance(request, SavingsRequest):
            found = ListSavings(now_and_then(show_progress)).run(Context(self.tracker.scanner))
            return DatedSavings(savings.panel(found), self.clock.now())
        if isinstance(request, PageRequest):
            query, start = request.query.query(), perf_counter()
            question = partial(screen, query=query, log=self.tracker.log, clock=self.clock)
            shown = self.tracker.scanner().analyze(question)
            return replace(shown, seconds=perf_counter() - start)
        if isinstance(request, DeathRequest):
            death = self.predecessor.for_the_sidebar(dismiss=request.dismiss)
            was_the_last = self.predecessor.death is not None
            return LastDeath(
                kernels.death_panel(death, was_the_last=was_the_last) if death else None
            )
        if isinstance(request, KernelsRequest):
            return kernels.panel(ListKernels().run())
        return self._free(request) if isinstance(request, FreeRequest) else self.clock.now()

    def _free(self, request: FreeRequest) -> Outcome:
        scanner = self.tracker.scanner()
        planned = scanner.analyze(partial(plan_for_history, names=request.targets))
        if not planned.outline.complete and not planned.sources:
            raise InputError(f"What can be given back is not known. {INCOMPLETE}")
        offer, names = fingerprint(planned, self.clock.failures), {s.name for s in planned.sources}
        is_confirmed = request.confirmed is not None and names.issubset(request.confirmed)
        if not is_confirmed or request.offer not in (None, offer):
            return replace(panels.outcome(worded(preview(planned))), offer=offer)
        try:
            return panels.outcome(worded(carry_out(scanner, planned)))
        finally:
            self.clock.note_free()
            self.on_free()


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
        programs=list(map(panels.peak, largest_programs(scan))) or None,
    )


def _tree(scan: Analysis, row: Row, query: Query) -> Part | None:
    if (by := query.details[row.root.name].by) is not None:
        with suppress(TimeoutError):
            blocks = pages.blocks_shown(scan, row, query.filter)
            target = replace(resolve(scan, row.root.name), blocks=Blocks(blocks))
            # An output's row leaves out what variables hold too.
            has_objects = row.root.holder == "user" or bool(with_python([row.root]))
            return parts(scan, target, by, with_objects=has_objects and not query.is_for_buffers)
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

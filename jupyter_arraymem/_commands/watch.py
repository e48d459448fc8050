"""`%%live_arrays watch` looks inside a cell while it runs.

A cell magic's body loses its value, its `await` and its place in a traceback. So the magic is
rewritten as the first statement of an ordinary cell, and ends with that cell.
"""

import secrets
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from .._hosts.ipython import run_within
from .._model.errors import InputError, log_failure
from .._model.outcomes import Note
from .._model.peaks import Watched
from .._process.reserve import reserve
from .._profile.watch import Watch
from .._tracking.monitor import Monitor
from .._tracking.readings import Curves
from .._views import watch as view
from .._views.notes import sentence
from .._views.words import say
from .base import Command, Notebook, Options

THE_REST = "# the rest of this cell"
"""The body of a magic that has been rewritten."""


@dataclass(frozen=True)
class WatchCell(Command[Notebook, Watched]):
    """Run the cell, and name what keeps growing inside it."""

    name, is_for_cells = "watch", True

    def execute(self, notebook: Notebook, options: Options) -> None:
        if options.cell == THE_REST:
            self._begin(notebook, options)
        elif options.cell.strip():  # Called from code, so it has not been rewritten.
            flag = "--json" if options.as_json else "--text" if options.as_text else ""
            run_within(notebook.shell, f"%%live_arrays watch {flag}\n{options.cell}")
        else:
            raise InputError("There is nothing to watch. Put the code below the magic.")

    def render(self, result: Watched) -> str:
        return view.verdict(result)

    def _begin(self, notebook: Notebook, options: Options) -> None:
        shell, monitor, cell = notebook.shell, notebook.monitor, notebook.cells.current
        notebook.cells.remember_the_number(cell)
        result, run = shell.displayhook.exec_result, monitor.follow()
        if monitor.follower is not None:
            raise InputError("A cell is being watched already. Watch one at a time.")
        if result is None or run is None or not run.is_on_main:
            raise InputError("watch can look only inside a cell that the main shell is running.")
        # A terminal cannot redraw between the cell's own lines.
        has_display = notebook.prepare_widget and not (options.as_json or options.as_text)
        display = {"display_id": secrets.token_hex(8)}

        def draw(curves: Curves, seconds: float, *, update: bool = True) -> None:
            if has_display:
                bundle = {
                    "text/html": view.chart_as_html(curves.up_to_now, seconds),
                    "text/plain": view.chart_as_text(curves.up_to_now, seconds),
                }
                shell.display_pub.publish(bundle, transient=display, update=update)

        def end() -> None:
            watched = watch.outcome(monitor.peaks(run, None))
            draw(watch.curves, watched.seconds)
            if not (has_display or options.as_json):
                say(view.chart_as_text(watch.curves.up_to_now, watched.seconds))
            self.show(watched, options)

        watch = Watch(run, notebook.tracker.host, notebook.settings.time_limit, draw)
        watch.curves.add(0, {name: mark.latest.in_use for name, mark in run.marks.items()})
        draw(watch.curves, 0, update=False)
        monitor.follower = watch
        cell.finishers.append((result.info, partial(_finish, monitor, end)))


def _finish(monitor: Monitor, end: Callable[[], None]) -> None:
    monitor.follower = None
    try:
        reserve.lent_to(end)
    # IPython would store either in place of the user's last error.
    except (Exception, KeyboardInterrupt) as error:
        log_failure("A watch")
        print(sentence(Note("watch failed", subject=repr(error))), file=sys.stderr)

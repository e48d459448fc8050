"""`%%live_arrays watch` looks inside a cell while it runs."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .._model.errors import InputError
from .._model.peaks import Watched
from .._profile.watch import Watch
from .._tracking.readings import Curves
from .._views import watch as view
from .._views.words import say
from .base import Notebook, Options
from .following import FollowingCommand


@dataclass(frozen=True)
class WatchCell(FollowingCommand[Watched]):
    """Run the cell, and name what keeps growing inside it."""

    name = "watch"

    def render(self, result: Watched) -> str:
        return view.verdict(result)

    def begin(self, notebook: Notebook, options: Options, result: Any) -> Callable[[], None]:
        shell, monitor = notebook.shell, notebook.monitor
        run = monitor.follow()
        if monitor.follower is not None:
            raise InputError("A cell is being watched already. Watch one at a time.")
        if run is None or not run.is_on_main:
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
            monitor.follower = None
            watched = watch.outcome(monitor.peaks(run, None))
            draw(watch.curves, watched.seconds)
            if not (has_display or options.as_json):
                say(view.chart_as_text(watch.curves.up_to_now, watched.seconds))
            self.show(watched, options)

        watch = Watch(run, notebook.tracker.host, notebook.settings.time_limit, draw)
        watch.curves.add(0, {name: mark.latest.in_use for name, mark in run.marks.items()})
        draw(watch.curves, 0, update=False)
        monitor.follower = watch
        return end

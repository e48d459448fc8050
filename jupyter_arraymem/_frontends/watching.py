"""Starts and ends `%%live_arrays watch`.

A cell magic's body loses its value, its `await` and its place in a traceback. So the magic is
rewritten as the first statement of an ordinary cell, and ends with that cell.
"""

import ast
import secrets
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import takewhile
from typing import Any

from .._heap.reserve import reserve
from .._hosts.host import Host
from .._model.errors import InputError
from .._views import watch as view
from .._watch.curves import Curves
from . import arguments
from .arguments import Arguments
from .monitor import Monitor
from .output import say, say_json
from .settings import ArrayMem
from .watch import Watch

_CALL = "get_ipython().run_cell_magic('live_arrays', "
THE_REST = "# the rest of this cell"
"""The body of a magic that has been rewritten."""


class Watching:
    def __init__(
        self, shell: Any, settings: ArrayMem, monitor: Monitor, host: Callable[[], Host]
    ) -> None:
        self._shell, self._settings, self._monitor, self._host = shell, settings, monitor, host
        self._end: Callable[[], None] | None = None
        self._cell: object = None

    def rewrite(self, lines: list[str]) -> list[str]:
        """An input transformer, after IPython's own. Each line keeps its number."""
        if len(lines) != 1 or not lines[0].startswith(_CALL):
            return lines
        with suppress(SyntaxError, ValueError, TypeError):  # The magic refuses a bad line itself.
            line, body = ast.literal_eval(f"({lines[0].removeprefix(_CALL)}")
            if body.strip() and arguments.parse(line, is_cell=True).command == "watch":
                blank = ["\n" for _ in takewhile(str.isspace, body.splitlines(keepends=True))]
                code = self._shell.input_transformer_manager.transform_cell(body)
                return [f"{_CALL}{line!r}, {THE_REST!r})\n", *blank, *code.splitlines(True)]
        return lines

    def begin(self, options: Arguments) -> None:
        result, run = self._shell.displayhook.exec_result, self._monitor.follow()
        if self._end is not None:
            raise InputError("A cell is being watched already. Watch one at a time.")
        if result is None or run is None or not run.is_on_main:
            raise InputError("watch can look only inside a cell that the main shell is running.")
        has_display = hasattr(self._shell, "kernel") and not (options.json or options.text)
        draw = partial(self._draw, secrets.token_hex(8)) if has_display else _no_drawing
        watch = Watch(run, self._host, self._settings.time_limit, draw)
        watch.curves.add(0, {name: climb.latest.in_use for name, climb in run.climbs.items()})
        draw(watch.curves, 0, update=False)

        def end() -> None:
            watched = watch.outcome(self._monitor.peaks(run, None))
            if options.json:
                say_json(watched.to_dict())
                return
            draw(watch.curves, watched.seconds)
            chart = view.chart_as_text(watch.curves.up_to_now, watched.seconds)
            say("\n".join([*[chart] * (not has_display), view.verdict(watched)]))

        self._end, self._cell, self._monitor.follower = end, result.info, watch
        for event, hook in self._hooks():
            self._shell.events.register(event, hook)

    def forget(self) -> None:
        self._end = self._cell = self._monitor.follower = None
        for event, hook in self._hooks():
            with suppress(ValueError):
                self._shell.events.unregister(event, hook)

    def _hooks(self) -> list[tuple[str, Any]]:
        return [("post_execute", self._post_execute), ("pre_run_cell", self._pre_run_cell)]

    def _post_execute(self) -> None:
        """It also follows a cell within the watched one."""
        last = self._shell.last_execution_result
        if self._end is None or last is None or last.info is not self._cell:
            return
        end = self._end
        self.forget()
        try:
            reserve.lent_to(end)
        # IPython would store either in place of the user's last error.
        except (Exception, KeyboardInterrupt) as error:
            print(f"watch could not finish ({error!r}). The cell is not affected.", file=sys.stderr)

    def _pre_run_cell(self, info: Any) -> None:
        if info.store_history:  # An interrupt may have kept the last watch from ending.
            self.forget()

    def _draw(self, key: str, curves: Curves, seconds: float, *, update: bool = True) -> None:
        bundle = {
            "text/html": view.chart_as_html(curves.up_to_now, seconds),
            "text/plain": view.chart_as_text(curves.up_to_now, seconds),
        }
        self._shell.display_pub.publish(bundle, transient={"display_id": key}, update=update)


def _no_drawing(curves: Curves, seconds: float, *, update: bool = True) -> None:
    """A terminal cannot redraw between the cell's own lines."""

"""The extension's state in one shell."""

from contextlib import suppress
from typing import Any

from .._questions.inspector import Inspector
from .._questions.look import Look
from .._views import chart
from .._views.layout import Query
from .cells import Cells
from .clock import Clock
from .monitor import Monitor
from .news import News
from .requests import Requests
from .screen import screen
from .settings import ArrayMem
from .sidebar import Sidebars
from .tracking import Tracker
from .watching import Watching
from .widget import Widgets


class Notebook:
    def __init__(self, shell: Any, settings: ArrayMem) -> None:
        self.shell = shell
        self.settings = settings
        self.cells = Cells(shell)
        self.clock = Clock(shell, self.cells)
        self.monitor = Monitor(shell, settings)
        self.tracker = Tracker(shell, settings, self.cells, self.monitor)
        self.watching = Watching(shell, settings, self.monitor, self.tracker.host)
        self._news = News(self.clock, self.monitor, self._past_cells)
        requests = Requests(shell, self.inspector, self.screen, self.clock, self._news)
        self.widgets = Widgets(shell, requests)
        self.sidebars = Sidebars(shell, requests)
        self._news.audiences += [self.sidebars, self.widgets]

    @property
    def has_front_end(self) -> bool:
        return getattr(self.shell, "kernel", None) is not None

    def inspector(self) -> Inspector:
        return self.tracker.inspector()

    def screen(self, look: Look, query: Query) -> dict[str, Any]:
        return screen(look, query, self.tracker.record.history(look.outline), self.clock)

    def nothing_follows(self) -> bool:
        """Whether the running line is our magic, and the last thing that its cell will change."""
        run = self.monitor.run
        if run is None or self.settings.output_budget is not None:
            return False
        return [line := run.line()] == run.lines.statements[-1:] and run.lines.is_a_question(line)

    def start(self) -> None:
        self.sidebars.listen()
        self.tracker.start()
        loading = self.shell.displayhook.exec_result
        if loading is not None and not loading.info.silent:
            self.clock.is_in_the_loading_cell = True
            self._follow(loading.info)

    def hooks(self) -> list[tuple[str, Any]]:
        return [("pre_run_cell", self.pre_run_cell), ("post_run_cell", self.post_run_cell)]

    def pre_run_cell(self, info: Any) -> None:
        with suppress(MemoryError):
            self.cells.begin(info)
            self._follow(info)

    def post_run_cell(self, result: Any) -> None:
        with suppress(MemoryError):
            self.tracker.post_run_cell(result)
        with suppress(MemoryError, KeyboardInterrupt):
            self.clock.note_cell(result)
            self._news.announce()

    def _follow(self, info: Any) -> None:
        self._news.begin(info, is_tracking=self.settings.track)
        self.monitor.begin(info)

    def _past_cells(self) -> list[chart.CellBar]:
        return chart.cell_bars(self.tracker.record.latest(chart.MOST_CELLS))

"""The extension's state in one shell."""

from typing import Any

from .._questions.inspector import Inspector
from .._questions.look import Look
from .._views.layout import Query
from .._views.page import Page
from .cells import Cells
from .monitor import Monitor
from .pages import live_page
from .requests import Requests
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
        self.monitor = Monitor(shell, settings)
        self.tracker = Tracker(shell, settings, self.cells, self.monitor)
        self.watching = Watching(shell, settings, self.monitor, self.tracker.host)
        requests = Requests(shell, self.inspector, self.page)
        self.widgets = Widgets(shell, requests)
        self.sidebars = Sidebars(shell, requests, self.monitor)

    @property
    def has_front_end(self) -> bool:
        return getattr(self.shell, "kernel", None) is not None

    def inspector(self) -> Inspector:
        return self.tracker.inspector()

    def page(self, look: Look, query: Query) -> Page:
        return live_page(look, query, self.tracker.record.history(look.outline))

    def hooks(self) -> list[tuple[str, Any]]:
        return [
            ("pre_run_cell", self.tracker.pre_run_cell),
            ("post_run_cell", self.tracker.post_run_cell),
        ]

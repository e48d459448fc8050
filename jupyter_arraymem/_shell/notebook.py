"""The extension's state in one shell."""

from typing import Any

from .._analysis.inspector import Inspector
from .._analysis.report import Report
from .._views import messages
from .requests import Requests
from .settings import ArrayMem
from .sidebar import Sidebars
from .tracking import Tracker
from .widget import Widgets


class Notebook:
    def __init__(self, shell: Any, settings: ArrayMem) -> None:
        self.shell = shell
        self.settings = settings
        self.tracker = Tracker(shell, settings)
        requests = Requests(shell, self.inspector, self.page)
        self.widgets = Widgets(shell, requests)
        self.sidebars = Sidebars(shell, requests)

    @property
    def has_front_end(self) -> bool:
        return getattr(self.shell, "kernel", None) is not None

    def inspector(self) -> Inspector:
        return Inspector(self.tracker.world, self.settings.time_limit)

    def page(self, report: Report, query: messages.Query) -> dict[str, Any]:
        history = self.tracker.record.history(report.outline)
        return messages.page(report.outline, report.paths, query, history)

    def hooks(self) -> list[tuple[str, Any]]:
        return [
            ("pre_run_cell", self.tracker.pre_run_cell),
            ("post_run_cell", self.tracker.post_run_cell),
        ]

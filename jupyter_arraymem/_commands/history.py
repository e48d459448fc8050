"""`history` lists what each cell has left behind."""

from dataclasses import dataclass
from typing import Any

from .._model.outcomes import History
from .._views import history as history_view
from .base import Command, Notebook


@dataclass(frozen=True)
class ShowHistory(Command[Notebook, tuple[History, bool]]):
    """List each cell's bytes and peak, and what keeps growing."""

    name = "history"

    def run(self, context: Notebook) -> tuple[History, bool]:
        """Returns the history, and whether cells are being recorded."""
        now = context.scanner().analyze(lambda scan: scan.outline)  # It may correct the log.
        return context.tracker.log.history(now), context.settings.track

    def render(self, result: tuple[History, bool]) -> str:
        return history_view.history(result[0], is_tracking=result[1])

    def document(self, result: tuple[History, bool]) -> dict[str, Any]:
        return result[0].to_dict()

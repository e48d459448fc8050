"""`%%live_arrays peak` runs a cell, and shows what was alive at its peak."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .._hosts.ipython import file_namer
from .._model.breakdown import CellPeak
from .._profile.peak import Recording
from .._views import breakdown as view
from .base import Notebook, Options
from .following import FollowingCommand


@dataclass(frozen=True)
class PeakOfCell(FollowingCommand[CellPeak]):
    """Run the cell, and show what makes its peak."""

    name = "peak"

    def begin(self, notebook: Notebook, options: Options, result: Any) -> Callable[[], None]:
        recording = Recording(file_namer(notebook.shell))

        def end() -> None:
            recording.stop()
            self.show(recording.outcome(result.error_in_exec), options)

        recording.start()
        return end

    def render(self, result: CellPeak) -> str:
        return view.of_a_cell(result)

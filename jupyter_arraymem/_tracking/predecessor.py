"""The predecessor is the last kernel of this notebook that died, as its record tells."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from .._model.errors import logged
from .._model.kernels import Death, Record
from .._process import kernels, limits, record_files
from .._scan.deaths import death_of, was_killed
from .._views import kernels as kernel_words
from .._views.words import say
from .cells import Cell
from .monitor import Settings
from .recorder import this_kernel


class Predecessor:
    """This finds the notebook's last dead kernel, and reports its death once."""

    def __init__(self, shell: Any, settings: Settings) -> None:
        self._found: tuple[Path, Record] | None = None
        with logged("Reading the records"):
            if settings.record and (ours := this_kernel(shell)) is not None:
                self._ours, self._name = ours, f"{ours.pid} {ours.started:.1f}"
                living, dead = kernels.records()
                self._found = next((each for each in dead.items() if self._is_ours(each[1])), None)
                if self._found is not None:  # Later kills are no evidence.
                    self._killed = was_killed(self._found[1], limits.kills())
                record_files.clear_away(living)

    @property
    def death(self) -> Death | None:
        """None also if another kernel has told of it since, so that it was not the last."""
        record = self._found[1] if self._found else None
        return self._death_of(record) if record and record.told_by in ("", self._name) else None

    def tell(self, cell: Cell | None = None, result: object = None) -> None:
        """Says how it ended, unless that was told or the cell can take no more output."""
        if self._found is None or self._found[1].told_by:
            return
        if cell is None or (cell.number is not None and not cell.printed_json):
            say(kernel_words.after_a_death(self._death_of(self._found[1])))
            self.note_told()

    def for_the_sidebar(self, *, dismiss: bool) -> Death | None:
        if self._found is None or self._found[1].is_dismissed:
            return None
        self.note_told(is_dismissed=dismiss)
        return None if dismiss else self._death_of(self._found[1])

    def note_told(self, *, is_dismissed: bool = False) -> None:
        """Notes that it was told. The record takes our notebook's name, which may be new."""
        if self._found is not None:
            path, before = self._found
            record = replace(
                before,
                notebook=self._ours.notebook or before.notebook,
                told_by=before.told_by or self._name,
                was_killed=self._killed,
                is_dismissed=is_dismissed or before.is_dismissed,
            )
            self._found = path, record
            if record != before:
                record_files.rewrite(path, record)

    def _is_ours(self, record: Record) -> bool:
        ours = self._ours
        is_of_our_notebook = ours.notebook is not None and record.notebook == ours.notebook
        was_restarted_as_us = bool(ours.connection) and record.connection == ours.connection
        return is_of_our_notebook or was_restarted_as_us

    def _death_of(self, record: Record) -> Death:
        return death_of(replace(record, told_by=self._name, was_killed=self._killed), {})

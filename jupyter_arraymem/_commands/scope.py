"""`%%live_arrays scope` runs a cell in a workspace of its own."""

import sys
from argparse import Namespace
from dataclasses import dataclass
from itertools import filterfalse
from typing import Self

from .._model.errors import InputError
from .._model.outcomes import ScopeOutcome
from .._model.path import is_name, normalised
from .._model.text import quoted
from .._release.scope import run_in_scope
from .._views import answers
from .._views.notes import sentence, worded
from .._views.words import say
from .base import Command, Flag, Notebook, Options, items_of


@dataclass(frozen=True)
class Scope(Command[Notebook, ScopeOutcome]):
    """Run the cell, then put back the names that it bound."""

    name, usage, takes, is_for_cells = "scope", "[--keep A,B]", range(sys.maxsize), True
    flags = (Flag("--keep", "scope: the names to keep", "A,B", repeats=True),)
    keep: tuple[str, ...]

    @classmethod
    def parse(cls, words: list[str], flags: Namespace) -> Self:
        if words and not flags.keep:
            usage = f"Usage: %%live_arrays scope {cls.usage}"
            raise InputError(f"scope does not take {quoted(words[-1])}. {usage}")
        keep = tuple(map(normalised, items_of([*(flags.keep or ()), *words])))
        for name in filterfalse(is_name, keep):
            raise InputError(f"--keep takes names of variables, as in a,b. {quoted(name)} is none.")
        return cls(keep)

    def execute(self, notebook: Notebook, options: Options) -> None:
        if (cells := notebook.cells).others_are_running:
            raise InputError(
                "Another shell's cell is running, and a scope would undo its work too."
            )
        outcome = run_in_scope(
            notebook.shell,
            notebook.scanner(),
            options.cell,
            self.keep,
            was_overlapped=lambda: cells.current.was_overlapped,
            on_failure=lambda notes: say("\n".join(map(sentence, notes))),
        )
        self.show(worded(outcome), options)

    def render(self, result: ScopeOutcome) -> str:
        return answers.scope(result)

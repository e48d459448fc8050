"""`free` gives memory back, and `keep` first saves what is worth having from it."""

import sys
from argparse import Namespace
from dataclasses import dataclass, replace
from typing import Self

from .._model.errors import InputError
from .._model.outcomes import Kept, Release
from .._model.text import KEYWORDS
from .._release.free import free
from .._release.keep import keep
from .._scan.analysis import Analysis
from .._views import answers as answers_view
from .._views.notes import worded
from . import cluster
from .base import ENGINES, Command, Context, Flag
from .cluster import Answers, ClusterCommand


@dataclass(frozen=True)
class Free(ClusterCommand[Release]):
    """Give back what only old outputs and errors hold, or the targets."""

    name, usage, takes = "free", "[TARGET ...]", range(sys.maxsize)
    flags = (
        Flag("--dry-run", "free: only say what would go"),
        Flag("--force", "free: delete an array that is held, if its library can"),
        Flag("--caches", "free: also the caches of functions that are gone"),
        ENGINES,
    )
    dry_run: bool = False
    force: bool = False
    caches: bool = False
    in_detail: bool = True

    @classmethod
    def parse(cls, words: list[str], flags: Namespace) -> Self:
        in_detail = flags.json or flags.engines is not None
        return cls(tuple(words), flags.dry_run, flags.force, flags.caches, in_detail)

    def run(self, context: Context) -> Release:
        return worded(free(context.scanner(), **vars(self)))

    def render(self, result: Release) -> str:
        return answers_view.free(result)

    def rehearsal(self) -> Self | None:
        can_be_refused = self.targets or self.force
        return replace(self, dry_run=True) if can_be_refused and not self.dry_run else None

    def is_known(self, scan: Analysis, target: str) -> bool:
        return target in KEYWORDS or super().is_known(scan, target)

    def merge(self, answers: Answers[Release]) -> Release:
        return answers.joined(
            Release,
            nbytes=cluster.total,
            freed=cluster.all_buffers,
            dropped=cluster.prefixed,
            stayed=cluster.all_buffers,
            dry_run=lambda _: self.dry_run,
            spare=cluster.total_if_any,
            python=cluster.total_if_known,
            resident_before=cluster.total_if_known,
            resident_after=cluster.total_if_known,
        )


@dataclass(frozen=True)
class Keep(Command[Context, Kept]):
    """Bind what a path leads to, to a new variable."""

    name, usage, takes = "keep", "PATH as NAME", range(sys.maxsize)
    path: str
    variable: str

    @classmethod
    def parse(cls, words: list[str], flags: Namespace) -> Self:
        if len(words) != 3 or words[1] != "as":
            usage = f"Usage: %live_arrays keep {cls.usage}"
            raise InputError(f"keep needs a path and a new name. {usage}")
        return cls(words[0], words[2])

    def run(self, context: Context) -> Kept:
        return keep(context.scanner(), self.path, self.variable)

    def render(self, result: Kept) -> str:
        return answers_view.kept(result)

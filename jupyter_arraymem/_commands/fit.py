"""`fit` foresees a call's peak without running it."""

from argparse import Namespace
from dataclasses import dataclass
from typing import Any, Self

from .._explain.breakdown import NameFile
from .._hosts.ipython import file_namer
from .._libraries.expression import Expression
from .._model.breakdown import Fit
from .._model.errors import InputError
from .._model.text import parse_size
from .._profile.fit import Forecast
from .._views import fit as view
from .base import Command, Flag, Notebook, items_of


@dataclass(frozen=True)
class FitCall(Command[Notebook, Fit]):
    """Foresee a call's peak without running it, and find the batch that fits."""

    name, usage, takes, takes_code = "fit", "CALL", range(1, 2), True
    flags = (
        Flag("--vary", "find the largest length of this axis that fits", "NAME[:AXIS]", True),
        Flag("--limit", "the memory of one device; by default, what could be had now", "SIZE"),
    )
    call: str = ""
    vary: tuple[str, ...] = ()
    limit: int | str | None = None

    @classmethod
    def parse(cls, words: list[str], flags: Namespace) -> Self:
        return cls(words[0], items_of(flags.vary), flags.limit)

    def run(self, context: Notebook) -> Fit:
        return self.run_in(context.shell.user_ns, {}, file_namer(context.shell))

    def run_in(self, namespace: dict[str, Any], local: dict[str, Any], name_file: NameFile) -> Fit:
        limit = None if self.limit is None else parse_size(str(self.limit))
        if limit == 0:
            raise InputError("--limit must be more than 0, as in --limit 16GiB.")
        call = Expression(self.call, namespace, local)
        return Forecast(call, self.vary, name_file).outcome(limit)

    def render(self, result: Fit) -> str:
        return view.text(result)

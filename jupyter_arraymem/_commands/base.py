"""This module says what a command is, and what it is given to work with."""

import json
import re
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar, cast

from .._explain.baseline import Baseline
from .._model import codec
from .._model.errors import InputError
from .._model.snapshot import Snapshot
from .._model.text import quoted
from .._scan.analysis import Analysis
from .._scan.scanner import Scanner
from .._tracking.cells import Cells
from .._tracking.monitor import Monitor, Settings
from .._tracking.predecessor import Predecessor
from .._tracking.tracker import Tracker
from .._views.layout import Query
from .._views.page import Page
from .._views.words import say

_C = TypeVar("_C", bound="Context")
_R = TypeVar("_R")


@dataclass
class Context:
    """This is all that a command needs if it also works outside IPython, and on an engine."""

    scanner: Callable[[], Scanner]


@dataclass
class Notebook(Context):
    """This is the context in a shell that has loaded the extension."""

    shell: Any
    settings: Settings
    cells: Cells
    monitor: Monitor
    tracker: Tracker
    predecessor: Predecessor
    prepare_widget: Callable[[Analysis, Query, Page], Callable[[], None]] | None
    """It returns what shows a live report. None in a terminal."""
    marks: dict[str, Snapshot] = field(default_factory=dict)
    last_report: Baseline | None = None


class Flag(NamedTuple):
    """This is one flag of the magic. One with no `metavar` is a switch."""

    name: str
    help: str
    metavar: str = ""
    repeats: bool = False


ENGINES = Flag("--engines", "on an ipyparallel or Dask cluster", "VARIABLE")


class Options(NamedTuple):
    """These say how the magic is to carry a command out, whichever command it is."""

    as_json: bool
    as_text: bool
    engines: str | None
    """The word after `--engines`, or "" if there is none."""
    cell: str


@dataclass(frozen=True)
class Command(Generic[_C, _R]):
    """An instance is one call of a command, and has its arguments as fields.

    A subclass's docstring is its line in the help. Its result must be plain data.
    """

    name: ClassVar[str]
    usage: ClassVar[str] = ""
    takes: ClassVar[range] = range(1)
    """How many words may follow the name."""
    flags: ClassVar[tuple[Flag, ...]] = ()
    """Those besides `--text` and `--json`."""
    takes_code: ClassVar[bool] = False
    """Whether all up to the flags is one word, of Python."""
    is_for_cells: ClassVar[bool] = False

    @classmethod
    def parse(cls, words: list[str], flags: Namespace) -> Self:
        """Builds it from the magic's line. By default each word fills one field."""
        return cls(*words)

    def run(self, context: _C) -> _R:
        raise NotImplementedError

    def render(self, result: _R) -> str:
        """Returns the result as text."""
        raise NotImplementedError

    def document(self, result: _R) -> dict[str, Any]:
        """Returns the result as `--json` prints it."""
        return result.to_dict() if hasattr(result, "to_dict") else codec.encode(result)

    def execute(self, notebook: Notebook, options: Options) -> None:
        """Runs it for the magic, and shows the result."""
        self.show(self.run(cast(_C, notebook)), options)

    def show(self, result: _R, options: Options) -> None:
        say(json.dumps(self.document(result)) if options.as_json else self.render(result))


def items_of(values: list[str] | None) -> tuple[str, ...]:
    """Returns the items of a flag that may be repeated, and may have commas."""
    items = (item.strip() for value in values or () for item in value.split(","))
    return tuple(filter(None, items))


def whole_number(flag: str, word: str | None) -> int | None:
    if word is not None and not re.fullmatch(r"0*[1-9][0-9]{0,8}", word):
        raise InputError(f"{flag} takes a whole number from 1 up, not {quoted(word)}.")
    return None if word is None else int(word)

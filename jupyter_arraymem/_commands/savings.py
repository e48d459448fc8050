"""`savings` lists what could be saved in the whole notebook."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from time import monotonic

from .._explain.savings import savings
from .._explain.savings.survey import Progress
from .._model.savings import Savings
from .._scan.analysis import Analysis
from .._views import savings as savings_view
from .base import Command, Context, Notebook, Options

_PATIENCE, _BETWEEN_UPDATES = 1.0, 0.25
"""In seconds."""


@dataclass(frozen=True)
class ListSavings(Command[Context, Savings]):
    """List what could be saved. This reads values."""

    name = "savings"
    progress: Progress | None = None

    def run(self, context: Context) -> Savings:
        def question(scan: Analysis) -> Savings:
            found = savings(scan, self.progress or (lambda _: None))
            return savings_view.worded(found, scan.outline.warnings)

        return context.scanner().analyze(question, hold_all=True)

    def render(self, result: Savings) -> str:
        return savings_view.text(result)

    def execute(self, notebook: Notebook, options: Options) -> None:
        with progress_line() as show:
            result = replace(self, progress=None if options.as_json else show).run(notebook)
        self.show(result, options)


@contextmanager
def progress_line() -> Iterator[Progress]:
    """Gives what shows the progress once the reading has taken a while. It is wiped at the end."""
    width = 0

    def show(text: str) -> None:
        nonlocal width
        width = max(width, len(text))
        print(f"\r{text:<{width}}", end="", flush=True)

    try:
        yield now_and_then(show)
    finally:
        if width:
            print(f"\r{'':<{width}}\r", end="", flush=True)


def now_and_then(show: Callable[[str], object]) -> Progress:
    """Returns what puts the progress into words for `show`, a few times a second."""
    due = monotonic() + _PATIENCE

    def tell(nbytes: int) -> None:
        nonlocal due
        if monotonic() >= due:
            show(savings_view.progress(nbytes))
            due = monotonic() + _BETWEEN_UPDATES

    return tell

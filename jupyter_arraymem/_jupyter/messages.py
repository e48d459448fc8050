"""These are the messages between the kernel and the browser.

`scripts/protocol.py` writes their TypeScript types from them, so the two sides cannot disagree.
"""

from dataclasses import dataclass, field, replace

from .._model import codec
from .._model.selection import Filter
from .._tracking.clock import CellPlace, Moment
from .._views.branches import Branches
from .._views.chart import CellBar, Gauge
from .._views.kernels import DeathPanel, KernelsPanel
from .._views.layout import OpenRoot, Query, Sort
from .._views.page import Page
from .._views.panels import ActiveFlag, Outcome, PeakPanel, Reason
from .._views.savings import SavingsPanel

_MOST_OPEN = 200
_Pages = tuple[tuple[str, int], ...]


@codec.written_with(min_size="minSize")
@dataclass(frozen=True)
class ViewState(Filter):
    """This is what a view wants to see: a `Query`, as the browser has it."""

    search: str = ""
    sort: Sort = "holds"
    top: int = 0
    open: _Pages = ()
    """The roots whose buffers are listed, each with the page to show."""
    pages: _Pages = ()
    """The page of roots to show under each holder."""
    details: tuple[OpenRoot, ...] = ()

    def query(self) -> Query:
        last = slice(-_MOST_OPEN, None)
        details = {
            d.root: replace(d, parts=d.parts[last], why=d.why[last]) for d in self.details[last]
        }
        narrowing = Filter(self.holders, self.libraries, self.devices, self.min_size)
        opened, pages = dict(self.open[last]), dict(self.pages[last])
        return Query(narrowing, self.search, self.sort, self.top, opened, pages, details)


@dataclass(frozen=True)
class Detail:
    """This is the answer for what is open under a root. A string says why there is none."""

    root: str
    tree: Branches | str | None
    reasons: list[tuple[str, Reason | str]]


@codec.written_with(
    device_names="deviceNames", seconds=codec.only_if_set, programs=codec.only_if_set
)
@dataclass(frozen=True)
class Screen(Page):
    """This is all that the widget or the sidebar shows, from one scan."""

    moment: Moment
    warnings: list[str]
    """What casts doubt on the figures. Some are among the notes."""
    device_names: list[str]
    """Also those that a filter hides."""
    limits: list[ActiveFlag]
    places: dict[str, CellPlace]
    details: list[Detail]
    seconds: float | None = None
    programs: list[PeakPanel] | None = None


@codec.written_with(
    **dict.fromkeys(("gauges", "seconds", "next_in", "cells", "places"), codec.only_if_set)
)
@dataclass(frozen=True)
class News:
    """This is what the kernel sends unasked. While a cell runs, it has readings."""

    moment: Moment
    gauges: list[Gauge] | None = None
    seconds: float | None = None
    next_in: float | None = None
    """The seconds until the next readings are due."""
    cells: list[CellBar] | None = None
    places: dict[str, CellPlace] | None = None


@dataclass(frozen=True)
class PingRequest:
    """This asks where the kernel stands."""


@dataclass(frozen=True)
class PageRequest:
    """This asks for the kernel's memory as it is now."""

    query: ViewState = field(default_factory=ViewState)


@codec.written_with(confirmed=codec.only_if_set, offer=codec.only_if_set)
@dataclass(frozen=True)
class FreeRequest:
    """This asks what freeing some history would do, and does it if just that was confirmed."""

    targets: tuple[str, ...] = ()
    confirmed: tuple[str, ...] | None = None
    offer: str | None = None


@dataclass(frozen=True)
class DeathRequest:
    """This asks how an earlier kernel of the notebook died, or never to be told of it again."""

    dismiss: bool = False


@dataclass(frozen=True)
class LastDeath:
    """This is the answer to that."""

    death: DeathPanel | None


@dataclass(frozen=True)
class KernelsRequest:
    """This asks for the user's kernels as they are now."""


@dataclass(frozen=True)
class SavingsRequest:
    """This asks what could be saved. Before the result, messages may tell of its `progress`."""


@dataclass(frozen=True)
class DatedSavings:
    """This is the answer to that."""

    panel: SavingsPanel
    moment: Moment


ACTIONS: dict[str, tuple[type, type]] = {
    "ping": (PingRequest, Moment),
    "page": (PageRequest, Screen),
    "free": (FreeRequest, Outcome),
    "death": (DeathRequest, LastDeath),
    "kernels": (KernelsRequest, KernelsPanel),
    "savings": (SavingsRequest, DatedSavings),
}
"""The request and its result, by the tag in a message's `action`."""

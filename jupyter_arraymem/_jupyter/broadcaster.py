"""The views are told unasked that a cell has begun or ended, and its readings meanwhile."""

import threading
from dataclasses import replace
from math import sqrt
from time import perf_counter

from .._model import codec
from .._model.block import HOST
from .._model.errors import logged
from .._process import gauges
from .._tracking.cells import Cell
from .._tracking.clock import Clock, Moment
from .._tracking.monitor import Monitor, Settings
from .._tracking.readings import Curves, RunningCell
from .._tracking.timeline import CellLog
from .._views import chart
from .comms import Sidebars, Widgets
from .messages import News

_BEAT = 0.25
_WAIT_IF_UNASKED = 2.0
"""A view that opens in the middle of a cell cannot ask, so a long cell is sent in any case."""
_BEATS_PER_CHART = 8


class Broadcaster:
    """This sends the news of each cell to the sidebars and the widgets."""

    def __init__(self, clock: Clock, monitor: Monitor, log: CellLog, settings: Settings) -> None:
        self.audiences: list[Sidebars | Widgets] = []
        self._clock, self._monitor, self._log, self._settings = clock, monitor, log, settings
        self._lock = threading.RLock()
        """So that no reading follows the news of its cell's end."""
        self._heartbeat: _Heartbeat | None = None

    def begin(self, cell: Cell) -> None:
        with self._lock:
            is_asked = self._is_asked
            is_from_a_page = self._settings.track and getattr(cell.info, "cell_id", None)
            if self._heartbeat is None and (is_asked or is_from_a_page):
                first_wait = _BEAT if is_asked else _WAIT_IF_UNASKED
                self._heartbeat = _Heartbeat(self._clock.now(), first_wait)
                self._monitor.listener = self._on_reading
                self.announce()

    def announce(self) -> None:
        with self._lock:
            moment, was_heard = self._clock.now(), bool(self._heartbeat and self._heartbeat.sent)
            if not moment.running:
                self._heartbeat = self._monitor.listener = None
            if was_heard or self._is_asked:
                self._tell(News(moment))

    @property
    def _is_asked(self) -> bool:
        return any(audience.is_listening for audience in self.audiences)

    def _tell(self, news: News) -> None:
        message = codec.encode(news)
        for audience in self.audiences:
            with logged("Telling a view"):
                audience.tell(message)

    def _on_reading(self, run: RunningCell) -> None:
        """Sends a reading if one is due. It runs on the sampler's thread."""
        with self._lock:
            heartbeat = self._heartbeat
            if heartbeat is not None and run.is_on_main and (news := heartbeat.follow(run)):
                if heartbeat.sent % _BEATS_PER_CHART == 1:
                    past = chart.cell_bars(self._log.latest(chart.MOST_CELLS))
                    places = self._clock.places(bar.cell for bar in past)
                    news = replace(news, cells=past, places=places)
                self._tell(news)


class _Heartbeat:
    """This paces a cell's readings. They thin out, since a server keeps them for a closed page."""

    def __init__(self, moment: Moment, first_wait: float) -> None:
        self.sent = 0
        self._moment, self._due, self._curves = moment, first_wait, Curves()
        self._host_limit: int | None = None

    def follow(self, run: RunningCell) -> News | None:
        seconds, marks = perf_counter() - run.started, run.marks.copy()
        self._curves.add(seconds, {device: c.latest.in_use for device, c in marks.items()})
        if seconds < self._due:
            return None
        self._due, self.sent = seconds + max(_BEAT, sqrt(seconds) / 30), self.sent + 1
        self._host_limit = self._host_limit or gauges.limit()
        points, found = self._curves.up_to_now, []
        for device in sorted(marks, key=lambda device: device == HOST):
            now = marks[device].latest
            limit = self._host_limit if device == HOST else now.limit
            peak = marks[device].peak(now, None)
            found.append(chart.moving(peak, now, limit, points[device], run.age(device)))
        return News(self._moment, found, seconds, self._due - seconds)

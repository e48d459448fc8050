"""The kernel's end of the sidebar's comm. With no sidebar open, none of this runs."""

from time import perf_counter
from typing import Any

from .._model.block import HOST, Counters
from .._model.sizes import format_size
from .monitor import Monitor
from .requests import Requests
from .run import Run

TARGET = "jupyter_arraymem"
MOST_COMMS = 8
"""A page that is reloaded never closes its comm, so the longest unused one is closed for it."""

_SECONDS_BETWEEN_READINGS = 1.0


class Sidebars:
    def __init__(self, shell: Any, requests: Requests, monitor: Monitor) -> None:
        self._shell = shell
        self._requests = requests
        self._comms: dict[str, Any] = {}
        self._monitor = monitor
        self._sent = 0.0

    def listen(self) -> None:
        if (manager := self._manager()) is not None:
            manager.register_target(TARGET, self._on_open)

    def close(self) -> None:
        for comm in list(self._comms.values()):
            self._drop(comm)
        if (manager := self._manager()) is not None:
            manager.targets.pop(TARGET, None)

    def _manager(self) -> Any:
        return getattr(getattr(self._shell, "kernel", None), "comm_manager", None)

    def _on_open(self, comm: Any, message: object) -> None:
        self._monitor.listener = self._send_readings
        self._comms[comm.comm_id] = comm
        comm.on_msg(lambda received: self._on_message(comm, received))
        comm.on_close(lambda _: self._forget(comm))
        if len(self._comms) > MOST_COMMS:
            self._drop(next(iter(self._comms.values())))

    def _on_message(self, comm: Any, message: dict[str, Any]) -> None:
        self._comms[comm.comm_id] = self._comms.pop(comm.comm_id, comm)
        self._requests.handle(message["content"].get("data"), comm.send)

    def _drop(self, comm: Any) -> None:
        self._forget(comm)
        comm.close()

    def _forget(self, comm: Any) -> None:
        if self._comms.pop(comm.comm_id, None) is not None and not self._comms:
            self._monitor.listener = None

    def _send_readings(self, run: Run) -> None:
        """On the sampler's thread."""
        now = perf_counter()
        if not run.is_on_main or now < max(run.started, self._sent) + _SECONDS_BETWEEN_READINGS:
            return
        self._sent, climbs = now, run.climbs.copy()
        readings = [_in_words(name, c.latest) for name, c in climbs.items() if name != HOST]
        for comm in list(self._comms.values()) if readings else ():
            comm.send({"readings": readings})


def _in_words(device: str, reading: Counters) -> str:
    limit = f" of {format_size(reading.limit)}" if reading.limit else ""
    return f"{device}: {format_size(reading.in_use)}{limit} in use now"

"""The kernel's end of the sidebar's comm. With no sidebar open, none of this runs."""

import threading
from contextlib import suppress
from typing import Any

from .._libraries.in_use import Libraries
from .._model.block import Usage
from .._model.sizes import format_size
from .cells import is_main_shell
from .requests import Requests

TARGET = "jupyter_arraymem"
MOST_COMMS = 8
"""A page that is reloaded never closes its comm, so the longest unused one is closed for it."""

_SECONDS_BETWEEN_READINGS = 1.0


class Sidebars:
    def __init__(self, shell: Any, requests: Requests) -> None:
        self._shell = shell
        self._requests = requests
        self._comms: dict[str, Any] = {}
        self._cell_ended = threading.Event()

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
        if not self._comms:
            for event, hook in self._hooks():
                self._shell.events.register(event, hook)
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
            self._cell_ended.set()
            for event, hook in self._hooks():
                with suppress(ValueError):
                    self._shell.events.unregister(event, hook)

    def _hooks(self) -> list[tuple[str, Any]]:
        return [("pre_execute", self._start_readings), ("post_execute", self._stop_readings)]

    def _start_readings(self) -> None:
        if is_main_shell():
            self._cell_ended.set()
            ended = self._cell_ended = threading.Event()
            with suppress(RuntimeError, MemoryError):  # There is no memory for a thread.
                threading.Thread(target=self._send_readings, args=[ended], daemon=True).start()

    def _stop_readings(self) -> None:
        if is_main_shell():
            self._cell_ended.set()

    def _send_readings(self, cell_ended: threading.Event) -> None:
        """Only allocators' counters: walking the heap from here would break the running cell."""
        while not cell_ended.wait(_SECONDS_BETWEEN_READINGS):
            with suppress(Exception):  # A comm may close meanwhile.
                usage = Libraries().usage()
                readings = [_reading(name, figures) for name, figures in usage.items()]
                for comm in list(self._comms.values()) if readings else ():
                    comm.send({"readings": readings})


def _reading(device: str, usage: Usage) -> str:
    limit = f" of {format_size(usage.limit)}" if usage.limit else ""
    return f"{device}: {format_size(usage.in_use)}{limit} in use now"

"""The kernel's end of the sidebar's comm."""

from typing import Any

from .requests import Requests

TARGET = "jupyter_arraymem"
MOST_COMMS = 8
"""A page that is reloaded never closes its comm, so the longest unused one is closed for it."""
_AWAITED = "arraymem_awaited"
"""Set in `shell.meta` by a sidebar whose comm may be queued behind many cells."""


class Sidebars:
    def __init__(self, shell: Any, requests: Requests) -> None:
        self._shell = shell
        self._requests = requests
        self._comms: dict[str, Any] = {}

    @property
    def is_listening(self) -> bool:
        return bool(self._comms) or _AWAITED in self._shell.meta

    def tell(self, message: dict[str, Any]) -> None:
        """Under a fixed id, since a page cannot open a comm while a cell runs."""
        if self._manager() is not None:
            kernel, content = self._shell.kernel, {"comm_id": TARGET, "data": message}
            kernel.session.send(kernel.iopub_socket, "comm_msg", content)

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
        self._shell.meta.pop(_AWAITED, None)
        self._comms[comm.comm_id] = comm
        comm.on_msg(lambda received: self._on_message(comm, received))
        comm.on_close(lambda _: self._comms.pop(comm.comm_id, None))
        if len(self._comms) > MOST_COMMS:
            self._drop(next(iter(self._comms.values())))

    def _on_message(self, comm: Any, message: dict[str, Any]) -> None:
        self._comms[comm.comm_id] = self._comms.pop(comm.comm_id, comm)
        self._requests.handle(message["content"].get("data"), comm.send)

    def _drop(self, comm: Any) -> None:
        self._comms.pop(comm.comm_id, None)
        comm.close()

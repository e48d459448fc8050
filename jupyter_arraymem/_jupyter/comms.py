"""These are the kernel's ends of the sidebar's comm and of the inline widget."""

import secrets
from collections import deque
from functools import cache
from importlib.resources import files
from typing import Any

from .._model import codec
from .._model.text import free_command
from .._views import html, text, words
from .._views.layout import Query
from .._views.page import Page
from .messages import Screen, ViewState
from .requests import Requests

TARGET = "jupyter_arraymem"
MOST_COMMS = 8
"""A page that is reloaded never closes its comm, so the longest unused one is closed for it."""
_AWAITED = "arraymem_awaited"
"""Set in `shell.meta` by a sidebar whose comm may be queued behind many cells."""
LIVE_WIDGETS = 3
"""Older ones are closed, and their static copies show again."""

_VIEW_MIME_TYPE = "application/vnd.jupyter.widget-view+json"


class Sidebars:
    """These are the comms that sidebars have opened."""

    def __init__(self, shell: Any, requests: Requests) -> None:
        self._shell, self._requests = shell, requests
        self._comms: dict[str, Any] = {}

    @property
    def is_listening(self) -> bool:
        return bool(self._comms) or _AWAITED in self._shell.meta

    def tell(self, message: dict[str, Any]) -> None:
        """Sends it under a fixed id, since a page cannot open a comm while a cell runs."""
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


@cache
def _widget_class() -> Any:
    import anywidget  # Only a notebook needs it, and it is slow to import.
    import traitlets

    class LiveArrays(anywidget.AnyWidget):
        _esm = files("jupyter_arraymem").joinpath("_generated", "widget.js").read_text("utf-8")
        start = traitlets.Dict().tag(sync=True)

    return LiveArrays


class Widgets:
    """These are the inline widgets. Each follows a static report, and hides it while it is live."""

    def __init__(self, shell: Any, requests: Requests) -> None:
        self._shell, self._requests = shell, requests
        self._live: deque[Any] = deque()
        self._heard: set[str] = set()
        """The widgets that a page has shown."""

    @property
    def is_listening(self) -> bool:
        return bool(self._heard)

    def tell(self, message: dict[str, Any]) -> None:
        for widget in self._live.copy():
            widget.send(message)

    def show(self, static: Page, query: Query, screen: Screen) -> None:
        token = f"arraymem-{secrets.token_hex(6)}"
        state = ViewState(**vars(query.filter), top=query.top)
        start = {"token": token, "query": codec.encode(state), "page": codec.encode(screen)}
        widget = _widget_class()(start=start)
        widget.on_msg(self._on_message)
        self._live.append(widget)
        self.close(keep=LIVE_WIDGETS)
        view = {"version_major": 2, "version_minor": 1, "model_id": widget.model_id}
        publish = self._shell.display_pub.publish
        as_of = words.as_of(screen.moment.cell, screen.moment.time)
        free = free_command([])
        as_text = f"{as_of}\n{text.report(static, free)}"
        publish({"text/html": html.report(static, free, token, as_of), "text/plain": as_text})
        publish({_VIEW_MIME_TYPE: view, "text/plain": ""})

    def close(self, keep: int = 0) -> None:
        while len(self._live) > keep:
            widget = self._live.popleft()
            self._heard.discard(widget.model_id)
            widget.layout.close()
            widget.close()

    def _on_message(self, widget: Any, content: object, buffers: object) -> None:
        self._heard.add(widget.model_id)
        self._requests.handle(content, widget.send)

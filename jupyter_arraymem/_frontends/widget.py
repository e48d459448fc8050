"""The inline widget. It follows a static copy of the report, and hides it only while it is live."""

import secrets
from collections import deque
from functools import cache
from importlib.resources import files
from typing import Any

from .._views import html, messages, text, words
from .._views.layout import Query
from .._views.page import Page
from .requests import Requests

LIVE_WIDGETS = 3
"""Older ones are closed, and their static copies show again."""

_VIEW_MIME_TYPE = "application/vnd.jupyter.widget-view+json"


@cache
def _widget_class() -> Any:
    import anywidget  # Only a notebook needs it, and it is slow to import.
    import traitlets

    class LiveArrays(anywidget.AnyWidget):
        _esm = files("jupyter_arraymem").joinpath("_generated", "widget.js").read_text("utf-8")
        start = traitlets.Dict().tag(sync=True)

    return LiveArrays


class Widgets:
    def __init__(self, shell: Any, requests: Requests) -> None:
        self._shell = shell
        self._requests = requests
        self._live: deque[Any] = deque()
        self._heard: set[str] = set()
        """The widgets that a page has shown."""

    @property
    def is_listening(self) -> bool:
        return bool(self._heard)

    def tell(self, message: dict[str, Any]) -> None:
        for widget in self._live.copy():
            widget.send(message)

    def show(self, static: Page, free: str, query: Query, page: dict[str, Any]) -> None:
        token = f"arraymem-{secrets.token_hex(6)}"
        start = {"token": token, "query": messages.write_query(query), "page": page}
        widget = _widget_class()(start=start)
        widget.on_msg(self._on_message)
        self._live.append(widget)
        self.close(keep=LIVE_WIDGETS)
        view = {"version_major": 2, "version_minor": 1, "model_id": widget.model_id}
        publish = self._shell.display_pub.publish
        as_of = words.as_of(page["moment"]["cell"], page["moment"]["time"])
        publish(
            {
                "text/html": html.report(static, free, token, as_of),
                "text/plain": f"{as_of}\n{text.report(static, free)}",
            }
        )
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

"""Answers the widget's and the sidebar's requests. Each looks at the kernel as it is now."""

from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any

from .._analysis.labels import holder_of
from .._model.errors import InputError, quoted
from .._model.records import HISTORY
from .._questions.inspector import Inspector
from .._questions.look import Look
from .._questions.why import why
from .._release.free import carry_out, preview
from .._release.plan import Plan, plan
from .._views import messages
from .._views.layout import Query
from .._views.page import Page
from .._views.words import INCOMPLETE
from .cells import is_main_shell

Message = dict[str, Any]


class Requests:
    def __init__(
        self,
        shell: Any,
        inspector: Callable[[], Inspector],
        page: Callable[[Look, Query], Page],
    ) -> None:
        self._shell = shell
        self._inspector = inspector
        self._page = page
        self._actions: dict[str, Callable[[Message], object]] = {
            "ping": lambda _: True,
            "page": self._send_page,
            "why": self._why,
            "free": self._free,
        }

    def handle(self, message: object, send: Callable[[Message], object]) -> None:
        """Some front ends deliver on another thread, where an analysis would race the cell."""
        loop = getattr(self._shell.kernel, "io_loop", None)
        if loop is None or is_main_shell():
            send(self.reply(message))
        else:
            loop.add_callback(lambda: send(self.reply(message)))

    def reply(self, message: object) -> Message:
        number = message.get("id") if isinstance(message, dict) else None
        number = number if type(number) in (int, str) else None
        try:
            if not isinstance(message, dict):
                raise InputError("A request should be an object.")
            action = messages.read_field(message, "action", str, "")
            if action not in self._actions:
                raise InputError(f"{quoted(action)} is not one of {', '.join(self._actions)}.")
            return {"id": number, "result": self._actions[action](message)}
        except InputError as error:
            return {"id": number, "error": str(error)}
        except (Exception, KeyboardInterrupt) as error:
            # Raised, it would be stored in place of the user's last error.
            return {"id": number, "error": f"The analysis failed: {error!r}"}

    def _send_page(self, message: Message) -> Message:
        query, start = messages.read_query(message.get("query", {})), perf_counter()
        page = self._inspector().ask(lambda look: self._page(look, query))
        return page.to_dict() | {"seconds": perf_counter() - start}

    def _why(self, message: Message) -> Message:
        return messages.reason(
            why(self._inspector(), messages.read_field(message, "target", str, ""))
        )

    def _free(self, message: Message) -> Message:
        """Without `confirmed`, or if more would go than was confirmed, only say what would go."""
        targets = messages.read_texts(message, "targets")
        confirmed = messages.read_texts(message, "confirmed") if "confirmed" in message else None
        inspector = self._inspector()
        planned = inspector.ask(partial(_plan, targets))
        if not planned.complete and not planned.sources:
            raise InputError(f"What can be given back is not known. {INCOMPLETE}")
        if confirmed is None or not {source.name for source in planned.sources} <= set(confirmed):
            return messages.outcome(preview(planned))
        return messages.outcome(carry_out(inspector, planned))


def _plan(targets: tuple[str, ...], look: Look) -> Plan:
    for name in targets:
        roots = look.roots_named.get(name)
        if not roots or not HISTORY.issuperset(map(holder_of, roots)):
            raise InputError(
                f"{quoted(name)} is not in the history any more, so nothing was freed."
            )
    return plan(look, targets)

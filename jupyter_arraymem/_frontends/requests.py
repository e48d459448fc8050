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
from .._views import account, messages
from .._views.layout import Query
from .._views.words import INCOMPLETE
from .cells import is_main_shell
from .clock import Clock
from .news import News

Message = dict[str, Any]


class Requests:
    def __init__(
        self,
        shell: Any,
        inspector: Callable[[], Inspector],
        screen: Callable[[Look, Query], Message],
        clock: Clock,
        news: News,
    ) -> None:
        self._shell = shell
        self._inspector = inspector
        self._screen, self._clock, self._news = screen, clock, news
        self._actions: dict[str, Callable[[Message], object]] = {
            "ping": lambda _: clock.now().to_dict(),
            "page": self._send_page,
            "why": self._why,  # For a server that has an older sidebar.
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
        # Raised, either would be stored in place of the user's last error.
        except KeyboardInterrupt:
            return {"id": number, "error": "The analysis was interrupted."}
        except Exception as error:
            return {"id": number, "error": f"The analysis failed: {error!r}"}

    def _send_page(self, message: Message) -> Message:
        query, start = messages.read_query(message.get("query", {})), perf_counter()
        page = self._inspector().ask(lambda look: self._screen(look, query))
        return page | {"seconds": perf_counter() - start}

    def _why(self, message: Message) -> Message:
        return messages.reason(
            why(self._inspector(), messages.read_field(message, "target", str, ""))
        )

    def _free(self, message: Message) -> Message:
        """It only says what would go, unless just that was confirmed."""
        targets = messages.read_texts(message, "targets")
        confirmed = messages.read_texts(message, "confirmed") if "confirmed" in message else None
        inspector = self._inspector()
        planned = inspector.ask(partial(_plan, targets))
        if not planned.complete and not planned.sources:
            raise InputError(f"What can be given back is not known. {INCOMPLETE}")
        offer = _fingerprint(planned, self._clock.failures)
        names = {source.name for source in planned.sources}
        if confirmed is None or not names <= set(confirmed) or message.get("offer", offer) != offer:
            return messages.outcome(preview(planned)) | {"offer": offer}
        try:
            return messages.outcome(carry_out(inspector, planned))
        finally:
            self._clock.note_free()
            self._news.announce()


def _fingerprint(planned: Plan, failures: int) -> str:
    """Of what a confirmation is about. A name is not enough: `traceback` is whichever came last."""
    values = {(s.name, id(slot.value())) for s in planned.sources for slot in s.slots}
    is_an_error = any(source.holder == "traceback" for source in planned.sources)
    blocks = frozenset(block.id for block in planned.promised)
    python = account.python_objects(planned.python)
    return str(hash((frozenset(values), failures * is_an_error, blocks, python)))


def _plan(targets: tuple[str, ...], look: Look) -> Plan:
    for name in targets:
        roots = look.roots_named.get(name)
        if not roots or not HISTORY.issuperset(map(holder_of, roots)):
            raise InputError(
                f"{quoted(name)} is not in the history any more, so nothing was freed."
            )
    return plan(look, targets)

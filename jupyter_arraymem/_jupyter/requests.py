"""This module answers the widget's and the sidebar's requests, from the kernel as it is now."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from time import perf_counter
from typing import Any

from .._model import codec
from .._model.errors import InputError, log_failure
from .._release.free import carry_out, fingerprint, plan_for_history, preview
from .._tracking.cells import is_main_shell
from .._tracking.clock import Clock
from .._tracking.tracker import Tracker
from .._views import panels
from .._views.notes import worded
from .._views.panels import Outcome
from .._views.words import INCOMPLETE
from .messages import ACTIONS, FreeRequest, PageRequest
from .screen import screen


@dataclass(frozen=True)
class Requests:
    """This reads each request, carries it out, and replies with its result or an error."""

    shell: Any
    tracker: Tracker
    clock: Clock
    on_free: Callable[[], object]

    def handle(self, message: object, send: Callable[[dict[str, Any]], object]) -> None:
        """Replies on the main thread, since a scan on another would race the running cell."""
        loop = getattr(self.shell.kernel, "io_loop", None)
        if loop is None or is_main_shell():
            send(self.reply(message))
        else:
            loop.add_callback(lambda: send(self.reply(message)))

    def reply(self, message: object) -> dict[str, Any]:
        given = message if isinstance(message, dict) else {}
        head = {"id": given.get("id") if type(given.get("id")) in (int, str) else None}
        try:
            if type(action := given.get("action")) is not str or action not in ACTIONS:
                raise InputError(f"The action should be one of {', '.join(ACTIONS)}.")
            request: object = codec.decode(given, ACTIONS[action][0])
            return head | {"result": codec.encode(self._answer(request))}
        except InputError as error:
            return head | {"error": str(error)}
        # Raised, either would be stored in place of the user's last error.
        except KeyboardInterrupt:
            return head | {"error": "The analysis was interrupted."}
        except Exception as error:
            log_failure("A request")
            return head | {"error": f"The analysis failed: {error!r}"}

    def _answer(self, request: object) -> object:
        if isinstance(request, PageRequest):
            query, start = request.query.query(), perf_counter()
            question = partial(screen, query=query, log=self.tracker.log, clock=self.clock)
            shown = self.tracker.scanner().analyze(question)
            return replace(shown, seconds=perf_counter() - start)
        return self._free(request) if isinstance(request, FreeRequest) else self.clock.now()

    def _free(self, request: FreeRequest) -> Outcome:
        scanner = self.tracker.scanner()
        planned = scanner.analyze(partial(plan_for_history, names=request.targets))
        if not planned.outline.complete and not planned.sources:
            raise InputError(f"What can be given back is not known. {INCOMPLETE}")
        offer, names = fingerprint(planned, self.clock.failures), {s.name for s in planned.sources}
        is_confirmed = request.confirmed is not None and names.issubset(request.confirmed)
        if not is_confirmed or request.offer not in (None, offer):
            return replace(panels.outcome(worded(preview(planned))), offer=offer)
        try:
            return panels.outcome(worded(carry_out(scanner, planned)))
        finally:
            self.clock.note_free()
            self.on_free()

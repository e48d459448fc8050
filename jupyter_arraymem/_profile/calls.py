"""A watch also names the calls that a report leaves as `native`, since a leak may be in any."""

import weakref
from functools import partial
from types import FrameType
from typing import Any

from .._heap import stacks
from .._heap.paths import tracked
from .._heap.steps import FRAME_OF
from .._hosts import running
from .._hosts.host import Host

_FRAME_OF = {id(cls): attribute for cls, attribute in FRAME_OF}
_MACHINERY = ("IPython.", "threading", "asyncio.", "selectors", f"{__name__.partition('.')[0]}.")


def add_libraries_calls(host: Host) -> set[str]:
    """Adds the libraries' calls that a cell is in. Returns the names of their roots."""
    return running.add_frames(host, stacks.running(partial(_libraries_frames, host)))


def _libraries_frames(host: Host, stack: list[FrameType]) -> list[FrameType]:
    return [
        frame
        for frame in reversed(stack[: min(running.depths_of_the_shell(stack), default=0)])
        if stacks.has_own_locals(frame) and not running.is_users(frame.f_globals, host)
        if type(name := dict.get(frame.f_globals, "__name__")) is str
        if not name.startswith(_MACHINERY)
    ]


class Suspended:
    """These are the user's generators and coroutines, which no variable need hold."""

    def __init__(self) -> None:
        self._known = weakref.WeakSet[Any]()

    def search(self, host: Host, *, everywhere: bool) -> None:
        """Finds new ones: `everywhere`, or quickly among the collector's young objects."""
        for generation in (None,) if everywhere else (0, 1):
            for call in tracked(_FRAME_OF, generation=generation, by_class=True):
                if (frame := _frame(call)) is not None and running.is_users(frame.f_globals, host):
                    self._known.add(call)

    def add_to(self, host: Host) -> None:
        found = filter(None, map(_frame, list(self._known)))
        running.add_frames(host, filter(stacks.has_own_locals, found))


def _frame(call: Any) -> FrameType | None:
    frame: FrameType | None = getattr(call, _FRAME_OF[id(type(call))])
    return frame

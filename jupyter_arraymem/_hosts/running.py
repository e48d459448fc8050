"""A running function's variables as roots."""

from types import FrameType

from .._heap import frames
from .._model.path import is_name
from .host import Host, Slot, Source, in_globals, is_dunder, keys_of_objects


def add_globals(host: Host, frame: FrameType) -> None:
    shared = frame.f_globals
    if not any(shared is known for known in host.containers):
        host.add_variables(shared, [key for key in keys_of_objects(shared) if not is_dunder(key)])


def add_locals(host: Host, frame: FrameType) -> None:
    """Count them among the user's variables, ahead of globals of the same name."""
    if not frames.has_own_locals(frame):
        return
    copy, references = frames.read_locals(frame)
    host.containers.append(copy)
    for source in host.sources:
        if source.holder == "user" and source.name in copy:
            source.name = source.slots[0].path = in_globals(source.name)
    code, sources = frame.f_code, []
    for name in filter(is_name, keys_of_objects(copy)):
        # A closure's variable is held by its cell, whose edge the capture sees.
        in_cell = name in code.co_cellvars or name in code.co_freevars
        slot = Slot(copy, name, name, None, references + 1 - in_cell, frame)
        sources.append(Source(name, "user", [slot]))
    host.sources[:0] = sources

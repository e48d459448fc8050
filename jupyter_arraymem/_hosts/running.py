"""This module finds the roots of running functions, and those of a script outside IPython."""

import sys
from collections.abc import Iterable
from functools import partial
from operator import call
from types import FrameType
from typing import Any

from .._heap import boundary, stacks, static
from .._heap.capture import are_leaves
from .._model.path import is_name
from .host import TRACEBACK, Host, RootSlot, Source, in_globals, keys_of_objects, stored_error


def add_running(host: Host) -> None:
    """Adds the running variables of the user's own code, on every thread."""
    add_frames(host, stacks.running(partial(_users_frames, host)))


def add_frames(host: Host, chosen: Iterable[FrameType]) -> set[str]:
    """All calls of a function share its roots. Returns the names of those that are new."""
    sources: dict[str, Source] = {}
    for frame in chosen:
        code = frame.f_code
        for name, read in stacks.readings(frame):
            if is_name(name) and not all(are_leaves(map(call, [read]))):
                root = f"<{static.label(code.co_name)}: {static.label(name)}>"
                # A closure's variable is held by its cell, whose edge the capture sees.
                references = int(name not in code.co_cellvars)
                slot = RootSlot(None, name, root, None, references, frame, read)
                sources.setdefault(root, Source(root, "user", [])).slots.append(slot)
    if sources:
        for source in host.sources:
            sources.pop(source.name, None)
    host.sources += sources.values()
    return set(sources)


def depths_of_the_shell(stack: list[FrameType]) -> list[int]:
    shell = static.module_dict(sys.modules.get("IPython.core.interactiveshell"))
    return [depth for depth, frame in enumerate(stack) if frame.f_globals is shell]


def _users_frames(host: Host, stack: list[FrameType]) -> list[FrameType]:
    """Outermost first. What has started the shell is no part of the notebook."""
    inside = reversed(stack[: max(depths_of_the_shell(stack), default=len(stack))])
    return [f for f in inside if stacks.has_own_locals(f) and is_users(f.f_globals, host)]


def is_users(namespace: dict[str, Any], host: Host) -> bool:
    name, file = dict.get(namespace, "__name__"), dict.get(namespace, "__file__")
    if type(file) is not str:  # Code that a library has generated has none.
        return namespace is host.namespace
    return type(name) is str and boundary.is_users(name, namespace)


def add_locals(host: Host, frame: FrameType) -> None:
    """Count them among the user's variables, ahead of globals of the same name."""
    if not stacks.has_own_locals(frame):
        return
    for source in host.sources:
        source.slots[:] = [s for s in source.slots if s.read is None or s.frame is not frame]
    host.sources[:] = [source for source in host.sources if source.slots]
    copy, references = stacks.read_locals(frame)
    host.containers.append(copy)
    for source in host.sources:
        if source.holder == "user" and source.name in copy:
            source.name = source.slots[0].path = in_globals(source.name)
    code, sources = frame.f_code, []
    for name in filter(is_name, keys_of_objects(copy)):
        # A closure's variable is held by its cell, whose edge the capture sees.
        in_cell = name in code.co_cellvars or name in code.co_freevars
        slot = RootSlot(copy, name, name, None, references + 1 - in_cell, frame)
        sources.append(Source(name, "user", [slot]))
    host.sources[:0] = sources


def script_host() -> Host:
    main = static.module_dict(sys.modules.get("__main__"))
    host = Host(main, containers=[vars(sys)])
    host.add_globals(main)
    if slots := list(stored_error()):
        host.sources.append(Source(TRACEBACK, "traceback", slots))
    add_running(host)
    return host

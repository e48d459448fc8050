"""This module picks out one compiled program: a function's largest, or the one that was refused."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any

from ..._heap import static
from ..._model.breakdown import CompiledProgram, Stack
from . import internals
from .executables import Executable


def largest_of(function: Any, named: list[Any]) -> CompiledProgram | None:
    """`named` are the executables that have the function's name, as another function may."""
    programs = dict(_readable(named))
    if (code := _code_of(function)) and len(programs) > 1:
        programs = {key: each for key, each in programs.items() if _ran(code, each)} or programs
    idle = internals.never_called() if programs else set()
    key = max(programs, key=lambda key: (key not in idle, programs[key].nbytes), default=None)
    return None if key is None else programs[key].program(was_called=key not in idle)


def refused(asked: int, stack: Stack, names: Collection[str]) -> CompiledProgram | None:
    """Returns the program that makes such a request. `names` are those in the cell that failed."""
    found = {k: each for k, each in _readable(internals.live_executables()) if each.asks_for(asked)}
    idle = internals.never_called() if found else set()
    called = [each for key, each in found.items() if key not in idle]
    # The newest is listed first.
    program = max(called, key=lambda each: each.name in names, default=None)
    if program is None:
        return None
    # A result is made in the background, so its error may be raised some lines further down.
    files = {file for file, _ in stack}
    is_from_here = any(frame.file in files for frame in program.origins.innermost_frames)
    return program.program(() if is_from_here else stack)


def _readable(executables: list[Any]) -> Iterator[tuple[int, Executable]]:
    for each in executables:
        with suppress(RuntimeError):  # Some backends have no figures.
            yield id(each), Executable(each)


def _code_of(function: Any) -> CodeType | None:
    """Returns the code that is inside all of its wrappers, such as `jit` and `grad`."""
    seen = set()
    while (
        id(inner := (static.instance_dict(function) or {}).get("__wrapped__", function)) not in seen
    ):
        seen.add(id(function := inner))
    return function.__code__ if type(function) is FunctionType else None


def _ran(code: CodeType, program: Executable) -> bool:
    lines = {line for *_, line in code.co_lines()}
    frames = program.origins.every_frame
    return any(frame.file == code.co_filename and frame.line in lines for frame in frames)

"""This module reads an instruction's origin from its metadata: the user's line, and the layer."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from ..._heap.boundary import is_users_file
from ..._model.breakdown import Cause, Origin, Phase

_JIT = re.compile(r"\bp?jit\(([^()]*)\)")
_TRANSFORMATION = re.compile(r"\b(?:jvp|transpose|vmap|pmap|remat|linearize)\(|\)")
_NO_LAYER = re.compile(
    r"|while|body|cond|body_pred|scan|branch_\d+_fun|checkpoint|remat\d*|rematted_computation"
    r"|closed_call|core_call|custom_\w+_call\w*|shard_map|shmap_body|main|.*(?:->|,|\[|\().*"
)
"""The scopes that JAX makes itself, an `einsum`'s subscripts among them."""


class Frame(NamedTuple):
    """This is one call in the user's code, as of when the program was traced."""

    file: str
    line: int
    function: str


class Origins:
    """This gives the origins of one program's instructions."""

    def __init__(self, index: Any, metadata: Iterable[Any], *, reuses_lines: bool) -> None:
        """With `reuses_lines`, an inner `jit` has the lines of its first caller in any program."""
        self._index, self._reuses_lines = index, reuses_lines
        self.frames = cache(self._frames)
        self._outside = {m.stack_frame_id for m in metadata if len(_JIT.findall(m.op_name)) == 1}
        self._own_frames = {frame for number in self._outside for frame in self.frames(number)}
        self._own_functions = {
            (f.file, f.function) for f in self._own_frames if f.function[:1] != "<"
        }

    @property
    def every_frame(self) -> set[Frame]:
        numbers = range(1, len(self._index.stack_frames) + 1)
        return {frame for number in numbers for frame in self.frames(number)[:1]}

    @property
    def innermost_frames(self) -> set[Frame]:
        return {frame for number in self._outside for frame in self.frames(number)[:1]}

    def of(self, metadata: Any) -> Origin:
        name = metadata.op_name.partition(";")[0]
        frames, jits = self.frames(metadata.stack_frame_id), _JIT.findall(name)
        if self._reuses_lines and len(jits) > 1 and not any(self._is_ours(f, jits) for f in frames):
            frames = ()
        stack = tuple((frame.file, frame.line) for frame in frames)
        phase: Phase | None = "backward" if "transpose(" in name else None
        return Origin(stack, ".".join(_scopes(name)) or None, phase, name, _cause(name))

    def _is_ours(self, frame: Frame, jits: list[str]) -> bool:
        is_known = frame in self._own_frames or (frame.file, frame.function) in self._own_functions
        return is_known or frame.function in jits

    def _frames(self, number: int) -> tuple[Frame, ...]:
        index, found = self._index, []
        while 0 < number <= len(index.stack_frames):
            frame = index.stack_frames[number - 1]
            place = index.file_locations[frame.file_location_id - 1]
            if is_users_file(file := index.file_names[place.file_name_id - 1]):
                function = index.function_names[place.function_name_id - 1].rpartition(".")[2]
                found.append(Frame(file, place.line, function))
            number = frame.parent_frame_id if frame.parent_frame_id < number else 0
        return tuple(found)


def _scopes(name: str) -> Iterator[str]:
    """Yields `Net` and `head` for `jit(step)/transpose(jvp(Net))/head/dot_general`."""
    scopes = _TRANSFORMATION.sub("", _JIT.sub("", name)).split("/")[:-1]
    previous = None
    for scope in scopes:
        if not _NO_LAYER.fullmatch(scope) and scope != previous:
            yield (previous := scope).removeprefix("eqx.nn.")


def _cause(name: str) -> Cause | None:
    is_stacked = re.search(r"jvp\(.*/while(?:/body/.*dynamic_update_slice)?$", name)
    if is_stacked and "transpose(" not in name:
        return "scan residuals"
    # The gradient of a batched function is summed over the batch, unless that is batched again.
    return "vmap" if "vmap(" in name.partition("transpose(")[0] else None

"""This module reads an instruction's origin from its metadata: the user's line, and the layer."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from ..._heap.boundary import is_users_file
from ..._model.basics import grouped, lazy
from ..._model.breakdown import Cause, Origin, Phase, Stack

_FORESEEN = "jit(foreseen)/"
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

    def __init__(
        self, index: Any, name: str, metadata: Iterable[Any], *, reuses_lines: bool
    ) -> None:
        """With `reuses_lines`, an inner `jit` has the lines of its first caller in any program."""
        self._index, self._name, self._metadata = index, name, metadata
        self._reuses_lines, self._frames_by_number = reuses_lines, dict[int, tuple[Frame, ...]]()

    @lazy
    def _named(self) -> list[Any]:
        return [metadata for metadata in self._metadata if metadata.stack_frame_id]

    @lazy
    def _stacks_by_place(self) -> dict[tuple[str, int], tuple[Frame, ...]]:
        """Empty, unless the instructions' numbers do not belong to the program's table of stacks.

        JAX 0.7 renumbers them when it shards a program. An instruction's innermost place is still
        right, so it gets the frames that all the stacks which end there have in common.
        """
        places = {n: self._frame(n)[:2] for n in range(1, len(self._index.stack_frames) + 1)}
        claims = {(m.stack_frame_id, m.source_file, m.source_line) for m in self._named}
        if all(places.get(number) == (file, line) for number, file, line in claims if line):
            return {}
        stacks = grouped((place, self._frames(number)) for number, place in places.items())
        return {place: _in_common(each) for place, each in stacks.items()}

    def _stack(self, metadata: Any) -> tuple[Frame, ...]:
        if by_place := self._stacks_by_place:
            return by_place.get((metadata.source_file, metadata.source_line), ())
        return self._frames(metadata.stack_frame_id)

    @lazy
    def _own_stacks(self) -> set[tuple[Frame, ...]]:
        """Those of the instructions that are in no inner `jit`."""
        return {self._stack(m) for m in self._named if _name_in(m).count("jit(") == 1}

    @lazy
    def _own_frames(self) -> set[Frame]:
        """A function stands for all of its lines, which a cell's top level does not."""
        frames = {f for stack in self._own_stacks for f in stack if f[:2] not in self._callers}
        return frames | {f._replace(line=0) for f in frames if not f.function.startswith("<")}

    @lazy
    def _callers(self) -> set[tuple[str, int]]:
        """The lines that called the program when it was traced."""
        found = set[Frame]()
        for stack in self._own_stacks:
            names = [frame.function for frame in reversed(stack)]
            found.update(stack[::-1][: names.index(self._name)] if self._name in names else ())
            found.update(frame for frame in stack if frame.function == "<module>")
        return {(frame.file, frame.line) for frame in found}

    def is_inside(self, stack: Stack) -> bool:
        """Tells whether it has a line of the program's own. What JAX adds has only a caller's."""
        return bool(stack) and stack[0] not in self._callers

    @property
    def every_frame(self) -> set[Frame]:
        numbers = range(1, len(self._index.stack_frames) + 1)
        return {frame for number in numbers for frame in self._frames(number)[:1]}

    @property
    def innermost_frames(self) -> set[Frame]:
        return {frame for stack in self._own_stacks for frame in stack[:1]}

    def of(self, metadata: Any) -> Origin:
        return origin_of(_name_in(metadata), self.lines_of(metadata))

    def lines_of(self, metadata: Any) -> Stack:
        frames = self._stack(metadata)
        jits = _JIT.findall(_name_in(metadata)) if self._reuses_lines else []
        if len(jits) > 1 and not any(self._is_ours(frame, jits) for frame in frames):
            return ()
        return tuple((frame.file, frame.line) for frame in frames)

    def _is_ours(self, frame: Frame, jits: list[str]) -> bool:
        is_known = not self._own_frames.isdisjoint([frame, frame._replace(line=0)])
        return is_known or frame.function in jits

    def _frames(self, number: int) -> tuple[Frame, ...]:
        index, known = self._index, self._frames_by_number
        if number not in known and 0 < number <= len(index.stack_frames):
            known[number] = ()
            own = (frame,) if is_users_file((frame := self._frame(number)).file) else ()
            known[number] = own + self._frames(index.stack_frames[number - 1].parent_frame_id)
        return known.get(number, ())

    def _frame(self, number: int) -> Frame:
        index = self._index
        place = index.file_locations[index.stack_frames[number - 1].file_location_id - 1]
        function = index.function_names[place.function_name_id - 1].rpartition(".")[2]
        return Frame(index.file_names[place.file_name_id - 1], place.line, function)


def origin_of(name: str, stack: Stack) -> Origin:
    """Reads the layer, pass and cause from an operation's name, such as `jvp(Net)/head/add`."""
    phase: Phase | None = "backward" if "transpose(" in name else None
    return Origin(stack, ".".join(_scopes(name)) or None, phase, name, _cause(name))


def _in_common(stacks: list[tuple[Frame, ...]]) -> tuple[Frame, ...]:
    """Frames are compared by line alone, since a lambda shares its line with its caller."""
    depths = zip(*sorted(stacks, key=len), strict=False)
    return tuple(d[0] for d in takewhile(lambda frames: len({f[:2] for f in frames}) == 1, depths))


def _name_in(metadata: Any) -> str:
    """A fusion may have several names. What `fit` compiles is inside one more `jit`."""
    name: str = metadata.op_name.partition(";")[0]
    return name.removeprefix(_FORESEEN) if name.startswith(f"{_FORESEEN}jit(") else name


def _scopes(name: str) -> Iterator[str]:
    """Yields `Net` and `head` for `jit(step)/transpose(jvp(Net))/head/dot_general`."""
    scopes = _TRANSFORMATION.sub("", _JIT.sub("", name)).split("/")[:-1]
    previous = None
    for scope in scopes:
        if not _NO_LAYER.fullmatch(scope) and scope != previous:
            yield (previous := scope).removeprefix("eqx.nn.")


def _cause(name: str) -> Cause | None:
    is_stacked = re.search(r"jvp\(.*/while(?:/body/.*dynamic_update_slice)?$", name)
    # JAX's own private functions have loops too, such as the one that makes random bits.
    if is_stacked and not re.search(r"transpose\(|.\bp?jit\(_", name):
        return "scan residuals"
    # The gradient of a batched function is summed over the batch, unless that is batched again.
    return "vmap" if "vmap(" in name.partition("transpose(")[0] else None

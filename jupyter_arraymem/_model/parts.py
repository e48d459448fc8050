"""These records are the result of `tree`: bytes by part."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any, Literal, get_args

from . import codec
from .basics import grouped
from .block import HOST, Block
from .errors import InputError
from .text import quoted

Role = Literal["weights", "gradients", "optimizer", "activations", "other"]
Grouping = Literal["part", "role", "dtype", "device"]
GROUPINGS: tuple[Grouping, ...] = get_args(Grouping)
TRAITS = ("frozen", "trainable", "sharded", "replicated")
SUMS = (*TRAITS, "python", "shared", "unshown", "mapped")
"""The figures of a part, besides `nbytes`, that are those of its children together."""
NOTEBOOK = "<notebook>"
DEEPEST = 64
OWN = ".<own>"
"""Stands for an array's own bytes, beside those of its `.grad` or the like."""
UNSHOWN = ".<rest of larger arrays>"
"""Stands for the bytes that some views keep alive, and that none of them shows."""
PADDING = ".<padding of its objects>"
"""Stands for what the allocator adds to the objects in a table's columns."""
BORROWED = ".<weights in its graphs>"
SHARED_GRAPH = ".<shared graph>"
"""Stands for what several entries hold only through their autograd graphs."""


@codec.written_with(
    **dict.fromkeys(("type", *TRAITS, "shared", "unshown", "mapped", "count"), codec.only_if_set)
)
@dataclass(slots=True)
class Part(codec.Document):
    """A part is one step of a path, with all the bytes below it."""

    name: str
    """Its step."""
    nbytes: int
    children: "tuple[Part, ...]" = ()
    """Largest first, with their Python objects. They add up to `nbytes`, and to `python`."""
    type: str = ""
    """The dtype and shape, if it is one buffer or `count` like ones."""
    frozen: int = 0
    trainable: int = 0
    sharded: int = 0
    replicated: int = 0
    python: int = 0
    """The bytes of the plain objects below it."""
    shared: int = 0
    """What it shows besides, which counts under another part or is one object many times over."""
    unshown: int = 0
    """How much of its size is kept alive by views that do not show it."""
    mapped: int = 0
    """What it shows of mapped files, which is no part of its size."""
    count: int = 0
    """Of its buffers, if it is one kind of what a shared graph has saved."""

    @property
    def size(self) -> int:
        return self.nbytes + self.python


@dataclass(frozen=True)
class Tree:
    """This is the result of `tree`. Its document is its top part's, with its other fields added."""

    top: Part
    by: Grouping = "part"
    complete: bool = True
    notes: tuple[str, ...] = ()
    depth: int | None = None
    """The one that was asked for."""
    flags: str = ""
    """What a command about its parts needs, to reach a cluster."""

    name = property(attrgetter("top.name"))
    nbytes = property(attrgetter("top.nbytes"))
    python = property(attrgetter("top.python"))
    children = property(attrgetter("top.children"))

    def to_dict(self) -> dict[str, Any]:
        rest = {"by": self.by, "complete": self.complete, "notes": list(self.notes)}
        return self.top.to_dict() | rest


class Piece(Block):
    """A piece is the share of a block, or of some plain objects, that one part has."""

    __slots__ = ("block", "mapped", "python", "shared", "type", "unshown")

    def __init__(self, block: Block | None, nbytes: int = 0, kind: str = "") -> None:
        self.block, self.nbytes, self.type, self.whole = block, nbytes, kind, None
        self.python = self.shared = self.unshown = self.mapped = 0
        self.library, self.dtype = (block.library, block.dtype) if block else ("", "Python objects")
        self.device = block.device if block else HOST


def whole_block(block: Block) -> Block:
    """Returns the block itself, or the one that it is a piece of."""
    return (block.block or block) if isinstance(block, Piece) else block


def grouping(word: object) -> Grouping:
    for known in GROUPINGS:
        if known == word:
            return known
    raise InputError(f"{quoted(str(word))} is not one of {', '.join(GROUPINGS)}.")


def saved_by(operations: Iterable[str], block: Block) -> str:
    """Returns the step from a shared graph to the blocks that are like this one."""
    return f".<{', '.join(sorted(operations))} {block.dtype}{list(block.shape)}>"


def down_to(part: Part, depth: int) -> Part:
    children = (down_to(child, depth - 1) for child in part.children) if depth else ()
    return replace(part, children=tuple(children))


def by_size(parts: Iterable[Part]) -> tuple[Part, ...]:
    return tuple(sorted(parts, key=attrgetter("size", "mapped"), reverse=True))


def whole_of(name: str, parts: Sequence[Part]) -> Part:
    """The part that has these children. Namesakes among them become one."""
    by_name = grouped((part.name, part) for part in parts)
    return _sum(name, parts, by_size(map(merged, by_name.values())))


def merged(parts: Sequence[Part]) -> Part:
    """Parts of one name as one."""
    if len(parts) == 1:
        return parts[0]
    if not any(part.children for part in parts):
        kinds = {part.type for part in parts if part.nbytes}
        kind = kinds.pop() if len(kinds) == 1 else ""
        return replace(_sum(parts[0].name, parts, ()), type=kind)
    inner = [child for part in parts for child in part.children or [replace(part, name=OWN)]]
    return whole_of(parts[0].name, inner)


def _sum(name: str, parts: Sequence[Part], children: tuple[Part, ...]) -> Part:
    nbytes, *sums = (sum(map(attrgetter(field), parts)) for field in ("nbytes", *SUMS))
    return Part(name, nbytes, children, "", *sums)

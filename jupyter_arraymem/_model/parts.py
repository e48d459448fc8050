"""These records are the result of `tree`: bytes by part."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any, Literal, get_args

from . import codec
from .basics import grouped, size_of
from .block import Block
from .errors import InputError
from .text import quoted

Role = Literal["weights", "gradients", "optimizer", "activations", "other"]
Grouping = Literal["part", "role", "dtype", "device"]
GROUPINGS: tuple[Grouping, ...] = get_args(Grouping)
TRAITS = ("frozen", "trainable", "sharded", "replicated")
NOTEBOOK = "<notebook>"
DEEPEST = 64
OWN = ".<own>"
"""Stands for an array's own bytes, beside those of its `.grad` or the like."""
BORROWED = ".<weights in its graphs>"
SHARED_GRAPH = ".<shared graph>"
"""Stands for what several entries hold only through their autograd graphs."""


@codec.written_with(**dict.fromkeys(("type", *TRAITS, "count"), codec.only_if_set))
@dataclass(slots=True)
class Part(codec.Document):
    """A part is one step of a path, with all the bytes below it."""

    name: str
    """Its step."""
    nbytes: int
    children: "tuple[Part, ...]" = ()
    """Largest first. They add up to `nbytes`."""
    type: str = ""
    """The dtype and shape, if it is one buffer or `count` like ones."""
    frozen: int = 0
    trainable: int = 0
    sharded: int = 0
    replicated: int = 0
    count: int = 0
    """Of its buffers, if it is one kind of what a shared graph has saved."""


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
    children = property(attrgetter("top.children"))

    def to_dict(self) -> dict[str, Any]:
        rest = {"by": self.by, "complete": self.complete, "notes": list(self.notes)}
        return self.top.to_dict() | rest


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
    return tuple(sorted(parts, key=size_of, reverse=True))


def whole_of(name: str, parts: Sequence[Part]) -> Part:
    """The part that has these children. Namesakes among them become one."""
    by_name = grouped((part.name, part) for part in parts)
    return _sum(name, parts, by_size(map(merged, by_name.values())))


def merged(parts: Sequence[Part]) -> Part:
    """Parts of one name as one."""
    if len(parts) == 1:
        return parts[0]
    if not any(part.children for part in parts):
        return _sum(parts[0].name, parts, ())
    inner = [child for part in parts for child in part.children or [replace(part, name=OWN)]]
    return whole_of(parts[0].name, inner)


def _sum(name: str, parts: Sequence[Part], children: tuple[Part, ...]) -> Part:
    nbytes, *traits = (sum(map(attrgetter(field), parts)) for field in ("nbytes", *TRAITS))
    return Part(name, nbytes, children, "", *traits)

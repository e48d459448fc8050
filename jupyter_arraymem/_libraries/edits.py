"""The changes that a library knows how to make, from which remedies are put together."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

Kind = Literal[
    "host copy",
    "copy",
    "detach",
    "caches",
    "gradients",
    "holder",
    "part",
    "entry",
    "contents",
    "state",
]
KINDS: tuple[Kind, ...] = get_args(Kind)
"""The least loss comes first."""
IT = "<it>"
"""In what a call loses, it stands for the object's name."""
Cut = tuple[object, object]
"""An object, and one that it no longer holds afterwards."""


class Lighter(NamedTuple):
    """How to have a value without the memory behind it."""

    kind: Kind
    loses: str
    suffix: str = ""
    """With it, an expression for the value gives the lighter one."""
    in_place: str = ""
    """With it, the expression is a statement that changes the value itself, and makes `cuts`."""
    cuts: Sequence[Cut] = ()
    copied: int | None = None
    """The bytes of the copy. None if the new value takes as much of its memory as the old one."""
    keeps: Sequence[object] = ()
    """What the new value shares with the old."""


class Call(NamedTuple):
    """A statement about an object."""

    kind: Kind
    loses: str
    suffix: str
    cuts: Sequence[Cut]
    module: str = ""
    """If it is set, `suffix` follows this module's name and not the object's."""


def view_copy(suffix: str, nbytes: int, keeps: Sequence[object] = ()) -> Lighter:
    return Lighter("copy", "its link to the larger array", suffix, copied=nbytes, keeps=keeps)

"""These are the changes that a library knows how to make, from which remedies are put together."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

from .windows import Window

LossKind = Literal[
    "host copy",
    "copy",
    "detach",
    "caches",
    "gradients",
    "holder",
    "state",
    "part",
    "entry",
    "contents",
]
LOSS_KINDS: tuple[LossKind, ...] = get_args(LossKind)
"""The least loss comes first."""
Cut = tuple[object, object]
"""An object, and one that it no longer holds afterwards."""
Steps = tuple[str, ...]
"""An expression for an object: its start, and each step."""
Code = tuple[str | Steps, ...]
"""Source text in pieces. Its expressions stay apart, so that like statements can share a loop."""


class Rewrite(NamedTuple):
    """A rewrite keeps a value without the memory behind it, in a new object or in place."""

    kind: LossKind
    loses: str
    suffix: str = ""
    """With it, an expression for the value gives the new object."""
    in_place: str = ""
    """With it, the expression is a statement that changes the value itself."""
    cuts: Sequence[Cut] = ()
    """What the value no longer holds, either way."""
    windows: Sequence[Window] = ()
    """The memory that is copied. With none, the new object takes as much as the old one."""
    keeps: Sequence[object] = ()
    """What the new object shares with the old."""
    carried: Sequence[tuple[str, str]] = ()
    """The step to each thing that is assigned from the old object, and a suffix for its value."""
    then: str = ""
    """With it, the new object's name is a statement that makes it like the old one."""
    obstacle: str = ""
    """If it is set, there is no such way, and this clause says why."""


class Call(NamedTuple):
    """A call is a statement that changes an object in place. In `loses`, `<it>` is its name."""

    kind: LossKind
    loses: str
    suffix: str
    cuts: Sequence[Cut]
    module: str = ""
    """If it is set, `suffix` follows this module's name and not the object's."""


class Slot(NamedTuple):
    """A key, index or attribute whose value code can change, with no other effect."""

    step: str
    child: object
    can_delete: bool = False
    """Whether `del` moves no other entry, and uncovers no default. If not, None takes its place."""
    can_set: bool = True
    setter: str = ""
    """The method that sets it, if assignment does not."""
    is_frozen: bool = False
    """Whether its holder has to be built anew for that."""
    is_the_librarys: bool = False
    """Whether it is a part of a library's object, which goes only if the user names it."""
    references: int = 1
    """How many the holder has to the child for this one slot."""
    also_loses: str = ""
    """What else changes if it is deleted."""


def view_copy(suffix: str, windows: Sequence[Window]) -> Rewrite:
    """Describes the copy of a small view, which lets the larger array go."""
    if any(window.repeats for window in windows):
        return no_copy("some of its items are one and the same memory")
    return Rewrite("copy", "its link to the larger array", suffix, windows=windows)


def array_copy(window: Window) -> Rewrite:
    """Describes the copy of a small view in NumPy's manner, with its axes in the same order."""
    return view_copy(".copy()" if window.is_row_major else ".copy(order='K')", [window])


def no_copy(obstacle: str) -> Rewrite:
    """Describes a small view that cannot be copied."""
    return Rewrite("copy", "", obstacle=obstacle)

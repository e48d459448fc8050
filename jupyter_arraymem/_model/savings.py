"""These records are the result of `savings`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from . import codec
from .codec import Document
from .outcomes import Note, Offer

KINDS = (
    *("history", "caches", "host copy", "copy", "duplicate", "dtype", "detach"),
    *("stale", "gradients", "holder", "state", "unused"),
)
"""The least loss comes first."""
UNUSED_FOR = 20
"""A variable is unused if none of so many last cells has named it."""


@codec.written_with(python=codec.only_if_set)
@dataclass(frozen=True)
class Saving(Document):
    """A saving is a cell for the user to run, with what it gives back and what it loses."""

    kind: str
    roots: tuple[str, ...]
    code: str
    frees: int
    """Of buffers and plain objects, less what it makes, and less what earlier savings free."""
    loses: str
    keeps_values: bool
    """Whether each variable's values are still to be had afterwards."""
    python: int = 0
    """How much of `frees` is plain objects."""


@dataclass(frozen=True)
class Savings(Document):
    """This is all that could be saved in a notebook."""

    savings: tuple[Saving, ...]
    notes: tuple[str, ...]
    complete: bool
    """False if the time ran out."""


class FoundSaving(NamedTuple):
    """This is a saving whose loss is still to be put into words."""

    kind: str
    roots: tuple[str, ...]
    offer: Offer
    keeps_values: bool


class FoundSavings(NamedTuple):
    """These are the savings and the notes on them, before they are put into words."""

    savings: Sequence[FoundSaving]
    notes: Sequence[Note]
    complete: bool

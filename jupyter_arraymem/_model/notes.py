"""A note is a remark on an answer, as data. `_views/notes.py` has the sentence for each kind."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from .collect import summed
from .records import HISTORY
from .sizes import HUGE, NOTABLE
from .snapshot import Snapshot

_T = TypeVar("_T")


class Note(NamedTuple):
    """One remark, with the facts that its sentence needs."""

    kind: str
    nbytes: int = 0
    names: Collection[str] = ()
    subject: str = ""
    cause: "Note | None" = None


class Offer(NamedTuple):
    """A remedy whose loss is still to be put into words."""

    code: str
    frees: int
    losses: Sequence[Note]
    costs: Sequence[Note] = ()


class Noted(NamedTuple, Generic[_T]):
    """A result, with the notes and the remedies that the views are to add to it."""

    result: _T
    notes: Sequence[Note]
    offers: Sequence[Offer] = ()


def said(text: str) -> Note:
    """Returns a note in a library's own words."""
    return Note("said", subject=text)


def much_spare(snapshot: Snapshot) -> int | None:
    """Returns what allocators keep spare, if that is more than a report may leave behind."""
    nbytes = snapshot.process.parts.get("spare", 0) if snapshot.process else 0
    return nbytes if nbytes >= HUGE else None


def in_stale_caches(snapshot: Snapshot) -> Iterator[Note]:
    """Yields what only `free --caches` gives back."""
    if nbytes := (snapshot.caches or 0) + (snapshot.caches_unsure or 0):
        yield Note("maybe cached" if snapshot.caches_unsure else "cached", nbytes)


def left_in_history(snapshot: Snapshot, going: Iterable[str] = ()) -> Iterator[Note]:
    """Yields what plain `free` leaves since it holds no buffer, with the roots to name."""
    gone, history = set(going), (root for root in snapshot.roots if root.holder in HISTORY)
    sizes = summed((r.name, r.python) for r in history if r.python and r.python >= NOTABLE)
    for group in snapshot.groups or ():
        if group.holder in HISTORY:  # Its bytes stand with its first root.
            sizes.update(dict.fromkeys(group.roots, 0) | {group.roots[0]: group.python})
    if roots := [root for root in sizes if root not in gone]:
        yield Note("objects in history", sum(map(sizes.__getitem__, roots)), roots)
    in_history = (u for u in snapshot.unmeasured or () if u.holder in HISTORY)
    if hidden := [u for u in in_history if u.root not in gone and u.root not in sizes]:
        kinds = Note("opaque", names=dict.fromkeys(u.kind for u in hidden))
        yield Note("opaque in history", names=dict.fromkeys(u.root for u in hidden), cause=kinds)

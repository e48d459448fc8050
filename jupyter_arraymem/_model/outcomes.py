"""These records are the results of the commands, and the notes on them."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from . import codec
from .basics import summed
from .block import HOST
from .breakdown import EagerCause, PeakPart
from .codec import Document
from .kernels import Death
from .parts import Part
from .peaks import Peak, Room, peak_fields
from .records import HISTORY, Buffer, Device, ExplainedProgram, Holder, MappedFile, Root, Worker
from .sizes import HUGE, NOTABLE
from .snapshot import Snapshot

_T = TypeVar("_T")
IT = "<it>"
"""In the words for a loss, it stands for every name under which the change shows."""


class Note(NamedTuple):
    """A note is one remark, with the facts that its sentence in `_views/notes.py` needs."""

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
    python: int = 0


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


@codec.written_with(python=codec.only_if_set)
@dataclass(frozen=True)
class Remedy(Document):
    """A remedy is a cell for the user to run. It gives memory back, and keeps more than `free`."""

    code: str
    frees: int
    loses: str
    python: int = 0
    """How much of `frees` is plain Python objects."""


@codec.written_with(workers=codec.only_if_set, mapped=codec.only_if_set)
@dataclass(frozen=True)
class Explanation(Document):
    """This tells who holds a target's buffers, where they were made, and how to free them."""

    target: str
    buffers: Sequence[Buffer]
    roots: tuple[Root, ...]
    made_at: Mapping[str, str]
    """The line that made a buffer, by id, where its library knows."""
    command: str | None
    notes: tuple[str, ...]
    complete: bool
    frees: int | None = None
    """All that the command gives back, be it the target's or not."""
    also_drops: tuple[str, ...] = ()
    """The roots besides the target that the command lets go."""
    python: int | None = None
    """The bytes of plain Python objects that the target reaches, be they its own or shared."""
    programs: tuple[ExplainedProgram, ...] = ()
    unmeasured: tuple[str, ...] = ()
    """The classes of the objects in it whose memory nothing shows."""
    remedies: tuple[Remedy, ...] = ()
    """The one that loses least comes first."""
    tree: Part | None = None
    """The target's parts, if it has too many buffers to go through."""
    deletes: tuple[str, ...] = ()
    """The variables that the command deletes, the target among them if it is one."""
    command_targets: tuple[str, ...] = ()
    workers: tuple[Worker, ...] = ()
    """The processes that the target owns."""
    mapped: tuple[MappedFile, ...] = ()
    """Largest first."""


@dataclass(frozen=True)
class Release(Document):
    """This is what `free` gave back, as measured afterwards, or in a dry run what it would."""

    nbytes: int
    freed: Sequence[Buffer]
    dropped: tuple[str, ...]
    """The roots that were let go."""
    stayed: tuple[Buffer, ...]
    """The targets' buffers that something else still holds."""
    notes: tuple[str, ...]
    dry_run: bool
    complete: bool
    python: int | None = None
    """The bytes of plain Python objects that go too."""
    resident_before: int | None = None
    resident_after: int | None = None
    spare: int | None = None
    """What allocators kept spare beforehand, where that was much."""


@dataclass(frozen=True)
class Kept(Document):
    """This is the variable that `keep` has made, and the bytes that it holds."""

    name: str
    path: str
    nbytes: int
    complete: bool


class CellTotal(NamedTuple):
    """This is what one cell has left in arrays, and its peaks."""

    cell: int
    nbytes: int
    measured: bool = True
    """False if `nbytes` is carried over from an earlier cell, in whole or in part."""
    peaks: tuple[Peak, ...] = ()
    is_a_question: bool = False
    """Whether it had only our magic in it, so that its peak is of our making."""

    @property
    def own_peaks(self) -> tuple[Peak, ...]:
        return () if self.is_a_question else self.peaks

    @property
    def resident(self) -> int | None:
        return next((peak.own_after for peak in self.peaks if peak.device == HOST), None)

    def to_dict(self) -> dict[str, Any]:
        figures = {"cell": self.cell, "nbytes": self.nbytes, "measured": self.measured}
        return figures | {"resident": self.resident} | peak_fields(self.peaks)


class Growth(NamedTuple):
    """This is a root that keeps growing, with its bytes now."""

    name: str
    nbytes: int


@codec.written_with(complete=codec.only_if_set, cells=lambda cells: [c.to_dict() for c in cells])
@dataclass(frozen=True)
class History(Document):
    """This has the bytes after each cell, and the roots that keep growing."""

    cells: tuple[CellTotal, ...] = ()
    growing: tuple[Growth, ...] = ()
    complete: bool = True
    died: Death | None = None
    """How the kernel before this one ended, if that was not in order."""


class LargestRoot(NamedTuple):
    """This is one of the roots that hold most of a device which has run out of memory."""

    name: str
    holder: Holder
    nbytes: int
    frees: int
    takes: int
    """What else goes with it, along with the `history`."""
    history: Collection[str]


class Failure(NamedTuple):
    """This is the request that a device has refused."""

    place: PeakPart
    library_call: str
    cause: EagerCause | None
    operands: Sequence[tuple[int, ...]]
    program: ExplainedProgram | None
    """Set if the request was a compiled function's."""
    exceeds: int | None
    """All the memory of the device, if more than that was needed."""
    call: str
    """The call to give to `fit`, if one is known."""
    varied: Sequence[str]


@dataclass(frozen=True)
class OutOfMemoryReport:
    """These are the facts about the one device that has run out of memory."""

    outline: Snapshot
    device: Device | None
    """None for the host."""
    candidates: int
    """How many devices the error may have meant. 0 if only their kind is known."""
    asked: int | None
    held: int
    useful: Mapping[Holder, int]
    """The bytes that would make room for the library that failed, if they were freed."""
    roots: Sequence[LargestRoot]
    room: Room | None
    notes: Sequence[Note]
    failure: Failure | None
    """None if the guard has stopped the cell."""


@codec.written_with(complete=codec.only_if_set, warnings=codec.never, has_ended=codec.never)
@dataclass(frozen=True)
class ScopeOutcome(Document):
    """This tells what became of the buffers and the names that a scope made."""

    freed: Sequence[Buffer]
    kept: Sequence[Buffer]
    escaped: Sequence[Buffer]
    needed: Mapping[str, str]
    """By name, what needs it."""
    threads: Sequence[str]
    earlier: Mapping[str, str]
    """By name, the dictionary that has its earlier value."""
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    has_ended: bool
    """False if no name was put back."""
    complete: bool = True

"""Words for the memory that is in no buffer: the process, Python objects, compiled programs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from .._model.account import WORTH_NAMING, Process, Program, Unmeasured
from .._model.errors import printable
from .._model.path import is_local
from .._model.records import HISTORY, Driver
from .._model.sizes import format_size
from .._model.snapshot import Snapshot
from .peaks import with_headroom
from .words import FREE_CACHES, free_command, names, short_path

_MUCH_SPARE = 128 * 2**20
_MUCH_OTHER = 256 * 2**20
_MANY_PROGRAMS = 20
_MOST_IN_A_COMMAND = 12
_MANY_SHAPES, _MUCH_SCRATCH = 4, 16 * 2**20
_LABELS = {
    "buffers": "arrays",
    "python": "Python objects",
    "process": "rest of this process",
    "others": "other processes",
    "untold": "rest of this process and others",
}
_MEANINGS = {
    "code": "loaded libraries and files",
    "spare": "freed, but kept by an allocator",
    "other": "mostly libraries' own memory",
}


@dataclass(frozen=True)
class Share:
    name: str
    label: str
    nbytes: int
    size: str


@dataclass(frozen=True)
class ProcessBar:
    size: str
    scale: int
    parts: list[Share]
    meanings: list[str]
    """A line for each part whose name does not explain it."""
    peak: str


def process_bar(process: Process) -> ProcessBar:
    size = _out_of(process.resident, process.limit)
    peak = with_headroom(process.peak, process.room)
    parts = _shares(process.parts)
    meanings = [f"{p.label}: {_MEANINGS[p.name]}" for p in parts if p.name in _MEANINGS]
    return ProcessBar(size, process.resident, parts, meanings, peak)


def driver_line(driver: Driver) -> str:
    return f"nvidia-smi: {_out_of(driver.used, driver.total)} = {listed(_shares(driver.parts))}"


def listed(parts: Iterable[Share]) -> str:
    return " · ".join(f"{part.size} {part.label}" for part in parts)


def python_objects(nbytes: int | None) -> str:
    """Empty where there are too few to speak of."""
    return f"{format_size(nbytes)} of Python objects" if nbytes and nbytes >= WORTH_NAMING else ""


def compiled(program: Program) -> str:
    shapes = f"{program.count:,} shape{'s' * (program.count != 1)}"
    scratch = f"{format_size(program.scratch or 0)} of scratch memory"
    needs = f"; a call needs up to {scratch}" if program.scratch else ""
    return f"{short_path(program.name, 40)} is compiled for {shapes}{needs}."


def cannot_be_measured(kinds: Sequence[str]) -> str:
    return f"an object that cannot be measured ({names(kinds, 3)})"


def notes(snapshot: Snapshot) -> Iterator[str]:
    """Each has something to act on, or is left out."""
    own = (program for program in snapshot.programs or () if program.in_notebook)
    large = [p for p in own if (p.scratch or 0) >= _MUCH_SCRATCH or p.count >= _MANY_SHAPES]
    yield from map(compiled, sorted(large, key=lambda p: -(p.scratch or 0))[:2])
    # What history without buffers shares is said along with the command for it.
    with_buffers = {r.name for r in snapshot.roots if r.holder in HISTORY and r.nbytes}
    large_groups = (g for g in snapshot.groups or () if g.python >= WORTH_NAMING)
    for group in [g for g in large_groups if g.holder == "user" or g.roots[0] in with_buffers][:2]:
        yield f"{names(group.roots, 4)} share {python_objects(group.python)}."
    process = snapshot.process
    other = process.parts.get("other", 0) if process else 0
    if process and other >= max(_MUCH_OTHER, process.resident // 4):
        causes = "; ".join(_causes(snapshot, process))
        yield f"{format_size(other)} is “other”. Likely causes: {causes}."


def groups(snapshot: Snapshot, *, is_live: bool) -> Iterator[str]:
    """Each row says that it frees little, and all of them would free much."""
    large = [g for g in snapshot.groups or () if g.frees >= _worth_a_line(snapshot)]
    for group in sorted(large, key=lambda group: -group.frees)[:2]:
        fact = (
            f"{names(group.roots, 6)} share {format_size(group.frees)}, and free it only together"
        )
        can_be_typed = is_live and len(group.roots) <= _MOST_IN_A_COMMAND
        can_be_typed &= not any(map(is_local, group.roots))
        yield f"{fact}: {printable(free_command(group.roots))}" if can_be_typed else f"{fact}."


def stale_caches(snapshot: Snapshot, *, is_live: bool) -> Iterator[str]:
    if nbytes := (snapshot.caches or 0) + (snapshot.caches_unsure or 0):
        size = "Up to " * bool(snapshot.caches_unsure) + format_size(nbytes)
        fact = f"{size} is cached for functions and samplers that are gone."
        yield f"{fact} To drop it: {FREE_CACHES}" if is_live else fact


def _worth_a_line(snapshot: Snapshot) -> int:
    return max(WORTH_NAMING, snapshot.totals["user"] // 20)


def much_spare(snapshot: Snapshot) -> int | None:
    """Less is what a report itself may leave behind."""
    nbytes = snapshot.process.parts.get("spare", 0) if snapshot.process else 0
    return nbytes if nbytes >= _MUCH_SPARE else None


def left_in_history(snapshot: Snapshot, going: Iterable[str] = ()) -> Iterator[tuple[str, str]]:
    """What plain `free` leaves, since it holds no buffer: a sentence, and the command for it."""
    gone = set(going)
    if sizes := [(root, n) for root, n in _python_in_history(snapshot) if root not in gone]:
        roots = list(dict.fromkeys(root for root, _ in sizes))
        held = python_objects(sum(size for _, size in sizes))
        yield f"{held} is held by {names(roots, 4)} alone.", free_command(roots)
        gone.update(roots)
    in_history = (u for u in snapshot.unmeasured or () if u.holder in HISTORY)
    if hidden := [u for u in in_history if u.root not in gone]:
        roots, kinds = _roots_and_kinds(hidden)
        holds = "holds" if len(roots) == 1 else "each hold"
        yield f"{names(roots, 4)} {holds} {cannot_be_measured(kinds)}.", free_command(roots)


def _python_in_history(snapshot: Snapshot) -> Iterator[tuple[str, int]]:
    """A group's bytes stand with its first root."""
    for root in snapshot.roots:
        if root.holder in HISTORY and (root.python or 0) >= WORTH_NAMING:
            yield root.name, root.python or 0
    for group in snapshot.groups or ():
        if group.holder in HISTORY:
            yield from ((name, group.python * (name == group.roots[0])) for name in group.roots)


def _roots_and_kinds(hidden: Sequence[Unmeasured]) -> tuple[list[str], list[str]]:
    return list(dict.fromkeys(u.root for u in hidden)), list(dict.fromkeys(u.kind for u in hidden))


def _causes(snapshot: Snapshot, process: Process) -> Iterator[str]:
    if unknown := [n for n in ("buffers", "python", "code", "spare") if n not in process.parts]:
        yield f"what was not measured here ({', '.join(_LABELS.get(n, n) for n in unknown)})"
    if snapshot.unmeasured:
        roots, kinds = _roots_and_kinds(snapshot.unmeasured)
        yield f"compiled objects in {names(roots, 3)} ({names(kinds, 3)})"
    programs = snapshot.programs or ()
    if (count := sum(p.count for p in programs)) >= _MANY_PROGRAMS:
        yield f"{count:,} compiled programs, with their traces"
    if any(not device.name.startswith("cpu") for device in snapshot.devices):
        yield "the accelerator's runtime"
    yield "what compiled libraries keep for themselves"


def _out_of(nbytes: int, limit: int | None) -> str:
    return format_size(nbytes) + (f" of {format_size(limit)}" if limit else "")


def _shares(parts: Mapping[str, int]) -> list[Share]:
    def label(name: str) -> str:
        _, is_pool, library = name.partition("pool:")
        return printable(f"{library} pool" if is_pool else _LABELS.get(name, name))[:40]

    least = sum(parts.values()) // 1000
    return [Share(name, label(name), n, format_size(n)) for name, n in parts.items() if n > least]

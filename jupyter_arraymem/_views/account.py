"""This module words the memory that is in no buffer: the process, objects and programs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from .._model.outcomes import Note
from .._model.path import is_local
from .._model.records import HISTORY, Driver, MappedFile, Process
from .._model.sizes import HUGE, NOTABLE, SIZEABLE
from .._model.snapshot import Snapshot
from .._model.text import format_size, free_command, name_list, printable
from . import workers
from .breakdown import compiled
from .notes import sentence
from .peaks import with_headroom

_MANY_PROGRAMS = 20
_MOST_IN_A_COMMAND = 12
_MANY_SHAPES = 4
_MOST_RELEASES = 4
_LABELS = {
    "buffers": "arrays",
    "python": "Python objects",
    "process": "rest of this process",
    "others": "other processes",
    "untold": "rest of this process and others",
}
_MEANINGS = {
    "mapped": "data files and shared memory",
    "code": "loaded libraries",
    "spare": "freed, but kept by an allocator",
    "other": "mostly libraries' own memory",
}


@dataclass(frozen=True)
class Share:
    """This is one named part of the process's or a driver's memory."""

    name: str
    label: str
    nbytes: int
    size: str


@dataclass(frozen=True)
class ProcessBar:
    """This is the bar of the process's resident memory."""

    size: str
    scale: int
    parts: list[Share]
    meanings: list[str]
    """A line for each part whose name does not explain it."""
    peak: str
    workers: str = ""

    @property
    def below(self) -> list[str]:
        return list(filter(None, [" · ".join(self.meanings), self.workers, self.peak]))


def process_bar(process: Process) -> ProcessBar:
    size = _out_of(process.resident, process.limit)
    peak = with_headroom(process.peak, process.room)
    parts = _shares(process.parts)
    meanings = [f"{p.label}: {_MEANINGS[p.name]}" for p in parts if p.name in _MEANINGS]
    return ProcessBar(
        size, process.resident, parts, meanings, peak, workers.line(process.workers or ())
    )


def driver_line(driver: Driver) -> str:
    return f"nvidia-smi: {_out_of(driver.used, driver.total)} = {listed(_shares(driver.parts))}"


def listed(parts: Iterable[Share]) -> str:
    return " · ".join(f"{part.size} {part.label}" for part in parts)


def python_objects(nbytes: int | None) -> str:
    """Words the bytes of Python objects. Empty where there are too few to speak of."""
    return f"{format_size(nbytes)} of Python objects" if nbytes and nbytes >= NOTABLE else ""


def mapped(nbytes: int) -> str:
    """Words the bytes of mapped files. Empty where there are too few to speak of."""
    return f"{format_size(nbytes)} mapped from disk" if nbytes >= NOTABLE else ""


def about_files(files: Sequence[MappedFile]) -> Iterator[str]:
    if (nbytes := sum(file.nbytes for file in files)) >= NOTABLE:
        names = name_list((PurePath(file.path).name for file in files), 3)
        yield (
            f"{format_size(nbytes)} is mapped from {names}. The system takes those pages back "
            "when it needs room."
        )


def cannot_be_measured(kinds: Sequence[str]) -> str:
    return sentence(Note("opaque", names=kinds))


def notes(snapshot: Snapshot) -> Iterator[str]:
    """Yields remarks on memory that is in no buffer, where there is something to act on."""
    own = (program for program in snapshot.programs or () if program.in_notebook)
    large = [p for p in own if (p.scratch or 0) >= SIZEABLE or p.count >= _MANY_SHAPES]
    yield from map(compiled, sorted(large, key=lambda p: -(p.scratch or 0))[:2])
    # What history without buffers shares is said along with the command for it.
    with_buffers = {r.name for r in snapshot.roots if r.holder in HISTORY and r.nbytes}
    large_groups = (g for g in snapshot.groups or () if g.python >= NOTABLE)
    for group in [g for g in large_groups if g.holder == "user" or g.roots[0] in with_buffers][:2]:
        yield f"{name_list(group.roots, 4)} share {python_objects(group.python)}."
    process = snapshot.process
    other = process.parts.get("other", 0) if process else 0
    if process and other >= max(2 * HUGE, process.resident // 4):
        causes = "; ".join(_causes(snapshot, process))
        yield f"{format_size(other)} is “other”. Likely causes: {causes}."
        for each in [each for each in snapshot.unmeasured or () if each.release][:_MOST_RELEASES]:
            owner = "" if each.holder == "library" else f" in {name_list([each.root])}"
            lead_in = f"To let go of {each.kind}{owner}, and of what it has only in memory"
            yield printable(f"{lead_in}: {each.release}")


def groups(snapshot: Snapshot, *, is_live: bool) -> Iterator[str]:
    """Yields a tip for roots whose rows each free little, and which together would free much."""
    worth_a_line = max(NOTABLE, snapshot.totals["user"] // 20)
    large = [group for group in snapshot.groups or () if group.frees >= worth_a_line]
    for group in sorted(large, key=lambda group: -group.frees)[:2]:
        size = format_size(group.frees)
        fact = f"{name_list(group.roots, 6)} share {size}, and free it only together"
        can_be_typed = is_live and len(group.roots) <= _MOST_IN_A_COMMAND
        can_be_typed &= not any(map(is_local, group.roots))
        yield f"{fact}: {printable(free_command(group.roots))}" if can_be_typed else f"{fact}."


def _causes(snapshot: Snapshot, process: Process) -> Iterator[str]:
    if unknown := [n for n in ("buffers", "python", "code", "spare") if n not in process.parts]:
        yield f"what was not measured here ({', '.join(_LABELS.get(n, n) for n in unknown)})"
    if snapshot.unmeasured:
        roots = dict.fromkeys(each.root for each in snapshot.unmeasured)
        kinds = dict.fromkeys(each.kind for each in snapshot.unmeasured)
        yield f"compiled objects in {name_list(roots, 3)} ({name_list(kinds, 3)})"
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

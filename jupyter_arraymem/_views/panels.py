"""These are the browser's panels for a `why` and a `free`, with all their words."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from .._model import codec
from .._model.breakdown import Breakdown
from .._model.outcomes import Explanation, Release
from .._model.records import ExplainedProgram
from .._model.snapshot import bytes_of
from .._model.text import format_size, name_list, printable, short_path
from . import account, answers, breakdown, why, words, workers
from .layout import Query
from .page import PATH_WIDTH


@codec.written_with(lead_in="leadIn")
@dataclass(frozen=True)
class RemedyPanel:
    """This is one remedy, with the words that stand before its code."""

    lead_in: str
    code: str


@codec.written_with(lead_in="leadIn")
@dataclass(frozen=True)
class Reason:
    """This is a `why`. It has the paths of a single buffer, and of several only who holds them."""

    paths: list[str]
    made: str | None
    notes: list[str]
    remedies: list[RemedyPanel]
    lead_in: str
    command: str | None


@codec.written_with(gives_back="givesBack", dropped_text="droppedText", offer=codec.only_if_set)
@dataclass(frozen=True)
class Outcome:
    """This is what a Free button would do, or has done."""

    done: bool
    nbytes: int
    size: str
    gives_back: bool
    """False if there is nothing to confirm."""
    result: str
    dropped: list[str]
    dropped_text: str
    notes: list[str]
    offer: str = ""
    """It stands for what would go, and comes back with the confirmation."""


@dataclass(frozen=True)
class ActiveFlag:
    """This is a flag that hides rows."""

    field: Literal["top", "minSize"]
    label: str


@dataclass(frozen=True)
class PeakPanel:
    """This is the picture of a compiled function's peak."""

    title: str
    size: str
    about: str
    rows: list[breakdown.PeakRow]
    advice: list[str]


def peak(program: ExplainedProgram) -> PeakPanel:
    title, size = f"Peak of {short_path(program.name, 40)}", format_size(program.needs or 0)
    parts = program.peak or Breakdown("", 0, ())
    about, advice = breakdown.of_a_call(program), list(breakdown.advice(parts))
    return PeakPanel(title, size, about, breakdown.rows(parts), advice)


def reason(explanation: Explanation) -> Reason:
    notes = list(map(breakdown.about_a_program, explanation.programs[:3]))
    if explanation.unmeasured:
        notes.append(f"It holds {account.cannot_be_measured(explanation.unmeasured)}.")
    if explanation.workers:
        notes.append(f"It has {workers.in_short(explanation.workers)}.")
    notes += [*account.about_files(explanation.mapped), *map(printable, explanation.notes)]
    notes += words.caveat(explanation.complete, explanation.notes)
    paths, made = [], None
    if len(explanation.buffers) == 1:
        [only] = explanation.buffers
        paths = [short_path(why.without_graphs(path), PATH_WIDTH) for path in only.paths]
        made = why.made_at(explanation, only)
    else:
        notes[:0] = why.other_holders(explanation)
    remedies = [RemedyPanel(why.trade(remedy), remedy.code) for remedy in explanation.remedies]
    lead_in, command = why.next_step(explanation) or (why.lead_in(explanation), None)
    return Reason(paths, made, notes, remedies, lead_in, command)


def outcome(release: Release) -> Outcome:
    size = answers.and_python(release, words.amount(release.nbytes, release.complete))
    only_spare = release.spare if not (release.nbytes or release.dropped) else None
    process, caveat = answers.process_change(release), words.caveat(release.complete, release.notes)
    return Outcome(
        done=not release.dry_run,
        nbytes=release.nbytes,
        size=f"{format_size(only_spare)} of spare memory" if only_spare else size,
        gives_back=bool(release.nbytes or release.dropped or release.spare),
        result=process if only_spare and process else f"Freed {size}. {process}".strip(),
        dropped=list(release.dropped),
        dropped_text=name_list(release.dropped, 12),
        notes=[*_surprises(release), *map(printable, release.notes), *caveat],
    )


def limits(query: Query) -> Iterator[ActiveFlag]:
    """Yields a label for each flag that hides rows, and has no control of its own."""
    if query.top:
        yield ActiveFlag("top", f"Largest {query.top:,} only")
    if query.filter.min_size:
        yield ActiveFlag("minSize", f"Buffers of {format_size(query.filter.min_size)} or more")


def _surprises(release: Release) -> Iterator[str]:
    """Why it gives back more or less than the row holds."""
    if release.dropped and (garbage := [b for b in release.freed if b.holder == "garbage"]):
        yield f"{format_size(bytes_of(garbage))} of it is garbage, which goes in any case."
    holders = dict.fromkeys(root for buffer in release.stayed for root in buffer.roots)
    if others := [root for root in holders if root not in release.dropped]:
        size = format_size(bytes_of(release.stayed))
        yield f"{size} stays, since it is also held by {name_list(others)}."

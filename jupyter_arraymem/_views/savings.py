"""This module puts the result of `savings` into words, for the text and for the browser."""

from collections.abc import Sequence
from dataclasses import dataclass

from .._model.savings import FoundSaving, FoundSavings, Saving, Savings
from .._model.text import format_size, printable
from .notes import remedy, sentence
from .panels import RemedyPanel
from .why import trade
from .words import counted

READS_VALUES = (
    "This has read your arrays' values. It has changed nothing, and run none of this code."
)
_TITLES = {
    "history": "Old outputs and errors",
    "caches": "Stale caches",
    "host copy": "Host copies",
    "copy": "Small views",
    "duplicate": "Duplicates",
    "dtype": "Smaller dtypes",
    "detach": "Autograd graphs",
    "stale": "Stale state and replicas",
    "gradients": "Gradients",
    "holder": "Caches",
    "state": "State",
    "unused": "Unused variables",
}


@dataclass(frozen=True)
class SavingsGroup:
    """These are the savings of one kind."""

    title: str
    size: str
    savings: list[RemedyPanel]


@dataclass(frozen=True)
class SavingsPanel:
    """This is a whole `savings`, as every view shows it."""

    summary: str
    groups: list[SavingsGroup]
    notes: list[str]


def worded(found: FoundSavings, warnings: Sequence[str]) -> Savings:
    notes = (*warnings, *map(sentence, found.notes))
    return Savings(tuple(map(_saving, found.savings)), notes, found.complete)


def panel(result: Savings) -> SavingsPanel:
    kinds = dict.fromkeys(saving.kind for saving in result.savings)
    groups = [_group([each for each in result.savings if each.kind == kind]) for kind in kinds]
    return SavingsPanel(_summary(result), groups, [*map(printable, result.notes), READS_VALUES])


def text(result: Savings) -> str:
    shown = panel(result)
    lines = [shown.summary]
    for group in shown.groups:
        lines += ["", f"{group.title}: {group.size}"]
        for saving in group.savings:
            lines.append(f"  {saving.lead_in}:")
            lines += (f"      {printable(line)}" for line in saving.code.split("\n"))
    return "\n".join([*lines, "", *shown.notes])


def progress(nbytes: int) -> str:
    return f"Reading values: {format_size(nbytes)} so far"


def _saving(found: FoundSaving) -> Saving:
    own = remedy(found.offer)
    return Saving(
        found.kind, found.roots, own.code, own.frees, own.loses, found.keeps_values, own.python
    )


def _group(savings: list[Saving]) -> SavingsGroup:
    rows = [RemedyPanel(trade(each), each.code) for each in savings]
    return SavingsGroup(_TITLES[savings[0].kind], format_size(sum(s.frees for s in savings)), rows)


def _summary(result: Savings) -> str:
    if not result.savings:
        return "No saving of 1 MiB or more was found" + ("." if result.complete else " so far.")
    total = format_size(sum(each.frees for each in result.savings))
    lossless = sum(each.frees for each in result.savings if each.keeps_values)
    head = f"{counted(len(result.savings), 'saving')} would free {total}"
    if all(each.keeps_values for each in result.savings):
        return f"{head}, and lose no variable's values."
    return (
        f"{head}, {format_size(lossless)} of it with no variable's values lost."
        if lossless
        else f"{head}."
    )

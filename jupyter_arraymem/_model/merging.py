"""Joins the JSON answers of a cluster's engines. Ids, roots and devices get a prefix like `e0:`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from . import schema
from .outcomes import Explanation, Release
from .records import Buffer, Root
from .snapshot import Snapshot, largest_first, sum_totals

Answers = Mapping[int, Mapping[str, Any]]


def snapshots(answers: Answers, problems: Sequence[str]) -> Snapshot:
    parts = {tag: Snapshot(**schema.read_fields(doc, tag)) for tag, doc in _results(answers)}
    return Snapshot(
        _buffers(answers, "buffers"),
        _roots(answers),
        tuple(replace(d, name=tag + d.name) for tag, part in parts.items() for d in part.devices),
        sum_totals(part.totals for part in parts.values()),
        _complete(answers, problems),
        (*problems, *_texts(answers, "warnings", " ")),
    )


def explanations(target: str, answers: Answers, problems: Sequence[str], flag: str) -> Explanation:
    free = "%live_arrays free "
    names = [
        tag + name
        for tag, doc in _results(answers)
        for name in (doc["command"] or "").removeprefix(free).split()
    ]
    return Explanation(
        target,
        _buffers(answers, "buffers"),
        _roots(answers),
        {tag + k: line for tag, doc in _results(answers) for k, line in doc["made_at"].items()},
        f"{free}{' '.join(names)} {flag}" if names else None,
        (*problems, *_texts(answers, "notes", " ")),
        _complete(answers, problems),
    )


def releases(answers: Answers, problems: Sequence[str], *, dry_run: bool) -> Release:
    return Release(
        sum(doc["nbytes"] for _, doc in _results(answers)),
        _buffers(answers, "freed"),
        _texts(answers, "dropped", ""),
        _buffers(answers, "stayed"),
        (*problems, *_texts(answers, "notes", " ")),
        dry_run,
        _complete(answers, problems),
    )


def _results(answers: Answers) -> Iterator[tuple[str, Any]]:
    return ((f"e{e}:", a["result"]) for e, a in sorted(answers.items()) if a["result"] is not None)


def _complete(answers: Answers, problems: Sequence[str]) -> bool:
    return not problems and all(doc["complete"] for _, doc in _results(answers))


def _texts(answers: Answers, field: str, gap: str) -> tuple[str, ...]:
    return tuple(tag + gap + text for tag, doc in _results(answers) for text in doc[field])


def _buffers(answers: Answers, field: str) -> tuple[Buffer, ...]:
    return largest_first(
        _tagged(tag, schema.read_buffer(row, field))
        for tag, doc in _results(answers)
        for row in doc[field]
    )


def _tagged(tag: str, buffer: Buffer) -> Buffer:
    """Paths stay as they are: they evaluate on the engine."""
    return buffer._replace(
        id=tag + buffer.id,
        devices={tag + device: nbytes for device, nbytes in buffer.devices.items()},
        roots=tuple(tag + root for root in buffer.roots),
    )


def _roots(answers: Answers) -> tuple[Root, ...]:
    found = (
        replace(root, name=tag + root.name)
        for tag, doc in _results(answers)
        for root in (schema.read_root(row, "roots") for row in doc["roots"])
    )
    return tuple(sorted(found, key=lambda root: -root.nbytes))

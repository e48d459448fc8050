"""Joins the JSON answers of a cluster's engines. Ids, roots and devices get a prefix like `e0:`."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar, cast

from . import codec
from .account import Process
from .outcomes import Explanation, Release
from .parts import NOTEBOOK, Grouping, Part, Tree, down_to, whole_of
from .records import Buffer, Root
from .snapshot import Snapshot, largest_first, read_snapshot, sum_totals

Answers = Mapping[int, Mapping[str, Any]]

_T = TypeVar("_T")


def snapshots(answers: Answers, problems: Sequence[str]) -> Snapshot:
    parts = _read(answers, partial(read_snapshot, source="an engine's answer"))
    return Snapshot(
        _buffers((tag, part.buffers) for tag, part in parts),
        _roots((tag, part.roots) for tag, part in parts),
        tuple(replace(d, name=tag + d.name) for tag, part in parts for d in part.devices),
        sum_totals(part.totals for _, part in parts),
        not problems and all(part.complete for _, part in parts),
        (*problems, *(f"{tag} {text}" for tag, part in parts for text in part.warnings)),
        _process([part.process for _, part in parts]),
        tuple(replace(p, name=tag + p.name) for tag, part in parts for p in part.programs or ()),
        tuple(
            replace(group, roots=tuple(tag + name for name in group.roots))
            for tag, part in parts
            for group in part.groups or ()
        ),
        tuple(replace(u, root=tag + u.root) for tag, part in parts for u in part.unmeasured or ()),
        sum(part.caches or 0 for _, part in parts) or None,
        sum(part.caches_unsure or 0 for _, part in parts) or None,
    )


def explanations(target: str, answers: Answers, problems: Sequence[str], flag: str) -> Explanation:
    parts, free = _read(answers, partial(codec.decode, cls=Explanation)), "%live_arrays free "
    names = [t + name for t, p in parts for name in (p.command or "").removeprefix(free).split()]
    tops = [replace(p.tree, name=tag + p.tree.name) for tag, p in parts if p.tree]
    return Explanation(
        target,
        _buffers((tag, part.buffers) for tag, part in parts),
        _roots((tag, part.roots) for tag, part in parts),
        {tag + key: line for tag, part in parts for key, line in part.made_at.items()},
        f"{free}{' '.join(names)} {flag}" if names else None,
        (*problems, *(f"{tag} {text}" for tag, part in parts for text in part.notes)),
        not problems and all(part.complete for _, part in parts),
        sum(part.frees or 0 for _, part in parts) if names else None,
        tuple(tag + name for tag, part in parts for name in part.also_drops),
        _sum([part.python for _, part in parts]),
        tuple(replace(p, name=tag + p.name) for tag, part in parts for p in part.programs),
        tuple(dict.fromkeys(kind for _, part in parts for kind in part.unmeasured)),
        tuple(
            replace(remedy, code=f"%%px --targets {tag[1:-1]}\n{remedy.code}")
            for tag, part in parts
            for remedy in part.remedies
            if "%live_arrays" not in remedy.code  # An engine need not have the magic.
        ),
        whole_of(target, tops) if len(tops) == len(parts) > 0 else None,
        tuple(tag + name for tag, part in parts for name in part.deletes),
    )


def trees(
    target: str | None,
    by: Grouping,
    depth: int | None,
    answers: Answers,
    problems: Sequence[str],
    flag: str,
) -> Tree:
    """By part, each engine's roots are children. Otherwise they are below each role or the like."""
    documents = _read(answers, lambda document: cast(dict[str, Any], document))
    children: list[Part] = []
    for tag, document in documents:
        top = codec.decode(document, Part)
        if by == "part":
            children += _tagged(tag, top, is_notebook=target is None)
            continue
        for group in top.children:
            inner = _tagged(tag, replace(group, name=top.name), is_notebook=target is None)
            name = tag + group.name if by == "device" else group.name
            children.append(whole_of(name, inner) if inner else replace(group, name=name))
    top = whole_of(target or NOTEBOOK, children)
    notes = (*problems, *(f"{tag} {text}" for tag, d in documents for text in d["notes"]))
    complete = not problems and all(document["complete"] for _, document in documents)
    return Tree(top if depth is None else down_to(top, depth), by, complete, notes, depth, flag)


def _tagged(tag: str, top: Part, *, is_notebook: bool) -> list[Part]:
    roots = top.children if is_notebook else [top]
    return [replace(root, name=tag + root.name) for root in roots if root.nbytes]


def releases(answers: Answers, problems: Sequence[str], *, dry_run: bool) -> Release:
    parts = _read(answers, partial(codec.decode, cls=Release))
    return Release(
        sum(part.nbytes for _, part in parts),
        _buffers((tag, part.freed) for tag, part in parts),
        tuple(tag + name for tag, part in parts for name in part.dropped),
        _buffers((tag, part.stayed) for tag, part in parts),
        (*problems, *(f"{tag} {text}" for tag, part in parts for text in part.notes)),
        dry_run,
        not problems and all(part.complete for _, part in parts),
        _sum([part.python for _, part in parts]),
        _sum([part.resident_before for _, part in parts]),
        _sum([part.resident_after for _, part in parts]),
        sum(part.spare or 0 for _, part in parts) or None,
    )


def _sum(figures: list[int | None]) -> int | None:
    return None if None in figures or not figures else sum(filter(None, figures))


def _process(processes: list[Process | None]) -> Process | None:
    """All engines together. They need not share a machine, so there is no limit."""
    if None in processes or not processes:
        return None
    parts = Counter[str]()
    for process in filter(None, processes):
        parts.update(process.parts)
    return Process(parts.total(), None, dict(parts))


def _read(answers: Answers, read: Callable[[object], _T]) -> list[tuple[str, _T]]:
    results = ((engine, answer["result"]) for engine, answer in sorted(answers.items()))
    return [(f"e{engine}:", read(result)) for engine, result in results if result is not None]


def _buffers(parts: Iterable[tuple[str, Iterable[Buffer]]]) -> tuple[Buffer, ...]:
    """Paths stay as they are: they evaluate on the engine."""
    return largest_first(
        buffer._replace(
            id=tag + buffer.id,
            devices={tag + device: nbytes for device, nbytes in buffer.devices.items()},
            roots=tuple(tag + root for root in buffer.roots),
        )
        for tag, buffers in parts
        for buffer in buffers
    )


def _roots(parts: Iterable[tuple[str, Iterable[Root]]]) -> tuple[Root, ...]:
    found = (replace(root, name=tag + root.name) for tag, roots in parts for root in roots)
    return tuple(sorted(found, key=lambda root: -root.nbytes))

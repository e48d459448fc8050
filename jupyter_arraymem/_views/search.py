"""This module narrows a snapshot to what the search box matches."""

from collections.abc import Callable
from itertools import islice

from .._model.records import Buffer
from .._model.selection import keep_buffers, with_python
from .._model.snapshot import Snapshot
from .layout import Paths, Wanted
from .words import type_of

_MOST_PATHS = 300_000


def search(
    snapshot: Snapshot, text: str, spell: Callable[[Wanted], Paths]
) -> tuple[Snapshot, bool]:
    """Keeps each buffer under the roots where it matches. True if some paths were left out."""
    if not (terms := _plain(text).split()):
        return snapshot, False
    holders = {root.name: root.holder for root in snapshot.roots}
    named = {name for name in holders if all(term in _plain(name) for term in terms)}
    matching: dict[str, set[str]] = {}
    missing: dict[str, list[str]] = {}
    for buffer in snapshot.buffers:
        facts = _facts(buffer)
        missing[buffer.id] = [term for term in terms if term not in facts]
    unsure = (
        (buffer, root)
        for buffer in snapshot.buffers
        if missing[buffer.id]
        for root in buffer.roots
        if holders.get(root) == buffer.holder and root not in named
    )
    for (key, root), path in spell(list(islice(unsure, _MOST_PATHS))).items():
        if all(map(_plain(path).__contains__, missing[key])):
            matching.setdefault(key, set()).add(root)
    kept = []
    for buffer in snapshot.buffers:
        if not missing[buffer.id]:
            kept.append(buffer)
        elif found := named.intersection(buffer.roots).union(matching.get(buffer.id, ())):
            own = tuple(r for r in buffer.roots if r in found and holders[r] == buffer.holder)
            kept.append(buffer._replace(roots=own) if own else buffer)
    narrowed = keep_buffers(snapshot, kept, named & with_python(snapshot.roots))
    return narrowed, next(unsure, None) is not None


def _facts(buffer: Buffer) -> str:
    """Returns what a search can match, with the shape also as it is typed without spaces."""
    kind = type_of(buffer)
    facts = [kind, kind.replace(" ", ""), buffer.id, buffer.library, *buffer.devices]
    return _plain(" ".join(facts))


def _plain(text: str) -> str:
    return text.casefold().replace('"', "'")

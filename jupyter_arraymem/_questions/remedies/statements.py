"""Writes one change to many places in few lines."""

from collections import Counter
from collections.abc import Collection, Container, Iterator, Mapping
from itertools import chain, count
from typing import NamedTuple

from .spots import Steps

_FEW = 2


class Edit(NamedTuple):
    way: Steps
    suffix: str
    is_in_place: bool
    prefix: str = ""


def statements(
    edits: Collection[Edit], whole_lists: Mapping[Steps, int], taken: Container[str]
) -> list[str]:
    """`whole_lists` has the lengths of lists. A loop's variable gets a name that is not `taken`."""
    name = next(n for n in chain("ijk", (f"i{n}" for n in count(2))) if n not in taken)
    shared = Counter(pattern for edit in edits for pattern, _ in _patterns(edit))
    loops: dict[tuple[Edit, int], list[str]] = {}
    for edit in edits:
        best = max(_patterns(edit), key=lambda each: shared[each[0]], default=None)
        pattern, key = best if best and shared[best[0]] > _FEW else ((edit, 0), "")
        loops.setdefault(pattern, []).append(key)
    return [_line(*pattern, keys, whole_lists, name) for pattern, keys in loops.items()]


def _patterns(edit: Edit) -> Iterator[tuple[tuple[Edit, int], str]]:
    """The edit with each subscript left open in turn, and the key that was there."""
    for at, step in enumerate(edit.way):
        if at and step.startswith("["):
            yield (edit._replace(way=(*edit.way[:at], "", *edit.way[at + 1 :])), at), step[1:-1]


def _line(edit: Edit, at: int, keys: list[str], whole_lists: Mapping[Steps, int], name: str) -> str:
    if not at:
        line = _statement("".join(edit.way), edit)
        return f"{line};" if edit.is_in_place and line.endswith(")") else line  # Or it is shown.
    before, after = "".join(edit.way[:at]), "".join(edit.way[at + 1 :])
    if not (after or edit.is_in_place) and whole_lists.get(edit.way[:at]) == len(keys):
        return f"{before}[:] = [item{edit.suffix} for item in {before}]"
    return f"for {name} in {_listed(keys)}: {_statement(f'{before}[{name}]{after}', edit)}"


def _statement(place: str, edit: Edit) -> str:
    return (edit.prefix if edit.is_in_place else f"{place} = ") + place + edit.suffix


def _listed(keys: list[str]) -> str:
    if all(map(str.isdecimal, keys)) and len(keys) > 1:
        numbers = sorted(map(int, keys))
        span = range(numbers[0], numbers[-1] + 1, numbers[1] - numbers[0])
        if numbers == list(span):
            return repr(span).replace("(0, ", "(") if span.step == 1 else repr(span)
    return f"[{', '.join(keys)}]"

"""This module gives parts as text. Like siblings fold into one line, and large parts open first."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import count

from .._model.basics import grouped
from .._model.parts import NOTEBOOK, OWN, PADDING, UNSHOWN, Part, Tree
from .._model.sizes import NOTABLE
from .._model.text import format_size, name_list, printable, short_path
from .words import amount, caveat, figure

_NUMBER = re.compile(r"-?[0-9]+\.[0-9]+(?:e-?[0-9]+)?(?=\])|[0-9]+")
_SAVED_TYPE = re.compile(r" \w+\[[0-9, ]*\](?=>$)")
"""This ends the step to what a shared graph has saved, and is shown beside it."""
_IN_WORDS = {
    OWN: "(its own values)",
    UNSHOWN: "(rest of larger arrays)",
    PADDING: "(Python's rounding up)",
}
_LEAST_RUN = 3
_SCREEN, _MOST_CHILDREN = 20, 6
_MOST_CHILDREN_IF_ASKED = 50
_SLIGHT = 0.01
_WORTH_A_WORD = 0.05
_BAR_WIDTH = 12
_ROW_WIDTH = 64


@dataclass
class _Line:
    """This is one line of a tree, which may stand for several like parts."""

    name: str
    part: Part
    """The first of those that it stands for."""
    times: int = 1
    nbytes: int = 0
    """Of all of them, also in the like siblings of what it is in."""
    below: "list[_Line]" = field(default_factory=list)
    left_out: "list[_Line]" = field(default_factory=list)


def tree(answer: Tree) -> str:
    top, complete, is_notebook = answer.top, answer.complete, answer.top.name == NOTEBOOK
    name = "The notebook" if is_notebook else short_path(top.name)
    notes = [*map(printable, answer.notes), *caveat(complete, answer.notes)]
    if complete and not (top.size or top.mapped):
        return "\n".join([f"{name} holds no buffer.", *notes])
    about = described(type_of(top), top, None)
    head = f"{name}: {amount(top.size, complete)}"
    head += "" if answer.by == "part" else f", by {answer.by}"
    room = None if answer.depth else _SCREEN
    body = lines(top, room, complete=complete, merges_at_the_top=answer.by == "part")
    if path := printable(_path_to_the_largest(answer)):
        notes.append(f"For ways to get it back: %live_arrays why {path} {answer.flags}".rstrip())
    return "\n".join([f"{head}   {about}" if about else head, *body, *trained(top), *notes])


def lines(
    top: Part, room: int | None, *, complete: bool, merges_at_the_top: bool = True
) -> list[str]:
    """Draws the parts of `top` in so many lines. With no limit on `room`, all is opened."""
    root = _Line("", top, nbytes=top.size)
    _open(root, room, merges_at_the_top=merges_at_the_top)
    rows = list(_rows(root, 1, top.size or top.mapped, complete))
    widths = [max((len(row[column]) for row in rows), default=0) for column in (0, 1)]
    return [
        f"{name:<{widths[0]}}  {size:>{widths[1]}}  {bar:<{_BAR_WIDTH}}  {about}".rstrip()
        for name, size, bar, about in rows
    ]


def in_one_line(top: Part, python: int) -> str:
    """The first fork of a root, with its largest parts. It has `python` bytes of objects alone."""
    path, part = through_only_children(top)
    if not part.children:
        return ""
    shown: list[str] = []
    for line in (folded := _fold(part.children, 1)):
        text = f"{label(line.name, 36)} {_size(line, complete=True)}"
        if shown and len(" · ".join([*shown, text])) > _ROW_WIDTH:
            break
        shown.append(text)
    if len(shown) < len(folded):
        shown.append("…")
    parts = (f"{short_path(path, 36)}: " if path else "") + " · ".join(shown)
    # Without this, a part could be larger than all that its row shows.
    shared = top.python - python
    return (
        f"shares {format_size(shared)} of Python objects; {parts}" if shared >= NOTABLE else parts
    )


def label(step: str, width: int = 70) -> str:
    """Returns a part's name as it is shown."""
    for part, words in _IN_WORDS.items():
        step = step.replace(part, words)
    return short_path(_SAVED_TYPE.sub("", step), width)


def name_of(part: Part, step: str) -> str:
    """Returns a part's step, or words for it if it is just a container's small objects."""
    return "(other Python objects)" if step == OWN and part.python and not part.nbytes else step


def trained(top: Part) -> list[str]:
    """Names the weights that train. Beside frozen ones, those few would never be opened."""
    if not (top.frozen and top.trainable):
        return []
    places, pending = Counter[str](), [top]
    for part in pending:
        if part.frozen:
            pending += (child for child in part.children if child.trainable)
        else:
            places[part.name] += part.trainable
    where = name_list((name for name, _ in places.most_common()), 4)
    frozen, trainable = format_size(top.frozen), format_size(top.trainable)
    return [f"{frozen} of weights are frozen, and {trainable} train: {where}."] if places else []


def _open(root: _Line, room: int | None, *, merges_at_the_top: bool) -> None:
    """Opens the largest parts. Of two as large, the one nearer the top opens first."""
    order, left = count(), room or 0
    waiting = [(0.0, next(order), 0, root)]
    while waiting:
        *_, depth, line = heappop(waiting)
        children = _children(line)
        most = _MOST_CHILDREN_IF_ASKED
        if room is not None:
            is_flat = not depth and not any(each.part.children for each in children)
            most = left if is_flat else min(_MOST_CHILDREN * (1 if depth else 2), left)
            if depth and (most < min(len(children), 3) or line.nbytes < _SLIGHT * root.nbytes):
                continue
        shown = len(children) if len(children) <= most else most - 1
        line.below, line.left_out = children[:shown], children[shown:]
        left -= min(len(children), most)
        for child in line.below:
            if depth or merges_at_the_top:
                _merge_only_children(child)
            if child.times == 1 or through_only_children(child.part)[1].children:
                heappush(waiting, (-child.nbytes / 2**depth, next(order), depth + 1, child))


def _children(line: _Line) -> list[_Line]:
    return _fold(line.part.children, line.nbytes // max(line.part.size, 1))


def _merge_only_children(line: _Line) -> None:
    """Joins a line with its only children, as far as a run: `.blocks[0…11]`."""
    while line.times == 1 and len(children := _children(line)) == 1:
        [only] = children
        line.name, line.part, line.times = line.name + only.name, only.part, only.times


def through_only_children(part: Part) -> tuple[str, Part]:
    path = ""
    while len(part.children) == 1:
        [part] = part.children
        path += part.name
    return path, part


def _fold(parts: Sequence[Part], times: int) -> list[_Line]:
    """Largest first. Siblings are alike if only numbers tell their names apart."""
    likeness = (
        (
            _NUMBER.sub("#", p.name),
            p.nbytes,
            format_size(p.size),
            p.mapped,
            p.frozen,
            p.type,
            len(p.children),
        )
        for p in parts
    )
    runs = grouped(zip(likeness, parts, strict=True))
    found = []
    for run in runs.values():
        if len(run) < _LEAST_RUN:
            found += [_Line(part.name, part, 1, part.size * times) for part in run]
        else:
            found.append(_Line(_name_of(run), run[0], len(run), run[0].size * len(run) * times))
    return sorted(found, key=lambda line: -line.nbytes)


def _name_of(run: list[Part]) -> str:
    """`[0…11]`, or `[0, 2, …, 10]` where some are missing."""
    numbers = {part.name: list(map(float, _NUMBER.findall(part.name))) for part in run}
    first, second, *_, last = sorted(numbers, key=numbers.__getitem__)
    spans = [match.span() for match in _NUMBER.finditer(first)]
    differ = [n for n in range(len(spans)) if numbers[first][n] != numbers[last][n]] or [0]
    begin, tail = spans[differ[0]][0], len(first) - spans[differ[-1]][1]
    a, b, z = (name[begin : len(name) - tail] for name in (first, second, last))
    is_whole = numbers[last][differ[0]] - numbers[first][differ[0]] == len(run) - 1
    gap = "…, " if len(run) > 3 else ""
    middle = f"{a}…{z}" if is_whole or len(differ) > 1 else f"{a}, {b}, {gap}{z}"
    return first[:begin] + middle + first[len(first) - tail :]


def _rows(line: _Line, depth: int, total: int, complete: bool) -> Iterator[tuple[str, ...]]:
    for child in line.below:
        path, inner = ("", child.part) if child.below else through_only_children(child.part)
        kind = f"{label(path, 40)} {type_of(inner)}".strip() if inner.type else ""
        name = "  " * depth + label(name_of(child.part, child.name))
        about = described(kind, child.part, line.part)
        yield name, _size(child, complete=complete), _bar(child.nbytes, total), about
        yield from _rows(child, depth + 1, total, complete)
    if rest := line.left_out:
        name = f"{'  ' * depth}… and {sum(each.times for each in rest):,} more"
        size = figure(sum(each.part.size * each.times for each in rest), complete)
        yield name, size, _bar(sum(each.nbytes for each in rest), total), ""


def _size(line: _Line, *, complete: bool) -> str:
    return (f"{line.times:,} × " if line.times > 1 else "") + figure(line.part.size, complete)


def _bar(nbytes: int, total: int) -> str:
    return "█" * round(_BAR_WIDTH * nbytes / max(total, 1))


def type_of(part: Part) -> str:
    return (f"{part.count:,} × " if part.count > 1 else "") + printable(part.type)


def described(kind: str, part: Part, parent: Part | None) -> str:
    """`kind`, and the traits that have not been said of the parent."""
    traits = _traits(part)
    is_said = parent is not None and traits == _traits(parent)
    return ", ".join(filter(None, [kind, "" if is_said else traits, *_besides(part, parent)]))


def _besides(part: Part, parent: Part | None) -> Iterator[str]:
    """Yields what a part's size is made of, or leaves out. Its children say that for themselves."""
    if part.children and parent is not None:
        return
    is_one_view = not part.children or part.children[0].name == UNSHOWN
    if 2 * part.unshown > part.size and is_one_view and part.name != UNSHOWN:
        yield f"a view of {format_size(part.size - part.unshown)}"
    if part.python > _WORTH_A_WORD * part.size and part.name not in (OWN, PADDING):
        share = f"{format_size(part.python)} of it " if part.nbytes else ""
        yield f"{share}in Python objects"
    if part.shared > _WORTH_A_WORD * part.size and not part.children:
        yield f"shares {format_size(part.shared)} more"
    if part.mapped:
        yield f"{format_size(part.mapped)} mapped from disk"


def _traits(part: Part) -> str:
    sizes = {"frozen": part.frozen, "sharded": part.sharded, "replicated": part.replicated}
    held = ((trait, nbytes) for trait, nbytes in sizes.items() if nbytes)
    return ", ".join(trait if n == part.nbytes else f"partly {trait}" for trait, n in held)


def _path_to_the_largest(answer: Tree) -> str:
    if answer.top.name != NOTEBOOK:
        return answer.top.name
    roots = answer.top.children
    if roots and answer.by != "part":
        roots = roots[0].children
    return roots[0].name if roots and not roots[0].name.startswith(".") else ""

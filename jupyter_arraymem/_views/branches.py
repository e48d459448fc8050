"""The browser gets the parts of a root that are open, and as many of the largest as are cheap."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count, islice

from .._model import codec
from .._model.parts import Grouping, Part, by_size, down_to, merged
from .._model.text import name_list, printable
from . import tree
from .layout import Paging, by_name, page_of
from .words import figure

PARTS_PER_PAGE = 16
_MOST_UNASKED = 400
_SLIGHT = 0.005
_MOST_FORKS, _MOST_COPIES = 200, 5
_LIKE_WEIGHTS = re.compile("param|weight|model", re.IGNORECASE)


@codec.written_with(**dict.fromkeys(("children", "paging", "rest"), codec.only_if_set))
@dataclass
class Branch:
    """This is one part, as the browser shows it."""

    key: str
    """Unique under its root."""
    path: str
    """Empty for a role, a dtype or a device."""
    name: str
    nbytes: int
    """Of its buffers and its plain objects."""
    size: str
    about: str
    count: int
    """Of its children."""
    children: "list[Branch] | None" = None
    """One page of them, if they were asked for or are large."""
    paging: Paging | None = None
    rest: str = ""
    """The size of the other pages."""


@dataclass(frozen=True)
class Branches:
    """This is a root's tree, as the browser shows it."""

    by: Grouping
    top: Branch
    notes: list[str]


def branches(
    top: Part, by: Grouping, opened: Mapping[str, int], *, sort: str, complete: bool
) -> Branches:
    """Lays out a root's tree. `opened` has the page to show of each open part, by its key."""

    def branch(part: Part, key: str, path: str, parent: Part | None) -> Branch:
        about = tree.described(tree.type_of(part), part, parent)
        name, size = tree.label(tree.name_of(part, part.name)), figure(part.size, complete)
        return Branch(key, path, name, part.size, size, about, len(part.children))

    order, left, root = count(), _MOST_UNASKED, printable(top.name)
    first = branch(top, "", root, None)
    waiting = [(0, next(order), True, first, top)]
    while waiting:
        *_, is_due, own, part = heappop(waiting)
        is_large = left > 0 and part.size >= _SLIGHT * top.size
        if not part.children or not (is_due or is_large or own.key in opened):
            continue
        page = opened.get(own.key, 0)
        shown, paging = page_of(_sorted(part.children, sort), page, PARTS_PER_PAGE)
        own.children, left = [], left - len(shown)
        for child in shown:
            step, is_group = printable(child.name), own is first and by != "part"
            path = "" if is_group else (own.path or root) + step
            own.children.append(branch(child, own.key + step, path, part))
            # The browser opens an only child along with its parent.
            heappush(waiting, (-child.size, next(order), own.count == 1, own.children[-1], child))
        if len(shown) < own.count:
            own.paging = paging
            own.rest = figure(part.size - sum(child.size for child in shown), complete)
    notes = [*_across_copies(top), *tree.trained(top)] if by == "part" and complete else []
    return Branches(by, first, notes)


def _sorted(parts: Sequence[Part], sort: str) -> Sequence[Part]:
    """Parts of one size go by name too, unless there are very many."""
    if sort != "name" and len(parts) > _MOST_FORKS:
        return parts
    named = sorted(parts, key=lambda part: by_name(part.name))
    return named if sort == "name" else by_size(named)


def _across_copies(top: Part) -> Iterator[str]:
    """Sums up each layer across parts, since an optimizer's state repeats the weights' layers."""
    alike: dict[frozenset[str], list[tuple[str, Part]]] = defaultdict(list)
    forks = [("", top)]
    for path, part in islice(forks, _MOST_FORKS):
        below, fork = tree.through_only_children(part)
        if 1 < len(fork.children) <= _MOST_FORKS:
            alike[frozenset(child.name for child in fork.children)].append((path, fork))
            forks += [(path + below + child.name, child) for child in fork.children]
    for copies in alike.values():
        paths = [path for path, _ in copies]
        is_most = 2 * sum(part.size for _, part in copies) > top.size
        is_nested = any(a != b and b.startswith(a) for a in paths for b in paths)
        is_a_model = any(map(_LIKE_WEIGHTS.search, paths))
        if 1 < len(copies) <= _MOST_COPIES and is_most and is_a_model and not is_nested:
            whole = merged([down_to(part, 1) for _, part in copies])
            yield f"{name_list(paths)} together: {tree.in_one_line(whole, whole.python)}"
            return

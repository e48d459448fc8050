"""This module writes one change to many places in few lines, and leaves no new name behind."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from itertools import chain, count, groupby, islice
from operator import attrgetter
from typing import NamedTuple

from ..._libraries.edits import Code, Steps

_FEW = 2
"""So many like statements read better without a loop."""
_MOST_LOOPS = 3


class FreshNames:
    """A remedy borrows these names. None is the user's, and its last line deletes them."""

    def __init__(self, taken: Container[str]) -> None:
        self._taken = taken
        self.borrowed: dict[str, None] = {}

    def index(self, number: int) -> str:
        return self._free(chain("ijk", (f"i{n}" for n in count(2))), number)

    def temporary(self, number: int) -> str:
        name = self._free(chain(["new"], (f"new{n}" for n in count(2))), number)
        self.borrowed[name] = None
        return name

    def builtin(self, name: str) -> str:
        return f"__import__('builtins').{name}" if name in self._taken else name

    def _free(self, names: Iterable[str], number: int) -> str:
        return next(islice((name for name in names if name not in self._taken), number, None))


class _Nest(NamedTuple):
    """This is a statement in its loops. Each is a variable and its keys, the outermost first."""

    loops: tuple[tuple[str, tuple[str, ...]], ...]
    body: Code


def text_of(code: Code) -> str:
    return "".join(map("".join, code))


def lines_for(
    statements: Iterable[Code], lengths: Mapping[Steps, int], names: FreshNames
) -> list[str]:
    """Folds statements that may run in any order. `lengths` are those of the lists among them."""
    nests = [_Nest((), code) for code in dict.fromkeys(statements)]
    for number in range(_MOST_LOOPS):
        nests = _folded(nests, names.index(number))
    lines: list[str] = []
    for loops, own in groupby(nests, attrgetter("loops")):
        bodies = []
        for nest in own:
            if comprehension := _for_a_whole_list(nest, lengths):
                lines.append(comprehension)
            else:
                bodies.append(text_of(nest.body))
        if bodies:
            names.borrowed.update(dict.fromkeys(name for name, _ in loops))
            lines += _in_loops([f"for {v} in {_listed(keys, names)}:" for v, keys in loops], bodies)
    return lines


def _in_loops(heads: list[str], bodies: list[str]) -> list[str]:
    if heads and len(bodies) == 1:
        heads, bodies = heads[:-1], [f"{heads[-1]} {bodies[0]}"]
    return ["    " * min(depth, len(heads)) + line for depth, line in enumerate([*heads, *bodies])]


def _folded(nests: list[_Nest], name: str) -> list[_Nest]:
    """Puts one more loop around those that differ in one subscript."""
    choices = [list(_patterns(nest, name)) for nest in nests] if len(nests) > _FEW else []
    shared = Counter(pattern for each in choices for pattern, _ in each)
    groups: dict[_Nest, list[tuple[str, _Nest]]] = defaultdict(list)
    for nest, each in zip(nests, choices, strict=False):
        pattern, key = max(each, key=lambda choice: shared[choice[0]], default=(nest, ""))
        groups[pattern].append((key, nest))
    found: list[_Nest] = []
    for pattern, members in groups.items():
        keys, singly = zip(*members, strict=True)
        loop = _Nest(((name, keys), *pattern.loops), pattern.body)
        found += [loop] if len(members) > _FEW else singly
    return found or nests


def _patterns(nest: _Nest, name: str) -> Iterator[tuple[_Nest, str]]:
    """Yields the statement with each subscript left open in turn, and the key that was there."""
    ways = [piece for piece in nest.body if isinstance(piece, tuple)]
    taken = {f"[{variable}]" for variable, _ in nest.loops}
    for at, step in dict.fromkeys(chain.from_iterable(map(enumerate, ways))):
        if at and step.startswith("[") and step not in taken:
            body = tuple(
                (*piece[:at], f"[{name}]", *piece[at + 1 :])
                if piece[at : at + 1] == (step,)
                else piece
                for piece in nest.body
            )
            yield _Nest(nest.loops, body), step[1:-1]


def _for_a_whole_list(nest: _Nest, lengths: Mapping[Steps, int]) -> str | None:
    """Returns a comprehension, if the loop gives each item of a list a value made from itself."""
    item, *rest = nest.body
    if len(nest.loops) != 1 or isinstance(item, str) or rest[0] != " = " or " = " in rest[1:]:
        return None
    [(name, keys)], ways = nest.loops, [piece for piece in rest if isinstance(piece, tuple)]
    is_whole = item[-1] == f"[{name}]" and lengths.get(item[:-1]) == len(keys)
    if not is_whole or "; " in rest or any(way[: len(item)] != item for way in ways):
        return None
    value = tuple(p if isinstance(p, str) else ("item", *p[len(item) :]) for p in rest[1:])
    if f"[{name}]" in chain.from_iterable(p for p in value if isinstance(p, tuple)):
        return None
    whole = "".join(item[:-1])
    return f"{whole}[:] = [{text_of(value)} for item in {whole}]"


def _listed(keys: tuple[str, ...], names: FreshNames) -> str:
    """Returns an expression for the keys, with a range for each long run of indices."""
    if not all(map(str.isdecimal, keys)):
        return f"[{', '.join(keys)}]"
    numbers = sorted(map(int, keys))
    span = range(numbers[0], numbers[-1] + 1, numbers[1] - numbers[0])
    if numbers == list(span):
        return _range(span, names)
    items: list[str] = []
    for _, pairs in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        run = [number for _, number in pairs]
        if len(run) > _FEW:
            items.append(f"*{_range(range(run[0], run[-1] + 1), names)}")
        else:
            items += map(str, run)
    return f"[{', '.join(items)}]"


def _range(span: range, names: FreshNames) -> str:
    call = repr(span).replace("(0, ", "(") if span.step == 1 else repr(span)
    return names.builtin("range") + call.removeprefix("range")

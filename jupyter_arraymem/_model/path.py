"""A path is data: it is built step by step, shown as text, and read from text that is never run."""

import ast
import keyword
import math
import re
import unicodedata
import warnings
from collections.abc import Container, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import repeat
from typing import NamedTuple

from .block import Block
from .errors import InputError
from .text import quoted

UNSPELLED = ".<…>"
"""Stands for the rest of a path that could not be spelled, or not in time."""
GRAPH = ".grad_fn"
"""The step into an autograd graph."""
NO_KEY = object()

_LOCAL_ROOT = re.compile(r"(?:e\d+:)?<[^<>]*: [^<>]*>")
_HEAD_STEPS = 64
_TAIL_STEPS = 8
LONGEST_KEY = 200
_LONGEST_PATH = 20_000
# `\w` lacks the combining marks that names may have, so `isidentifier` decides.
_HEAD = re.compile(r"(?P<name>[^][.()<>]+)(?:\(\))?|<[^<>]+>")
_ATTRIBUTE = re.compile(rf"\.(?:{_HEAD.pattern})")
_TYPED_SCALAR = re.compile(r"\w+\.(?:u?int|float|str_|bytes_|bool)\w*\((.*)\)")
_KEY = r"""(?:[^][\\'"]|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")+"""
_SUBSCRIPT = re.compile(rf"\[((?:{_KEY}+|\[{_KEY}+\])+)\]")
_IN_A_KEY = (
    *(ast.Call, ast.keyword, ast.Name, ast.Attribute, ast.Subscript),
    *(ast.Tuple, ast.Constant, ast.UnaryOp, ast.USub, ast.Load),
)


class Path(NamedTuple):
    """A path is a start and its steps. However deep it goes, it keeps only both ends."""

    steps: tuple[str, ...]
    skipped: int = 0

    def then(self, step: str) -> "Path":
        if not step:
            return self
        if len(self.steps) <= _HEAD_STEPS + _TAIL_STEPS:
            return Path((*self.steps, step))
        kept = self.steps[: _HEAD_STEPS + 1] + self.steps[1 - _TAIL_STEPS :]
        return Path((*kept, step), self.skipped + 1)

    def __str__(self) -> str:
        if not self.skipped:
            return "".join(self.steps)
        gap = f".<{self.skipped} more steps>"
        return "".join((*self.steps[:-_TAIL_STEPS], gap, *self.steps[-_TAIL_STEPS:]))


class Step(NamedTuple):
    """This is one step as it was typed."""

    text: str
    """Spelled as reports spell it."""
    key: object = NO_KEY


class KeyExpression(NamedTuple):
    """This is a typed key that is no literal, such as `Path('a')`. It is looked up, never run."""

    source: str


def parse_path(text: str) -> list[Step]:
    head = _HEAD.match(text) if len(text) <= _LONGEST_PATH else None
    if head is None or not (step := _named(head)):
        raise _malformed(text, 0)
    found, position = [step], head.end()
    while position < len(text):
        match = _ATTRIBUTE.match(text, position) or _SUBSCRIPT.match(text, position)
        step = match and (_named(match) if match.re is _ATTRIBUTE else _subscript(match[1]))
        if not (match and step):
            raise _malformed(text, position)
        found.append(step)
        position = match.end()
    return found


def normalised(name: str) -> str:
    """As Python reads a name in code: the micro sign, for one, is the Greek letter."""
    return unicodedata.normalize("NFKC", name)


def is_local(path: str) -> bool:
    """Whether it starts at a running function's variable, which no cell can name."""
    return _LOCAL_ROOT.match(path) is not None


def literal(key: object, depth: int = 4) -> str | None:
    """`key` as Python source, if it is short, has no code of its own and nests only so deep."""
    cls = type(key)
    if cls is str or cls is bytes:
        return repr(key) if len(key) <= LONGEST_KEY else None  # type: ignore[arg-type]
    if cls is int:
        return repr(key) if key.bit_length() <= LONGEST_KEY else None  # type: ignore[attr-defined]
    if cls is float:
        return repr(key) if math.isfinite(key) else None  # type: ignore[arg-type]
    if cls is bool or key is None:
        return repr(key)
    if type(key) is not tuple or len(key) > 16 or not depth:
        return None
    parts = [literal(part, depth - 1) for part in key]
    text = f"({', '.join(map(str, parts))}{',' if len(parts) == 1 else ''})"
    return text if None not in parts and len(text) <= LONGEST_KEY else None


def is_name(name: object) -> bool:
    """Whether Python would read `name` back as this very identifier."""
    if type(name) is not str or len(name) > LONGEST_KEY:
        return False
    is_identifier = name.isidentifier() and not keyword.iskeyword(name)
    return is_identifier and unicodedata.is_normalized("NFKC", name)


def _named(match: re.Match[str]) -> Step | None:
    if match["name"] is None:
        return Step(match[0])
    return Step(normalised(match[0])) if match["name"].isidentifier() else None


def _subscript(source: str) -> Step | None:
    if scalar := _TYPED_SCALAR.fullmatch(source.strip()):  # As `np.int64(3)` is printed.
        source = scalar[1]
    try:
        with warnings.catch_warnings(action="ignore"):
            key = ast.literal_eval(source.strip())
        if type(key) is list:  # Columns of a table.
            return Step(f"[{key!r}]")
        hash(key)
    except ValueError:
        return _key_expression(source)
    except (SyntaxError, TypeError, MemoryError, RecursionError, OverflowError):
        return None
    is_index = type(key) is tuple and len(key) > 1 and not source.strip().startswith("(")
    spelled = literal(key) or source
    return Step(f"[{spelled[1:-1] if is_index else spelled}]", key)


def _key_expression(source: str) -> Step | None:
    with suppress(ValueError, RecursionError), warnings.catch_warnings(action="ignore"):
        tree = ast.parse(source.strip(), mode="eval").body
        if all(isinstance(node, _IN_A_KEY) for node in ast.walk(tree)):
            return Step(f"[{(text := ast.unparse(tree))}]", KeyExpression(text))
    return None


def _malformed(text: str, position: int) -> InputError:
    where = f" at {quoted(text[position:])}" if position else ""
    return InputError(
        f"The target {quoted(text)} is malformed{where}. A target is a root (params, Out[3]), "
        "a path of attributes and constant keys (state.opt[0]['w']) or a buffer id."
    )


class PathTree:
    """This has many paths, as steps between nodes. A root's name is a *head*: a negative node."""

    def __init__(self, parents: Mapping[int, int]) -> None:
        self.above = dict(parents)
        """A step may pass over objects, so this need not be the node's retainer."""
        self.below: dict[int, list[int]] = {}
        """Parents come before their children."""
        self.steps: dict[int, str] = {}
        """Empty for a node that reads as part of the one above, as a `__dict__` does."""
        self.heads: dict[str, int] = {}
        self._paths: dict[int, Path] = {}

    def copy(self) -> "PathTree":
        other = PathTree(self.above)
        other.steps, other.heads = dict(self.steps), dict(self.heads)
        other.below = {node: list(children) for node, children in self.below.items()}
        return other

    def head(self, name: str) -> int:
        node = self.heads.setdefault(name, -1 - len(self.heads))
        self.steps[node] = name
        return node

    def add(self, parent: int, nodes: Sequence[int], steps: Iterable[str]) -> None:
        self.steps.update(zip(nodes, steps, strict=False))
        self.above.update(zip(nodes, repeat(parent)))
        self.below.setdefault(parent, []).extend(nodes)

    def sum_up(self, sizes: dict[int, int], whole: Container[int] = ()) -> dict[int, int]:
        """Adds to each node's figure those below it, but for the nodes that are `whole` already."""
        for node, children in reversed(self.below.items()):
            if node not in whole:
                sizes[node] = sizes.get(node, 0) + sum(map(sizes.get, children, repeat(0)))
        return sizes

    def fork_at(self, node: int, sizes: Mapping[int, int]) -> tuple[list[int], list[int]]:
        """Returns the nodes that read as this one, and those a step below it that have a size."""
        inside, children = [node], list[int]()
        for inner in inside:
            for child in filter(sizes.get, self.below.get(inner, ())):
                (children if self.steps[child] else inside).append(child)
        return inside, children

    def nearest(self, node: int) -> int:
        """The node itself or the first above it that is spelled. 0 if there is none."""
        passed = []
        while node and node not in self.steps:
            passed.append(node)
            node = 0 if (above := self.above.get(node, 0)) == node else above
        self.above.update(zip(passed, repeat(node)))  # A long route is climbed only once.
        return node

    def trail(self, node: int) -> list[int]:
        """The route to a spelled node, from its head."""
        nodes = [node]
        while nodes[-1] > 0:
            nodes.append(self.above[nodes[-1]])
        return nodes[::-1]

    def path(self, node: int) -> Path | None:
        if not (spelled := self.nearest(node)):
            return None
        top, route = spelled, []
        while top > 0 and top not in self._paths:
            route.append(top)
            top = self.above[top]
        path = self._paths[top] if top > 0 else Path((self.steps[top],))
        for inner in reversed(route):
            path = path.then(self.steps[inner])
            if inner in self.below:
                self._paths[inner] = path
        return path if spelled == node else path.then(UNSPELLED)


class RetainerPaths(NamedTuple):
    """These are the paths to some blocks."""

    paths: PathTree
    ends: dict[Block, int]

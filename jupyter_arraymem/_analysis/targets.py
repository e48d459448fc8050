"""Looks up what the user typed: a root, a path or a buffer id."""

import difflib
import re
import sys
from collections import deque
from dataclasses import dataclass, field
from typing import Any

from .._heap import static, steps
from .._heap.graph import Graph
from .._heap.search import Search
from .._model.errors import InputError, printable, quoted, shortened
from .blocks import Block, Claim, blocks_of
from .labels import GARBAGE_ROOT
from .path_syntax import Step, parse_path
from .report import Report
from .trace import Trace
from .world import TRACEBACK, variable

BUFFER_ID = re.compile(r"b\d+")
_STEPS_IN_AN_EDGE = 4


class UnknownTargetError(InputError):
    """Well formed, but it names nothing that is alive."""


@dataclass
class Target:
    text: str
    blocks: list[Block] = field(default_factory=list)
    root: int = 0
    """Its bits, if it is a root. Otherwise it stands for its blocks."""


def resolve(report: Report, text: str) -> Target:
    if not isinstance(text, str):
        raise InputError(
            f"A target is text, such as 'params' or 'Out[3]', not {static.type_name(text)}."
        )
    text = text.strip()
    if text in report.labels.by_name or text in (TRACEBACK, GARBAGE_ROOT):
        return _root(report, text, report.labels.by_name.get(text, 0))
    if BUFFER_ID.fullmatch(text) and (blocks := report.blocks_of(text)):
        return Target(text, blocks)
    path = parse_path(text)
    bit, start, rest = _origin(report.trace, path)
    if bit and not rest:
        return _root(report, text, bit)
    if start is not static.MISSING:
        value = _follow(report.trace.graph, start, rest)
        if value is not static.MISSING:
            return Target(text, reported(report, claims_below(report.trace, [value])))
    if "<" in text:  # Shortened, or without a start that has a name.
        for buffer in report.snapshot().buffers:
            if text in buffer.paths:
                return Target(text, report.blocks_of(buffer.id))
    raise _unknown(report, text, found_start=start is not static.MISSING)


def claims_below(trace: Trace, values: list[Any]) -> list[Claim]:
    search = Search(trace.graph, values, trace.walls)
    return [c for _, _, arrays in search for kind, group in arrays for c in kind.claims(group)]


def reported(report: Report, claims: list[Claim]) -> list[Block]:
    below = set(blocks_of(claims))
    return [block for blocks in report.groups.values() for block in blocks if block in below]


def _root(report: Report, text: str, mask: int) -> Target:
    blocks = [b for label, group in report.groups.items() if label & mask for b in group]
    return Target(text, blocks, mask)


def _origin(trace: Trace, path: list[Step]) -> tuple[int, Any, list[Step]]:
    """The root's bit if the path starts at one, the object where it starts, and the steps left."""
    slots = {s.path: (bit, s) for bit, source in trace.sources.items() for s in source.slots}
    world = trace.world
    for length in range(min(len(path), 8), 0, -1):
        head, rest = "".join(step.text for step in path[:length]), path[length:]
        if head in slots:
            return slots[head][0], slots[head][1].value(), rest
        if head in world.machinery:
            return 0, world.machinery[head], rest
    name, rest = path[0].text, path[1:]
    if name == "globals()" and rest and rest[0].key is not static.MISSING:
        return _variable(trace, rest[0].key, rest[1:])
    if name in world.namespace:
        return _variable(trace, name, rest)
    return 0, sys.modules.get(name, static.MISSING) if rest else static.MISSING, rest


def _variable(trace: Trace, key: object, rest: list[Step]) -> tuple[int, Any, list[Step]]:
    namespace = trace.world.namespace
    if key not in namespace or key in trace.world.reserved:
        return 0, namespace.get(key, static.MISSING), rest
    source = variable(namespace, key)
    bit = trace.labels.by_name.get(source.name)
    if not bit:  # It holds a number or the like, so the analysis passed over it.
        bit = trace.labels.add(source.name, "user")
        trace.sources[bit] = source
    return bit, namespace[key], rest


def _follow(graph: Graph, value: Any, path: list[Step]) -> Any:
    position = 0
    while position < len(path) and value is not static.MISSING:
        value, taken = _step(graph, value, path[position : position + _STEPS_IN_AN_EDGE])
        position += taken
    return value


def _step(graph: Graph, parent: Any, ahead: list[Step]) -> tuple[Any, int]:
    """Where the next edge leads, and how many steps it is spelled with."""
    step = ahead[0]
    if step.key is not static.MISSING and (item := _item(parent, step.key)) is not static.MISSING:
        return item, 1
    spellings = {"".join(s.text for s in ahead[:n]): n for n in range(1, len(ahead) + 1)}
    for text, child in steps.all_steps(graph, parent):
        if text in spellings:
            return child, spellings[text]
    return _delegated(parent, step), 1


def _item(parent: Any, key: Any) -> Any:
    if static.is_a(parent, dict):
        return dict.get(parent, key, static.MISSING)
    for sequence in (list, tuple, deque):
        if static.is_a(parent, sequence) and type(key) is int:
            size = sequence.__len__(parent)
            return sequence.__getitem__(parent, key) if -size <= key < size else static.MISSING
    return static.MISSING


def _delegated(parent: Any, step: Step) -> Any:
    """`net.weight` or `frozen['w']`: code that we never run finds it in an inner dictionary."""
    key = step.text[1:] if step.key is static.MISSING else step.key
    inner = [parent, *dict.values(static.instance_dict(parent) or {})]
    inner += [value for _, value in static.members(parent)]
    for container in inner:
        if static.is_a(container, dict) and (item := _item(container, key)) is not static.MISSING:
            return item
    is_attribute = step.key is static.MISSING
    return static.class_attribute(type(parent), str(key)) if is_attribute else static.MISSING


def _unknown(report: Report, text: str, *, found_start: bool) -> UnknownTargetError:
    names = [root.name for root in report.outline.roots]
    close = difflib.get_close_matches(text[:100], names[:1000], 3) or names[:5]
    choices = ", ".join(printable(shortened(name, 40)) for name in close)
    if BUFFER_ID.fullmatch(text):
        cause = f"No live buffer has the id {quoted(text)}."
    elif found_start:
        cause = f"The path {quoted(text)} leads nowhere, or only through code, which is never run."
    else:
        cause = f"There is no root named {quoted(text)}."
    hint = f"Roots include {choices}" if choices else "No root holds a buffer"
    return UnknownTargetError(f"{cause} {hint}; %live_arrays lists them all.")

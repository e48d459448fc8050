"""This module groups the allocations at a peak by line, layer and shape, whichever library's."""

import ast
import linecache
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from .._model.basics import grouped, size_of
from .._model.breakdown import (
    AtPeak,
    Breakdown,
    Cause,
    CompiledProgram,
    LiveAllocation,
    PeakPart,
    Stack,
)
from .._model.records import ExplainedProgram, Program
from .._model.text import shortened

NameFile = Callable[[str], str | None]
"""It gives `In[3]` for a cell's file."""

_INDEX = re.compile(r"\.(\d+)(?=\.|$)")
_NUMBER = re.compile(r"(\d+)")
_ATTENTION = re.compile(r"attn|attention|softmax|scores", re.IGNORECASE)
_LOGITS = re.compile(r"logit|\b(?:lm_)?head\b|cross_entropy|log_?softmax|nll_loss", re.IGNORECASE)
_LONG_SEQUENCE, _LARGE_VOCABULARY = 128, 1000
_LONGEST_SOURCE = 200


def breakdown(peak: AtPeak, name_file: NameFile) -> Breakdown:
    def likeness(each: LiveAllocation) -> object:
        stack, layer, phase, *_ = each.origin
        return tuple(stack[:1]), layer and _NUMBER.sub("", layer), phase, each.shape, each.dtype

    groups = grouped((likeness(each), each) for each in peak.allocations if each.nbytes)
    parts = [_part(group, name_file) for group in groups.values()]
    if (unnamed := peak.nbytes - sum(map(size_of, parts))) > 0:
        parts.append(PeakPart(unnamed))
    parts.sort(key=size_of, reverse=True)
    return Breakdown(peak.device, sum(map(size_of, parts)), tuple(parts))


def explained(
    summary: Program, own: CompiledProgram | None, name_file: NameFile
) -> ExplainedProgram:
    """Adds the peak of `own` to the summary of all of a function's programs."""
    found = ExplainedProgram(summary.name, summary.count, summary.scratch, summary.in_notebook)
    if own is None:
        return found
    alike = grouped(((each.shape, each.dtype), each.nbytes) for each in own.arguments)
    arguments = (PeakPart(sum(sizes), len(sizes), *kind) for kind, sizes in alike.items())
    return replace(
        found,
        peak=breakdown(own.peak, name_file) if own.has_parts else None,
        needs=own.peak.nbytes,
        arguments=tuple(arguments),
        devices=own.devices,
        called=own.was_called,
    )


def located(part: PeakPart, stack: Stack, name_file: NameFile) -> PeakPart:
    """Returns `part` with the innermost line of `stack`."""
    if not stack:
        return part
    file, line = stack[0]
    cell = _NUMBER.search(name_file(file) or "")
    return replace(
        part,
        cell=int(cell[0]) if cell else None,
        file=None if cell else file,
        line=line,
        function=_function_at(file, line),
        source=shortened(linecache.getline(file, line).strip(), _LONGEST_SOURCE) or None,
    )


def statements_in(file: str) -> ast.Module:
    """Returns a file's syntax tree, which is empty if its source is not to be had."""
    return _parsed("".join(linecache.getlines(file)))


@lru_cache(maxsize=8)
def _parsed(source: str) -> ast.Module:
    with suppress(SyntaxError, ValueError, RecursionError):
        return ast.parse(source)
    return ast.Module([], [])


def _function_at(file: str, line: int) -> str | None:
    name, nodes = None, list[ast.AST](statements_in(file).body)
    while nodes:
        node = nodes.pop()
        if getattr(node, "lineno", line) <= line <= getattr(node, "end_lineno", line):
            name = node.name if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) else name
            nodes += (n for n in ast.iter_child_nodes(node) if not isinstance(n, ast.expr))
    return name


def _part(group: list[LiveAllocation], name_file: NameFile) -> PeakPart:
    first, count = group[0], sum(each.copies for each in group)
    part = PeakPart(sum(map(size_of, group)), count or None, first.shape, first.dtype)
    part = located(part, first.origin.stack, name_file)
    layer = _folded(filter(None, (each.origin.layer for each in group)))
    part = replace(part, layer=layer, phase=first.origin.phase)
    return replace(part, cause=_cause(part, group))


def _folded(layers: Iterable[str]) -> str | None:
    """Returns `blocks[0…11].attn` for the layers `blocks.0.attn` to `blocks.11.attn`."""
    split = [_NUMBER.split(_INDEX.sub(r"[\1]", layer)) for layer in layers]
    pieces = []
    for column in zip(*split, strict=False):
        values = sorted(set(column), key=lambda text: (len(text), text))
        is_a_run = values[0].isdigit() and int(values[-1]) - int(values[0]) + 1 == len(values)
        if len(values) > 2:
            values = [f"{values[0]}…{values[-1]}"] if is_a_run else [*values[:2], "…", values[-1]]
        pieces.append(",".join(values))
    return "".join(pieces) or None


def _cause(part: PeakPart, group: list[LiveAllocation]) -> Cause | None:
    """Attention scores and logits are known by their shape and a name together."""
    causes, shape = {each.origin.cause for each in group}, part.shape or ()
    if "scan residuals" in causes and "int" not in (part.dtype or ""):
        return "scan residuals"
    operations = {each.origin.operation for each in group}
    words = " ".join(filter(None, [part.layer, part.function, part.source, *operations]))
    is_square = len(shape) > 2 and shape[-1] == shape[-2] >= _LONG_SEQUENCE
    if is_square and _ATTENTION.search(words):
        return "attention scores"
    if len(shape) > 1 and max(shape) >= _LARGE_VOCABULARY and _LOGITS.search(words):
        return "logits"
    return "vmap" if "vmap" in causes else None

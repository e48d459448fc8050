"""This module tells what ran out of memory: which program or line, why, and how to try it again."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

from .._heap import static
from .._libraries.expression import free_names
from .._libraries.failed_request import FailedRequest, broadcast
from .._libraries.internal_parts import Compiler
from .._libraries.out_of_memory import OutOfMemoryInfo
from .._libraries.profiling import Profiler
from .._model.basics import grouped, size_of
from .._model.breakdown import CompiledProgram, LiveAllocation, PeakPart
from .._model.errors import InputError
from .._model.outcomes import Failure
from .._model.records import Program
from .._scan.analysis import Analysis
from .breakdown import explained, located, statements_in
from .targets import resolve

_NO_BATCH = re.compile(r"param|state|model|net|weight|opt|key|rng|^[pw]\d?$", re.IGNORECASE)
_MOST_ARRAYS_IN_A_BATCH = 32


def failure(
    scan: Analysis, info: OutOfMemoryInfo, request: FailedRequest, held: int, whole: int | None
) -> Failure:
    """`held` is what arrays hold on the device, and `whole` all that it has."""
    name_file, asked, stack = scan.host.name_file, info.asked or 0, request.stack
    place = located(PeakPart(asked, 1, request.shape, request.dtype), stack, name_file)
    program, needs = None, asked
    adapter = scan.libraries.adapters.get(info.library)
    names = {n for file, _ in stack for n in _names_of_functions(scan, statements_in(file))}
    if (
        adapter
        and asked
        and (own := scan.libraries.ask(adapter, Compiler.refused_program, asked, stack, names))
    ):
        if own.name:
            program = explained(Program(own.name, 1, None), own, name_file)
            needs = own.peak.nbytes + sum(map(size_of, own.arguments))
        elif largest := max(own.peak.allocations, key=size_of, default=None):
            place = replace(place, shape=largest.shape, dtype=largest.dtype)
            place = located(place, largest.origin.stack, name_file)
            request = _of_one_operation(request, own, largest)
    is_beyond = whole is not None and needs > whole
    # More rows than all that exists, or more than any operand can have had.
    is_borne_out = {"repeated keys": asked > held, "broadcast": is_beyond or bool(request.operands)}
    cause = request.cause if request.cause and is_borne_out.get(request.cause, True) else None
    can_foresee = adapter in scan.libraries.having(Profiler.forecaster)
    call, varied = (
        _call_to_fit(scan, request, program.name if program else None) if can_foresee else ("", [])
    )
    return Failure(
        place, request.library_call, None if program else cause, request.operands, program,
        whole if is_beyond else None, call, varied,
    )  # fmt: skip


def _of_one_operation(
    request: FailedRequest, program: CompiledProgram, result: LiveAllocation
) -> FailedRequest:
    """The error may have been raised further down, where the result was first read."""
    if tuple(result.origin.stack[:1]) != tuple(request.stack[:1]):
        request = FailedRequest(request.stack)
    shapes = tuple(each.shape or () for each in program.arguments)
    is_wider = len(shapes) == 2 and broadcast(*shapes) == result.shape not in shapes
    if is_wider and "dot_general" not in result.origin.operation:
        return request._replace(cause="broadcast", operands=shapes)
    return request


def _names_of_functions(scan: Analysis, tree: ast.AST) -> Iterator[str]:
    """Yields the names in some code, and those that the functions among them were defined with."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            yield node.attr
        elif isinstance(node, ast.Name):
            yield node.id
            fields = static.instance_dict(scan.host.namespace.get(node.id)) or {}
            if type(name := fields.get("__name__")) is str:
                yield name


def _callee(call: ast.Call) -> ast.expr:
    """`step.lower()` does not call `step`, while `jit(step)()` does."""
    return ast.Name(call.func.attr) if isinstance(call.func, ast.Attribute) else call.func


def _call_to_fit(scan: Analysis, request: FailedRequest, name: str | None) -> tuple[str, list[str]]:
    """Returns a call that can be typed as it stands, and the variables in it that are its batch.

    It is a call of the program that has that `name`, or else one on the line that failed.
    """
    for file, line in reversed(request.stack):
        calls = [node for node in ast.walk(statements_in(file)) if isinstance(node, ast.Call)]
        if name:
            calls = [each for each in calls if name in _names_of_functions(scan, _callee(each))]
            calls = [c for c in calls if not any(o in calls for o in list(ast.walk(c.func)))]
            calls.sort(key=lambda each: (each.lineno > line, abs(each.lineno - line)))
        else:
            calls = [each for each in calls if each.lineno <= line <= (each.end_lineno or 0)]
        for call in calls:
            if all(each in scan.host.namespace for each in free_names(call)):
                varied = _batch_among(scan, call)
                if name or varied:
                    return ast.unparse(call), varied
    return "", []


def _batch_among(scan: Analysis, call: ast.Call) -> list[str]:
    """A batch is a few arrays that are all as long as each other."""
    given = (*call.args, *(each.value for each in call.keywords))
    nodes = (each.value if isinstance(each, ast.Starred) else each for each in given)
    found = []
    for name in dict.fromkeys(node.id for node in nodes if isinstance(node, ast.Name)):
        try:
            blocks = resolve(scan, name).blocks
        except InputError:
            continue
        if _NO_BATCH.search(name) or len(blocks) > _MOST_ARRAYS_IN_A_BATCH:
            continue
        if len(lengths := {block.shape[0] for block in blocks if block.shape}) == 1:
            found.append((lengths.pop(), name))
    return max(reversed(grouped(found).values()), key=len, default=[])

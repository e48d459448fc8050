"""This module reads where an out-of-memory error was raised, and what was asked for there.

It runs none of the user's code: shapes are worked out from the source of the failing expression.
"""

import ast
import linecache
import math
import re
from collections.abc import Mapping
from itertools import islice
from types import FrameType, TracebackType
from typing import Any, NamedTuple

from .._heap import stacks, static
from .._heap.boundary import is_users_file
from .._model.breakdown import EagerCause, Stack
from .._model.errors import logged
from .out_of_memory import OutOfMemoryInfo

_Shape = tuple[int, ...]
_IN_A_MESSAGE = re.compile(r"with shape ?[(\[]([\d, ]+)[)\]] and (?:data )?type (\w+)")
_CAUSES: dict[EagerCause, str] = {
    "repeated keys": r"\bpandas\.(?:\w+\.)?(?:merge|join)\b",
    "made dense": r"\b(?:toarray|todense|to_dense)\b",
}
"""Each is a pattern for the calls on the way."""
_ARRAYS = {"numpy": "ndarray", "torch": "Tensor", "jax": "Array", "cupy": "ndarray"}


class FailedRequest(NamedTuple):
    """This is what an error's traceback tells of the request, as plain data."""

    stack: Stack = ()
    library_call: str = ""
    shape: _Shape | None = None
    dtype: str | None = None
    cause: EagerCause | None = None
    """What it may be. The sizes have yet to bear it out."""
    operands: tuple[_Shape, ...] = ()
    """Those of a broadcast, if they are known."""


def read(error: BaseException, info: OutOfMemoryInfo) -> FailedRequest:
    request = FailedRequest()
    with logged("Reading a failed request"):
        links = list(_links(vars(BaseException)["__traceback__"].__get__(error)))
        own = [n for n, link in enumerate(links) if is_users_file(link.tb_frame.f_code.co_filename)]
        if not own:
            return request
        stack = [(links[n].tb_frame.f_code.co_filename, links[n].tb_lineno) for n in reversed(own)]
        calls = [_name_of(link.tb_frame) for link in links[own[-1] + 1 :]]
        public = (call for call in calls if not re.search(r"<|\._\w*[^_]$", call))
        package, _, name = next(public, "").partition(".")
        name = re.sub(r"^_\w*\.", "", name)  # A private base class.
        request = FailedRequest(stack, f"{name} ({package})" if name else "")
        if found := _IN_A_MESSAGE.search(info.message):
            shape = tuple(map(int, re.findall(r"\d+", found[1])))
            request = request._replace(shape=shape, dtype=found[2])
        node = _failing_expression(links[own[-1]])
        way = " ".join([*calls, ast.unparse(node.func) if isinstance(node, ast.Call) else ""])
        cause = next((c for c, pattern in _CAUSES.items() if re.search(pattern, way)), None)
        request = request._replace(cause=cause)
        request = _with_shapes(request, node, links[own[-1]].tb_frame, info.asked)
    return request


def _links(link: TracebackType | None) -> list[TracebackType]:
    found = []
    while link is not None:
        found.append(link)
        link = link.tb_next
    return found


def _name_of(frame: FrameType) -> str:
    package = str(frame.f_globals.get("__name__", "")).partition(".")[0]
    return f"{package}.{frame.f_code.co_qualname}"


def _failing_expression(link: TracebackType) -> ast.expr | None:
    code = link.tb_frame.f_code
    span = next(islice(code.co_positions(), max(link.tb_lasti, 0) // 2, None), None)
    if span is None or not (source := "".join(linecache.getlines(code.co_filename))):
        return None
    # A method's call begins at its name, where that is on a later line.
    nodes = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.expr))
    ending = [n for n in nodes if (n.end_lineno, n.end_col_offset) == (span[1], span[3])]
    return next(
        (n for n in ending if (n.lineno, n.col_offset) == (span[0], span[2])), None
    ) or next((n for n in ending if isinstance(n, ast.Call)), None)


def _with_shapes(
    request: FailedRequest, node: ast.expr | None, frame: FrameType, asked: int | None
) -> FailedRequest:
    """A shape that is worked out counts only if it accounts for the bytes that were asked for."""
    if isinstance(node, ast.BinOp | ast.Compare) and not _is_a_product(node):
        request = request._replace(cause="broadcast")
    local = stacks.read_locals(frame)[0] if stacks.has_own_locals(frame) else {}
    shapes = _Shapes(frame.f_globals | local)
    if node is None or not asked or (shape := shapes.of(node)) is None:
        return request
    if not any(math.isclose(math.prod(shape) * 2**n, asked, rel_tol=0.01) for n in range(5)):
        return request
    operands = tuple(filter(None, map(shapes.of, _operands(node))))
    if request.cause == "broadcast" and shape in operands:
        return request._replace(shape=shape, cause=None)
    return request._replace(shape=shape, operands=operands if request.cause == "broadcast" else ())


def _is_a_product(node: ast.expr) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.MatMult)


def _operands(node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.BinOp(left, _, right) | ast.Compare(left, _, [right]):
            return [left, right]
    return []


class _Shapes:
    """This works out the shapes of simple expressions. It gives None for any other."""

    def __init__(self, variables: Mapping[str, Any]) -> None:
        self._variables = variables

    def of(self, node: ast.expr) -> _Shape | None:
        try:
            return self._of(node)
        except (ValueError, IndexError):
            return None

    def _of(self, node: ast.expr) -> _Shape:
        match node:
            case ast.Constant():
                return ()
            case ast.Name(name):
                return _shape_of(self._variables.get(name))
            case ast.Attribute(inner, "T" | "mT" as name):
                shape = self._of(inner)
                return shape[::-1] if name == "T" else (*shape[:-2], shape[-1], shape[-2])
            case ast.Subscript(inner, index):
                return _indexed(
                    self._of(inner), index.elts if isinstance(index, ast.Tuple) else [index]
                )
            case ast.Call(ast.Attribute(inner, "unsqueeze"), [axis]):
                shape = self._of(inner)
                place = self._number(axis) % (len(shape) + 1)
                return (*shape[:place], 1, *shape[place:])
            case (
                ast.Call(args=[ast.Tuple(lengths) | ast.List(lengths), *_]) | ast.Call(args=lengths)
            ):
                return tuple(map(self._number, lengths))  # As in `torch.ones(n, n)`.
        left, right = map(self._of, _operands(node))
        if _is_a_product(node):
            return (*broadcast(left[:-2], right[:-2]), left[-2], right[-1])
        return broadcast(left, right)

    def _number(self, node: ast.expr) -> int:
        match node:
            case ast.Name(name) if type(value := self._variables.get(name)) is int:
                return value
            case ast.BinOp(left, ast.Mult(), right):
                return self._number(left) * self._number(right)
            case ast.BinOp(left, ast.Pow(), right):
                return int(self._number(left) ** min(self._number(right), 64))
        if type(value := ast.literal_eval(node)) is not int:
            raise ValueError
        return value


def _shape_of(value: Any) -> _Shape:
    if type(value) in (int, float):
        return ()
    exact = (static.in_module(*name) for name in _ARRAYS.items())
    if type(value) not in exact and static.type_name(value) not in ("ArrayImpl", "Parameter"):
        raise ValueError
    return tuple(value.shape)


def _indexed(shape: _Shape, index: list[ast.expr]) -> _Shape:
    """Knows only the indices that add an axis: `:`, `...` and `None`."""
    left, found = list(shape), []
    kinds = [ast.unparse(each).replace("np.newaxis", "None") for each in index]
    for position, kind in enumerate(kinds):
        taken = {":": 1, "None": 0, "...": len(left) - kinds[position:].count(":")}.get(kind)
        if taken is None:
            raise ValueError
        found += [left.pop(0) for _ in range(taken)] if kind != "None" else [1]
    return (*found, *left)


def broadcast(left: _Shape, right: _Shape) -> _Shape:
    rank = max(len(left), len(right))
    return tuple(map(max, *((1,) * (rank - len(each)) + each for each in (left, right))))

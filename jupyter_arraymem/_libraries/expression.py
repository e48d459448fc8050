"""An expression is the call that `fit` is asked about, as the user typed it."""

import ast
import builtins
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from .._heap import static
from .._heap.boundary import is_users_module
from .._model.errors import InputError
from .._model.text import quoted

FILE = "<the call to fit>"
_EXAMPLE = "Write one call, such as: %live_arrays fit step(state, batch)"


class Expression:
    """This is one call, split into the *inputs* that it is given and the work that it does."""

    def __init__(self, text: str, namespace: dict[str, Any], local: dict[str, Any]) -> None:
        self._namespace, self._local = namespace, local
        self._scope = namespace | local if local else namespace
        tree = _parse(text)
        self.text = ast.unparse(tree)
        self.names = list(dict.fromkeys(free_names(tree)))
        for name in self.names:
            self.value_of(name)
        self.callee = ast.unparse(tree.func) if isinstance(tree, ast.Call) else ""
        self.positions: list[int | None] = []
        """Of each input among the arguments. None for a keyword, and from a `*` on."""
        self.input_texts: list[str] = []
        if isinstance(tree, ast.Call):
            self._take_the_inputs_out(tree)
        self._work = ast.unparse(tree)

    def value_of(self, name: str) -> Any:
        if name not in self._scope and name not in vars(builtins):
            raise InputError(f"There is no variable named {quoted(name)}. Run its cell first.")
        return self._scope.get(name, vars(builtins).get(name))

    def has(self, name: str, value: object) -> bool:
        return self._scope.get(name) is value

    def bind(self, name: str, value: object) -> None:
        """Sets a variable, also for the functions that read it. The caller has to put it back."""
        self._scope[name] = value
        if name not in self._local:
            self._namespace[name] = value

    @property
    def scopes(self) -> list[dict[str, Any]]:
        return [self._namespace, self._scope]

    def inputs(self) -> list[Any]:
        return [self._evaluate(text) for text in self.input_texts]

    def run(self, inputs: list[Any]) -> Any:
        names = ", ".join(map(_placeholder, range(len(inputs))))
        return self._evaluate(f"lambda {names}: {self._work}")(*inputs)

    def with_inputs(self, texts: list[str]) -> str:
        """Returns the call's text, with other code for its inputs."""
        text = self._work
        for number, new in enumerate(texts):
            text = text.replace(_placeholder(number), new)
        return text

    def _evaluate(self, text: str) -> Any:
        return eval(compile(text, FILE, "eval"), self._scope)

    def _take_the_inputs_out(self, call: ast.Call) -> None:
        def taken(node: ast.expr, position: int | None) -> ast.expr:
            if not self._is_an_input(node):
                return node
            self.positions.append(position)
            self.input_texts.append(ast.unparse(node))
            return ast.Name(_placeholder(len(self.positions) - 1))

        is_counted = True
        for position, node in enumerate(call.args):
            if isinstance(node, ast.Starred):
                node.value, is_counted = taken(node.value, None), False
            else:
                call.args[position] = taken(node, position if is_counted else None)
        for keyword in call.keywords:
            keyword.value = taken(keyword.value, None)

    def _is_an_input(self, node: ast.expr) -> bool:
        """`x[:8]` and `jnp.ones(8)` are inputs, but `model(x)` is part of the work."""
        callees = (each.func for each in ast.walk(node) if isinstance(each, ast.Call))
        return all(map(self._is_in_a_library, callees))

    def _is_in_a_library(self, node: ast.expr) -> bool:
        while isinstance(node, ast.Attribute):
            node = node.value
        root = self._scope.get(node.id) if isinstance(node, ast.Name) else None
        is_a_module = static.is_a(root, ModuleType)
        return is_a_module and not is_users_module(static.module_dict(root).get("__name__"))


def free_names(tree: ast.AST) -> Iterator[str]:
    """Yields the variables that an expression reads."""
    nodes = list(ast.walk(tree))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    own = {node.arg for node in nodes if isinstance(node, ast.arg)}
    own |= {node.id for node in names if not isinstance(node.ctx, ast.Load)}
    return (node.id for node in names if node.id not in own)


def _placeholder(number: int) -> str:
    return f"_arraymem_input_{number}_"


def _parse(text: str) -> ast.expr:
    """Takes a line as it stands in a loop: what it assigns to, or waits for, is dropped."""
    if not isinstance(text, str):
        raise InputError('The call is text, as in am.fit("step(state, batch)").')
    try:
        statements = ast.parse(text.strip()).body
    except (SyntaxError, ValueError, RecursionError) as error:
        cause = getattr(error, "msg", error)
        raise InputError(f"{quoted(text)} is not Python ({cause}). {_EXAMPLE}") from None
    match statements:
        case [ast.Expr(tree) | ast.Assign(value=tree)] if _has_a_call(tree):
            match tree:
                case ast.Call(ast.Attribute(inner, "block_until_ready")) if _has_a_call(inner):
                    return inner
            return tree
    raise InputError(f"{quoted(text)} is not one call. {_EXAMPLE}")


def _has_a_call(tree: ast.expr) -> bool:
    return any(isinstance(node, ast.Call | ast.BinOp) for node in ast.walk(tree))

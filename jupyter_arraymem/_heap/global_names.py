"""This module reads from a function's bytecode which global names it uses."""

import dis
import re
from collections.abc import Iterable, Mapping
from itertools import pairwise
from types import CodeType, FunctionType
from typing import NamedTuple

# The last two are for the body of a class, and for an annotation in one.
_READS = frozenset({"LOAD_GLOBAL", "DELETE_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"})
_WRITES = frozenset({"STORE_GLOBAL", "DELETE_GLOBAL"})
_BUILTINS_WITH_THE_GLOBALS = ("globals", "eval", "exec")
_SHELL_WITH_THE_GLOBALS = frozenset({"get_ipython", "user_ns"})
_EVALUATING = frozenset({"query", "eval", "evaluate"})
"""pandas and numexpr look the names in a string up among their caller's globals."""
_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*")


class GlobalNames(NamedTuple):
    """These are the global names in some code, and in all that it defines."""

    read: tuple[str, ...]
    written: tuple[str, ...]
    may_use_any: bool
    """Whether it can get at the namespace itself, so that its names need not be in its code."""


def global_names(code: CodeType, namespace: Mapping[str, object]) -> GlobalNames:
    """A name in `namespace` hides the builtin: many a notebook has an `eval` of its own."""
    read, written, codes = dict[str, None](), dict[str, None](), [code]
    for each in codes:
        codes += [constant for constant in each.co_consts if type(constant) is CodeType]
        for instruction in dis.get_instructions(each):
            if instruction.opname in _READS:
                read[instruction.argval] = None
            if instruction.opname in _WRITES:
                written[instruction.argval] = None
    if any(_EVALUATING.intersection(each.co_names) for each in codes):
        read.update(dict.fromkeys(_names_in(text for each in codes for text in each.co_consts)))
    by_builtin = any(name in read and name not in namespace for name in _BUILTINS_WITH_THE_GLOBALS)
    by_shell = any(_SHELL_WITH_THE_GLOBALS.intersection(each.co_names) for each in codes)
    by_alias = any(namespace.get(name) is namespace for name in read)
    return GlobalNames(tuple(read), tuple(written), by_builtin or by_shell or by_alias)


def names_in_annotations(members: Mapping[str, object]) -> list[str]:
    """Returns the names in a class's quoted annotations, which are looked up when they are read."""
    if type(function := members.get("__annotate_func__")) is FunctionType:  # From Python 3.14 on.
        pairs = pairwise(dis.get_instructions(function.__code__))
        # The constant before a store is the field's own name.
        values = (a for a, b in pairs if a.opname == "LOAD_CONST" and b.opname != "STORE_SUBSCR")
        return _names_in(each.argval for each in values)
    found = members.get("__annotations__")
    return _names_in(list(found.values())) if type(found) is dict else []


def _names_in(values: Iterable[object]) -> list[str]:
    """Returns the names in those values that are strings, read as expressions."""
    return [name for value in values if type(value) is str for name in _NAME.findall(value)]

"""Reads from a function's bytecode which global names it uses."""

import dis
from collections.abc import Mapping
from types import CodeType
from typing import NamedTuple

# The last two are for the body of a class, and for an annotation in one.
_READS = frozenset({"LOAD_GLOBAL", "DELETE_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"})
_WRITES = frozenset({"STORE_GLOBAL", "DELETE_GLOBAL"})
_BUILTINS_WITH_THE_GLOBALS = ("globals", "eval", "exec")
_SHELL_WITH_THE_GLOBALS = frozenset({"get_ipython", "user_ns"})


class GlobalNames(NamedTuple):
    """The global names in some code, and in the functions and classes that it defines."""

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
    by_builtin = any(name in read and name not in namespace for name in _BUILTINS_WITH_THE_GLOBALS)
    by_shell = any(_SHELL_WITH_THE_GLOBALS.intersection(each.co_names) for each in codes)
    by_alias = any(namespace.get(name) is namespace for name in read)
    return GlobalNames(tuple(read), tuple(written), by_builtin or by_shell or by_alias)

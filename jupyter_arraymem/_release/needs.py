"""This module works out which of a scope's names something still uses, so that they must stay."""

import dis
import gc
import re
import threading
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from inspect import CO_OPTIMIZED
from itertools import chain, pairwise
from math import inf
from types import CodeType, FrameType, FunctionType
from typing import Any, NamedTuple

from .._heap import stacks, static
from .._heap.graph import Ints
from .._libraries.stdlib import registries
from .._scan.analysis import Analysis
from .._scan.captured_heap import Modules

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


class ThreadNames(NamedTuple):
    """These are the global names that other threads may bind."""

    spelled: frozenset[str]
    may_bind_any: bool


class Need(NamedTuple):
    """These are the names that one kept variable, or one escaped function or class, depends on."""

    needer: str
    has_escaped: bool
    names: list[str]


class FunctionSearch:
    """This searches the captured heap for the notebook's functions, and meets each object once.

    It stops at modules, their classes and the host. If nothing could be captured, it supposes that
    every object leads to every function.
    """

    def __init__(self, scan: Analysis, functions: list[FunctionType], opened: Iterable[int] = ()):
        """It does enter the modules and the host's objects whose addresses are `opened`."""
        scan.deadline.allow(inf)  # It is compiled and linear, and half an answer would lose names.
        self._heap, self._namespace = scan.heap, scan.host.namespace
        self._unmet = {id(function): function for function in functions}
        self._parents, self._at_node = Ints("i"), dict[int, int]()
        if not (heap := scan.heap).is_empty:
            find = heap.find
            boundary = heap.boundary_around(list(filter(None, find(opened))))
            # The frames in a traceback have ended, and lead on to those of their callers.
            ended = heap.nodes_of(heap.instances(lambda cls: cls is FrameType))
            self._parents = heap.holdings.graph.unsearched(chain(boundary, ended))
            self._at_node = dict(zip(find(self._unmet), self._unmet, strict=True))

    def functions_from(self, addresses: list[int]) -> list[FunctionType]:
        """Those that the objects at `addresses` lead to, and that were not met before."""
        if self._heap.is_empty:
            met = list(self._unmet) if addresses else []
        else:
            starts = filter(None, self._heap.find(addresses))
            nodes = self._heap.holdings.graph.search(starts, self._parents)
            met = [*addresses, *filter(None, map(self._at_node.get, nodes))]
        return [self._unmet.pop(address) for address in met if address in self._unmet]

    def names_from(self, addresses: list[int]) -> Iterator[GlobalNames]:
        """The names of those functions, and of the ones that the names' values lead to."""
        while addresses:
            codes = {id(f.__code__): f.__code__ for f in self.functions_from(addresses)}
            found = [global_names(code, self._namespace) for code in codes.values()]
            yield from found
            addresses = self.addresses_of(name for names in found for name in names.read)

    def addresses_of(self, names: Iterable[str]) -> list[int]:
        """Returns the addresses of the values of those names that are bound."""
        return [id(self._namespace.get(name)) for name in names if name in self._namespace]

    def has_met(self, address: int) -> bool:
        if self._heap.is_empty:
            return True
        [node] = self._heap.find([address])
        return self._parents[node] > 0


def bound_by_threads(scan: Analysis) -> ThreadNames:
    """Finds the names that running threads may bind, or the work that waits for them."""
    functions = functions_of(scan.host.namespace)
    starts = in_other_threads(functions)
    found = list(FunctionSearch(scan, functions).names_from(starts))
    written = frozenset(name for names in found for name in names.written)
    was_handed_it = id(scan.host.namespace) in starts
    return ThreadNames(written, was_handed_it or any(names.may_use_any for names in found))


def needs(
    scan: Analysis,
    kept: Iterable[str],
    bound: Collection[str],
    outer: list[int],
    older: Container[FunctionType],
) -> list[Need]:
    """Which of the names that a scope has `bound` are needed. Each goes to the first that needs it.

    `outer` has the addresses of the values from before the scope, and `older` its functions.
    """
    namespace = scan.host.namespace
    functions, unclaimed = functions_of(namespace), dict.fromkeys(bound)
    module = namespace.get("__name__")
    defined = [(n, address) for n in bound for address in _definitions(namespace.get(n), module, n)]
    registers = _registers(scan)
    outside = FunctionSearch(scan, functions, opened=registers)
    held = outside.functions_from([*outer, *registers, *in_other_threads(functions)])
    escaped = [(name, address) for name, address in defined if outside.has_met(address)]
    escaped += [(str.__str__(f.__qualname__), id(f)) for f in held if f not in older]
    walk = FunctionSearch(scan, functions)

    def claim(addresses: list[int], needer: str) -> list[str]:
        claimed = list[str]()
        while addresses:
            wanted = _in_annotations(namespace.get(needer))
            for names in walk.names_from(addresses):
                wanted += unclaimed if names.may_use_any else names.read
            for name in (name for name, at in defined if walk.has_met(at)):
                wanted += [name, *_in_annotations(namespace.get(name))]
            new = [name for name in dict.fromkeys(wanted) if name in unclaimed]
            for name in new:
                del unclaimed[name]
            claimed += new
            addresses = walk.addresses_of(new)
        return claimed

    found = [Need(name, False, claim(walk.addresses_of([name]), name)) for name in kept]
    found += [Need(name, True, claim([address], name)) for name, address in escaped if unclaimed]
    return [need for need in found if need.names]


def _in_annotations(value: Any) -> list[str]:
    return names_in_annotations(static.class_dict(value)) if static.is_a(value, type) else []


def _registers(scan: Analysis) -> list[int]:
    """The addresses of the user's own modules, and of where the host and logging keep callbacks.

    Installed libraries are not among them: what those hold of a notebook is mostly in a cache.
    """
    parts = [*scan.host.machinery.values(), *registries().values()]
    found = {*map(id, parts), *map(id, filter(None, map(static.instance_dict, parts)))}
    found.update(Modules(scan.host).of_the_user(scan.host))
    return list(found - set(map(id, scan.host.containers)))


def _definitions(value: Any, module: object, name: str) -> Iterator[int]:
    """The addresses of the class or function that pickle finds by `name`, and of those within."""
    own: tuple[object, object]
    members: Mapping[Any, Any] = {}
    if static.is_a(value, type):
        own = static.module_name(value), static.qualified_name(value)
        members = static.class_dict(value)
    elif type(value) is FunctionType:
        own = value.__module__, value.__qualname__
    else:  # It may wrap a function.
        fields = static.instance_dict(value) or {}
        own = dict.get(fields, "__module__"), dict.get(fields, "__qualname__")
    if all(type(text) is str for text in (*own, module)) and own == (module, name):
        yield id(value)
        for key, member in list(members.items()):
            if type(key) is str:
                yield from _definitions(member, module, f"{name}.{key}")


def functions_of(namespace: dict[Any, Any]) -> list[FunctionType]:
    """Finds the functions whose globals those are. A suspended generator refers to its own.

    Python wraps a cell's statements in functions too. Those are left out.
    """
    functions = (each for each in gc.get_referrers(namespace) if type(each) is FunctionType)
    own = (function for function in functions if function.__globals__ is namespace)
    return [function for function in own if function.__code__.co_flags & CO_OPTIMIZED]


def in_other_threads(functions: list[FunctionType]) -> list[int]:
    """The addresses of the other threads, of their calls' variables, and of what they run."""
    found = [id(each) for each in threading.enumerate() if each is not threading.current_thread()]
    codes = set[int]()

    def note(stack: list[FrameType]) -> list[FrameType]:
        if not any(frame.f_code is in_other_threads.__code__ for frame in stack):
            for frame in filter(stacks.has_own_locals, stack):
                codes.add(id(frame.f_code))
                found.extend(id(read()) for _, read in stacks.readings(frame))
        return []

    stacks.running(note)
    return found + [id(function) for function in functions if id(function.__code__) in codes]

"""This module undoes what a traced call's Python does to the user's objects.

The call runs on stand-ins. If it stored one, as `self.params = step(self.params)` does, the real
value would be lost. So all that it can reach is noted first, and put back afterwards.
"""

import io
import random
import sys
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from functools import partial
from itertools import chain, compress
from operator import is_, not_
from types import CellType, CodeType, FrameType, FunctionType, MemberDescriptorType, ModuleType
from typing import Any
from warnings import catch_warnings

from .._heap import stacks, static
from .._heap.atomic import Action, at_once, later
from .._heap.boundary import is_users, is_users_file
from .._heap.capture import are_leaves
from .._heap.referents import referents
from .._libraries import catalog
from .._libraries.adapter import method_of
from .._libraries.profiling import Profiler
from .._model.basics import reachable
from .._model.errors import InputError
from .side_effects import forbidden

_CONTAINERS: dict[type, str] = {
    OrderedDict: "update",
    dict: "update",
    set: "update",
    list: "extend",
    deque: "extend",
}
"""Each has the method that fills it."""
_PLAIN = {"builtins", "collections", "functools", "types", "argparse", "random"}
"""The standard library's other objects stand for files, locks and threads."""
_OUTSIDE = {"IPython", "ipykernel", "ipywidgets", "traitlets", "comm", "zmq", "matplotlib", "tqdm"}
"""These objects mirror something outside the kernel, which cannot be put back."""


class Reach:
    """This is all that some code can get at from some objects, short of libraries' own state."""

    def __init__(
        self, starts: Iterable[object], names: Iterable[str] = (), *, follows_globals: bool = True
    ) -> None:
        """Without `follows_globals`, it leaves out the globals of functions and of modules."""
        self._follows_globals = follows_globals
        self.namespaces: dict[int, dict[str, Any]] = {}
        self.names = set(names)
        """Those that its functions mention."""
        self.objects: list[Any] = list(reachable(_without_leaves(list(starts)), self._onward))

    def _onward(self, value: Any) -> Iterable[object]:
        cls = type(value)
        if cls is FunctionType:
            inner = [value.__closure__, value.__defaults__, value.__kwdefaults__, vars(value)]
            if _is_own(value.__globals__) and self._follows_globals:
                inner += self.globals_of(value.__code__, value.__globals__)
        elif static.is_a(value, ModuleType):
            namespace = static.module_dict(value)
            is_own = _is_own(namespace) and self._follows_globals
            inner = [v for k, v in namespace.items() if not k.startswith("__")] if is_own else []
            self.namespaces |= {id(namespace): namespace} if is_own else {}
        elif static.is_a(value, type):
            is_own = _is_own_class(value)
            inner = [*static.class_dict(value).values(), *static.bases(value)] if is_own else []
        elif _is_entered(value):
            inner = [static.instance_dict(value), *referents(value)]
            if _is_internal(cls):
                found = reachable(
                    inner, lambda each: referents(each) if type(each) in _CONTAINERS else ()
                )
                inner = [each for each in found if type(each) not in _CONTAINERS]
        else:
            inner = []
        return _without_leaves(inner)

    def globals_of(self, code: CodeType, namespace: dict[str, Any]) -> list[object]:
        codes = reachable([code], lambda each: [c for c in each.co_consts if type(c) is CodeType])
        self.names.update(names := {name for each in codes for name in each.co_names})
        self.namespaces[id(namespace)] = namespace
        return list(map(namespace.get, names))


class Rollback:
    """This notes the state within one call's reach, and puts it back after each trace."""

    def __init__(self, reach: Reach, scopes: list[dict[str, Any]], bound: Iterable[str]) -> None:
        """`bound` are the variables that are given stand-ins before the call."""
        self._reach = reach
        self._namespaces = reach.namespaces | {id(scope): scope for scope in scopes}
        others = _reach_of_other_threads()
        self._spared = others.names - {*reach.names, *bound, "open"}
        """The variables that only another thread can have changed."""
        theirs = set(map(id, others.objects))
        self._unshared = [each for each in reach.objects if id(each) not in theirs]
        """What the call can reach, and no other thread can."""
        if any(id(each) in theirs and _is_a_container(each) for each in reach.objects):
            raise InputError(
                "Another thread is working on objects that the call uses, and fit would undo that "
                "work along with the call's. Try again when it has ended."
            )

    @contextmanager
    def afterwards(self) -> Iterator[None]:
        """What the block prints is dropped, and it may change no file."""
        savers = list(self._savers())
        with ExitStack() as stack:
            for adapter in catalog.in_use(Profiler.rewinders):
                for rewind in method_of(adapter, Profiler.rewinders)(self._unshared):
                    stack.callback(rewind)
            generators = [each for each in self._reach.objects if type(each) is random.Random]
            for each in list[Any]([random, *generators]):
                stack.callback(each.setstate, each.getstate())
            stack.callback(_put_back, savers)
            for redirect in (redirect_stdout, redirect_stderr):
                stack.enter_context(redirect(io.StringIO()))
            stack.enter_context(catch_warnings(action="ignore"))
            stack.enter_context(forbidden(self._namespaces.values()))
            yield

    def _savers(self) -> Iterator[Callable[[], list[Action]]]:
        """Each has noted one object, and gives the steps that put it back if it has changed."""
        for namespace in self._namespaces.values():
            yield partial(_namespace_steps, namespace, namespace.copy(), self._spared)
        for each in self._reach.objects:
            if id(each) in self._namespaces or not _is_entered(each) or _is_internal(type(each)):
                continue
            if base := next((cls for cls in _CONTAINERS if static.is_a(each, cls)), None):
                yield partial(_container_steps, each, base, _contents(each, base))
            elif type(each) is CellType and (contents := referents(each)):
                yield partial(list, [later(setattr, each, "cell_contents", contents[0])])
            elif static.is_a(each, type) and _is_own_class(each):
                yield partial(_class_steps, each, dict(static.class_dict(each)))
            elif slots := list(_slots(each)):
                yield partial(list, [later(slot.__set__, each, value) for slot, value in slots])


def _put_back(savers: list[Callable[[], list[Action]]]) -> None:
    """An interrupt must not leave stand-ins behind, so the work begins again after one."""
    interrupt = None
    while True:
        try:
            at_once([step for saver in savers for step in saver()])
            break
        except KeyboardInterrupt as error:
            interrupt = error
    if interrupt is not None:
        raise interrupt


def _namespace_steps(now: dict[str, Any], saved: dict[str, Any], spared: set[str]) -> list[Action]:
    changed = {k: v for k, v in saved.items() if now.get(k, static.MISSING) is not v}
    added = (later(now.pop, key) for key in now.keys() - saved.keys() - spared)
    kept = {k: v for k, v in changed.items() if k not in spared}
    return [*added, later(now.update, kept)]


def _contents(container: Any, base: Any) -> list[Any]:
    items = base.items(container) if issubclass(base, dict) else base.__iter__(container)
    return list(chain.from_iterable(items) if issubclass(base, dict) else items)


def _container_steps(container: Any, base: Any, saved: list[Any]) -> list[Action]:
    now = _contents(container, base)
    if len(now) == len(saved) and all(map(is_, now, saved)):
        return []
    items = dict(zip(saved[::2], saved[1::2], strict=True)) if issubclass(base, dict) else saved
    # The last step keeps the stand-ins alive until then, so that no finaliser runs in between.
    fill = getattr(base, _CONTAINERS[base])
    return [later(base.clear, container), later(fill, container, items), later(len, now)]


def _class_steps(cls: type, saved: dict[str, Any]) -> list[Action]:
    now = static.class_dict(cls)
    changed = ((k, v) for k, v in saved.items() if now.get(k, static.MISSING) is not v)
    added = [later(type.__delattr__, cls, key) for key in now.keys() - saved.keys()]
    return [*added, *(later(type.__setattr__, cls, key, value) for key, value in changed)]


def _slots(value: object) -> Iterator[tuple[Any, object]]:
    for base in static.bases(type(value)):
        if "__slots__" in (fields := static.class_dict(base)):
            for slot in fields.values():
                if type(slot) is MemberDescriptorType:
                    try:
                        yield slot, slot.__get__(value)
                    except AttributeError:
                        continue


def _is_own(namespace: dict[str, Any]) -> bool:
    """Tells whether a module is the user's. An array library never is, wherever it is installed."""
    name, file = str(namespace.get("__name__")), namespace.get("__file__")
    if name.partition(".")[0] in {adapter.module for adapter in catalog.known()}:
        return False
    return name == "__main__" or (is_users(name, namespace) and is_users_file(str(file)))


def _is_own_class(cls: type) -> bool:
    name = static.module_name(cls)
    return _is_own(static.module_dict(sys.modules.get(name)) or {"__name__": name})


def _is_internal(cls: type) -> bool:
    """What a library's private class holds is looked through, and left as the call leaves it.

    It is most often a cache, and compiled code may point into it.
    """
    is_private = "._" in static.module_name(cls) and not static.derives(cls, tuple)
    return is_private and not _is_own_class(cls)


def _is_entered(value: object) -> bool:
    """An iterator is left as the call leaves it, since its source may have moved on for good."""
    cls = type(value)
    if (
        cls in (FrameType, CodeType)
        or static.class_attribute(cls, "__next__") is not static.MISSING
    ):
        return False
    package = static.module_name(cls).partition(".")[0]
    is_standard = package in sys.stdlib_module_names and package not in _PLAIN
    return not is_standard and package not in _OUTSIDE


def _is_a_container(value: object) -> bool:
    return any(static.is_a(value, cls) for cls in _CONTAINERS) and bool(referents(value))


def _without_leaves(values: list[Any]) -> list[Any]:
    return list(compress(values, map(not_, are_leaves(values))))


def _reach_of_other_threads() -> Reach:
    """Returns what the user's own functions that are running on other threads can get at."""

    def choose(stack: list[FrameType]) -> list[FrameType]:
        if any(frame.f_code is _reach_of_other_threads.__code__ for frame in stack):
            return []
        return [frame for frame in stack if is_users_file(frame.f_code.co_filename)]

    starts, outer = list[object](), Reach([])
    for frame in stacks.running(choose):
        starts += outer.globals_of(frame.f_code, frame.f_globals)
        starts += (read() for _, read in stacks.readings(frame) if stacks.has_own_locals(frame))
    return Reach(starts, outer.names)

"""This is the one table of the places where IPython keeps outputs and errors.

Both the verdicts and `free` read it, so what is promised is what is dropped.
"""

import linecache
import re
import sys
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import compress
from operator import not_
from typing import Any

from .._heap import static
from .._heap.capture import are_leaves
from .._model.basics import grouped
from . import copies, running
from .host import TRACEBACK, Host, RootSlot, Source, is_dunder, keys_of_objects, stored_error

_UNDERSCORES = ("_", "__", "___")
_NUMBERED = re.compile(r"_([0-9]{1,18})")
_OWN_NAMES = frozenset({"In", "Out", "_ih", "_oh", "_dh", "get_ipython", "exit", "quit", "open"})
_OWN_DUNDERS = ("__builtin__", "__session__")
_SHELL = "get_ipython()"
SCOPE = "<scope>"


def shell_host(shell: Any) -> Host:
    namespace, hidden = shell.user_ns, shell.user_ns_hidden
    results = _results(shell)
    host = _without_sources(shell, results)
    outputs = _outputs(shell, results)
    history = {slot.key for s in outputs for slot in s.slots if slot.container is namespace}
    keys = [k for k in keys_of_objects(namespace) if not _is_among(k, history, host.reserved)]
    host.add_variables(namespace, keys)
    for source in host.sources:
        [slot] = source.slots
        # Start-up files' variables are hidden from %who by a second entry.
        if _is_among(slot.key, hidden):
            second = RootSlot(hidden, slot.key, slot.path)
            if second.address() == slot.address():
                source.slots.append(second)
    if shell.user_global_ns is not namespace:  # An embedded shell.
        shared = shell.user_global_ns
        keys = [k for k in keys_of_objects(shared) if not _is_among(k, namespace)]
        host.add_variables(shared, keys)
    host.sources += [*_errors(shell, results), *outputs]
    copies.add_copies(host, shell)
    running.add_running(host)
    add_scopes(host, earlier_values(shell))
    return host


def is_ipythons_name(name: str) -> bool:
    """Tells whether IPython binds this name itself, as it does `Out`, `_` and `_3`."""
    return name in _OWN_NAMES or name in _UNDERSCORES or bool(_NUMBERED.fullmatch(name))


def output_names(shell: Any) -> list[str]:
    """The names, such as `_` and `_3`, under which the shell keeps an output twice."""
    hidden = shell.user_ns_hidden
    names = [*_UNDERSCORES, *(name for _, name in _numbered_names(hidden))]
    return [name for name in names if name in hidden and _is_own(shell, name)]


def bindings(shell: Any) -> set[int]:
    """The addresses of the objects that `%who` would list, and of the latest result.

    None of them is held between two bytecodes, where another thread's `resize` would find that.
    """
    namespace = shell.user_ns
    names = [key for key in set(namespace).difference(shell.user_ns_hidden) if type(key) is str]
    are_objects = map(not_, are_leaves(map(namespace.get, names)))
    found = set(compress(map(id, map(namespace.get, names)), are_objects))
    latest = shell.displayhook._
    return found if any(are_leaves([latest])) else found | {id(latest)}


def _without_sources(shell: Any, results: list[Any]) -> Host:
    host = Host(shell.user_ns, machinery=_machinery(shell), name_file=file_namer(shell))
    host.cells = shell.history_manager.input_hist_raw
    host.gone = shell.meta.setdefault("arraymem_gone", deque(maxlen=host.gone.maxlen))
    host.owners = [shell.displayhook, shell.InteractiveTB, *results]
    host.containers = [shell.user_ns, shell.user_ns_hidden, _out(shell), vars(sys)]
    host.containers += map(vars, host.owners)
    host.reserved |= {*_OWN_DUNDERS, *(name for name in _OWN_NAMES if _is_own(shell, name))}
    return host


def _is_among(key: object, *collections: Any) -> bool:
    return type(key) is str and (is_dunder(key) or any(key in names for names in collections))


def _out(shell: Any) -> dict[Any, Any]:
    out: dict[Any, Any] = shell.history_manager.output_hist
    return out


def _is_own(shell: Any, name: str) -> bool:
    value = shell.user_ns.get(name, static.MISSING)
    return value is shell.user_ns_hidden.get(name)


def _results(shell: Any) -> list[Any]:
    """The record of the last cell, and of the running one."""
    results = shell.last_execution_result, shell.displayhook.exec_result
    return list({id(result): result for result in results if result is not None}.values())


def _outputs(shell: Any, results: list[Any]) -> list[Source]:
    """One source per cell number, with its copies in `_` and the like."""
    numbered = grouped(_numbered_slots(shell, results))
    sources = {n: Source(f"Out[{n}]", "output", numbered[n]) for n in sorted(numbered)}
    newest = {slot.address(): source for source in sources.values() for slot in source.slots}
    nameless: list[Source] = []
    for slot in _unnumbered_slots(shell, results):
        if slot.address() not in newest:
            name = slot.key if slot.container is shell.user_ns else f"<output {len(nameless) + 1}>"
            nameless.append(newest.setdefault(slot.address(), Source(name, "output", [])))
        newest[slot.address()].slots.append(slot)
    return [*nameless, *sources.values()]


def _numbered_slots(shell: Any, results: list[Any]) -> Iterator[tuple[int, RootSlot]]:
    """The slot with the plainest spelling comes first."""
    namespace, hidden, out = shell.user_ns, shell.user_ns_hidden, _out(shell)
    names = (name for name in ("Out", "_oh") if namespace.get(name) is out)
    spelling = next(names, f"{_SHELL}.history_manager.output_hist")
    for key in keys_of_objects(out):
        if type(key) is int:
            yield key, RootSlot(out, key, f"{spelling}[{key}]")
    for number, name in _numbered_names(namespace):
        # One that the user has assigned is a variable.
        if namespace[name] is hidden.get(name) or namespace[name] is out.get(number):
            yield number, RootSlot(namespace, name, name)
    for number, name in _numbered_names(hidden):
        yield number, RootSlot(hidden, name, f"{_SHELL}.user_ns_hidden[{name!r}]")
    for slot, result in _result_slots(results):
        if result.execution_count is not None:
            yield result.execution_count, slot


def _numbered_names(namespace: dict[Any, Any]) -> Iterator[tuple[int, str]]:
    for key in keys_of_objects(namespace):
        if type(key) is str and (match := _NUMBERED.fullmatch(key)):
            yield int(match[1]), key


def _unnumbered_slots(shell: Any, results: list[Any]) -> Iterator[RootSlot]:
    """The three copies of `_` must stay alike, or the display hook stops updating them for good."""
    namespace, hidden, hook = shell.user_ns, shell.user_ns_hidden, vars(shell.displayhook)
    for name in _UNDERSCORES:
        if name in namespace and namespace[name] is hidden.get(name, hook.get(name)):
            yield RootSlot(namespace, name, name, blank="")
    for name in _UNDERSCORES:
        if name in hidden:
            yield RootSlot(hidden, name, f"{_SHELL}.user_ns_hidden[{name!r}]", blank="")
        if name in hook:
            yield RootSlot(hook, name, f"{_SHELL}.displayhook.{name}", blank="")
    yield from (slot for slot, result in _result_slots(results) if result.execution_count is None)


def _result_slots(results: list[Any]) -> Iterator[tuple[RootSlot, Any]]:
    for result in results:
        if "result" in keys_of_objects(vars(result)):
            path = f"{_SHELL}.last_execution_result.result"
            yield RootSlot(vars(result), "result", path, blank=None), result


def _errors(shell: Any, results: list[Any]) -> Iterator[Source]:
    """Two sources under one name, so that dropping an old debugger spares the last error."""

    def slots(owner: object, *names: str) -> list[RootSlot]:
        fields = vars(owner)
        present = [name for name in names if fields.get(name) is not None]
        return [RootSlot(fields, name, f"{TRACEBACK}.<{name}>", blank=None) for name in present]

    stored = [*stored_error(), *slots(shell.InteractiveTB, "tb")]
    for result in results:
        stored += slots(result, "error_in_exec", "error_before_exec")
    if stored:
        yield Source(TRACEBACK, "traceback", stored, ends_debugging=True)
    if debugger := slots(shell.InteractiveTB, "pdb"):
        yield Source(TRACEBACK, "traceback", debugger)


def _machinery(shell: Any) -> dict[str, object]:
    found: dict[str, object] = {_SHELL: shell}
    for name in ("kernel", "parent", "history_manager", "display_pub", "events", "user_module"):
        if (part := getattr(shell, name, None)) is not None:
            found[f"{_SHELL}.{name}"] = part
    found[f"{_SHELL}.history_manager.input_hist_parsed"] = shell.history_manager.input_hist_parsed
    # `%run` keeps each script's module, and its functions would otherwise reach all its globals.
    for file, module in getattr(shell, "_main_mod_cache", {}).items():
        path = f"{_SHELL}._main_mod_cache[{file!r}]"
        found |= {path: module, f"{path}.__dict__": vars(module)}
    return found


def file_namer(shell: Any) -> Callable[[str], str | None]:
    """Returns what gives `In[3]` for the file of that cell, and None for any other."""
    return partial(_cell_name, shell)


def _cell_name(shell: Any, file: str) -> str | None:
    number = getattr(shell.compile, "_filename_map", {}).get(file)
    if number is None and (match := re.match(r"<ipython-input-(\d+)-", file)):
        number = match[1]
    if number is None:
        number = _cell_with_the_source_of(file, shell.history_manager.input_hist_parsed)
    return None if number is None else f"In[{number}]"


def _cell_with_the_source_of(file: str, cells: list[str]) -> int | None:
    """IPython 7 keeps only the source of a cell's file, which a kernel names by a hash."""
    if (entry := getattr(linecache, "_ipython_cache", {}).get(file)) is None:
        return None
    source = "".join(entry[2]).split()
    return next((n for n in range(len(cells) - 1, 0, -1) if cells[n].split() == source), None)


def earlier_values(shell: Any) -> list[dict[Any, Any]]:
    """A dictionary for each scope that is running, outermost first. Scopes add their own."""
    found: list[dict[Any, Any]] = shell.meta.setdefault("arraymem_scopes", [])
    return found


def add_scopes(host: Host, scopes: list[dict[Any, Any]]) -> None:
    """As with a running function's variables, `free` cannot empty these slots."""
    host.containers += scopes
    slots = [
        RootSlot(values, key, f"<scope: {_label(key)}>", read=RootSlot(values, key, "").reading())
        for values in scopes
        for key in keys_of_objects(values)
        if not (type(key) is str and (is_dunder(key) or key in host.reserved))
    ]
    if slots:
        host.sources.append(Source(SCOPE, "user", slots))


def _label(key: object) -> str:
    return static.label(key) if type(key) is str else static.type_name(key)


def run_within(shell: Any, cell: str) -> bool:
    """Whether it succeeded. Its value is shown but not kept, and its error is the outer cell's."""
    hook = shell.displayhook
    outer, cache_size = hook.exec_result, hook.cache_size
    try:
        hook.cache_size = 0
        inner = shell.run_cell(cell)
    finally:
        hook.cache_size, hook.exec_result = cache_size, outer
    inner.result = None
    if outer is not None:
        outer.error_before_exec, outer.error_in_exec = inner.error_before_exec, inner.error_in_exec
    return bool(inner.success)

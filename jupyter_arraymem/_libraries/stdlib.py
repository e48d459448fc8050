"""Python's own caches, loggers and pools hold memory too, and these calls make them let go."""

import re
from collections.abc import Iterator
from typing import Any

from .._heap import static
from .._heap.referents import referents
from .._heap.steps import PublicStep
from .._model.outcomes import IT
from .._model.path import is_name, literal
from .container import Container, Pool, PoolOwner, attribute, below, table
from .edits import Call


class LruCache(Container):
    """A cached function lets go of its results with `cache_clear`."""

    def release(self, value: Any) -> Call:
        own = static.instance_dict(value) or {}
        stays = set(map(id, [own, own.get("__wrapped__"), type(value)]))
        cuts = [(value, held) for held in referents(value) if id(held) not in stays]
        return Call("holder", f"the cached results of {IT}", ".cache_clear()", cuts)

    def public_name(self, value: Any) -> tuple[str, str] | None:
        """In the outermost package that exports it."""
        module, name = attribute(value, "__module__"), attribute(value, "__qualname__")
        if not (type(module) is type(name) is str and all(map(is_name, name.split(".")))):
            return None
        packages, (first, *rest) = module.split("."), name.split(".")
        for length in range(1, len(packages) + 1):
            found = static.in_module(package := ".".join(packages[:length]), first)
            for part in rest:
                found = static.class_attribute(found, part) if static.is_a(found, type) else None
            if found is value:
                return package, f".{name}"
        return None


class Logger(Container):
    """A logger is named by the call that gets it."""

    def public_name(self, value: Any) -> tuple[str, str] | None:
        if value is static.in_module("logging", "root"):
            return "logging", ".getLogger()"
        manager = static.class_attribute(type(value), "manager")
        names = (literal(name) for name, known in table(manager, "loggerDict") if known is value)
        return next((("logging", f".getLogger({name})") for name in names if name), None)


class LogRecord(Container):
    """A log record holds its arguments for as long as a handler buffers it."""

    is_a_record = "the buffered log records"


class SharedMemory(Container):
    """Shared memory is known by its `buf`."""

    gives_its_own_objects = False

    def public_steps(self, parent: Any) -> Iterator[PublicStep]:
        yield PublicStep(".buf", attribute(parent, "_mmap"), is_last=True)


class Subprocess(PoolOwner):
    """This speaks for the handle of one process, from `subprocess` or `multiprocessing`."""

    def pool(self, value: Any) -> Pool:
        handle = attribute(value, "_popen") or value
        # The id of one that has ended may be another's by now.
        pids = [attribute(handle, "pid")] if attribute(handle, "returncode") is None else []
        return Pool(pids, "{0}.terminate()", "all that is unfinished or unsaved there")


class ProcessPool(PoolOwner):
    """This speaks for `multiprocessing.Pool`."""

    def pool(self, value: Any) -> Pool:
        loses = "the pool, and its unfinished tasks"
        return Pool(list(attribute(value, "_pool") or ()), "{0}.terminate()", loses)


class Executor(PoolOwner):
    """This speaks for `concurrent.futures.ProcessPoolExecutor`."""

    def pool(self, value: Any) -> Pool:
        members = [process for _, process in table(value, "_processes")]
        loses = "the pool, and the tasks that have not begun"
        return Pool(members, "{0}.shutdown(cancel_futures=True)", loses)


class Manager(PoolOwner):
    """This speaks for `multiprocessing.Manager`, whose process has the objects that it shares."""

    def pool(self, value: Any) -> Pool:
        return Pool([below(value, "_process")], "{0}.shutdown()", "every object that it shares")


def helper(command_line: str) -> tuple[str, str] | None:
    """Returns the name and the library of a process that only serves pools."""
    match = re.search(r"from (\w+)[\w.]*\.(resource_tracker|forkserver) import main", command_line)
    return (match[2].replace("_", " "), match[1]) if match else None


def registries() -> dict[str, object]:
    """By path. Paths start at these, and not at whichever module happens to be nearest."""
    manager = static.class_attribute(type(static.in_module("logging", "root")), "manager")
    return {} if manager is static.MISSING else {"logging.root.manager": manager}


CONTAINERS = {
    "functools._lru_cache_wrapper": LruCache(),
    "logging.Logger": Logger(),
    "logging.LogRecord": LogRecord(),
    "multiprocessing.SharedMemory": SharedMemory(),
    "subprocess.Popen": Subprocess(),
    "ptyprocess.PtyProcess": Subprocess(),  # A shell command in a cell has one.
    "concurrent.ProcessPoolExecutor": Executor(),
    **{
        f"{package}.{name}": owner
        for package in ("multiprocessing", "multiprocess")
        for name, owner in (
            ("BaseProcess", Subprocess()),
            ("Pool", ProcessPool()),
            ("BaseManager", Manager()),
        )
    },
}

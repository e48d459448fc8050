"""Works out which of a scope's names cannot be put back, since something still uses them."""

from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from types import FunctionType
from typing import Any, NamedTuple

from .._heap import static
from .._heap.global_names import names_in_annotations
from .._libraries.containers.holders import registries
from .callables import Walk, functions_of, in_other_threads
from .look import Look
from .scene import Modules


class ThreadNames(NamedTuple):
    """The global names that other threads may bind."""

    spelled: frozenset[str]
    may_bind_any: bool

    def joined(self, other: "ThreadNames") -> "ThreadNames":
        return ThreadNames(self.spelled | other.spelled, self.may_bind_any or other.may_bind_any)


class Need(NamedTuple):
    """The names that one kept variable, or one function or class that has escaped, depends on."""

    needer: str
    has_escaped: bool
    names: list[str]


def bound_by_threads(look: Look) -> ThreadNames:
    """By those that are running now, and by the work that waits for them."""
    functions = functions_of(look.host.namespace)
    starts = in_other_threads(functions)
    found = list(Walk(look, functions).names_from(starts))
    written = frozenset(name for names in found for name in names.written)
    was_handed_it = id(look.host.namespace) in starts
    return ThreadNames(written, was_handed_it or any(names.may_use_any for names in found))


def needs(
    look: Look,
    kept: Iterable[str],
    bound: Collection[str],
    outer: list[int],
    older: Container[FunctionType],
) -> list[Need]:
    """Which of the names that a scope has `bound` are needed. Each goes to the first that needs it.

    `outer` has the addresses of the values from before the scope, and `older` its functions.
    """
    namespace = look.host.namespace
    functions, unclaimed = functions_of(namespace), dict.fromkeys(bound)
    module = namespace.get("__name__")
    defined = [(n, address) for n in bound for address in _definitions(namespace.get(n), module, n)]
    registers = _registers(look)
    outside = Walk(look, functions, opened=registers)
    held = outside.functions_from([*outer, *registers, *in_other_threads(functions)])
    escaped = [(name, address) for name, address in defined if outside.has_met(address)]
    escaped += [(str.__str__(f.__qualname__), id(f)) for f in held if f not in older]
    walk = Walk(look, functions)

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


def _registers(look: Look) -> list[int]:
    """The addresses of the user's own modules, and of where the host and logging keep callbacks.

    Installed libraries are not among them: what those hold of a notebook is mostly in a cache.
    """
    parts = [*look.host.machinery.values(), *registries().values()]
    found = {*map(id, parts), *map(id, filter(None, map(static.instance_dict, parts)))}
    found.update(Modules(look.host).of_the_user(look.host))
    return list(found - set(map(id, look.host.containers)))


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

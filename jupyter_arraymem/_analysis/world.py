"""Where an analysis starts: the places that hold the user's variables and the history."""

import sys
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import compress
from operator import not_
from types import FrameType
from typing import Any

from .._heap import frames, static, steps
from .._heap.graph import are_atoms
from .._heap.walls import module_dict
from .._model.records import Holder

TRACEBACK = "traceback"
DELETE: Any = object()
MOST_GONE = 1000

_gone_outside_ipython: deque[str] = deque(maxlen=MOST_GONE)


@dataclass(slots=True)
class Slot:
    """An entry of a dictionary, be it a namespace or an object's `__dict__`."""

    container: dict[Any, Any]
    key: Any
    path: str
    blank: object = DELETE
    """What `free` leaves in the entry."""
    references: int = 1
    frame: FrameType | None = None
    """Set when `container` is only our copy of a running function's variables."""

    def value(self) -> Any:
        if type(self.key) is str or type(self.key) is int:
            return dict.get(self.container, self.key)
        # Looking any other key up would run its `__hash__`.
        return next((v for k, v in list(dict.items(self.container)) if k is self.key), None)

    def clearing(self) -> Callable[[], object]:
        """What empties the slot. But for a frame's, it runs no Python code."""
        if self.frame is not None:
            return partial(frames.clear_local, self.frame, self.key)
        if self.blank is DELETE:
            return partial(dict.pop, self.container, self.key, None)
        return partial(dict.__setitem__, self.container, self.key, self.blank)


@dataclass(slots=True)
class Source:
    """Slots that are emptied together: a variable, an output or a stored error."""

    name: str
    holder: Holder
    slots: list[Slot]
    farewell: str | None = None
    """What the user loses when it is dropped, besides the value."""


@dataclass
class World:
    """It refers to containers and keys only: holding a value would shift its reference count."""

    namespace: dict[Any, Any]
    sources: list[Source] = field(default_factory=list)
    containers: list[dict[Any, Any]] = field(default_factory=list)
    owners: list[object] = field(default_factory=list)
    """Objects whose `__dict__` is among the containers."""
    machinery: dict[str, object] = field(default_factory=dict)
    """The host's own objects, by path. Like modules, they end a walk and count as a library."""
    reserved: frozenset[str] = frozenset()
    """Names in the namespace that are the host's."""
    gone: deque[str] = field(default_factory=lambda: _gone_outside_ipython)
    """The targets freed earlier: naming one again is no error."""
    litter: tuple[str, ...] = ()
    """The modules whose objects are left as garbage when the host prints an error."""
    cell: int | None = None
    """The running cell, if every listed array was seen at the end of the one before."""
    walk_cell: int | None = None
    """The same, if the variables were also walked then."""
    name_file: Callable[[str], str | None] = lambda file: None

    def walls(self) -> list[object]:
        return [*self.containers, *self.owners, *self.machinery.values()]

    def cuts(self) -> dict[int, Callable[[], list[Any]]]:
        """For each container and owner, its children without the slots."""
        taken = {(id(s.container), id(s.key)) for source in self.sources for s in source.slots}

        def rest(container: dict[Any, Any]) -> list[Any]:
            items = list(dict.items(container))
            return [value for key, value in items if (id(container), id(key)) not in taken]

        cuts: dict[int, Callable[[], list[Any]]] = {
            id(c): partial(rest, c) for c in self.containers
        }
        return cuts | {id(owner): partial(rest, vars(owner)) for owner in self.owners}

    def add_variables(self, namespace: dict[Any, Any], keys: list[Any]) -> None:
        self.containers.append(namespace)
        self.sources += [variable(namespace, key) for key in keys]


def keys_of_objects(container: dict[Any, Any]) -> list[Any]:
    """The keys whose values could hold an array."""
    items = dict.copy(container) if type(container) is dict else dict(dict.items(container))
    return list(compress(items, map(not_, are_atoms(items.values()))))


def variable(namespace: dict[Any, Any], key: Any) -> Source:
    name = key if steps.is_name(key) and key != TRACEBACK else _in_globals(key)
    return Source(name, "user", [Slot(namespace, key, name)])


def _in_globals(key: object) -> str:
    if text := steps.literal(key):
        return f"globals()[{text}]"
    return f"globals().<value for {static.type_name(key)} {id(key):x}>"


def stored_error() -> Iterator[Slot]:
    """Python's own record of the last error that nothing caught."""
    for name in ("last_traceback", "last_value", "last_exc", "last_type"):
        if name in vars(sys):
            yield Slot(vars(sys), name, f"{TRACEBACK}.<{name}>")


def plain_world() -> World:
    """Outside IPython: `__main__`, and the error that the prompt or a test runner has stored."""
    main = module_dict(sys.modules.get("__main__"))
    world = World(main, containers=[vars(sys)])
    world.add_variables(main, [k for k in keys_of_objects(main) if not is_dunder(k)])
    if slots := list(stored_error()):
        world.sources.append(Source(TRACEBACK, "traceback", slots))
    return world


def is_dunder(key: object) -> bool:
    return type(key) is str and len(key) > 4 and key.startswith("__") and key.endswith("__")


def add_locals(world: World, frame: FrameType) -> None:
    """Count a running function's variables among the user's, ahead of globals of the same name."""
    if not frames.has_own_locals(frame):
        return
    copy, references = frames.read_locals(frame)
    world.containers.append(copy)
    for source in world.sources:
        if source.holder == "user" and source.name in copy:
            source.name = source.slots[0].path = _in_globals(source.name)
    code, sources = frame.f_code, []
    for name in filter(steps.is_name, keys_of_objects(copy)):
        # A closure's variable is held by its cell, which a walk may come to by itself.
        in_cell = name in code.co_cellvars or name in code.co_freevars
        slot = Slot(copy, name, name, None, references + 1 - in_cell, frame)
        sources.append(Source(name, "user", [slot]))
    world.sources[:0] = sources

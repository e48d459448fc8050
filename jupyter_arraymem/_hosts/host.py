"""A host is what runs the user's code. Its roots are entries of its dictionaries."""

import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import compress, repeat
from operator import call, is_, not_
from types import FrameType, ModuleType
from typing import Any

from .._heap import stacks, static
from .._heap.capture import are_leaves
from .._model.path import is_name, literal
from .._model.peaks import Peak
from .._model.records import Holder
from .._model.sizes import NOTABLE

TRACEBACK = "traceback"
DELETE: Any = object()
_gone: deque[str] = deque(maxlen=1000)
PYTHONS_NAMES = frozenset(
    {*vars(ModuleType("")), "__builtins__", "__file__", "__cached__", "__annotations__"}
)


@dataclass(slots=True)
class RootSlot:
    """This is an entry of a namespace, of an object's `__dict__` or of a list."""

    container: Any
    key: Any
    path: str
    blank: object = DELETE
    """What `free` leaves in the entry."""
    references: int = 1
    frame: FrameType | None = None
    """Set for a running function's variable. `container` is then only our copy of them, or None."""
    read: Callable[[], Any] | None = None
    """Set where there is no container. Such a slot is never emptied."""

    def value(self) -> Any:
        return self.reading()()

    def address(self) -> int:
        """Of its value, which is not held for a single bytecode: that makes `resize` refuse."""
        return next(map(id, map(call, [self.reading()])))

    def reading(self) -> Callable[[], Any]:
        """What reads the slot. With an ordinary key, it runs no bytecode."""
        if self.read is not None:
            return self.read
        if type(self.container) is list:
            return partial(list.__getitem__, self.container, self.key)
        if type(self.key) is str or type(self.key) is int:
            return partial(dict.get, self.container, self.key)
        # Looking any other key up would run its `__hash__`.
        return lambda: next((v for k, v in list(dict.items(self.container)) if k is self.key), None)

    def clearing(self) -> Callable[[], object]:
        """What empties the slot. But for a frame's, it runs no bytecode."""
        if self.frame is not None:
            return partial(stacks.clear_local, self.frame, self.key)
        if self.blank is DELETE:
            return partial(dict.pop, self.container, self.key, None)
        kind = list if type(self.container) is list else dict
        return partial(kind.__setitem__, self.container, self.key, self.blank)


@dataclass(slots=True)
class Source:
    """A source is the slots that are emptied together: a variable, an output or an error."""

    name: str
    holder: Holder
    slots: list[RootSlot]
    ends_debugging: bool = False
    """Whether `%debug` needs it."""

    @property
    def is_running(self) -> bool:
        """Whether it is a running function's variable, which only that function may let go."""
        return bool(self.slots) and self.slots[0].read is not None


@dataclass
class Host:
    """This has a host's roots, by container and key: holding a value would shift its count."""

    namespace: dict[Any, Any]
    gone: deque[str] = field(default_factory=lambda: _gone)
    """The targets freed earlier: naming one again is no error."""
    sources: list[Source] = field(default_factory=list)
    containers: list[dict[Any, Any]] = field(default_factory=list)
    owners: list[object] = field(default_factory=list)
    """Objects whose `__dict__` is among the containers."""
    machinery: dict[str, object] = field(default_factory=dict)
    """The host's own objects, by path. Like modules, they are a boundary and count as a library."""
    hidden_edges: list[tuple[int, int]] = field(default_factory=list)
    """References of the host's that the collector does not show, from one address to another."""
    reserved: frozenset[str] = PYTHONS_NAMES
    """Names in the namespace that are Python's or the host's."""
    listed_cell: int | None = None
    """The running cell, if every listed array was seen at the end of the one before."""
    unlisted_cell: int | None = None
    """The same, if the notebook was also captured then."""
    skipped: list[int] = field(default_factory=list)
    """The addresses of objects that a partial capture is not to enter."""
    peaks: Mapping[str, Peak] = field(default_factory=dict)
    """The highest of any cell's, by device."""
    cells: Sequence[str] = ()
    """The code of each cell, by its number."""
    name_file: Callable[[str], str | None] = lambda file: None

    def boundary(self) -> list[object]:
        return [*self.containers, *self.owners, *self.machinery.values()]

    def let_go_of_frames(self) -> None:
        """A call that has ended meanwhile would keep its variables for as long as we keep it."""
        for source in self.sources:
            if source.is_running:
                source.slots.clear()

    def add_globals(self, namespace: dict[Any, Any]) -> None:
        """Adds a module's variables, unless it has them already."""
        if not any(namespace is known for known in self.containers):
            self.add_variables(
                namespace, [k for k in keys_of_objects(namespace) if not is_dunder(k)]
            )

    def add_variables(self, namespace: dict[Any, Any], keys: list[Any]) -> None:
        self.containers.append(namespace)
        self.sources += [variable(namespace, key) for key in keys]


def keys_of_objects(container: dict[Any, Any]) -> list[Any]:
    """The keys whose values could hold an array, and those of very long strings."""
    keys, values = dict.keys(container), dict.values(container)
    while True:
        try:
            found = list(compress(keys, map(not_, are_leaves(values))))
            texts = list(compress(dict.items(container), map(is_, map(type, values), repeat(str))))
            return found + [key for key, text in texts if str.__sizeof__(text) >= NOTABLE]
        except RuntimeError:  # Another thread added a key just before the loop began.
            continue


def variable(namespace: dict[Any, Any], key: Any) -> Source:
    name = key if is_name(key) and key != TRACEBACK else in_globals(key)
    return Source(name, "user", [RootSlot(namespace, key, name)])


def in_globals(key: object) -> str:
    if text := literal(key):
        return f"globals()[{text}]"
    return f"globals().<value for {static.type_name(key)} {id(key):x}>"


def stored_error() -> Iterator[RootSlot]:
    """Python's own record of the last error that nothing caught."""
    for name in ("last_traceback", "last_value", "last_exc", "last_type"):
        if name in vars(sys):
            yield RootSlot(vars(sys), name, f"{TRACEBACK}.<{name}>")


def is_dunder(key: object) -> bool:
    return type(key) is str and len(key) > 4 and key.startswith("__") and key.endswith("__")

"""Flax keeps arrays in frozen dictionaries, variables and training states."""

from collections.abc import Container as Addresses
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from .._heap import static
from .._heap.steps import PublicStep
from .._model.outcomes import IT
from .._model.parts import Role
from . import slots
from .container import Container, attribute, from_the_end, is_stock, keyed
from .edits import Code, LossKind, Slot, Steps
from .jax import internals

_ROLES_OF_VARIABLES: dict[str, Role] = {
    "Param": "weights",
    "OptState": "optimizer",
    "Intermediate": "activations",
}
_VALUE = ("_raw_value", "raw_value", "value")


class Wrapper(Container):
    """This is a mapping that keeps its items in one dictionary."""

    gives_its_own_objects = False

    def __init__(self, inner: str) -> None:
        self._inner = inner

    def public_steps(self, parent: Any) -> Iterable[PublicStep]:
        found = _fields(parent).get(self._inner)
        return keyed(list(found.items()) if type(found) is dict else ())

    def is_private(self, name: str) -> bool:
        return name.startswith("_") and name != self._inner


class List(Container):
    """An NNX list keeps its items as the attributes `0`, `1` and so on."""

    def public_steps(self, parent: Any) -> Iterable[PublicStep]:
        return keyed(enumerate(_items(parent)))

    def aliases(self, parent: Any) -> Iterable[tuple[str, object]]:
        return from_the_end(_items(parent))


class Dict(Container):
    """An NNX dictionary keeps its items as attributes."""

    def public_steps(self, parent: Any) -> Iterable[PublicStep]:
        return keyed(list(dict.items(static.instance_dict(parent) or {})))


class Variable(Container):
    """An NNX variable stands for its array."""

    gives_its_own_objects = False

    def public_steps(self, parent: Any) -> Iterable[PublicStep]:
        """What is behind a plain array, such as its host copy, is told apart from it."""
        values = [value for _, value in self.aliases(parent)]
        return [PublicStep("", v, is_last=type(v) is not internals.array_class()) for v in values]

    def slots(self, parent: Any, wanted: Addresses[int]) -> Iterator[Slot]:
        """Yields the raw value's, since setting any other runs the variable's hooks."""
        has_methods = all(is_stock(parent, f"{verb}_raw_value", "flax") for verb in ("get", "set"))
        for _, value in self.aliases(parent):
            if id(value) in wanted and has_methods:
                yield Slot(".get_raw_value()", value, setter=".set_raw_value", is_the_librarys=True)

    def aliases(self, parent: Any) -> Iterable[tuple[str, object]]:
        fields = _fields(parent)
        return [(".value", fields[name]) for name in _VALUE if name in fields][:1]

    def role(self, cls: type) -> Role | None:
        names = map(static.qualified_name, static.bases(cls))
        return next(filter(None, map(_ROLES_OF_VARIABLES.get, names)), None)


class Struct(Container):
    """This is a frozen dataclass of Flax's, such as a `TrainState`."""

    def slots(self, parent: Any, wanted: Addresses[int]) -> Iterator[Slot]:
        lost = f"any more training of {IT} until its opt_state is tx.init(params) again"
        for slot in super().slots(parent, wanted):
            yield slot._replace(also_loses=lost) if self.spare_kind(slot.step) else slot

    def rebuilt(self, parent: Any, old: Steps, changes: Mapping[str, Code]) -> Code:
        if not is_stock(parent, "replace", "flax"):
            return super().rebuilt(parent, old, changes)
        return (old, ".replace(", *slots.keywords(changes), ")")

    def spare_kind(self, step: str) -> LossKind | None:
        return "state" if step == ".opt_state" else None


def _fields(value: Any) -> dict[str, Any]:
    return dict(static.members(value)) | dict(static.instance_dict(value) or {})


def _items(parent: Any) -> list[Any]:
    length = attribute(parent, "_length")
    return [attribute(parent, str(n)) for n in range(length if type(length) is int else 0)]


CONTAINERS = {
    "flax.FrozenDict": Wrapper("_dict"),
    "flax.State": Wrapper("_mapping"),
    "flax.List": List(),
    "flax.Dict": Dict(),
    "flax.Variable": Variable(),
    "flax.PyTreeNode": Struct(),
}


def let_this_trace_change(objects: Iterable[Any]) -> None:
    """NNX lets only the trace that made a model change it. The caller has to undo this."""
    cls = static.in_module("flax.nnx.tracers", "TraceState")
    for each in objects:
        if type(each) is cls:
            cls.__init__(each)

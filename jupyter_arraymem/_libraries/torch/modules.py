"""PyTorch keeps weights in modules, and their running averages in optimizers."""

from collections.abc import Container as Addresses
from collections.abc import Iterable, Iterator
from typing import Any

from ..._heap import static
from ..._heap.steps import PublicStep
from ..._model.basics import reachable
from ..._model.outcomes import IT
from ..._model.parts import Role
from ..._model.path import is_name
from .. import slots
from ..container import Container, HiddenEdges, attribute, from_the_end, is_stock, keyed, table
from ..edits import Call, Slot
from ..values import Trainer

_TABLES = ("_parameters", "_buffers", "_modules")


class Module(Container):
    """A module is shown by its parameters, buffers and submodules."""

    def public_steps(self, parent: Any) -> Iterator[PublicStep]:
        own = static.instance_dict(parent) or {}
        for name, child in _members(parent):
            if is_name(name) and name not in own and static.lacks(parent, name):
                yield PublicStep(f".{name}", child)

    def is_private(self, name: str) -> bool:
        return name.startswith("_") and name not in _TABLES

    def slots(self, parent: Any, wanted: Addresses[int]) -> Iterator[Slot]:
        can_set, can_delete = (is_stock(parent, f"__{v}attr__", "torch") for v in ("set", "del"))
        if can_set and can_delete:
            has_a_fallback = not is_stock(parent, "__getattr__", "torch")
            yield from slots.attributes(parent, wanted, has_a_fallback=has_a_fallback)
        for slot in self._member_slots(parent, can_set, can_delete):
            if id(slot.child) in wanted and (slot.can_set or slot.can_delete):
                yield slot._replace(is_the_librarys=True)

    def _member_slots(self, parent: Any, can_set: bool, can_delete: bool) -> Iterator[Slot]:
        """Yields one slot for each parameter, buffer and submodule."""
        for step, child, _ in Module.public_steps(self, parent):
            yield Slot(step, child, can_delete, can_set)

    def calls(self, value: Any, hidden_edges: HiddenEdges) -> Iterator[Call]:
        modules = reachable([value], lambda outer: (m for _, m in table(outer, "_modules")))
        parameters = [each for module in modules for _, each in table(module, "_parameters")]
        yield from _zero_grad(value, parameters, hidden_edges)


class ModuleList(Module):
    """This is a module whose members go by their positions."""

    def public_steps(self, parent: Any) -> Iterator[PublicStep]:
        yield from super().public_steps(parent)
        yield from (PublicStep(f"[{n}]", child) for n, child in enumerate(self._items(parent)))

    def aliases(self, parent: Any) -> Iterable[tuple[str, object]]:
        return from_the_end(self._items(parent))

    def _member_slots(self, parent: Any, can_set: bool, can_delete: bool) -> Iterator[Slot]:
        """Deleting one would move the later ones."""
        can_set &= is_stock(parent, "__setitem__", "torch")
        for index, child in enumerate(self._items(parent)):
            yield Slot(f"[{index}]", child, can_set=can_set)

    def _items(self, parent: Any) -> list[Any]:
        if not is_stock(parent, "__getitem__", "torch"):
            return []
        return [child for _, child in table(parent, "_modules")]


class ParameterList(Module):
    """This is a module whose parameters go by their positions."""

    def public_steps(self, parent: Any) -> Iterable[PublicStep]:  # type: ignore[override]
        members = _members(parent) if is_stock(parent, "__getitem__", "torch") else ()
        return keyed((int(n), p) for n, p in members if type(n) is str and n.isdecimal())


class ModuleDict(Module):
    """This is a module whose members go by their keys."""

    def public_steps(self, parent: Any) -> Iterator[PublicStep]:
        yield from keyed(_members(parent) if is_stock(parent, "__getitem__", "torch") else ())
        yield from super().public_steps(parent)

    def _member_slots(self, parent: Any, can_set: bool, can_delete: bool) -> Iterator[Slot]:
        for step, child, _ in keyed(_members(parent)):
            yield Slot(step, child, is_stock(parent, "__delitem__", "torch"), can_set=False)


class Optimizer(Trainer):
    """An optimizer holds its model's parameters, and a state for each."""

    cost = 1  # Its parameters are the model's.

    def is_private(self, name: str) -> bool:
        return name.startswith("_") or name == "state"  # The parameters are its keys.

    def role(self, cls: type) -> Role:
        return "optimizer"

    def weights(self, value: Any) -> list[object]:
        groups = attribute(value, "param_groups")
        if type(groups) is not list or any(type(group) is not dict for group in groups):
            return []
        lists = [group["params"] for group in groups if type(group.get("params")) is list]
        return [weight for each in lists for weight in each]

    def calls(self, value: Any, hidden_edges: HiddenEdges) -> Iterator[Call]:
        yield from _zero_grad(value, self.weights(value), hidden_edges)
        if state := table(value, "state"):
            cuts = [(attribute(value, "state"), held) for item in state for held in item]
            yield Call("state", f"the running averages of {IT}", ".state.clear()", cuts)


def _members(module: Any) -> list[tuple[Any, Any]]:
    return [item for name in _TABLES for item in table(module, name) if item[1] is not None]


def _zero_grad(owner: Any, parameters: list[Any], hidden_edges: HiddenEdges) -> Iterator[Call]:
    cuts = [(p, held) for p in parameters for step, held in hidden_edges(p) if step == ".grad"]
    if cuts and is_stock(owner, "zero_grad", "torch"):
        yield Call("gradients", f"the gradients of {IT}", ".zero_grad()", cuts)


CONTAINERS = {
    "torch.Module": Module(),
    **dict.fromkeys(("torch.ModuleList", "torch.Sequential"), ModuleList()),
    **dict.fromkeys(("torch.ModuleDict", "torch.ParameterDict"), ModuleDict()),
    "torch.ParameterList": ParameterList(),
    "torch.Optimizer": Optimizer(),
}

"""This module follows the nodes of PyTorch's autograd graph to what they have saved."""

import types
from collections.abc import Iterator
from functools import cache
from typing import Any

from ..._heap import static


def _class_in_c(cls: type) -> type | None:
    """Nodes share no base class. Reading through this one runs no override of the user's."""
    for base in static.bases(cls)[:-1]:
        if type(static.class_dict(base).get("next_functions")) is types.GetSetDescriptorType:
            return base
    return None


def is_node(cls: type) -> bool:
    return _class_in_c(cls) is not None


def saves_tensors(cls: type) -> bool:
    return any(name.startswith("_raw_saved_") for name, _ in _fields(_class_in_c(cls) or object))


def shows_saved_tensors(torch: Any) -> bool:
    return hasattr(torch._C._autograd.SavedTensor, "data")


def edges(node: Any) -> Iterator[tuple[str, object]]:
    for name, descriptor in _fields(_class_in_c(type(node)) or object):
        try:
            found = _field_edges(name, descriptor.__get__(node))
        except RuntimeError:  # Freed by `backward`.
            continue
        yield from [edge for edge in found if edge[1] is not None]


@cache
def _fields(cls: type) -> list[tuple[str, Any]]:
    """Reading `_saved_*` instead would run checkpointed code again."""
    return [
        (name, descriptor)
        for name, descriptor in static.class_dict(cls).items()
        if name in ("variable", "next_functions") or name.startswith("_raw_saved_")
    ]


def _field_edges(name: str, value: Any) -> list[tuple[str, object]]:
    if name == "variable":
        return [(".variable", value)]
    if name == "next_functions":
        return [(f".next_functions[{i}][0]", node) for i, (node, _) in enumerate(value)]
    if type(value) is not tuple:
        return _saved(f".{name}", value)
    return [edge for i, saved in enumerate(value) for edge in _saved(f".{name}[{i}]", saved)]


def _saved(step: str, saved: Any) -> list[tuple[str, object]]:
    return [(f"{step}.{field}", getattr(saved, field, None)) for field in ("data", "unpack_hook")]

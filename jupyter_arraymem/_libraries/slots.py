"""This module finds the slots of Python's own containers, and builds frozen ones anew."""

import collections
import dataclasses
from collections.abc import Container, Iterator, Mapping
from functools import cached_property
from itertools import groupby
from types import MemberDescriptorType, SimpleNamespace, WrapperDescriptorType
from typing import Any

from .._heap import static, steps
from .edits import Code, Slot, Steps


def slots(holder: Any, wanted: Container[int]) -> Iterator[Slot]:
    """Yields the slots of `holder` whose values have wanted addresses."""
    if type(holder) is dict or type(holder) is list:  # By far the most, and with no attributes.
        can_delete = type(holder) is dict
        yield from (Slot(*item, can_delete) for item in steps.stored_items(holder, wanted))
        return
    if static.is_a(holder, tuple) or _is_a_frozen_dataclass(holder):
        fields = _frozen_fields(holder).items()
        yield from (Slot(s, child, is_frozen=True) for s, child in fields if id(child) in wanted)
        return
    if _is_plain_to_set(holder, "item"):
        can_delete = static.is_a(holder, dict) and static.lacks(holder, "__missing__")
        yield from (Slot(*item, can_delete) for item in steps.stored_items(holder, wanted))
    if static.is_a(holder, SimpleNamespace) or _is_plain_to_set(holder, "attr"):
        yield from attributes(
            holder, wanted, has_a_fallback=not static.lacks(holder, "__getattr__")
        )


def attributes(holder: Any, wanted: Container[int], *, has_a_fallback: bool) -> Iterator[Slot]:
    """Yields the stored attributes of an object on which assignment does just that."""
    # Without the attribute, a dataclass could not even be shown.
    can_delete = static.lacks(holder, "__dataclass_fields__") and not has_a_fallback
    for step, child in steps.stored_attributes(holder):
        if id(child) in wanted:
            beneath = type(_of_the_class(holder, step[1:]))
            is_bare = beneath is MemberDescriptorType or static.lacks(holder, step[1:])
            # A cached property is meant to be deleted: it is computed again.
            yield Slot(step, child, (can_delete and is_bare) or beneath is cached_property)


def rebuilt(holder: Any, old: Steps, changes: Mapping[str, Code]) -> Code:
    """Returns an expression for a frozen holder's like, with other values at some steps."""
    if type(holder) is tuple:
        return _tuple(old, len(holder), changes)
    if static.is_a(holder, tuple):
        return (old, "._replace(", *keywords(changes), ")")
    return ("__import__('dataclasses').replace(", old, ", ", *keywords(changes), ")")


def keywords(changes: Mapping[str, Code]) -> Code:
    """Returns the arguments of a call that sets these attributes."""
    return _with_commas([(f"{step[1:]}=", *code) for step, code in changes.items()])


def _tuple(old: Steps, length: int, changes: Mapping[str, Code]) -> Code:
    items: list[Code] = []
    for is_changed, run in groupby(range(length), lambda index: f"[{index}]" in changes):
        first, *rest = indices = list(run)
        if is_changed:
            items += (changes[f"[{index}]"] for index in indices)
        else:
            items.append(("*", old, f"[{first}:{rest[-1] + 1}]") if rest else (old, f"[{first}]"))
    return ("(", *_with_commas(items), ",)" if length == 1 else ")")


def _with_commas(items: list[Code]) -> Code:
    return tuple(piece for item in items for piece in (", ", *item))[1:]


def _frozen_fields(holder: Any) -> dict[str, object]:
    """Empty unless building it anew runs no code of the user's, and leaves nothing out."""
    if type(holder) is tuple:
        return {f"[{index}]": item for index, item in enumerate(holder)}
    stored = dict(steps.stored_attributes(holder))
    if static.is_a(holder, tuple):
        names, method = _of_the_class(holder, "_fields"), _of_the_class(holder, "_replace")
        if stored or type(names) is not tuple or _file_of(method) != collections.__file__:
            return {}
        return dict(steps.named_fields(holder))
    declared = _of_the_class(holder, "__dataclass_fields__").values()
    is_generated = _file_of(_of_the_class(holder, "__init__")) == "<string>"
    is_generated &= static.class_attribute(type(type(holder)), "__call__") is vars(type)["__call__"]
    is_all = stored.keys() == {f".{field.name}" for field in declared if field.init}
    return stored if is_generated and is_all and static.lacks(holder, "__post_init__") else {}


def _is_a_frozen_dataclass(holder: object) -> bool:
    options = _of_the_class(holder, "__dataclass_params__")
    return static.module_name(type(options)) == dataclasses.__name__ and bool(options.frozen)


def _is_plain_to_set(holder: object, kind: str) -> bool:
    """Whether assigning and deleting an item or an attribute do just that."""
    methods = (_of_the_class(holder, f"__{verb}{kind}__") for verb in ("set", "del"))
    return all(type(method) is WrapperDescriptorType for method in methods)


def _file_of(function: Any) -> str | None:
    return function.__code__.co_filename if type(function) is type(_file_of) else None


def _of_the_class(holder: object, name: str) -> Any:
    return static.class_attribute(type(holder), name)

"""Hugging Face's models return outputs with fields that are often not needed."""

from collections.abc import Container as Addresses
from collections.abc import Iterator
from typing import Any

from .._heap import steps
from .container import Container, attribute, is_stock
from .edits import LossKind, Slot

_KINDS: dict[str, LossKind] = {
    **dict.fromkeys(("cache", "past_key_values", "cache_params"), "holder"),
    **dict.fromkeys(("hidden_states", "attentions"), "state"),
}
"""These fields are less of a loss than the model's result, and a cache is the least."""


class ModelOutput(Container):
    """This ordered dictionary has each item as an attribute too, and refuses `del`."""

    def slots(self, parent: Any, wanted: Addresses[int]) -> Iterator[Slot]:
        """Setting an item sets both, and keeps the positions by which it is unpacked."""
        if is_stock(parent, "__setitem__", "transformers"):
            for step, child in steps.stored_items(parent, wanted):
                has_both = attribute(parent, step[2:-2]) is child
                yield Slot(step, child, is_the_librarys=True, references=1 + has_both)

    def spare_kind(self, step: str) -> LossKind:
        return _KINDS.get(step[2:-2], "part")


CONTAINERS = {"transformers.ModelOutput": ModelOutput()}

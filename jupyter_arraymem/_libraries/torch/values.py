"""This module reads a tensor's values, and compares two on their device."""

from typing import Any

from ..values import Values
from .tensors import Tensors

_ON_A_DEVICE = 2**24
"""The bytes of a piece there, where each call has a delay of its own."""


class TensorValues(Values):
    """These are the items of a plain tensor. They are read as integers of the same size."""

    def __init__(self, torch: Any, tensors: Tensors, tensor: Any) -> None:
        dtype = str(tensor.dtype).removeprefix("torch.")
        super().__init__(tuple(tensor.shape), dtype, tensor.numel(), tensor.nbytes)
        self._torch, self._tensors, self._tensor = torch, tensors, tensor
        self._integers = getattr(torch, f"int{8 * tensor.element_size()}")
        self.device = tensor.device
        self.piece = self.piece if tensor.is_cpu else _ON_A_DEVICE

    def read(self, items: slice) -> Any:
        with self._tensors.without_hooks():
            # Showing the user's own storage to NumPy would stop it from being resized for good.
            return self._some(items).to("cpu", copy=True).numpy()

    def has_the_same(self, other: Values, items: slice) -> bool:
        if not isinstance(other, TensorValues) or other.device != self.device:
            return super().has_the_same(other, items)
        with self._tensors.without_hooks():
            return bool(self._torch.equal(self._some(items), other._some(items)))

    def _some(self, items: slice) -> Any:
        whole = self._tensor.detach().view(self._integers)
        if whole.is_contiguous():
            return whole.view(-1)[items]
        return whole.take(self._torch.arange(*items.indices(self.length), device=self.device))

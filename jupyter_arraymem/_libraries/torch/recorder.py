"""This module follows PyTorch's eager operations: each new storage counts until it dies.

It sees neither an operation's inner workspace nor the inside of a compiled function.
"""

import os
import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice
from types import FrameType
from typing import Any

from ..._heap.boundary import is_users_file
from ..._model.block import HOST
from ..._model.breakdown import AtPeak, LiveAllocation, Origin, Phase
from ..._model.errors import log_failure, logged
from ..._model.tally import Tally
from ..out_of_memory import find

_OPTIMIZERS = os.path.join("torch", "optim", "optimizer.py")
_SEQUENCES = list, tuple
_MOST_NODES = 2**17
"""The origins of so many of the latest autograd nodes are kept, at least."""
_BLOCK = 512
"""A device's allocator rounds each request up to this."""


class Recorder:
    """This writes the storages that operations make to a tally, each with its line and module."""

    def __init__(self, tally: Tally, torch: Any, *, plain: tuple[type, ...] = ()) -> None:
        """It sees through any subclass of Tensor that is not `plain`, to the tensors inside."""
        self._tally, self._torch = tally, torch
        self._plain = {torch.Tensor, torch.nn.Parameter, *plain}
        self._storages: dict[int, tuple[weakref.ref[Any], str, int]] = {}
        self._of_nodes: dict[int, Origin] = {}
        self._may_allocate: dict[int, tuple[bool, object]] = {}
        """Caches `_may_allocate` by address, since an operation is slow to hash, and keeps it."""
        self._paths: dict[int, tuple[weakref.ref[Any], dict[int, str]]] = {}
        self._calls_a_module = torch.nn.Module._wrapped_call_impl.__code__
        self._runs_backward = torch.autograd.graph._engine_run_backward.__code__
        self._next_node = torch._C._autograd._get_sequence_nr
        self._running_node = torch._C._current_autograd_node
        self.has_run_backward = False

    @contextmanager
    def recording(self) -> Iterator[None]:
        try:
            with _mode_class(self._torch)(self):
                yield
        finally:
            self._storages.clear()

    def dispatch(self, operation: Any, types: Any, arguments: Any, keywords: Any) -> Any:
        if types and not self._plain.issuperset(types):
            return NotImplemented
        if (known := self._may_allocate.get(id(operation))) is None:
            known = self._may_allocate[id(operation)] = _may_allocate(operation), operation
        given = self._sizes_given(operation, arguments, keywords) if known[0] else None
        try:
            results = self.run(operation, arguments, keywords)
        except Exception as error:
            if find(error):
                with logged("Noting a refused request"):
                    self._refuse(operation, arguments, keywords)
            raise
        try:  # Unlike `logged`, this costs nothing.
            origin = self._note_the_node(operation)
            if given is not None:
                self._note_results(operation, results, given, origin)
        except Exception:
            log_failure("Following a PyTorch operation")
        return results

    def run(self, operation: Any, arguments: Any, keywords: Any) -> Any:
        return operation(*arguments, **keywords)

    def tensors_in(self, *values: Any) -> list[Any]:
        found, tensor = [], self._torch.Tensor
        for value in values:
            if isinstance(value, tensor):
                if value.layout is self._torch.strided:
                    found.append(value)
            elif isinstance(value, _SEQUENCES):
                found += self.tensors_in(*value)
        return found

    def _sizes_given(self, operation: Any, arguments: Any, keywords: Any) -> dict[int, int] | None:
        """Returns the bytes of each storage that is handed in, by its address."""
        try:
            with self._torch._C.DisableTorchFunction():
                tensors = self.tensors_in(*arguments, *keywords.values())
                storages = [tensor.untyped_storage() for tensor in tensors]
            # `torch.tensor` hands its new tensor in, and so does `from_numpy` its borrowed one.
            if operation.__name__.startswith("lift_fresh") and storages[0].resizable():
                return {}
            return {id(storage): storage.nbytes() for storage in storages}
        except Exception:
            log_failure("Following a PyTorch operation")
            return None

    def _note_the_node(self, operation: Any) -> Origin | None:
        """The node that autograd has just made, if it has, is this operation's."""
        if (node := self._next_node() - 1) in self._of_nodes or self._running_node():
            return None
        if len(self._of_nodes) > 2 * _MOST_NODES:
            self._of_nodes = dict(islice(self._of_nodes.items(), _MOST_NODES, None))
        return self._of_nodes.setdefault(node, self._origin(operation))

    def _note_results(
        self, operation: Any, results: Any, given: dict[int, int], origin: Origin | None
    ) -> None:
        with self._torch._C.DisableTorchFunction():
            for tensor in self.tensors_in(results):
                storage = tensor.untyped_storage()
                known, nbytes = self._storages.get(id(storage)), storage.nbytes()
                if nbytes != (known[2] if known else given.get(id(storage), 0)):
                    origin = origin or self._origin(operation)
                    self._follow(tensor, storage, nbytes, origin)

    def _follow(self, tensor: Any, storage: Any, nbytes: int, origin: Origin) -> None:
        if tensor.is_meta:
            return
        key, device = id(storage), device_name(tensor)
        self._storages[key] = weakref.ref(storage, lambda _: self._forget(key)), device, nbytes
        self.add(device, key, _allocation(tensor, nbytes, origin))

    def add(self, device: str, key: int, made: LiveAllocation) -> None:
        self._tally.add(device, key, made.nbytes, [made].copy)

    def _forget(self, key: int) -> None:
        if known := self._storages.pop(key, None):
            self._tally.remove(known[1], key)

    def _refuse(self, operation: Any, arguments: Any, keywords: Any) -> None:
        """The error has no shape, so the operation is repeated on tensors that have no data."""
        torch = self._torch
        wanted = keywords.get("device") or self.tensors_in(arguments)[0].device

        def hollow(tensor: Any) -> Any:
            return torch.empty_like(tensor, device="meta")

        tree = arguments, keywords | ({"device": "meta"} if "device" in keywords else {})
        arguments, keywords = torch.utils._pytree.tree_map_only(torch.Tensor, hollow, tree)
        origin, device = self._origin(operation), _name_of(wanted)
        made = self.tensors_in(operation(*arguments, **keywords))
        asked = [_allocation(tensor, tensor.nbytes, origin) for tensor in made]
        self._tally.refuse(AtPeak(device, sum(each.nbytes for each in asked), asked))

    def _origin(self, operation: Any) -> Origin:
        node = self._running_node()
        phase: Phase | None = "backward" if node else None
        self.has_run_backward |= bool(node)
        stack: tuple[tuple[str, int], ...] = ()
        modules = []
        frame: FrameType | None = sys._getframe(2)
        while frame is not None:
            if (code := frame.f_code) is self._calls_a_module:
                modules.append(frame.f_locals["self"])
            elif stack:
                if code.co_name == "<module>":  # It is the cell, which no model has called.
                    break
            elif code is self._runs_backward and node and not modules:
                break
            elif is_users_file(code.co_filename):
                stack = ((code.co_filename, frame.f_lineno),)
            elif not (modules or node) and code.co_filename.endswith(_OPTIMIZERS):
                phase = "optimizer"
            frame = frame.f_back
        if node and not (stack or modules):  # It is no checkpoint's second run of the user's code.
            return self._of_nodes.get(node._sequence_nr(), Origin())._replace(phase=phase)
        return Origin(stack, self._layer(modules), phase, operation.__name__)

    def _layer(self, modules: list[Any]) -> str | None:
        """Returns the path of the innermost running module, from the outermost that has it."""
        for outer in reversed(modules):
            known = self._paths.get(id(outer))
            if known is None or known[0]() is not outer:
                paths = {id(inner): path for path, inner in outer.named_modules()}
                known = self._paths[id(outer)] = weakref.ref(outer), paths
            if (path := known[1].get(id(modules[0]))) is not None:
                is_named = path and not path[0].isdigit()
                return path if is_named else f"{type(outer).__name__}.{path}".rstrip(".")
        return None


def _may_allocate(operation: Any) -> bool:
    """Tells whether an operation can make or grow a storage. Views and in-place ones cannot."""
    name = operation.__name__
    if getattr(operation, "namespace", None) != "aten" or "resize" in name or "lift_fresh" in name:
        return True
    # `reshape` and its like may copy. They get here whole in inference mode.
    if operation._can_decompose() or any(each.is_out for each in operation._schema.arguments):
        return True
    return not all(each.alias_info for each in operation._schema.returns)


def device_name(tensor: Any) -> str:
    return _name_of(tensor.device)


@cache
def _name_of(device: Any) -> str:
    return HOST if device.type == "cpu" else f"{device.type}:{device.index or 0}"


def _allocation(tensor: Any, nbytes: int, origin: Origin) -> LiveAllocation:
    shape = None if tensor.is_nested else tuple(tensor.shape)
    nbytes = -(-nbytes // _BLOCK) * _BLOCK if tensor.is_cuda else nbytes
    return LiveAllocation(nbytes, shape, _dtype_name(tensor.dtype), origin)


@cache
def _dtype_name(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")


@cache
def _mode_class(torch: Any) -> Any:
    class Mode(torch.utils._python_dispatch.TorchDispatchMode):  # type: ignore[misc]
        """This hands each operation to a recorder, and leaves `torch.compile` as it is."""

        supports_higher_order_operators = True
        ignore_compile_internals = classmethod(lambda _: True)
        _should_skip_dynamo = classmethod(lambda _: False)

        def __init__(self, recorder: Recorder) -> None:
            super().__init__()
            self._recorder = recorder

        def __torch_dispatch__(
            self, func: Any, types: Any, args: Any = (), kwargs: Any = None
        ) -> Any:
            return self._recorder.dispatch(func, types, args, kwargs or {})

    # PyTorch's own way to keep the compiler out would import it, and wrap every operation.
    frames = torch._C._dynamo.eval_frame
    skip = frames._FrameExecStrategy(frames._FrameAction.SKIP, frames._FrameAction.SKIP)
    frames.set_code_exec_strategy(Mode.__torch_dispatch__.__code__, skip)
    return Mode

"""This module follows PyTorch's eager operations: each new storage counts until it dies.

It sees neither an operation's inner workspace nor the inside of a compiled function.
"""

import os
import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import islice
from types import FrameType
from typing import Any

from ..._heap.boundary import is_users_file
from ..._model.block import HOST
from ..._model.breakdown import AtPeak, LiveAllocation, Origin, Phase
from ..._model.errors import logged
from ..._model.tally import Tally
from ..out_of_memory import find

_OPTIMIZERS = os.path.join("torch", "optim", "optimizer.py")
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
        try:
            results = self.run(operation, arguments, keywords)
        except Exception as error:
            if find(error):
                with logged("Noting a refused request"):
                    self._refuse(operation, arguments, keywords)
            raise
        with logged("Following a PyTorch operation"):
            self._note(operation, arguments, keywords, results)
        return results

    def run(self, operation: Any, arguments: Any, keywords: Any) -> Any:
        return operation(*arguments, **keywords)

    def tensors_in(self, *values: Any) -> Iterator[Any]:
        for value in values:
            if isinstance(value, self._torch.Tensor):
                if value.layout is self._torch.strided:
                    yield value
            elif isinstance(value, list | tuple):
                yield from self.tensors_in(*value)

    def _note(self, operation: Any, arguments: Any, keywords: Any, results: Any) -> None:
        origin, given = None, None
        with self._torch._C.DisableTorchFunction():
            # The node that autograd has just made is this operation's.
            if (node := self._next_node() - 1) not in self._of_nodes and not self._running_node():
                origin = self._of_nodes[node] = self._origin(operation)
                if len(self._of_nodes) > 2 * _MOST_NODES:
                    self._of_nodes = dict(islice(self._of_nodes.items(), _MOST_NODES, None))
            for tensor in self.tensors_in(results):
                storage = tensor.untyped_storage()
                known, nbytes = self._storages.get(id(storage)), storage.nbytes()
                if nbytes == (known[2] if known else 0):
                    continue
                if given is None:
                    inputs = self.tensors_in(arguments, *keywords.values())
                    given = {id(each.untyped_storage()) for each in inputs}
                # `torch.tensor` hands its new tensor in, and so does `from_numpy` its borrowed one.
                is_handed_in = operation.__name__.startswith("lift_fresh") and storage.resizable()
                if known or is_handed_in or id(storage) not in given:
                    origin = origin or self._origin(operation)
                    self._follow(tensor, storage, origin)

    def _follow(self, tensor: Any, storage: Any, origin: Origin) -> None:
        if tensor.device.type == "meta":
            return
        key, made = id(storage), _allocation(tensor, storage.nbytes(), origin)
        device = device_name(tensor)
        reference = weakref.ref(storage, lambda _: self._forget(key))
        self._storages[key] = reference, device, storage.nbytes()
        self.add(device, key, made)

    def add(self, device: str, key: int, made: LiveAllocation) -> None:
        self._tally.add(device, key, made.nbytes, [made].copy)

    def _forget(self, key: int) -> None:
        if known := self._storages.pop(key, None):
            self._tally.remove(known[1], key)

    def _refuse(self, operation: Any, arguments: Any, keywords: Any) -> None:
        """The error has no shape, so the operation is repeated on tensors that have no data."""
        torch = self._torch
        wanted = keywords.get("device") or next(self.tensors_in(arguments)).device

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
            elif code is self._runs_backward and node and not (stack or modules):
                break
            elif not stack and is_users_file(code.co_filename):
                stack = ((code.co_filename, frame.f_lineno),)
            elif code.co_filename.endswith(_OPTIMIZERS) and not (stack or modules or node):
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


def device_name(tensor: Any) -> str:
    return _name_of(tensor.device)


def _name_of(device: Any) -> str:
    return HOST if device.type == "cpu" else f"{device.type}:{device.index or 0}"


def _allocation(tensor: Any, nbytes: int, origin: Origin) -> LiveAllocation:
    shape = None
    with suppress(RuntimeError):  # A nested tensor has none.
        shape = tuple(tensor.shape)
    nbytes = -(-nbytes // _BLOCK) * _BLOCK if tensor.device.type == "cuda" else nbytes
    return LiveAllocation(nbytes, shape, str(tensor.dtype).removeprefix("torch."), origin)


@cache
def _mode_class(torch: Any) -> Any:
    class Mode(torch.utils._python_dispatch.TorchDispatchMode):  # type: ignore[misc]
        """This hands each operation to a recorder, and leaves `torch.compile` as it is."""

        supports_higher_order_operators = True
        ignore_compile_internals = classmethod(lambda _: True)
        _should_skip_dynamo = classmethod(lambda _: "torch._dynamo" in sys.modules)

        def __init__(self, recorder: Recorder) -> None:
            super().__init__()
            self._recorder = recorder

        def __torch_dispatch__(
            self, func: Any, types: Any, args: Any = (), kwargs: Any = None
        ) -> Any:
            return self._recorder.dispatch(func, types, args, kwargs or {})

    return Mode

"""This module foresees a PyTorch call, by running it on fake tensors, which have no data.

Each real tensor is swapped for its fake as it is handed to PyTorch, before autograd sees it. So
gradients and the optimizer's updates go to the fakes, and no model needs to be copied.
"""

import importlib
import math
import sys
import threading
import traceback
import weakref
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, nullcontext
from functools import cache, partial
from typing import Any

from ..._heap import static
from ..._model.breakdown import LiveAllocation
from ..._model.outcomes import Note
from ..._model.tally import Tally
from ..expression import Expression
from ..profiling import Candidate, Resizing, Trial, Unforeseeable, replaced, users_stack
from .recorder import Recorder, device_name

_NEEDS_VALUES = ("DataDependent", "DynamicOutputShape", "GuardOnDataDependent")
_KEEP_A_WORKSPACE = ("mkldnn_rnn_layer.", "_cudnn_rnn.", "miopen_rnn.")
"""These operations keep a large workspace for the backward pass, which is empty on fakes."""
_LEAVE_PYTORCH = ("numpy", "__array__", "tolist", "data_ptr", "__dlpack__", "__reduce_ex__")


class TorchForecaster:
    """This foresees one call, with nothing computed and no tensor changed."""

    def __init__(self, call: Expression, torch: Any) -> None:
        self._call, self._torch = call, torch
        self._first: tuple[Trial, _FakeRun] | None = None
        self._left_gradients: set[int] = set()

    def arrays_in(self, value: object, reached: Iterable[object]) -> list[Any]:
        return [each for each in reached if static.is_a(each, self._torch.Tensor)]

    def shards(self, array: Any, axis: int) -> int:
        return 1

    def trial(self, resizing: Resizing, around: Any = nullcontext) -> Trial:
        """An optimizer's first step makes its state, so the step after it is the one to foresee.

        The first trial runs both. Later ones start with what that first step was seen to leave.
        """
        run = _FakeRun(self._torch, resizing, self._left_gradients)
        with ExitStack() as stack:
            run.enter(stack)
            stack.enter_context(around())
            self._once(run)
            if runs_twice := self._first is None and bool(run.state_made()):
                self._left_gradients = run.tensors_with_gradients()
                self._once(run)
            trial = run.outcome()._replace(traces=1 + runs_twice)
        self._first = self._first or (trial, run)
        return trial

    def candidates(self) -> Iterator[Candidate]:
        if self._first is None:
            return
        (trial, run), torch = self._first, self._torch
        kind = trial.peak.device.partition(":")[0]
        is_old = kind == "cuda" and torch.cuda.get_device_capability(trial.peak.device) < (8, 0)
        half = "float16" if is_old else "bfloat16"
        changes = [
            (
                f"torch.autocast({kind!r}, dtype=torch.{half})",
                Note("autocast" if run.has_run_backward else "half precision"),
                partial(torch.autocast, kind, dtype=getattr(torch, half)),
            )
        ]
        if run.has_made_a_graph and not run.has_run_backward:
            changes.insert(0, ("torch.no_grad()", Note("no gradients"), torch.no_grad))
        for opening, costs, around in changes:
            code = f"with {opening}:\n    {self._call.text}"
            yield Candidate(code, costs, partial(self._needs, around))

    def _needs(self, around: Any) -> int:
        return self.trial(Resizing(), around).needs

    def _once(self, run: "_FakeRun") -> None:
        try:
            self._call.run(self._call.inputs())
        except Exception as error:
            if static.type_name(error).startswith(_NEEDS_VALUES):
                raise Unforeseeable.after(error, Note("needs values")) from None
            if run.guesses:
                raise Unforeseeable(Note("needs values"), run.guesses[-1:]) from None
            raise
        if run.has_read_a_loss and not run.has_run_backward:  # As in `if isnan(loss): return`.
            raise Unforeseeable(Note("needs values"), run.guesses[-1:])


class _FakeRun(Recorder):
    """This is one run on fakes. It also counts the tensors that were there before."""

    def __init__(self, torch: Any, resizing: Resizing, with_gradients: set[int]) -> None:
        """The tensors at the addresses `with_gradients` start with one, even if they have none."""
        self._with_gradients = with_gradients
        self._fakes = importlib.import_module("torch._subclasses.fake_tensor")
        super().__init__(Tally(), torch, plain=(self._fakes.FakeTensor,))
        self._mode, self._resizing = (
            self._fakes.FakeTensorMode(allow_non_fake_inputs=True),
            resizing,
        )
        self._twins: dict[int, tuple[Any, Any]] = {}
        """By the address of a real tensor: itself, and its fake."""
        self._older: dict[int, weakref.ref[Any]] = {}
        self._read, self._released = Counter[str](), Counter[str]()
        self._levels = defaultdict[str, list[tuple[LiveAllocation, int]]](list)
        """By device: each allocation, and the bytes above the start once it was made."""
        self.guesses: list[tuple[str, int]] = []
        self.has_made_a_graph = self.has_read_a_loss = False

    def enter(self, stack: ExitStack) -> None:
        torch = self._torch
        stack.callback(self._let_go)
        # It logs the traceback of an error, and then raises that.
        stack.enter_context(replaced(self._fakes.log, "disabled", True))
        refuse = partial(_refuse, Note("writes a file"))
        stack.enter_context(replaced(torch.serialization, "_open_zipfile_writer", refuse))
        if compiler := sys.modules.get("torch._dynamo"):
            stack.enter_context(compiler.set_stance("force_eager"))
        stack.callback(torch.clear_autocast_cache)
        stack.enter_context(torch.autograd.set_multithreading_enabled(False))
        # In 2.9, a checkpoint that has run out of memory leaves its hooks on while the error lives.
        if torch._C._autograd._top_saved_tensors_default_hooks(True):
            detach = torch.Tensor.detach
            stack.enter_context(torch.autograd.graph.saved_tensors_hooks(detach, detach))
        self._swap_inside_autograd(stack)
        for mode in (self._mode, self.recording(), _swapping_class(torch)(self)):
            stack.enter_context(mode)

    def _swap_inside_autograd(self, stack: ExitStack) -> None:
        """A custom function's arguments pass no mode, and a backward pass runs with ours off.

        That pass runs the user's code again if it has a checkpoint.
        """
        torch, thread = self._torch, threading.get_ident()
        utilities, swapping = torch._functorch.utils, _swapping_class(torch)
        run_backward, unwrap = torch.autograd._engine_run_backward, utilities.unwrap_dead_wrappers

        def is_ours() -> bool:
            return threading.get_ident() == thread

        def backward(*arguments: Any, **keywords: Any) -> Any:
            with swapping(self) if is_ours() else nullcontext():
                return run_backward(*arguments, **keywords)

        def given_to_a_function(arguments: Any) -> Any:
            with torch._C.DisableTorchFunction():
                return unwrap(self._swapped(arguments) if is_ours() else arguments)

        stack.enter_context(replaced(torch.autograd, "_engine_run_backward", backward))
        stack.enter_context(replaced(utilities, "unwrap_dead_wrappers", given_to_a_function))

    def state_made(self) -> set[int]:
        """Returns the addresses of the allocations that an optimizer has made and kept."""
        alive = (each for d in self._tally.highs() for each in self._tally.now(d).allocations)
        return {id(each) for each in alive if each.origin.phase == "optimizer" and each.shape}

    def tensors_with_gradients(self) -> set[int]:
        """Returns the addresses of the real tensors whose fakes now have a gradient."""
        leaves = ((key, fake) for key, (_, fake) in self._twins.items() if fake.is_leaf)
        return {key for key, fake in leaves if self.tensors_in(fake.grad)}

    def outcome(self) -> Trial:
        needs = {d: self._read[d] + self._most_with_state(d) for d in self._tally.highs()}
        if not needs:
            raise Unforeseeable(Note("no computation"), ())
        device = max(needs, key=lambda name: (not name.startswith("cpu"), needs[name]))
        guesses = list(dict.fromkeys(self.guesses))
        return Trial(self._tally.peak(device), needs[device], guesses=guesses)

    def _most_with_state(self, device: str) -> int:
        """Returns the highest level, had the optimizer's state been there from the start."""
        state, most, still_to_come = self.state_made(), 0, 0
        for made, level in reversed(self._levels[device]):
            most = max(most, level + still_to_come)
            still_to_come += made.nbytes * (id(made) in state)
        return most

    def add(self, device: str, key: int, made: LiveAllocation) -> None:
        super().add(device, key, made)
        self._levels[device].append((made, self._tally.level(device) - self._released[device]))

    def run(self, operation: Any, arguments: Any, keywords: Any) -> Any:
        if operation.__name__.startswith(_KEEP_A_WORKSPACE) and self._torch.is_grad_enabled():
            raise Unforeseeable(Note("has a workspace"))
        try:
            with self._torch._C.DisableTorchFunction():
                return operation(*arguments, **keywords)
        except self._fakes.DataDependentOutputException:
            if operation.__name__ != "_local_scalar_dense.default":
                raise
            return self._guess(arguments[0])

    def call(self, function: Any, arguments: Any, keywords: Any) -> Any:
        """Calls any function of PyTorch's, with fakes in place of real tensors."""
        torch, name = self._torch, getattr(function, "__name__", "")
        if name in ("__hash__", "__repr__", "__format__"):
            return id(arguments[0]) if name == "__hash__" else "<fake tensor>"
        if name in _LEAVE_PYTORCH:
            raise Unforeseeable(Note("needs values"))
        result = function(*self._swapped(arguments), **self._swapped(keywords))
        if isinstance(result, torch.Tensor):
            self.has_made_a_graph |= result.grad_fn is not None
        if name in ("item", "__float__") and isinstance(result, float) and math.isnan(result):
            self.has_read_a_loss |= arguments[0].requires_grad
        return result

    def _swapped(self, tree: Any) -> Any:
        return self._torch.utils._pytree.tree_map_only(self._torch.Tensor, self._twin, tree)

    def _twin(self, real: Any) -> Any:
        if isinstance(real, self._fakes.FakeTensor):
            return real
        if id(real) not in self._twins:
            gradient = real.grad if real.is_leaf else None
            fake = self._hollow(real)
            if gradient is not None and fake.shape == real.shape:
                fake.grad = self._hollow(gradient)
            elif id(real) in self._with_gradients:
                fake.grad = self._hollow(real, has_own_storage=True).requires_grad_(False)
            self._twins[id(real)] = real, fake
        return self._twins[id(real)][1]

    def _hollow(self, real: Any, *, has_own_storage: bool = False) -> Any:
        """Returns a fake that is a leaf, so that no backward pass reaches a real graph."""
        torch = self._torch
        with torch.utils._python_dispatch._disable_current_modes(), torch.inference_mode(False):
            if has_own_storage or id(real) in self._resizing.axes:
                with self._mode:
                    shape = self._resizing.shape_of(real)
                    fake = torch.empty(shape, dtype=real.dtype, device=real.device)
            else:
                fake = self._mode.from_tensor(real.detach(), static_shapes=True)
            fake.requires_grad_(real.requires_grad)
        storage, device = fake.untyped_storage(), device_name(fake)
        if id(storage) not in self._older:
            self._read[device] += (nbytes := storage.nbytes())
            release = partial(self._release, id(storage), device, nbytes)
            self._older[id(storage)] = weakref.ref(storage, release)
        return fake

    def _release(self, key: int, device: str, nbytes: int, _: object) -> None:
        self._released[device] += nbytes
        self._older.pop(key, None)

    def _guess(self, fake: Any) -> Any:
        """An older tensor, such as an optimizer's count of steps, gives the value that it has."""
        real = next((real for real, twin in self._twins.values() if twin is fake), None)
        if real is not None:
            with self._torch.utils._python_dispatch._disable_current_modes():
                return real.item()
        if _is_in_a_grad_scaler():
            return 0.0
        if not fake.is_floating_point():
            raise Unforeseeable(Note("needs values"))
        self.guesses += users_stack()
        return math.nan

    def _let_go(self) -> None:
        self._older.clear()
        self._twins.clear()


def _refuse(reason: Note, *_: object, **__: object) -> None:
    raise Unforeseeable(reason)


def _is_in_a_grad_scaler() -> bool:
    """It asks whether any gradient has overflowed, and would skip the optimizer's step."""
    stack = traceback.walk_stack(sys._getframe())
    return any(frame.f_code.co_filename.endswith("grad_scaler.py") for frame, _ in stack)


@cache
def _swapping_class(torch: Any) -> Any:
    class Swapping(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
        """This hands each call of PyTorch's to a run on fakes."""

        def __init__(self, run: _FakeRun) -> None:
            self._run = run

        def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
            return self._run.call(func, args, kwargs or {})

    return Swapping

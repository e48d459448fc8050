"""JAX's arrays come from the list that each started backend keeps."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from itertools import compress, filterfalse, repeat
from operator import attrgetter, is_not
from typing import Any, Literal, NamedTuple
from weakref import WeakKeyDictionary

from ..._heap import static
from ..._heap.deadline import Deadline
from ..._model.block import Allocation, Level, Levels, Usage
from ..._model.breakdown import CompiledProgram
from ..._model.errors import log_failure
from ..._model.records import Program
from ..._model.tally import Tally
from .. import internal_parts, threads
from ..adapter import Autograd, Remedies
from ..container import Transparent
from ..edits import Rewrite
from ..expression import Expression
from ..internal_parts import ANY_ACCELERATOR as ANY_ACCELERATOR
from ..internal_parts import BlindSpots, BulkReader, Compiler, DeferredReading, DeviceAllocator
from ..internal_parts import ErrorWords as ErrorWords
from ..profiling import Profiler
from ..values import Reading, Values
from . import choice, compiler, internals, values
from .compiler import Programs, program_name
from .devices import device_name
from .forecaster import JaxForecaster
from .recorder import Recorder

_PACKED = re.compile(r"(?:u?int|float)([1-7])(?:_\w+)?")
_PADDING = {"tpu"}
"""The platforms that round an array up to whole tiles."""
_CACHES = (
    "jax.clear_caches() would free it, but every jitted function is then traced again, and one "
    "whose globals have changed or gone since may fail or silently give another result. It is "
    "safer to delete the jitted function that uses it, and to pass large arrays as arguments."
)


class _Layout(NamedTuple):
    """This is all that arrays of one shape, dtype and sharding have in common."""

    devices: dict[Any, str]
    nbytes: int
    shape: tuple[int, ...]
    dtype: str
    whole_shape: tuple[int, ...] | None
    is_padded: bool


class JaxAdapter(
    BulkReader, DeviceAllocator, Compiler, Autograd, Reading, Remedies, BlindSpots, Profiler
):
    """This adapter reads the arrays, allocators and compiled programs of JAX."""

    name = "jax"
    module = "jax"
    containers = dict.fromkeys(("jaxlib", "ml_dtypes", "nanobind"), Transparent())
    error_words = internal_parts.ErrorWords(
        {
            "cpu": r"Out of memory allocating \d+ bytes\.",
            "tpu": r"out of memory in memory space hbm",
            ANY_ACCELERATOR: r"RESOURCE_EXHAUSTED.*(?i:out of memory|allocat|\bOOM\b|to reserve)",
        },
        signature="RESOURCE_EXHAUSTED",
        false_alarms=r"memory space [vs]mem|Shared memory size limit",  # Of one GPU kernel.
    )

    is_compiled_function = staticmethod(internals.is_or_wraps_a_jitted_function)
    is_opaque = staticmethod(internals.is_staged)
    is_weak_cache = staticmethod(internals.is_weak_cache)
    strong_caches = staticmethod(internals.argument_memos)
    refused_program = staticmethod(choice.refused)
    clearings = staticmethod(compiler.stale_traces)

    def __init__(self) -> None:
        self._layouts: dict[tuple[int, int], _Layout] = {}
        self._compiled = Programs()
        self._largest = WeakKeyDictionary[Any, tuple[object, CompiledProgram | None]]()
        self._has_statistics: dict[str, bool] = {}
        """By device, once it has been asked."""

    def handles(self, cls: type) -> bool:
        # Tracers, typed keys and refs are ordinary objects, which may hold one of these.
        return cls is internals.array_class()

    def census(self) -> Sequence[Any]:
        self._layouts.clear()  # Its ids hold only while the arrays of one census are alive.
        if not threads.is_ours():  # It runs the user's finalisers.
            internals.finish_releases()
        arrays: list[Any] = []
        for client in internals.started_clients():
            arrays += client.live_arrays()
        arrays.reverse()
        return arrays

    def allocations(self, array: Any) -> Iterable[Allocation]:
        """Describes an array. Three of these calls can kill a kernel, so their order matters.

        `is_ready` crashes on a deleted array. The pointer of one that is not ready would block. And
        that of one whose allocation failed aborts, where `block_until_ready` only raises.
        """
        alias = internals.private_alias(array)
        if alias is None:
            return ()
        devices, nbytes, shape, dtype, whole_shape, is_padded = self._layout(array)
        try:
            ready = alias.is_ready()
            if ready:
                alias.block_until_ready()  # Returns at once, or raises if the array failed.
        except MemoryError:
            raise
        except Exception:  # The user gets this error when they use the array.
            return ()
        if ready and is_padded:
            nbytes = alias.on_device_size_in_bytes() // len(alias.sharding.device_set)
        addresses = _addresses(alias, devices) if ready else repeat(None)
        return [
            Allocation(
                None, name, address, nbytes, shape, dtype, "unsure",
                1.0, False, None, whole_shape, not ready,
            )
            for name, address in zip(devices.values(), addresses, strict=False)
        ]  # fmt: skip

    def hidden_edges(self, array: Any) -> Iterable[tuple[str, object]]:
        found = self.referents_of([array])
        return [(f".{internals.HOST_COPY}", copy) for holder, [copy] in found if holder is array]

    def referents_of(self, arrays: list[Any]) -> Iterable[tuple[Any, list[object]]]:
        if not hasattr(internals.array_class(), internals.HOST_COPY):
            return []
        copy_of = attrgetter(internals.HOST_COPY)
        printed = compress(arrays, map(is_not, map(copy_of, arrays), repeat(None)))
        return [
            (holder, [copy_of(array)])
            for array in printed
            if type(copy_of(array)) is not tuple  # What `delete` leaves.
            for holder in internals.host_copy_holders(array)
        ]

    def attachments(self) -> Mapping[str, str]:
        meaning = "host copies, which JAX keeps in each array that has been printed or fetched"
        return {f".{internals.HOST_COPY}": meaning}

    def rewrites(self, array: Any) -> Iterable[Rewrite]:
        # No call takes the host copy out of an array, but a new array has none.
        if (cuts := [(array, c) for _, c in self.hidden_edges(array)]) and not array.is_deleted():
            yield Rewrite("host copy", "the copy on the host", ".copy()", cuts=cuts)

    def values(self, array: Any, shared: dict[str, Any]) -> list[Values] | None:
        is_packed = _PACKED.fullmatch(str(array.dtype))  # Showing it to NumPy would copy it.
        return None if is_packed else values.values_of(self.library, array, shared)

    def cast(self, array: Any, dtype: str) -> Rewrite | None:
        return Rewrite("dtype", "", f".astype({dtype!r})") if len(array.devices()) == 1 else None

    def without_replicas(self, array: Any) -> Rewrite | None:
        return values.without_replicas(self.library, array)

    def relation(self, older: Any, younger: Any) -> Literal["keeps", "lends"] | None:
        made = younger.traceback
        if made is None:
            # Without tracebacks, nothing tells which of two arrays holds the other.
            return "lends"
        if made is older.traceback:
            # Printing and `addressable_shards` cache arrays in their parent, with its traceback.
            return "keeps"
        return "lends" if made.frames[0].file_name.endswith("dlpack.py") else None

    def devices(self) -> Iterable[str]:
        return map(device_name, _local_devices())

    def pool_note(self) -> str:
        return (
            "in JAX's pool. What JAX arrays give back stays there, for JAX alone. To leave other "
            "libraries more, set XLA_PYTHON_CLIENT_PREALLOCATE=false before importing JAX."
        )

    def levels(self) -> Levels | None:
        """`memory_stats` first lets go of what JAX has finished with, and so runs finalisers."""
        devices = _accelerators()
        if devices and threads.is_ours():
            return None
        return _levels(list(devices), list(map(self._statistics, devices.values())))

    def deferred_reading(self) -> DeferredReading | None:
        """A device's first answer may be an error, and only Python can catch that."""
        calls = {
            name: device.memory_stats if has_answered else partial(self._statistics, device)
            for name, device in _accelerators().items()
            if (has_answered := self._has_statistics.get(name)) is not False
        }
        levels = partial(_levels, list(calls))
        return DeferredReading(list(calls.values()), levels) if calls else None

    def _statistics(self, device: Any) -> dict[str, Any] | None:
        try:
            found: dict[str, Any] | None = device.memory_stats()
        except RuntimeError:
            found = None
        self._has_statistics[device_name(device)] = found is not None
        return found

    def stack(self, array: Any) -> Iterable[tuple[str, int]]:
        frames = () if array.traceback is None else array.traceback.frames
        return [(frame.file_name, frame.line_num) for frame in frames]

    def advice(self, paths: Sequence[str], *, native: bool) -> str | None:
        if any(path.startswith("jax._src.") for path in paths):
            return f"It is in JAX's compile caches. {_CACHES}"
        if native:
            return f"If a jitted function uses it, it is in JAX's compile caches. {_CACHES}"
        return None

    def delete(self, array: Any) -> None:
        array.delete()
        if self.hidden_referents([array]):  # On a CPU the copy may be a view of the same memory.
            setattr(array, internals.HOST_COPY, ())  # Its setter refuses None.

    def programs(self, deadline: Deadline) -> list[Program]:
        return self._compiled.of(deadline.each(internals.live_executables(), 1))

    def largest_program(self, function: Any) -> CompiledProgram | None:
        """The sidebar asks after every cell, so the answer is kept until there is a new program."""
        name, signatures = self.compilations(function := internals.jitted_in(function)) or ("", 0)
        named = self._compiled.named(name)
        state = signatures, [each.fingerprint for each in named]
        if function not in self._largest or self._largest[function][0] != state:
            self._largest[function] = state, choice.largest_of(function, named)
        return self._largest[function][1]

    def recording(self, tally: Tally) -> AbstractContextManager[object]:
        return Recorder(tally, self._compiled.named).recording()

    def forecaster(self, call: Expression, reached: Sequence[object]) -> JaxForecaster:
        return JaxForecaster(call, reached)

    def compilations(self, function: Any) -> tuple[str, int] | None:
        function = internals.jitted_in(function)
        name = (static.instance_dict(function) or {}).get("__name__")
        return (program_name(name), internals.signatures(function)) if type(name) is str else None

    def names_tell_roles(self) -> bool:
        return True

    def _layout(self, array: Any) -> _Layout:
        aval, sharding = array.aval, array.sharding
        key = id(aval), id(sharding)
        if key not in self._layouts:
            shape = tuple(sharding.shard_shape(aval.shape))
            devices = sorted(sharding.addressable_devices, key=attrgetter("id"))
            self._layouts[key] = _Layout(
                {device: _memory_name(device, sharding.memory_kind) for device in devices},
                -(-math.prod(shape) * _bits(aval.dtype) // 8),
                shape,
                str(aval.dtype),
                tuple(aval.shape) if len(sharding.device_set) > 1 else None,
                any(device.platform in _PADDING for device in devices),
            )
        return self._layouts[key]


def _local_devices() -> list[Any]:
    return [device for client in internals.started_clients() for device in client.local_devices()]


def _accelerators() -> dict[str, Any]:
    """A CPU has no statistics."""
    return {device_name(device): device for device in _local_devices() if device.platform != "cpu"}


def _addresses(alias: Any, devices: dict[Any, str]) -> Iterable[int | None]:
    try:
        if len(devices) == 1 == len(alias.sharding.device_set):
            return [alias.unsafe_buffer_pointer()]
        shards = filterfalse(type(alias).is_deleted, internals.shards(alias))
        found = {next(iter(s.sharding.device_set)): s.unsafe_buffer_pointer() for s in shards}
        return [found.get(device) for device in devices]
    except MemoryError:
        raise
    except Exception:  # Some backends give no pointers. The array is then a buffer by itself.
        log_failure("Reading a JAX pointer")
        return repeat(None)


def _bits(dtype: Any) -> int:
    """`nbytes` counts a whole byte for each element of a packed dtype."""
    packed = _PACKED.fullmatch(str(dtype))
    return int(packed[1]) if packed else int(dtype.itemsize) * 8


def _memory_name(device: Any, kind: str | None) -> str:
    if kind is None or kind == device.default_memory().kind:
        return device_name(device)
    return f"{device_name(device)}/{kind}"


def _levels(devices: list[str], statistics: list[dict[str, Any] | None]) -> Levels:
    found = {}
    for device, own in zip(devices, statistics, strict=True):
        known = {name: n for name, n in (own or {}).items() if n is not None and n >= 0}
        if "bytes_in_use" in known:
            usage = Usage(known["bytes_in_use"], known.get("bytes_limit"), known.get("pool_bytes"))
            found[device] = Level(usage, known.get("peak_bytes_in_use"))
    return found

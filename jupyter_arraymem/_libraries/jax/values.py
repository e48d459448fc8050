"""This module reads a JAX array's values, and compares two on their device."""

import math
import sys
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any

from ..._model.outcomes import IT
from ..._model.sizes import SMALL
from ..edits import Rewrite
from ..numpy_values import HostValues
from ..values import Tick, Values
from . import internals

_HOST_PLATFORMS = {"cpu"}
"""NumPy can show their arrays with no copy."""


class Programs:
    """These are compiled for one question, and go with it."""

    def __init__(self, jax: Any) -> None:
        lax = jax.lax

        def some(array: Any, start: Any, span: int, step: int) -> Any:
            flat = lax.reshape(array, (array.size,))
            return lax.slice(lax.dynamic_slice(flat, (start,), (span,)), (0,), (span,), (step,))

        def bits(array: Any) -> Any:
            is_float = jax.numpy.issubdtype(array.dtype, jax.numpy.floating)
            name = f"uint{8 * array.dtype.itemsize}"
            return lax.bitcast_convert_type(array, name) if is_float else array

        # XLA fuses the comparison into the reduction, so it needs no room for its result.
        self.equal = jax.jit(lambda one, other: lax.eq(bits(one), bits(other)).all())
        self.some = jax.jit(some, static_argnums=(2, 3))


class DeviceValues(Values):
    """These are the items of an array on one accelerator."""

    piece = 2**24

    def __init__(self, array: Any, shape: Hashable, programs: Programs) -> None:
        super().__init__(shape, str(array.dtype), array.size, array.nbytes)
        self._array, self._programs = array, programs

    def read(self, items: slice) -> Any:
        start, stop, step = items.indices(self.length)
        with _unseen():
            return sys.modules["numpy"].asarray(
                self._programs.some(self._array, start, stop - start, step)
            )

    def equals(self, other: Values, tick: Tick) -> bool:
        if not isinstance(other, DeviceValues) or other._array.devices() != self._array.devices():
            return super().equals(other, tick)
        tick(self.nbytes)
        with _unseen():
            return bool(self._programs.equal(self._array, other._array))


def values_of(jax: Any, array: Any, shared: dict[str, Any]) -> list[Values] | None:
    """Returns those of each distinct shard. None if it is not ready, or not all in this process."""
    alias = internals.private_alias(array)
    if alias is None or not (alias.is_fully_addressable and alias.is_ready()):
        return None
    sharding, found = alias.sharding, dict[Hashable, Values]()
    places = (
        sharding.addressable_devices_indices_map(alias.shape)
        if len(sharding.device_set) > 1
        else {}
    )
    for shard in internals.shards(alias) if places else [alias]:
        [device] = shard.devices()
        is_all = shard.shape == alias.shape
        if (shape := shard.shape if is_all else (alias.shape, str(places[device]))) in found:
            continue
        if device.platform in _HOST_PLATFORMS or shard.nbytes <= SMALL:
            with jax.transfer_guard("allow"):
                found[shape] = HostValues(sys.modules["numpy"].asarray(shard), shape)
        else:
            programs = shared.get("jax") or shared.setdefault("jax", Programs(jax))
            found[shape] = DeviceValues(shard, shape, programs)
    return list(found.values())


def without_replicas(jax: Any, array: Any) -> Rewrite | None:
    """Splits the first axis that the devices divide."""
    sharding = array.sharding
    if type(sharding) is not jax.sharding.NamedSharding or not sharding.is_fully_replicated:
        return None
    devices = math.prod(sharding.mesh.shape.values())
    axis = next((n for n, length in enumerate(array.shape) if not length % devices), None)
    if devices < 2 or axis is None or not array.is_fully_addressable or array.is_deleted():
        return None
    first, *others = names = tuple(sharding.mesh.axis_names)
    spec = ", ".join(map(repr, [*[None] * axis, names if others else first]))
    module = "<module jax>.sharding"
    split = f"{module}.NamedSharding({IT}.sharding.mesh, {module}.PartitionSpec({spec}))"
    loses = (
        f"no value of {IT}, but each device then has only a part: code that needs all of it has "
        "to gather it, and jitted functions compile again"
    )
    return Rewrite("stale", loses, f"<module jax>.device_put({IT}, {split})", made=array.nbytes)


@contextmanager
def _unseen() -> Iterator[None]:
    """Our programs heed no guard of the user's, and stay in no cache."""
    with sys.modules["jax"].transfer_guard("allow"), internals.apart_from_the_disk():
        yield

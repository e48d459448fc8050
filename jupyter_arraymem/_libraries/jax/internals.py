"""This module has every private name of JAX that we use, each once and with a fallback."""

import sys
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import filterfalse
from typing import Any

from ..._heap import static

HOST_COPY = "_npy_value"
"""Where an array keeps the NumPy copy that printing it made."""


def _private(module: str, name: str) -> Any:
    return getattr(sys.modules.get(f"jax._src.{module}"), name, None)


def _client_library() -> Any:
    return _private("lib", "xla_client")


@cache
def array_class() -> Any:
    return _private("array", "ArrayImpl") or _client_library().ArrayImpl


def is_jitted_function(cls: type) -> bool:
    return static.qualified_name(cls) == "PjitFunction"


def signatures(function: Any) -> int:
    """How many kinds of arguments a jitted function has been called with, outside any trace."""
    return int(getattr(type(function), "_cache_size", lambda _: sys.maxsize)(function))


def traces() -> Iterator[tuple[object, list[object]]]:
    """Each entry of the cache of traces: its function, and the arguments in its key."""
    for function, _, arguments, keywords in getattr(_trace_cache(), "cache_keys", list)():
        if (traced := function()) is not None:
            yield traced, [*arguments, *keywords.values()]


def traced_function(jitted: Any) -> object:
    return (static.instance_dict(jitted) or {}).get("_fun")


def forget_traces(function: object, wrappers: list[Any]) -> None:
    """`wrappers` are the jitted functions made from it."""
    for wrapper in wrappers:
        wrapper.clear_cache()
    _trace_cache().evict_weakref(function)


def argument_memos() -> list[Any]:
    found = [
        _private("api_util", "donation_vector"),
        _private("pjit", "_process_in_axis_resources"),
    ]
    return [memo for memo in found if hasattr(memo, "cache_clear")]


def _trace_cache() -> Any:
    return _private("interpreters.partial_eval", "trace_to_jaxpr")


def is_staged(cls: type) -> bool:
    """What `lower` and `compile` return has its own copy of the program's constants."""
    return cls is _private("stages", "Lowered") or cls is _private("stages", "Compiled")


def is_weak_cache(cls: type) -> bool:
    return static.qualified_name(cls) == "WeakrefLRUCache"


def started_clients() -> list[Any]:
    """`jax.live_arrays()` would start a backend, and covers only the default one."""
    backends = _private("xla_bridge", "_backends")
    if backends is None:
        raise RuntimeError("this version of JAX keeps its backends somewhere new")
    return list({id(client): client for client in list(backends.values())}.values())


def finish_releases() -> None:
    """JAX lets go of the NumPy arrays that it has finished with only at its next call."""
    release = getattr(getattr(_client_library(), "_xla", None), "collect_garbage", None)
    if release is not None:
        release()


def host_copy_holders(array: Any) -> list[Any]:
    """The array behind each reference to `array`'s host copy. Compiled code may keep a second."""
    if hasattr(type(array), "_to_np_array_did_copy"):
        return [array, array]
    # In older versions the second belongs to a cached shard, which the user may have named.
    copy = getattr(array, HOST_COPY)
    find_shard = getattr(type(array), "_fully_replicated_shard", None)
    if not (find_shard and array.is_fully_replicated and copy.flags.owndata) or array.is_deleted():
        return [array]
    return [array, find_shard(array)]


def shards(alias: Any) -> Sequence[Any]:
    return getattr(alias, "_arrays", None) or [shard.data for shard in alias.addressable_shards]


def private_alias(array: Any) -> Any:
    """A new array on the same buffers, or None if `array` is deleted.

    Whatever JAX caches on the alias dies with it, and no other thread can delete it under us.
    """
    cls: Any = type(array)
    try:
        # Checked and used with no bytecode between, in which another thread could delete it. JAX's
        # other ways to an alias call Python halfway, and then crash on an array that has gone.
        return next(map(cls.clone, filterfalse(cls.is_deleted, (array,))), None)
    except MemoryError:
        raise
    except Exception:
        return None if array.is_deleted() else array

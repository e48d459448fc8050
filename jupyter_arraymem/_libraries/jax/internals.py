"""This module has every private name of JAX that we use, each once and with a fallback."""

import gc
import math
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import count, filterfalse
from typing import Any

from ..._heap import static
from ..profiling import replaced

HOST_COPY = "_npy_value"
"""Where an array keeps the NumPy copy that printing it made."""
_offsets = count(2**20)


def _private(module: str, name: str) -> Any:
    return getattr(sys.modules.get(f"jax._src.{module}"), name, None)


def _client_library() -> Any:
    return _private("lib", "xla_client")


@cache
def array_class() -> Any:
    return _private("array", "ArrayImpl") or _client_library().ArrayImpl


def is_jitted_function(cls: type) -> bool:
    return static.qualified_name(cls) == "PjitFunction"


def is_or_wraps_a_jitted_function(cls: type) -> bool:
    return is_jitted_function(cls) or ("equinox._jit", "_JitWrapper") in static.base_names(cls)


def jitted_in(function: Any) -> Any:
    """Equinox shares the jitted function in its wrapper with a cache of its own."""
    return (static.instance_dict(function) or {}).get("_cached", function)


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


def live_executables() -> list[Any]:
    return [each for client in started_clients() for each in client.live_executables()]


def never_called() -> set[int]:
    """The addresses of the executables that have only been compiled. It searches the whole heap."""
    cls = _private("interpreters.pxla", "MeshExecutable")
    owners = [each for each in gc.get_referrers(cls) if type(each) is cls] if cls else []
    idle = (each for each in owners if getattr(each, "_unsafe_call", True) is None)
    called = (each for each in owners if getattr(each, "_unsafe_call", None) is not None)
    return {id(each.xla_executable) for each in idle} - {id(each.xla_executable) for each in called}


def buffer_assignment(statistics: Any) -> bytes:
    """XLA's `BufferAssignmentProto`. Old versions do not give it."""
    return getattr(statistics, "serialized_buffer_assignment_proto", b"")


@contextmanager
def after_each_call(fast: Callable[..., None], slow: Callable[..., None]) -> Iterator[None]:
    """Has one of the two called after each program is started, by the path that its call took."""
    cls = _private("interpreters.pxla", "ExecuteReplicated")
    execute, state = cls.__call__, _private("api", "_post_hook_state")
    old_state = None if state else _private("lib", "jax_jit").thread_local_state()
    earlier = state.value if state else old_state.post_hook  # type: ignore[union-attr]

    def executed(self: Any, *arguments: Any) -> Any:
        results = execute(self, *arguments)
        slow(self.xla_executable, arguments, results)
        return results

    def hook(*call: Any) -> None:
        fast(*call)
        if earlier is not None:
            earlier(*call)

    with ExitStack() as stack:
        stack.enter_context(replaced(cls, "__call__", executed))
        if state:
            stack.callback(state.set_local, state.swap_local(hook))
        else:
            stack.callback(setattr, old_state, "post_hook", earlier)
            old_state.post_hook = hook  # type: ignore[union-attr]
        yield


@contextmanager
def apart_from_the_caches() -> Iterator[None]:
    """What is traced meanwhile is never found by a later call, and nothing goes to the disk.

    A trace has the globals of its time built in. The offset of seeds is in each cache's key.
    """
    unseen_offset = _private("config", "random_seed_offset")(next(_offsets))
    with unseen_offset, apart_from_the_disk():
        yield


def apart_from_the_disk() -> Any:
    """Returns a context in which no compiled program goes to the persistent cache."""
    return _private("config", "persistent_cache_min_compile_time_secs")(math.inf)


def chosen_sharding(array: Any) -> Any:
    """The sharding that an array was given, or None if JAX is free to move it."""
    if isinstance(array, sys.modules["jax"].core.Tracer):
        return None
    return getattr(array, "sharding", None) if getattr(array, "_committed", True) else None


def with_results(jaxpr: Any, results: list[Any]) -> Any:
    unnamed = getattr(jaxpr.debug_info, "with_unknown_names", lambda: None)()
    return jaxpr.replace(outvars=results, debug_info=unnamed)


def takes_donate_argnums(function: object) -> bool:
    is_from_nnx = static.type_name(function) == "JitWrapped"
    return is_jitted_function(type(function)) or is_from_nnx


def is_plainly_jitted(function: object) -> bool:
    """Whether it has no static argument and no sharding, which a second `jit` would not know."""
    options = (static.instance_dict(function) or {}).get("_jit_info")
    if not (is_jitted_function(type(function)) and options):
        return False
    shardings = *options.in_shardings_leaves, *options.out_shardings_leaves
    has_shardings = any(static.type_name(each) != "UnspecifiedValue" for each in shardings)
    return not (options.static_argnums or options.static_argnames or has_shardings)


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

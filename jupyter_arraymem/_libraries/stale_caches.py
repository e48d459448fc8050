"""The cache entries of JAX and NumPyro that nothing can hit again, and how to drop them."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from types import FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from .._heap import static
from .._heap.referents import referents
from .._heap.walls import in_module
from . import jax_internals as internals

PACKAGES = ("jax", "equinox", "numpyro")
_SAMPLER_CACHES = (
    ("numpyro.util", "fori_collect"),
    ("numpyro.infer.mcmc", "_collect_and_postprocess"),
)
_MOST_IN_A_KEY = 20_000

IsWanted = Callable[[object], bool]


class Clearing(NamedTuple):
    call: Callable[[], object]
    emptied: list[object]
    """What holds nothing afterwards. As a weak key, it has no entry."""
    let_go: list[object]
    """What a compiled cache holds until then."""


def stores() -> list[object]:
    """The caches that have no weak keys."""
    return [*internals.argument_memos(), *_sampler_caches()]


def clearings(jitted: list[Any], is_dead: IsWanted, is_lost_function: IsWanted) -> list[Clearing]:
    """`is_dead` tells what only caches hold; `is_lost_function`, if the user also defined it."""
    keys: dict[int, tuple[object, list[list[object]]]] = {}
    for function, arguments in internals.traces():
        keys.setdefault(id(function), (function, []))[1].append(_inside(arguments))
    wrappers = defaultdict(list)
    for wrapper in jitted:
        wrappers[id(internals.traced_function(wrapper))].append(wrapper)
    found = list(_finished_samplers(is_dead))
    loop = in_module("numpyro.util", "_fori_collect_loop")
    for function, entries in keys.values():
        # One entry cannot be dropped alone, so a function that has a live one keeps them all.
        is_stale = all(any(map(is_lost_function, entry)) for entry in entries)
        if function is loop:  # Each run gives it a new static argument.
            clear: Callable[[], object] = partial(_clear_the_samplers_loop, loop)
        elif is_stale or is_lost_function(function):
            clear = partial(internals.forget_traces, function, wrappers[id(function)])
        else:
            continue
        found.append(Clearing(clear, [function], [each for entry in entries for each in entry]))
    # These only spare a little arithmetic, but their keys hold the static arguments too.
    memos = internals.argument_memos() if found else ()
    return found + [Clearing(memo.cache_clear, [memo], []) for memo in memos]


def _inside(arguments: Iterable[object]) -> list[object]:
    """What a key is made of, down to its functions."""
    found = {id(argument): argument for argument in arguments}
    for each in (pending := list(found.values())):
        is_end = any(static.is_a(each, cls) for cls in (FunctionType, type, ModuleType))
        if not is_end and len(found) < _MOST_IN_A_KEY:
            new = {id(inner): inner for inner in referents(each) if id(inner) not in found}
            found |= new
            pending += new.values()
    return pending


def _sampler_caches() -> Iterator[dict[Any, Any]]:
    for module, name in _SAMPLER_CACHES:
        cache = (static.instance_dict(in_module(module, name)) or {}).get("_cache")
        if static.is_a(cache, dict):
            yield cache  # type: ignore[misc]


def _finished_samplers(is_dead: IsWanted) -> Iterator[Clearing]:
    """A key starts with a function that its sampler keeps for the next run."""
    for cache in _sampler_caches():
        for key, value in list(dict.items(cache)):
            first = key[0].__self__ if type(key[0]) is MethodType else key[0]
            if is_dead(first):
                yield Clearing(partial(cache.pop, key, None), [key, value], [])


def _clear_the_samplers_loop(loop: Any) -> None:
    """Its wrappers are gone, but one made with the same options shares their cache."""
    wrapper = sys.modules["jax"].jit(loop, static_argnums=(0, 1), donate_argnums=3)
    internals.forget_traces(loop, [wrapper])

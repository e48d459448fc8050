"""NumPyro caches each sampler's loop, and so keeps the data of samplers that are gone."""

import sys
from functools import partial
from itertools import chain
from types import MethodType
from typing import Any

from .._heap import static
from .adapter import Adapter
from .internal_parts import Clearing, Compiler, Liveness
from .jax import compiler, internals

_SAMPLER_CACHES = (
    ("numpyro.util", "fori_collect"),
    ("numpyro.infer.mcmc", "_collect_and_postprocess"),
)


class NumpyroAdapter(Adapter, Compiler):
    """This adapter has no arrays of its own. It only lets `free --caches` drop stale samplers."""

    name = module = "numpyro"

    def strong_caches(self) -> list[Any]:
        functions = (
            static.instance_dict(static.in_module(*place)) or {} for place in _SAMPLER_CACHES
        )
        return [cache for each in functions if static.is_a(cache := each.get("_cache"), dict)]

    def clearings(self, liveness: Liveness) -> list[Clearing]:
        found = []
        for cache in self.strong_caches():
            for key, value in list(dict.items(cache)):
                # A key starts with a function that its sampler keeps for the next run.
                if liveness.is_dead(key[0].__self__ if type(key[0]) is MethodType else key[0]):
                    found.append(Clearing(partial(cache.pop, key, None), [key, value], []))
        loop = static.in_module("numpyro.util", "_fori_collect_loop")
        if loop is not None:  # Each run gives it a new static argument.
            for _, entries in compiler.traces_by_function(loop):
                held = list(chain.from_iterable(entries))
                found.append(Clearing(partial(_clear_the_loop, loop), [loop], held))
        return compiler.with_memos(found)


def _clear_the_loop(loop: Any) -> None:
    """Drops its traces. Its wrappers are gone, but one with the same options shares their cache."""
    wrapper = sys.modules["jax"].jit(loop, static_argnums=(0, 1), donate_argnums=3)
    internals.forget_traces(loop, [wrapper])

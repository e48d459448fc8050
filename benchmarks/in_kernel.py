"""The half of the benchmark that runs inside the kernel, as the module `bench`."""

import contextlib
import gc
import io
import tracemalloc
from collections.abc import Callable
from statistics import median
from time import perf_counter
from typing import Any

import jax
import jax.numpy as jnp
from IPython.core.getipython import get_ipython

shell: Any = get_ipython()
_hook_times: list[float] = []


def median_time(function: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        with contextlib.redirect_stdout(io.StringIO()):
            start = perf_counter()
            function()
            times.append(perf_counter() - start)
    return median(times)


def nested_arrays(count: int) -> dict[str, Any]:
    one = jnp.ones((4, 4))
    tree = {
        f"block{i}": {f"layer{j}": {f"w{k}": one + k for k in range(10)} for j in range(10)}
        for i in range(count // 100)
    }
    return jax.block_until_ready(tree)


def records(count: int) -> list[dict[str, object]]:
    return [{"id": i, "name": "record", "score": i / 2} for i in range(count)]


def total() -> int:
    return sum(a.nbytes for a in jax.live_arrays())


def collect() -> None:
    gc.collect()


def report() -> None:
    shell.run_line_magic("live_arrays", "--text")


def why() -> None:
    shell.run_line_magic("live_arrays", "why params['block50']['layer5']['w5']")


def time_hooks() -> None:
    """Time all that IPython's events run, which in this kernel is our hooks."""
    trigger = type(shell.events).trigger

    def timed(*arguments: object) -> None:
        start = perf_counter()
        trigger(shell.events, *arguments)
        _hook_times.append(perf_counter() - start)

    shell.events.trigger = timed
    _hook_times.clear()


def hook_seconds() -> float:
    del shell.events.trigger
    return sum(_hook_times)


def memory_of_a_report() -> list[int]:
    tracemalloc.start()
    median_time(report, 1)
    before, _ = tracemalloc.get_traced_memory()
    tracemalloc.reset_peak()
    median_time(report, 1)
    after, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return [peak - before, after - before]


def own_memory() -> int:
    ours = tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(True, "*_arraymem*")])
    return sum(trace.size for trace in ours.traces)


def _one_array() -> Any:
    return shell.user_ns["params"]["block50"]["layer5"]["w5"]


def objgraph_chain() -> None:
    import objgraph

    objgraph.find_backref_chain(_one_array(), objgraph.is_proper_module)


def guppy_paths() -> None:
    import guppy

    str(guppy.hpy().iso(_one_array()).shpaths)


def guppy_heap() -> None:
    import guppy

    str(guppy.hpy().heap())


def pympler_summary() -> None:
    from pympler import muppy, summary

    summary.summarize(muppy.get_objects())


def jax_profile() -> None:
    jax.profiler.device_memory_profile()


def memlab() -> None:
    from pytorch_memlab import MemReporter

    MemReporter().report()

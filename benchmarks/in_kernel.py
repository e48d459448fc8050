"""The half of the benchmark that runs inside the kernel, as the module `bench`."""

import contextlib
import gc
import io
import os
import resource
import sys
import tracemalloc
from collections.abc import Callable
from functools import partial
from statistics import median
from time import perf_counter, thread_time
from types import FunctionType, ModuleType
from typing import Any

import jax
import jax.numpy as jnp
import psutil
from IPython.core.getipython import get_ipython

from jupyter_arraymem import Snapshot
from jupyter_arraymem._heap.referents import referents
from jupyter_arraymem._jupyter.extension import scanner_for
from jupyter_arraymem._process.workers import meter

shell: Any = get_ipython()
_hook_times: list[float] = []


def median_time(function: Callable[[], object], repeats: int) -> float:
    """In this thread's CPU time."""
    times = []
    for _ in range(repeats):
        with contextlib.redirect_stdout(io.StringIO()):
            start = thread_time()
            function()
            times.append(thread_time() - start)
    return median(times)


def nested_arrays(count: int) -> dict[str, Any]:
    one = jnp.ones((4, 4))
    tree = {
        f"block{i}": {f"layer{j}": {f"w{k}": one + k for k in range(10)} for j in range(10)}
        for i in range(count // 100)
    }
    return jax.block_until_ready(tree)


def records(count: int) -> list[dict[str, object]]:
    return [{"text": str(i), "ids": [i, i + 1]} for i in range(count)]


def total() -> int:
    return sum(a.nbytes for a in jax.live_arrays())


def collect() -> None:
    gc.collect()


def report() -> None:
    shell.run_line_magic("live_arrays", "--text")


def tree() -> None:
    shell.run_line_magic("live_arrays", "tree")


def savings() -> None:
    shell.run_line_magic("live_arrays", "savings --text")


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


def _taking_turns(seconds: Callable[[bool], float], pairs: int) -> list[list[float]]:
    """Returns pairs of times, with and without. Each of the two is first in every other pair."""
    return [[*map(seconds, (True, False)[::order])][::order] for order in (1, -1) * (pairs // 2)]


def with_and_without_the_sampler(loop: Callable[[int], object], pairs: int) -> list[list[float]]:
    """Wall times of a tenth of a second each. Between whole cells, the machine drifts by more."""
    monitor = shell.meta["arraymem_notebook"].monitor

    def seconds(is_on: bool) -> float:
        monitor._sampler.repeat(partial(monitor._sample, monitor.run) if is_on else lambda: None)
        start = perf_counter()
        loop(1)
        return perf_counter() - start

    loop(1)
    return _taking_turns(seconds, pairs)


def beyond_the_kernel(is_on: bool) -> None:
    """Switches the record and the workers' readings, and leaves the rest of tracking on."""
    recorder = shell.meta["arraymem_notebook"]._recorder
    for owner, name, stand_in in (
        (recorder, "_write", lambda change: None),
        (recorder, "_has_news", lambda *_: False),
        (meter, "now", lambda: 0),
        (meter, "recent", lambda: 0),
        (meter, "take_a_turn", lambda is_guarded: 0.1),
    ):
        vars(owner).pop(name, None) if is_on else setattr(owner, name, stand_in)


def with_and_without_the_record(loop: Callable[[int], object], pairs: int) -> list[list[float]]:
    """Work that fell due meanwhile is all done in the time with it, so this errs high."""

    def seconds(is_on: bool) -> float:
        beyond_the_kernel(is_on)
        start = perf_counter()
        loop(2)
        return perf_counter() - start

    loop(1)
    return _taking_turns(seconds, pairs)


def hook_seconds() -> float:
    del shell.events.trigger
    return sum(_hook_times)


def resident() -> int:
    return psutil.Process().memory_info().rss


def highest() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def memory_of_a_report() -> list[int]:
    """The peak and what is left, each beyond the report before; objects captured, and tracked."""
    tracemalloc.start()
    median_time(report, 1)
    before, _ = tracemalloc.get_traced_memory()
    tracemalloc.reset_peak()
    median_time(report, 1)
    after, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    captured = scanner_for(shell).analyze(lambda scan: len(scan.heap.holdings.graph))
    return [peak - before, after - before, captured, len(gc.get_objects())]


def peak_of_loading(file: str) -> float:
    """In sizes of the file."""
    tracemalloc.start()
    Snapshot.load(file)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / os.path.getsize(file)


def own_memory() -> int:
    """The size of all that the extension's state reaches, short of code and of IPython itself."""
    from jupyter_arraymem._scan.scanner import _ledger

    seen, size = {id(shell), id(shell.config)}, 0
    pending = [_ledger, shell.magics_manager.registry["LiveArraysMagics"]]
    while pending:
        value = pending.pop()
        if id(value) not in seen and not isinstance(value, type | ModuleType | FunctionType):
            seen.add(id(value))
            size += sys.getsizeof(value)
            pending += referents(value)
    return size


def _one_array() -> Any:
    return shell.user_ns["params"]["block50"]["layer5"]["w5"]


def objgraph_chain() -> None:
    import objgraph

    objgraph.find_backref_chain(_one_array(), objgraph.is_proper_module)


def guppy_paths() -> None:
    import guppy

    str(guppy.hpy().iso(_one_array()).shpaths)


def memlab() -> None:
    from pytorch_memlab import MemReporter

    MemReporter().report()

"""This module follows NumPy's allocations, and so those of pandas, through `tracemalloc`.

NumPy reports each array's data there. Nothing is called back, so a thread has to poll it.
"""

import ctypes
import threading
import tracemalloc
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from time import thread_time

from .._heap.boundary import is_users_file
from .._model.block import HOST
from .._model.breakdown import LiveAllocation, Origin
from .._model.errors import logged
from .._model.sizes import SMALL
from .._model.tally import Tally
from .._process.memory import c_api

_FRAMES = 64
"""The user's line can be this far above the allocation."""
_SOONEST, _LATEST, _SHARE_OF_THE_TIME = 0.002, 0.02, 0.05
_PYTHONS_ALLOCATORS = range(3)
_Allocator = ctypes.c_void_p * 5
_get_allocator = c_api("PyMem_GetAllocator", None, ctypes.c_int, ctypes.c_void_p)
_set_allocator = c_api("PyMem_SetAllocator", None, ctypes.c_int, ctypes.c_void_p)


@contextmanager
def recording(tally: Tally) -> Iterator[None]:
    """Records nothing if the user is tracing already, since that would spoil their figures."""
    if tracemalloc.is_tracing():
        yield
        return
    done = threading.Event()
    thread = threading.Thread(target=_poll, args=(tally, done), name="arraymem tracer")
    _trace_only_arrays()
    try:
        thread.start()
        yield
    finally:
        done.set()
        try:
            thread.join()
            tally.reached(HOST, tracemalloc.get_traced_memory()[1])
        finally:
            tracemalloc.stop()


def _trace_only_arrays() -> None:
    """Tracing each of Python's own objects too would make Python code many times slower."""
    untraced = {domain: _Allocator() for domain in _PYTHONS_ALLOCATORS}
    for domain, allocator in untraced.items():
        _get_allocator(domain, allocator)
    tracemalloc.start(_FRAMES)
    for domain, allocator in untraced.items():
        _set_allocator(domain, allocator)
    tracemalloc.clear_traces()


def _poll(tally: Tally, done: threading.Event) -> None:
    """Writes NumPy's allocations to the tally. It polls less often while they do not change."""
    noted, wait, is_done, before = 0, _SOONEST, False, (0, 0)
    while not is_done:
        is_done, start = done.wait(wait), thread_time()
        now = tracemalloc.get_traced_memory()
        if abs(now[0] - noted) > max(SMALL, tally.highs().get(HOST, 0) // 100):
            with logged("Reading NumPy's allocations"):
                snapshot = tracemalloc.take_snapshot()
                noted = sum(trace.size for trace in snapshot.traces)
                tally.add(HOST, __name__, noted, partial(_describe, snapshot))
        least = min(wait * 1.1, _LATEST) if now == before else _SOONEST
        wait, before = max(least, (thread_time() - start) / _SHARE_OF_THE_TIME), now


def _describe(snapshot: tracemalloc.Snapshot) -> Iterator[LiveAllocation]:
    for each in snapshot.statistics("traceback"):
        frames = (frame for frame in reversed(each.traceback) if is_users_file(frame.filename))
        stack = tuple((frame.filename, frame.lineno) for frame in frames)
        yield LiveAllocation(each.size, origin=Origin(stack), copies=each.count)

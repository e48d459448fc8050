"""Tells from Arrow's and Polars' own counters whether a buffer is alive.

Each function registers a stand-in for a weak reference, which gives None once the memory is freed.
"""

import os
import sys

from .authors import POLARS_UNIT, lengths

_pools = []
"""A pool must outlive what it has allocated."""
_polars_baseline = 0


def start():
    """Before Polars is imported: by default its counter lags by megabytes."""
    assert "polars" not in sys.modules
    os.environ["POLARS_OOC_DRIFT_THRESHOLD"] = "0"
    import polars as pl

    # What Polars allocates on first use stays.
    repr(pl.int_range(lengths(0)["own_length"], eager=True).to_frame().to_struct().to_arrow())


def in_own_pool(refs, n):
    import pyarrow as pa

    _pools.append(pool := pa.proxy_memory_pool(pa.default_memory_pool()))
    refs[n] = [lambda: pool.bytes_allocated() or None]
    return pool


def in_polars(refs, n):
    global _polars_baseline
    if not any(isinstance(ref, _PolarsBit) for own in refs.values() for ref in own):
        _polars_baseline = _polars_bytes()
    refs[n] = [_PolarsBit(n)]


class _PolarsBit:
    def __init__(self, n):
        self._n = n

    def __call__(self):
        units = round((_polars_bytes() - _polars_baseline) / (4 * POLARS_UNIT))
        return units >> self._n & 1 or None


def _polars_bytes():
    return sys.modules["polars._plr"]._estimate_memory_usage()

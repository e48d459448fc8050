"""This module foresees the peak of JAX code that is not jitted, from its jaxpr.

Nothing is fused there: each operation makes its whole result, which lives until its last use.
"""

import math
from collections import Counter
from functools import partial
from typing import Any

from ..._heap.boundary import is_users_file
from ..._model.breakdown import AtPeak, LiveAllocation
from ..._model.tally import Tally
from .origins import origin_of


def peak(jaxpr: Any, results: list[Any], device: str, devices: int) -> AtPeak:
    """Returns what is alive at the peak on one device, with each result split evenly over all."""
    ends = {id(v): n for n, eqn in enumerate(jaxpr.eqns) for v in (*eqn.invars, *eqn.outvars)}
    ends |= dict.fromkeys(map(id, results), len(jaxpr.eqns))
    tally = Tally()
    for number, eqn in enumerate(jaxpr.eqns):
        pairs = zip(eqn.invars, eqn.params.get("donated_invars", ()), strict=False)
        donated = Counter(_type_of(variable) for variable, is_donated in pairs if is_donated)
        for variable in eqn.outvars:
            donated[kind := _type_of(variable)] -= 1
            if donated[kind] < 0:
                nbytes = bytes_of(variable) // devices
                tally.add(device, id(variable), nbytes, partial(_describe, eqn, nbytes, *kind))
        for variable in (*eqn.invars, *eqn.outvars):
            if ends[id(variable)] == number:
                tally.remove(device, id(variable))
    return tally.peak(device)


def bytes_of(variable: Any) -> int:
    """Returns the bytes of a jaxpr's variable. A token has no dtype, and takes none."""
    dtype = getattr(variable.aval, "dtype", None)
    return int(math.prod(variable.aval.shape) * dtype.itemsize) if dtype is not None else 0


def _type_of(variable: Any) -> tuple[tuple[int, ...], str]:
    return tuple(getattr(variable.aval, "shape", ())), str(getattr(variable.aval, "dtype", ""))


def _describe(eqn: Any, nbytes: int, shape: tuple[int, ...], dtype: str) -> list[LiveAllocation]:
    frames = getattr(eqn.source_info.traceback, "frames", ())
    stack = tuple((f.file_name, f.line_num) for f in frames if is_users_file(f.file_name))
    origin = origin_of(f"{eqn.source_info.name_stack}/{eqn.primitive.name}", stack)
    return [LiveAllocation(nbytes, shape, dtype, origin)]

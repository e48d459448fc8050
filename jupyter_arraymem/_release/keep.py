"""`keep` binds what a path leads to, to a new variable."""

import builtins
from typing import Any

from .._analysis.retainer_sets import holder_of, serial_of
from .._explain.sharing import best_arrays
from .._explain.targets import Target, resolve
from .._model.errors import InputError
from .._model.outcomes import Kept
from .._model.path import is_name, normalised
from .._model.text import quoted
from .._scan.analysis import Analysis
from .._scan.scanner import Scanner


def keep(scanner: Scanner, text: str, typed_name: str) -> Kept:
    name = normalised(typed_name) if type(typed_name) is str else typed_name
    if not is_name(name):
        raise InputError(f"{quoted(str(name))} cannot be a variable's name. Choose another.")

    def bind(scan: Analysis) -> Kept:
        namespace = scan.host.namespace
        if name in namespace or name in scan.host.reserved or name in vars(builtins):
            raise InputError(
                f"{quoted(name)} is in use, and keep replaces nothing. Choose another."
            )
        target = resolve(scan, text)
        namespace[name] = _value(scan, target)
        return Kept(name, target.text, target.blocks.nbytes, scan.complete)

    return scanner.analyze(bind, hold_all=True)


def _value(scan: Analysis, target: Target) -> Any:
    if target.wrapper is not None:
        raise InputError(
            f"{quoted(target.text)} is made by code, which is never run. "
            f"Keep {quoted(target.wrapper)}, and take it from that."
        )
    if target.values:
        return target.values[0]
    if target.roots and holder_of(target.roots[0]) in ("user", "output"):
        source = scan.host.sources[serial_of(target.roots[0])]
        if not source.is_running or len({slot.address() for slot in source.slots}) == 1:
            return source.slots[0].value()
    is_an_id = not (target.roots or target.whole)
    if is_an_id and (array := best_arrays(scan).get(next(iter(target.blocks)))) is not None:
        return array
    raise InputError(
        f"{quoted(target.text)} is not the path of one object. "
        f"%live_arrays why {quoted(target.text)[1:-1]} shows its paths."
    )

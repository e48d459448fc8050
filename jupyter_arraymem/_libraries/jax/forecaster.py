"""This module foresees a JAX call: it traces the call, and compiles the trace from shapes alone."""

import math
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from ..._heap import static
from ..._model.basics import reachable
from ..._model.breakdown import AtPeak
from ..._model.outcomes import Note
from ..._model.text import format_size
from .. import flax
from ..expression import Expression
from ..profiling import Candidate, Resizing, Trial, Unforeseeable
from . import eager, internals
from .executables import Executable

_HALF = """\
def to_bfloat16(tree):
    is_wide = lambda a: getattr(a, 'dtype', None) == 'float32'
    return jax.tree.map(lambda a: a.astype('bfloat16') if is_wide(a) else a, tree)
"""
_NEEDS_VALUES = ("Concretization", "NonConcrete", "Tracer")
"""The names of JAX's errors for code that needs a value begin with these."""
_LARGEST = 2**56
"""XLA ends the process if a size overflows 63 bits, even that of a value which it fuses away."""


class _Trace(NamedTuple):
    """This is a traced call. All that it reads are the `constvars` of its jaxpr."""

    jaxpr: Any
    shapes: list[Any]
    inputs: list[set[int]]
    """For each of the call's inputs, its places among the `shapes`."""
    addresses: Sequence[int] = ()
    """Those of the arrays that the `shapes` stand for."""

    @property
    def jits(self) -> list[Any]:
        return [eqn for eqn in self.jaxpr.eqns if "donated_invars" in eqn.params]

    @property
    def is_one_program(self) -> bool:
        return len(self.jits) == 1 and max(self.jaxpr.eqns, key=_weight) is self.jits[0]

    @property
    def donated(self) -> set[int]:
        pairs = (zip(e.invars, e.params["donated_invars"], strict=True) for e in self.jits)
        given_up = {id(variable) for each in pairs for variable, is_donated in each if is_donated}
        return {n for n, variable in enumerate(self.jaxpr.constvars) if id(variable) in given_up}

    @property
    def results(self) -> list[Any]:
        """A jitted function gives all its results, also those that a wrapper stores in a model."""
        read = {id(variable) for eqn in self.jaxpr.eqns for variable in eqn.invars}
        unread = (v for eqn in self.jits for v in eqn.outvars if id(v) not in read)
        made = {id(variable) for eqn in self.jaxpr.eqns for variable in eqn.outvars}
        return list({id(v): v for v in (*unread, *self.jaxpr.outvars) if id(v) in made}.values())


class JaxForecaster:
    """This foresees one call, with nothing run and no array made."""

    def __init__(self, call: Expression, reached: Sequence[object]) -> None:
        self._call, self._reached, self._jax = call, reached, sys.modules["jax"]
        self._first: _Trace | None = None
        self._wide: list[int] = []
        """The bytes of each input's float32 arrays."""

    def arrays_in(self, value: object, reached: Iterable[object]) -> list[Any]:
        kinds = self._jax.Array, self._jax.ShapeDtypeStruct, sys.modules["numpy"].ndarray
        return [leaf for leaf in self._jax.tree_util.tree_leaves(value) if isinstance(leaf, kinds)]

    def shards(self, array: Any, axis: int) -> int:
        sharding = getattr(array, "sharding", None)
        return int(array.shape[axis] // sharding.shard_shape(array.shape)[axis]) if sharding else 1

    def trial(self, resizing: Resizing) -> Trial:
        trace = self._trace(resizing)
        self._first = self._first or trace
        if not trace.jaxpr.eqns:
            raise Unforeseeable(Note("no computation"), ())
        program = self._compile(trace, trace.donated)
        if peak := _larger_without_jit(trace, program):
            notes = [Note("one by one", subject=format_size(program.nbytes + program.reads))]
        else:
            peak = AtPeak(program.devices[0], program.nbytes, program.allocations())
            notes = [] if program.has_parts else [Note("total only")]
            notes += [] if trace.is_one_program else [Note("as one program")]
        return Trial(peak, peak.nbytes + program.reads, len(program.devices), notes)

    def candidates(self) -> Iterator[Candidate]:
        if (trace := self._first) is None:
            return
        yield from self._donation(trace)
        if any(self._wide):
            texts = zip(self._call.input_texts, self._wide, strict=True)
            call = self._call.with_inputs([f"to_bfloat16({t})" if n else t for t, n in texts])
            yield Candidate(_HALF + call, Note("half precision"), self._needs_in_half)

    def _donation(self, trace: _Trace) -> Iterator[Candidate]:
        """An input is worth donating if the call returns a new value for most of it."""
        call, positions, places = self._call, list[int](), trace.donated
        spare = Counter((v.aval.shape, v.aval.dtype) for v in trace.results)
        spare -= Counter((trace.shapes[n].shape, trace.shapes[n].dtype) for n in places)
        names: list[str] = []
        for position, text, own in zip(call.positions, call.input_texts, trace.inputs, strict=True):
            wanted = Counter((trace.shapes[n].shape, trace.shapes[n].dtype) for n in own)
            is_replaced = 2 * _size(wanted & spare) > _size(wanted)
            if position is not None and own and (own <= trace.donated or is_replaced):
                positions.append(position)
                if not own <= places:
                    places, spare, names = places | own, spare - wanted, [*names, text]
        function = call.value_of(call.callee) if call.callee.isidentifier() else None
        if not names or len(trace.jits) != 1 or not internals.takes_donate_argnums(function):
            return
        option = f"donate_argnums={positions[0] if len(positions) == 1 else tuple(positions)}"
        code = f"# Where {call.callee} is jitted, add: {option}"
        if internals.is_plainly_jitted(function) and call.has("jax", self._jax):
            code = f"{call.callee} = jax.jit({call.callee}, {option})"
        lost = {trace.addresses[n] for n in places - trace.donated}
        needs = partial(self._needs, trace, places)
        yield Candidate(code, Note("donation", names=names), needs, 0, lost)

    def _needs(self, trace: _Trace, donated: set[int]) -> int:
        program = self._compile(trace, donated)
        return (_larger_without_jit(trace, program) or program).nbytes + program.reads

    def _needs_in_half(self) -> int:
        trace = self._trace(Resizing(), in_half=True)
        return self._needs(trace, trace.donated) + sum(self._wide)  # The originals stay alive.

    def _trace(self, resizing: Resizing, *, in_half: bool = False) -> _Trace:
        """An outer trace makes the inputs, and an inner one, which closes over them, the rest."""
        jax, call, trees = self._jax, self._call, self._jax.tree_util
        values = list(map(call.value_of, resizing.names))
        resized = [leaf for leaf in trees.tree_leaves(values) if id(leaf) in resizing.axes]
        originals: dict[int, Any] = {}
        traced: list[_Trace] = []

        def halved(leaf: Any) -> Any:
            if _is_wide(leaf):
                originals[id(new := jax.numpy.asarray(leaf, "bfloat16"))] = leaf
                return new
            return leaf

        def outer(*tracers: Any) -> None:
            originals.update(zip(map(id, tracers), resized, strict=True))
            stand_ins = dict(zip(map(id, resized), tracers, strict=True))
            for name, value in zip(resizing.names, values, strict=True):
                call.bind(name, trees.tree_map(lambda leaf: stand_ins.get(id(leaf), leaf), value))
            inputs = call.inputs()
            leaves = list(map(trees.tree_leaves, inputs))
            self._wide = self._wide or [sum(map(_bytes, filter(_is_wide, own))) for own in leaves]
            if in_half:
                inputs = trees.tree_map(halved, inputs)
                leaves = list(map(trees.tree_leaves, inputs))
            closed = jax.make_jaxpr(lambda: self._run(inputs))()
            places = {id(value): n for n, value in enumerate(closed.consts)}
            own = [{places[id(leaf)] for leaf in each if id(leaf) in places} for each in leaves]
            sources = [originals.get(id(value), value) for value in closed.consts]
            read = self._shapes(closed.jaxpr, sources)
            traced.append(_Trace(closed.jaxpr, read, own, list(map(id, sources))))

        shapes = [jax.ShapeDtypeStruct(resizing.shape_of(leaf), leaf.dtype) for leaf in resized]
        try:
            with internals.apart_from_the_caches():
                jax.make_jaxpr(outer)(*shapes)
        except Exception as error:
            if static.type_name(error).startswith(_NEEDS_VALUES):
                raise Unforeseeable.after(error, Note("needs values")) from None
            raise
        return traced[0]

    def _run(self, inputs: list[Any]) -> list[Any]:
        flax.let_this_trace_change(self._reached)
        results = self._jax.tree_util.tree_leaves(self._call.run(inputs))
        return [each for each in results if isinstance(each, self._jax.core.Tracer)]

    def _shapes(self, jaxpr: Any, sources: list[Any]) -> list[Any]:
        """Each has the sharding that its jitted function asks for, or else that of its array."""
        jax, asked = self._jax, {}
        for eqn in _Trace(jaxpr, [], []).jits:
            for variable, sharding in zip(eqn.invars, eqn.params["in_shardings"], strict=True):
                if isinstance(sharding, jax.sharding.Sharding):
                    asked[id(variable)] = sharding
        return [
            jax.ShapeDtypeStruct(
                variable.aval.shape,
                variable.aval.dtype,
                sharding=asked.get(id(variable)) or internals.chosen_sharding(source),
            )
            for variable, source in zip(jaxpr.constvars, sources, strict=True)
        ]

    def _compile(self, trace: _Trace, donated: set[int]) -> Executable:
        jax, jaxpr = self._jax, internals.with_results(trace.jaxpr, trace.results)

        equations = (eqn for each in reachable([jaxpr], _inner_jaxprs) for eqn in each.eqns)
        if any(eager.bytes_of(v) > _LARGEST for eqn in equations for v in eqn.outvars):
            raise Unforeseeable(Note("too large"), ())

        def foreseen(*read: Any) -> Any:
            return jax.core.eval_jaxpr(jaxpr, read)

        with internals.apart_from_the_caches():
            lowered = jax.jit(foreseen, donate_argnums=sorted(donated)).lower(*trace.shapes)
            return Executable(lowered.compile().runtime_executable())


def _larger_without_jit(trace: _Trace, program: Executable) -> AtPeak | None:
    """Returns the peak of a call that is not one jitted function, if it is above the program's."""
    if trace.is_one_program:
        return None
    peak = eager.peak(trace.jaxpr, trace.results, program.devices[0], len(program.devices))
    return peak if peak.nbytes > program.nbytes else None


def _inner_jaxprs(jaxpr: Any) -> list[Any]:
    values = (value for eqn in jaxpr.eqns for value in eqn.params.values())
    flat = (each for value in values for each in (value if type(value) is tuple else [value]))
    return [each for each in flat if static.type_name(each) in ("Jaxpr", "ClosedJaxpr")]


def _weight(eqn: Any) -> int:
    return sum(math.prod(getattr(v.aval, "shape", ())) for v in (*eqn.invars, *eqn.outvars))


def _size(types: Counter[tuple[Any, Any]]) -> int:
    return sum(math.prod(shape) * count for (shape, _), count in types.items())


def _is_wide(leaf: Any) -> bool:
    return bool(getattr(leaf, "shape", ())) and str(leaf.dtype) == "float32"


def _bytes(leaf: Any) -> int:
    sharding = internals.chosen_sharding(leaf)
    return 4 * math.prod(sharding.shard_shape(leaf.shape) if sharding else leaf.shape)

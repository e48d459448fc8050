"""This module words what ran out of memory: a compiled program, or one line of eager code."""

from collections.abc import Iterator, Mapping

from .._model.breakdown import EagerCause
from .._model.outcomes import Failure
from .._model.peaks import Room
from .._model.records import ExplainedProgram
from .._model.text import format_size, printable, short_path
from .breakdown import NO_PARTS, per_device, place_of, table_and_advice, to_fit, type_of

_ADVICE: Mapping[EagerCause, str] = {
    "repeated keys": "A merge makes a row for each pair with the same key, and keys repeat on both "
    "sides. Drop duplicates from one side, or merge on more columns.",
    "made dense": "It makes a sparse matrix dense, with all of its zeros. Keep it sparse, or make "
    "only some rows dense at a time.",
    "broadcast": "Its operands{shapes} are broadcast against each other. If that is not meant, "
    "give them the same shape. If it is, work through one of them in pieces.",
}


def of_a_program(program: ExplainedProgram, device: str, room: Room | None) -> Iterator[str]:
    needs = f"{short_path(program.name, 40)} needs {format_size(program.needs or 0)}"
    free = f", and {format_size(room.nbytes)} is free" if room else ""
    yield f"Out of memory {per_device(device, program.devices)}: {needs}{free}."
    yield from table_and_advice(program.peak) if program.peak else [NO_PARTS]


def of_a_line(failure: Failure) -> Iterator[str]:
    if place := place_of(failure.place):
        what = (
            type_of(failure.place) if failure.place.dtype else f"the shape {type_of(failure.place)}"
        )
        head = (
            f"The request came from {place}"
            if failure.place.shape is None
            else f"{place} asked for {what}"
        )
        call = f", in {short_path(failure.library_call, 60)}" if failure.library_call else ""
        source = f": {short_path(source, 80)}" if (source := failure.place.source) else "."
        yield f"{head}{call}{source}"
    if failure.cause:
        shapes = " and ".join(str(list(shape)) for shape in failure.operands)
        yield _ADVICE[failure.cause].format(shapes=f", {shapes}," if shapes else "")


def beyond_the_device(whole: int, device: str) -> str:
    size = format_size(whole)
    return f"That is more than the whole of {printable(device)} ({size}), so freeing cannot help."


def next_step(failure: Failure) -> Iterator[str]:
    if failure.call:
        yield to_fit(failure.call, list(failure.varied))

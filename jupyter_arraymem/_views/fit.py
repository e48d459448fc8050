"""This module gives the result of `fit` as text."""

from collections.abc import Iterator

from .._model.breakdown import Fit
from .._model.text import format_size, name_list, printable, short_path
from .breakdown import per_device, table_and_advice


def text(fit: Fit) -> str:
    where = per_device(fit.peak.device, fit.devices)
    head = f"{short_path(fit.call, 60)} needs {format_size(fit.needs)} {where}"
    if fit.limit is not None:
        verdict = "fits" if fit.needs <= fit.limit else "does not fit"
        head += f", which {verdict} in {format_size(fit.limit)}"
    lines = [f"{head}.", *_largest(fit)]
    lines.append(f"Besides what it reads, its peak is {format_size(fit.peak.nbytes)}:")
    lines += [*table_and_advice(fit.peak), *fit.notes]
    for change in fit.changes:
        lines.append(f"To save {format_size(change.saves)}, and lose {change.costs}:")
        lines += (f"    {printable(line)}" for line in change.code.split("\n"))
    return "\n".join(lines).rstrip()


def _largest(fit: Fit) -> Iterator[str]:
    names = name_list(fit.varied)
    if fit.largest:
        needs = f"which needs {format_size(fit.largest_needs or 0)}"
        yield f"The largest length of {names} that fits is {fit.largest:,}, {needs}."
        yield f"It is {fit.length:,} now. Allocators waste some memory, so leave a margin."
    elif fit.varied:
        yield f"No length of {names} fits."

"""This module gives the notebook's compiled functions their peaks."""

from collections.abc import Callable, Sequence

from .._model.records import ExplainedProgram, Program
from .._model.sizes import SIZEABLE
from .._scan.analysis import Analysis, HeapAnalysis
from .breakdown import explained

_MOST_READ, _MOST_IN_A_REPORT = 10, 2


def with_peaks(
    scan: HeapAnalysis, programs: Sequence[Program], is_wanted: Callable[[int], object]
) -> tuple[ExplainedProgram, ...]:
    """Reads the first few of `programs`, which are of the functions at the wanted nodes."""
    names = {program.name for program in programs[:_MOST_READ]}
    largest = scan.python.largest_programs(is_wanted, names) if scan.python and names else {}
    return tuple(explained(p, largest.get(p.name), scan.host.name_file) for p in programs)


def largest_programs(scan: Analysis) -> list[ExplainedProgram]:
    """Returns those that a report shows unasked."""
    if not (isinstance(scan, HeapAnalysis) and scan.python):
        return []
    large = [
        p for p in scan.outline.programs or () if p.in_notebook and (p.scratch or 0) >= SIZEABLE
    ]
    found = with_peaks(scan, large[:_MOST_IN_A_REPORT], scan.python.objects.has)
    return [program for program in found if program.peak]

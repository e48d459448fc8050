"""`kernels` looks beyond this kernel, at all of the user's on this machine."""

from dataclasses import dataclass

from .._heap.guards import with_quick_switches
from .._model.kernels import Kernels
from .._scan.kernels import survey
from .._views import kernels as kernels_view
from .base import Command, Context


@dataclass(frozen=True)
class ListKernels(Command[Context, Kernels]):
    """List your kernels on this machine, and those that died."""

    name = "kernels"

    def run(self, context: Context | None = None) -> Kernels:
        return with_quick_switches(survey)

    def render(self, result: Kernels) -> str:
        return kernels_view.text(result)

"""jupyter-arraymem finds out who holds each array buffer in a notebook, and gets the memory back.

In IPython: `%load_ext jupyter_arraymem`, then `%live_arrays`. The names here are the whole public
API; every module below is private.
"""

from typing import Any as _Any

from ._api import (
    fit,
    free,
    keep,
    kernels,
    live_arrays,
    no_leaks,
    peak,
    savings,
    snapshot,
    tree,
    why,
)
from ._heap.steps import PublicStep
from ._libraries.adapter import Adapter, Autograd, Remedies
from ._libraries.catalog import register_adapter
from ._libraries.container import Container
from ._libraries.edits import Call, Rewrite
from ._model import __version__ as __version__
from ._model.block import Allocation, Usage
from ._model.snapshot import Snapshot, diff

__all__ = [
    "Adapter",
    "Allocation",
    "Autograd",
    "Call",
    "Container",
    "PublicStep",
    "Remedies",
    "Rewrite",
    "Snapshot",
    "Usage",
    "diff",
    "fit",
    "free",
    "keep",
    "kernels",
    "live_arrays",
    "load_ipython_extension",
    "no_leaks",
    "peak",
    "register_adapter",
    "savings",
    "snapshot",
    "tree",
    "unload_ipython_extension",
    "why",
]


def load_ipython_extension(ipython: _Any) -> None:
    """Called by `%load_ext jupyter_arraymem`."""
    from ._jupyter import extension

    extension.load(ipython)


def unload_ipython_extension(ipython: _Any) -> None:
    """Called by `%unload_ext jupyter_arraymem`."""
    from ._jupyter import extension

    extension.unload(ipython)

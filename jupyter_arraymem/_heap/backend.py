"""This module chooses between the compiled capture and its twin in Python."""

import os
from importlib import import_module
from importlib.util import find_spec
from math import inf

from .capture import Capture, CompiledCapture
from .deadline import Deadline
from .graph import Graph, zeros
from .twin import PythonCapture

SETTING = "JUPYTER_ARRAYMEM_CAPTURE"

_is_built = find_spec(f"{__package__}._compiled") is not None
_wants_python = os.environ.get(SETTING, "").strip().lower() == "python"

in_use: type[Capture] = CompiledCapture if _is_built and not _wants_python else PythonCapture


def is_compiled() -> bool:
    return in_use is CompiledCapture


def empty_graph() -> Graph:
    """Returns a graph that has only node 0, and so needs neither memory nor a time limit."""
    loops = import_module(f"{__package__}.{'_compiled' if is_compiled() else 'twin_loops'}")
    return Graph(loops, Deadline(inf), zeros(1), zeros(1), zeros(0), zeros(1), range(0), [0], [0])

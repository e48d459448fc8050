"""Chooses between the compiled capture and its twin."""

import os
from importlib.util import find_spec

from .capture import Capture, CompiledCapture
from .twin import PythonCapture

SETTING = "JUPYTER_ARRAYMEM_CAPTURE"

_is_built = find_spec(f"{__package__}._compiled") is not None
_wants_python = os.environ.get(SETTING, "").strip().lower() == "python"

in_use: type[Capture] = CompiledCapture if _is_built and not _wants_python else PythonCapture


def is_compiled() -> bool:
    return in_use is CompiledCapture

"""This module tells the compiled classes whose objects may hold memory that nothing shows."""

import ctypes
import sys
from collections.abc import Iterable

from .._heap import static
from .._process.memory import c_api

_DEALLOCATOR = 52
_slot = c_api("PyType_GetSlot", ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int)
_OF_PYTHON_CLASSES = _slot(id(type("Plain", (), {})), _DEALLOCATOR)
_HANDLES = frozenset({"c_void_p", "_Pointer", "Connection", "StringIO"})
"""Those of Python's own classes that stand for memory elsewhere."""


def is_opaque(cls: type, known_packages: Iterable[str]) -> bool:
    """A class that needs a deallocator of its own has more than Python's references to let go."""
    compiled = (b for b in static.bases(cls) if _slot(id(b), _DEALLOCATOR) != _OF_PYTHON_CLASSES)
    if (base := next(compiled, object)) is object:
        return False
    # Bindings give all their classes one compiled base, and Rust's may say they are `builtins`.
    package = static.module_name(base).partition(".")[0]
    is_pythons = package in sys.stdlib_module_names
    if is_pythons and (package != "builtins" or static.is_builtin(base)):
        return not _HANDLES.isdisjoint(map(static.qualified_name, static.bases(cls)))
    return not package.startswith("_cython_") and package not in known_packages


def is_a_pointer(cls: type) -> bool:
    """Tells whether its objects are bare addresses, which other objects keep as handles."""
    return static.derives(cls, ctypes.c_void_p) or static.derives(cls, ctypes._Pointer)

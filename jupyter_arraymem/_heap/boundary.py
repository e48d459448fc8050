"""The notebook ends at modules and their classes. Without that boundary, a function reaches all."""

import os
import sys
from collections.abc import Iterable
from functools import lru_cache
from glob import escape, glob
from itertools import compress
from types import ModuleType
from typing import Any

from . import static

_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_OURS = os.path.dirname(os.path.dirname(__file__)) + os.sep
_OF_CYTHON = (".pyx", ".pxi", ".pxd")
"""Their paths do not tell whose they are."""
_TYPED_IN = ("<ipython-input", "<timed ", "<stdin", "<python-input")
_is_module_class = vars(type)["__subclasscheck__"].__get__(ModuleType)
_module_of = vars(type)["__module__"].__get__
_name_of = vars(type)["__qualname__"].__get__

Namespaces = dict[str, dict[str, Any]]


def is_installed(file: str) -> bool:
    """Whether `file` is Python's own or a library's, rather than the user's."""
    if file.startswith((_STANDARD_LIBRARY, "<frozen")) or "-packages" + os.sep in file:
        return True
    return _is_in_a_distribution(os.path.dirname(file))


@lru_cache(maxsize=4096)
def _is_in_a_distribution(folder: str) -> bool:
    """Tells whether a folder is in a package with a `.dist-info`, as `pip --target` leaves it."""
    if (parent := os.path.dirname(folder)) == folder:
        return False
    return _is_in_a_distribution(parent) or bool(glob(f"{escape(folder)}-*.dist-info"))


@lru_cache(maxsize=4096)
def is_users_file(file: str) -> bool:
    """Whether code in `file` is a cell or a module of the user's, and was not generated."""
    if file.startswith("<"):
        return file.startswith(_TYPED_IN)
    return not (is_installed(file) or file.startswith(_OURS) or file.endswith(_OF_CYTHON))


def is_users(name: str, namespace: dict[str, Any]) -> bool:
    """Whether a module is the user's own: not installed, or made by hand."""
    if type(file := namespace.get("__file__")) is str:
        return not is_installed(file) and not name.startswith(__name__.partition(".")[0])
    return namespace.get("__spec__") is None and "." not in name


def is_users_module(name: object) -> bool:
    return type(name) is str and is_users(name, static.module_dict(sys.modules.get(name)))


def loaded_modules() -> dict[str, object]:
    """Some entries are proxies, or None."""
    return {name: module for name, module in sys.modules.copy().items() if type(name) is str}


def modules_and_namespaces() -> list[object]:
    """Every loaded module and its namespace. With no names to keep, this is much quicker."""
    loaded = list(sys.modules.values())
    return [
        *loaded,
        *map(static.namespace_of, compress(loaded, map(_is_module_class, map(type, loaded)))),
    ]


def namespaces_of(modules: dict[str, object]) -> Namespaces:
    return {
        name: static.namespace_of(module)
        for name, module in modules.items()
        if type(module) is ModuleType or static.is_a(module, ModuleType)
    }


def library_classes(classes: Iterable[type]) -> list[type]:
    """The classes that their modules name. Any other may be the notebook's, and hold its arrays."""
    found, namespaces = [], {"__main__": dict[str, Any]()}
    for cls in classes:
        try:
            module, name = _module_of(cls), _name_of(cls)
        except AttributeError:
            continue
        if type(module) is type(name) is str:
            if module not in namespaces:
                namespaces[module] = static.module_dict(sys.modules.get(module))
            if namespaces[module].get(name) is cls:
                found.append(cls)
    return found

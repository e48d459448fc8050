"""Where a walk from the user's variables stops. Without these, any function reaches everything."""

import os
import sys
from collections.abc import Collection, Iterable
from itertools import compress
from types import ModuleType
from typing import Any

from . import static

_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_is_metaclass = vars(type)["__subclasscheck__"].__get__(type)
_module_dict = vars(ModuleType)["__dict__"].__get__


def module_dict(module: object) -> dict[str, Any]:
    return _module_dict(module) if static.is_a(module, ModuleType) else {}


def is_installed(file: str) -> bool:
    """Whether `file` is Python's own or a library's, rather than the user's."""
    return file.startswith((_STANDARD_LIBRARY, "<frozen")) or "-packages" + os.sep in file


def loaded_modules() -> dict[str, object]:
    return {name: module for name, module in sys.modules.copy().items() if type(name) is str}


class _ModuleIds:
    """The ids of imported modules and of their dictionaries, kept until an import changes them."""

    def __init__(self) -> None:
        self._modules: list[int] = []
        self._ids: frozenset[int] = frozenset()

    def current(self) -> frozenset[int]:
        modules = list(sys.modules.values())
        if (ids := list(map(id, modules))) != self._modules:
            dicts = [_module_dict(module) for module in modules if static.is_a(module, ModuleType)]
            self._ids, self._modules = frozenset([*ids, *map(id, dicts)]), ids
        return self._ids


_module_ids = _ModuleIds()


class Walls:
    """Modules, their dictionaries, their classes, and the objects given."""

    def __init__(self, objects: Iterable[object], doors: Collection[int] = ()) -> None:
        """`doors` are the ids of modules and their dictionaries that may be entered after all."""
        self._modules = _module_ids.current().difference(doors) if doors else _module_ids.current()
        self._others = set(map(id, objects))

    def add(self, ids: Iterable[int]) -> None:
        self._others.update(ids)

    def remove_from(self, objects: dict[int, Any]) -> None:
        """Take the walls out of a dictionary of objects by id."""
        for key in (*self._modules.intersection(objects), *self._others.intersection(objects)):
            objects.pop(key, None)
        for value in list(
            compress(objects.values(), map(_is_metaclass, map(type, objects.values())))
        ):
            if _is_library_class(value):
                self._others.add(id(value))
                del objects[id(value)]


def _is_library_class(cls: type) -> bool:
    if static.is_builtin(cls):
        return True
    module = static.module_name(cls)
    attributes = module_dict(sys.modules.get(module))
    return module != "__main__" and attributes.get(static.qualified_name(cls)) is cls

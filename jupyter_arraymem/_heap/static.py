"""This module reads objects and classes without running any Python code."""

import ctypes
import sys
from collections.abc import Iterator, Mapping
from types import GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any

from .._model.basics import reachable
from .._model.text import printable, shortened
from .._process.memory import c_api

MISSING: Any = object()

# Going through `type`'s own descriptors sidesteps a metaclass's `__getattribute__`.
_TYPE = vars(type)
namespace_of = vars(ModuleType)["__dict__"].__get__
_HEAP_TYPE = 1 << 9
_generic_dict = c_api("PyObject_GenericGetDict", ctypes.py_object, ctypes.c_void_p, ctypes.c_void_p)


def derives(cls: type, base: type) -> bool:
    """`issubclass` without `__subclasscheck__`."""
    return type.__subclasscheck__(base, cls)


def is_a(value: object, base: type) -> bool:
    """`isinstance` without `__instancecheck__` or `__class__`."""
    return type.__subclasscheck__(base, type(value))


def bases(cls: type) -> tuple[type, ...]:
    return _TYPE["__mro__"].__get__(cls) or ()


def base_names(cls: type) -> Iterator[tuple[str, str]]:
    """Yields the module and the name of the class, and of each that it derives from."""
    return ((module_name(base), qualified_name(base)) for base in bases(cls))


def subclasses(base: type) -> list[type]:
    """`base` and all that derives from it."""
    return list(reachable([base], type.__subclasses__))


def classes_of(values: list[Any]) -> list[type]:
    """Returns their classes, each once. A set would run a metaclass's `__hash__`."""
    return list(dict(zip(map(id, map(type, values)), map(type, values), strict=True)).values())


def class_dict(cls: type) -> Mapping[str, Any]:
    return _TYPE["__dict__"].__get__(cls) or {}


def class_attribute(cls: type, name: str) -> Any:
    for base in bases(cls):
        if name in (attributes := class_dict(base)):
            return attributes[name]
    return MISSING


def lacks(value: object, name: str) -> bool:
    """Tells whether its class has no attribute of that name."""
    return class_attribute(type(value), name) is MISSING


def is_builtin(cls: type) -> bool:
    return not _TYPE["__flags__"].__get__(cls) & _HEAP_TYPE


def qualified_name(cls: type) -> str:
    return str.__str__(_TYPE["__qualname__"].__get__(cls))


def module_name(cls: type) -> str:
    try:
        name = _TYPE["__module__"].__get__(cls)
    except AttributeError:
        return ""
    return name if type(name) is str else ""


def label(text: str) -> str:
    """A name made fit to stand inside an angle-bracket step."""
    return printable(shortened(text, 60)).replace("<", "").replace(">", "")


def type_name(value: object) -> str:
    return class_name(type(value))


def class_name(cls: type) -> str:
    return label(str.__str__(_TYPE["__name__"].__get__(cls)))


def instance_dict(value: object) -> dict[Any, Any] | None:
    if is_a(value, type):
        return None
    cls = type(value)
    descriptor = class_attribute(cls, "__dict__")
    if descriptor is MISSING:
        return None
    kind = type(descriptor)
    try:
        if kind is MemberDescriptorType or (kind is GetSetDescriptorType and is_builtin(cls)):
            found = descriptor.__get__(value, cls)
        else:  # Proxies answer `__dict__` with another object's, or with code.
            found = _generic_dict(id(value), None)
    except (AttributeError, TypeError):
        return None
    return found if is_a(found, dict) else None


def module_dict(module: object) -> dict[str, Any]:
    return namespace_of(module) if is_a(module, ModuleType) else {}


def in_module(module: str, name: str) -> Any:
    """None unless the module is imported, and has that name."""
    return module_dict(sys.modules.get(module)).get(name)


def members(value: object) -> Iterator[tuple[str, object]]:
    """The attributes kept in `__slots__` or in the fields of a C struct."""
    cls = type(value)
    for base in bases(cls):
        for name, descriptor in list(class_dict(base).items()):
            if type(descriptor) is MemberDescriptorType and type(name) is str:
                try:
                    yield name, descriptor.__get__(value, cls)
                except (AttributeError, TypeError):
                    continue

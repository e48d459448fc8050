"""This module turns records into JSON documents and back. Their annotations are the only schema."""

import dataclasses
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypeVar

import cattrs
from cattrs import cols, gen

from .errors import InputError

_T = TypeVar("_T")

_LARGEST_NUMBER = 2**80
_origin: Callable[[Any], object] = typing.get_origin

overrides: dict[type, dict[str, Any]] = {}
"""How each class's fields are written, where that is not plainly."""
_converter = cattrs.Converter(unstruct_collection_overrides={Sequence: list, Mapping: dict})


def encode(value: object) -> dict[str, Any]:
    document: dict[str, Any] = _converter.unstructure(value)
    return document


def decode(document: object, cls: type[_T]) -> _T:
    """Reads a record, and ignores unknown fields. An error names the first field that is wrong."""
    try:
        return _converter.structure(document, cls)
    except (cattrs.BaseValidationError, InputError) as error:
        first = cattrs.transform_error(error, format_exception=_fault)[0]
        fault, _, where = first.partition(" @ $")
        raise InputError(f"{where.lstrip('.')[:100] or 'it'} {fault}") from None


def written_with(**fields: Any) -> Callable[[type[_T]], type[_T]]:
    """Decorates a class. A field is `only_if_set`, `never`, its name in JSON, or its writer."""

    def override(how: Any) -> Any:
        if isinstance(how, str):
            return gen.override(rename=how)
        return gen.override(unstruct_hook=how) if callable(how) else how

    def register(cls: type[_T]) -> type[_T]:
        overrides[cls] = {name: override(how) for name, how in fields.items()}
        return cls

    return register


only_if_set, never = gen.override(omit_if_default=True), gen.override(omit=True)


def _is_record(cls: Any) -> bool:
    return dataclasses.is_dataclass(cls) or cols.is_namedtuple(cls)


def _writer(cls: Any) -> Any:
    if cols.is_namedtuple(cls):
        return cols.namedtuple_dict_unstructure_factory(cls, _converter, **overrides.get(cls, {}))
    return gen.make_dict_unstructure_fn(cls, _converter, **overrides.get(cls, {}))


def _reader(cls: Any) -> Callable[[Any, Any], Any]:
    if cols.is_namedtuple(cls):
        read: Any = cols.namedtuple_dict_structure_factory(cls, _converter)
    else:
        read = gen.make_dict_structure_fn(cls, _converter, **overrides.get(cls, {}))
    hints = typing.get_type_hints(cls)
    optional = [name for name, hint in hints.items() if type(None) in typing.get_args(hint)]

    def read_record(value: Any, _: Any) -> Any:
        if type(value) is cls:  # Decoded while its file was parsed.
            return value
        given = {k: v for k, v in _checked(value, dict, "an object").items() if v is not None}
        return read(dict.fromkeys(optional) | given, cls)

    return read_record


def _checked(value: Any, cls: type[_T], words: str) -> _T:
    if type(value) is not cls:
        raise InputError(f"should be {words}")
    return value


def _count(value: Any, _: Any) -> int:
    # Tools that hold every number as a float write 48 back as 48.0.
    number = int(value) if type(value) is float and value.is_integer() else value
    if type(number) is not int or not 0 <= number < _LARGEST_NUMBER:
        raise InputError("should be a whole number, 0 or more")
    return number


def _finite(value: Any, _: Any) -> float:
    if type(value) not in (int, float) or not abs(value) < _LARGEST_NUMBER:
        raise InputError("should be a number")
    return float(value)


def _choice(value: Any, cls: Any) -> Any:
    if value not in typing.get_args(cls):
        raise InputError(f"should be one of {', '.join(typing.get_args(cls))}")
    return value


def _strict(origin: type, json_type: type, words: str) -> None:
    """Accepts only `json_type`. By itself cattrs takes any iterable for a list, a string too."""
    lenient = cols.mapping_structure_factory if json_type is dict else _tuple_reader

    def factory(cls: Any) -> Callable[[Any, Any], Any]:
        read: Any = lenient(cls, _converter)
        return lambda value, _: read(_checked(value, json_type, words), cls)

    _converter.register_structure_hook_factory(lambda c: _origin(c) is origin, factory)


def _tuple_reader(cls: Any, converter: cattrs.Converter) -> Callable[[Any, Any], Any]:
    first, *others = kinds = typing.get_args(cls)
    if others in ([], [...]):
        as_list: Any = list[first]  # type: ignore[valid-type]
        read = cols.list_structure_factory(as_list, converter)
        return lambda value, _: tuple(read(value, as_list))

    def read_each(value: Any, _: Any) -> Any:
        if len(value) != len(kinds):
            raise InputError(f"should have {len(kinds)} items")
        return tuple(map(converter.structure, value, kinds))

    return read_each


def _fault(error: BaseException, _: object) -> str:
    return "is missing" if isinstance(error, KeyError) else str(error)


_converter.register_unstructure_hook_factory(_is_record, _writer)
_converter.register_structure_hook_factory(_is_record, _reader)
_converter.register_structure_hook_func(lambda cls: _origin(cls) is Literal, _choice)
_converter.register_structure_hook(int, _count)
_converter.register_structure_hook(float, _finite)
_converter.register_structure_hook(str, lambda value, _: _checked(value, str, "text"))
_converter.register_structure_hook(bool, lambda value, _: _checked(value, bool, "true or false"))
_strict(tuple, list, "a list")
_strict(Sequence, list, "a list")
_strict(Mapping, dict, "an object")


class Document:
    """This gives a record its `to_dict`."""

    __slots__ = ()

    def to_dict(self) -> dict[str, Any]:
        return encode(self)

"""This module spells a dictionary's keys as the notebook would, and finds one that was typed.

Besides literals, it knows enums, classes, and the small values that people group by, such as dates.
"""

import ast
import enum
import re
import sys
import warnings
from collections.abc import Callable, Iterable
from types import MethodDescriptorType, ModuleType
from typing import Any, NamedTuple

from .._model.path import LONGEST_KEY, is_name, literal
from . import static
from .boundary import is_users_module

_SCALAR = re.compile(r"u?int\d+|float(?:16|32|64)|str_|bool_?")
_VALUES = frozenset(
    {
        *("date", "datetime", "time", "timedelta", "datetime64", "timedelta64"),
        *("Timestamp", "Timedelta", "Period", "Interval", "NaTType", "float"),
        *("Decimal", "Fraction", "UUID"),
        *("PosixPath", "WindowsPath", "PurePosixPath", "PureWindowsPath"),
    }
)
"""The libraries' classes whose `repr` is short, and changes nothing."""
_MADE_BY = {"PosixPath": "Path", "WindowsPath": "Path"}
_ARGUMENT = r"(?:\w+=)?(?:'[^'\\]*'|-?\d[\d.e+-]*)"
_OF_LITERALS = re.compile(rf"(?:{_ARGUMENT}(?:, |\)$))+")
_MOST_PARTS = 16


class KeyText(NamedTuple):
    """This is how one key reads."""

    text: str
    is_code: bool = True
    """Whether it evaluates to that key in the notebook."""

    @property
    def step(self) -> str:
        return f"[{self.text}]" if self.is_code else f".<{static.label(self.text)}>"


class KeySpeller:
    """This spells keys with the names that the notebook has for their classes just now."""

    def __init__(self) -> None:
        self._classes: dict[int, KeyText] = {}

    def spell(self, key: Any) -> KeyText | None:
        if text := literal(key):
            return KeyText(text)
        if type(key) is not tuple:
            return self._single(key)
        parts = [self._single(part) for part in key[: _MOST_PARTS + 1]]
        if len(known := list(filter(None, parts))) < len(key) or len(key) > _MOST_PARTS:
            return None
        text = f"({', '.join(part.text for part in known)}{',' if len(known) == 1 else ''})"
        return KeyText(text, all(p.is_code for p in known)) if len(text) <= LONGEST_KEY else None

    def code(self, key: object) -> str | None:
        """Returns an expression for the key, if the notebook has one."""
        spelled = self.spell(key)
        return spelled.text if spelled and spelled.is_code else None

    def _single(self, key: Any) -> KeyText | None:
        if text := literal(_as_plain(key)):
            return KeyText(text)
        if static.is_a(key, type):
            return self._class(key)
        if static.is_a(key, enum.Enum):
            name = (static.instance_dict(key) or {}).get("_name_")
            owner, is_code = self._class(type(key))
            return KeyText(f"{owner}.{name}", is_code) if is_name(name) else None
        if not _is_a_value(key) or len(shown := repr(key)) > LONGEST_KEY:
            return None
        _, bracket, arguments = shown.replace(" 00:00:00'", "'").partition("(")
        if not bracket:
            return KeyText(shown, is_code=False)
        maker, is_code = self._class(_maker_of(type(key)))
        return KeyText(f"{maker}({arguments}", is_code and bool(_OF_LITERALS.fullmatch(arguments)))

    def _class(self, cls: type) -> KeyText:
        if id(cls) not in self._classes:
            name, variables = static.class_name(cls), notebook()
            modules = (
                f"{alias}.{name}"
                for alias, value in list(variables.items())
                if static.is_a(value, ModuleType) and static.module_dict(value).get(name) is cls
                if is_name(alias) and alias[0] != "_"
            )
            code = name if variables.get(name) is cls else next(modules, None)
            self._classes[id(cls)] = KeyText(code or name, code is not None)
        return self._classes[id(cls)]


def notebook() -> dict[str, Any]:
    """Returns the variables of the notebook, or of the script."""
    return static.module_dict(sys.modules.get("__main__"))


def position_of(source: str, keys: list[Any], look_up: Callable[[str], object]) -> int | None:
    """Finds the key that an expression stands for. It runs none of the user's code.

    `look_up` follows a path. Only the class of a value among the keys is ever called.
    """
    parts = (part for key in keys for part in (key if type(key) is tuple else [key]))
    values = [each for each in {id(type(p)): p for p in parts}.values() if _is_a_value(each)]
    makers = {static.class_name(c): c for v in values for c in (type(v), _maker_of(type(v)))}
    speller = KeySpeller()

    def known(nodes: Iterable[ast.expr]) -> list[object]:
        if not all(map(speller.spell, found := list(map(evaluated, nodes)))):
            raise ValueError
        return found

    def evaluated(node: ast.expr) -> object:
        match node:
            case ast.Tuple(items):
                return tuple(known(items))
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name), arguments, keywords):
                named = zip((k.arg or "" for k in keywords), known(k.value for k in keywords))  # noqa: B905
                return makers[name](*known(arguments), **dict(named))
            case ast.Name() | ast.Attribute() | ast.Subscript():
                return look_up(ast.unparse(node))
        return ast.literal_eval(node)

    try:
        with warnings.catch_warnings(action="ignore"):
            wanted = evaluated(ast.parse(source, mode="eval").body)
    except Exception:  # A class may refuse its arguments in any way.
        return None
    text = speller.spell(wanted)
    matches = (n for n, k in enumerate(keys) if k is wanted or (text and speller.spell(k) == text))
    return next(matches, None)


def _as_plain(key: Any) -> Any:
    """A library's scalar, as in a sweep, is spelled as the Python value that it equals."""
    cls = type(key)
    is_a_scalar = static.is_builtin(cls) and _SCALAR.fullmatch(static.qualified_name(cls))
    item = static.class_attribute(cls, "item") if is_a_scalar else None
    return item(key) if type(item) is MethodDescriptorType else key


def _is_a_value(key: Any) -> bool:
    def is_a_librarys(value: object) -> bool:
        return not is_users_module(static.module_name(type(value)))

    if static.qualified_name(type(key)) not in _VALUES or not is_a_librarys(key):
        return False
    return is_a_librarys(getattr(key, "tzinfo", None))  # Its `repr` is part of the key's.


def _maker_of(cls: type) -> type:
    """Returns the class that people call to get such a value."""
    name = _MADE_BY.get(static.qualified_name(cls))
    return next((base for base in static.bases(cls) if static.qualified_name(base) == name), cls)

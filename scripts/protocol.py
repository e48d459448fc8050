"""This writes the TypeScript types of the kernel's messages, from their Python classes.

`bundles.py` saves them as labextension/src/protocol.ts, and checks that they are up to date.
"""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from jupyter_arraymem._jupyter.messages import ACTIONS, News
from jupyter_arraymem._model import codec
from jupyter_arraymem._model.parts import Grouping

FILE = Path(__file__).parents[1] / "labextension" / "src" / "protocol.ts"
HEAD = "// Generated from jupyter_arraymem/_jupyter/messages.py by make bundles. Do not edit."
PLAIN = {str: "string", int: "number", float: "number", bool: "boolean", NoneType: "null"}


def type_of(hint: Any, classes: list[type]) -> str:
    """Returns the TypeScript for an annotation, and adds the classes in it to `classes`."""
    origin, inner = get_origin(hint), get_args(hint)
    if origin is Literal:
        return " | ".join(f"'{word}'" for word in inner)
    parts = [type_of(each, classes) for each in inner if each is not ...]
    if origin in (Union, UnionType):
        return " | ".join(parts)
    if origin in (dict, Mapping):
        return f"Record<{', '.join(parts)}>"
    if origin is tuple and ... not in inner:
        return f"[{', '.join(parts)}]"
    if origin is not None:
        return f"({parts[0]})[]" if "|" in parts[0] and parts[0][0] != "[" else f"{parts[0]}[]"
    if hint in PLAIN:
        return PLAIN[hint]
    if dataclasses.is_dataclass(hint) and not dataclasses.fields(hint):
        return "Record<string, never>"
    if hint not in classes:
        classes.append(hint)
    return str(hint.__name__)


def interface(cls: type, classes: list[type]) -> str:
    lines = [f"/** {(cls.__doc__ or '').splitlines()[0]} */", f"export interface {cls.__name__} {{"]
    for name, hint in get_type_hints(cls).items():
        how, kind = codec.overrides.get(cls, {}).get(name), type_of(hint, classes)
        if how is codec.only_if_set:
            lines.append(f"  {name}?: {kind.removesuffix(' | null')};")
        else:
            lines.append(f"  {how.rename if how else name}: {kind};")
    return "\n".join([*lines, "}"])


def source() -> str:
    classes: list[type] = [News]
    actions = (f"  {tag}: {type_of(tuple[pair], classes)};" for tag, pair in ACTIONS.items())
    blocks = [
        HEAD,
        f"export type Grouping = {type_of(Grouping, classes)};",
        "\n".join(["export interface Actions {", *actions, "}"]),
    ]
    for cls in classes:  # The list grows meanwhile.
        blocks.append(interface(cls, classes))
    return "\n\n".join(blocks) + "\n"

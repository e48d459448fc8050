"""pandas keeps its arrays in compiled objects, whose fields have to be named to be spelled."""

from types import GetSetDescriptorType
from typing import Any

from .._heap import static, steps

_FIELDS = {
    "pandas._libs.internals": ("blocks", "axes", "values"),
    "pandas._libs.arrays": ("_ndarray",),
}


def container_steps(parent: Any) -> steps.Edges:
    for base in static.bases(type(parent)):
        if names := _FIELDS.get(static.module_name(base)):
            fields = static.class_dict(base)
            getters = [name for name in names if type(fields.get(name)) is GetSetDescriptorType]
            yield from steps.getters(parent, base, getters)

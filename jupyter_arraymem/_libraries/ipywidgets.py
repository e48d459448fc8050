"""ipywidgets keeps every widget until it is closed."""

from typing import Any

from .._heap import static
from .._model.path import literal
from .container import Container, attribute, table
from .edits import Call, Cut

_WIDGETS = "ipywidgets.widgets.widget"


class Widget(Container):
    """A widget lets go of what it holds when it is closed."""

    def release(self, value: Any) -> Call | None:
        path, cuts = closing_of(value)
        lost = f"the {static.type_name(value)} widget"
        return Call("holder", lost, f"{path}.close()", cuts, _WIDGETS) if cuts else None


def closing_of(widget: Any) -> tuple[str, list[Cut]]:
    """The path from ipywidgets to an open widget, and what closing it cuts."""
    cls = static.in_module(_WIDGETS, "Widget")
    registries = {"._instances": static.in_module(_WIDGETS, "_instances")}
    if cls:  # Before ipywidgets 8.0.3.
        for name in ("_active_widgets", "widgets"):
            registries[f".Widget.{name}"] = static.class_attribute(cls, name)
    for path, registry in registries.items():
        if type(registry) is not dict:
            continue
        for key, known in list(registry.items()):
            if known is widget and (text := literal(key)):
                comm = dict(table(widget, "_trait_values")).get("comm")
                handler = attribute(comm, "_msg_callback")
                return f"{path}[{text}]", [(registry, widget), (comm, handler)]
    return "", []


CONTAINERS = {"ipywidgets.Widget": Widget()}

"""ipywidgets keeps every widget until it is closed."""

from typing import Any

from .._heap import static
from .._heap.boundary import in_module
from .._model.path import literal
from .container import Container, attribute, table
from .edits import Call, Cut

_WIDGETS = "ipywidgets.widgets.widget"


class Widget(Container):
    """A widget lets go of what it holds when it is closed."""

    def release(self, value: Any) -> Call | None:
        way, cuts = closing_of(value)
        lost = f"the {static.type_name(value)} widget"
        return Call("holder", lost, f"{way}.close()", cuts, _WIDGETS) if cuts else None


def closing_of(widget: Any) -> tuple[str, list[Cut]]:
    """The way from ipywidgets to an open widget, and what closing it cuts."""
    cls = in_module(_WIDGETS, "Widget")
    registries = {"._instances": in_module(_WIDGETS, "_instances")}
    for name in ("_active_widgets", "widgets") if cls else ():  # Before ipywidgets 8.0.3.
        registries[f".Widget.{name}"] = static.class_attribute(cls, name)
    for way, registry in registries.items():
        for key, known in list(registry.items()) if type(registry) is dict else ():
            if known is widget and (text := literal(key)):
                comm = dict(table(widget, "_trait_values")).get("comm")
                handler = attribute(comm, "_msg_callback")
                return f"{way}[{text}]", [(registry, widget), (comm, handler)]
    return "", []


CONTAINERS = {"ipywidgets.Widget": Widget()}

"""pyplot keeps every figure until it is closed."""

from typing import Any

from .._heap import static
from .container import Container, attribute
from .edits import Call
from .ipywidgets import closing_of


class Figure(Container):
    """A figure goes once pyplot has closed it."""

    def release(self, value: Any) -> Call | None:
        registry = static.in_module("matplotlib._pylab_helpers", "Gcf")
        figures = static.class_attribute(registry, "figs") if registry else {}
        for number, manager in list(dict.items(figures)):
            canvas = attribute(manager, "canvas")
            if type(number) is int and attribute(canvas, "figure") is value:
                cuts = [(figures, manager), *closing_of(canvas)[1]]
                call = f".close({number})"
                return Call("holder", f"figure {number}", call, cuts, "matplotlib.pyplot")
        return None


CONTAINERS = {"matplotlib.Figure": Figure()}

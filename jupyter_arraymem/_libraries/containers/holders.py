"""Registries and caches, with the calls that make them let go."""

from typing import Any

from ..._heap import static
from ..._heap.referents import referents
from ..._heap.walls import in_module
from ..._model.path import is_name, literal
from ..edits import IT, Call, Cut
from .base import Container, attribute, table

_WIDGETS = "ipywidgets.widgets.widget"


class Figure(Container):
    def release(self, value: Any) -> Call | None:
        registry = in_module("matplotlib._pylab_helpers", "Gcf")
        figures = static.class_attribute(registry, "figs") if registry else {}
        for number, manager in list(dict.items(figures)):
            canvas = attribute(manager, "canvas")
            if type(number) is int and attribute(canvas, "figure") is value:
                cuts = [(figures, manager), *_closing(canvas)[1]]
                call = f".close({number})"
                return Call("holder", f"figure {number}", call, cuts, "matplotlib.pyplot")
        return None


class Widget(Container):
    def release(self, value: Any) -> Call | None:
        way, cuts = _closing(value)
        lost = f"the {static.type_name(value)} widget"
        return Call("holder", lost, f"{way}.close()", cuts, _WIDGETS) if cuts else None


class LruCache(Container):
    def release(self, value: Any) -> Call:
        own = static.instance_dict(value) or {}
        stays = set(map(id, [own, own.get("__wrapped__"), type(value)]))
        cuts = [(value, held) for held in referents(value) if id(held) not in stays]
        return Call("holder", f"the cached results of {IT}", ".cache_clear()", cuts)

    def public_name(self, value: Any) -> tuple[str, str] | None:
        """In the outermost package that exports it."""
        module, name = attribute(value, "__module__"), attribute(value, "__qualname__")
        if not (type(module) is type(name) is str and all(map(is_name, name.split(".")))):
            return None
        packages, (first, *rest) = module.split("."), name.split(".")
        for length in range(1, len(packages) + 1):
            found = in_module(package := ".".join(packages[:length]), first)
            for part in rest:
                found = static.class_attribute(found, part) if static.is_a(found, type) else None
            if found is value:
                return package, f".{name}"
        return None


class Logger(Container):
    def public_name(self, value: Any) -> tuple[str, str] | None:
        if value is in_module("logging", "root"):
            return "logging", ".getLogger()"
        manager = static.class_attribute(type(value), "manager")
        names = (literal(name) for name, known in table(manager, "loggerDict") if known is value)
        return next((("logging", f".getLogger({name})") for name in names if name), None)


class LogRecord(Container):
    is_a_record = "the buffered log records"


def registries() -> dict[str, object]:
    """By path. Paths start at these, and not at whichever module happens to be nearest."""
    manager = static.class_attribute(type(in_module("logging", "root")), "manager")
    return {} if manager is static.MISSING else {"logging.root.manager": manager}


def _closing(widget: Any) -> tuple[str, list[Cut]]:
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

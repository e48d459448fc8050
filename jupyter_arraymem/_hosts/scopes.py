"""A running scope holds the values that the names had before it. Those are one root."""

from typing import Any

from .._heap import static
from .host import Host, Slot, Source, is_dunder, keys_of_objects

SCOPE = "<scope>"


def earlier_values(shell: Any) -> list[dict[Any, Any]]:
    """A dictionary for each scope that is running, outermost first. Scopes add their own."""
    found: list[dict[Any, Any]] = shell.meta.setdefault("arraymem_scopes", [])
    return found


def add_scopes(host: Host, scopes: list[dict[Any, Any]]) -> None:
    """As with a running function's variables, `free` cannot empty these slots."""
    host.containers += scopes
    slots = [
        Slot(values, key, f"<scope: {_label(key)}>", read=Slot(values, key, "").reading())
        for values in scopes
        for key in keys_of_objects(values)
        if not (type(key) is str and (is_dunder(key) or key in host.reserved))
    ]
    if slots:
        host.sources.append(Source(SCOPE, "user", slots))


def _label(key: object) -> str:
    return static.label(key) if type(key) is str else static.type_name(key)

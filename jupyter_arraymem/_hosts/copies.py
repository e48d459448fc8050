"""Colab and the debugger keep copies of the notebook's values, which are history as `Out` is."""

import ctypes
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from .._heap import static
from .._process.memory import c_api
from .host import Host, RootSlot, Source, keys_of_objects

_TABLE = "<colab:table>"
_INSPECTOR = "<colab:inspector>"
_DEBUGGER = "<debugger>"

_context_of = c_api("PyCapsule_GetContext", ctypes.c_void_p, ctypes.py_object)


class Copy(NamedTuple):
    """This is one reference that a host keeps to a value of the notebook."""

    keeper: str
    """The name of its root, if it is a copy of no variable or output."""
    slot: RootSlot
    original: int
    """The address of what it is a copy of."""
    owner: object = None


def add_copies(host: Host, shell: Any) -> None:
    """A copy joins the root of its original, so that freeing that root frees it."""
    copies = [*_colab_table(), *_colab_inspector(shell.user_ns), *_variables_panel(shell)]
    if not copies:
        return
    sources = {slot.address(): source for source in host.sources for slot in source.slots}
    # The host's and Python's own names are no roots, and neither are their copies.
    own = {id(host.namespace.get(name)) for name in host.reserved}
    orphans: dict[str, Source] = {}
    for keeper, slot, original, owner in copies:
        if original not in own:
            if (source := sources.get(original)) is None:
                source = orphans.setdefault(keeper, Source(keeper, "output", []))
            source.slots.append(slot)
            host.hidden_edges += _array_capsule(slot.value()) if keeper == _DEBUGGER else ()
            host.owners += [] if owner is None else [owner]
    host.sources += orphans.values()


def _colab_table() -> Iterator[Copy]:
    """For its button that makes a table interactive, Colab copies the last DataFrame shown."""
    module = static.module_dict(sys.modules.get("google.colab._interactive_table_hint_button"))
    last, originals = module.get("_last_noninteractive_df"), module.get("_noninteractive_df_refs")
    if type(last) is dict:
        for key in list(last):
            original = None if originals is None else originals.get(key)
            slot = RootSlot(last, key, _TABLE)
            yield Copy(_TABLE, slot, id(slot.value() if original is None else original))


def _colab_inspector(namespace: dict[Any, Any]) -> Iterator[Copy]:
    """A thread of Colab's empties its module and copies the namespace into it, again and again."""
    name = "google.colab._variable_inspector"
    module = static.module_dict(sys.modules.get(name))
    if name not in sys.modules or module.get("__name__") == name:
        return  # It has not started.
    # With the namespace's keys too, since the copy may be empty just now.
    keys = [*keys_of_objects(module), *keys_of_objects(namespace)]
    for key in dict.fromkeys(key for key in keys if type(key) is str):
        slot = RootSlot(module, key, _entry(_INSPECTOR, key))
        yield Copy(_INSPECTOR, slot, id(module.get(key, namespace.get(key))))


def _variables_panel(shell: Any) -> Iterator[Copy]:
    """ipykernel keeps a record of each value that the panel has listed, also after it is closed."""
    records = getattr(shell, "kernel", None)
    for name in ("debugger", "variable_explorer", "tracker", "_variable_reference_to_variable"):
        records = (static.instance_dict(records) or {}).get(name)
    if type(records) is not dict:
        return
    for record in list(records.values()):
        fields = vars(record)
        if static.type_name(record) != "_ObjectVariable" or "value" not in keys_of_objects(fields):
            continue
        if static.type_name(fields["value"]) == "DAPGrouper":  # A heading, with its rows.
            rows = fields["value"].contents_debug_adapter_protocol
            for index, row in enumerate(rows):
                path, blank = f"{_entry(_DEBUGGER, row[0])}.<row>", (row[0], None, None)
                yield Copy(_DEBUGGER, RootSlot(rows, index, path, blank), id(row[1]))
        else:
            slot = RootSlot(fields, "value", _entry(_DEBUGGER, fields.get("name")), blank=None)
            yield Copy(_DEBUGGER, slot, id(fields["value"]), record)


def _array_capsule(kept: Any) -> list[tuple[int, int]]:
    """Of an ndarray that was opened, the panel keeps every attribute. One holds it unseen."""
    is_row = type(kept) is tuple and len(kept) == 3 and type(kept[0]) is str
    fields = kept[1] if is_row and kept[0] == "__internals__" else None
    capsule = fields.get("__array_struct__") if type(fields) is dict else None
    if static.type_name(capsule) != "PyCapsule":
        return []
    return [(id(capsule), _context_of(capsule) or 0)]


def _entry(keeper: str, name: object) -> str:
    return f"{keeper}.<{static.label(name) if type(name) is str and name else 'entry'}>"

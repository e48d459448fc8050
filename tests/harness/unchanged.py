"""The rule of remedies, checked in plain Python that owes nothing to the product.

After a remedy, whatever its `loses` does not name has the same values, the same positions and the
same sharing as before, seen from every variable.
"""

import collections
import itertools
import re
import sys
import types
from typing import NamedTuple

import numpy as np

_LEADS = {
    "contents": "all that is in ",
    "parts": "parts of ",
    "gradients": "the gradients of ",
    "graphs": "the autograd graphs of ",
    "averages": "the running averages of ",
    "dtype": "no value of ",
}


class Seen(NamedTuple):
    """What one path shows. It holds no object, so that all can die."""

    steps: tuple
    address: int
    value: object
    has_a_graph: bool = False


class State(NamedTuple):
    """Each path of some roots in order, and the pairs of arrays that share memory."""

    paths: dict
    sharing: set


def state_of(roots):
    paths, arrays = {}, {}

    def visit(steps, value, above):
        array = _as_numpy(value)
        facts = _facts(value, array)
        has_a_graph = getattr(value, "grad_fn", None) is not None
        paths["".join(steps)] = Seen(steps, id(value), facts, has_a_graph)
        if array is not None:
            arrays[id(value)] = array
        for step, child in () if id(value) in above else _children(value):
            visit((*steps, step), child, {*above, id(value)})

    for name, value in roots.items():
        visit((name,), value, set())
    pairs = itertools.permutations(arrays, 2)
    sharing = {(a, b) for a, b in pairs if np.shares_memory(arrays[a], arrays[b])}
    arrays.clear()  # `visit` is on a cycle.
    return State(paths, sharing)


def hold_to_the_rule(before, after, loses):
    named = Named(loses)
    old, new = (
        {p: s for p, s in state.paths.items() if not named.is_lost(s)} for state in (before, after)
    )
    assert not old.keys() - new.keys(), f"{sorted(old.keys() - new.keys())} went"
    assert not new.keys() - old.keys(), f"{sorted(new.keys() - old.keys())} came"
    assert list(old) == list(new), "entries moved"
    for path, seen in old.items():
        was, now = seen.value, new[path].value
        if named.has("dtype", seen):
            was, now = ([fact for fact in v if not isinstance(fact, np.dtype)] for v in (was, now))
        assert was == now, f"{path}: {was} is now {now}"
        is_the_same = seen.has_a_graph == new[path].has_a_graph
        assert is_the_same or named.has("graphs", seen), f"{path} lost its graph"
    objects = [path for path, seen in old.items() if seen.value[0] not in (int, float, str, bool)]
    for one, other in itertools.combinations(objects, 2):
        was, now = (old[one].address, old[other].address), (new[one].address, new[other].address)
        assert (was[0] == was[1]) == (now[0] == now[1]), f"{one} is {other} no longer"
        assert (was in before.sharing) == (now in after.sharing), f"{one} is parted from {other}"
    for path in before.paths.keys() & after.paths.keys() - new.keys():
        is_still = before.paths[path].value == after.paths[path].value
        assert is_still or after.paths[path].value[0] is type(None), f"{path} has another value"


class Named:
    """Reads `loses` as a person would."""

    def __init__(self, loses):
        self._lists = collections.defaultdict(str)
        without_remarks = re.sub(r"(, but |; )((?!, and ).)*", "", loses)
        for phrase in without_remarks.split(", and "):
            kind = next((k for k, lead in _LEADS.items() if phrase.startswith(lead)), "itself")
            phrase = phrase.removeprefix(_LEADS.get(kind, ""))
            if each := re.match(r"each (.+?) in (.*)", phrase):
                kind, phrase = each.groups()
            self._lists[kind] += f", {phrase}, "

    def has(self, kind, seen, *, above=0):
        """Whether the path, or one that it goes through, is in that kind's list."""
        ways = itertools.accumulate(seen.steps[: len(seen.steps) - above])
        # Long names lose their middle.
        short = (way if len(way) <= 80 else f"{way[:40]}…{way[-39:]}" for way in ways)
        return any(f", {way}, " in self._lists[kind] for way in short)

    def is_lost(self, seen):
        inner = {".grad": "gradients", ".state": "averages"}
        return (
            self.has("itself", seen)
            or any(self.has(kind, seen, above=1) for kind in ("contents", "parts"))
            or any(self.has(inner.get(step, step), seen) for step in seen.steps[1:])
        )


def _children(value):
    torch = sys.modules.get("torch")
    if isinstance(value, types.FunctionType):
        cells = zip(value.__code__.co_freevars, value.__closure__ or (), strict=True)
        return [(f".<closure {name}>", cell.cell_contents) for name, cell in cells]
    if isinstance(value, dict):
        items = enumerate(value.items())
        return [(f".<value {n}>" if hasattr(k, "dtype") else f"[{k!r}]", v) for n, (k, v) in items]
    if hasattr(value, "_fields"):
        return [(f".{name}", getattr(value, name)) for name in value._fields]
    if isinstance(value, list | tuple | collections.deque):
        return [(f"[{index}]", item) for index, item in enumerate(value)]
    if isinstance(value, types.ModuleType):
        return []
    # What a class has counts too, since an attribute reads so.
    names = {*getattr(value, "__dict__", ()), *getattr(value, "FIELDS", ())}
    if torch and isinstance(value, torch.nn.Module):
        names = {"weight"}
    if torch and isinstance(value, torch.optim.Optimizer):
        names = {"state", "param_groups"}
    if torch and isinstance(value, torch.Tensor) and value.is_leaf and value.grad is not None:
        names.add("grad")
    return [
        (f".{n}", getattr(value, n)) for n in sorted(names) if n[0] != "_" and hasattr(value, n)
    ]


def _as_numpy(value):
    """Unlike a tensor's `numpy()`, this leaves its storage as it is."""
    if isinstance(value, np.ndarray):
        return value
    if not hasattr(value, "data_ptr"):
        return None
    layout = {"version": 3, "typestr": "<f4", "data": (value.data_ptr(), True)}
    layout |= {"shape": tuple(value.shape), "strides": tuple(4 * n for n in value.stride())}
    return np.asarray(types.SimpleNamespace(__array_interface__=layout))


def _facts(value, array):
    if array is None:
        return type(value), value if isinstance(value, int | float | str) else None
    is_a_weight = getattr(value, "is_leaf", False) and value.requires_grad
    items = array.reshape(-1)[:9].tolist()
    order = array.ravel("K")[:9].tolist()
    return type(value), array.shape, array.dtype, items, order, array.flags.writeable, is_a_weight

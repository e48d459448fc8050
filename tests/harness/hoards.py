"""Runs each remedy that a random notebook is offered, and holds it to what it says.

For a long run: python -m harness.hoards FIRST_SEED COUNT [torch], from tests/.
"""

import gc
import random
import re
import sys
import types
from collections import Counter

import jupyter_arraymem as am

from .shell import Shell

UNIT = 2**16
# Buffer `n` has (n + 1) units, and each of its values is `n`. So has a loss made from it.
PRELUDE = """
import collections, functools, numpy as np, somelib
class Box:
    def __init__(self, **fields): vars(self).update(fields)
def array(n): return watch(n, np.full((n + 1) * 2**14, n, 'f4'))
def view(n): return array(n)[:3]
def closure(items): return lambda: items
somelib.load, somelib.cache = functools.lru_cache(array), {}
"""
TORCH = """
import torch
def tensor(n):
    made = torch.full(((n + 1) * 2**14,), float(n)); watch(n, made.untyped_storage()); return made
def row(n): return tensor(n)[:3]
w = torch.ones((), requires_grad=True)
def loss(n): return (w * tensor(n)).mean()
def stepped(n):
    weight = torch.full(((n + 1) * 2**14,), 99.0, requires_grad=True)
    watch(n + 0.5, weight.untyped_storage()); weight.grad = tensor(n); return weight
"""
_KEYS = ("'a'", "0.1", "(1, 2)", '''"it's"''', r"'\\n]'", "7")
_SLIGHT = 1024
"""Of scalars, which nothing watches."""


def _cells(chance, libraries):
    makers = ["array", "view", "view", *["row", "loss", "loss", "stepped"] * ("torch" in libraries)]
    numbers, names = iter(range(1000)), []

    def value(depth):
        kind = chance.choice(["leaf", "leaf", "name"] + ["list", "dict", "box", "other"] * depth)
        if kind == "name" and names:
            return chance.choice(names)
        if kind in ("leaf", "name"):
            return f"{chance.choice(makers)}({next(numbers)})"
        items = [value(depth - 1) for _ in range(chance.randint(1, 3))]
        if kind == "list" and chance.random() < 0.5:
            maker, shape = chance.choice(makers), chance.choice(["{}", "{{'k': {}}}", "(1, {})"])
            items = [shape.format(f"{maker}({next(numbers)})") for _ in range(4)]
        if kind == "dict":
            pairs = map("{}: {}".format, chance.sample(_KEYS, len(items)), items)
            return f"{{{', '.join(pairs)}}}"
        if kind == "box":
            return f"Box({', '.join(map('{}={}'.format, 'pqr', items))})"
        wrap = chance.choice(["tuple", "collections.deque", "closure"]) if kind == "other" else ""
        return f"{wrap}([{', '.join(items)}])"

    for name in ("a", "b", "i", "item")[: chance.randint(1, 4)]:
        yield f"{name} = {value(chance.randint(0, 2))}"
        names.append(name)
        yield from chance.choice(
            [
                *([], [], [name]),
                [f"somelib.cache[{next(numbers)}] = {value(1)}"],
                [f"somelib.load({next(numbers)});"],
                [f"ring = Box(x={value(0)}); ring.me = ring; {name} = [{name}, ring]; del ring"],
            ]
        )


def _places(way, value, seen=()):
    """Each path with the arrays below it, by plain Python."""
    if hasattr(value, "dtype"):
        return {way: [(float(value.reshape(-1)[0].item()), _has_gradient(value))]}
    if isinstance(value, types.FunctionType):
        steps = [(".__closure__[0].cell_contents", value.__closure__[0].cell_contents)]
    elif isinstance(value, dict):
        steps = [(f"[{key!r}]", item) for key, item in value.items()]
    elif hasattr(value, "__iter__"):
        steps = [(f"[{index}]", item) for index, item in enumerate(value)]
    else:
        steps = [(f".{name}", item) for name, item in getattr(value, "__dict__", {}).items()]
    found = {way: []}
    for step, item in steps if id(value) not in seen else ():
        found |= (inner := _places(way + step, item, (*seen, id(value))))
        found[way] += inner[way + step]
    return found


def _has_gradient(value):
    return getattr(value, "grad_fn", None) is not None or getattr(value, "grad", None) is not None


def _all_places(shell):
    namespace = shell.ipython.user_ns
    roots = {name: namespace[name] for name in ("a", "b", "i", "item") if name in namespace}
    roots |= {f"Out[{n}]": value for n, value in namespace["Out"].items()}
    roots["somelib.cache"] = sys.modules["somelib"].cache
    return {root: _places(root, value) for root, value in roots.items()}


def _target(shell, chance):
    """A path, or the id of a buffer."""
    ways = [way for places in _all_places(shell).values() for way in places if "__" not in way]
    if chance.random() < 0.3:
        roots = {*ways, "somelib.load"}  # Earlier tests may have left arrays in real libraries.
        buffers = [b for b in am.snapshot().buffers if b.nbytes >= UNIT and roots & set(b.roots)]
        return chance.choice(sorted(buffers, key=lambda b: (b.nbytes, b.paths))).id
    return chance.choice([way for way in ways if len(way) < 5] if chance.random() < 0.6 else ways)


def _is_named(way, loses):
    if each := re.match(r"each (.*) in (.*?)(?: and |$)", loses):
        field, records = each.groups()
        if way.startswith(records) and way.endswith(field):
            return True
    # Long names lose their middle.
    short = [way, *(f"{way[:n]}…{way[-m:]}" for n, m in ((20, 19), (25, 24)))]
    return any(re.search(rf"(?:^| ){re.escape(each)}(?:$|[ ,;])", loses) for each in short)


def _check_one(shell, remedy):
    before, alive = _all_places(shell), shell.alive()
    shell.run(remedy.code)
    after, died = _all_places(shell), sum((int(n) + 1) * UNIT for n in alive - shell.alive())
    assert 0 <= remedy.frees - died < _SLIGHT, f"{died} bytes died"
    named = [
        value
        for places in before.values()
        for way, values in places.items()
        for value in values * _is_named(way, remedy.loses)
    ]
    for root, places in before.items():
        left = after[root][root] if root in after else []
        assert root in after or _is_named(root, remedy.loses), f"{root} is gone"
        lost = {n for n, _ in places[root]} - {n for n, _ in left} - {n for n, _ in named}
        assert not lost, f"{root} lost {lost}"
        changed = set(places[root]) - set(left) - set(named)
        assert not changed or "gradient" in remedy.loses, f"{root} lost a gradient"


def check(seed, libraries=()):
    """Each remedy uses its notebook up. Returns their code."""
    cells, checked = list(_cells(random.Random(seed), libraries)), []
    while True:
        sys.modules["somelib"] = types.ModuleType("somelib")
        target = remedies = None
        try:
            with Shell() as shell:
                gc.disable()  # A remedy has to collect, if it needs that.
                shell.cells(PRELUDE + TORCH * ("torch" in libraries), *cells)
                gc.collect()
                chance = random.Random(seed)
                targets = {_target(shell, chance): None for _ in range(3)}
                offers = {target: am.why(target).remedies for target in targets}
                target = max(offers, key=lambda target: len(offers[target]))
                remedies = offers[target][len(checked) :]
                if remedies:
                    _check_one(shell, remedies[0])
                    checked.append(remedies[0].code)
                vars(sys.modules["somelib"]).clear()
        except AssertionError as error:
            told = f"seed {seed}, why {target}: {remedies and remedies[0]}: {error}"
            raise AssertionError("\n".join([told, *cells])) from None
        finally:
            vars(sys.modules.pop("somelib")).clear()
        if len(remedies) < 2:
            return checked


def kinds_in(codes):
    words = r"\.copy|\.clone|\.detach|\.grad\b|\.clear|\.cache_clear|\bdel\b|collect|free|for "
    return Counter(word.strip(". ") for code in codes for word in re.findall(words, code))


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:3])
    print(kinds_in(c for seed in range(first, first + count) for c in check(seed, sys.argv[3:])))

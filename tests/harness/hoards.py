"""Runs each remedy and saving that a random notebook is offered, and holds it to what it says.

For a long run: python -m harness.hoards FIRST_SEED COUNT [torch] [frozen] [savings], from tests/.
With `frozen` the libraries' own objects are left out of each capture, which is far quicker.
"""

import contextlib
import gc
import random
import re
import sys
import types
from collections import Counter

import jupyter_arraymem as am
from jupyter_arraymem._model.savings import Saving

from . import heap
from .shell import Shell
from .unchanged import Named, Seen, hold_to_the_rule, state_of

UNIT, _LARGE_UNIT = 2**16, 2**20
"""A saving is worth a line only from the larger on."""
# Buffer `n` has (n + 1) units. Its values count up from `n`, so that no two views look alike.
PRELUDE = """
import collections, dataclasses, functools, numpy as np, somelib
class Box:
    def __init__(self, **fields): vars(self).update(fields)
class Defaults(Box): FIELDS = 'pqr'; p = q = r = 1.0
class Slots:
    __slots__ = FIELDS = ('p', 'q', 'r')
    def __init__(self, p=0, q=0, r=0): self.p, self.q, self.r = p, q, r
FIELDS = [(name, object, 1.0) for name in 'pqr']
Record = dataclasses.make_dataclass('Record', FIELDS, namespace={'FIELDS': 'pqr', '__module__': __name__})
Frozen = dataclasses.make_dataclass('Frozen', FIELDS, namespace={'__module__': __name__}, frozen=True)
Row = collections.namedtuple('Row', 'p q r', defaults=[0, 0])
def array(n): return watch(n, np.arange(n, n + (n + 1) * ITEMS, dtype='f4'))
def wide(n): return watch(n, np.arange(n, n + (n + 1) * ITEMS // 2, dtype='f8'))
def twin(number, shift): return watch(shift, np.arange(7, 7 + ITEMS, dtype='f4')[::-1] + number)
def view(n): return array(n)[:3]
def locked(n): made = view(n); made.flags.writeable = False; return made
def closure(items): return lambda: items
somelib.load, somelib.cache = functools.lru_cache(array), {}
"""  # noqa: E501
TORCH = """
import torch
def tracked(n, made): watch(n, made.untyped_storage()); return made
def tensor(n): return tracked(n, torch.arange(n, n + (n + 1) * ITEMS, dtype=torch.float32))
def row(n): return tensor(n)[:3]
def tagged(n): made = row(n); made.source, made.grad = 'x.csv', torch.ones(3); return made
w = torch.ones((), requires_grad=True)
def loss(n): return (w * tensor(n)).mean()
def feature(n): return tracked(n + 0.5, w * tensor(n))[:3]
def stepped(n):
    weight = tracked(n + 0.5, torch.nn.Parameter(torch.ones((n + 1) * ITEMS)))
    weight.grad = tensor(n); return weight
class Net(torch.nn.Module):
    def __init__(self, n): super().__init__(); self.weight = stepped(n)
def trained(n):
    net = Net(n); opt = torch.optim.SGD(net.parameters(), momentum=0.9); opt.step()
    tracked(n + 0.25, opt.state[net.weight]['momentum_buffer']); return net, opt
"""
_VARIABLES = ("a", "b", "i", "item", "new")
_OWN = {*_VARIABLES, "base", "shared", "best", "net", "opt"}
_KEYS = ("'a'", "0.1", "(1, 2)", '''"it's"''', r"'\\n]'", "7")
_SLICES = ("[:4]", "[2:6]", "[4:8]", "[0:8:2]", "[1:8:2]", "[9:12]", "[:4].reshape(2, 2).T", "[:]")
_TRAINING = ("net", "opt", "opt.state_dict()", "[p.grad for p in net.parameters()]", "net.weight")
_CLASSES = ("Box", "Defaults", "Slots", "Record", "Frozen", "Row")
_SLIGHT = 1024
"""Of scalars, which nothing watches."""


def _cells(chance, libraries, more_makers=()):
    """Variables share a base's memory, one inner object, and a model with its optimizer."""
    has_torch = "torch" in libraries
    makers = ["array", "array", "view", "view", "locked", *more_makers]
    makers += ["row", "tagged", "loss", "loss", "feature", "stepped"] * has_torch
    numbers, names, helpers = iter(range(1000)), [], ["base", "shared"]

    def leaf():
        kind = chance.choice(["own", "own", "own", "slice", *["training"] * has_torch])
        if kind == "own":
            return f"{chance.choice(makers)}({next(numbers)})"
        return "base" + chance.choice(_SLICES) if kind == "slice" else chance.choice(_TRAINING)

    def record(items):
        if chance.random() < 0.6:
            return f"{chance.choice(_CLASSES)}({', '.join(map('{}={}'.format, 'pqr', items))})"
        pairs = ", ".join(map("{}: {}".format, chance.sample(_KEYS, len(items)), items))
        return f"{chance.choice(['(', '(', 'collections.defaultdict(int, '])}{{{pairs}}})"

    def value(depth):
        inner = ["list", "record", "record", "rows"]
        kind = chance.choice(["leaf", "leaf", "name"] + inner * depth)
        if kind in ("leaf", "name"):
            return chance.choice(names) if kind == "name" and names else leaf()
        if kind == "rows":
            maker = chance.choice(makers)
            shape = chance.choice(["@", "(1, @)", record(["@", "np.ones(2)"]), record(["@"])])
            items = [shape.replace("@", f"{maker}({next(numbers)})") for _ in range(4)]
            return f"[{', '.join(items)}]"
        items = [value(depth - 1) for _ in range(chance.randint(1, 3))]
        if kind == "record":
            return record(items)
        wrap = chance.choice(["", "", "tuple", "tuple", "collections.deque", "closure"])
        return f"{wrap}([{', '.join(items)}, 'last'])"

    yield f"base = {chance.choice(['array', 'tensor'][: 1 + has_torch])}({next(numbers)})"
    if has_torch:
        yield f"net, opt = trained({next(numbers)})"
        helpers += ["net", "opt"]
    yield f"shared = {value(1)}"
    names += ["shared", "shared"]
    for name in _VARIABLES[: chance.randint(1, 5)]:
        yield f"{name} = {value(chance.randint(0, 2))}"
        names.append(name)
        yield from chance.choice(
            [
                *([], [], [], [name]),
                [f"somelib.cache[{next(numbers)}] = {value(1)}"],
                [f"somelib.load({next(numbers)});"],
                [f"ring = Box(x={value(0)}); ring.me = ring; {name} = [{name}, ring]; del ring"],
                [f"if type({name}) is list and {name}: best = {name}[0]"],
            ]
        )
    yield "\n".join(f"del {name}" for name in helpers if chance.random() < 0.8) or "pass"


def _roots(shell):
    """Every variable, so that one which a remedy binds is noticed."""
    namespace, hidden = shell.ipython.user_ns, shell.ipython.user_ns_hidden
    roots = {name: namespace[name] for name in sorted(namespace.keys() - hidden) if name[0] != "_"}
    roots = {name: 0 if callable(v) and name not in _OWN else v for name, v in roots.items()}
    return roots | {"somelib.cache": sys.modules["somelib"].cache}


def _targets(shell, chance):
    """Two variables, a path and the id of a buffer."""
    seen = state_of(_roots(shell)).paths
    ways = [way for way, s in seen.items() if s.steps[0] in {*_OWN, "somelib.cache"}]
    ways = [way for way in ways if "<" not in way and seen[way].value[0] not in (int, float, str)]
    roots = {*ways, "somelib.load"}  # Earlier tests may have left arrays in real libraries.
    buffers = [b for b in am.snapshot().buffers if b.nbytes >= UNIT and roots & set(b.roots)]
    ids = [b.id for b in sorted(buffers, key=lambda b: (b.nbytes, b.paths))]
    variables = [way for way in ways if len(seen[way].steps) == 1]
    return dict.fromkeys(chance.choice(some) for some in (variables, variables, ways, ids) if some)


def _check_one(shell, remedy, unit=UNIT):
    before, alive = state_of(_roots(shell)), shell.alive()
    outputs = set(shell.ipython.user_ns["Out"])
    shell.run(remedy.code)
    after = state_of(_roots(shell))
    died = sum((int(n) + 1) * unit for n in alive - shell.alive())
    if isinstance(remedy, Saving):  # Its figure is net of the arrays that it makes.
        died -= _narrowed(after) - _narrowed(before)
        assert abs(remedy.frees - died) < 4 * _SLIGHT, f"{died} bytes died"
    else:
        assert 0 <= remedy.frees - died < _SLIGHT, f"{died} bytes died"
    hold_to_the_rule(before, after, remedy.loses)
    for number in outputs ^ set(shell.ipython.user_ns["Out"]):
        assert Named(remedy.loses).has("itself", Seen((f"Out[{number}]",), 0, None)), number


def _narrowed(state):
    """Returns the bytes of the arrays that `wide` has made, and that have been cast since."""
    facts = {seen.address: seen.value for seen in state.paths.values() if len(seen.value) > 2}
    return sum(
        4 * shape[0]
        for _, shape, dtype, items, *_ in facts.values()
        if _was_wide(shape, dtype, items)
    )


def _was_wide(shape, dtype, items):
    return dtype == "f4" and shape == ((int(items[0]) + 1) * _LARGE_UNIT // 8,)


@contextlib.contextmanager
def _notebook(cells, libraries, unit=UNIT):
    sys.modules["somelib"] = types.ModuleType("somelib")
    try:
        with Shell() as shell:
            shell.ipython.run_cell("%config ArrayMem.track = False", silent=True)
            gc.disable()  # A remedy has to collect, if it needs that.
            shell.cells(f"ITEMS = {unit // 4}{PRELUDE}{TORCH * ('torch' in libraries)}", *cells)
            gc.collect()
            yield shell
            vars(sys.modules["somelib"]).clear()
    finally:
        vars(sys.modules.pop("somelib")).clear()


def check(seed, libraries=()):
    """Each remedy uses a notebook up. Returns the remedies."""
    if "torch" in libraries:
        import torch._dynamo  # noqa: F401  An optimizer imports it.
    heap.freeze_libraries()
    cells, offers = list(_cells(random.Random(seed), libraries)), {}
    with _notebook(cells, libraries) as shell:
        for target in _targets(shell, random.Random(seed)):
            offers |= dict.fromkeys(am.why(target).remedies, target)
    for remedy, target in offers.items():
        try:
            with _notebook(cells, libraries) as shell:
                _check_one(shell, remedy)
        except AssertionError as error:
            told = f"seed {seed}, why {target}: {remedy}: {error}"
            raise AssertionError("\n".join([told, *cells])) from None
    return list(offers)


def check_savings(seed, libraries=()):
    """Runs them all in one notebook, in their order. Returns them."""
    if "torch" in libraries:
        import torch._dynamo  # noqa: F401
    heap.freeze_libraries()
    chance = random.Random(seed)
    cells = list(_cells(chance, libraries, ["wide", "wide"]))
    # The first two have the same values, and the third has not.
    twins = {"one": "twin(0, 0.01)", "same": "twin(0, 0.02)", "other": "twin(1, 0.03)"}
    cells += (
        f"{name} = {chance.choice(['@', '[@]', 'Box(p=@)']).replace('@', code)}"
        for name, code in twins.items()
    )
    used = [name for name in (*sorted(_OWN), *twins) if chance.random() < 0.7]
    cells += [f"# {' '.join(used)}\npass"] * chance.choice([0, 20])
    with _notebook(cells, libraries, _LARGE_UNIT) as shell:
        found = am.savings()
        assert found.complete
        for saving in found.savings:
            try:
                assert saving.kind != "duplicate" or set(saving.roots) == {"one", "same"}
                assert saving.kind != "unused" or set(saving.roots).isdisjoint(used)
                _check_one(shell, saving, _LARGE_UNIT)
            except AssertionError as error:
                raise AssertionError(
                    "\n".join([f"seed {seed}: {saving}: {error}", *dict.fromkeys(cells)])
                ) from None
    return list(found.savings)


def kinds_in(remedies):
    """Counts the kinds of statement and of loss, to show what a run has covered."""
    words = r"\.copy|\.clone|\.detach|\.grad\b|zero_grad|\.clear|\.cache_clear|\bdel\b|collect|free"
    words += r"|for |replace|None|writeable|each |parts of|averages"
    found = (set(re.findall(words, f"{remedy.code} {remedy.loses}")) for remedy in remedies)
    return Counter(word.strip(". ") for each in found for word in each)


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:3])
    checked, failed = [], 0
    for seed in range(first, first + count):
        try:
            checked += (check_savings if "savings" in sys.argv else check)(seed, sys.argv[3:])
            if "frozen" in sys.argv:
                gc.freeze()
        except AssertionError as error:
            failed += 1
            print(error, end="\n\n", flush=True)
    print(f"{count - failed} of {count} seeds pass, with {len(checked)} remedies.")
    print(dict(kinds_in(checked)))
    sys.exit(bool(failed))

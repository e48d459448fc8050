"""Writes random notebooks. notebooks.py runs and checks them."""

import random

PRELUDE = """
import collections, gc, functools, types, weakref, jax, jax.numpy as jnp, numpy as np, somelib
class Box:
    def __init__(self, item): self.item = item
    def method(self): ...
class Slotted:
    __slots__ = ('item',)
    def __init__(self, item): self.item = item
Pair = collections.namedtuple('Pair', 'left right')
def cyclic(item):
    box = Box(item); box.callback = box.method; return box
def closure(item): return lambda: item
def generator(item):
    def run(held):
        yield
    started = run(item); next(started); return started
def in_objects(item):
    array = np.empty(1, object); array[0] = Box(item); return array
def caught(item):
    def run():  # A generator's frame has no way back to the cell's result, so no cycle forms.
        try: fail(item)
        except ValueError as error: yield error
    return list(run())[0]
def in_a_method(item):
    class Net:
        def forward(self): return item
    return Net()
def in_a_class(item):
    class Base: table = item
    class Config(Base): __slots__ = ('rate',)
    return Config
def with_default(item): return lambda held=item: None
def fail(item): raise ValueError('no')
def fail_twice(item):
    try: fail(item)
    except ValueError as error: raise KeyError('again') from error
def track(n, array):
    'A buffer lives for as long as any array that was tracked under its number.'
    somelib.refs.setdefault(n, []).append(weakref.ref(array)); return array
def tensor(n, t): track(n, t.untyped_storage()); return t
"""
TORCH_PRELUDE = """
import torch
torch.UntypedStorage.__repr__ = lambda self: 'storage'  # It would print every byte.
class Saving(torch.autograd.Function):
    forward = staticmethod(lambda ctx, leaf, t: ctx.save_for_backward(t) or leaf + 1)
def saved_by_hand(t): return Saving.apply(torch.ones(1, requires_grad=True), t)
def as_gradient(t):
    leaf = torch.empty_strided(t.shape, (0,), requires_grad=True); leaf.grad = t; return leaf
"""
COLUMNAR_PRELUDE = """
import pandas as pd, polars as pl, pyarrow as pa
from harness.counters import in_own_pool, in_polars
def arrow(n, length):
    return pa.repeat(pa.scalar(1, pa.float32()), length, in_own_pool(somelib.refs, n))
def polars(n, length):
    in_polars(somelib.refs, n); return pl.int_range(length, dtype=pl.Int32, eager=True)
def as_list(a): return pa.ListArray.from_arrays([0, 2, 4], a)
def from_pandas(a, times):
    frame = pd.DataFrame({'x': a}, copy=False)
    return [pa.Table.from_pandas(frame) for _ in range(times)]
"""
WRAPPERS = [
    *("[{0}, {1}]", "({0},)", "{{'k': {0}, 7: {1}}}", "Box({0})", "Slotted({0})", "cyclic({0})"),
    *("Pair({0}, {1})", "closure({0})", "generator({0})", "collections.deque([{0}])"),
    *("functools.partial(print, {0})", "in_objects({0})", "iter([{0}])", "{{Box({0}): {1}}}"),
    *("caught({0})", "with_default({0})", "Box({0}).method", "{{Box({0})}}", "{{0: {0}}}.values()"),
    *("collections.OrderedDict(k={0})", "types.SimpleNamespace(k={0})", "slice({0}, {1})"),
    *("in_a_method({0})", "in_a_class({0})", "in_a_class({0})()"),
]
LOSSES = ["({0} * torch.ones(1, requires_grad=True)).sum()", "saved_by_hand({0})"]
# Each source makes buffer number n, whose length tells it apart; with each go its kinds of view.
SOURCES = {
    "jax": (
        "track({n}, jnp.zeros({length}, 'f4').block_until_ready())",
        [
            *("np.asarray({0})", "np.asarray({0})[1:]", "track({n}, jax.device_put({0}))"),
            *("track({n}, np.from_dlpack({0}))", "track({n}, jax.device_get({0}))"),
            "track({n}, jax.device_get({0}))[2:]",
            *("track({n}, jnp.from_dlpack({0}))", "track({n}, {0}.addressable_data(0))"),
        ],
    ),
    "numpy": (
        "track({n}, np.ones({length}, 'f4'))",
        [
            *("{0}[1:3]", "{0}.T", "{0}.flat", "memoryview({0})"),
            *("np.from_dlpack({0})", "np.frombuffer({0}, 'u1')"),
        ],
    ),
    "torch": (
        "tensor({n}, torch.ones({length}))",
        [
            *("{0}[1:3]", "{0}.detach()", "{0}.view(1, -1)", "{0}.numpy()", "{0}[:0]"),
            *("torch.nn.Parameter({0})", "as_gradient({0})", "{0}.untyped_storage()", *LOSSES),
        ],
    ),
    "loss": (None, ["({0} + 1)", "({0} + 1).grad_fn", "{0}.detach()", "{0}.view(1)"]),
    "lent": (
        "track({n}, np.ones({length}, 'f4'))",
        [
            "torch.from_numpy({0})",
            "torch.from_numpy({0})[2:]",
            "torch.from_numpy({0}).untyped_storage()",
        ],
    ),
    "arrow": (
        "arrow({n}, {length})",
        [
            *(
                "{0}[1:3]",
                "{0}[:0]",
                "pa.chunked_array([{0}[:2]] * 2)",
                "pa.table({{'x': {0}}})[3:]",
            ),
            *("pa.record_batch({{'x': {0}[5:9]}})", "{0}.buffers()[1][8:16]", "as_list({0})"),
            *("as_list({0})[1]", "pa.StructArray.from_arrays([{0}], ['x'])[:2]"),
            *("pa.DictionaryArray.from_arrays([0], {0})", "{0}.__arrow_c_array__()[1]"),
            *("{0}[2:5].to_numpy()", "pa.chunked_array([{0}[2:5]]).to_numpy()"),
            *("{0}[4:8].to_pandas()", "pl.from_arrow({0}[2:5])", "pl.Series({0}[2:5].to_numpy())"),
            *(
                "pl.from_arrow(pa.table({{'x': {0}}})).tail(2)",
                "pl.from_arrow({0})[3:6].to_arrow()",
            ),
        ],
    ),
    "polars": (
        "polars({n}, {own_length})",
        [
            *("{0}.head()", "{0}[:0]", "{0}.to_frame()", "{0}.to_frame().tail(3)", "{0}.clone()"),
            *("pl.concat([{0}[:4]] * 2, rechunk=False)", "{0}.to_frame().to_struct().head()"),
            *("{0}.cast(pl.Date).head()", "{0}[:4].reshape((2, 2))", "{0}[2:5].to_numpy()"),
            *(
                "{0}.to_frame().head().to_numpy()",
                "{0}[2:5].to_arrow()",
                "pa.chunked_array({0}[:3])",
            ),
            *("{0}.to_frame().head().to_arrow()", "pa.array({0}[2:5].to_numpy())"),
            *("pl.from_arrow({0}[2:5].to_arrow())", "pa.chunked_array({0}[:3]).to_numpy()"),
        ],
    ),
    "lent to columns": (
        "track({n}, np.ones({length}, 'f4'))",
        [
            *("pa.array({0})", "pa.array({0}[2:5])", "pa.py_buffer({0})[4:]", "pl.Series({0})"),
            *("pa.py_buffer(memoryview({0})[:4])", "pa.Tensor.from_numpy({0}[:6])"),
            *("pl.Series({0}[2:5])", "pl.DataFrame({{'x': {0}}}).head()", "from_pandas({0}, 2)"),
            *("pl.from_arrow(pa.array({0}[1:4]))", "pl.Series({0})[1:4].to_arrow()"),
            *("pa.array({0})[1:4].to_pandas()", "pl.Series({0})[1:4].to_numpy()"),
        ],
    ),
}
UPSETS = ["somelib.stash.clear()", "gc.collect() and None"]
QUESTIONS = ["%live_arrays --text", "%live_arrays free --dry-run", "%live_arrays mark m"]
SHORTEST = 16_400
"""Long enough that NumPy arrays are not left out as noise."""
MOST_BUFFERS = 8
POLARS_UNIT = 2**16
COLUMNAR = ["arrow", "polars", "lent to columns"]
NAMES = ["a", "b", "c", "d"]


def lengths(n):
    """Of buffer number n. Polars has one counter for all, so there each has a bit of its own."""
    return {"length": SHORTEST + n, "own_length": (POLARS_UNIT << n) + n}


class Author:
    def __init__(self, seed, libraries):
        self.random = random.Random(seed)
        self.libraries = libraries
        self.made = 0
        self.known = {}
        """Expressions that can be used again, each with (buffer, source) if it is a plain array."""

    def cells(self):
        for number in range(2, self.random.randint(5, 14)):
            yield self.cell(number)

    def cell(self, number):
        pick, name = self.random.random(), self.random.choice(NAMES)
        if pick < 0.18 and name in self.known:
            del self.known[name]
            return f"del {name}"
        if pick > 0.96:
            return self.random.choice(QUESTIONS)
        if pick > 0.94:
            return self.random.choice(UPSETS)
        code, plain = self.expression(depth=2)
        if 0.5 < pick < 0.55:
            self.known[name] = None
            return f"class {name}:\n    item = {code}\n    def method(self): return super()"
        if pick < 0.55:
            self.known[name] = plain
            return f"{name} = {code}"
        if pick < 0.77:
            self.known[f"Out[{number}]"] = plain
            return code
        if pick < 0.84:
            return f"somelib.stash.append({code})"
        if pick < 0.87:
            return f"cyclic({code}) and None"
        return f"{self.random.choice(['fail', 'fail_twice'])}({code})  # raises"

    def expression(self, depth):
        pick = self.random.random()
        if depth and pick < 0.4:
            parts = [self.expression(depth - 1)[0] for _ in range(2)]
            return self.random.choice(WRAPPERS).format(*parts), None
        if self.known and (pick < 0.75 or self.made == MOST_BUFFERS):
            code, plain = self.random.choice(list(self.known.items()))
        elif self.made == MOST_BUFFERS:
            return "[]", None
        else:
            plain = self.made, self.random.choice(self.libraries)
            code = SOURCES[plain[1]][0].format(n=self.made, **lengths(self.made))
            self.made += 1
        if plain and self.random.random() < 0.5:
            view = self.random.choice(SOURCES[plain[1]][1])
            return view.format(code, n=plain[0]), (plain[0], "loss") if view in LOSSES else None
        return code, plain

"""Random notebooks, and the oracle that holds each verdict and promise to what really dies.

For a long run: python -m harness.notebooks FIRST_SEED COUNT [torch] [frozen], from tests/.
`frozen` keeps the libraries' own objects out of each collection, which is several times quicker.
"""

import gc
import random
import sys
import types

import jupyter_arraymem as am

from .shell import Shell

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
class Saving(torch.autograd.Function):
    forward = staticmethod(lambda ctx, leaf, t: ctx.save_for_backward(t) or leaf + 1)
def saved_by_hand(t): return Saving.apply(torch.ones(1, requires_grad=True), t)
def as_gradient(t):
    leaf = torch.empty_strided(t.shape, (0,), requires_grad=True); leaf.grad = t; return leaf
"""
WRAPPERS = [
    *("[{0}, {1}]", "({0},)", "{{'k': {0}, 7: {1}}}", "Box({0})", "Slotted({0})", "cyclic({0})"),
    *("Pair({0}, {1})", "closure({0})", "generator({0})", "collections.deque([{0}])"),
    *("functools.partial(print, {0})", "in_objects({0})", "iter([{0}])", "{{Box({0}): {1}}}"),
    *("caught({0})", "with_default({0})", "Box({0}).method", "{{Box({0})}}", "{{0: {0}}}.values()"),
    *("collections.OrderedDict(k={0})", "types.SimpleNamespace(k={0})", "slice({0}, {1})"),
]
LOSSES = ["({0} * torch.ones(1, requires_grad=True)).sum()", "saved_by_hand({0})"]
# Each source makes buffer number n, whose length tells it apart; with each go its kinds of view.
SOURCES = {
    "jax": (
        "track({n}, jnp.zeros({length}, 'f4').block_until_ready())",
        [
            *("np.asarray({0})", "np.asarray({0})[1:]", "track({n}, jax.device_put({0}))"),
            "track({n}, np.from_dlpack({0}))",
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
            *("torch.nn.Parameter({0})", "as_gradient({0})", *LOSSES),
        ],
    ),
    "loss": (None, ["({0} + 1)", "({0} + 1).grad_fn", "{0}.detach()", "{0}.view(1)"]),
    "lent": (
        "track({n}, np.ones({length}, 'f4'))",
        ["torch.from_numpy({0})", "torch.from_numpy({0})[2:]"],
    ),
}
UPSETS = ["somelib.stash.clear()", "gc.collect() and None", "%live_arrays --text"]
SHORTEST = 16_400
"""Long enough that NumPy arrays are not left out as noise."""
MOST_BUFFERS = 8
NAMES = ["a", "b", "c", "d"]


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
            return self.random.choice(UPSETS)
        code, plain = self.expression(depth=2)
        if pick < 0.55:
            self.known[name] = plain
            return f"{name} = {code}"
        if pick < 0.8:
            self.known[f"Out[{number}]"] = plain
            return code
        if pick < 0.87:
            return f"somelib.stash.append({code})"
        if pick < 0.9:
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
            code = SOURCES[plain[1]][0].format(n=self.made, length=SHORTEST + self.made)
            self.made += 1
        if plain and self.random.random() < 0.5:
            view = self.random.choice(SOURCES[plain[1]][1])
            return view.format(code, n=plain[0]), (plain[0], "loss") if view in LOSSES else None
        return code, plain


def check(seed, libraries):
    """Each oracle uses its notebook up, so even seeds check the holders and odd ones `frees`."""
    cells = list(Author(seed, libraries).cells())
    library = sys.modules["somelib"] = types.ModuleType("somelib")
    library.refs, library.stash = {}, []
    try:
        with Shell(xmode="Context" if seed % 21 == 0 else "Minimal") as shell:
            gc.disable()
            shell.cells(PRELUDE + TORCH_PRELUDE * ("torch" in libraries), *cells)
            (_check_frees if seed % 2 else _check_holders)(shell, library, random.Random(seed))
    except AssertionError as error:
        raise AssertionError(f"seed {seed}: {error}\n" + "\n".join(cells)) from None
    finally:
        library.stash.clear()
        del sys.modules["somelib"]
        gc.collect()


def _alive(library):
    return {n for n, refs in library.refs.items() if any(ref() is not None for ref in refs)}


def _collect():
    while gc.collect():
        pass


def _numbered(buffers):
    large = [buffer for buffer in buffers if buffer.nbytes >= 4 * SHORTEST]
    found = {buffer.nbytes // 4 - SHORTEST: buffer for buffer in large}
    assert len(found) == len(large), f"a buffer is counted twice: {large}"
    return found


def _check_holders(shell, library, _):
    snapshot = am.snapshot()
    buffers, alive = _numbered(snapshot.buffers), _alive(library)
    assert snapshot.complete
    assert buffers.keys() == alive, f"reported {sorted(buffers)}, alive {sorted(alive)}"
    for buffer in buffers.values():
        assert buffer.paths
        for path in (path for path in buffer.paths if "<" not in path):
            assert hasattr(eval(path, shell.ipython.user_ns), "nbytes"), path
    truth = dict.fromkeys(alive, "user")
    ladder = {
        "garbage": lambda: None,
        "output": shell.drop_outputs,
        "traceback": shell.drop_errors,
        "library": library.stash.clear,
    }
    for holder, drop in ladder.items():
        drop()
        _collect()
        truth |= dict.fromkeys(alive - _alive(library), holder)
        alive = _alive(library)
    verdicts = {number: buffer.holder for number, buffer in buffers.items()}
    assert verdicts == truth, f"said {verdicts}, truly {truth}"


def _check_frees(shell, library, chance):
    done = set()
    while True:
        snapshot = am.snapshot()
        assert snapshot.complete
        roots = [root for root in snapshot.roots if root.name not in done]
        if not roots:
            return
        root, before = chance.choice(roots), _alive(library)
        done.add(root.name)
        garbage = {
            n for n, buffer in _numbered(snapshot.buffers).items() if buffer.holder == "garbage"
        }
        release = am.free(root.name)
        dead = before - _alive(library)
        assert garbage <= dead, f"garbage {garbage - dead} outlived free"
        assert _numbered(release.freed).keys() == dead, f"{release}, but {dead} died"
        expected = dead if root.holder == "garbage" else dead - garbage
        # Object arrays add a few bytes of their own.
        small = root.frees - sum(4 * (SHORTEST + number) for number in expected)
        assert 0 <= small < 1000, f"{root} gave back {sorted(expected)}"


if __name__ == "__main__":
    first, count, failures = int(sys.argv[1]), int(sys.argv[2]), 0
    kinds = ["jax", "numpy", *(["torch", "lent"] if "torch" in sys.argv else [])]
    for seed in range(first, first + count):
        try:
            check(seed, kinds)
            if "frozen" in sys.argv:
                gc.freeze()
        except AssertionError as failure:
            failures += 1
            print(failure, end="\n\n", flush=True)
    print(f"{count - failures} passed, {failures} failed")
    sys.exit(bool(failures))

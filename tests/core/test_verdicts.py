"""Each kind of holder, proven by what `free` really lets die."""

import sys

import pytest

pytestmark = [pytest.mark.oldest, pytest.mark.newest, pytest.mark.ipython8, pytest.mark.unfrozen]

A = "watch('a', jnp.ones((7, 3)))"
CYCLE = "class Box:\n    def __init__(self, w): self.w, self.me = w, self"
FAIL = "def step(h): raise ValueError('no')"
DEBUG = """
from unittest import mock
with mock.patch('builtins.input', lambda *a: 'q'), mock.patch('sys.stdin', __import__('io').StringIO('q\\n')):
    get_ipython().run_line_magic('debug', '')
"""  # noqa: E501
CASES = {
    "a variable": ([f"x = {{'w': [{A}]}}"], "user", "x['w'][0]"),
    "displayed and named": ([f"x = {A}", "x"], "user", "x"),
    "displayed, then deleted": ([f"x = {A}", "x", "del x"], "output", "Out[3]"),
    "inside a displayed list": ([f"x = {A}", "[x]", "del x", "1", "2", "3"], "output", "Out[3][0]"),
    "a displayed list of live arrays": (
        [f"x = {A}", "jax.live_arrays()", "del x"],
        "output",
        "Out[3][0]",
    ),
    "after Out.clear": ([A, "1", "2", "3", "Out.clear()"], "output", "_2"),
    "evicted from Out": (
        ["get_ipython().displayhook.cache_size = 4", A, *"123456"],
        "output",
        "get_ipython().user_ns_hidden['_3']",
    ),
    "an assigned underscore": (["1 + 1", f"loss, _ = 0.0, {A}"], "user", "_"),
    "an assigned _2": (["1 + 1", f"_2 = {A}"], "user", "_2"),
    "an alias of Out": ([A, "o = Out; g = globals(); ip = get_ipython()"], "output", "Out[2]"),
    "a failed call": ([FAIL, f"step({A})  # raises", "y = 1"], "traceback", "traceback.<step: h>"),
    "an error and an output": ([FAIL, A, "step(_)  # raises"], "traceback", "traceback"),
    "a failed jitted call": (
        [f"jax.jit(lambda a: a @ a)({A})  # raises"],
        "traceback",
        "traceback.<",
    ),
    "the debugger": (
        [FAIL, f"step({A})  # raises", DEBUG, "1 / 0  # raises"],
        "traceback",
        "traceback.<",
    ),
    "a module too": ([f"somelib.stash = [{A}]", "somelib.stash[0]"], "library", "somelib.stash[0]"),
    "a library's cache": ([f"import re; re._cache['k'] = {A}"], "library", "re._cache['k']"),
    "a dead cycle": (["gc.disable()", CYCLE, f"t = Box({A})", "del t"], "garbage", "<garbage>"),
    "old garbage": (
        [CYCLE, f"t = Box({A})", "gc.collect(); gc.disable()", "del t"],
        "garbage",
        "<garbage>.<Box>.w",
    ),
    "garbage behind an object array": (
        [
            f"gc.disable()\n{CYCLE}",
            f"o = np.empty(1, object); o[0] = [{A}]; t = Box(o); u = [o[0]]; u.append(u)",
            "del o, t, u",
        ],
        "garbage",
        "<garbage>",
    ),
    "an output that garbage holds": (
        ["gc.disable()", CYCLE, A, "Box(_) and None"],
        "output",
        "Out[4]",
    ),
    "a closure": ([f"f = (lambda w: lambda: w)({A})"], "user", "f.<closure w>"),
    "a generator": (
        ["def batches(data):\n    while True: yield 1", f"g = batches({A}); next(g);"],
        "user",
        "g.<batches: data>",
    ),
    "an iterator": ([f"import itertools; keys = itertools.cycle([{A}])"], "user", "keys"),
    "a class attribute": ([f"class C: table = {A}"], "user", "C.table"),
    "a default argument": ([f"def f(w={A}): ..."], "user", "f.__defaults__[0]"),
    "a cycle through an object array": (
        ["a = watch('loop', np.empty(2, object)); a[0] = [a]", f"a[1] = {A}", "[a]", "del a"],
        "native",
        "<native>",
    ),
}


@pytest.mark.parametrize(("cells", "holder", "path"), CASES.values(), ids=CASES)
def test_the_verdict_is_what_free_does(shell, cells, holder, path):
    shell.cells(*cells)
    buffer = shell.buffer(7, 3)
    assert (buffer["holder"], buffer["nbytes"]) == (holder, 84)
    assert buffer["paths"][0].startswith(path)
    shell.run("%live_arrays free")
    assert ("a" in shell.alive()) == (holder in ("user", "library", "native"))
    # The leaks made on purpose must not reach the next test.
    shell.run("__import__('re').purge(); 'loop' in watched and watched['loop']().fill(None)")


def test_the_debuggers_path_ends_at_the_local(shell):
    shell.cells(*CASES["the debugger"][0])
    assert shell.buffer(7, 3)["paths"][0].endswith(("['h']", ".<step: h>"))


@pytest.mark.parametrize("reset", ["%reset -f out", "%reset -f"])
def test_whatever_survives_a_reset_is_released(shell, reset):
    shell.cells(FAIL, A, "step(watch('b', jnp.ones(5)))  # raises", reset)
    assert "b" in shell.alive()
    assert {buffer["holder"] for buffer in shell.json()["buffers"]} <= {"output", "traceback"}
    shell.run("%live_arrays free")
    assert not shell.alive()


def test_a_reference_from_c_keeps_an_output_from_being_promised(shell):
    shell.cells(A, "import ctypes; ctypes.pythonapi.Py_IncRef(ctypes.py_object(_)) and None")
    assert shell.buffer(7, 3)["holder"] == "native"
    assert shell.root("Out[2]")["frees"] == 0
    shell.run("ctypes.pythonapi.Py_DecRef(ctypes.py_object(Out[2])) and None")
    assert shell.buffer(7, 3)["holder"] == "output"


def test_a_script_that_was_run_is_a_library(shell, tmp_path):
    script = tmp_path / "train.py"
    script.write_text("import jax.numpy as jnp\nw = jnp.ones((7, 3))\ndef f(): ...")
    shell.cells(f"%run {script}", "del w")
    buffer = shell.buffer(7, 3)
    assert buffer["holder"] == "library"
    assert shell.value(f"{buffer['paths'][0]}.shape") == [7, 3]


def test_a_class_of_the_users_own_module_holds_its_arrays(shell, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text("import numpy\nclass Config:\n    table = numpy.ones(10**5)")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "mine", None)  # So that it is taken out again.
    shell.run("del sys.modules['mine']; import mine")
    [buffer] = shell.json()["buffers"]
    assert (buffer["holder"], buffer["paths"]) == ("library", ["mine.Config.table"])
    assert shell.json("free --dry-run")["nbytes"] == 0


def test_frees_counts_only_what_no_other_root_holds(shell):
    shell.cells(
        "x = [jnp.ones(1), jnp.ones(10), jnp.ones(100)]; y = x[1]; somelib.kept = x[2]",
        "(x, jnp.ones(1000))",
    )
    assert shell.root("y") == {"name": "y", "holder": "user", "nbytes": 40, "frees": 0, "python": 0}
    assert shell.root("Out[3]")["frees"] == 4000
    # The output would keep x[0] alive, so it goes with x and takes its own array along.
    assert shell.root("x") == {
        "name": "x",
        "holder": "user",
        "nbytes": 444,
        "frees": 4004,
        "python": 0,
    }
    assert shell.json("free x")["nbytes"] == 4004


def test_paths_evaluate_to_their_arrays(shell):
    shell.run("""
        import collections, dataclasses, functools, types
        Pair = collections.namedtuple('Pair', 'mu nu')
        @dataclasses.dataclass(slots=True)
        class Slotted: w: object
        class Shadowed:
            w = property(lambda self: None)
        hidden = Shadowed(); vars(hidden)['w'] = jnp.ones(1)
        odd = types.SimpleNamespace(); setattr(odd, 'a b', jnp.ones(2))
        objects = np.empty((2, 2), object); objects[1, 0] = jnp.ones(3)
        tree = {
            "it's": Pair(jnp.ones(4), 0), (1, 'b'): Slotted(jnp.ones(5)), None: jnp.ones(6),
            '\\x1b\\n': collections.deque([jnp.ones(7)]), 2.5: functools.partial(id, jnp.ones(8)),
            b'k': collections.OrderedDict(w=jnp.ones(9)),
        }
    """)
    found = {b["paths"][0]: b["shape"] for b in shell.json()["buffers"] if b["library"] == "jax"}
    assert len(found) == 9
    assert 'tree["it\'s"].mu' in found
    for path, shape in found.items():
        assert shell.value(f"{path}.shape") == shape
        assert [b["shape"] for b in shell.json(f"why {path}")["buffers"]] == [shape]


def test_a_buffer_lists_five_paths_strongest_first(shell):
    shell.cells(A, "somelib.w = a = b = c = _")
    assert shell.buffer(7, 3)["paths"] == ["a", "b", "c", "somelib.w", "Out[2]"]
    shell.run("d = e = f = a")
    assert shell.buffer(7, 3)["paths"] == list("abcde")
    assert len(shell.json("why a")["buffers"][0]["paths"]) == 8

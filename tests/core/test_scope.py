"""What a scope keeps goes on working, and the rest is freed."""

import json

import pytest

pytestmark = [pytest.mark.oldest, pytest.mark.newest]

SCOPE = "%%live_arrays scope"
OUTER = """
import functools, pickle, threading
w, registry = watch('outer', np.zeros(3)), {}
def older(): return w.sum()
"""
INNER = "w = watch('inner', np.ones(3)); scratch = watch('scratch', np.ones(4))\n"
# How each kind of thing is made, and how it is then used. Each reads a name of its own.
KEPT = [
    ("def helper(): return {w}.sum()\ndef {k}(): return helper()", "{k}()"),
    ("def {k}():\n    class C: total = sum(x for x in {w})\n    return lambda: C.total", "{k}()()"),
    ("{k} = jax.jit(lambda x: x * {w}.sum())", "{k}(1)"),
    ("{k} = functools.partial(lambda n: {w}[:n].sum(), 3)", "{k}()"),
    ("@functools.lru_cache\ndef {k}(): return {w}.sum()", "{k}()"),
    (
        "class Base:\n    @property\n    def total(self): return {w}.sum()\n"
        "class Net(Base): pass\n{k} = Net()",
        "{k}.total",
    ),
    ("{k} = {{'a': [np.array([lambda: {w}.sum()])]}}", "{k}['a'][0][0]()"),
    ("def count():\n    yield\n    yield {w}.sum()\n{k} = count(); next({k})", "next({k})"),
    ("{k} = ({w}.sum() for _ in range(1))", "next({k})"),
    ("from math import fsum\ndef {k}(): return fsum({w})", "{k}()"),
]


@pytest.fixture
def shell(shell):
    shell.run(OUTER)
    return shell


def scope(shell, options, cell):
    return json.loads(shell.run(f"{SCOPE} {options} --json\n{cell}"))


def test_each_kind_of_kept_thing_reads_the_scopes_values(shell):
    names = [{"k": f"k{n}", "w": f"w{n}"} for n in range(len(KEPT))]
    cells = [
        f"{own['w']} = np.ones(3)\n{make.format(**own)}"
        for (make, _), own in zip(KEPT, names, strict=True)
    ]
    document = scope(shell, "--keep " + ",".join(n["k"] for n in names), INNER + "\n".join(cells))
    uses = [f"float({use.format(**own)})" for (_, use), own in zip(KEPT, names, strict=True)]
    assert shell.value(f"[{', '.join(uses)}]") == [3] * len(KEPT)
    assert {own["w"]: own["k"] for own in names}.items() <= document["needed"].items()
    assert shell.alive() == {"outer"}
    assert (len(document["kept"]), document["escaped"], document["earlier"]) == (11, [], {})


def test_names_in_strings_that_are_looked_up_later(shell):
    shell.run("import typing, pandas as pd; cut = 0.9")
    cell = "cut = 0.1\ndef select(table): return len(table.query('a > @cut'))\n"
    scope(shell, "--keep select,Outer", cell + "class Inner: pass\nclass Outer: part: 'Inner'")
    assert shell.value("select(pd.DataFrame({'a': [0, 0.5, 1]}))") == 2
    assert shell.value("typing.get_type_hints(Outer)['part'].__name__") == "Inner"


def test_a_needed_name_replaces_the_outer_one_and_neither_is_lost(shell):
    printed = shell.run(f"{SCOPE} --keep predict\n{INNER}def predict(): return older()")
    assert printed.splitlines() == [
        "The scope freed 32 B in 1 buffer, and kept 24 B in 1 buffer.",
        "Also kept, since predict needs it: w.",
        "The earlier w can be had from the dictionary before_scope.",
    ]
    assert shell.value("[predict(), before_scope['w'].sum()]") == [3, 0]
    assert shell.alive() == {"outer", "inner"}


def test_an_attribute_a_local_or_a_function_that_goes_keeps_no_name(shell):
    cell = """
def eval(w): return w.scratch
def predict(w): return eval(w)
def gone(): return scratch
def fail(): return w.missing
try: fail()
except AttributeError as error: error.obj = None; registry['error'] = error
"""
    assert scope(shell, "--keep predict", INNER + cell)["needed"] == {"eval": "predict"}
    assert shell.alive() == {"outer"}


def test_a_function_that_may_read_any_name_keeps_them_all(shell):
    document = scope(shell, "--keep get", INNER + "def get(name): return globals()[name]")
    assert shell.value("[get('w').sum(), get('scratch').sum()]") == [3, 4]
    assert document["earlier"] == {"w": "before_scope"}


def test_a_kept_instance_can_be_pickled_and_no_code_of_its_runs(shell):
    cell = """
calls = registry['calls'] = []
class Meta(type):
    def __getattribute__(cls, name): calls.append(name); return super().__getattribute__(name)
class Net(metaclass=Meta):
    def __eq__(self, other): calls.append('eq')
class Unused: pass
class Layers:
    class Dense: pass
@functools.cache
def act(x): return x
model = Net(); model.parts = Layers.Dense(), act; calls.clear()
"""
    scope(shell, "--keep model", cell)
    assert shell.value("[calls, 'Unused' in globals()]") == [[], False]
    assert shell.value("pickle.loads(pickle.dumps(model)).parts[1](2)") == 2


@pytest.mark.parametrize(
    ("leave", "call"),
    [
        ("registry['f'] = f", "registry['f']()"),
        ("somelib.hook = f", "somelib.hook()"),
        ("get_ipython().register_magic_function(f)", "get_ipython().run_line_magic('f', '')"),
    ],
)
def test_what_is_left_in_a_registry_goes_on_working(shell, leave, call):
    printed = shell.run(f"{SCOPE}\n{INNER}def f(*_): return w.sum()\n{leave}")
    assert "Also kept, since f is still held from outside the scope, and needs" in printed
    assert shell.value(call) == 3
    assert shell.alive() == {"outer", "inner"}


@pytest.mark.parametrize(
    "bind", ["global result; result = value", "globals().update(result=value)"]
)
def test_what_a_background_thread_binds_stays(shell, bind):
    shell.run(f"""
        from concurrent.futures import ThreadPoolExecutor
        def publish(value): {bind}
        go, pool, result = threading.Event(), ThreadPoolExecutor(1), None
        pool.submit(go.wait); pool.submit(lambda: publish(5));
    """)
    document = scope(shell, "", INNER + "go.set(); pool.shutdown(); seen = result")
    assert shell.value("[result, 'seen' in globals()]") == [5, False]
    assert document["threads"] == ["result"]
    assert shell.alive() == {"outer"}
    shell.run(f"{SCOPE}\npublish(6)")
    assert shell.value("result") == 5


@pytest.mark.parametrize(
    "arguments", ["lambda: go.wait() and names.update(result=5), ()", "put, (names,)"]
)
def test_so_does_what_it_binds_through_the_namespace_itself(shell, arguments):
    shell.run(f"""
        go, begun, names = threading.Event(), threading.Event(), globals()
        def put(into): begun.set(); go.wait(); into['result'] = 5
        target, args = {arguments}
        thread = threading.Thread(target=target, args=args); thread.start()
        if args: begun.wait()
    """)
    assert scope(shell, "", "go.set(); thread.join(); own = 1")["threads"] == ["result"]
    assert shell.value("[result, 'own' in globals()]") == [5, False]


def test_a_thread_that_outlives_the_scope_keeps_what_it_reads(shell):
    shell.run("go = threading.Event()")
    cell = "def work(): go.wait(); registry['sum'] = w.sum()\n"
    scope(shell, "", INNER + cell + "threading.Thread(target=work, name='w', daemon=True).start()")
    shell.run("[thread] = [t for t in threading.enumerate() if t.name == 'w']")
    shell.run("go.set(); thread.join()")
    assert shell.value("registry['sum']") == 3


def test_free_inside_a_scope_drops_history_for_good(shell):
    shell.cells("watch('shown', np.ones(1000))", "def f(a): 1 / 0")
    shell.cells("f(watch('failed', np.ones(1000)))  # raises")
    cell = "%live_arrays free\nprint(watched['shown'](), watched['failed']())\nfor _ in 'a': pass"
    printed = shell.run(f"{SCOPE}\n{cell}")
    assert printed.startswith("Freed 15.6 KiB in 2 buffers.")
    assert "\nNone None\n" in printed
    assert shell.value("[_, '_3' in globals()]") == ["", False]
    shell.run("7")
    assert shell.value("_") == 7


def test_free_inside_a_scope_says_what_the_scope_holds(shell):
    holds = "The scope holds the earlier w, with 24 B of arrays, until its end."
    printed = shell.run(f"{SCOPE}\n%live_arrays free w\n%live_arrays free")
    assert printed.count(holds) == 2
    assert shell.value("w.sum()") == 0
    printed = shell.cells("big = np.ones(2**18)", f"{SCOPE}\n%live_arrays --text")
    assert "<scope: big>" in printed
    assert "free big" not in printed


def test_with_no_time_to_look_nothing_that_is_kept_breaks(shell):
    shell.run("%config ArrayMem.time_limit = 1e-9")
    shell.run(f"{SCOPE} --keep f\n{INNER}f = functools.partial(lambda: w.sum())")
    assert shell.value("f()") == 3
    assert shell.alive() == {"outer", "inner"}

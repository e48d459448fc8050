"""Compiled programs, and the constants that they keep."""

import re
from collections import Counter

import jax
import pytest

from jupyter_arraymem._analysis.what_if import WhatIf
from jupyter_arraymem._libraries.jax import compiler
from jupyter_arraymem._model.text import parse_size

pytestmark = [pytest.mark.oldest, pytest.mark.newest]

# Other versions keep constants in compiled code that the collector cannot see into.
SHOWS_WHOSE_CONSTANTS = jax.__version_info__[:2] == (0, 10)


def most_in_doubt(answer):
    """What its notes say may go besides, rounded up."""
    sizes = re.findall(r"Up to (.*?) more may go", " ".join(answer["notes"]))
    return sum(parse_size(size) * 1.01 for size in sizes)


def test_programs_are_counted_by_function_with_their_scratch(shell):
    shell.run("""
        @jax.jit
        def attend(q): return jax.grad(lambda q: jax.nn.softmax(q @ q.T).sum())(q)
        for n in (100, 2200, 200): attend(jnp.ones((n, 8))).block_until_ready()
        model = {'step': attend}
    """)
    [program] = [each for each in shell.json()["programs"] if each["name"] == "attend"]
    needed = "attend.lower(jnp.ones((2200, 8))).compile().memory_analysis().temp_size_in_bytes"
    assert (program["count"], program["scratch"]) == (3, shell.value(needed))
    assert "attend is compiled for 3 shapes; a call needs" in shell.run("%live_arrays")
    for target in ("attend", "model"):
        said = shell.run(f"%live_arrays why {target}")
        assert "attend is compiled for 3 shapes. A call with float32[2200, 8] needs" in said
    assert [each["name"] for each in shell.json()["programs"] if each["in_notebook"]] == ["attend"]
    shell.run("attend.clear_cache()")
    assert "attend" not in str(shell.json()["programs"])


@pytest.mark.parametrize(
    "define",
    [
        "f = jax.jit(lambda i: watch('w', np.arange(50_000, dtype='f4')) + jnp.float32(i))",
        "def make(t): return jax.jit(lambda i: t + i)\nf = make(watch('w', jnp.ones(50_000)))",
    ],
    ids=["made while tracing", "in a closure"],
)
def test_constants_go_with_their_function(shell, define):
    shell.run(f"{define}\nf(1).block_until_ready();")
    shell.run("other = jax.jit(lambda: np.ones(60_000, 'f4') + jnp.ones(())); other();")
    why, planned = shell.json("why f"), shell.json("free f --dry-run")
    assert why["command"] == "%live_arrays free f"
    assert planned["nbytes"] == why["frees"]
    assert most_in_doubt(planned) == most_in_doubt(why)
    assert shell.alive()
    freed = shell.json("free f")
    assert not shell.alive()
    assert not most_in_doubt(freed)
    most = planned["nbytes"] + most_in_doubt(planned)
    assert planned["nbytes"] <= freed["nbytes"] <= most
    assert most >= 200_000
    if SHOWS_WHOSE_CONSTANTS:
        assert [buffer["nbytes"] for buffer in why["buffers"]][:1] == [200_000]
        assert planned["nbytes"] == most == pytest.approx(200_000, abs=100)


def test_a_constant_with_a_hidden_holder_is_not_promised_and_not_denied(shell):
    shell.run("""
        import ctypes
        def make(t): return jax.jit(lambda i: t + i)
        f, plain = make(watch('w', jnp.ones(50_000))), lambda: None
        f(1).block_until_ready()
        address = id(f.__wrapped__.__closure__[0].cell_contents)
        ctypes.pythonapi.Py_IncRef(ctypes.c_void_p(address));
    """)
    try:
        planned = shell.json("free f --dry-run")
        assert planned["nbytes"] < 100
        assert most_in_doubt(planned) >= 200_000
        assert not most_in_doubt(shell.json("free plain --dry-run"))
    finally:
        shell.run("ctypes.pythonapi.Py_DecRef(ctypes.c_void_p(address));")


def test_constants_stay_while_their_function_does(shell):
    shell.run("""
        def plain(i): return watch('w', np.arange(50_000, dtype='f4')) + jnp.float32(i)
        f = jax.jit(plain); f(1).block_until_ready();
    """)
    assert shell.json("free f --dry-run")["nbytes"] == shell.json("free f")["nbytes"] == 0
    assert shell.alive()
    if SHOWS_WHOSE_CONSTANTS:
        assert shell.json("free plain --dry-run")["nbytes"] >= 200_000
    shell.run("%live_arrays free plain")
    assert not shell.alive()


def test_a_function_is_not_given_the_programs_of_a_namesake(shell):
    shell.run("""
        @jax.jit
        def add(x): return x * 2
        for n in range(1, 8): jnp.add(jnp.ones(n), jnp.ones(n))
    """)
    assert shell.json("why add")["programs"] == []
    assert "compiled for" not in shell.run("%live_arrays")
    shell.run("add(1.0); add(jnp.ones(2));")
    assert [each["count"] for each in shell.json("why add")["programs"]] == [2]


@pytest.mark.parametrize("stage", ["", ".compile()"], ids=["lowered", "compiled"])
def test_a_program_made_ahead_of_time_is_not_nothing(shell, stage):
    shell.run(f"c = jax.jit(lambda x: x + np.arange(50_000, dtype='f4')).lower(1.0){stage}")
    for line in ("why c", "free c"):
        assert "cannot be measured (jax." in shell.run(f"%live_arrays {line}")


@pytest.mark.skipif(not SHOWS_WHOSE_CONSTANTS, reason="this JAX hides whose constants they are")
@pytest.mark.parametrize(
    "make",
    [
        "f = (lambda t: jax.jit(lambda i: t + i))(watch('w', jnp.ones(50_000)))",
        "f = jax.jit(lambda i: watch('w', np.arange(50_000, dtype='f4')) + jnp.float32(i))",
    ],
    ids=["closed over", "made while tracing"],
)
def test_the_report_why_and_free_agree_through_the_caches(shell, make):
    shell.run(f"{make}\nidle = [jax.jit(lambda i: i + n) for n in range(3)]; g = idle[0]")
    shell.run("[each(1).block_until_ready() for each in (f, *idle)];")
    promised = shell.root("f")["frees"]
    assert re.search(r"\n  f .* 195 KiB", shell.run("%live_arrays"))
    assert shell.json("why f")["frees"] == shell.json("free f --dry-run")["nbytes"] == promised
    assert shell.alive()
    assert shell.json("free f")["nbytes"] == promised == pytest.approx(200_000, abs=100)
    assert not shell.alive()


@pytest.mark.skipif(not SHOWS_WHOSE_CONSTANTS, reason="compiled code hides its constants")
def test_a_report_searches_the_heap_no_more_often_for_more_functions(shell, monkeypatch):
    searches, search = [], WhatIf._survivors
    monkeypatch.setattr(WhatIf, "_survivors", lambda *a: searches.append(1) or search(*a))
    shell.run("make = lambda t: jax.jit(lambda i: t + i)")
    counts = []
    for names in ("a", "bcdef"):
        shell.cells(*(f"{name} = make(jnp.ones(50_000)); {name}(1);" for name in names))
        searches.clear()
        frees = {root["name"]: root["frees"] for root in shell.json()["roots"]}
        assert [frees[name] for name in names] == [pytest.approx(200_000, abs=100)] * len(names)
        counts.append(len(searches))
    assert counts[0] == counts[1] > 0


def test_they_agree_on_the_output_that_goes_for_the_objects_that_it_shares(shell):
    shell.cells(
        "rows = [[str(n) for n in range(50_000)], np.ones(4)]",
        "rows[0], watch('shown', np.ones(1000))",
    )
    assert shell.root("rows")["frees"] == shell.json("why rows")["frees"] == 8032
    assert shell.json("free rows")["nbytes"] == 8032
    assert not shell.alive()


def test_what_the_keys_of_many_traces_share_is_read_once(shell, monkeypatch):
    shell.run("""
        class Settings: pass
        settings, f = Settings(), jax.jit(lambda x, settings: x + 1, static_argnums=1)
        for n in range(1, 4): f(jnp.ones(n), settings)
    """)
    read, referents, settings = Counter(), compiler.referents, shell.ipython.user_ns["settings"]
    monkeypatch.setattr(compiler, "referents", lambda x: read.update([id(x)]) or referents(x))
    keys = [key for _, own in compiler.traces_by_function() for key in own]
    if SHOWS_WHOSE_CONSTANTS:
        assert sum(id(settings) in map(id, key) for key in keys) == 3
    assert set(read.values()) <= {1}

"""Remedies, each run as a cell and proven by what dies."""

import pytest
from harness import hoards

pytestmark = [pytest.mark.oldest, pytest.mark.newest]

N = 2**17
MiB = 2**20


def follow(shell, target, number=0):
    remedy = shell.json(f"why {target}")["remedies"][number]
    shell.run("gc.disable()")
    assert "Out[" not in shell.run(remedy["code"]) or "free" in remedy["code"]
    return remedy


def codes(shell, target):
    return [remedy["code"] for remedy in shell.json(f"why {target}")["remedies"]]


@pytest.mark.long
def test_each_remedy_of_random_notebooks_does_what_it_says():
    kinds = hoards.kinds_in(each for seed in range(10) for each in hoards.check(seed))
    assert {"copy", "del", "clear", "None", "writeable"} <= kinds.keys()


def test_a_small_view_is_copied(shell):
    shell.run(f"head = watch('base', np.ones({N}))[:5]")
    assert follow(shell, "head") == {
        "code": "head = head.copy()",
        "frees": MiB,
        "loses": "its link to the larger array; copying takes 40 B",
    }
    assert (shell.alive(), shell.value("head.tolist()")) == (set(), [1] * 5)


def test_views_that_cover_most_of_their_array_are_not_copied(shell):
    shell.run(f"parts = np.split(np.ones({N}), 8)")
    assert codes(shell, "parts") == ["parts.clear()"]


@pytest.mark.parametrize(
    ("cell", "code"),
    [
        ("x = [view(n) for n in range(9)]", "x[:] = [item.copy() for item in x]"),
        ("i = 5; x = [{'v': view(n)} for n in range(9)]", "for j in range(9): x[j]['v'] = x[j]['v'].copy()\ndel j"),  # noqa: E501
        ("x = {k: view(k) for k in 'abc'}", "for i in ['a', 'b', 'c']: x[i] = x[i].copy()\ndel i"),
        ("x = [view(n) for n in range(9)]; x[1] = 0", "for i in [0, *range(2, 9)]: x[i] = x[i].copy()\ndel i"),  # noqa: E501
        ("x = [0, view(0)]; x.append(x[1])", "x[1] = x[2] = x[1].copy()"),
        ("x = view(0); y = x.base[9:12]", "x = x.copy()\ny = y.copy()"),
        ("x = [(n, view(n)) for n in range(9)]", "x[:] = [(item[0], item[1].copy()) for item in x]"),  # noqa: E501
        ("x = [[view((m, n)) for n in range(5)] for m in range(5)]", "for j in range(5):\n    for i in range(5): x[i][j] = x[i][j].copy()\ndel j, i"),  # noqa: E501
    ],
)  # fmt: skip
def test_many_views_take_few_lines(shell, cell, code):
    shell.cells(f"view = lambda n: watch(n, np.ones({N}))[:5]", cell)
    assert follow(shell, "x")["code"] == code
    assert not shell.alive()


def test_a_slice_of_a_table_is_copied(shell):
    shell.run(f"import pandas as pd; whole = watch('whole', np.ones(({N}, 2)))")
    shell.run("top = pd.DataFrame(whole, copy=False).iloc[:5]; del whole")
    assert follow(shell, "top")["code"] == "top = top.copy()"
    assert not shell.alive()


def test_the_output_that_would_keep_it_goes_too_and_no_other(shell):
    shell.cells(f"head = watch('base', np.ones({N}))[:5]", "head", "watch('other', np.ones(9))")
    remedy = follow(shell, "head")
    assert remedy["code"] == "head = head.copy()\n%live_arrays free Out[3]"
    assert "Out[3]" in remedy["loses"]
    assert shell.alive() == {"other"}


def test_an_entry_goes_from_every_place_that_has_it(shell):
    shell.run("run = {'logits': watch('l', np.ones(9)), 'w': np.ones(999)}; best = dict(run)")
    shell.run("run['again'] = last = run['logits']")
    code = "del run['logits'], run['again'], best['logits'], last"
    assert codes(shell, shell.buffer(9)["id"])[0] == follow(shell, "run['logits']")["code"] == code
    assert (shell.alive(), shell.value("[*run, *best]")) == (set(), ["w", "w"])


def test_the_part_that_has_most_of_the_bytes_is_offered(shell):
    shell.run(f"class Run: pass\nrun = Run(); run.score, run.logits = np.ones(2), np.ones({N})")
    assert codes(shell, "run") == ["del run.logits"]


@pytest.mark.parametrize(
    ("record", "code"),
    [
        ("dict", "for i in range(5): del log[i]['preds']\ndel i"),
        ("Record", "for i in range(5): log[i].preds = None\ndel i"),
    ],
)
def test_the_large_field_of_many_records_goes_and_the_others_stay(shell, record, code):
    shell.cells(
        "import dataclasses\n@dataclasses.dataclass\nclass Record: score: object; preds: object",
        f"log = [{record}(score=np.ones(1), preds=watch(n, np.ones({N}))) for n in range(5)]",
    )
    remedy = follow(shell, "log")
    assert (remedy["code"], remedy["frees"], shell.alive()) == (code, 5 * MiB, set())
    assert shell.value("repr(log).count('array([1.])')") == 5


def test_a_part_of_an_entry_comes_before_the_entry(shell):
    shell.run(f"runs = [{{'score': np.ones(1), 'preds': np.ones({N})}}]; best = runs[0]")
    assert codes(shell, "runs[0]")[:2] == ["del runs[0]['preds']", "runs[0] = None\ndel best"]


@pytest.mark.parametrize("key", ['"it\'s"', r"'\'); boom(\n'", r"'\x1b[2J'", "(1, 'a')", "b'{}'"])
def test_keys_are_quoted(shell, key):
    shell.run(f"d = {{{key}: watch('x', np.ones({N})), 0: np.ones(2)}}")
    assert "\x1b" not in shell.run("%live_arrays why d")
    follow(shell, shell.buffer(N)["id"])
    assert (shell.alive(), shell.value("list(d)")) == (set(), [0])


def test_a_list_that_a_function_names_is_cleared(shell):
    shell.run(f"""
        def make():
            seen = []
            return lambda: seen.append(watch(len(seen), np.ones({N}))) or len(seen)
        hook = make(); hook(); hook();
    """)
    assert follow(shell, "hook.<closure seen>", -1)["frees"] == 2 * MiB
    assert (shell.alive(), shell.value("hook()")) == (set(), 1)


def test_a_cycle_is_collected_and_no_name_of_the_users_is_rebound(shell):
    shell.run(f"d = {{'ring': [watch('x', np.ones({N}))]}}; d['ring'].append(d['ring'])")
    assert codes(shell, "d['ring']")[1] == "del d['ring']\ngc.collect();"
    shell.run("gc.disable(); gc = 'mine'")
    shell.run(codes(shell, "d['ring']")[1])
    assert (shell.alive(), shell.value("gc")) == (set(), "mine")


def test_the_host_copy_of_a_printed_array(shell):
    shell.run(f"""
        mesh = jax.sharding.Mesh(np.array(jax.devices()), 'a')
        sharding = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec('a'))
        x = jax.device_put(jnp.ones({N}), sharding); print(x)
    """)
    if not any(b["library"] == "numpy" for b in shell.buffers(N)):
        pytest.skip("this JAX keeps no host copy")
    shell.run("watch('copy', x._npy_value);")
    assert follow(shell, "x")["frees"] == 4 * N
    assert (shell.alive(), shell.value("x.sharding == sharding")) == (set(), True)


def test_a_log_record_is_named_from_logging(shell):
    shell.run(f"""
        import logging.handlers
        logging.getLogger('app').addHandler(logging.handlers.MemoryHandler(99))
        logging.getLogger('app').propagate = False
        logging.getLogger('app').warning('got %s', watch('x', np.ones({N})))
    """)
    assert shell.buffer(N)["paths"][0].startswith("logging.")
    remedy = follow(shell, shell.buffer(N)["id"])
    assert remedy["code"] == "logging.getLogger('app').handlers[0].buffer.clear()"
    assert not shell.alive()
    shell.run("logging.getLogger('app').handlers.clear()")


def test_a_cache_is_named_from_the_package_that_exports_it(shell):
    shell.run(f"""
        import functools
        somelib.load = functools.lru_cache(lambda n: watch(n, np.ones({N})))
        somelib.load.__module__, somelib.load.__qualname__ = 'somelib._inner', 'load'
        somelib.load(1); somelib.load(2); del somelib
    """)
    remedy = follow(shell, shell.buffers(N)[0]["id"])
    assert (remedy["code"], remedy["frees"]) == (
        "__import__('somelib').load.cache_clear()",
        2 * MiB,
    )
    assert not shell.alive()


def test_a_cached_function_of_the_notebook(shell):
    shell.run(f"import functools\n@functools.cache\ndef load(n): return watch(n, np.ones({N}))")
    shell.run("load(1);")
    assert follow(shell, "load")["code"] == "load.cache_clear()"
    assert not shell.alive()


def test_a_librarys_private_state_is_left_alone(shell):
    shell.run(f"import json; json._table = {{'k': np.ones({N})}}")
    try:
        assert codes(shell, shell.buffer(N)["id"]) == []
    finally:
        shell.run("del json._table")


def test_a_widget_is_closed_and_no_other(kernel):
    kernel.run(f"""
        import ipywidgets
        other = ipywidgets.IntSlider(); ipywidgets.Button().data = watch('x', np.ones({N}))
    """)
    assert follow(kernel, kernel.buffer(N)["id"])["loses"] == "the Button widget"
    assert (kernel.alive(), kernel.value("other.comm is not None")) == (set(), True)


def test_the_text_has_the_least_loss_first_and_the_command_last(shell):
    shell.run(f"x = [np.ones({N})[:5], np.ones({N})[:5], np.ones({N})[:5]]")
    assert shell.run("%live_arrays why x").splitlines()[-7:] == [
        "To free 3.0 MiB, and lose its link to the larger array; copying takes 120 B:",
        "    x[:] = [item.copy() for item in x]",
        "To free 3.0 MiB, and lose all that is in x:",
        "    x.clear()",
        "",
        "A view of 120 B keeps 3.0 MiB alive.",
        "To free it by deleting x: %live_arrays free x",
    ]


def test_losing_one_field_comes_before_losing_its_whole_record(shell):
    shell.run("""
        results = {rate: {'w': np.ones(2000), 'losses': [1.0]} for rate in (0.001, 0.01, 0.1)}
        best = results[0.01]; best['hidden'] = np.ones(10**6)
    """)
    offered = [each["code"] for each in shell.json("why results")["remedies"]]
    assert offered[:2] == ["del results[0.01]['hidden']", "del results[0.01], best"]

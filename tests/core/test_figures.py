"""A row's figures add up under its heading, and an answer ends with a next step."""

import re

from jupyter_arraymem._views import words

MiB = 2**20


def row(printed, name):
    [line] = [line for line in printed.splitlines() if line.strip().startswith(f"{name} ")]
    return re.split(r"\s{2,}", line.strip())[1:]


def test_own_bytes_stand_apart_from_what_goes_with_them(shell):
    shell.cells(
        "inputs = np.ones(2**20)\ndef f(x): hidden = np.ones(2**22); 1 / 0", "f(inputs)  # raises"
    )
    printed = shell.run("%live_arrays")
    holds, frees, _, detail = row(printed, "inputs")
    assert (holds, frees) == ("8.0 MiB", "8.0 MiB")
    assert detail.startswith("+ 32.0 MiB with traceback;")
    assert (
        row(printed, "traceback")[0]
        == row(printed, words.STYLES["traceback"].title)[0]
        == "32.0 MiB"
    )
    assert (shell.root("inputs")["frees"], shell.root("traceback")["nbytes"]) == (40 * MiB,) * 2


def test_under_a_filter_rows_show_and_sort_by_what_matches(shell):
    shell.run("""
        a, b = jax.devices()[:2]
        skew = [jnp.ones(2**23), jax.device_put(jnp.ones(256), b)]
        table = jax.device_put(jnp.ones(2**20), b)
    """)
    printed = shell.run("%live_arrays --device cpu:1")
    assert row(printed, "skew")[0] == "1.0 KiB of 32.0 MiB"
    assert row(printed, "Your variables") == ["4.0 MiB of 36.0 MiB"]
    assert printed.index("table") < printed.index("skew")
    assert "skew" not in shell.run("%live_arrays --device cpu:1 --top 1")


def test_names_that_free_only_together(shell):
    shell.run("base = [watch('w', np.ones(2**18))]; model = {'base': base}; trainer = [model]")
    [line] = [line for line in shell.run("%live_arrays").splitlines() if "together" in line]
    fact, _, command = line.partition(": ")
    assert fact == "base, model, trainer share 2.0 MiB, and free it only together"
    shell.run(command)
    assert not shell.alive()


def test_diff_says_where_a_buffer_moved_from(shell):
    shell.cells("run = {'x': np.ones(9)}", "run['x']", "%live_arrays", "del run")
    printed = shell.run("%live_arrays diff")
    assert "user: run['x'], Out[3] → output: Out[3]" in printed
    assert printed.endswith("Get it back: %live_arrays free\n")
    assert [buffer["holder"] for buffer in shell.json("diff")["were"]] == ["user"]


def test_diff_names_what_was_freed_in_a_large_model(shell):
    shell.cells(
        "model = {f'layer{n}': [np.ones(2), np.ones(3)] for n in range(3000)}; lone = np.ones(9)",
        "%live_arrays",
        "del model['layer2999'], lone",
    )
    freed = [buffer["paths"] for buffer in shell.json("diff")["freed"]]
    assert freed == [["lone"], ["model['layer2999'][1]"], ["model['layer2999'][0]"]]
    shell.run("more = [np.ones(99)]")
    assert shell.run("%live_arrays diff").endswith("%live_arrays why more\n")


def test_a_list_of_buffers_has_a_total_for_each_variable(shell):
    shell.run("%live_arrays mark m")
    shell.run("""
        params, one = {i: np.ones(128) for i in range(60)}, np.ones(256)
        globals().update({f'v{i}': np.ones(2) for i in range(11)})
    """)
    lines = shell.run("%live_arrays diff m").splitlines()
    assert lines[2:4] == [
        "   60.0 KiB  60 buffers  user: params",
        "    2.0 KiB  float64[256]  user: one",
    ]
    assert lines[-2] == "  … and 3 more, with 48 B in 3 buffers"
    shell.cells("params", "%live_arrays mark m", "del params; pair = np.ones(1), np.ones(2)")
    printed = shell.run("%live_arrays diff m")
    assert "60.0 KiB  60 buffers  user: params → output: Out[5]" in printed
    assert "24 B  2 buffers  user: pair\n         16 B  float64[2]  user: pair[1]\n" in printed
    shell.run("alias = Out[5]")
    assert "60.0 KiB  60 buffers  user: alias" in shell.run("%live_arrays free Out[5]")

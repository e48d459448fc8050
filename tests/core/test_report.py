"""The magic's report, its filters and its help; loading and unloading."""

import json
import re
from dataclasses import replace

import pytest
from harness import Kernel, Shell

import jupyter_arraymem as am
from jupyter_arraymem._commands import pages
from jupyter_arraymem._model.records import Process
from jupyter_arraymem._views import html, text
from jupyter_arraymem._views.layout import Query

pytestmark = [pytest.mark.oldest, pytest.mark.newest]


@pytest.fixture
def shell(shell):
    shell.cells("params = {'w': jnp.ones((512, 512)), 'b': np.ones(8)}", "jnp.ones(1000)")
    return shell


@pytest.mark.default_time_limit
def test_the_text_gives_the_answer_first_and_the_next_step_last(shell):
    lines = shell.run("%live_arrays").splitlines()
    assert lines[0].split()[:5] == ["cpu:0", "1.0", "MiB", "in", "arrays"]
    [row] = [line for line in lines if line.startswith("  params")]
    assert row.endswith("2   ['w'] 1.0 MiB · ['b'] 64 B, made in cell 2")
    assert (
        lines[-1]
        == "3.9 KiB is held by old outputs and errors alone. Get it back: %live_arrays free"
    )
    assert shell.value("list(Out)") == [3]
    lines = shell.cells("%live_arrays free", "%live_arrays").splitlines()
    assert lines[-1] == "Nothing is held by old outputs or errors alone."


def test_rows_too_small_to_matter_share_a_line(shell):
    def rows(flags=""):
        table = shell.run(f"%live_arrays --holder user {flags}").split("\n\n")[1]
        return [line.split()[0] for line in table.splitlines()[2:]], table.splitlines()[-1]

    shell.run("a, b, c = np.ones(4), np.ones(2), np.ones(1); alias = c")
    names, last = rows()
    assert names == ["params", "…"]
    assert last.startswith("  … and 4 small ones, 56 B in all: a, b, ")
    assert len(rows("--top 9")[0]) == 5
    assert {"a", "b", "c", "alias"} < {root["name"] for root in shell.json()["roots"]}

    # Each is under a thousandth of the whole, but together they are not.
    shell.run("d, e, f = np.ones(110), np.ones(100), np.ones(90)")
    assert rows()[0] == ["params", "d", "e", "…"]
    shell.run("del params, d, e, f")
    assert sorted(rows()[0]) == ["a", "alias", "b", "c"]


def test_a_small_row_that_frees_much_keeps_its_line(shell):
    shell.cells("a, b, c, d = (np.ones(n) for n in (4, 3, 2, 1))", "a, np.ones(2**17)")
    printed = shell.run("%live_arrays")
    assert re.search(r"\n  a +32 B .* with Out\[5\]", printed)
    assert "… and 3 small ones, 48 B in all: b, c, d" in printed


def test_the_devices_bars_are_on_one_scale(shell):
    shell.run("far = jax.device_put(np.ones(2**20, 'float32'), jax.devices()[1])")
    bars = re.findall(r"(cpu:\d) .* in arrays   (\S+)", shell.run("%live_arrays"))
    assert [(device, len(bar)) for device, bar in bars] == [("cpu:0", 6), ("cpu:1", 24)]
    page = pages.stored_page(am.snapshot(), Query())
    widths = re.findall(r";width:([\d.]+)%", html.report(page, None))
    assert [round(float(width)) for width in widths] == [25, 0, 100]


def test_the_process_explains_the_parts_whose_names_do_not(shell):
    parts = {"buffers": 2**24, "code": 2**23, "spare": 2**22, "other": 2**22}
    snapshot = replace(am.snapshot(), process=Process(2**25, None, parts))
    page = pages.stored_page(snapshot, Query())
    for view in (text, html):
        assert re.search("code: loaded.* spare: freed.* other: mostly", view.report(page, None))


@pytest.mark.default_time_limit
def test_the_json_has_the_fields_of_schema_1(shell):
    report = shell.json()
    assert (report["schema"], report["complete"]) == (1, True)
    assert report["totals"] == {
        **dict.fromkeys(("library", "native", "traceback", "garbage", "unknown"), 0),
        **{"user": 2**20 + 64, "output": 4000},
    }
    assert report["devices"][0]["totals"] == {"user": 2**20 + 64, "output": 4000}
    assert report["devices"][0]["bytes_in_use"] is None
    buffer = report["buffers"][1]
    assert buffer == {
        **{"id": buffer["id"], "library": "jax", "shape": [1000], "dtype": "float32"},
        **{"nbytes": 4000, "devices": {"cpu:0": 4000}, "holder": "output", "cell": 3},
        **{"paths": ["Out[3]"], "roots": ["Out[3]"]},
    }


@pytest.mark.parametrize(
    ("flags", "sizes"),
    [
        ("--holder output", [4000]),
        ("--holder user,output --library numpy", [64]),
        ("--device cpu:1", []),
        ("--min-size 1 kb", [2**20, 4000]),
        ("--min-size='1 MiB'  # a comment", [2**20]),
        ("--top 1", [2**20]),
    ],
)
def test_filters(shell, flags, sizes):
    report = json.loads(shell.run(f"%live_arrays --json {flags}"))
    assert [buffer["nbytes"] for buffer in report["buffers"]] == sizes


@pytest.mark.default_time_limit
def test_why_names_the_line_and_the_command(shell):
    printed = shell.run("%live_arrays why Out[3]")
    assert "made in In[3], line 1: jnp.ones(1000)" in printed
    assert printed.endswith("To free it by dropping Out[3]: %live_arrays free Out[3]\n")


def test_help_lists_every_command_and_flag(shell):
    documentation = shell.value("get_ipython().find_line_magic('live_arrays').__doc__")
    for word in ("why TARGET", "%%live_arrays scope", "--min-size SIZE", "--force"):
        assert word in documentation
    assert shell.run("%live_arrays --help").strip() == documentation.strip()


def test_names_stay_text_in_a_terminal(shell):
    shell.run("globals()['\\x1b[2J'] = {'\\x1b[31m\\n': jnp.ones(10**6)}")
    assert "\x1b" not in shell.run("%live_arrays")


def test_unloading_leaves_nothing_and_reloading_keeps_settings(shell):
    ipython = shell.ipython
    shell.run("%config ArrayMem.time_limit = 7\n%reload_ext jupyter_arraymem")
    assert [c.time_limit for c in ipython.configurables if hasattr(c, "time_limit")] == [7]
    assert len(ipython.events.callbacks["post_run_cell"]) == 1
    shell.run("%unload_ext jupyter_arraymem")
    assert not ipython.events.callbacks["post_run_cell"]
    assert not ipython.find_line_magic("live_arrays")
    assert not ipython.find_cell_magic("live_arrays")


def test_a_notebook_gets_html_with_a_text_fallback_after_a_late_load():
    with Kernel(load=False) as kernel:
        kernel.cells("import jax.numpy as jnp", "{'<img src=x>': watch('a', jnp.ones(3))}", "1")
        kernel.cells("%load_ext jupyter_arraymem", "%live_arrays")
        bundle = kernel.sent("display_data")[0]["data"]
        assert "Out[2]['<img src=x>']" in bundle["text/plain"]
        assert "&lt;img src=x&gt;" in bundle["text/html"]
        assert "<img" not in bundle["text/html"]
        assert kernel.buffer(3)["cell"] is None
        kernel.run("%live_arrays free")
        assert not kernel.alive()


@pytest.mark.default_time_limit
def test_a_kernel_answers_each_question_within_the_default_time_limit(kernel):
    assert kernel.value("get_ipython().run_line_magic('config', 'ArrayMem.time_limit')") == 5
    kernel.cells("state = {'w': jnp.ones(256), 'b': np.ones(4)}", "watch('shown', jnp.ones(512))")
    report = kernel.json()
    assert report["complete"]
    assert {root["name"]: root["frees"] for root in report["roots"]} == {
        "state": 1056,
        "Out[4]": 2048,
    }
    assert "state['w']" in kernel.run("%live_arrays why state")
    assert [part["nbytes"] for part in kernel.json("tree state")["children"]] == [1024, 32]
    assert "Freed 2.0 KiB" in kernel.run("%live_arrays free")
    assert not kernel.alive()


class TestWithoutTheOutputCache:
    def test_the_last_result_is_still_an_output(self):
        with Shell(cache_size=0) as shell:
            shell.cells("import jax.numpy as jnp", "watch('a', jnp.ones(3))")
            assert shell.buffer(3)["holder"] == "output"
            shell.cells("watch('b', jnp.ones(3))", "%live_arrays free")
            assert not shell.alive()

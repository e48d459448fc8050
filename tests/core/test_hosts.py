"""Colab, the debugger and subshells."""

import json
import sys
import time
import types
import weakref

import ipykernel
import pytest
from harness import Kernel

pytestmark = [pytest.mark.oldest, pytest.mark.newest, pytest.mark.ipython8, pytest.mark.colab]

TABLES = "google.colab._interactive_table_hint_button"
INSPECTOR = "google.colab._variable_inspector"


@pytest.fixture
def colab(shell, monkeypatch):
    """Keeps the last table as Colab does: a shallow copy, and a weak reference to the original."""
    module = types.ModuleType(TABLES)
    last = module._last_noninteractive_df = {}
    originals = module._noninteractive_df_refs = weakref.WeakValueDictionary()
    monkeypatch.setitem(sys.modules, TABLES, module)

    def remember(table, *_):
        key = f"df-{id(table)}"
        last.clear()
        originals[key], last[key] = table, table.copy(deep=False)

    shell.run("import pandas as pd\ntable = lambda n: pd.DataFrame(watch(n, np.ones(999)), copy=False)")  # fmt: skip  # noqa: E501
    plain = shell.ipython.display_formatter.formatters["text/plain"]
    plain.for_type(sys.modules["pandas"].DataFrame, remember)
    yield shell
    last.clear()


def test_colabs_copy_of_a_table_goes_with_its_output(colab):
    colab.run("table('shown')")
    assert colab.buffer(999)["roots"] == ["Out[3]"]
    promised = colab.root("Out[3]")["frees"]
    assert colab.json("free Out[3]")["nbytes"] == promised >= 7992
    assert not colab.alive()


def test_colabs_copy_goes_with_its_variable_or_by_itself(colab):
    colab.cells("df = table('named'); display(df)", "%live_arrays free")
    assert colab.alive() == {"named"}
    assert sys.modules[TABLES]._last_noninteractive_df
    colab.run("%live_arrays free df")
    assert not colab.alive()
    colab.run("display(table('displayed'))")
    assert colab.buffer(999)["holder"] == "output"
    colab.run(colab.json(f"why {colab.buffer(999)['id']}")["command"])
    assert not colab.alive()


def test_the_budget_counts_colabs_copy(colab):
    colab.cells("%config ArrayMem.output_budget = 100\n%config ArrayMem.track = False", "pass")
    assert "Dropped <colab:table>" in colab.run("display(table('displayed'))")
    assert not colab.alive()


def test_colabs_copy_of_the_namespace(shell, monkeypatch):
    monkeypatch.setitem(sys.modules, INSPECTOR, module := types.ModuleType(INSPECTOR))
    shell.cells("x, gone = watch('x', jnp.ones(3)), watch('gone', np.ones(4))", "watch('o', x[1:])")
    vars(module).update(shell.ipython.user_ns)
    shell.run("del gone")
    verdicts = {b["shape"][0]: (b["holder"], b["roots"]) for b in shell.json()["buffers"]}
    assert verdicts == {
        3: ("user", ["x"]),
        2: ("output", ["Out[3]"]),
        4: ("output", ["<colab:inspector>"]),
    }
    shell.run("%live_arrays free")
    assert shell.alive() == {"x"}
    shell.run("%live_arrays free x")
    assert not shell.alive()
    assert vars(module)["In"] is shell.ipython.user_ns["In"]
    vars(module).clear()


def control(kernel, kind, content):
    kernel.client.control_channel.send(kernel.client.session.msg(kind, content))
    return kernel.client.get_control_msg(timeout=60)["content"]


def debug(kernel, command, **arguments):
    request = {"type": "request", "seq": 1, "command": command, "arguments": arguments}
    return control(kernel, "debug_request", request)["body"]


def test_readings_go_on_at_a_breakpoint(kernel):
    code = "held = np.ones(2**26)\nheld = None\n"
    debug(kernel, "initialize", clientID="", adapterID="", linesStartAt1=True, pathFormat="path")
    control(
        kernel, "debug_request", {"type": "request", "seq": 1, "command": "attach", "arguments": {}}
    )
    source = {"path": debug(kernel, "dumpCell", code=code)["sourcePath"]}
    debug(kernel, "setBreakpoints", source=source, breakpoints=[{"line": 2}])
    request = {"code": code, "silent": False, "store_history": True, "user_expressions": {}}
    client = kernel.client
    client.shell_channel.send(
        client.session.msg("execute_request", request, metadata={"cellId": "a"})
    )
    has_stopped, readings = False, []
    while len(readings) < 3:
        content = client.get_iopub_msg(timeout=60)["content"]
        has_stopped |= content.get("event") == "stopped"
        readings += content.get("data", {}).get("gauges", [])[-1:] * has_stopped
    assert readings[-1]["nbytes"] > 2**29


def test_the_debuggers_variables_panel(kernel):
    kernel.cells(
        "x = {'w': watch('x', np.ones(10))}; gone = watch('gone', np.ones(11))",
        "def f(w=watch('default', np.ones(12))): pass",
        *(f"watch('o{n}', np.ones({n}))" for n in (4, 5, 6)),
    )
    assert "x" in [variable["name"] for variable in debug(kernel, "inspectVariables")["variables"]]
    kernel.run("del gone")
    report = kernel.json()
    assert {root["name"]: root["frees"] for root in report["roots"]} == {
        **{"x": 80, "<debugger>": 88, "f": 96},
        **{"Out[4]": 32, "Out[5]": 40, "Out[6]": 48},
    }
    kernel.run("%live_arrays free Out[4] f")  # The panel lists both under headings.
    assert kernel.alive() == {"x", "gone", "o5", "o6"}
    kernel.run("%live_arrays free")
    assert kernel.alive() == {"x"}
    assert "x" in [variable["name"] for variable in debug(kernel, "inspectVariables")["variables"]]
    kernel.run("%live_arrays free x")
    assert not kernel.alive()


@pytest.mark.parametrize("make", ["np.ones", "jnp.ones"])
def test_an_array_that_was_opened_in_the_panel(kernel, make):
    kernel.run(f"x = watch('x', {make}(99_999))")
    [row] = [row for row in debug(kernel, "inspectVariables")["variables"] if row["name"] == "x"]
    # Its fields are asked of a debugger that has not started, as the kernel would.
    kernel.run(f"get_ipython().kernel.debugger.variable_explorer.get_children_variables({row['variablesReference']});")  # fmt: skip  # noqa: E501
    assert [buffer["roots"] for buffer in kernel.json("why x")["buffers"]] == [["x", "<debugger>"]]
    kernel.run("%live_arrays free x")
    assert not kernel.alive()


def test_a_kernels_cells_are_named_by_their_number(kernel):
    kernel.cells("def make():\n    return jnp.ones(3) + 1", "%xmode Context\nx = make()")
    assert list(kernel.json("why x")["made_at"].values()) == [
        "In[2], line 2: return jnp.ones(3) + 1"
    ]


def send(kernel, code, subshell=None):
    message = kernel.client.session.msg("execute_request", {"code": code, "silent": False})
    message["header"]["subshell_id"] = subshell
    kernel.client.shell_channel.send(message)
    return message["header"]["msg_id"]


def printed_by(kernel, request):
    printed = ""
    while True:
        message = kernel.client.get_iopub_msg(timeout=120)
        if message["parent_header"].get("msg_id") == request:
            printed += message["content"].get("text", "")
            if message["content"].get("execution_state") == "idle":
                return printed


@pytest.fixture
def unsaved():
    """IPython 8 gives overlapping cells one number, which its history database complains of."""
    with Kernel(config="c.HistoryManager.enabled = False") as kernel:
        kernel.run("import jax.numpy as jnp")
        yield kernel


@pytest.mark.skipif(ipykernel.version_info < (7,), reason="subshells came with ipykernel 7")
def test_a_subshells_cell_leaves_the_main_one_alone(unsaved):
    kernel = unsaved
    subshell = control(kernel, "create_subshell_request", {})["subshell_id"]
    kernel.cells("import threading; go = threading.Event()", "watch('o', jnp.ones(300))")
    main = send(
        kernel,
        "%config ArrayMem.output_budget = 0\n"
        "early = jnp.ones(5); open('begun', 'w').close(); go.wait(120)\n"
        "print(len(Out[3])); late = jnp.ones(6)",
    )
    while not (kernel.directory / "begun").exists():
        time.sleep(0.01)
    assert printed_by(kernel, send(kernel, "pass", subshell)) == ""
    assert json.loads(printed_by(kernel, send(kernel, "%live_arrays --json", subshell)))["complete"]
    scope = send(kernel, "%%live_arrays scope\npass", subshell)
    assert "Another shell's cell is running" in printed_by(kernel, scope)
    (kernel.directory / "begun").unlink()
    send(kernel, "go.set()", subshell)
    assert printed_by(kernel, main).startswith("300\nDropped Out[3]")
    assert (kernel.buffer(5)["cell"], kernel.buffer(6)["cell"]) == (4, 4)
    assert [cell["cell"] for cell in kernel.json("history")["cells"]][:4] == [1, 2, 3, 4]
    assert "Dropped" in printed_by(kernel, send(kernel, "jnp.ones(9)", subshell))

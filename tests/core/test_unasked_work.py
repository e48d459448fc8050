"""What the tracker does after a cell is small, and leaves the user's threads alone."""

import ctypes
import itertools
import sys

import pytest
from harness import Kernel
from harness.inside import MiB
from harness.kernel import UNHURRIED

from jupyter_arraymem._heap import backend
from jupyter_arraymem._heap.capture import CompiledCapture
from jupyter_arraymem._heap.twin import PythonCapture
from jupyter_arraymem._scan.scanner import Scanner
from jupyter_arraymem._tracking import allowance

pytestmark = [pytest.mark.oldest, pytest.mark.newest, pytest.mark.ipython8]

NOTICE = "Up to 4.0 MiB of arrays is held by {} alone"
HIGHEST = "__import__('resource').getrusage(0).ru_maxrss * 1024"


@pytest.fixture
def noticing(shell, unhurried, monkeypatch):
    """A shell that gives notices, and fails if it takes a full analysis."""
    shell.run("%config ArrayMem.notice_threshold = '1MB'")
    monkeypatch.setattr(Scanner, "analyze", None)
    return shell


@pytest.mark.parametrize("module", ["np", "jnp"])
def test_a_result_is_noticed_with_no_full_analysis(noticing, module):
    assert noticing.cells(f"x = {module}.ones(2**20, 'f4')", "x;", "print()") == "\n"
    assert "Up to" not in noticing.run("x")
    assert NOTICE.format("Out[6]") in noticing.run("del x")


def test_an_error_inside_a_library_is_noticed(noticing):
    said = noticing.cells(
        "def train():\n    params = jnp.ones(2**20)\n    jax.jit(lambda a: a @ a[:3])(params)",
        "train()  # raises",
    )
    assert NOTICE.format("traceback") in said
    assert "%live_arrays keep traceback.<train: params> as kept_params" in said


def test_a_part_of_a_variable_is_no_cause_for_a_notice(noticing, monkeypatch):
    monkeypatch.setattr(allowance.Allowance, "allows", lambda _, scan: scan != "notebook")
    noticing.run("model = {'w': np.ones(2**19)}")
    assert "Up to" not in noticing.run("model['w']")
    assert "Up to" not in noticing.cells("(lambda w: 1 / 0)(model['w'])  # raises")
    assert NOTICE.format("traceback") in noticing.run("del model")


def test_a_result_is_noticed_beside_a_history_that_is_too_large(noticing, monkeypatch):
    noticing.run("[[] for _i in range(5000)]")
    monkeypatch.setattr("jupyter_arraymem._process.gauges.room", lambda: 4 * MiB)
    assert "Up to 4.0 MiB of arrays is held by Out[4] alone." in noticing.run("np.ones(2**19)")
    assert "Up to" not in noticing.cells("box = [np.ones(2**19)]", "box[0]")
    monkeypatch.setattr("jupyter_arraymem._process.gauges.room", lambda: None)
    assert "Up to" not in noticing.run("x = []")


def test_arrays_that_are_left_to_describe_put_no_glance_off(shell):
    shell.run("%config ArrayMem.time_limit = 1e-9\nmany = [jnp.ones(2) for _i in range(999)]")
    foreseen = shell.ipython.meta["arraymem_notebook"].tracker._allowance._foreseen
    assert "history" not in foreseen
    shell.run("%config ArrayMem.time_limit = 600")
    assert {buffer["cell"] for buffer in shell.buffers(2)} == {2}


@pytest.mark.parametrize("capture", ["compiled", "python"])
def test_beside_very_many_arrays_a_result_takes_little_memory_and_is_noticed(capture):
    with Kernel({"JUPYTER_ARRAYMEM_CAPTURE": capture}) as kernel:
        kernel.run(UNHURRIED + "import numpy as np\n%config ArrayMem.notice_threshold = '1MB'")
        before = kernel.value(HIGHEST)
        kernel.run(f"many = [np.ones(4) for _ in range(400_000)]; made = {HIGHEST}")
        assert NOTICE.format("Out[4]") in kernel.run("np.ones(2**19)")
        made = kernel.value("made")
        assert kernel.value(HIGHEST) - made < 4 * MiB + (made - before) // 4
        assert not kernel.json("history")["cells"][2]["measured"]


@pytest.mark.parametrize("capture", [CompiledCapture, PythonCapture])
def test_no_capture_goes_on_where_there_is_no_room(shell, unhurried, monkeypatch, capture):
    monkeypatch.setattr(backend, "in_use", capture)
    shell.run("rows = [[] for _i in range(5000)]; first = np.ones(3)")
    monkeypatch.setattr("jupyter_arraymem._process.gauges.room", lambda: MiB)
    shell.cells("second, listed = np.ones(5), jnp.ones(7)", "pass")
    buffers = shell.json()["buffers"]
    cells = [[b["cell"] for b in buffers if b["shape"] == [length]] for length in (3, 5, 7)]
    assert cells == [[2], [None], [3]]


def test_the_items_of_a_text_column_are_not_captured(shell, unhurried, monkeypatch):
    monkeypatch.setattr("jupyter_arraymem._process.gauges.room", lambda: 8 * MiB)
    shell.run("notes = np.array([f'order {i}' for i in range(10**5)], dtype=object)")
    shell.cells("notes[-1] = np.ones(3)", "later = np.ones(5)")
    assert [shell.buffer(length)["cell"] for length in (3, 5)] == [3, 4]


@pytest.mark.parametrize("scan", ["notebook", "history"])
@pytest.mark.parametrize("capture", [CompiledCapture, PythonCapture])
def test_no_array_is_held_where_another_thread_could_resize_it(
    shell, unhurried, monkeypatch, capture, scan
):
    monkeypatch.setattr(backend, "in_use", capture)
    monkeypatch.setattr(allowance.Allowance, "allows", lambda _, asked: asked == scan)
    shell.run("""
        import threading, types
        alone, box = np.ones(3), {'item': np.ones(4), 'more': types.SimpleNamespace(w=np.ones(5))}
        places = [id(alone), id(box['item']), id(box['more'].w)]
        def work():
            own, shared = np.ones(6), np.ones(7)
            places.extend([id(own), id((lambda: shared)())]); ready.set(); stop.wait()
        ready, stop = threading.Event(), threading.Event()
        threading.Thread(target=work).start(); ready.wait();
    """)
    counts = list(map(ctypes.c_ssize_t.from_address, shell.ipython.user_ns["places"]))
    holders, steps = set(), itertools.count()

    def at_each_bytecode(frame, event, _):
        frame.f_trace_opcodes = True
        next(steps)
        if any(count.value != 1 for count in counts):
            holders.add(frame.f_code.co_qualname)
        return at_each_bytecode

    sys.settrace(at_each_bytecode)
    try:
        shell.run("np.ones(8)")
    finally:
        sys.settrace(None)
        shell.run("stop.set()")
    assert next(steps) > 10_000
    assert not holders


class Clock:
    """Stands for both of the allowance's clocks, so that a scan's cost is exact."""

    def __init__(self, monkeypatch):
        self.now = 0.0
        for name in ("perf_counter", "thread_time"):
            monkeypatch.setattr(allowance, name, lambda: self.now)

    def scans(self, cost, cells, *, cell_seconds=0.0, idle=0.0):
        """For each cell, whether a scan of that cost was begun after it."""
        rule, begun = allowance.Allowance(), []

        def scan(limits):
            begun[-1] = True
            self.now += min(cost, limits.seconds)
            return cost <= limits.seconds or None

        for _ in range(cells):
            self.now += idle + cell_seconds
            begun.append(False)
            rule.renew(cell_seconds, None)
            rule.attempt("notebook", scan)
        return begun


def test_catching_up_does_not_make_the_lists_seem_dear(monkeypatch):
    clock, rule = Clock(monkeypatch), allowance.Allowance()

    def catch_up(limits):
        clock.now += limits.seconds
        return None, 0.001

    for _ in range(50):
        rule.renew(0, None)
        assert rule.allows("lists")
        rule.resume("lists", catch_up)
    assert clock.now < 50 * 0.025


def test_the_rule(monkeypatch):
    clock = Clock(monkeypatch)
    assert all(clock.scans(0.005, 500))
    assert all(clock.scans(0.03, 500, idle=2))
    assert all(clock.scans(1, 20, cell_seconds=60))
    in_a_rush = clock.scans(0.03, 500)
    assert all(in_a_rush[:10])
    assert sum(in_a_rush) < 20
    too_dear = clock.scans(10, 100, idle=2)
    assert 1 < sum(too_dear) < 20

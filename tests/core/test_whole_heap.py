"""An answer is about the heap as it is now, whatever was asked before."""

import os

import numpy as np
import pytest
from harness import run_script

from jupyter_arraymem._heap import backend, steps
from jupyter_arraymem._heap.capture import CompiledCapture
from jupyter_arraymem._heap.twin import PythonCapture

pytestmark = [pytest.mark.every_python, pytest.mark.unfrozen]


@pytest.mark.parametrize(
    "array",
    [
        "np.ones(10**5)",
        "pickle.loads(pickle.dumps(np.ones(10**5)))",
        "np.frombuffer(bytes(10**6))",
        "jax.device_get(jnp.ones(10**5) * 2)",
        "[np.ones(100) for _ in range(100)]",
    ],
)
def test_what_a_library_gains_is_seen_at_once(shell, array):
    shell.run("import pickle; somelib.kept = np.ones(3); am.snapshot();")
    printed = shell.run(f"with am.no_leaks(): somelib.kept = {array}", raises=True)
    assert "library: somelib.kept" in printed


def test_old_noise_is_no_leak_when_its_holder_grows(shell):
    shell.run("somelib.log = [np.ones(7000)]")
    printed = shell.run("with am.no_leaks(): somelib.log.append(np.ones(7001))", raises=True)
    assert "in 1 buffer alive" in printed


def test_an_array_behind_a_class_of_the_notebook(shell):
    shell.cells(
        "def make(w):\n    class Net:\n        def f(self): return w\n    return Net()",
        "make(watch('a', np.ones(9)))",
    )
    assert shell.buffer(9)["paths"] == ["Out[3].__class__.f.<closure w>"]
    assert shell.json("free")["nbytes"] == 72
    assert not shell.alive()


def test_an_array_in_a_librarys_function_attribute_or_frozen_object(shell):
    shell.run("""
        exec('def f(): ...', vars(somelib)); somelib.f.cache = np.ones(9000)
        somelib.old = [np.ones(9001)]; gc.freeze()
    """)
    paths = [buffer["paths"] for buffer in shell.json()["buffers"]]
    shell.run("gc.unfreeze()")
    assert paths == [["somelib.old[0]"], ["somelib.f.cache"]]


def test_spelling_a_path_does_not_change_the_next_one(shell):
    shell.run("""
        class Box:
            def __init__(self, item): self.item = item
        w = np.ones(5); pair = [Box(Box(w)), Box(Box(w))]; del w
    """)
    assert [shell.buffer(5)["paths"] for _ in range(3)] == [["pair[0].item.item"]] * 3


def test_spelling_a_path_into_garbage_does_not_change_the_next_one(shell):
    shell.run("""
        class Box:
            def __init__(self, item): self.item = item
        class Slotted:
            __slots__ = ('item',)
            def __init__(self, item): self.item = item
        gc.disable()
        w = np.ones(5); loop = [Box(w), Slotted(w)]; loop.append(loop); del w, loop
    """)
    assert [shell.buffer(5)["paths"] for _ in range(3)] == [["<garbage>.<Slotted>.item"]] * 3


def test_a_step_that_cannot_be_spelled_costs_only_that_step(shell, monkeypatch):
    def fail(*_):
        raise ValueError("it changed")

    shell.run("def run(held): yield\nbox = {'g': run([jnp.ones(5)])}; other = [jnp.ones(6)]")
    monkeypatch.setattr(steps, "read_locals", fail)
    paths = [buffer["paths"] for buffer in shell.json()["buffers"]]
    assert paths == [["other[0]"], ["box['g'].<list>[0]"]]


def test_counts_that_do_not_add_up_promise_nothing(shell, monkeypatch):
    def finish(capture, real=backend.in_use.finish):
        graph, counts = real(capture)
        graph.external_refs[:] = type(counts)("i", bytes(4 * len(counts)))
        return graph, counts

    shell.cells("x = jnp.ones(37)", "watch('a', jnp.ones(38))")
    monkeypatch.setattr(backend.in_use, "finish", finish)
    report = shell.json()
    holders = [(buffer["shape"], buffer["holder"]) for buffer in report["buffers"]]
    # With no proof, what earlier tests left in the libraries' caches is listed as unknown too.
    assert holders.count(([38], "unknown")) == 1
    assert [each for each in holders if each[1] != "unknown"] == [([37], "user")]
    assert "do not add up" in report["warnings"][0]
    shell.run("%live_arrays free")
    assert shell.alive() == {"a"}


@pytest.mark.parametrize(
    ("kind", "expected"), [(CompiledCapture, "compiled"), (PythonCapture, "python")]
)
def test_it_tells_which_capture_is_in_use(shell, monkeypatch, kind, expected):
    monkeypatch.setattr(backend, "in_use", kind)
    assert shell.run("%live_arrays --version").endswith(f", {expected} capture\n")
    shell.run("%config ArrayMem.time_limit = 1e-9")
    assert ("Python capture is in use" in shell.run("%live_arrays")) == (expected == "python")


@pytest.mark.parametrize("capture", ["compiled", "python"])
def test_a_thread_may_resize_its_array_meanwhile(capture):
    state = {"buf": np.ones(1)}
    try:
        state["buf"].resize(2)
    except ValueError:
        pytest.skip("this NumPy resizes no array that a container holds")
    run_script(
        """
        import sys, threading, numpy as np
        from IPython.core.interactiveshell import InteractiveShell
        shell = InteractiveShell.instance()
        shell.run_cell('%load_ext jupyter_arraymem')
        shell.user_ns['state'] = state = {'buf': np.ones(10)}
        errors, stop = [], threading.Event()
        def work():
            while not stop.is_set():
                for size in (11, 12):
                    try: state['buf'].resize(size)
                    except ValueError: errors.append(size)
        sys.setswitchinterval(1e-4)
        thread = threading.Thread(target=work); thread.start()
        try:
            for n in range(60): shell.run_cell(f'x = [{n}]', store_history=True)
            for n in range(3): shell.run_cell('%live_arrays history', store_history=True)
            assert not errors, len(errors)
            held = state['buf']
            while not errors: pass  # The control: holding it does make `resize` fail.
        finally:
            stop.set()
        """,
        {backend.SETTING: capture},
    )


def test_a_library_that_is_still_being_imported_is_left_alone(tmp_path):
    (tmp_path / "slow.py").write_text("import __main__\n__main__.began.set(); __main__.go.wait()")
    run_script(
        """
        import threading, jupyter_arraymem as am
        began, go, asked = threading.Event(), threading.Event(), []
        class Slow(am.Adapter):
            name = module = 'slow'
            def handles(self, cls): asked.append(1)
        am.register_adapter(Slow())
        thread = threading.Thread(target=__import__, args=['slow'], daemon=True); thread.start()
        began.wait()
        assert 'still being imported' in am.snapshot().warnings[0] and not asked
        go.set(); thread.join()
        assert not am.snapshot().warnings and asked
        """,
        {"PYTHONPATH": str(tmp_path)},
    )


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
def test_a_child_forked_during_an_analysis_has_its_collector_and_no_lock():
    run_script("""
        import gc, os, signal, threading, jupyter_arraymem as am
        inside, go, parent = threading.Event(), threading.Event(), os.getpid()
        class Waiting(am.Adapter):
            name, module = 'waiting', 'os'
            def handles(self, cls): return False
            def usage(self):
                if os.getpid() == parent: inside.set(); go.wait()
                return {}
        am.register_adapter(Waiting())
        threading.Thread(target=am.snapshot).start(); inside.wait()
        was_off = not gc.isenabled()
        if (child := os.fork()) == 0:
            signal.alarm(100)
            os._exit(0 if gc.isenabled() and am.snapshot().complete else 1)
        status = os.waitpid(child, 0)[1]
        go.set()
        assert was_off and status == 0, status
    """)


def test_a_live_anywidget_that_watches_its_file(kernel):
    (kernel.directory / "v.js").write_text("export default {render(){}}")
    kernel.run("""
        import anywidget, pathlib
        class Viewer(anywidget.AnyWidget): _esm = pathlib.Path('v.js')
        w = Viewer(); w.data = np.ones((400, 400))
    """)
    kernel.run("del w")
    assert kernel.buffer(400, 400)["paths"][0].endswith(".data")

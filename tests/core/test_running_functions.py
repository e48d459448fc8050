"""The variables of the user's running functions are roots."""

import weakref

import jax.numpy as jnp
import pytest

import jupyter_arraymem as am

pytestmark = pytest.mark.every_python

ROOTS = "{r.name: [r.holder, r.nbytes, r.frees] for r in seen.roots}"
WORKER = """
import threading
ready, stop = threading.Event(), threading.Event()
def work(shared):
    own = watch('own', jnp.ones(256))
    ready.set(); stop.wait()
    global result; result = len(own) + len(shared)
x = watch('x', np.ones(512))
thread = threading.Thread(target=lambda: work(x)); thread.start(); ready.wait();
"""


@pytest.fixture
def worker(shell):
    shell.run(WORKER)
    yield shell
    shell.run("stop.set(); thread.join()")


@pytest.mark.parametrize("module", ["jnp", "np"])
def test_each_frame_has_roots_and_keeps_no_copy(shell, module):
    shell.run(f"""
        def inner():
            batch = {module}.ones(2, 'f4')
            return am.snapshot()
        def train():
            log = [watch('first', {module}.ones(11, 'f4')), {module}.ones(5, 'f4')]
            unbound = count = 3
            del unbound
            seen = inner()
            del log
            assert watched['first']() is None
            return seen
        seen = train()
    """)
    assert shell.value(ROOTS) == {
        "<train: log>": ["user", 64, 64],
        "<inner: batch>": ["user", 8, 8],
    }
    assert shell.value("seen.buffers[0].paths") == ["<train: log>[0]"]


def test_recursion_closures_generators_and_methods(shell):
    shell.run("""
        def down(n):
            part = np.ones(1)
            return down(n - 1) if n else am.snapshot()
        def batches():
            rows = np.ones(2)
            yield down(2)
        class Trainer:
            def fit(self):
                self.history, state = [np.ones(4)], np.ones(8)
                step = lambda: state
                return next(batches())
        seen = Trainer().fit()
    """)
    roots = shell.value(ROOTS)
    assert roots["<down: part>"] == ["user", 24, 24]
    held = [roots[name][:2] for name in ("<batches: rows>", "<fit: self>", "<fit: state>")]
    assert roots["<fit: state>"] == ["user", 64, 0], "The closure has it too."
    assert shell.value("any('<native>' in b.roots for b in seen.buffers[:1])") is False
    assert held == [["user", 16], ["user", 32], ["user", 64]]
    assert shell.value("seen.buffers[1].paths") == ["<fit: self>.history[0]"]


def test_a_users_module_counts_and_a_library_does_not(shell, tmp_path):
    source = "import jax.numpy as jnp\ndef fit(ask):\n    w = jnp.ones(3)\n    return ask()"
    (tmp_path / "site-packages").mkdir()
    for folder, holder in ((tmp_path, "user"), (tmp_path / "site-packages", "native")):
        (folder / "fitting.py").write_text(source)
        shell.run(f"import runpy; fit = runpy.run_path({str(folder / 'fitting.py')!r})['fit']")
        assert shell.value("[b.holder for b in fit(am.snapshot).buffers]") == [holder]


def test_another_threads_variables_are_named_and_never_freed(worker):
    assert worker.buffer(256)["paths"] == ["<work: own>"]
    assert worker.buffer(512)["roots"] == ["x", "<work: shared>"]
    assert worker.root("x")["frees"] == 0
    assert "running function's variable" in worker.refuses("free <work: own>")
    for target in ("<work: own>", "x", worker.buffer(256)["id"]):
        answer = worker.json(f"why {target}")
        assert (answer["command"], answer["remedies"]) == (None, []), target
        assert answer["notes"]
    assert worker.json("free x")["nbytes"] == 0
    worker.run("%live_arrays keep <work: own> as saved")
    worker.run("stop.set(); thread.join()")
    assert worker.value("result") == 768
    assert worker.alive() == {"own"}


def test_no_command_names_a_running_variable(worker):
    worker.run("def hold(a): stop.wait()\nbig = np.ones(2**18)")
    worker.run("other = threading.Thread(target=lambda: hold(big)); other.start()")
    worker.run("while '<hold: a>' not in [r.name for r in am.snapshot().roots]: pass")
    assert "big, <hold: a> share 2.0 MiB, and free it only together.\n" in worker.run(
        "%live_arrays"
    )
    worker.run("stop.set(); other.join()")


def test_keep_does_not_choose_between_two_calls(shell):
    shell.run("def f(n):\n    w = np.ones(3)\n    return f(n - 1) if n else am.keep('<f: w>', 'k')")
    shell.run("f(1)", raises=True)
    assert "not the path of one object" in shell.value("str(sys.last_value)")


def test_a_function_asks_by_its_own_names(shell):
    shell.run("def f():\n    log = [np.ones(3)]\n    return am.why('log[0]'), am.tree('log')")
    assert shell.value("f()[0].buffers[0].paths") == ["<f: log>[0]"]


def test_a_tracer_finds_the_variables_as_they_were(shell):
    shell.run("""
        def tracer(frame, event, arg):
            if frame.f_code.co_name == 'traced':
                seen.append(am.snapshot())
                return tracer
        def traced():
            w = np.ones(3)
            return w.sum()
        seen = []; sys.settrace(tracer)
        try: total = traced()
        finally: sys.settrace(None)
    """)
    assert shell.value("[total, seen[-2].buffers[0].paths[0]]") == [3, "<traced: w>"]


def test_outside_ipython_only_the_direct_caller_has_plain_names():
    def ask():
        near = jnp.ones(2)
        return am.snapshot(), len(near)

    far = jnp.ones(3)
    ref = weakref.ref(far)
    snapshot, _ = ask()
    del far
    assert ref() is None
    outer = "<test_outside_ipython_only_the_direct_caller_has_plain_names: far>"
    assert [buffer.paths for buffer in snapshot.buffers] == [(outer,), ("near",)]

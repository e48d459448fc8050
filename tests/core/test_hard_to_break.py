import gc
import sys

import pexpect
import pytest
from harness import run_script

import jupyter_arraymem as am

pytestmark = [pytest.mark.oldest, pytest.mark.newest]


def test_nesting_200_000_deep(shell):
    shell.run("""
        %config ArrayMem.time_limit = 120
        deep = [jnp.ones(3)]
        for _i in range(200_000): deep = [deep]
    """)
    [path] = shell.buffer(3)["paths"]
    assert path.startswith("deep[0][0]")
    assert "more steps>" in path
    assert len(path) < 400


def test_500_names_for_one_tree_and_huge_keys(shell):
    shell.run("""
        tree = {'k' * 10**7: jnp.ones(3), 10**5000: jnp.ones(4), (('k' * 190,) * 9,) * 9: jnp.ones(5)}
        globals().update({f'name{i}': [tree] for i in range(500)})
    """)  # noqa: E501
    report = shell.json()
    assert {(root["nbytes"], root["frees"]) for root in report["roots"]} == {(48, 0)}
    assert len(report["roots"]) == 501
    assert max(len(path) for buffer in report["buffers"] for path in buffer["paths"]) < 100
    assert "491 more" in shell.run("%live_arrays")


def test_shadowed_builtins_a_rebound_out_and_odd_keys(shell):
    shell.cells(
        "watch('shown', jnp.ones(3))",
        "id = type = list = dict = len = sum = None; Out = [watch('mine', jnp.ones(4))]",
        "globals()[7] = watch('odd', jnp.ones(5))",
    )
    paths = [buffer["paths"] for buffer in shell.json()["buffers"]]
    assert paths == [["globals()[7]"], ["Out[0]"], ["_oh[2]"]]
    shell.cells("%live_arrays free", "%live_arrays free globals()[7]")
    assert shell.alive() == {"mine"}


def test_autoreload_and_top_level_await(kernel):
    module = kernel.directory / "model.py"
    module.write_text("class Net:\n    pass\n")
    kernel.cells("%load_ext autoreload\n%autoreload 2\nimport asyncio, model")
    kernel.run("net = model.Net(); net.w = jnp.ones(3)")
    module.write_text("class Net:\n    changed = True\n")
    kernel.run("await asyncio.sleep(0); watch('a', jnp.ones(4))")
    assert "net.w" in kernel.run("await asyncio.sleep(0)\n%live_arrays --text")
    kernel.run("await asyncio.sleep(0)\n%live_arrays free")
    assert not kernel.alive()


@pytest.mark.unfrozen
def test_a_frozen_cycle_is_not_promised(shell):
    try:
        shell.cells(
            "loop = [watch('cyclic', jnp.ones(3))]; loop.append(loop); plain = [watch('plain', jnp.ones(4))]",  # noqa: E501
            "loop",
            "plain",
            "del loop, plain; gc.freeze()",
        )
        assert (shell.buffer(3)["holder"], shell.buffer(4)["holder"]) == ("native", "output")
        shell.run("%live_arrays free")
        assert shell.alive() == {"cyclic"}
    finally:
        gc.unfreeze()


def test_a_busy_thread_is_not_harmed():
    run_script("""
        import threading, jax, jax.numpy as jnp, numpy as np, jupyter_arraymem as am
        shared, errors, stop = {}, [], threading.Event()
        step = jax.jit(lambda a: a + 1, donate_argnums=0)
        def work():
            try:
                n, w = 0, jnp.ones(5)
                while not stop.is_set():
                    n += 1
                    shared[n % 50] = [w := step(w), np.ones(9000), tuple(str(i) for i in range(300))]
                    shared.pop((n + 25) % 50, None)
                    jnp.ones(6).delete()
            except BaseException as error:
                errors.append(error)
        steady = jnp.ones(7)
        thread = threading.Thread(target=work); thread.start()
        try:
            for _ in range(10):
                snapshot = am.snapshot()
                if snapshot.complete:
                    assert [b.holder for b in snapshot.buffers if b.shape == (7,)] == ['user']
                assert not snapshot.warnings and not snapshot.totals['output']
        finally:
            stop.set(); thread.join()
        assert not errors, errors
    """)  # noqa: E501


def interrupt_at(place):
    """A tracer that raises KeyboardInterrupt, as a signal would, at a call of caller>function."""

    def tracer(frame, event, argument):
        if f"{frame.f_back.f_code.co_name}>{frame.f_code.co_name}" == place:
            raise KeyboardInterrupt

    return tracer


@pytest.mark.parametrize(
    "place",
    [
        *("describe_some>describe", "add>at_once", "_round>check", "_describe>add_arrays"),
        *("finish>settle", "finish>add_hidden"),
        *("_judged>judge", "_spelling>run", "job>carry_out", "_empty_the_slots>at_once"),
        "reported>_survivors",
    ],
)
def test_an_interrupt_pins_nothing_and_leaves_the_history_whole(shell, place):
    shell.cells(
        "x = [watch('x', jnp.ones(3))]; watch('o', jnp.ones(5))",
        "%config ArrayMem.track = False\nsomelib.w = [jnp.ones(4), np.ones(20_000)]",
    )
    sys.settrace(interrupt_at(place))
    try:
        with pytest.raises(KeyboardInterrupt) as interrupt:
            am.free()
    finally:
        sys.settrace(None)
    assert gc.isenabled()
    shell.cells("del x", "41", "42")
    assert "x" not in shell.alive()
    assert shell.value("[_, __]") == [42, 41]
    shell.run("%live_arrays free")
    assert not shell.alive(), interrupt.traceback


def test_in_a_terminal(tmp_path):
    options = ["--simple-prompt", "--no-banner", f"--ipython-dir={tmp_path}"]
    terminal = pexpect.spawn(
        sys.executable, ["-m", "IPython", *options, "--ext=jupyter_arraymem"], encoding="utf-8"
    )
    for line, answer in [
        ("import weakref, jax.numpy as jnp; x = jnp.ones(256); ref = weakref.ref(x)", ""),
        ("x", "Out"),
        ("del x", ""),
        ("%live_arrays", "1.0 KiB is held by old outputs and errors alone"),
        ("%live_arrays free", "Freed 1.0 KiB"),
        ("print('dead:', ref() is None)", "dead: True"),
    ]:
        terminal.expect(r"In \[\d+\]", timeout=120)
        terminal.sendline(line)
        terminal.expect_exact(answer, timeout=120)
    terminal.close(force=True)


def test_a_failure_that_is_swallowed_is_logged_and_keeps_nothing_alive(shell, caplog, monkeypatch):
    def fail(self, figure):
        raise RuntimeError("half built")

    monkeypatch.setattr(am.Container, "public_steps", fail)
    shell.run("import types; box = types.SimpleNamespace(a=watch('a', np.ones(3)))")
    with caplog.at_level("DEBUG", logger="jupyter_arraymem"):
        assert shell.json("why box.a")["buffers"][0]["paths"] == ["box.a"]
    assert "RuntimeError: half built" in caplog.text
    shell.run("del box")
    assert not shell.alive()

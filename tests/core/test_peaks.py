"""Each cell's peak, in a real kernel."""

import re

import pytest
from harness import run_script
from harness.inside import HELPERS, STAND_IN, MiB, last_cell

import jupyter_arraymem as am
from jupyter_arraymem._model.block import Counters
from jupyter_arraymem._model.peaks import Peak
from jupyter_arraymem._tracking.readings import HighWaterMark
from jupyter_arraymem._tracking.timeline import CellLog

pytestmark = [pytest.mark.oldest, pytest.mark.newest]

SPIKE = "s = np.ones({} * 2**17); sampled(); del s"
# JAX has these counters only on an accelerator.
JAX_COUNTERS = """
from jupyter_arraymem._libraries import jax as adapter
stats = {'bytes_in_use': 10 * MiB, 'peak_bytes_in_use': 900 * MiB, 'bytes_limit': 4000 * MiB}
def memory_stats(_):
    __import__('jax').devices()[0].memory_stats()
    return dict(stats)
fields = {'memory_stats': memory_stats, 'platform': 'tpu', 'id': 0}
tpu = type('Device', (), fields)()
adapter._local_devices = lambda: [tpu]
"""


@pytest.fixture
def kernel(kernel):
    kernel.run(HELPERS)
    return kernel


def test_the_first_peak_is_exact_and_a_lower_one_is_sampled(kernel):
    base = kernel.value("resident()")
    # A process starts with its parent's peak.
    size = kernel.value("__import__('resource').getrusage(0).ru_maxrss") // 1024 + 200
    kernel.run(f"a = 1\n{SPIKE.format(size)}\nsampled()")
    first = last_cell(kernel)
    assert first["peaks"]["cpu:0"] - base == pytest.approx(size * MiB, rel=0.1)
    assert (first["peak_line"], first["sampled"]) == (2, [])
    assert first["resident"] - base < 100 * MiB
    kernel.run(f"\n\ndef f():\n    {SPIKE.format(200)}\nf()")
    second = last_cell(kernel)
    assert second["peaks"]["cpu:0"] - second["resident"] == pytest.approx(200 * MiB, rel=0.2)
    assert (second["peak_line"], second["sampled"]) == (4, ["cpu:0"])
    printed = kernel.run("%live_arrays history")
    assert "peak at least" in printed
    assert f"In[{first['cell']}] took" in printed
    assert kernel.value("__import__('resource').getrusage(0).ru_maxrss") // 1024 > size
    kernel.run("sampled()")
    assert last_cell(kernel)["peak_line"] is None


def test_the_line_is_the_editors_under_a_cell_magic(kernel):
    for magic in ("%%time", "%%capture", "%%live_arrays scope", "%%live_arrays watch"):
        kernel.run(f"{magic}\n\na = 1\n{SPIKE.format(100)}")
        assert last_cell(kernel)["peak_line"] == 4, magic
    for magics in ("%%time\n%%live_arrays watch", "%%live_arrays watch\n%%time"):
        kernel.run(f"{magics}\n{SPIKE.format(100)}")
        assert last_cell(kernel)["peak_line"] == 3, magics


def test_a_devices_peak_reaches_the_report_the_help_and_a_file(kernel):
    kernel.run(STAND_IN)
    kernel.run("a = 1\nfpga.in_use = 700 * MiB; sampled('fpga:0')\nfpga.in_use = 200 * MiB")
    cell = last_cell(kernel)
    assert (cell["peaks"]["fpga:0"], cell["peak_line"]) == (700 * MiB, 2)
    assert "peak at least 700 MiB on fpga:0 at line 2" in kernel.run("%live_arrays history")
    said = f"peak at least 700 MiB in cell {cell['cell']} at line 2; headroom at most 300 MiB"
    assert said in kernel.run("%live_arrays --text")
    kernel.run("%live_arrays")
    assert said in kernel.sent("display_data")[0]["data"]["text/html"]
    kernel.run("%live_arrays save s.json")
    assert am.Snapshot.load(kernel.directory / "s.json").devices[0].peak.nbytes == 700 * MiB
    running = "fpga.in_use = 800 * MiB; sampled('fpga:0'); fpga.in_use = 1\n%live_arrays --text"
    assert "peak at least 800 MiB" in kernel.run(running)
    failing = "fpga.in_use = 600 * MiB; sampled('fpga:0')\nraise OSError('OUT_OF_DEVICE_MEMORY')"
    said = kernel.run(failing, raises=True)
    assert "Peak: fpga:0 reached at least 600 MiB of 1000 MiB at line 1.\n" in said
    kernel.run("%config ArrayMem.explain_oom = False")
    said = kernel.run(f"%%live_arrays watch --text\n{failing.replace('600', '990')}", raises=True)
    assert ("Peak: fpga:0" in said, "Near the limit" in said, "headroom" in said) == (1, 1, 0)


def test_an_allocators_own_peak_counts_only_in_the_cell_that_moved_it(kernel):
    kernel.cells(JAX_COUNTERS, "pass")
    assert last_cell(kernel)["peaks"]["tpu:0"] == 10 * MiB
    kernel.run("stats['peak_bytes_in_use'] = 2000 * MiB")
    cell = last_cell(kernel)
    assert (cell["peaks"]["tpu:0"], "tpu:0" in cell["sampled"]) == (2000 * MiB, False)
    kernel.run("stats['peak_bytes_in_use'] = 50 * MiB  # As after the user's own reset.")
    cell = last_cell(kernel)
    assert (cell["peaks"]["tpu:0"], "tpu:0" in cell["sampled"]) == (50 * MiB, True)


def test_jax_is_read_in_the_middle_of_a_cell_and_only_on_its_thread(kernel):
    kernel.run("import threading, weakref; jnp.ones(1); where = []; gc.disable()")
    lend = """
raw = np.ones(2**20 + 16, 'f4'); aligned = raw[(-raw.ctypes.data % 64) // 4:][:2**20]
weakref.finalize(raw, lambda: where.append(threading.current_thread().name))
x = jax.device_put(aligned).block_until_ready(); del raw, aligned, x; time.sleep(0.5)
"""
    kernel.cells(lend, JAX_COUNTERS + lend, lend, "%%live_arrays watch" + lend + "[*steps(3)];")
    assert kernel.value("where") == ["MainThread"] * 4
    kernel.run("""a = 1
stats['bytes_in_use'] = 500 * MiB; sampled('tpu:0')
stats['bytes_in_use'] = 10 * MiB""")
    cell = last_cell(kernel)
    assert (cell["peaks"]["tpu:0"], cell["peak_line"]) == (500 * MiB, 2)
    assert "tpu:0" in cell["sampled"]


def test_the_sampler_leaves_a_collection_that_is_due_to_the_cell(kernel):
    kernel.run("""
        import threading
        where, kept = set(), []
        gc.callbacks.append(lambda *_: where.add(threading.current_thread().name))
        class Counted: __slots__ = 'field'
        for _ in range(5):
            gc.collect(0); sampled()
            while gc.get_count()[0] < gc.get_threshold()[0] - 10: kept.append(Counted())
            sampled()
    """)
    assert "arraymem sampler" not in kernel.value("list(where)")


def test_an_errand_is_unseen_and_its_error_reaches_no_user():
    run_script("""
        import sys, threading, time
        from jupyter_arraymem._hosts.pending_calls import Errand
        frames, errors, sent = [], [], []
        sys.unraisablehook = errors.append
        def send(): sent.extend([Errand([threading.get_ident]), Errand([{}.popitem])])
        def later(): go.acquire(); send(); done.release()
        go, done = threading.Lock(), threading.Lock(); go.acquire(); done.acquire()
        threading.Thread(target=later).start()
        sys.settrace(lambda frame, *_: frames.append(frame))
        go.release(); done.acquire()
        while not errors: time.sleep(0.001)
        sys.settrace(None)
        assert [errand.answers for errand in sent] == [[threading.get_ident()], None]
        assert not frames and errors[0].exc_type is KeyError
    """)


def test_a_plug_in_is_first_called_on_the_cells_thread(kernel):
    kernel.run(f"""{STAND_IN.replace("am.register_adapter(Fpga())", "")}
import threading
class Noting(Fpga):
    def usage(self): callers.append(threading.current_thread().name); return super().usage()
callers = []; am.register_adapter(Noting()); sampled('fpga:0')""")
    assert kernel.value("callers[:2]") == ["MainThread", "arraymem sampler"]


def test_a_reading_that_could_not_be_renewed_is_sent_with_its_age(kernel):
    kernel.run(STAND_IN)
    kernel.run("""
        from jupyter_arraymem._jupyter.broadcaster import _Heartbeat
        del fpga.in_use; sampled(); run = monitor().run
        run._read_at['fpga:0'] -= 600
        moment = get_ipython().meta['arraymem_notebook'].clock.now()
        gauges = _Heartbeat(moment, 0).follow(run).gauges
    """)
    old, current = kernel.value("[gauge.size for gauge in gauges]")
    assert re.fullmatch(r"100 MiB, 6\d\d s ago", old)
    assert current.endswith("iB")


def test_the_highest_peak_stays_with_the_cell_that_made_it(kernel):
    kernel.run(f"{STAND_IN}\nfpga.in_use = 0")
    kernel.run("a = 1\nfpga.in_use = 500 * MiB; sampled('fpga:0')")
    cell = last_cell(kernel)["cell"]
    kernel.run("fpga.in_use += 2 * MiB", silent=True)
    kernel.run("y = 1")
    assert f"502 MiB in cell {cell} at line 2" in kernel.run("%live_arrays --text")


@pytest.mark.parametrize(
    ("later", "highest"),
    [
        ([(1001, 1001)], (1001, 1, 7)),
        ([(1000, 1003), (1003, 1006)], (1006, 1, 7)),
        ([(1000, 1100)], (1100, 2, 7)),
        ([(100, 1001)], (1001, 2, 7)),
        ([(100, 900)], (1000, 1, 7)),
        ([(3000, 3000)], (3000, None, None)),  # A thread took it between cells.
    ],
)
def test_which_cell_has_the_highest_peak(later, highest):
    record = CellLog()
    for cell, (before, most) in enumerate([(100, 1000), *later], 1):
        peak = Peak("d", most * MiB, False, before * MiB, most * MiB, None, cell, 7)
        record.add(cell, (peak,), is_a_question=False)
    peak = record.highest(())["d"]
    assert (peak.nbytes // MiB, peak.cell, peak.line) == highest


def test_one_line_near_a_limit(kernel):
    kernel.run(STAND_IN)
    assert kernel.run("fpga.in_use = 890 * MiB") == ""
    assert kernel.run("fpga.in_use = 950 * MiB") == (
        "Near the limit: fpga:0 reached at least 950 MiB of 1000 MiB at line 1; "
        "headroom at most 50.0 MiB.\n"
    )
    assert kernel.run("pass") == ""
    kernel.run("import os; os.environ['MEM_LIMIT'] = str(resident() + 420 * MiB)")
    assert kernel.run(SPIKE.format(100)) == ""
    [line] = kernel.run(SPIKE.format(400)).splitlines()
    assert line.startswith("Near the limit: the process reached")
    assert "under MEM_LIMIT" in line
    assert line.endswith("memory_guard = '95%'")
    assert kernel.cells("%config ArrayMem.memory_guard = '100GB'", SPIKE.format(410)) == ""


def test_a_question_of_ours_is_not_said_to_be_near_a_limit(kernel):
    kernel.run(STAND_IN + "Fpga.release_cache = lambda _: setattr(fpga, 'in_use', 950 * MiB)")
    assert "Near the limit" not in kernel.run("%live_arrays free")
    assert "Near the limit" in kernel.run("fpga.in_use = 960 * MiB")


def test_a_failing_sampler_never_touches_the_cell(kernel):
    kernel.cells(STAND_IN, "del fpga.in_use", "sampled()")
    assert list(last_cell(kernel)["peaks"]) == ["cpu:0"]
    kernel.run("from jupyter_arraymem._process import gauges; gauges.resident_bytes = None")
    for _ in range(2):
        kernel.run("time.sleep(0.1); 42")
        assert kernel.sent("execute_result")[0]["data"]["text/plain"] == "42"
        assert not kernel.sent("stream")
    cell = last_cell(kernel)
    assert (cell["peaks"], cell["resident"], cell["peak_line"]) == ({}, None, None)


def test_there_is_one_sampler_which_stops_with_its_cell(kernel):
    kernel.run("""
        import threading
        def samplers(): return [t for t in threading.enumerate() if 'arraymem' in t.name]
        [sampler], run = samplers(), monitor().run
    """)
    kernel.run("sampled(); latest = run.marks['cpu:0'].latest; sampled()")
    assert kernel.value("[samplers() == [sampler], run.marks['cpu:0'].latest is latest]") == [1, 1]
    kernel.run("%config ArrayMem.track = False")
    assert kernel.value("monitor().run") is None
    kernel.cells("%unload_ext jupyter_arraymem", "sampler.join(60)")
    assert kernel.value("len(samplers())") == 0


@pytest.mark.parametrize(
    ("readings", "line"),
    [
        ([(100, 0, 1), (200, 0, 1), (230, 0, 2), (230, 0, 2)], 1),  # It ended between readings.
        ([(100, 0, 1), (130, 0, 2), (160, 0, 2)], 2),
        ([(10, 0, 1), (20, 0, 1), (900, 0, 2)], 2),
        ([(0, 0, 1), (0, 500, 1)], 1),
        ([(100, 0, 1), (100, 0, 1), (105, 0, None)], 1),  # The cell's end, which has no line.
        ([(0, 0, 1), (0, 500, 3)], None),  # It came and went at a line that was not seen.
    ],
)
def test_which_line_a_rise_is_put_down_to(readings, line):
    climb = HighWaterMark("d", Counters(0, None, {"a": 0}))
    for in_use, peak, at in readings:
        climb.note(Counters(in_use * MiB, None, {"a": peak * MiB}), at)
    assert climb.peak(None, 1).line == line

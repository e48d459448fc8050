"""Each cell's peak, in a real kernel."""

import pytest
from harness.inside import HELPERS, STAND_IN, MiB, last_cell

import jupyter_arraymem as am
from jupyter_arraymem._model.block import Counters
from jupyter_arraymem._watch.climb import Climb

SPIKE = "s = np.ones({} * 2**17); sampled(); del s"
# JAX has these counters only on an accelerator.
JAX_COUNTERS = """
from jupyter_arraymem._libraries import jax as adapter
stats = {'bytes_in_use': 10 * MiB, 'peak_bytes_in_use': 900 * MiB, 'bytes_limit': 4000 * MiB}
fields = {'memory_stats': lambda _: dict(stats), 'platform': 'tpu', 'id': 0}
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
    assert (
        "Peak: fpga:0 reached at least 600 MiB of 1000 MiB at line 1; headroom at most 400 MiB."
        in kernel.run(failing, raises=True)
    )


def test_an_allocators_own_peak_counts_only_in_the_cell_that_moved_it(kernel):
    kernel.cells(JAX_COUNTERS, "pass")
    assert last_cell(kernel)["peaks"]["tpu:0"] == 10 * MiB
    kernel.run("stats['peak_bytes_in_use'] = 2000 * MiB")
    cell = last_cell(kernel)
    assert (cell["peaks"]["tpu:0"], "tpu:0" in cell["sampled"]) == (2000 * MiB, False)
    kernel.run("stats['peak_bytes_in_use'] = 50 * MiB  # As after the user's own reset.")
    cell = last_cell(kernel)
    assert (cell["peaks"]["tpu:0"], "tpu:0" in cell["sampled"]) == (50 * MiB, True)


def test_one_line_near_a_limit(kernel):
    kernel.run(STAND_IN)
    assert kernel.run("fpga.in_use = 890 * MiB") == ""
    assert kernel.run("fpga.in_use = 950 * MiB") == (
        "Near the limit: fpga:0 reached at least 950 MiB of 1000 MiB at line 1; "
        "headroom at most 50.0 MiB.\n"
    )
    assert kernel.run("pass") == ""
    kernel.run("from jupyter_arraymem._process import gauges; limit = resident() + 420 * MiB")
    kernel.run("gauges.limit = lambda: limit")
    assert kernel.run(SPIKE.format(100)) == ""
    [line] = kernel.run(SPIKE.format(400)).splitlines()
    assert line.startswith("Near the limit: the process reached")
    assert "memory_guard" in line
    assert kernel.cells("%config ArrayMem.memory_guard = '100GB'", SPIKE.format(410)) == ""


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
    kernel.run("sampled(); latest = run.climbs['cpu:0'].latest; sampled()")
    assert kernel.value("[samplers() == [sampler], run.climbs['cpu:0'].latest is latest]") == [1, 1]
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
    climb = Climb("d", Counters(0, None, {"a": 0}))
    for in_use, peak, at in readings:
        climb.note(Counters(in_use * MiB, None, {"a": peak * MiB}), at)
    assert climb.peak(None, 1).line == line

"""Left on beside real CUDA allocators, we harm nothing and our figures are true."""

import re
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness.inside import HELPERS, MiB, last_cell
from harness.pretend_gpu import CONTEXT, TOTAL, VERSIONS, environment
from harness.pretend_gpu.machine import compile_library
from harness.process import Process

pytestmark = [pytest.mark.pretend_gpu, pytest.mark.not_in_main]

GiB = 2**30
# A deadlock keeps the GIL, which this watchdog does without.
START = """
import ctypes, faulthandler, os, sys, threading, torch
faulthandler.dump_traceback_later(240, exit=True, file=sys.__stderr__)
def new(nbytes, gpu=0): return torch.empty(nbytes, dtype=torch.uint8, device=f'cuda:{gpu}')
def pluggable():
    return torch.cuda.memory.CUDAPluggableAllocator(os.environ['PRETEND_ALLOCATOR'], 'take', 'give')
"""
# A pool whose allocator takes the GIL while it holds torch's mutex.
POOL = """
allocator = pluggable(); pool = torch.cuda.MemPool(allocator._allocator)
weights, enough = [], threading.Event()
def load():
    with torch.cuda.use_mem_pool(pool):
        while not enough.is_set(): weights.append(new(2**24))
def in_the_background():
    enough.clear(); (thread := threading.Thread(target=load)).start()
    return thread
"""


@contextmanager
def gpu(version, *others, **env):
    with Process(environment(version, *others) | env) as shell:
        shell.cells(HELPERS, START)
        yield shell


def device(shell, name):
    [found] = [each for each in shell.json()["devices"] if each["name"] == name]
    return found


def help_for(shell, code):
    printed = shell.run(code, raises=True)
    return printed[printed.rindex("\nOut of memory") :]


@pytest.fixture(scope="module", params=VERSIONS)
def shell(request):
    """Its tests use the second GPU, in turn."""
    with gpu(request.param) as shell:
        yield shell


def test_the_first_cell_has_its_peak_and_line_from_torchs_own_counters(shell):
    shell.run(
        "kept = new(2**20, 1)\nsampled('cuda:1')\ns = new(2**30, 1); sampled('cuda:1')\ndel s"
    )
    cell = last_cell(shell)
    assert (cell["peaks"]["cuda:1"], "cuda:1" in cell["sampled"]) == (GiB + MiB, False)
    assert device(shell, "cuda:1")["peak"]["line"] == 3
    shell.run("a = 1\ns = new(2**29, 1); sampled('cuda:1')\ndel s")
    cell = last_cell(shell)
    assert (cell["peaks"]["cuda:1"], "cuda:1" in cell["sampled"]) == (GiB // 2 + MiB, True)
    assert cell["peak_line"] == 2
    found = device(shell, "cuda:1")
    own = shell.value("[torch.cuda.memory_allocated(1), torch.cuda.memory_reserved(1)]")
    assert [found["bytes_in_use"], found["bytes_reserved"]] == own


def test_the_current_device_stays_and_no_context_starts(shell):
    shell.run("""
        def work(): kept.append(new(2**25, 1)); torch.cuda.set_per_process_memory_fraction(0.5, 1)
        kept = []; (thread := threading.Thread(target=work)).start(); thread.join()
        def current():
            ctypes.CDLL('libc10_cuda.so').cudaGetDevice(ctypes.byref(number := ctypes.c_int()))
            return [number.value, torch.cuda.current_device()]
        torch.cuda._maybe_exchange_device(0); before = current()
    """)
    assert device(shell, "cuda:1")["bytes_limit"] == TOTAL // 2
    assert shell.value("[before[1], current() == before]") == [0, True]
    assert not shell.value("torch._C._cuda_hasPrimaryContext(0)")


def test_headroom_is_what_can_be_had_now(shell):
    shell.run("""
        work = lambda: torch.cuda.set_per_process_memory_fraction(1.0, 1)
        (thread := threading.Thread(target=work)).start(); thread.join()
        kept = None; torch.cuda.empty_cache(); kept = new(2**25, 1)
    """)
    shell.run("new(2**32 - 2**25, 1);")
    assert "at line 1; headroom 75.8 GiB\n" in shell.run("%live_arrays")
    shell.run(f"os.environ['PRETEND_OTHERS'] = '{60 * GiB}'")
    assert "; headroom 15.8 GiB, with 60.0 GiB held by other processes\n" in shell.run(
        "%live_arrays"
    )
    most = TOTAL - 60 * GiB - CONTEXT - 2**25
    assert re.search(
        r"Near the limit: cuda:1 reached 19.8 GiB .* headroom 0 B, with 60.\d GiB held by other",
        shell.run(f"torch.cuda.empty_cache(); new({most}, 1);"),
    )
    said = help_for(shell, f"new({most + 2 * MiB}, 1)")
    assert re.search(r"60.\d GiB of cuda:1 is held by other processes", said)
    assert "headroom" not in said
    assert "other processes" not in help_for(shell, f"new({TOTAL + GiB}, 1)")


@pytest.mark.parametrize("layout", ["known", "unknown"])
def test_an_allocator_that_calls_python_hangs_nothing(shell, layout):
    if layout == "unknown":
        shell.run("""
            from jupyter_arraymem._libraries import catalog
            catalog._adapters['torch']._devices._in_place._addresses = []
        """)
    shell.cells("first = new(1)", POOL)
    shell.run("(timer := threading.Timer(1, enough.set)).start(); load(); timer.join()")
    assert last_cell(shell)["peaks"]["cuda:0"] == shell.value("torch.cuda.memory_allocated(0)")
    shell.cells("thread = in_the_background()", *["time.sleep(0.01)"] * 20)
    in_use = device(shell, "cuda:0")["bytes_in_use"]
    shell.run("enough.set(); thread.join(); weights.clear(); del pool")
    assert (in_use is None) == (layout == "unknown")


def test_a_pluggable_allocator_has_no_figures_and_is_no_failure():
    with gpu(VERSIONS[-1]) as shell:
        shell.cells("torch.cuda.memory.change_current_allocator(pluggable())", "a = new(2**26)")
        report = shell.json()
        assert (report["warnings"], report["totals"]["user"]) == ([], 2**26)
        assert report["devices"][0]["bytes_in_use"] is None


def test_the_asynchronous_allocator(tmp_path):
    variables = {"PYTORCH_CUDA_ALLOC_CONF": "backend:cudaMallocAsync"}
    environment(VERSIONS[-1])
    compile_library(strict := tmp_path / "strict.so", Path(__file__).with_name("strict.c"))
    with gpu(VERSIONS[-1], LD_PRELOAD=str(strict), **variables) as shell:
        shell.run(f"""
            from jupyter_arraymem._libraries import nvidia
            strict = ctypes.CDLL({str(strict)!r}); nvidia._loaded_cuda = lambda: strict
            def counter(name): return ctypes.c_int.in_dll(strict, name)
            torch.cuda.init(); on_the_host = torch.ones(9)
        """)
        assert shell.buffer(9)
        assert shell.value("counter('pointer_queries').value") == 0

        shell.run("a, b = new(2**30), new(2**20, 1)")
        assert device(shell, "cuda:0")["bytes_limit"] == TOTAL
        shell.run("counter('is_capturing').value = 1; new(2**31); sampled(times=20)")
        assert last_cell(shell)["peaks"]["cuda:0"] == 3 * GiB
        assert shell.value("counter('broken_captures').value") == 0
        shell.run("torch.cuda.memory_allocated();")
        assert shell.value("counter('broken_captures').value") > 0

        assert "asking for 256 GiB" in help_for(shell, "new(2**38)")


def test_jax_beside_torch_and_cupy():
    pool = {"XLA_FLAGS": "", "XLA_PYTHON_CLIENT_MEM_FRACTION": "0.5"}
    with gpu(VERSIONS[-1], "jax", "cupy", **pool) as shell:
        shell.run("""
            import gc, weakref, jax, jax.numpy as jnp
            first = jnp.zeros(256).block_until_ready(); sampled('cuda:0')
            s = jnp.zeros(2**28).block_until_ready(); sampled('cuda:0')
            del s
        """)
        found = device(shell, "cuda:0")
        assert found["peak"]["nbytes"] == pytest.approx(GiB, rel=0.01)
        assert found["peak"]["line"] == 4
        assert found["peak"]["room"]["nbytes"] == found["bytes_limit"] - found["bytes_in_use"]

        shell.run("""
            gc.disable(); where = []
            raw = np.ones(2**20 + 16, 'f4'); aligned = raw[(-raw.ctypes.data % 64) // 4:][:2**20]
            weakref.finalize(raw, lambda: where.append(threading.current_thread().name))
            x = jax.device_put(aligned, jax.devices('cpu')[0]).block_until_ready()
            del raw, aligned, x; time.sleep(0.5); sampled('cuda:0')
        """)
        assert shell.value("where") == ["MainThread"]

        shell.run("import pretend_bindings, cupy; c = cupy.empty(2**32, 'u1'); t = new(2**33)")
        room = device(shell, "cuda:0")["peak"]["room"]
        assert (room["library"], room["others"]) == ("torch", 0)
        assert room["nbytes"] == shell.value("torch.cuda.mem_get_info(0)[0]") < 30 * GiB

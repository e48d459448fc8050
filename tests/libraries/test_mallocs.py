"""The `spare` figure and `free` are held to the system's figures, under each real allocator."""

import ctypes.util
import shutil
import sys

import pytest
from harness.pretend_gpu.machine import compile_library
from harness.process import Process

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it preloads libraries")

MiB = 2**20
RESIDENT = "__import__('psutil').Process().memory_info().rss"
PACKAGES = {
    "tcmalloc_minimal": "libtcmalloc-minimal4",
    "jemalloc": "libjemalloc2",
    "mimalloc": "libmimalloc-dev",
}
# Or each would hand memory back by itself, as time passes.
KEEPING = {"TCMALLOC_RELEASE_RATE": "0", "MALLOC_CONF": "dirty_decay_ms:-1"}
FRAGMENTS = """
    import threading, numpy as np
    def fragment(): kept.append([np.ones(2**15) for _ in range(500)][::50])
    kept = []; fragment()
    thread = threading.Thread(target=fragment); thread.start(); thread.join()
"""


def installed(name):
    return ctypes.util.find_library(name) or pytest.skip(f"it needs Debian's {PACKAGES[name]}")


def parts(shell):
    return shell.json()["process"]["parts"]


@pytest.fixture(params=["tcmalloc_minimal", "jemalloc"])
def preloaded(request):
    with Process({"LD_PRELOAD": installed(request.param), **KEEPING}) as shell:
        shell.run("import numpy as np")
        yield shell


def test_free_gives_the_system_what_it_frees(preloaded):
    preloaded.run("many = [np.ones(2**17) for _ in range(300)]")
    before = preloaded.value(RESIDENT)
    preloaded.run("%live_arrays free many")
    assert before - preloaded.value(RESIDENT) > 270 * MiB


def test_spare_is_what_free_hands_back(preloaded):
    preloaded.run(FRAGMENTS)
    spare, before = parts(preloaded)["spare"], preloaded.value(RESIDENT)
    assert spare > 100 * MiB
    preloaded.run("%live_arrays free")
    assert before - preloaded.value(RESIDENT) == pytest.approx(spare, rel=0.15)
    assert parts(preloaded)["spare"] < 10 * MiB


def test_pages_that_were_never_written_are_not_spare(preloaded):
    # With huge pages, a write to one block would bring in its neighbours.
    preloaded.run("import ctypes; ctypes.CDLL(None).prctl(41, 1, 0, 0, 0)")  # PR_SET_THP_DISABLE
    preloaded.cells("%live_arrays free", "many = [np.empty(2**17) for _ in range(500)]", "del many")
    assert parts(preloaded)["spare"] < 30 * MiB


def test_under_an_allocator_that_we_do_not_know_spare_is_left_out():
    with Process({"LD_PRELOAD": installed("mimalloc")}) as shell:
        # glibc's is still there, and a library may be bound to it.
        shell.cells("import ctypes; ctypes.CDLL('libc.so.6').malloc(100)", FRAGMENTS)
        assert list(parts(shell)) == ["buffers", "python", "mapped", "code", "other"]


def test_an_allocator_that_is_loaded_but_not_used_is_not_asked():
    load = f"import ctypes; ctypes.CDLL({installed('tcmalloc_minimal')!r}, ctypes.RTLD_GLOBAL)"
    with Process() as shell:
        shell.cells(load, FRAGMENTS.replace("2**15", "2**13").replace("500", "2000"))
        assert parts(shell)["spare"] > 100 * MiB


# Counts the large blocks that `realloc` shrinks to a size that glibc's thread cache takes.
WATCH_FOR_STUBS = """
#include <malloc.h>
void *__libc_realloc(void *, size_t);
int stubs;
void *realloc(void *block, size_t size) {
    if (block && size && size <= 1032 && malloc_usable_size(block) > 256 * 1024) stubs++;
    return __libc_realloc(block, size);
}
"""


@pytest.mark.skipif(not shutil.which("gcc"), reason="the counter needs gcc")
@pytest.mark.parametrize("capture", ["compiled", "python"])
def test_a_report_shrinks_no_large_block_to_a_stub(tmp_path, capture):
    """glibc would keep the stub for reuse where it lies, and the heap could not shrink below it."""
    (source := tmp_path / "stubs.c").write_text(WATCH_FOR_STUBS)
    compile_library(watcher := tmp_path / "stubs.so", source)
    with Process({"LD_PRELOAD": str(watcher), "JUPYTER_ARRAYMEM_CAPTURE": capture}) as shell:
        shell.run("""
            import ctypes, numpy as np
            many, rows = [np.ones(4) for _ in range(50_000)], [[[]] for _ in range(100_000)]
            hidden = np.array([0, [[[]] for _ in range(300_000)]], dtype=object)
            stubs = ctypes.c_int.in_dll(ctypes.CDLL(None), 'stubs'); stubs.value = 0
        """)
        shell.run("%config ArrayMem.time_limit = 600\n%live_arrays --text")
        assert shell.value("stubs.value") == 0
        shell.run("bytearray(2**20).clear()")
        assert shell.value("stubs.value") == 1

"""`memory_guard`, in a real kernel."""

import tempfile
from pathlib import Path

import pytest
from harness import Kernel
from harness.inside import HELPERS, MiB

from jupyter_arraymem._tracking.guard import Guard

pytestmark = pytest.mark.newest

LEAK = """
def own(): return resident() - __import__('psutil').Process().memory_info().shared
def leak(kept=None):
    b = [] if kept is None else kept
    b.append(watch('first', np.ones(3)))
    for _ in range(300): b.append(np.ones(4 * 2**17)); sampled(times=1)
"""
SET = "get_ipython().run_line_magic('config', f'ArrayMem.memory_guard = {level}')"


@pytest.fixture
def kernel():
    """It does without JAX, which takes longer to import than a test takes to run."""
    with Kernel() as kernel:
        kernel.cells("import jupyter_arraymem as am", HELPERS, LEAK)
        kernel.cells("kept = np.ones(5); level = own() + 200 * MiB", SET)
        yield kernel


def test_it_stops_the_cell_once_and_the_work_is_kept(kernel):
    printed = kernel.run("try: leak()\nfinally: ballast = np.ones(50 * 2**17)", raises=True)
    assert kernel.reply["ename"] == "MemoryError"
    assert "past memory_guard" in kernel.reply["evalue"]
    assert printed.startswith("Out of memory: memory_guard has stopped the cell.")
    assert printed.endswith("\nmemory_guard fired at line 1.\n")
    assert "%live_arrays free would give back" in printed
    assert "keep traceback.<leak: b> as" in printed
    assert 0 < kernel.value("own() - level") < 150 * MiB
    assert kernel.run("saved = np.ones(2**23); sampled(); del saved; print(kept.sum())") == "5.0\n"
    kernel.run("leak()", raises=True)
    assert "still growing above memory_guard" in kernel.reply["evalue"]
    kernel.run("%live_arrays free traceback ballast")
    assert not kernel.alive()
    kernel.run("leak()", raises=True)


def test_a_cell_that_catches_it_goes_on_and_is_told(kernel):
    kernel.run("%config ArrayMem.explain_oom = False\nimport gc; gc.disable()")
    printed = kernel.run("""
        for attempt in range(2):
            try: leak()
            except MemoryError: print('caught')
            sampled(); print(watched['first']())
    """)
    assert printed.startswith("caught\nNone\ncaught\nNone\nmemory_guard fired 2 times at line 3.")
    printed = kernel.run("""
        b = []
        try: leak(b)
        except MemoryError: saved = np.ones(100 * 2**17)
        sampled(times=6); print('on')
    """)
    assert printed.startswith("on\nmemory_guard fired at line 3. The cell caught its error, so")


def test_a_cell_that_swallows_it_and_grows_on_is_stopped(kernel):
    cell = """
        out, lost = [], 0
        for n in range(100):
            try: out.append(np.ones(2**20)); sampled(times=1)
            except Exception: lost += 1
    """
    printed = kernel.run(cell, raises=True)
    assert kernel.reply["ename"] == "MemoryGuardStop"
    assert printed.startswith("Out of memory: memory_guard has stopped the cell.")
    assert "memory_guard fired 2 times at line 4. The cell caught 1 of its errors" in printed
    assert kernel.value("[lost, len(out) < 60, kept.sum()]") == [1, True, 5]


def test_a_mapped_file_does_not_count_but_shared_memory_does(kernel):
    # The kernel's own folder may be on a tmpfs.
    with tempfile.NamedTemporaryFile(dir=Path(__file__).parent) as file:
        file.truncate(300 * MiB)
        kernel.run(f"mapped = np.memmap({file.name!r}, 'u1', 'r'); before = resident()")
        assert kernel.run("mapped[::4096].sum(); sampled();") == ""
        assert kernel.value("resident() - before") > 250 * MiB
    kernel.run("import mmap; shared = np.frombuffer(mmap.mmap(-1, 300 * MiB), 'u1')")
    kernel.run("shared[::4096] = 1; sampled()", raises=True)
    assert kernel.reply["ename"] == "MemoryError"


def test_it_stops_a_cell_that_awaits_and_one_in_a_scope(kernel):
    kernel.run("import asyncio\nawait asyncio.sleep(0)\nleak()", raises=True)
    assert kernel.reply["ename"] == "MemoryError"
    kernel.run("%live_arrays free")
    kernel.run("%%live_arrays scope\nleak()", raises=True)
    assert kernel.reply["ename"] == "MemoryError"


def test_it_never_fires_inside_free(kernel):
    kernel.run("""
        class Dear:
            def __init__(self): self.a = np.ones(9)
            def __del__(self): spike()
        def spike():
            s = np.ones(400 * 2**17); sampled(times=6); del s; print('finished')
        import weakref
        a, b = Dear(), np.ones(9); weakref.finalize(b, spike);
    """)
    assert kernel.run("%live_arrays free a").startswith("finished\nFreed")
    assert kernel.run("x = 1; am.free('b');") == "finished\n"
    assert kernel.stream("stderr") == ""


def test_it_never_fires_between_cells(kernel):
    kernel.run("""
        import asyncio
        async def later():
            while monitor().run is not None: await asyncio.sleep(0.001)
            big = np.ones(400 * 2**17)
            for _ in range(100): time.sleep(0.002)
            open('done', 'w').close()
            return big
        task = asyncio.ensure_future(later())
    """)
    while not (kernel.directory / "done").exists():
        kernel.client.kernel_info(reply=True)
    assert kernel.run("sampled(); print(len(task.result()))") == f"{400 * 2**17}\n"
    kernel.run("leak()", raises=True)


def test_it_works_in_the_cell_that_sets_it_and_with_no_tracking(kernel):
    kernel.cells("%config ArrayMem.memory_guard = None", "%config ArrayMem.track = False")
    kernel.run(f"{SET}\nleak()", raises=True)
    assert kernel.reply["ename"] == "MemoryError"


def test_above_its_level_it_stands_halfway_to_the_limit():
    guard = Guard()
    guard.set(800 * MiB, 1000 * MiB, 100 * MiB)
    assert [guard.is_passed(n * MiB) for n in (800, 801)] == [False, True]
    guard.fire(820 * MiB)
    assert [guard.is_passed(n * MiB) for n in (799, 821, 853)] == [False, False, True]
    assert [guard.lets_it_rise(n * MiB) for n in (909, 911)] == [True, False]
    guard.set(800 * MiB, 1000 * MiB, 900 * MiB)
    assert [guard.is_passed(n * MiB) for n in (949, 951, 700, 801)] == [False, True, False, True]


def test_only_a_cell_that_gives_back_half_gets_another_error_to_catch():
    guard = Guard()
    guard.set(800 * MiB, 8000 * MiB, 100 * MiB)
    guard.fire(820 * MiB)
    assert not guard.is_passed(700 * MiB)
    assert [guard.lets_it_rise(n * MiB) for n in (860, 900, 940)] == [True, True, False]
    assert guard.was_ignored
    assert [guard.is_passed(n * MiB) for n in (450, 801)] == [False, True]
    assert not guard.was_ignored


@pytest.mark.parametrize(
    ("typed", "nbytes"),
    [("'90%'", 900), ("' 12.5 % '", 125), ("0.9", 900), ("'2 gb'", 2 * 10**9), ("3e9", 3 * 10**9)],
)
def test_sizes_and_shares_as_typed(shell, typed, nbytes):
    shell.run(f"%config ArrayMem.memory_guard = {typed}")
    assert shell.ipython.meta["arraymem_settings"].size_of("memory_guard", 1000) == nbytes


@pytest.mark.parametrize(
    "bad", ["'150%'", "'0%'", "'-5%'", "'%'", "'lots'", "90", "0", "True", "[]"]
)
def test_a_bad_one_is_refused_when_it_is_set(shell, caplog, bad):
    shell.cells("%config ArrayMem.memory_guard = '99%'", f"%config ArrayMem.memory_guard = {bad}")
    assert shell.ipython.meta["arraymem_settings"].memory_guard == "99%"
    assert "memory_guard" in caplog.text + shell.stderr

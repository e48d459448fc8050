"""The kernel's descendants are counted, put down to their owners, and never ended by us."""

import os
import sys

import psutil
import pytest
from harness import Kernel
from harness.kernel import PRODUCT, has_ended, wait_until

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="they fork"),
    pytest.mark.every_python,
]

MiB = 2**20
PRELUDE = """
import concurrent.futures as cf, multiprocessing, numpy as np, os, subprocess, sys, time, warnings
import jupyter_arraymem as am
warnings.simplefilter('ignore')
mp = multiprocessing.get_context('fork')
def take(mib=64, seconds=0):
    global taken
    taken = np.ones(mib * 2**17); time.sleep(seconds)
def grow(_=None):
    kept = []
    for _ in range(100): kept.append(np.ones(2**20)); time.sleep(0.03)
    time.sleep(600)
HOG = [sys.executable, '-c', 'import time; a = b"x" * 2**26; print(flush=True); time.sleep(600)']
def hog(command=HOG):
    process = subprocess.Popen(command, stdout=subprocess.PIPE); process.stdout.readline()
    return process
"""


@pytest.fixture
def kernel():
    with Kernel(imports=[PRODUCT]) as kernel:
        kernel.run(PRELUDE)
        process = psutil.Process(kernel.pid)
        yield kernel
        for child in process.children(recursive=True):
            child.kill()


def large(kernel):
    return [each for each in kernel.json()["process"]["workers"] if each["nbytes"] > 50 * MiB]


@pytest.mark.parametrize(
    ("cell", "root", "ending"),
    [
        ("p = hog()", "p", "p.terminate()"),
        ("jobs = {'a': [hog()]}", "jobs", "jobs['a'][0].terminate()"),
        ("hog()", "Out[2]", "Out[2].terminate()"),
        ("pool = mp.Pool(1); pool.apply(take); [p] = pool._pool", "pool", "pool.terminate()"),
        (
            "ex = cf.ProcessPoolExecutor(1, mp); ex.submit(take).result()",
            "ex",
            "ex.shutdown(cancel_futures=True)",
        ),
        ("m = mp.Manager(); d = m.dict(a=b'x' * 2**26)", "m", "m.shutdown()"),
    ],
)
def test_the_owner_is_named_and_its_remedy_ends_the_worker(kernel, cell, root, ending):
    kernel.run(cell)
    [worker] = large(kernel)
    process = psutil.Process(worker["pid"])
    assert (worker["root"], worker["ending"]) == (root, ending)
    assert worker["nbytes"] == pytest.approx(process.memory_full_info().uss, rel=0.1)
    assert f"{root} has" in (report := kernel.run("%live_arrays --text"))
    assert f"\n    {ending}\n" in report
    remedy = kernel.json(f"why {root}")["remedies"][-1]
    kernel.run("%live_arrays free")
    assert (remedy["code"], has_ended(process)) == (ending, False)
    kernel.run(remedy["code"])
    wait_until(lambda: has_ended(process))
    assert not large(kernel)


def test_a_shell_is_ended_with_its_command(kernel):
    kernel.run("shell = hog(['sh', '-c', '\"$@\"; true', 'sh', *HOG]); p = 'mine'")
    [worker] = large(kernel)
    process = psutil.Process(worker["pid"])
    assert worker["root"] == "shell"
    kernel.run(worker["ending"])
    wait_until(lambda: has_ended(process))
    assert kernel.value("[shell.wait() != 0, p]") == [True, "mine"]


def test_a_stray_is_nobodys_and_a_helper_is_its_librarys(kernel):
    kernel.run("import multiprocessing.resource_tracker as tracker; tracker.ensure_running()")
    kernel.run("somelib = sys.modules['somelib'] = type(sys)('somelib'); somelib.box = [hog()]")
    kernel.run("leads_there = somelib.box")
    kernel.run("""
        read, write = os.pipe()
        if not os.fork(): take(); os.write(write, b'.'); time.sleep(600)
        os.read(read, 1);
    """)
    assert {each["root"] for each in large(kernel)} == {None}
    names = {each["name"]: each["root"] for each in kernel.json()["process"]["workers"]}
    assert names["resource tracker"] == "multiprocessing"
    assert "has no owner that we know" in kernel.run("%live_arrays --text")


def test_an_unknown_pools_process_is_not_offered_for_ending(kernel):
    kernel.run("class Mine: pass\nmine = Mine(); mine._process = hog()")
    [worker] = large(kernel)
    assert (worker["root"], worker.get("ending")) == ("mine", None)


def test_what_a_fork_shares_counts_only_once_it_has_copied_it(kernel):
    kernel.run("""
        shared, rows = np.ones(2**24), [str(n).rjust(300) for n in range(300_000)]
        def read(): return int(shared.sum()) + sum(map(len, rows))
        pool = mp.Pool(1)
    """)
    assert not large(kernel)
    assert "forked" not in kernel.run("%live_arrays --text")
    kernel.run("pool.apply(read);")
    [worker] = large(kernel)
    assert worker["nbytes"] == pytest.approx(110 * MiB, rel=0.2)
    process = kernel.json()["process"]
    assert process["peak"]["nbytes"] > process["resident"] + worker["nbytes"] - 32 * MiB
    assert "MiB in rows. Data in a NumPy array" in kernel.run("%live_arrays --text")
    kernel.run("pool.terminate()")
    assert kernel.json()["process"]["peak"]["nbytes"] >= process["peak"]["nbytes"]


def test_they_count_in_the_peak_and_the_headroom_but_not_in_the_process(kernel):
    kernel.run("""
        from jupyter_arraymem._process.workers import meter
        with mp.Pool(2) as pool:
            pool.starmap_async(take, [(150, 600)] * 2, 1)
            while meter.recent() < 300 * 2**20: time.sleep(0.05)
            time.sleep(0.5)
    """)
    cell, process = kernel.json("history")["cells"][1], kernel.json()["process"]
    assert cell["peaks"]["cpu:0"] - cell["resident"] == pytest.approx(310 * MiB, rel=0.15)
    assert cell["resident"] == pytest.approx(process["resident"], rel=0.2)
    assert "MiB in workers) in cell 2" in kernel.run("%live_arrays --text")
    kernel.run(f"os.environ['MEM_LIMIT'] = str({process['resident'] + 400 * MiB}); p = hog()")
    process = kernel.json()["process"]
    assert process["limit"] - process["resident"] - process["room"]["nbytes"] > 60 * MiB
    assert process["room"]["in_use"] + process["room"]["nbytes"] == pytest.approx(
        process["limit"], abs=4 * MiB
    )


@pytest.mark.parametrize(
    "waiting", ["pool.map(grow, [1])", "pool.apply_async(grow); time.sleep(600)"]
)
def test_the_guard_stops_a_cell_that_waits_for_them_and_ends_none(kernel, waiting):
    level = kernel.json()["process"]["resident"] + 250 * MiB
    kernel.cells("pool = mp.Pool(1)", f"%config ArrayMem.memory_guard = {level}")
    said = kernel.run(waiting, raises=True)
    assert "in workers) without its code" in kernel.reply["evalue"]
    assert "\n    pool.terminate()\n" in said
    kernel.run("time.sleep(4)")  # They grow on meanwhile.
    assert kernel.value("pool._pool[0].is_alive()")
    kernel.run("pool.terminate()\n%config ArrayMem.memory_guard = None")
    assert kernel.value("int(__import__('signal').getsignal(23))") == 0


def test_the_guard_stops_a_shell_command_and_tells_how_to_end_it(kernel):
    level = kernel.json()["process"]["resident"] + 100 * MiB
    kernel.run(f"%config ArrayMem.memory_guard = {level}")
    program = "import time; a = b'x' * 2**28; time.sleep(600)"
    said = kernel.run(f'!{sys.executable} -c "{program}"', raises=True)
    [worker] = large(kernel)
    process = psutil.Process(worker["pid"])
    assert worker["ending"] in said
    kernel.run(worker["ending"])
    wait_until(lambda: has_ended(process))


def test_starting_programs_is_not_taken_for_growth(kernel):
    kernel.run("a = np.ones(2**25)")
    level = kernel.json()["process"]["resident"] + 150 * MiB
    kernel.run(f"%config ArrayMem.memory_guard = {level}")
    kernel.run("""
        end = time.time() + 1.5
        while time.time() < end: subprocess.run(['true']); subprocess.run(['sleep', '0.05'])
    """)
    assert kernel.json("history")["cells"][-1]["peaks"]["cpu:0"] < level


def test_a_stranger_that_has_taken_a_workers_id_does_not_count(kernel):
    kernel.run("from jupyter_arraymem._process.workers import meter; p = hog()")
    assert len(large(kernel)) == 1
    kernel.run(f"""
        base = meter._bases[p.pid]; p.kill(); p.wait()
        def much_later():
            meter._bases[{os.getpid()}], meter._read_due = base._replace(anonymous=0), -1e9
            return meter.now()
    """)
    assert kernel.value("much_later()") == 0


def test_an_exit_status_is_left_for_the_owner(kernel):
    kernel.run("p = subprocess.Popen(['sh', '-c', 'exit 7']); time.sleep(0.5)")
    assert kernel.json()["process"]["workers"] == []
    assert kernel.value("p.wait()") == 7


def test_a_saved_report_has_them_and_offers_no_code(kernel):
    kernel.cells("p = hog()", "%live_arrays save s.json")
    assert kernel.value("am.Snapshot.load('s.json').process.workers[0].root") == "p"
    shown = kernel.run("%live_arrays show s.json --text")
    assert "p has" in shown
    assert "terminate" not in shown

"""What futures pin is judged like any buffer, on a real cluster on loopback."""

import pytest
from harness import Kernel
from harness.kernel import UNHURRIED, wait_until

pytestmark = pytest.mark.long

MB = 10**6
SET_UP = """
import dask.array as da, dask.dataframe as dd, numpy as np, pandas as pd, os, threading, time
from dask.distributed import Client, wait
client = Client(n_workers=2, threads_per_worker=1, host='127.0.0.1', dashboard_address=None)
client.amm.stop()  # It would drop replicas.
def grid_of(n):
    grid = da.full((1000, 1000), float(n), chunks=500).cumsum(0).persist()
    wait(grid)
    return grid
def held():
    data = lambda dask_worker: sum(getattr(v, 'nbytes', 0) for v in dask_worker.data.values())
    return sum(client.run(data).values())
"""
CLEAR = """
for name in client.list_datasets(): client.unpublish_dataset(name)
for name in 'grid table f g other'.split(): globals().pop(name, None)
"""


@pytest.fixture(scope="module")
def cluster():
    with Kernel() as kernel:
        kernel.run(UNHURRIED, silent=True)
        kernel.run(SET_UP)
        yield kernel
        kernel.run("client.shutdown()")


@pytest.fixture
def kernel(cluster):
    yield cluster
    cluster.cells("%config ArrayMem.time_limit = 600", CLEAR, "%reset -f out", "%live_arrays free")
    wait_until(lambda: cluster.value("held()") == 0)


def on_workers(kernel):
    sizes = {}
    for buffer in kernel.json("--library dask")["buffers"]:
        assert all(device.startswith("worker:127.0.0.1:") for device in buffer["devices"])
        sizes[buffer["holder"]] = sizes.get(buffer["holder"], 0) + buffer["nbytes"]
    return sizes


def test_free_releases_what_only_an_output_pins(kernel):
    kernel.cells("grid = grid_of(1)", "grid", "grid_of(2)")
    wait_until(lambda: kernel.value("held()") == 16 * MB)
    assert on_workers(kernel) == {"user": 8 * MB, "output": 8 * MB}
    why = kernel.json("why grid")
    assert {b["library"] for b in why["buffers"] if b["nbytes"] > 100} == {"dask"}
    assert {b["cell"] for b in why["buffers"] if b["library"] == "dask"} == {None}
    assert why["frees"] == pytest.approx(8 * MB, abs=100)
    kernel.run("%live_arrays mark before")
    assert kernel.json("diff before")["new"] == []
    assert kernel.json("free")["nbytes"] == pytest.approx(8 * MB, abs=100)
    wait_until(lambda: kernel.value("held()") == 8 * MB)
    assert kernel.value("float(grid[-1, 0])") == 1000
    assert max(cell["nbytes"] for cell in kernel.json("history")["cells"]) < MB


def test_a_table_a_shared_key_and_a_replica(kernel):
    kernel.run(
        "table = dd.from_pandas(pd.DataFrame({'a': np.ones(10**6)}), 2).persist(); wait(table);"
    )
    assert on_workers(kernel) == {"user": pytest.approx(8 * MB, rel=0.01)}
    kernel.run("del table; f, g = (client.submit(np.ones, 10**6) for _ in 'fg'); wait(f);")
    assert (kernel.root("f")["nbytes"], kernel.root("f")["frees"]) == (8 * MB, 0)
    kernel.run("f.release(); f = client.scatter(np.zeros(10**6), broadcast=True)")
    assert (kernel.root("g")["frees"], kernel.root("f")["frees"]) == (8 * MB, 16 * MB)


@pytest.mark.parametrize(
    "need",
    [
        "client.publish_dataset(kept=f)",
        "g = client.submit(len, f, resources={'never': 1})",
    ],
)
def test_what_the_cluster_still_needs_is_not_promised(kernel, need):
    kernel.cells(f"f = client.submit(np.ones, 10**6); wait(f); {need}; f", "del f")
    wait_until(lambda: on_workers(kernel) == {"native": 8 * MB})
    assert kernel.json("free")["nbytes"] < MB
    assert kernel.value("held()") == 8 * MB


def test_an_output_that_keeps_tasks_alive_is_not_dropped_unasked(kernel):
    kernel.run("""
        def job(n, folder=os.getcwd()):
            while n and not os.path.exists(folder + '/go'): time.sleep(0.01)
            open(f'{folder}/saved{n}', 'w').close()
            return np.ones(10**6)
        %config ArrayMem.output_budget = '1MB'
    """)
    kernel.run(
        "f = client.submit(job, 0); wait(f); [f, np.ones(10**6), client.map(job, range(1, 7))]"
    )
    report = kernel.cells("del f", "%live_arrays --text")
    assert "would cancel some" in report
    assert kernel.json("free")["dropped"] == []
    kernel.run("%config ArrayMem.output_budget = None")
    (kernel.directory / "go").touch()
    wait_until(lambda: on_workers(kernel) == {"output": 56 * MB})
    assert len(list(kernel.directory.glob("saved*"))) == 7


def test_what_the_workers_hold_for_others_is_told(kernel):
    kernel.run("f = client.submit(np.ones, 5 * 10**6); wait(f); client.publish_dataset(kept=f)")
    assert "38.1 MiB is not counted as freed" in kernel.run("%live_arrays free f")
    assert "hold 38.1 MiB besides" in kernel.run("%live_arrays --text")


def test_tracking_never_asks_the_scheduler(kernel):
    kernel.run("""
        from jupyter_arraymem._libraries.dask import scheduler
        asked, start = [], scheduler.start
        scheduler.start = lambda *arguments: (asked.append(1), start(*arguments))[1]
        %config ArrayMem.output_budget = '1MB'
    """)
    kernel.cells("grid_of(3)", "np.ones(10**6)", "np.ones(10**15)  # raises", "pass")
    assert kernel.value("asked") == []
    kernel.cells("%config ArrayMem.output_budget = None", "%live_arrays --text")
    assert kernel.value("asked") == [1]
    kernel.run("scheduler.start = start")


def test_a_scheduler_that_does_not_answer(kernel):
    kernel.cells("grid_of(4)", "%live_arrays mark answered", "%config ArrayMem.time_limit = 10")
    kernel.run("gate = threading.Event(); client.loop.add_callback(gate.wait)")
    try:
        assert "no answer in 4 s" in kernel.json()["warnings"][0]
        kernel.run("%config ArrayMem.time_limit = 600")
        report = kernel.run("%live_arrays --text")
        changes = kernel.json("diff answered")
    finally:
        kernel.run("gate.set()")
    assert "has yet to answer" in report
    assert (changes["freed"], changes["complete"]) == ([], False)
    assert "cannot be measured (distributed.Future)" in report
    assert "Nothing is held" not in report
    wait_until(lambda: on_workers(kernel) == {"output": 8 * MB})


def test_the_workers_own_heaps(kernel):
    kernel.run("f = client.submit(np.ones, 10**6, workers=[1]); wait(f);")
    kernel.run("client.run(lambda: setattr(__import__('json'), 'leak', np.zeros(500_000)));")
    try:
        report = kernel.json("--engines client")
        sizes = {root["name"]: root["nbytes"] for root in report["roots"]}
        assert report["complete"]
        assert sizes["e0:json.leak"] == sizes["e1:json.leak"] == 4 * MB
        assert [n for name, n in sizes.items() if name.startswith("e1:dask_worker.data")] == [
            8 * MB
        ]
        assert kernel.json("why json.leak --engines")["roots"][0]["holder"] == "library"
        kernel.run("%live_arrays free --engines")
        assert kernel.value("held()") == 8 * MB
    finally:
        kernel.run("client.run(lambda: delattr(__import__('json'), 'leak'));")


def test_a_local_clusters_processes_are_the_clients(kernel):
    workers = [each for each in kernel.json()["process"]["workers"] if "ending" in each]
    assert [(each["root"], each["ending"]) for each in workers] == [
        ("client", "client.shutdown()")
    ] * 2


def test_a_closed_client_and_workers_that_are_threads():
    with Kernel() as kernel:
        kernel.run("""
            import numpy as np; from dask.distributed import Client, wait
            client = Client(processes=False, n_workers=1, dashboard_address='127.0.0.1:0')
            f = client.submit(np.ones, 10**6); wait(f);
        """)
        assert "counted twice" in str(kernel.json()["warnings"])
        kernel.cells("%live_arrays free --engines  # raises")
        assert "threads of this kernel" in kernel.stream("stderr")
        kernel.cells("client.close()", "%live_arrays --engines  # raises")
        assert "closed" in kernel.stream("stderr")
        report = kernel.json("--library dask")
        assert (report["buffers"], report["warnings"]) == ([], [])

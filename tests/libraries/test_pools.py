"""The workers of DataLoader and joblib are put down to them, and work goes on after the remedy."""

import sys

import psutil
import pytest
from harness import Kernel
from harness.kernel import PRODUCT, has_ended, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they fork")

LOADER = """
import torch
def load(**options):
    return torch.utils.data.DataLoader(
        range(40), batch_size=4, num_workers=2, multiprocessing_context='fork', **options
    )
"""
EPOCH = "sum(int(batch.sum()) for batch in loader)"


def end_those_of(kernel, root):
    workers = [each for each in kernel.json()["process"]["workers"] if each["root"] == root]
    workers = [each for each in workers if each["name"] != "resource tracker"]
    processes = [psutil.Process(each["pid"]) for each in workers]
    [ending] = {each["ending"] for each in workers}
    assert len(workers) == 2
    kernel.run(ending)
    wait_until(lambda: all(map(has_ended, processes)))


@pytest.mark.parametrize(
    ("cell", "root"),
    [
        (f"loader = load(persistent_workers=True); {EPOCH}", "loader"),
        ("loader = load(persistent_workers=True); it = iter(loader)", "loader"),
        ("loader = load(); it = iter(loader)", "it"),
        (
            "import gc; gc.disable(); loader = load(); a = [iter(loader)]; a += [a]; del a",
            "<garbage>",
        ),
        (
            "loader = load()\ndef train():\n it = iter(loader); 1 / 0\ntrain()  # raises",
            "traceback",
        ),
    ],
)
def test_a_dataloader(cell, root):
    with Kernel(imports=["torch", PRODUCT]) as kernel:
        kernel.cells(LOADER, cell)
        end_those_of(kernel, root)
        assert kernel.value(EPOCH) == 780
        kernel.run("del loader")


def test_joblib():
    job = "joblib.Parallel(2)(joblib.delayed(abs)(-n) for n in range(4))"
    with Kernel() as kernel:
        kernel.run(f"import joblib; {job};")
        for _ in range(2):
            end_those_of(kernel, "joblib")
            assert kernel.value(job) == [0, 1, 2, 3]
        kernel.run("""
            import os, time
            def wait():
                while not os.path.exists('go'): time.sleep(0.01)
            tasks = (joblib.delayed(wait)() for _ in range(2))
            results = joblib.Parallel(2, return_as='generator')(tasks)
        """)
        assert not any("ending" in each for each in kernel.json()["process"]["workers"])
        kernel.run("open('go', 'w').close(); list(results);")
        end_those_of(kernel, "joblib")

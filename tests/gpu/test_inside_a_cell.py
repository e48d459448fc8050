"""Peaks and `watch`, against each real allocator."""

import json

import pytest
from harness.inside import HELPERS, MiB, last_cell

pytestmark = pytest.mark.cuda

OWN_PEAK = {
    "jax": "jax.devices()[0].memory_stats()['peak_bytes_in_use']",
    "torch": "torch.cuda.max_memory_allocated()",
}


def test_a_peak_and_its_line(each):
    each.cells(HELPERS, "first = new(256)", "%live_arrays")
    each.run(f"a = 1\ns = new({128 * MiB}); sampled({each.device!r}, 20)\ndel s")
    cell, base = last_cell(each), each.json("history")["cells"][-3]["peaks"][each.device]
    # `new` may need a second array for a moment.
    assert 450 * MiB <= cell["peaks"][each.device] - base <= 1200 * MiB
    assert cell["peak_line"] == 2
    assert f"in cell {cell['cell']} at line 2; headroom" in each.run("%live_arrays") or (
        each.library == "cupy"  # Its pool has no limit unless one is set.
    )


@pytest.mark.parametrize("library", OWN_PEAK)
def test_the_allocators_own_peak_is_used_and_never_reset(start, library):
    shell = start("cuda", library)
    shell.cells(HELPERS, "first = new(256)", f"new({64 * MiB});")
    cell, own = last_cell(shell), shell.value(OWN_PEAK[library])
    assert (cell["peaks"]["cuda:0"], "cuda:0" in cell["sampled"]) == (own, False)
    shell.run(f"s = new({MiB}); sampled('cuda:0'); del s")
    cell = last_cell(shell)
    assert (cell["peaks"]["cuda:0"] < own, "cuda:0" in cell["sampled"]) == (True, True)
    assert shell.value(OWN_PEAK[library]) == own


def test_watch_names_the_local_that_grows(each):
    each.cells(HELPERS, "first = new(256)")
    each.run(f"""
        def train():
            log, weights = [], new({MiB})
            for _ in steps():
                weights = weights + 1
                log.append(new({MiB}))
    """)
    found = json.loads(each.run("%%live_arrays watch --json\ntrain()"))
    [log] = found["growing"]
    assert log["name"] == "<train: log>"
    assert ("to the host" in log["remedy"]) == (each.device == "cuda:0")
    assert found["peaks"][each.device] >= log["nbytes"]


def test_watch_tells_graphs_from_views(with_graphs):
    shell = with_graphs
    shell.cells(HELPERS, f"w = new({MiB}).requires_grad_()")
    shell.run(f"""
        def train():
            total, rows = 0, []
            for _ in steps():
                total = total + (w * new({MiB})).sum()
                rows.append(new({MiB // 2})[:4])
    """)
    found = json.loads(shell.run("%%live_arrays watch --json\ntrain()"))["growing"]
    kinds = {each["name"]: each["kind"] for each in found}
    assert kinds == {"<train: total>": "graphs", "<train: rows>": "views"}

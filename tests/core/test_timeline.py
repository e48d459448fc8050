"""A cell that was not measured says so, and no other is blamed for it."""

import pytest
from harness import Kernel
from harness.inside import MiB, last_cell

pytestmark = [pytest.mark.oldest, pytest.mark.ipython8]

ALLOWANCE = "from jupyter_arraymem._tracking import allowance\n"
NO_GLANCES = ALLOWANCE + "allowance.Allowance.allows = lambda _, scan: scan != 'notebook'"
EVERY_GLANCE = (
    ALLOWANCE + "allowance.Allowance.allows = lambda *_: True; allowance._UNFELT_SECONDS = 600"
)


def figures(kernel, first):
    cells = kernel.json("history")["cells"]
    return [c["nbytes"] // MiB if c["measured"] else None for c in cells if c["cell"] >= first]


def test_a_skipped_cell_is_not_charted_on_a_later_one(kernel):
    kernel.cells(EVERY_GLANCE, NO_GLANCES, "x = np.ones(200 * 2**17)", "pass", EVERY_GLANCE)
    assert figures(kernel, 2) == [0, None, None, None, 200]
    cells = kernel.json("history")["cells"]
    assert cells[3]["resident"] - cells[2]["resident"] == pytest.approx(200 * MiB, rel=0.1)
    printed = kernel.run("%live_arrays history")
    assert "In[4] not measured" in printed
    assert "+200 MiB over cells 3 to 6" in printed
    assert kernel.buffer(200 * 2**17)["cell"] is None
    kernel.run("%live_arrays")
    [widget] = (
        m["data"]["state"] for m in kernel.sent("comm_open") if "start" in m["data"]["state"]
    )
    bar = widget["start"]["page"]["cells"][3]
    assert bar.pop("uses")["cpu:0"]["after"] == cells[3]["resident"]
    assert bar == {"cell": 4, "nbytes": None, "size": "not measured"}


def test_an_all_clear_says_what_it_has_not_looked_at(kernel):
    kernel.cells(EVERY_GLANCE, "rows = []\n%live_arrays mark before")
    kernel.cells(*["rows += [f'order {n}' for n in range(999)]"] * 3)
    assert kernel.run("%live_arrays diff before").startswith("No change in arrays since")
    assert "No arrays keep piling up. For Python objects" in kernel.run("%live_arrays history")
    kernel.cells(NO_GLANCES, "pass", "pass")
    assert "not measured may be missed" in kernel.run("%live_arrays history")


def test_a_report_corrects_only_a_cell_that_it_directly_follows_or_ends(kernel):
    make = "log.append(np.ones(2**17))"
    kernel.cells(NO_GLANCES + "; log = []", make, f"%live_arrays --text\n{make}")
    kernel.cells(f"{make}\n%live_arrays --text", make, f"{make}\nam.snapshot()\n{make}")
    kernel.cells("%live_arrays free log")
    assert figures(kernel, 2) == [None, 1, None, 3, None, 6, 0]


def test_a_census_that_runs_out_of_time_is_recorded(kernel):
    kernel.cells(EVERY_GLANCE, "one = jnp.ones(2**8)")
    kernel.run("%config ArrayMem.time_limit = 1e-9\nmany = [one + i for i in range(2048)]")
    kernel.run("%config ArrayMem.time_limit = 600")
    assert figures(kernel, 3) == [0, None, 2]
    assert {buffer["cell"] for buffer in kernel.buffers(2**8)} <= {3, 4, None}
    assert "+2.0 MiB over cells 4 to 5" in kernel.run("%live_arrays history")


def test_a_late_load_is_not_zero_and_a_first_history_asks_for_nothing():
    with Kernel(load=False) as kernel:
        kernel.run("import numpy as np; x = np.ones(10 * 2**17)\n" + NO_GLANCES)
        printed = kernel.run("%load_ext jupyter_arraymem\n%live_arrays history\npass")
        assert printed == "No cell has been recorded yet. Each one will be, from now on.\n"
        kernel.run("pass")
        assert figures(kernel, 1) == [None, 10]
        assert kernel.json("history")["cells"][0]["peaks"]
        assert "ArrayMem.track = True" in kernel.cells(
            "%config ArrayMem.track = False", "%live_arrays history"
        )


@pytest.mark.parametrize("magic", ["%%live_arrays scope --keep z", "%%live_arrays watch"])
def test_a_cell_magic_is_one_cell_of_the_record(kernel, magic):
    kernel.cells(EVERY_GLANCE, f"{magic}\nz = jnp.ones(2**18); z_too = z")
    assert last_cell(kernel)["peaks"]
    assert figures(kernel, 2) == [0, 1, 1]
    assert kernel.buffer(2**18)["cell"] == 3

"""What there was no time for is unknown, and never zero."""

import itertools
import re
import time
from collections import deque

import pytest

from jupyter_arraymem._heap import deadline, steps
from jupyter_arraymem._jupyter.extension import _EXTENSION

CLAIMS_NOTHING = r"\b0 B|holds no buffer|nothing to give|No arrays|No change|Nothing is"


@pytest.fixture
def ticks(monkeypatch):
    """A clock that moves only when it is read."""
    clock = itertools.count()
    monkeypatch.setattr(deadline, "thread_time", clock.__next__)
    return clock


@pytest.mark.parametrize("make", ["jnp.ones", "np.ones"])
@pytest.mark.parametrize(
    "code",
    [
        *("%live_arrays", "%live_arrays why Out[3]", "%live_arrays why x[0]", "%live_arrays free"),
        *("%live_arrays free --dry-run", "%live_arrays free Out[3]", "%live_arrays free x"),
        *("%live_arrays diff m", "%live_arrays mark n", "%live_arrays history"),
        *("%%live_arrays scope\ny = 1", "raise MemoryError  # raises"),
    ],
)
def test_no_view_gives_an_unknown_as_zero(shell, make, code):
    shell.cells(f"x = [{make}(300)]", f"{make}(400)", "%live_arrays mark m")
    printed = shell.cells("%config ArrayMem.time_limit = 1e-9", code)
    assert "ArrayMem.time_limit" in printed
    assert not re.search(CLAIMS_NOTHING, re.sub(r".*In\[1\].*", "", printed))


def test_nor_do_the_widget_and_the_api(shell):
    shell.cells("watch('a', np.ones(400))", "before = am.snapshot()")
    shell.run("%config ArrayMem.time_limit = 1e-9")
    requests = shell.ipython.meta[_EXTENSION].widgets._requests
    assert not re.search(
        CLAIMS_NOTHING, str(requests.reply({"action": "page"})["result"]["summary"])
    )
    assert "not known" in requests.reply({"action": "free"})["error"]
    assert (
        requests.reply({"action": "free", "targets": ["Out[2]"]})["result"]["size"]
        == "an unknown amount"
    )
    assert shell.value("am.diff(before, am.snapshot()).to_dict()") == {
        **{"new": [], "freed": [], "moved": [], "complete": False}
    }
    assert "cannot tell" in shell.run("with am.no_leaks(): pass", raises=True)
    shell.run("%live_arrays free")
    assert shell.alive() == {"a"}


def test_wherever_time_runs_out_each_verdict_is_right_or_unknown(shell, ticks):
    shell.cells(
        "%config ArrayMem.track = False",
        "mine = jnp.ones(3); somelib.w = [jnp.ones(4), np.ones(20_000)]",
        "[mine, somelib.w, jnp.ones(5)]",
        "gc.disable(); loop = [jnp.ones(6), Out[4]]; loop.append(loop); del loop",
        "(lambda held: 1 / 0)(jnp.ones(7))  # raises",
    )

    def verdicts(limit):
        shell.run(f"%config ArrayMem.time_limit = {limit}")
        report = shell.json()
        return report["complete"], {b["shape"][0]: b["holder"] for b in report["buffers"]}

    _, truth = verdicts(1e9)
    assert [truth[n] for n in (3, 4, 20_000, 5, 6, 7)] == [
        *("user", "library", "library", "output", "garbage", "traceback")
    ]
    limit, complete = 1, False
    while not complete:
        complete, said = verdicts(limit := limit * 1.25)
        assert all(holder in (truth.get(n), "unknown") for n, holder in said.items()), limit
    assert said == truth


def test_the_notebook_alone_stands_in_for_a_heap_that_is_too_large(shell, ticks):
    shell.cells("mine = np.ones(300)", "np.ones(400)", "somelib.rows = [()] * 30_000_000")
    shell.run("%config ArrayMem.time_limit = 400")
    report = shell.run("%live_arrays")
    assert re.search(r"mine +≥ 2.3 KiB +unknown", report)
    assert re.search(r"Undecided +≥ 3.1 KiB", report)


def test_labelling_many_roots_keeps_to_the_limit(shell, ticks):
    shell.run("p = None\nfor i in range(1500): p = globals()[f'v{i}'] = [p, np.ones(4)]")
    shell.run("%config ArrayMem.time_limit = 1e9")  # A whole look's ticks grow with the heap.
    start = next(ticks)
    assert shell.json("--top 1")["complete"]  # Spelling every path would take most of the ticks.
    limit = (next(ticks) - start) // 40
    shell.run(f"%config ArrayMem.time_limit = {limit}\n%config ArrayMem.track = False")
    start = next(ticks)
    assert not shell.json()["complete"]
    assert next(ticks) - start < 2 * limit


def test_a_target_that_takes_too_long_to_look_up_is_a_short_error(shell, ticks, monkeypatch):
    def slowly(*arguments, follow=steps.follow):
        deque(itertools.islice(ticks, 10**6), 0)
        return follow(*arguments)

    shell.run("x = [np.ones(3)]\n%config ArrayMem.time_limit = 1e6")
    monkeypatch.setattr(steps, "follow", slowly)
    assert "ArrayMem.time_limit" in shell.refuses("why x[0]")


def test_waiting_is_not_work():
    limit = deadline.Deadline(0.2)
    time.sleep(0.3)
    limit.check()

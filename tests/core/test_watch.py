"""`%%live_arrays watch`, in a real kernel."""

import json
import random

import pytest
from harness.inside import HELPERS, STAND_IN, MiB, last_cell

from jupyter_arraymem._model.peaks import Holding, Location, Sample
from jupyter_arraymem._profile.trends import Trends
from jupyter_arraymem._tracking.readings import Curves

pytestmark = [pytest.mark.newest, pytest.mark.colab]

WATCH = "%%live_arrays watch"


@pytest.fixture
def kernel(kernel):
    kernel.run(HELPERS + "jnp.ones(3);")
    return kernel


def watched(kernel, code):
    return json.loads(kernel.run(f"{WATCH} --json\n{code}"))


def test_it_names_locals_attributes_and_variables_and_no_weights(kernel):
    kernel.run("""
        import collections
        class Trainer:
            def __init__(self): self.weights, self.history = jnp.ones(2**16), {'loss': []}
            def fit(self, shared):
                log, views, rows, recent = [], [], np.ones(1), collections.deque(maxlen=2)
                for step in steps(10):
                    self.weights = self.weights + 1
                    self.history['loss'].append(self.weights.sum())
                    log.append(watch('logged', np.ones(2**17)))
                    shared.append(jnp.ones(1000))
                    views.append(np.ones(10_000)[:2])
                    rows = np.concatenate([rows, np.ones(100)])
                    recent.append(np.ones(500))
                    batch = np.ones(1000 + step * 7919 % 5)
        results = []
    """)
    found = watched(kernel, "Trainer().fit(results)")
    assert [(each["name"], each["kind"]) for each in found["growing"]] == [
        ("<fit: log>", "arrays"),
        ("<fit: views>", "views"),
        ("results", "arrays"),
        ("<fit: rows>", "one array"),
        ("<fit: self>.history['loss']", "scalars"),
    ]
    log = found["growing"][0]
    assert log["nbytes"] == 10 * MiB
    assert log["rate"] > 0
    assert "deque" in log["remedy"]
    assert found["complete"]
    assert found["peaks"]["cpu:0"] > log["nbytes"]
    assert not kernel.alive()


def test_it_draws_as_it_runs_and_ends_in_words(kernel):
    kernel.run(STAND_IN + "log = {'<b>$x$': []}")
    printed = kernel.run(
        f"{WATCH}\nfor _i in steps(): log['<b>$x$'].append(np.ones(2**17)); fpga.in_use += MiB"
    )
    [first], updates = kernel.sent("display_data"), kernel.sent("update_display_data")
    assert len(updates) >= 2
    assert {update["transient"]["display_id"] for update in updates} == {
        *first["transient"].values()
    }
    assert "<strong>fpga:0</strong>" in updates[-1]["data"]["text/html"]
    assert "\nfpga:0 ▁" in updates[-1]["data"]["text/plain"]
    assert "\n  log['<b>$x$'] " in printed
    assert "MiB a second\n    Store less" in printed
    kernel.run(printed.rstrip().rpartition(" now: ")[2])
    printed = kernel.run(f"{WATCH} --text\nfor _i in steps(): w = np.ones(2**17)")
    assert printed.startswith("process ▁")
    assert "No variable's arrays kept growing" in printed
    assert not kernel.sent("display_data")


def test_what_is_not_known_is_not_called_nothing(kernel):
    assert watched(kernel, "x = 1")["complete"] is False
    assert "what grows is not known" in kernel.run(f"{WATCH}\nx = 1")
    kernel.run("""
        def load():
            rows = []
            for _ in steps(14): rows += [b'x' * (2**17 + i) for i in range(200)]; sampled()
    """)
    found = watched(kernel, "load()")
    assert found["growing"] == []
    assert "Python objects piled up in <load: rows> (2,800 items)" in found["notes"][-1]
    kernel.run(
        "spare = [b'x' * 2**16 + bytes(i) for i in range(8000)]; last = spare.pop(); del spare"
    )
    assert "<load: rows>" in watched(kernel, "load()")["notes"][-1]


@pytest.mark.parametrize("samples", [1, 2])
def test_a_list_that_is_seen_too_briefly_gets_no_all_clear(kernel, samples):
    kernel.run("""
        def evaluate(samples):
            outputs = [np.ones(2**18) for _ in range(10)]
            for _ in steps(samples): outputs.append(np.ones(2**18))
    """)
    printed = kernel.run(f"{WATCH} --text\nevaluate({samples})\nfor _i in steps(20): pass")
    assert "No variable's arrays kept growing" not in printed
    assert "<evaluate: outputs> reached 2" in printed


@pytest.mark.parametrize(
    ("item", "kind"),
    [
        ("np.asarray(jnp.ones(10_000))", "arrays"),
        ("np.ones(10_000).reshape(2, -1)", "arrays"),
        ("np.asarray(jnp.ones(10_000))[:2]", "views"),
        ("{'head': np.ones(10_000)[:2], 'loss': np.ones(1)}", "views"),
    ],
)
def test_a_copy_is_advised_only_where_it_would_be_smaller(kernel, item, kind):
    [found] = watched(kernel, f"log = []\nfor _i in steps(): log.append({item})")["growing"]
    assert found["kind"] == kind


def test_scratch_is_not_called_a_rise_and_what_stays_is(kernel):
    kernel.run("""
        import mmap
        piece = b'x' * 8 * MiB
        def fill():
            scratch = mmap.mmap(-1, 14 * 8 * MiB)
            for _ in steps(14): scratch.write(piece); sampled()
            return scratch
    """)
    assert watched(kernel, "fill();")["notes"] == []
    [note] = watched(kernel, "kept = fill()")["notes"]
    assert note.startswith("Memory kept rising in the process, by 1")
    assert note.endswith("kept had gained 112 MiB.")


@pytest.mark.parametrize("ending", ["", "gc.collect();"])
def test_garbage_that_piles_up_is_named(kernel, ending):
    kernel.run("""
        gc.disable()
        class Fit:
            def __init__(self): self.weights = np.ones(MiB); self.callbacks = [self.__init__]
    """)
    [note] = watched(kernel, f"for _ in steps(14): Fit(); sampled()\n{ending}")["notes"]
    assert note.startswith("Garbage piled up: at least ")
    assert "such as <garbage>.<Fit>.weights." in note


def test_a_suspended_generator_a_library_and_a_thread_that_is_waited_for(kernel):
    kernel.run("""
        import asyncio, threading
        def batches():
            seen = []
            for _ in steps(): seen.append(np.ones(2**17)); yield seen[-1]
        library = {'__name__': 'library', '__file__': '/site-packages/library.py'}
        exec('def evaluate(batches):\\n predictions = []\\n'
             ' for batch in batches: predictions.append(batch.repeat(4))', library)
        def work():
            buffer = []
            for _ in steps(): buffer.append(np.ones(9))
        async def serve():
            replies, times = [], monitor().follower._trends.times
            while len(times) < 8: replies.append(np.ones(9)); await asyncio.sleep(0.01)
    """)
    found = watched(kernel, "library['evaluate'](batches())")["growing"]
    assert [(each["name"], each["kind"]) for each in found] == [
        ("<evaluate: predictions>", "library"),
        ("<batches: seen>", "arrays"),
    ]
    for code, name in (
        ("t = threading.Thread(target=work); t.start(); t.join()", "<work: buffer>"),
        ("await serve()", "<serve: replies>"),
    ):
        assert [each["name"] for each in watched(kernel, code)["growing"]] == [name]


def test_a_long_dataset_is_passed_over_and_said_to_be(kernel):
    kernel.run("records = [{'id': [i]} for i in range(60_000)]; log = []")
    found = watched(kernel, "for _i in steps(): log.append(np.ones(9))")
    assert [each["name"] for each in found["growing"]] == ["log"]
    assert found["notes"] == ["Too long to look into for arrays: records."]


def test_the_memory_of_a_look_is_no_peak_and_trips_no_guard(kernel):
    kernel.run("""
        from jupyter_arraymem._profile import watch as module
        samples = module.samples
        def dear(*arguments, **options):
            scratch = np.ones(400 * 2**17); time.sleep(0.06)
            return samples(*arguments, **options)
        module.samples, base = dear, resident()
        get_ipython().run_line_magic('config', f'ArrayMem.memory_guard = {base + 200 * MiB}')
    """)
    found = watched(kernel, "for _i in steps(3): pass")
    for peaks in (found["peaks"], last_cell(kernel)["peaks"]):
        assert peaks["cpu:0"] - kernel.value("base") < 100 * MiB


def test_the_value_and_the_errors_are_the_cells_own(kernel):
    kernel.run(f"{WATCH}\nimport asyncio\nawait asyncio.sleep(0)\nx = 6\nx * 7")
    [shown] = kernel.sent("execute_result")
    assert shown["data"]["text/plain"] == "42"
    assert kernel.value(f"[_, Out[{shown['execution_count']}], x]") == [42, 42, 6]
    kernel.run(f"{WATCH}\n43;")
    assert not kernel.sent("execute_result")
    assert "Peak" in kernel.run(f"\n{WATCH}\n\n  y = 1\n  1 / 0", raises=True)
    assert [error["ename"] for error in kernel.sent("error")] == ["ZeroDivisionError"]
    assert kernel.value("[y, sys.last_traceback.tb_next.tb_lineno]") == [1, 4]
    kernel.run(f"{WATCH}\nz = (", raises=True)
    assert kernel.reply["ename"] in ("SyntaxError", "_IncompleteInputError")
    assert "Wall time" in kernel.run(f"{WATCH}\n%%time\n!echo\n%pwd")
    assert "Peak" in kernel.run("get_ipython().run_cell_magic('live_arrays', 'watch', 'v = 5');")
    assert kernel.value("v") == 5


@pytest.mark.parametrize("during_a_look", [False, True])
def test_an_interrupt_stops_the_cell_and_still_gets_an_answer(kernel, during_a_look):
    kernel.run("""
        import os, signal
        def interrupt(): os.kill(os.getpid(), signal.SIGINT)
        def in_the_next_look(follower):
            look = follower._sample
            follower._sample = lambda: (vars(follower).pop('_sample'), interrupt(), look())
    """)
    how = "in_the_next_look(monitor().follower)" if during_a_look else "interrupt()"
    loop = f"log = []\nfor _i in steps(99):\n    log.append(np.ones(9))\n    if _i == 8: {how}"
    printed = kernel.run(f"{WATCH}\n{loop}", raises=True)
    assert kernel.reply["ename"] == "KeyboardInterrupt"
    assert "\n  log " in printed
    assert kernel.value("[gc.isenabled(), monitor().follower]") == [True, None]


def test_looks_inside_a_trace_and_beside_donation_change_nothing(kernel):
    kernel.run("""
        def traced(w):
            for _ in steps(3): pass
            return w + 1
        step = jax.jit(traced, donate_argnums=0)
        def train(w):
            w = step(w)
            for _ in steps(6): w = step(step(w) - 1) - 1
            return w
    """)
    assert watched(kernel, "w = train(jnp.zeros(1000))")["growing"] == []
    assert kernel.value("float(w.sum())") == 1000


def test_bad_lines_run_nothing(shell):
    assert "--top goes only with" in shell.refuses(f"{WATCH} --top 3\nran = 1")
    assert "does not take 'x'" in shell.refuses(f"{WATCH} x\nran = 1")
    assert "is a cell magic" in shell.refuses("watch")
    assert "scope or watch" in shell.refuses("%%live_arrays\nran = 1")
    assert not shell.value("'ran' in globals()")


def grows(sizes, buffers=None):
    trends = Trends()
    for look, size in enumerate(sizes):
        sight = Sample(Holding(size, buffers[look] if buffers else 1))
        trends.add(look, {Location("x"): sight} if size else {})
    return bool(trends.growing(len(sizes) - 1))


def test_which_series_keep_growing():
    ramp, noise = list(range(1, 41)), random.Random(0)
    assert grows(ramp)
    assert grows([1, 2, 3], buffers=[1, 2, 3])
    assert grows([0] * 35 + ramp[:5]), "after a long compilation"
    assert not grows(ramp[:5] + [0] * 35), "a model being built"
    assert grows([*ramp, 2]), "cut back at the very end"
    assert grows([n + 1000 * (n % 2) for n in ramp]), "under a large temporary"
    assert not grows([1, 2, 3]), "three batches"
    assert not grows([min(n, 10) for n in ramp]), "a bounded buffer"
    assert not grows([n % 10 + 1 for n in range(40)]), "cleared in each epoch"
    assert sum(grows([noise.randrange(1, 999) for _ in range(20)]) for _ in range(500)) <= 5


def is_too_brief(sizes):
    trends = Trends()
    for number, size in enumerate(sizes):
        arrays, length = Sample(Holding(size * MiB, size)), Sample(Holding(size, size))
        both = {Location("x"): arrays, Location("x", is_a_length=True): length}
        trends.add(number, both if size else {})
    return bool(list(trends.seen_briefly(len(sizes) - 2)))  # The last sample is after the cell.


def test_which_collections_are_seen_too_briefly():
    assert is_too_brief([0, 40, 0, 0])
    assert is_too_brief([20, 40, 0, 0])
    assert is_too_brief([10, 20, 20, 30, 40] + [0] * 35)
    assert not is_too_brief([0, 9, 0, 0]), "too small to matter"
    assert not is_too_brief([40, 40, 0, 0]), "seen level"
    assert not is_too_brief([10, 20, 30] + [30] * 37), "a model that was built"
    assert not is_too_brief([20] * 9 + [40]), "one result, added at the end"
    assert not is_too_brief([0, 0, 0, 40]), "the cell's result"


def test_a_number_of_items_is_not_taken_for_bytes():
    trends = Trends()
    trends.add(0, {Location("x", is_a_length=True): Sample(Holding(10**8, 10**8))})
    assert not list(trends.seen_briefly(0))


def test_a_long_curve_is_bounded_and_keeps_its_spike():
    curves = Curves()
    for second in range(10_000):
        curves.add(second, {"d": 99 if second == 7 else 1})
    assert len(curves.points["d"]) <= 120
    assert sorted(curves.points["d"])[-2:] == [1, 99]

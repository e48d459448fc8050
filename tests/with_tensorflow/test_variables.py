"""Variables, whose memory is behind a resource handle."""

import pytest

pytestmark = [pytest.mark.tensorflow, pytest.mark.not_in_main]

SIZE = 4 * 2**20
ADDRESS = "np.asarray(v.read_value()).ctypes.data"


def test_the_id_lasts_through_updates(shell):
    shell.run("v = tf.Variable(new())")
    first = shell.buffer(1024, 1024)
    assert (first["nbytes"], first["roots"], first["dtype"]) == (SIZE, ["v"], "float32")
    for update in ("assign_add(new())", "assign(new())", "scatter_nd_add([[0, 0]], [1.0])"):
        shell.run(f"v.{update};")
        assert shell.buffer(1024, 1024)["id"] == first["id"]
    assert shell.frees("v") == SIZE


def test_looking_does_not_make_an_update_reallocate(shell):
    shell.run("v, step = tf.Variable(new()), new()")
    before = shell.value(ADDRESS)
    shell.cells("%live_arrays", "%live_arrays why v", "v.assign_add(step);")
    assert shell.value(ADDRESS) == before


def test_a_value_that_was_read_shares_until_the_next_update(shell):
    shell.run("v = tf.Variable(new())")
    first = shell.buffer(1024, 1024)["id"]
    shell.run("value = v.read_value()")
    assert [(b["id"], b["roots"]) for b in shell.buffers(1024, 1024)] == [(first, ["v", "value"])]
    shell.run("v.assign_add(new());")
    ids = {tuple(b["roots"]): b["id"] for b in shell.buffers(1024, 1024)}
    assert ids.keys() == {("v",), ("value",)}
    assert shell.frees("value") == SIZE
    shell.run("v.assign(new());")
    assert shell.buffer(1024, 1024)["id"] == ids["v",] != first


def test_two_variables_and_two_handles_on_one_buffer(shell):
    shell.run("v = tf.Variable(new()); w = tf.Variable(v); handle = tf.identity(v.handle)")
    assert shell.buffer(1024, 1024)["roots"] == ["v", "w", "handle"]
    assert [shell.frees(name) for name in ("w", "v", "handle")] == [0, 0, SIZE]


def test_a_variable_from_numpy_and_one_that_grows(shell):
    shell.run("v = tf.Variable(np.ones(2**20, 'f4'), shape=[None])")
    first = shell.buffer(2**20)["id"]
    shell.run("v.assign(v + 1);")
    assert shell.buffer(2**20)["id"] == first
    shell.run("v.assign(tf.ones(2**21));")
    assert shell.frees("v") == 2 * SIZE


def test_a_pipeline_holds_a_variable_out_of_sight(shell):
    shell.run("""
        v = tf.Variable(new())
        batches = iter(tf.data.Dataset.range(3).map(lambda i, v=v: v[i]))
    """)
    assert "<native>" in shell.buffer(1024, 1024)["roots"]
    assert shell.frees("v") == 0


def test_a_saved_model(shell, tmp_path):
    shell.run(f"""
        module = tf.Module(); module.v = tf.Variable(new())
        tf.saved_model.save(module, {str(tmp_path)!r}); del module
        loaded = tf.saved_model.load({str(tmp_path)!r})
    """)
    assert shell.root("loaded")["nbytes"] >= SIZE
    shell.frees("loaded")


def test_variables_and_strings_are_in_the_account_of_the_process(shell):
    before = shell.json()["process"]["parts"]["buffers"]
    shell.run("v, words = tf.Variable(new()), tf.constant([f'{n:1000}' for n in range(4000)])")
    report = shell.json()
    assert report["totals"]["user"] > 7 * 2**20
    grown = report["process"]["parts"]["buffers"] - before
    assert grown == pytest.approx(report["totals"]["user"], rel=0.02)
    assert report["unmeasured"] == []

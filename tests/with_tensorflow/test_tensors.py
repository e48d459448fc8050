"""Eager tensors, and what shares or holds their memory."""

import pytest
from harness.contract import check_contract

from jupyter_arraymem._libraries.tensorflow import TensorflowAdapter, structs

pytestmark = [pytest.mark.tensorflow, pytest.mark.not_in_main]

SIZE = 4 * 2**20


def large(shell):
    return [(b["nbytes"], b["roots"]) for b in shell.json()["buffers"] if b["nbytes"] >= 2**20]


def test_the_contract():
    check_contract("tensorflow")


@pytest.mark.parametrize(
    "view",
    [
        *("tf.identity(a)", "tf.reshape(a, [-1])", "a[8:16]", "a[8:16][2:]", "tf.Variable(a)"),
        *("tf.bitcast(a, tf.uint8)", "np.asarray(a)", "memoryview(a[:8])", "np.from_dlpack(a)"),
    ],
)
def test_a_view_counts_once_and_keeps_it_all(shell, view):
    shell.run(f"a = new(); view = {view}")
    assert large(shell) == [(SIZE, ["a", "view"])]
    assert shell.frees("a") == 0
    assert large(shell) == [(SIZE, ["view"])]
    assert shell.frees("view") == SIZE


@pytest.mark.parametrize("part", ["new()[8:16]", "np.asarray(new()[8:16])"])
def test_a_slice_shows_a_parent_that_was_never_seen(shell, part):
    shell.run(f"part = {part}")
    assert shell.frees("part") == SIZE


def test_a_conversion_copies_and_an_import_borrows(shell):
    shell.run("""
        n = watch('n', np.ones(2**20 + 16, 'f4'))
        aligned = n[-n.ctypes.data % 64 // 4:][:2**20]
        copy = tf.convert_to_tensor(aligned)
        loan = tf.experimental.dlpack.from_dlpack(aligned.__dlpack__())
        del aligned
    """)
    assert sorted(large(shell)) == [(SIZE, ["copy"]), (SIZE + 64, ["n", "loan"])]
    assert (shell.json("free n")["nbytes"], shell.alive()) == (0, {"n"})
    assert (shell.json("free loan")["nbytes"], shell.alive()) == (SIZE + 64, set())


def test_jax_borrows(shell):
    shell.run("import jax.numpy as jnp; a = new(); b = jnp.from_dlpack(a).block_until_ready()")
    assert large(shell) == [(SIZE, ["a", "b"])]


@pytest.mark.parametrize(
    "shape", [(), (3, 70_000), (2, 1, 2, 1, 2, 1, 3), (70_000, 1, 1, 2), (1, 2, 1, 70_000, 1)]
)
def test_every_encoding_of_a_shape(shell, shape):
    shell.run(f"a = tf.random.uniform({shape}, dtype=tf.bfloat16)")
    [buffer] = [buffer for buffer in shell.json()["buffers"] if "a" in buffer["roots"]]
    described = tuple(buffer["shape"]), buffer["dtype"], buffer["nbytes"]
    assert described == (shape, "bfloat16", shell.value("a.numpy().nbytes"))


def test_strings_count_with_their_text(shell):
    shell.run("a = tf.constant(['short'] * 500 + ['x' * 10_000] * 500); b = tf.reshape(a, [2, -1])")
    [(nbytes, roots)] = large(shell)
    assert (nbytes, roots) == (pytest.approx(24 * 1000 + 500 * 10_000, rel=0.003), ["a", "b"])


def test_tensors_with_nothing_to_measure(shell):
    shell.run("""
        empty, variant = tf.zeros((0, 3)), tf.data.experimental.to_variant(tf.data.Dataset.range(3))
        table = tf.lookup.experimental.MutableHashTable(tf.int64, tf.int64, 0).resource_handle
    """)
    report = shell.json()
    assert (report["buffers"], report["warnings"]) == ([], [])


def test_what_a_tensor_holds_in_python(shell):
    shell.run("a = new(); a.mask = new(); a._handle_data = [new()]")
    assert large(shell) == [(SIZE, ["a"])] * 3
    assert shell.frees("a") == 3 * SIZE


@pytest.mark.parametrize(
    "holder",
    [
        "holder = iter(tf.data.Dataset.from_tensors(a))",
        "holder = tf.data.Dataset.from_tensor_slices(a).batch(2)",
        "holder = tf.experimental.dlpack.to_dlpack(a)",
        "holder = tf.queue.FIFOQueue(1, tf.float32); holder.enqueue(a)",
        "with tf.GradientTape() as holder: holder.watch(a); loss = tf.reduce_sum(a * a)",
    ],
)
def test_nothing_is_promised_of_what_compiled_code_holds(shell, holder):
    shell.cells("a = new()", holder)
    assert [roots[-1] for _, roots in large(shell) if "a" in roots] == ["<native>"]
    assert shell.frees("a") == 0


def test_a_promise_returns_when_compiled_code_lets_go(shell):
    shell.run("a = new(); batches = iter(tf.data.Dataset.from_tensors(a))")
    assert shell.root("a")["frees"] == 0
    shell.run("del batches; gc.collect();")
    assert shell.frees("a") == SIZE


def test_a_function_keeps_what_it_captured(shell):
    shell.run("f = (lambda a: tf.function(lambda x: tf.reduce_sum(a * x)))(a := new()); f(2.0);")
    assert large(shell) == [(SIZE, ["a", "f"])]
    assert shell.frees("a") == 0
    assert shell.frees("f") == SIZE


def test_the_classes_that_hide_memory(shell):
    shell.run("""
        data, function = tf.data.Dataset.range(3).batch(2), tf.function(lambda: 1)
        hiding = [
            data, iter(data), tf.GradientTape(), tf.Graph(), function,
            function.get_concrete_function(), tf.experimental.Optional.from_value(1),
            tf.autodiff.ForwardAccumulator(tf.ones(1), tf.ones(1)), tf.compat.v1.Session(),
            tf.queue.FIFOQueue(1, tf.int32), tf.lookup.experimental.MutableHashTable('int64', 'int64', 0),
        ]
        class Graph: ...
        plain = [tf.Variable(1), tf.Module(), Graph()]
    """)  # noqa: E501
    names, hides = shell.ipython.user_ns, TensorflowAdapter().is_opaque
    assert [value for value in names["hiding"] if not hides(type(value))] == []
    assert [value for value in names["plain"] if hides(type(value))] == []


def test_a_pending_result_is_not_waited_for(shell):
    shell.run("""
        from tensorflow.python.eager import context, executor
        queue, later = tf.queue.FIFOQueue(1, tf.float32), executor.new_executor(enable_async=True)
        with context.executor_scope(later):
            pending = queue.dequeue()
    """)
    try:
        [warning] = shell.json()["warnings"]
    finally:
        shell.run("queue.enqueue(new()); later.wait()")
    assert "still being computed" in warning
    assert large(shell) == [(SIZE, ["pending"])]


def test_a_tensor_that_has_no_handle_yet(shell):
    shell.run("cls = type(new()); half_made = cls.__new__(cls)")
    assert "still being computed" in shell.json()["warnings"][0]


@pytest.mark.parametrize("offset", ["_HANDLE_OF_TENSOR", "_TENSOR"])
def test_an_unknown_layout_counts_by_shape_and_promises_nothing(shell, monkeypatch, offset):
    monkeypatch.setattr(structs, offset, getattr(structs, offset) + 1)
    shell.run("a, v = new(), tf.Variable(new())")
    assert sorted(large(shell)) == [(SIZE, ["a", "<native>"]), (SIZE, ["v", "<native>"])]
    assert "nothing is promised" in shell.json()["warnings"][0]

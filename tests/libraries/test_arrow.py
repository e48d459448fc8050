"""Arrow, held to its pool's own counter."""

import sys

import pytest
from harness import run_script

from jupyter_arraymem._tracking.allowance import Allowance

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc")

SET_UP = """
import pandas as pd, pyarrow as pa, pyarrow.compute as pc
def numbers(n=100_000): return pc.add(pa.array(np.arange(n)), 1)
def words(): return pc.binary_repeat(numbers().cast(pa.string()), 5)
def lists(values): return pa.ListArray.from_arrays(pa.array(list(range(0, 100_001, 10))), values)
def fours(): return pa.FixedSizeListArray.from_arrays(numbers(), 4)
def through_a_stream(table):
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer: writer.write_table(table, 1000)
    return pa.ipc.open_stream(sink.getvalue()).read_all()
"""


@pytest.fixture
def arrow(shell):
    shell.run(SET_UP)
    return shell


def sizes_and_roots(shell):
    return [(b["nbytes"], b["roots"]) for b in shell.json()["buffers"] if b["nbytes"] > 5000]


@pytest.mark.parametrize(
    "code",
    [
        "numbers()[5:7]",
        "pc.if_else(pc.greater(numbers(), 9), numbers(), None)",
        "pc.greater(numbers(10**6), 9)",
        "words()[:0]",
        "words().cast(pa.string_view())",
        "words().dictionary_encode()[:1]",
        "words().dictionary_encode()[3]",
        "lists(words().dictionary_encode())",
        "lists(numbers())[2]",
        "pa.StructArray.from_arrays([lists(numbers()), fours()[:10_000]], ['a', 'b'])[4]",
        "pa.MapArray.from_arrays([0, 1], words(), numbers())",
        "pa.UnionArray.from_sparse(pa.repeat(pa.scalar(0, 'i1'), 10**5), [words(), numbers()])",
        "pa.UnionArray.from_sparse(pa.array([0], 'i1'), [lists(numbers())[:1]])[0]",
        "pa.UnionArray.from_dense(pa.array([0], 'i1'), pa.array([0], 'i4'), [lists(numbers())])[0]",
        "pc.run_end_encode(words())",
        "pa.RunEndEncodedArray.from_arrays([5], lists(numbers()))[1]",
        "pa.ExtensionArray.from_storage(pa.json_(), words())",
        "pa.ExtensionArray.from_storage(pa.fixed_shape_tensor(pa.int64(), [4]), fours())[1]",
        "numbers().cast(pa.decimal128(30, 2))",
        "pa.chunked_array([(part := numbers())[:5], part[9:], numbers()]); del part",
        "pa.concat_tables([pa.table({'a': numbers(), 'b': words()})] * 3)[:2]",
        "pa.record_batch({'a': numbers(), 'b': words()})",
        "through_a_stream(pa.table({'a': numbers(), 'b': words()})).select(['a'])[:1]",
        "pa.allocate_buffer(10**6)[5:9]",
        "pa.chunked_array([numbers()[:3]]).to_numpy()",
        "pa.table({'a': numbers(), 'b': numbers()}).to_pandas()",
        "pd.Series([str(n) * 5 for n in range(10**5)], dtype='string[pyarrow]').head()",
    ],
)
def test_the_size_and_the_promise_are_what_the_pool_counts(arrow, code):
    before = arrow.value("pa.total_allocated_bytes()")
    arrow.run(f"x = {code}")
    held = arrow.value("pa.total_allocated_bytes()") - before
    assert held > 100_000
    root = arrow.root("x")
    assert root["nbytes"] == root["frees"] == pytest.approx(held, abs=500)
    assert arrow.json()["warnings"] == []
    assert arrow.json("free x")["nbytes"] == root["frees"]
    assert arrow.value("pa.total_allocated_bytes()") == before


def test_a_tables_buffers_say_what_they_are(arrow):
    arrow.run("t = pa.table({'a': numbers().cast('f4'), 'b': words()})")
    described = {
        (b["dtype"], b["library"]) for b in arrow.json()["buffers"] if b["nbytes"] > 20_000
    }
    assert described == {("float32", "arrow"), ("offsets", "arrow"), ("text", "arrow")}


@pytest.mark.parametrize(
    ("lender", "borrower"),
    [
        ("np.ones(100_000)", "pa.array(n[5:9])"),
        ("np.ones((100, 1000))", "pa.Tensor.from_numpy(n[:2])"),
        ("bytes(800_000)", "pa.py_buffer(memoryview(n)[5:9])"),
        ("bytearray(800_000)", "pa.py_buffer(n)"),
        ("np.ones(100_000)", "pa.foreign_buffer(n.ctypes.data, 8, n)"),
        ("np.ones(100_000)", "pa.array(n)[:5].to_pandas()"),
        (
            "pd.DataFrame(np.ones((4, 25_000)).T, copy=False)",
            "[pa.Table.from_pandas(n).select([0]) for _ in range(2)]",
        ),
    ],
)
def test_a_borrower_keeps_all_of_its_lender(arrow, lender, borrower):
    arrow.cells(f"n = {lender}", f"a = {borrower}")
    assert sizes_and_roots(arrow) == [(800_000, ["n", "a"])]
    assert arrow.root("n")["frees"] < 5000
    arrow.run("del n")
    assert sizes_and_roots(arrow) == [(800_000, ["a"])]


def test_a_loan_does_not_explain_away_a_native_holder(arrow):
    arrow.cells(
        "import ctypes; n = np.ones(100_000); a = pa.array(n)",
        "b = [a[1:], a[2:]]; ctypes.pythonapi.Py_IncRef(ctypes.py_object(n));",
    )
    try:
        assert sizes_and_roots(arrow) == [(800_000, ["n", "a", "b", "<native>"])]
    finally:
        arrow.run("ctypes.pythonapi.Py_DecRef(ctypes.py_object(n));")


def test_a_lender_in_an_output_keeps_what_it_holds_for_its_borrower(arrow):
    arrow.cells(
        "class Tagged(np.ndarray): pass",
        "n = Tagged(10); n.extra = np.ones(100_000); a = pa.py_buffer(n)",
        "n",
        "del n",
    )
    assert arrow.buffer(100_000)["holder"] == "user"


def test_reading_a_table_of_very_many_chunks_stops_at_the_time_limit():
    import pyarrow as pa

    from jupyter_arraymem._libraries.arrow import ArrowAdapter

    adapter, column = ArrowAdapter(), pa.chunked_array([[n] for n in range(2000)])
    assert len(list(adapter.allocations(column))) == 2000
    adapter.begin_capture(lambda: False, False)
    assert len(list(adapter.allocations(column))) < 500
    assert "not measured" in adapter.unmeasured([column])


def test_a_mapped_file_is_not_counted(arrow, tmp_path):
    arrow.run(f"""
        path, t = {str(tmp_path / "t.arrow")!r}, pa.table({{'a': numbers(), 'b': words()}})
        with pa.ipc.new_file(path, t.schema) as writer: writer.write_table(t, 50_000)
        t = pa.ipc.open_file(pa.memory_map(path)).read_all()
        view, borrowed = t['a'].chunk(0).to_numpy(), pa.py_buffer(np.memmap(path, mode='r'))
        copy = pc.add(t['a'].chunk(0), 1)
    """)
    assert sizes_and_roots(arrow) == [(400_000, ["copy"])]


def test_no_code_of_the_users_runs_and_empty_shells_do_no_harm(arrow):
    arrow.run("""
        calls = []
        class Spied(pa.ExtensionArray):
            def __getattribute__(self, name): calls.append(name); raise AttributeError(name)
        class Kind(pa.ExtensionType):
            def __init__(self): super().__init__(pa.int64(), 'kind')
            def __arrow_ext_serialize__(self): calls.append('serialize'); return b''
            @classmethod
            def __arrow_ext_deserialize__(cls, *_): calls.append('deserialize'); return cls()
            def __arrow_ext_class__(self): calls.append('class'); return Spied
        a = Kind().wrap_array(numbers())
        t = pa.Table.from_arrays([Kind().wrap_array(pa.chunked_array([numbers()]))], ['a'])
        classes = pa.Array, pa.ChunkedArray, pa.Table, pa.RecordBatch, pa.Buffer, pa.Tensor, pa.ListScalar
        shells = [cls.__new__(cls) for cls in classes]
        spent = pa.table({'a': [1]}); spent.to_pandas(self_destruct=True); calls.clear()
    """)  # noqa: E501
    assert sorted(sizes_and_roots(arrow)) == [(800_000, ["a"]), (800_000, ["t"])]
    assert arrow.json()["warnings"] == []
    assert arrow.value("calls") == []


def test_what_may_hold_buffers_out_of_sight():
    import pyarrow as pa
    import pyarrow.dataset

    from jupyter_arraymem._libraries.arrow import ArrowAdapter

    table, hides = pa.table({"a": [1]}), ArrowAdapter().is_opaque
    dataset = pyarrow.dataset.dataset(table)
    opaque = dataset, dataset.scanner(), table.to_reader(), pa.BufferOutputStream()
    opaque += pyarrow.dataset.field("a").isin(table["a"]), next(iter(dataset.get_fragments()))
    assert all(hides(type(value)) for value in opaque)
    assert not any(hides(type(value)) for value in (table, table.schema, pa.int8(), {}))


def test_a_version_that_cannot_be_read_is_estimated_and_nothing_is_promised():
    run_script("""
        import pyarrow as pa, jupyter_arraymem as am
        from jupyter_arraymem._libraries import arrow
        arrow._COLUMNS += 8
        assert not am.snapshot().warnings
        t = pa.table({'a': pa.repeat(1, 10**5)})
        empty = [cls.__new__(cls) for cls in (pa.Array, pa.Table, pa.Buffer, pa.Tensor)]
        spent = pa.table({'a': [1]}); spent.to_pandas(self_destruct=True)
        snapshot = am.snapshot()
        [warning] = snapshot.warnings
        assert f'pyarrow {pa.__version__} cannot be read' in warning and 'estimate' in warning
        assert [(b.nbytes, b.dtype) for b in snapshot.buffers] == [(800_000, 'estimate')]
        assert [(r.nbytes, r.frees) for r in snapshot.roots if r.name == 't'] == [(800_000, 0)]

        calls = []
        class Kind(pa.ExtensionType):
            def __init__(self): super().__init__(pa.int64(), 'kind')
            def __arrow_ext_serialize__(self): return b''
            @classmethod
            def __arrow_ext_deserialize__(cls, *_): calls.append(cls); return cls()
        t = pa.Table.from_arrays([Kind().wrap_array(t['a'])], ['a']); calls.clear()
        assert am.snapshot().warnings == snapshot.warnings
        assert not calls
    """)


def test_looking_imports_nothing_and_keeps_nothing_in_the_pool():
    run_script("""
        import sys, pyarrow as pa, jupyter_arraymem as am
        am.snapshot()
        b, before = pa.py_buffer(bytes(10**6)), set(sys.modules)
        assert am.snapshot().totals['user'] == 10**6
        assert set(sys.modules) == before and pa.total_allocated_bytes() == 0
    """)


@on_linux
def test_free_hands_back_what_the_pool_keeps():
    run_script(
        """
        import psutil, pyarrow as pa, jupyter_arraymem as am
        resident = lambda: psutil.Process().memory_info().rss
        large = [pa.repeat(pa.scalar(1), 2**20) for _ in range(30)][::6]
        before = resident()
        am.free()
        assert before - resident() > 2**27
        """,
        env={"ARROW_DEFAULT_MEMORY_POOL": "mimalloc", "MIMALLOC_PURGE_DELAY": "600000"},
    )


def test_what_a_dataset_keeps_is_warned_of_and_not_counted_as_freed(shell):
    shell.cells(
        "import pyarrow as pa, pyarrow.compute as pc, pyarrow.dataset as ds",
        "t = pa.table({'a': pc.add(pa.array(np.arange(2**20)), 1)}); kept = ds.dataset(t)",
    )
    [warning] = shell.json()["warnings"]
    assert "pyarrow.InMemoryDataset in kept" in warning
    done = shell.json("free t")
    assert done["nbytes"] < 1024
    assert "8.0 MiB is not counted as freed" in done["notes"][-1]


def test_the_head_of_a_variables_table_is_no_cause_for_a_notice(shell, unhurried, monkeypatch):
    monkeypatch.setattr(Allowance, "allows", lambda _, scan: scan != "notebook")
    shell.cells("import pyarrow as pa", "table = pa.table({'text': ['abc' * 100] * 10**4})")
    shell.run("%config ArrayMem.notice_threshold = '1MB'")
    assert "Up to" not in shell.run("table.slice(0, 5)")
    monkeypatch.setattr(Allowance, "allows", lambda *_: True)
    assert "of arrays is held by Out[" in shell.run("del table")

"""Polars, held to its allocator's own counter."""

import os
import sys

import pytest
from harness import ROOT, run_script
from harness.process import Process

from jupyter_arraymem._tracking.allowance import Allowance

SET_UP = """
import datetime, gc, sys, numpy as np, polars as pl
def numbers(n=500_000): return pl.int_range(n, eager=True).alias('a')
def words(): return ('long enough for a buffer ' + numbers(100_000).cast(pl.String)).alias('b')
def allocated(): return sys.modules['polars._plr']._estimate_memory_usage()
"""


@pytest.fixture(scope="module")
def process():
    """By default the counter lags by megabytes. pyarrow cannot be imported here."""
    with Process({"POLARS_OOC_DRIFT_THRESHOLD": "0"}) as process:
        process.cells("import sys; sys.modules['pyarrow'] = None", SET_UP)
        yield process


@pytest.fixture
def polars(shell):
    shell.cells(SET_UP, "import pyarrow as pa")
    return shell


def sizes_and_roots(shell):
    buffers = shell.json()["buffers"]
    return sorted((b["nbytes"], b["roots"]) for b in buffers if b["nbytes"] > 5000)


@pytest.mark.parametrize(
    "code",
    [
        "numbers().head()",
        "numbers().to_frame().tail(1)",
        "numbers().cast(pl.Int8, wrap_numerical=True).scatter(3, None)[3:9]",
        "numbers(4 * 10**6) > 7",
        "numbers().cast(pl.Datetime).head()",
        "numbers().cast(pl.Decimal(30, 2))",
        "(numbers() % 2).cast(pl.String).cast(pl.Categorical)",
        "(numbers() % 2).cast(pl.String).cast(pl.Enum(['0', '1'])).implode()",
        "numbers().reshape((-1, 4))[3:5]",
        "numbers().reshape((-1, 4)).arr.to_list().head()",
        "pl.DataFrame([numbers(), numbers().alias('b') > 3]).to_struct()[3:]",
        "numbers().implode().to_frame()",
        "numbers().reshape((1, -1)).to_frame()",
        "pl.DataFrame({'n': [1, 2]}).with_columns(a=pl.lit(numbers()).implode())",
        "numbers().ext.to(pl.Extension('mine', pl.Int64))",
        "pl.concat([numbers().head(), numbers().tail()] * 2, rechunk=False)",
        "numbers().to_frame().with_columns(b=1, c=None, d=pl.lit('text'))",
        "numbers().to_frame().with_columns(b=1); x['b']; x",
        "pl.Series([None, object()] * 50_000, dtype=pl.Object)",
        "numbers()[3:9].to_numpy()",
    ],
)
def test_the_size_and_the_promise_are_what_the_allocator_counts(process, code):
    process.run(f"x = {code}; None")
    held = process.value("allocated()")
    root, report = process.root("x"), process.json()
    assert process.value("allocated()") == pytest.approx(held, abs=20_000)
    assert report["warnings"] == []
    assert process.json("free x")["nbytes"] == root["frees"] == root["nbytes"] > 400_000
    assert held - process.value("allocated()") == pytest.approx(root["frees"], abs=20_000)


@pytest.mark.parametrize("then", ["", ".head()", ".cast(pl.Binary).implode()"])
def test_text_counts_its_views_and_its_buffers(process, then):
    process.run(f"x = words(){then}")
    text = sum(len(f"long enough for a buffer {n}") for n in range(100_000))
    assert process.root("x")["frees"] == pytest.approx(16 * 100_000 + text, abs=100)
    process.run("del x")


def test_looking_fills_in_no_literal_and_joins_no_chunks(polars):
    polars.run("x = pl.concat([numbers().to_frame()] * 2, rechunk=False).with_columns(b=1)")
    state = "x.estimated_size(), x.to_series().n_chunks()"
    before = polars.value(f"[{state}]")
    assert sizes_and_roots(polars) == [(4_000_000, ["x"])]
    assert polars.value(f"[{state}]") == before == [8_000_004, 2]


def test_slices_of_a_frame_that_was_never_seen_share_its_buffers(polars):
    polars.run(
        "df = pl.DataFrame([numbers(100_000), words()]); a, b = df.head(), df.tail(); del df"
    )
    buffers = sizes_and_roots(polars)
    assert {tuple(roots) for _, roots in buffers} == {("a", "b")}
    assert (800_000, ["a", "b"]) in buffers


@pytest.mark.parametrize("holder", ["df.lazy()", "df.head().lazy()", "pl.lit(df['a'])"])
def test_what_a_lazy_frame_holds_is_not_promised(polars, holder):
    polars.cells("df = numbers().to_frame()", f"lazy = {holder}", "df", "del df")
    assert polars.buffer(500_000)["holder"] == "native"
    assert polars.json("free --dry-run")["nbytes"] == 0
    polars.run("del lazy")
    assert polars.buffer(500_000)["holder"] == "output"


@pytest.mark.parametrize(
    ("lender", "borrower"),
    [
        ("np.ones(100_000)", "pl.Series(n[5:9])"),
        ("np.ones((50_000, 2), order='F')", "pl.DataFrame(n).select(pl.first())"),
        ("pa.repeat(1, 100_000)", "pl.from_arrow(n[5:9])"),
        ("pa.table({'a': np.ones(100_000)})", "pl.DataFrame(n).head()"),
        ("numbers(100_000)", "n.head().to_arrow()"),
        ("numbers(100_000).to_frame()", "pa.table(n.head())"),
        ("numbers(100_000)", "n.head().to_numpy()"),
    ],
)
def test_a_borrower_keeps_all_of_its_lender(polars, lender, borrower):
    polars.cells(f"n = {lender}", f"a = {borrower}")
    assert sizes_and_roots(polars) == [(800_000, ["n", "a"])]
    polars.run("del n")
    assert sizes_and_roots(polars) == [(800_000, ["a"])]


@pytest.mark.parametrize(
    "code",
    [
        "words()",
        "words().implode()",
        "(numbers() % 2).cast(pl.String).cast(pl.Enum(['0', '1']))",
        "pl.DataFrame([numbers(100_000).scatter(3, None), words()]).to_struct()[3:]",
    ],
)
@pytest.mark.parametrize("level", ["oldest", "newest"])
def test_what_arrow_has_from_polars_is_not_held_natively(polars, code, level):
    polars.run(f"s = {code}; a = s.to_arrow(compat_level=pl.CompatLevel.{level}())")
    assert {root for _, roots in sizes_and_roots(polars) for root in roots} == {"s", "a"}
    assert polars.json()["warnings"] == []


def test_free_releases_a_lender_that_arrow_had_through_polars(polars):
    polars.run("a = pl.Series(watch('lender', np.ones(100_000))).to_arrow()")
    assert polars.json("free a")["nbytes"] == 800_000
    assert not polars.alive()


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux lists its mappings")
def test_a_mapped_file_is_not_counted(polars, tmp_path):
    polars.run(f"""
        path = {str(tmp_path / "t.arrow")!r}
        pl.DataFrame([numbers(100_000)]).write_ipc(path)
        mapped = pl.from_arrow(pa.ipc.open_file(pa.memory_map(path)).read_all())
        lent = pl.Series(np.asarray(np.memmap(path, mode='r')))
        copy = mapped['a'] + 1
    """)
    assert sizes_and_roots(polars) == [(800_000, ["copy"])]


def test_what_may_hold_buffers_out_of_sight():
    import polars as pl

    from jupyter_arraymem._libraries.polars import PolarsAdapter

    lazy, hides = pl.LazyFrame({"a": [1]}), PolarsAdapter().is_opaque
    opaque = lazy._ldf, lazy.group_by("a").lgb, pl.lit(1)._pyexpr, pl.SQLContext()._ctxt
    assert all(hides(type(value)) for value in opaque)
    assert not any(hides(type(value)) for value in (lazy, lazy.collect()._df, {}))


def test_what_cannot_be_read_is_estimated_and_hides_no_other_column():
    run_script("""
        import polars as pl, jupyter_arraymem as am
        from jupyter_arraymem._libraries import polars
        del polars._CHUNKS_AT[14]
        df = pl.select(a=pl.int_range(10**5), b=pl.int_range(10**5).cast(pl.Date))
        snapshot = am.snapshot()
        sizes = {b.dtype: b.nbytes for b in snapshot.buffers}
        assert sizes == {'int64': 800_000, 'estimate': 400_000}
        assert [r.frees for r in snapshot.roots if r.name == 'df'] == [800_000]
        assert f'Polars {pl.__version__} cannot be read' in snapshot.warnings[0]
        del df
        assert not am.snapshot().warnings
    """)


@pytest.mark.parametrize("version", ["2.99.0", "1.12.0"])
def test_an_unknown_layout_is_estimated_and_nothing_is_promised(version):
    run_script(f"""
        import polars as pl, jupyter_arraymem as am
        from jupyter_arraymem._libraries import polars
        polars._VALUE, pl.__version__ = polars._VALUE - 8, {version!r}
        df = pl.select(a=pl.int_range(10**5)).with_columns(b=1.5)
        half = df['a'][50_000:]
        snapshot = am.snapshot()
        assert [b.dtype for b in snapshot.buffers] == ['estimate'] * 2
        roots = {{r.name: (r.nbytes, r.frees) for r in snapshot.roots}}
        assert (roots['df'], roots['half']) == ((800_008, 0), (400_000, 0)), roots
        assert 'estimate' in snapshot.warnings[0]
        assert df.estimated_size() == 800_008
    """)


def test_a_bad_address_is_an_error_and_not_a_crash():
    from jupyter_arraymem._process.memory import Guarded, UnreadableError

    text = bytes(range(8)) * 2000
    with Guarded() as words:
        for address in (0, 8, 2**63, 2**64 - 8):
            with pytest.raises(UnreadableError):
                words(address, 2)
        assert words(id(text) + 32, 2000) == [int.from_bytes(text[:8], sys.byteorder)] * 2000


@pytest.mark.parametrize(("first", "count"), [(0, 4), pytest.param(4, 6, marks=pytest.mark.repeat)])
def test_every_holder_and_promise_in_random_notebooks_is_what_the_allocators_count(first, count):
    run_script(
        f"""
        import runpy, sys
        sys.argv[1:] = '{first}', '{count}', 'columnar', 'frozen'
        runpy.run_module('harness.notebooks', run_name='__main__')
        """,
        env={"PYTHONPATH": os.pathsep.join([str(ROOT / "tests"), str(ROOT)])},
    )


def test_a_lazy_frame_is_named_and_free_says_that_polars_is_late(shell):
    shell.cells("import polars as pl", "pl.select(a=pl.int_range(2**20)).lazy()")
    assert "cannot be measured (polars.PyLazyFrame)" in shell.run("%live_arrays free")
    shell.run("pl.select(a=pl.int_range(2**20))")
    assert "within a few seconds" in shell.run("%live_arrays free")


def test_the_head_of_a_variables_frame_is_no_cause_for_a_notice(shell, unhurried, monkeypatch):
    monkeypatch.setattr(Allowance, "allows", lambda _, scan: scan != "notebook")
    shell.cells(
        "import polars as pl", "frame = pl.DataFrame({'x': pl.int_range(10**6, eager=True)})"
    )
    shell.run("%config ArrayMem.notice_threshold = '1MB'")
    assert "Up to" not in shell.run("frame.head()")
    assert "of arrays is held by Out[" in shell.run("del frame")

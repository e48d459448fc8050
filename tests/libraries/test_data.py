"""The tables, images and handles of the libraries for data."""

import pytest
from harness import Kernel

MiB = 2**20
TEXTS = "texts = [f'{i:200}' for i in range(50_000)]; numbers = np.arange(50_000.0)"


def sizes(shell, target):
    return {part["name"]: part["nbytes"] for part in shell.json(f"tree {target}")["children"]}


def in_use(shell):
    return sum(shell.json()["totals"].values())


@pytest.mark.parametrize(
    ("whole", "as_lists"),
    [
        ("pa.table({'note': texts, 'x': numbers})", "head.to_pydict()"),
        ("pa.record_batch({'note': texts, 'x': numbers})", "head.to_pydict()"),
        ("pa.chunked_array([texts[:999], texts[999:]])[999:]", "head.to_pylist()"),
        ("pl.DataFrame({'note': texts, 'x': numbers, 'l': [[n] for n in numbers]})", "head.rows()"),
        ("pl.Series('note', texts)", "head.to_list()"),
        ("xr.DataArray(np.ones((50_000, 20)), {'t': numbers}, ('t', 'y'))", "head.to_dict()"),
    ],
)
def test_a_slice_is_called_a_view_and_its_copy_frees_what_it_says(shell, whole, as_lists):
    shell.cells("import polars as pl, pyarrow as pa, xarray as xr", TEXTS)
    shell.run(f"head = {whole}[:100]; expected = {as_lists}; del texts, numbers")
    why, before = shell.json("why head"), in_use(shell)
    assert any(note.startswith("A view of ") for note in why["notes"])
    shell.run(why["remedies"][0]["code"])
    assert in_use(shell) < MiB / 8
    assert why["remedies"][0]["frees"] == pytest.approx(before, rel=0.01)
    assert shell.value(f"{as_lists} == expected")


def test_no_copy_is_offered_that_would_keep_the_text_in_lists(shell):
    shell.cells("import polars as pl", TEXTS, "head = pl.Series([[t] for t in texts])[:100]")
    assert not shell.json("why head").get("remedies")


@pytest.mark.parametrize(
    "whole",
    [
        "pa.array(texts).dictionary_encode()",
        "pa.array(texts, pa.string_view())",
        "pl.Series([{'a': t} for t in texts])",
    ],
)
def test_no_copy_is_offered_that_would_share_the_buffers(shell, whole):
    shell.cells("import polars as pl, pyarrow as pa", TEXTS, f"head = {whole}[:100]")
    assert shell.json("why head")["remedies"] == []


@pytest.mark.parametrize(
    "table",
    [
        "__import__('pyarrow').table(columns)",
        "__import__('polars').DataFrame(columns)",
        "__import__('datasets').Dataset.from_dict(columns)",
        "__import__('xarray').Dataset({k: ('row', np.array(v, dtype=type(v[0]) is str and 'S' or None)) for k, v in columns.items()})",  # noqa: E501
    ],
)
def test_a_table_is_shown_and_asked_about_by_its_columns(shell, table):
    shell.cells(
        TEXTS,
        f"columns = {{'note': texts, 'x': numbers}}; t = {table}; del columns, texts, numbers",
    )
    parts = sizes(shell, "t")
    assert (parts["['note']"], parts["['x']"]) == (pytest.approx(10**7, rel=0.1), 400_000)
    assert not [name for name in parts if "._" in name]
    assert shell.json("tree t['x']")["nbytes"] == 400_000
    assert not [
        path for buffer in shell.json()["buffers"] for path in buffer["paths"] if "._" in path
    ]


def test_a_sparse_matrix_is_shown_by_its_documented_arrays(shell):
    shell.run("import scipy.sparse as sp; m = sp.random(100, 100, 0.5); c = m.tocsr()")
    assert sizes(shell, "m") == {".data": 40_000, ".row": 20_000, ".col": 20_000}
    assert sizes(shell, "c") == {".data": 40_000, ".indices": 20_000, ".indptr": 404}


def test_a_dataset_on_disk_is_mapped_by_its_columns(shell, tmp_path):
    shell.cells(TEXTS, "import datasets; datasets.disable_progress_bars()")
    shell.run(f"""
        datasets.Dataset.from_dict({{'note': texts, 'x': numbers}}).save_to_disk({str(tmp_path)!r})
        ds = datasets.load_from_disk({str(tmp_path)!r}); del texts, numbers
    """)
    root, parts = shell.root("ds"), shell.json("tree ds")["children"]
    assert (root["nbytes"] < 4096, root["mapped"]) == (True, pytest.approx(10.6e6, rel=0.02))
    assert {part["name"]: part.get("mapped") for part in parts}["['x']"] == pytest.approx(
        400_000, rel=0.02
    )


def test_pretrained_weights_are_buffers_in_a_mapped_file(shell, tmp_path):
    shell.run(f"""
        import torch, transformers
        config = transformers.GPT2Config(n_layer=1, n_embd=128, n_head=2, vocab_size=9000)
        transformers.GPT2Model(config).save_pretrained({str(tmp_path)!r})
        model = transformers.GPT2Model.from_pretrained({str(tmp_path)!r})
    """)
    root = shell.root("model")
    assert root["mapped"] == pytest.approx(root["nbytes"], rel=0.05)
    shell.run("with torch.no_grad(): model.wte.weight += 1")
    assert root["mapped"] - shell.root("model")["mapped"] == pytest.approx(9000 * 128 * 4, rel=0.02)


def test_an_optimizers_state_is_named_by_its_weights(shell):
    shell.run("""
        import torch
        net = torch.nn.ModuleDict({'head': torch.nn.Linear(64, 64)})
        opt = torch.optim.Adam(net.parameters()); net.head(torch.ones(64)).sum().backward(); opt.step()
    """)  # noqa: E501
    state = shell.json("tree opt")["children"][0]["children"]
    assert [part["name"] for part in state] == ["[net['head'].weight]", "[net['head'].bias]"]
    assert shell.json("tree opt.state[net.head.weight]['exp_avg']")["nbytes"] == 64 * 64 * 4


def test_images_are_buffers_and_a_mapped_array_counts_once(shell):
    shell.cells(
        "from PIL import Image",
        "kept = {mode: Image.new(mode, (300, 200)) for mode in ('L', 'I;16', 'RGB', 'F')}",
        "[Image.fromarray(watch('pixels', np.ones((500, 400), 'u1'))), kept['L'].convert('RGBA')]",
    )
    assert sizes(shell, "kept") == {
        "['RGB']": 240_000,
        "['F']": 240_000,
        "['I;16']": 120_000,
        "['L']": 60_000,
    }
    assert shell.json()["totals"]["output"] == 200_000 + 240_000
    assert (shell.json("free")["nbytes"], shell.alive()) == (440_000, set())


@pytest.mark.parametrize(
    ("code", "kind", "release"),
    [
        ("import xgboost; d = xgboost.DMatrix(np.ones((9, 9)))", "xgboost.DMatrix", "del d"),
        (
            "import lightgbm; d = lightgbm.Dataset(np.eye(9)).construct()",
            "lightgbm.Dataset",
            "del d",
        ),
        (
            "import duckdb; d = {'db': duckdb.connect()}",
            "duckdb.DuckDBPyConnection",
            "d['db'].close()",
        ),
    ],
)
def test_what_cannot_be_measured_is_named_with_the_way_to_let_go(shell, code, kind, release):
    shell.run(code)
    found = [each for each in shell.json()["unmeasured"] if each["root"] == "d"]
    assert [(each["kind"], each["release"]) for each in found] == [(kind, release)]
    assert f"with all that it has only in memory: {release}" in shell.run("%live_arrays why d")


def test_duckdbs_default_connection_is_named_and_its_release_works():
    with Kernel() as kernel:
        kernel.run("""
            import duckdb as db
            db.sql('set enable_progress_bar = false')
            db.sql('create table t as select i, random() a, random() b from range(16000000) r(i)')
        """)
        before = kernel.json()["process"]["resident"]
        lead = "To let go of duckdb's default connection, and of what it has only in memory: "
        [line] = [each for each in kernel.run("%live_arrays --text").splitlines() if lead in each]
        kernel.cells(line.removeprefix(lead), "%live_arrays free")
        assert before - kernel.json()["process"]["resident"] > 200 * MiB

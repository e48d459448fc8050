"""Frames by their columns, views by what they show, and the plain objects in a tree."""

import random
from importlib.util import find_spec

import pytest

# Colab's versions have pandas 2.
pytestmark = [pytest.mark.colab, pytest.mark.newest]

MiB = 2**20
COLUMNS = [
    *(f"chance.integers(0, 99, n).astype({dtype!r})" for dtype in ("i1", "i4", "i8", "u2", "?")),
    *("chance.random(n)", "chance.random(n).astype('f4')", "chance.random(n) + 1j"),
    *(f"pd.array(chance.integers(0, 2, n)).astype({d!r})" for d in ("Int64", "Float32", "boolean")),
    *(
        f"pd.Series(texts({k}), dtype={d!r})"
        for k in ("3", "n")
        for d in ("O", "str", "string[python]")
    ),
    "pd.Series([f'{i}' * (i % 50) for i in range(n)], dtype=object)",
    "pd.Series([None if i % 3 else f'text {i}' for i in range(n)], dtype=object)",
    "pd.Series([f'{i}'.encode() for i in range(n)])",
    "pd.Series(chance.random(n), dtype=object)",
    "pd.Series(days).dt.date",
    *("pd.Categorical(texts(7))", "pd.Categorical(texts(n // 4))", "pd.cut(chance.random(n), 5)"),
    *("days", "days.tz_localize('UTC')", "days - days[0]", "days.to_period('D')"),
    "pd.interval_range(0, n).array",
    "pd.arrays.SparseArray(np.where(chance.random(n) < 0.3, 1.0, np.nan))",
]
if find_spec("pyarrow"):
    COLUMNS += ["pd.array(np.arange(n), 'int64[pyarrow]')", "pd.array(texts(n), 'string[pyarrow]')"]
STEPS = [
    "df",
    "df.copy()",
    "df.iloc[: n // 3]",
    "df.iloc[::2]",
    "df[df.columns[::-1]]",
    "df.sample(frac=0.5)",
]


def sizes(part):
    return {each["name"]: each["nbytes"] + each["python"] for each in part["children"]}


@pytest.mark.parametrize("seed", range(12))
def test_each_column_of_a_random_frame_has_the_size_that_pandas_gives(shell, seed):
    chance = random.Random(seed)
    chosen = [*COLUMNS[seed::12], *chance.choices(COLUMNS, k=9)]
    shell.run(f"""
        import pandas as pd
        n, chance = {chance.choice([300, 5000, 60_000])}, np.random.default_rng({seed})
        days = pd.date_range('2024-01-01', periods=n, freq='h')
        def texts(k): return [f'the text number {{i}}' for i in chance.integers(0, k, n)]
        df = pd.DataFrame(dict(enumerate([{", ".join(chosen)}])))
        df = {STEPS[seed % len(STEPS)]}
    """)
    parts = {part["name"]: part for part in shell.json("tree df")["children"]}
    assert sum(part["nbytes"] for part in parts.values()) == shell.root("df")["nbytes"]
    truth = shell.value("df.memory_usage(index=False, deep=True).to_dict()")
    for label, nbytes in truth.items():
        part = parts[f"[{label}]"]
        size = part["nbytes"] + part["python"]
        is_near = [
            each == pytest.approx(nbytes, rel=0.1) for each in (size, size + part.get("shared", 0))
        ]
        assert any(is_near), (chosen[int(label)], part, nbytes)
    assert not [name for name in parts if "._" in name]


def test_text_leads_and_its_remedy_promises_the_strings(shell):
    shell.run("""
        import pandas as pd
        df = pd.DataFrame(np.ones((50_000, 6)), columns=['price', 'tax', *'abcd'])
        df['note'] = pd.Series(['y' * 200 + str(i) for i in range(50_000)], dtype=object)
    """)
    truth = shell.value("int(df['note'].memory_usage(deep=True))")
    text = shell.run("%live_arrays tree df")
    columns = [line.split()[0] for line in text.splitlines()[1:] if "rounding" not in line]
    assert columns[:3] == ["['note']", "['price']", "['tax']"]
    [remedy] = shell.json("why df")["remedies"]
    assert (remedy["code"], remedy["frees"]) == ("del df['note']", pytest.approx(truth, rel=0.05))
    before = shell.root("df")
    shell.run(remedy["code"])
    after = shell.root("df")
    gone = sum(before[field] - after[field] for field in ("nbytes", "python"))
    assert gone == pytest.approx(remedy["frees"], rel=0.01)


def test_labels_of_any_kind_and_an_array_in_each_row(shell):
    shell.run("""
        import pandas as pd
        wide = pd.DataFrame(np.ones((999, 2)), columns=pd.to_datetime(['2024-03-01', '2024-03-02']))
        deep = pd.DataFrame(np.ones((999, 2)), columns=pd.MultiIndex.from_tuples([('a', 1), ('a', 2)]))
        rows = pd.DataFrame({'small': [np.ones(9) for _ in range(99)], 'large': [np.ones(999) for _ in range(99)]})
    """)  # noqa: E501
    assert sizes(shell.json("tree wide"))["[pd.Timestamp('2024-03-02')]"] == 7992
    assert shell.json("tree deep['a', 2]")["nbytes"] == 7992
    parts = {part["name"]: part["nbytes"] for part in shell.json("tree rows")["children"]}
    assert (parts["['large']"], parts["['small']"]) == (99 * (7992 + 8), 99 * (72 + 8))


def test_groups_have_their_own_shares(shell):
    shell.run("""
        import pandas as pd
        days = pd.date_range('2024-03-01', periods=3).repeat([10, 9000, 900])
        groups = dict(list(pd.DataFrame({'day': days, 'x': np.ones(9910)}).groupby('day')))
    """)
    found = sizes(shell.json("tree groups"))
    assert list(found)[:3] == [f"[pd.Timestamp('2024-03-0{day}')]" for day in (2, 3, 1)]
    truth = shell.value("int(groups[pd.Timestamp(2024, 3, 2)].memory_usage().sum())")
    assert found["[pd.Timestamp('2024-03-02')]"] == pytest.approx(truth, rel=0.02)


def test_views_get_what_they_show_and_the_rest_stands_apart(shell):
    shell.run("""
        a, b = np.ones(10_000), np.ones(1000)
        d = {'views': {'few': a[:10], 'more': a[10:1010]}, 'head': b[:10], 'all': b}; del a, b
    """)
    top = shell.json("tree d")
    assert sizes(top) == {"['views']": 80_000, "['all']": 8000}
    rest = ".<rest of larger arrays>"
    assert sizes(top["children"][0]) == {rest: 71_920, "['more']": 8000, "['few']": 80}
    assert shell.json(f"why d['views']{rest}")["buffers"][0]["nbytes"] == 80_000
    assert sizes(shell.json("tree d --by dtype")) == {"float64": 88_000}


@pytest.mark.parametrize("dtype", ["object", "str"])
@pytest.mark.parametrize("index", ["None", "texts"])
def test_a_slice_with_text_is_called_a_view_and_its_copy_leaves_the_rest(shell, dtype, index):
    shell.run(f"""
        import pandas as pd
        texts = pd.Index([f'{{i:200}}' for i in range(50_000)], dtype={dtype!r})
        df = pd.DataFrame({{'note': texts + '.', 'x': np.arange(50_000.0)}}, index={index})
        head = df.iloc[:100]; expected = head.to_dict(); del df, texts
    """)
    why = shell.json("why head")
    assert any(note.startswith("A view of ") for note in why["notes"])
    before = shell.root("head")
    shell.run(why["remedies"][0]["code"])
    after = shell.root("head")
    assert after["nbytes"] + after["python"] < MiB / 8
    gone = sum(before[field] - after[field] for field in ("nbytes", "python"))
    assert why["remedies"][0]["frees"] == pytest.approx(gone, rel=0.02)
    assert shell.value("head.to_dict() == expected")


def test_an_index_has_what_it_keeps_for_lookups(shell):
    shell.run("import pandas as pd, tracemalloc; pd.Index(['a']).get_loc('a')")
    shell.run("index = pd.Index([f'{i:40}' for i in range(50_000)])")
    before = shell.root("index")
    shell.run("""
        tracemalloc.start(); index.get_loc(index[5])
        taken = tracemalloc.get_traced_memory()[0]; tracemalloc.stop()
    """)
    after = shell.root("index")
    grown = sum(after[field] - before[field] for field in ("nbytes", "python"))
    assert grown == pytest.approx(shell.value("taken"), rel=0.1)
    top = shell.json("tree index")
    assert top["python"] == pytest.approx(after["python"], rel=0.02)


def test_plain_objects_count_under_their_own_entries(shell):
    shell.run("""
        run = {'w': np.ones(2**17), 'log': {'lines': [f'{i:999}' for i in range(4000)]}, 'seed': 1}
    """)
    top = shell.json("tree run")
    assert sizes(top) == {"['log']": pytest.approx(4 * MiB, rel=0.05), "['w']": MiB}
    assert (top["nbytes"], top["children"][0]["nbytes"]) == (MiB, 0)
    assert "['log']['lines']" in shell.run("%live_arrays tree run").splitlines()[1]
    assert shell.json("why run")["remedies"][0]["code"] == "del run['log']"


def test_a_row_says_what_its_columns_share_and_like_frames_get_one_loop(shell):
    shell.run("""
        import pandas as pd
        df = pd.DataFrame({'k': np.arange(200_000) % 4, 'n': np.int32(7), 'x': 0.5})
        df['note'] = pd.Series([f'{i:15}' for i in range(200_000)], dtype=object)
        parts = {key: part.copy() for key, part in df.groupby('k')}
    """)
    [row] = [line for line in shell.run("%live_arrays --text").splitlines() if line[:5] == "  df "]
    assert "shares 12.2 MiB of Python objects; ['note']" in row
    [code] = [each["code"] for each in shell.json("savings")["savings"] if "parts" in each["code"]]
    assert code.count("for ") == 1
    shell.run(code)
    assert shell.value("[part['k'].dtype.itemsize for part in parts.values()]") == [2] * 4

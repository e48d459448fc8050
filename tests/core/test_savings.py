"""What `savings` lists, held to what its code does."""

import json

import pytest
from harness import hoards

from jupyter_arraymem._commands import savings as command
from jupyter_arraymem._explain.savings.survey import Survey
from jupyter_arraymem._libraries.jax import values as jax_values

pytestmark = [pytest.mark.colab, pytest.mark.oldest, pytest.mark.newest]

MiB = 2**20
N = 2**19


def found(shell, kind=None):
    return [each for each in shell.json("savings")["savings"] if kind in (None, each["kind"])]


def in_use(shell):
    report = shell.json()
    python = [each["python"] for each in (*report["roots"], *report["groups"])]
    return sum(report["totals"].values()) + sum(python)


def follow(shell, savings):
    for saving in savings:
        before = in_use(shell)
        shell.run(saving["code"])
        assert before - in_use(shell) == pytest.approx(saving["frees"], rel=0.03), saving


@pytest.fixture(params=["host", "device"])
def anywhere(request, monkeypatch):
    """JAX's arrays are read as they are on a CPU, or as on an accelerator."""
    if request.param == "device":
        monkeypatch.setattr(jax_values, "_HOST_PLATFORMS", set())


@pytest.mark.usefixtures("anywhere")
def test_only_a_tree_with_every_value_is_a_duplicate(shell):
    shell.run(f"""
        params = {{'w': jnp.arange({N}.0).at[5].set(jnp.nan), 'b': jnp.arange(9.0)}}
        restored = jax.tree.map(jnp.copy, params)
        moved = {{'w': params['w'].at[12345].add(1), 'b': params['b']}}
        signed = {{'w': params['w'].at[0].set(-0.0), 'b': params['b']}}
        biased = {{'w': params['w'].copy(), 'b': params['b'] + 1}}
        reshaped = params['w'].reshape(2, -1).copy()
        jax.block_until_ready((restored, moved, signed, biased, reshaped));
    """)
    programs = shell.json()["programs"]
    [saving] = found(shell)
    assert saving == {
        **{"kind": "duplicate", "roots": ["params", "restored"], "code": "del restored"},
        **{"frees": 4 * N + 36, "loses": "restored, whose values params has too"},
        "keeps_values": True,
    }
    report = shell.json()
    assert (report["programs"], report["totals"]["user"]) == (
        programs,
        sum(report["totals"].values()),
    )
    follow(shell, [saving])


@pytest.mark.usefixtures("anywhere")
def test_a_checkpoint_in_another_library_and_one_entry_of_it(shell):
    shell.run(f"""
        params = {{'w': jnp.arange({N}.0).reshape(8, -1).block_until_ready()}}
        values = np.asfortranarray(np.arange({N}, dtype='f4').reshape(8, -1))
        saved = {{'params': {{'w': values}}, 'noise': np.random.rand({N})}}; del values
    """)
    assert [each["code"] for each in found(shell)] == ["del saved['params']"]
    follow(shell, found(shell))


def test_of_equal_variables_the_one_in_use_stays(shell):
    shell.cells(f"a = np.random.rand({N})", "b, c = a.copy(), a.copy(); same = c", "b.sum();")
    shell.run("def score(): return same[0]")
    assert sorted(each["code"] for each in found(shell)) == ["del a", "del b"]
    shell.run("b.sum();")
    [last] = [each for each in found(shell) if "same" in each["code"]]
    assert last["code"] == "del c, same"
    assert last["loses"].endswith("the name is in the code of score")


def test_what_else_a_duplicate_has_is_never_lost_unsaid(shell):
    shell.run(f"""
        a = np.random.rand({N})
        with_a_step = {{'w': a.copy(), 'step': 7}}
        with_much = [a.copy(), [f'{{i:999}}' for i in range(4000)]]
        a.sum();
    """)
    [saving] = found(shell, "duplicate")
    assert (saving["code"], saving["keeps_values"]) == ("del with_a_step", False)
    assert "maybe not all else" in saving["loses"]


def test_a_copy_of_a_frame_is_one_unless_a_value_or_a_label_differs(shell):
    shell.run(f"""
        import pandas as pd
        def read(): return pd.DataFrame({{'x': np.arange({N}) / 7, 's': [f'{{i}}' for i in range({N})]}})
        df, again, edited, renamed = read(), read(), read(), read().rename(columns={{'x': 'y'}})
        edited.loc[54321, 's'] = 'other'
    """)  # noqa: E501
    savings = found(shell, "duplicate")
    assert [each["code"] for each in savings] == ["del again"]
    follow(shell, savings)


@pytest.mark.parametrize(
    ("original", "other"),
    [
        ("{'train': x, 'test': y}", "{'train': y.copy(), 'test': x.copy()}"),
        ("[x, y, x + y]", "[y, x, x + y]"),
        ("[x, y]", "[y.copy(), x.copy()]"),
        ("pd.Series(x)", "pd.Series(x.copy(), index=range(5, len(x) + 5))"),
        ("pd.Series(x, name='a')", "pd.Series(x.copy(), name='b')"),
        (
            "pd.DataFrame({'a': x, 'b': times})",
            "a.assign(b=a.b.dt.tz_convert('Asia/Tokyo')).copy()",
        ),
        ("pd.DataFrame({'a': x, 'b': pd.array(y)})", "a.copy(); b.attrs['unit'] = 'K'"),
        ("pd.Series(x, times)", "pd.Series(x.copy(), times.copy(deep=True).tz_convert('CET'))"),
        ("sparse.csr_matrix(x.reshape(2**10, -1))", "a.T.copy()"),
    ],
)
def test_equal_arrays_that_mean_something_else_are_no_duplicate(shell, original, other):
    if "sparse" in original:
        pytest.importorskip("scipy")
        shell.run("from scipy import sparse")
    shell.run(f"""
        import copy, pandas as pd
        x, y = np.random.rand({N}), np.random.rand({N})
        times = pd.date_range('2024', periods={N}, freq='s', tz='UTC')
        a = {original}; b = {other}; c = copy.deepcopy(a)
        del x, y, times; gc.collect();
    """)
    assert [sorted(each["roots"]) for each in found(shell, "duplicate")] == [["a", "c"]]


def test_a_later_saving_says_that_it_takes_the_last_copy(shell):
    shell.cells(f"a = np.random.rand({N})", "b = a.copy()", *["pass"] * 21)
    duplicate, unused = found(shell)
    assert (duplicate["code"], unused["code"]) == ("del b", "del a")
    assert unused["loses"].endswith("no other copy is left once a saving above has deleted b")


def test_what_a_deleted_variables_cycle_shares_goes_with_the_next(shell):
    shell.run(f"""
        gc.disable()
        base = watch('base', np.random.rand({N}))
        ring = [base[1:]]; ring.append(ring); b = [np.random.rand({N}), ring]; del ring
    """)
    shell.cells(*["pass"] * 20)
    shell.cells(*(each["code"] for each in found(shell)))
    assert not shell.alive()


def test_narrowed_integers_keep_their_logarithms(shell):
    shell.run(f"a = np.arange({N}) % 100; before = np.log1p(a).sum()")
    follow(shell, found(shell))
    assert shell.value("a.itemsize < 8 and bool(np.isclose(np.log1p(a).sum(), before))")


def test_what_holds_a_smaller_dtype_back_is_named_and_left_whole(shell):
    shell.run(f"""
        import pandas as pd
        df = pd.DataFrame({{'shop': np.arange({N}) % 2, 'q': np.arange({N}) % 9}})
        g = df.groupby('shop'); g.q.sum();
    """)
    answer = shell.json("savings")
    assert answer["savings"] == []
    assert answer["notes"][0].startswith("Smaller dtypes would fit df, but")
    assert answer["notes"][0].endswith("also in g.")


def test_a_column_that_was_read_does_not_stand_in_the_way_of_a_copy(shell):
    shell.run(f"""
        import pandas as pd
        top = pd.DataFrame(np.random.rand({N}, 2), columns=['a', 'b']).iloc[:5]
        top.a.mean(); gc.collect();
    """)
    [saving] = found(shell)
    shell.run(saving["code"])
    assert in_use(shell) < MiB


FRAME = f"""
    import pandas as pd
    n = {N // 2}
    def texts(k, missing='x'): return [f'town {{i % k}}' if i % 5 else missing for i in range(n)]
    df = pd.DataFrame({{
        'town': pd.Series(texts(9, np.nan), dtype=object), 'own': pd.Series(texts(n), dtype=object),
        'none': pd.Series(texts(9, None), dtype=object), 'str': pd.Series(texts(300), dtype='str'),
        'mixed': pd.Series(texts(9, 1.5), dtype=object),
        'small': np.arange(n) % 2**15, 'edge': np.arange(n) % (2**15 + 1),
        'huge': np.arange(n) << 20, 'late': np.where(np.arange(n) < n - 1, 0, -40_000), 'unsigned': np.arange(n, dtype='u8') % 256,
        'halves': np.where(np.arange(n) % 3, np.arange(n) / 2, np.nan), 'tenths': np.arange(n) / 10,
        'masked': pd.array([None if i % 2 else 5 for i in range(n)], 'Int64'),
    }})
    def digest(): return [hash(repr(df[column].tolist())) for column in df]
"""  # noqa: E501


def test_a_frame_gets_the_smallest_dtypes_that_change_no_value(shell):
    shell.cells(FRAME, "same, before, dtypes = df, digest(), df.dtypes.astype(str)", "df.head()")
    [saving] = found(shell, "dtype")
    assert all(word in saving["loses"] for word in ("overflow", "float32 rounds", "no new value"))
    follow(shell, found(shell))
    assert shell.value("digest() == before and same is df")
    changed = "{c: str(d) for c, d in df.dtypes.items() if str(d) != dtypes[c]}"
    assert shell.value(changed) == {
        **{"town": "category", "str": "category", "small": "int16", "edge": "int32"},
        **{"late": "int32", "unsigned": "uint16", "halves": "float32", "masked": "Int16"},
    }
    assert found(shell) == []


def test_frames_that_share_a_buffer_are_narrowed_together(shell):
    shell.run(f"""
        import pandas as pd
        a = pd.DataFrame({{'n': np.arange({N}) % 9}}); b = a.iloc[1:]
    """)
    [saving] = found(shell)
    assert sorted(saving["roots"]) == ["a", "b"]
    follow(shell, [saving])


def test_arrays_are_narrowed_in_every_place_but_not_inside_a_librarys_object(shell):
    pytest.importorskip("scipy")
    shell.run(f"""
        import scipy.sparse
        a = np.arange({N}) % 9; a.flags.writeable = False
        both = (a, jnp.arange({2 * N}).block_until_ready() % 999); jax.block_until_ready(both)
        base = np.arange({N}) % 7; view = base[1:]
        matrix = scipy.sparse.csr_matrix(np.ones(({N // 8}, 16)))
    """)
    follow(shell, found(shell))
    assert shell.value("[str(x.dtype) for x in (*both, base, matrix.data, matrix.indices)]") == [
        *("int16", "int16", "int64", "float64", "int32")
    ]
    assert shell.value("both[0] is a and not a.flags.writeable and view.base is base")


def test_unused_variables_are_those_that_nothing_recent_leads_to(shell):
    names = "raw, helper, method, query, timed, kept, listed, callback"
    shell.run(f"{names} = (np.random.rand({N}) for _ in range(8))")
    shell.run("""
        def inner(): return helper[0]
        def outer(): return (lambda: inner())()
        class Model:
            def score(self): return method[0]
        model, group, alias = Model(), [listed], raw
        def on_click(): return callback[0]
    """)
    shell.cells(*["%live_arrays why raw"] * 25)
    assert found(shell) == []
    shell.cells(*["outer(), model, group, 'select * from query';", "%time kept, timed;"] * 10)
    savings = found(shell)
    assert sorted(each["code"] for each in savings) == ["del callback", "del raw, alias"]
    loses = {each["code"]: each["loses"] for each in savings}
    assert loses["del callback"] == (
        "callback, made in cell 2 and last named in cell 3; the name is in the code of on_click"
    )
    follow(shell, savings)


def test_a_replicated_array_is_split(shell):
    shell.run(f"""
        from jax.sharding import Mesh, NamedSharding, PartitionSpec
        mesh = Mesh(np.array(jax.devices()).reshape(2, 2), ('a', 'b'))
        values = lambda: np.arange({3 * N}, dtype='f4').reshape(3, -1) / 3
        state = {{'w': jax.device_put(values(), NamedSharding(mesh, PartitionSpec())) + 0}}
        jax.block_until_ready(state);
    """)
    [saving] = found(shell)
    assert (saving["kind"], saving["frees"]) == ("stale", 3 * 12 * N)
    follow(shell, [saving])
    assert shell.value("bool((state['w'] == values()).all())")


def test_no_byte_counts_twice_and_the_least_loss_comes_first(shell):
    shell.cells(
        f"a = np.arange({N}) % 9; b = a.copy(); head = np.random.rand({N})[:5]", "b", "a + 0.1"
    )
    shell.cells(*["head, a;"] * 20)
    savings = found(shell)
    assert [each["kind"] for each in savings] == ["history", "copy", "duplicate", "dtype"]
    assert sum(each["frees"] for each in savings) <= in_use(shell)
    follow(shell, savings)


def test_it_changes_nothing_runs_no_code_and_says_what_it_did_not_read(shell):
    shell.run(f"""
        ran = []
        class Loud(np.ndarray):
            def __getitem__(self, key): ran.append(key)
        class Item:
            def __eq__(self, other): return ran.append(other)
            __hash__ = None
        a, b = np.ones({N}).view(Loud), np.ones({N}).view(Loud)
        c, d = (np.array([Item()] * {N}) for _ in range(2))
        e = watch('e', np.random.rand({N})); f = e.copy(); f[-1] = 0
    """)
    before, text = shell.json()["buffers"], shell.run("%live_arrays savings")
    assert text.splitlines()[0] == "No saving of 1 MiB or more was found."
    assert "Not examined for duplicates and dtypes: 8.0 MiB in a, b, whose values" in text
    assert "This has read your arrays' values." in text
    assert (shell.json()["buffers"], shell.value("ran")) == (before, [])
    shell.run("del e")
    assert not shell.alive()


def test_at_the_time_limit_it_gives_what_it_has(shell, monkeypatch):
    def late(*_):
        raise TimeoutError

    shell.cells(f"a = np.arange({N}); b = a.copy()", f"np.ones({N})")
    monkeypatch.setattr(Survey, "tick", late)
    answer = shell.json("savings")
    assert ([each["kind"] for each in answer["savings"]], answer["complete"]) == (
        ["history"],
        False,
    )
    assert "examined in full: duplicates, smaller dtypes." in answer["notes"][0]


def test_progress_is_shown_and_wiped_but_never_in_json(shell, monkeypatch):
    monkeypatch.setattr(command, "_PATIENCE", 0)
    shell.run(f"a = np.random.rand({N}); b = a.copy()")
    *before, answer = shell.run("%live_arrays savings").split("\r")
    assert before[1].startswith("Reading values: ")
    assert (before[-1].strip(), answer[:9]) == ("", "1 saving ")
    assert json.loads(shell.run("%live_arrays savings --json")) == shell.value(
        "am.savings().to_dict()"
    )


@pytest.mark.parametrize("first", [0, 6])
def test_random_notebooks_lose_only_what_their_savings_say(first):
    kinds = {each.kind for seed in range(first, first + 6) for each in hoards.check_savings(seed)}
    assert kinds >= {"copy", "duplicate", "dtype", "unused"}


@pytest.mark.parametrize("question", ["savings", "tree", "why copy", "--text"])
def test_a_question_leaves_no_garbage_that_holds_a_table(shell, question):
    shell.run(f"""
        import pandas as pd
        gc.disable()
        df = pd.DataFrame({{'n': np.arange({N}) % 9, 's': 'text'}}); copy = watch('copy', df.copy())
    """)
    shell.cells(f"%live_arrays {question}", "del copy")
    assert not shell.alive()


def test_a_package_that_was_installed_in_any_folder_is_a_library(shell, tmp_path, monkeypatch):
    (tmp_path / "binner-1.dist-info").mkdir()
    (tmp_path / "binner").mkdir()
    (tmp_path / "binner" / "__init__.py").write_text("class Bins: pass")
    monkeypatch.syspath_prepend(tmp_path)
    shell.run(f"import binner; bins = binner.Bins(); bins._cache = [np.arange({N}) % 9]")
    assert found(shell) == []

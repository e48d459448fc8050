"""Which of several ways is shown, and what a path that leads nowhere is told."""

import pytest

pytestmark = [pytest.mark.oldest, pytest.mark.newest]


@pytest.mark.parametrize(
    "detour",
    ["x._w = w", "x.call = Box(w=w).method", "x.f = (lambda w: lambda: w)(w)", "x.s = {Box(w=w)}"],
)
def test_the_public_way_wins_although_it_is_longer(shell, detour):
    shell.run(f"""
        class Box:
            def __init__(self, **fields): vars(self).update(fields)
            def method(self): pass
        w = np.ones(9); x = Box(); {detour}
        x.params = {{'a': {{'b': [[[{{'w': w}}]]]}}}}; del w
    """)
    for _ in range(2):  # Spelling gives objects their `__dict__`.
        assert shell.buffer(9)["paths"] == ["x.params['a']['b'][0][0][0]['w']"]


def test_columns(shell):
    shell.run("""
        import pandas as pd
        df = pd.DataFrame({'x': np.ones(999), 'y': np.ones(999), 'n': np.ones(999, 'i1')})
    """)
    paths = {b["nbytes"]: b["paths"] for b in shell.json()["buffers"]}
    assert (paths[2 * 7992], paths[999]) == (["df[['x', 'y']]"], ["df['n']"])
    for target, nbytes in (("df.n", 999), ('df["y"]', 7992), ("df[['x', 'y']]", 2 * 7992)):
        assert shell.json(f"tree {target}")["nbytes"] == nbytes
    assert shell.json("tree df._mgr.blocks[0].values")["nbytes"] in (999, 2 * 7992)
    assert [r["code"] for r in shell.json("why df['n']")["remedies"]] == ["del df['n']"]
    assert shell.json("why df['x']")["remedies"] == []  # Its block would stay.
    assert "Keep 'df', and take it from that" in shell.refuses("keep df['x'] as x")
    shell.run("df['s'] = 'text'")
    assert "['x'] 7.8 KiB · ['y'] 7.8 KiB" in shell.run("%live_arrays")


def test_numpys_scalars_as_keys(shell):
    shell.run("sweep = {rate: watch(str(rate), np.ones(9)) for rate in np.array([0.5, 0.001])}")
    shell.run("sweep[np.float32(0.25), np.int64(3)] = np.ones(8)")
    assert shell.buffer(8)["paths"] == ["sweep[(0.25, 3)]"]
    [remedy] = shell.json("why sweep[np.float64(0.001)]")["remedies"]
    assert remedy["code"] == "del sweep[0.001]"
    shell.run(remedy["code"])
    assert shell.alive() == {"0.5"}


def test_a_dead_end_names_the_step_and_the_nearest_ones(shell):
    shell.run("""
        class Run:
            @property
            def best(self): raise SystemExit
        run = Run(); run.results = {'train': np.ones(2), 'valid': np.ones(2)}
    """)
    said = shell.refuses("why run.results['vaild'].x")
    assert "its step ['vaild'] is not stored there" in said
    assert "The nearest steps are ['valid']" in said
    assert "The nearest steps are .results" in shell.refuses("tree run.result")
    assert "its step .best is computed by code, which is never run" in shell.refuses("why run.best")

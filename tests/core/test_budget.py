"""Which outputs a budget drops, and when it looks."""

import json

import pytest

from jupyter_arraymem._tracking import allowance, notices


@pytest.mark.parametrize(
    ("budget", "sizes", "kept"),
    [
        (10_000_000, [9, 10**6, 10**6], [0, 2]),
        (16_000_000, [9, 10**6, 10**6], [0, 2]),  # The small one's 72 bytes would be enough.
        (10_000_000, [10**5, 10**6, 10**6], [0, 2]),  # The second has to go, which makes room.
        (10_000_000, [10**5, 10**5, 1_100_000], [1, 2]),
        (0, [9, 10**6], []),
    ],
)
def test_no_output_goes_to_no_purpose(shell, budget, sizes, kept):
    shell.run(f"%config ArrayMem.output_budget = {budget}")
    shell.cells(*(f"watch({n}, np.ones({size}))" for n, size in enumerate(sizes)))
    assert sorted(shell.alive()) == kept


@pytest.fixture
def looks(shell, monkeypatch, unhurried):
    """The full analyses that the budget has taken."""
    shell.run("%config ArrayMem.output_budget = '1MB'")
    taken, eviction = [], notices._eviction
    monkeypatch.setattr(notices, "_eviction", lambda *a: (taken.append(1), eviction(*a))[1])
    return taken


def test_outputs_within_the_budget_need_no_full_analysis(shell, looks):
    shell.cells("big = np.ones(10**6)", "big", "np.ones(9)", "[jnp.ones(9)]", "pass")
    assert not looks


@pytest.mark.parametrize("array", ["np.ones(10**6)", "jnp.ones(10**6)"])
def test_an_output_that_grows_in_place_is_seen_at_once(shell, looks, array):
    shell.cells("[np.ones(9)]", "pass")
    assert "Dropped Out[3]" in shell.run(f"_.append(watch('grown', {array}))")
    assert not shell.alive()


@pytest.mark.parametrize("box", ["box", "somelib.box"])
def test_an_output_whose_other_holder_lets_go_is_seen_at_once(shell, looks, box):
    shell.cells(f"{box} = [watch('w', np.ones(10**6))]", f"{box}[0]", "pass")
    looks.clear()
    shell.cells("pass", "pass")
    assert not looks
    assert "Dropped Out[4]" in shell.run(f"{box}.clear()")
    assert not shell.alive()


def test_with_no_time_to_spare_outputs_are_looked_at_when_a_name_changes(shell, looks, monkeypatch):
    monkeypatch.setattr(allowance.Allowance, "allows", lambda *_: False)
    shell.cells("[[]]", "_.append(watch('grown', np.ones(10**6)))")
    assert shell.alive() == {"grown"}
    assert "Dropped Out[3]" in shell.run("x = []")


def test_nothing_follows_json_in_the_cell_that_loads_the_extension(shell):
    shell.cells("%config ArrayMem.output_budget = 0\n%unload_ext jupyter_arraymem", "np.ones(9)")
    assert json.loads(shell.run("%load_ext jupyter_arraymem\n%live_arrays --json"))["buffers"]
    assert "Dropped Out[3]" in shell.run("pass")

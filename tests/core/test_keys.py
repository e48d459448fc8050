"""Keys that are no literals go by the names that the notebook has for them."""

import pytest

pytestmark = [pytest.mark.oldest, pytest.mark.newest]

NAMES = """
    import datetime, enum, pandas as pd
    from decimal import Decimal
    from pathlib import Path
    Split = enum.Enum('Split', 'TRAIN TEST')
"""


@pytest.mark.parametrize(
    ("key", "shown"),
    [
        ("pd.Timestamp(2024, 3, 6)", "pd.Timestamp('2024-03-06')"),
        ("pd.Timestamp('2024-03-06 12:30')", "pd.Timestamp('2024-03-06 12:30:00')"),
        ("pd.Period('2024-03')", "pd.Period('2024-03', 'M')"),
        ("pd.Interval(0, 10)", "pd.Interval(0, 10, closed='right')"),
        ("datetime.date(2024, 3, 6)", "datetime.date(2024, 3, 6)"),
        ("np.datetime64('2024-03-06')", "np.datetime64('2024-03-06')"),
        ("Path('data') / 'a b.csv'", "Path('data/a b.csv')"),
        ("Decimal('0.10')", "Decimal('0.10')"),
        ("Split.TEST", "Split.TEST"),
        ("Split", "Split"),
        ("('north', Split.TEST)", "('north', Split.TEST)"),
    ],
)
def test_a_key_is_shown_typed_and_deleted_by_its_name(shell, key, shown):
    shell.cells(NAMES, f"d = {{Split.TRAIN: np.ones(5), {key}: watch('it', np.ones(999))}}")
    assert shell.buffer(999)["paths"] == [f"d[{shown}]"]
    for typed in (shown, *[key] * ("/" not in key)):
        assert shell.json(f"tree d[{typed}]")["nbytes"] == 7992
    [remedy] = shell.json(f"why d[{shown}]")["remedies"]
    shell.run(remedy["code"])
    assert (shell.alive(), shell.value("len(d)")) == (set(), 1)


def test_a_key_whose_class_has_no_name_is_shown_and_is_in_no_code(shell):
    shell.cells(NAMES, "d = {Split.TEST: np.ones(999), datetime.date(2024, 3, 6): np.ones(99)}")
    shell.run("del datetime; Split = enum.Enum('Split', 'TRAIN TEST')")
    for length, path in ((999, "d.<Split.TEST>"), (99, "d.<date(2024, 3, 6)>")):
        assert shell.buffer(length)["paths"] == [path]
        assert shell.json(f"tree {path}")["nbytes"] == 8 * length
        assert not any("del" in remedy["code"] for remedy in shell.json(f"why {path}")["remedies"])


def test_any_other_key_goes_by_its_own_path(shell):
    shell.run("class Site: pass\nsites = {'main': Site()}; d = {sites['main']: np.ones(999)}")
    assert shell.buffer(999)["paths"] == ["d[sites['main']]"]
    assert shell.json("tree d[sites['main']]")["nbytes"] == 7992


def test_no_code_of_the_users_runs_for_a_key(shell):
    shell.run("""
        import datetime
        ran = []
        class Zone(datetime.tzinfo):
            def utcoffset(self, _): return datetime.timedelta(0)
            def __repr__(self): return ran.append('zone') or 'Zone()'
        class Timestamp:
            def __init__(self, *_): ran.append('made')
            def __repr__(self): return ran.append('shown') or 'Timestamp(1)'
        d = {Timestamp(): np.ones(99), datetime.datetime(2024, 1, 1, tzinfo=Zone()): np.ones(9)}
        ran.clear()
    """)
    assert [part["name"] for part in shell.json("tree d")["children"]] == [
        ".<value 0>",
        ".<value 1>",
    ]
    for typed in ("Timestamp(1)", "ran.append(1)", "print(1)"):
        assert "leads nowhere" in shell.refuses(f"why d[{typed}]")
    assert shell.value("ran") == []

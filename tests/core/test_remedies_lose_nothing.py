"""A remedy changes nothing that it does not name. Where none can, `why` says what is in the way."""

import itertools
import random

import numpy as np
import pytest
from harness.unchanged import hold_to_the_rule, state_of

from jupyter_arraymem._libraries.edits import neighbours
from jupyter_arraymem._libraries.numpy import window

N = 2**17
VIEW = f"watch('base', np.arange({N}.0))[:5]"
LARGE = f"watch('large', np.ones({N}))"
CLASSES = """
import collections, dataclasses, functools, weakref
@dataclasses.dataclass
class Record: mask: object = 1.0; small: object = None
@dataclasses.dataclass(frozen=True)
class Frozen: a: object; b: object = 2
@dataclasses.dataclass(frozen=True)
class Checked:
    a: object
    def __post_init__(self): pass
class Model:
    mask = 1.0
    z = functools.cached_property(lambda self: 7)
Pair = collections.namedtuple('Pair', 'a b')
"""


def follow(shell, target):
    """Runs the first remedy, which has to free all that is watched."""
    remedy = shell.json(f"why {target}")["remedies"][0]
    shell.run(remedy["code"])
    assert not shell.alive()
    return remedy


@pytest.mark.parametrize(
    ("cell", "code", "then"),
    [
        (f"x = {VIEW}; cfg = {{'w': x}}", "x = cfg['w'] = x.copy()", "cfg['w'] is x"),
        (f"x = (1, 2, {VIEW}); y = [x]", "x = y[0] = (*x[0:2], x[2].copy())", "y[0] is x"),
        (f"x = {VIEW}; y = Pair(0, x)", "x = x.copy(); y = y._replace(b=x)", "y.b is x"),
        (f"x = ({VIEW},) * 2", "new = x[0].copy(); x = (new, new)\ndel new", "x[0] is x[1]"),
        (f"x = Frozen({VIEW}, [])", "x = __import__('dataclasses').replace(x, a=x.a.copy())", "x.b == []"),  # noqa: E501
        (f"x = {VIEW}; x.flags.writeable = False; new = 7", "new2 = x.copy(); new2.flags.writeable = False; x = new2\ndel new2", "new == 7 and not x.flags.writeable"),  # noqa: E501
        (f"x = {VIEW}[:4].reshape(2, 2).T", "x = x.copy(order='K')", "x.flags.f_contiguous"),
        (f"x = {VIEW}[::2]; y = x.base[1:5:2]", "x = x.copy()\ny = y.copy()", "y.tolist() == [1, 3]"),  # noqa: E501
    ],
)  # fmt: skip
def test_a_copy_takes_every_place_of_its_view_and_is_like_it(shell, cell, code, then):
    shell.cells(CLASSES, cell)
    assert follow(shell, "x")["code"] == code
    assert shell.value(then)


def test_a_view_of_an_array_that_stays_is_not_copied_with_the_others(shell):
    shell.run(f"whole = np.zeros({N}); x = [whole[:5], {VIEW}]")
    assert follow(shell, "x")["code"] == "x[1] = x[1].copy()"
    shell.run("whole += 1")
    assert shell.value("x[0].tolist()") == [1] * 5


def test_the_views_that_overlap_are_those_that_numpy_finds():
    chance, base, outcomes = random.Random(0), np.zeros((6, 8)), set()

    def part(length):
        start = chance.randrange(length)
        steps = slice(start, None, chance.choice([1, 2, 3, -1, -2]))
        return chance.choice([slice(None), slice(start, start + 1), steps])

    for _ in range(2000):
        views = [base[part(6), part(8)] for _ in range(chance.randint(2, 3))]
        pairs = itertools.combinations(range(len(views)), 2)
        expected = {pair for pair in pairs if np.shares_memory(*(views[n] for n in pair))}
        found = neighbours(list(map(window, views)))
        assert {(min(m, n), max(m, n)) for m, n, meet in found if meet} == expected
        outcomes.add(bool(expected))
    assert outcomes == {True, False}
    assert not list(neighbours([window(column) for column in base.T]))  # No pair needs a test.


def test_a_tables_copy_keeps_its_attributes(shell):
    shell.run(f"""
        import pandas as pd
        x = pd.DataFrame(watch('base', np.ones(({N}, 2))), copy=False).iloc[:5]
        x.source, x.attrs['units'] = 'x.csv', (units := ['m'])
    """)
    follow(shell, "x")
    assert shell.value("[x.source, x.attrs['units'] is units]") == ["x.csv", True]


@pytest.mark.parametrize(
    "table",
    [
        f"pd.DataFrame({{'v': np.ones({N})}}, index=np.arange({N}.0) ** 2)",
        f"pd.DataFrame({{'v': np.ones({N})}}, index=pd.date_range('2020', periods={N}, freq='s'))",
        f"pd.DataFrame({{'v': pd.array(range({N}), 'Int64'), 'c': pd.Categorical([1] * {N})}})",
    ],
)
def test_a_tables_index_and_its_special_columns_are_copied_too(shell, table):
    shell.cells("import pandas as pd", f"x = {table}.iloc[:5].assign(own=1.0)")
    shell.run("import pickle; before = pickle.dumps(x)")
    follow(shell, "x")
    shell.run("pd.testing.assert_frame_equal(x, pickle.loads(before))")
    assert shell.json("tree x")["nbytes"] < 1024


@pytest.mark.parametrize(
    ("cell", "obstacle"),
    [
        (f"x = {VIEW}; y = x[4:]", "it shares items with y"),
        (f"x = np.broadcast_to({VIEW}, (2, 5))", "some of its items are one and the same memory"),
        (f"x = np.ma.masked_array({VIEW})", "the copy of a MaskedArray may lack"),
        (f"x = {VIEW}; d = weakref.WeakValueDictionary(a=x)", "a variable has a weak reference"),
        (f"x = Checked({VIEW})", "no plain assignment changes it in the Checked x"),
        (f"x = ({VIEW},); y = iter(x)", "the tuple x would have to be built anew"),
        (f"x = {{object(): {VIEW}}}", "no plain assignment changes it in the dict x"),
        (f"class D(dict): __delitem__ = __setitem__ = clear = None\nx = D(a={VIEW})", "in the D x"),
    ],
)
def test_a_copy_that_cannot_keep_the_rule_is_explained_and_not_offered(shell, cell, obstacle):
    shell.cells(CLASSES, cell)
    advice = shell.json("why x")
    assert not [remedy for remedy in advice["remedies"] if "copy" in remedy["code"]]
    assert any(obstacle in note and "No copy is offered" in note for note in advice["notes"])


@pytest.mark.parametrize(
    ("cell", "target", "code", "then"),
    [
        (f"x = [0, {LARGE}, 2]", "x[1]", "x[1] = None", "x == [0, None, 2]"),
        (f"x = collections.deque([{LARGE}, 1])", "x[0]", "x[0] = None", "x[1] == 1"),
        (f"x = (0, {LARGE}, 2)", "x[1]", "x = (x[0], None, x[2])", "x == (0, None, 2)"),
        (f"x = Record({LARGE}, np.ones(3))", "x", "x.mask = None", "x.mask is None"),
        (f"x = Model(); x.mask = {LARGE}", "x.mask", "x.mask = None", "x.mask is None"),
        (f"x = Model(); x.z = {LARGE}", "x", "del x.z", "x.z == 7"),
        (f"x = collections.defaultdict(int, a={LARGE})", "x['a']", "x['a'] = None", "x['a'] is None"),  # noqa: E501
    ],
)  # fmt: skip
def test_no_entry_moves_and_no_default_shows_through(shell, cell, target, code, then):
    shell.cells(CLASSES, cell)
    assert follow(shell, target)["code"] == code
    assert shell.value(then)


@pytest.mark.parametrize(
    ("cell", "target", "loses"),
    [
        ("best = runs[0]", "runs", "runs[1]['logits'], runs[2]['logits'], runs[3]['logits']"),
        ("best, top = runs[0], runs[1:]", "runs", "best['logits'], top[0]['logits'], top[1]['logits'], top[2]['logits'], and each ['logits'] in runs"),  # noqa: E501
        ("log = {'a': runs[1], 'b': runs[1]}", "runs[1]['logits']", "runs[1]['logits'], log['a']['logits'], log['b']['logits']"),  # noqa: E501
        ("somelib.last = runs[1]", "runs[1]['logits']", "runs[1]['logits'], and each ['logits'] in somelib.last"),  # noqa: E501
    ],
)  # fmt: skip
def test_every_name_that_sees_the_loss_is_given(shell, cell, target, loses):
    shell.cells(f"runs = [{{'logits': np.ones({N}), 'acc': np.ones(2)}} for _ in range(4)]", cell)
    assert shell.json(f"why {target}")["remedies"][0]["loses"] == loses


@pytest.mark.parametrize(
    "cell",
    [
        f"x = {{n: {{'kernel': np.ones({N}), 'bias': np.ones(2)}} for n in 'abc'}}",
        f"x = {{'0.weight': np.ones({N}), '0.bias': np.ones(2)}}",
    ],
)
def test_no_part_is_taken_from_a_set_of_weights_unasked(shell, cell):
    shell.run(cell)
    advice = shell.json("why x")
    assert [remedy["code"] for remedy in advice["remedies"]] == ["x.clear()"]
    assert advice["notes"] == ["The bulk of x is weights, of no use with a part missing."]


def test_emptying_a_list_names_all_that_have_it(shell):
    shell.run(f"x = [np.ones({N}), np.ones({N})]; cfg = {{'log': x}}")
    losses = {remedy["code"]: remedy["loses"] for remedy in shell.json("why x")["remedies"]}
    assert losses["x.clear()"] == "all that is in x, cfg['log']"


def test_a_remedy_leaves_no_name_behind(shell):
    shell.run(f"""
        import gc; gc.disable(); del gc
        runs = [{{'p': watch(n, np.ones({N})), 'a': np.ones(1)}} for n in range(4)]
        ring = {{'p': watch('ring', np.ones({N})), 'a': np.ones(1)}}
        ring['p'] = [ring['p']]; ring['p'].append(ring['p']); runs.append(ring); del ring
    """)
    names = "sorted(name for name in globals() if name[0] != '_')"
    before, code = shell.value(names), follow(shell, "runs")["code"]
    assert code == "for i in range(5): del runs[i]['p']\ndel i\n__import__('gc').collect();"
    assert shell.value(names) == before


def test_a_remedy_runs_although_a_builtin_is_hidden(shell):
    shell.run(f"x = [{{'v': watch(n, np.ones({N}))[:2]}} for n in range(3)]; range = (0, 1)")
    assert "__import__('builtins').range(3)" in follow(shell, "x")["code"]


def test_the_smallest_are_left_out_of_a_remedy_that_would_be_too_long(shell):
    shell.run(f"""
        class Box: pass
        x = Box(); vars(x).update((f'v{{n}}', np.ones({N} + n)[:2]) for n in range(30))
    """)
    lines = shell.json("why x")["remedies"][0]["code"].splitlines()
    assert lines == [f"x.v{n} = x.v{n}.copy()" for n in range(16, 30)]


@pytest.mark.parametrize(
    ("code", "complaint"),
    [
        ("w = w.copy(); cfg['w'] = cfg['w'].copy()", "no longer"),
        ("tail = tail.copy()", "is parted from"),
        ("tail.flags.writeable = False", "is now"),
        ("del xs[0]", "went"),
        ("del cfg['w']", "went"),
        ("i = 0", "came"),
    ],
)
def test_the_check_of_the_rule_can_fail(code, complaint):
    names = {}
    exec("import numpy; w = numpy.ones(4); cfg, tail, xs = {'w': w}, w[2:], [1, 2]", {}, names)
    before = state_of(names)
    exec(code, {}, names)
    with pytest.raises(AssertionError, match=complaint):
        hold_to_the_rule(before, state_of(names), "xs[0]")

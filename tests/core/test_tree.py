"""`tree`, and the rows and answers that show its top."""

import re

import pytest

pytestmark = [pytest.mark.oldest, pytest.mark.newest]

MiB = 2**20


def sizes(part):
    assert not part["children"] or sum(c["nbytes"] for c in part["children"]) == part["nbytes"]
    return {c["name"]: sizes(c) or c["nbytes"] for c in part["children"]}


def rows(printed):
    return [re.split(r"\s{2,}", line.strip())[:2] for line in printed.splitlines()]


@pytest.mark.default_time_limit
def test_children_are_steps_and_a_shared_buffer_counts_once(shell):
    shell.cells(
        "a = np.ones(100); run = {'w': [a, a[:5], np.ones(10)], 'b': np.ones(2)}",
        "np.ones(3)",
        "somelib.table = np.ones(10**4)",
    )
    assert sizes(shell.json("tree run")) == {"['w']": {"[0]": 800, "[2]": 80}, "['b']": 16}
    assert sizes(shell.json("tree run['w']")) == {"[0]": 800, "[2]": 80}
    assert sizes(shell.json("tree run --depth 1")) == {"['w']": 880, "['b']": 16}
    whole = shell.json("tree")
    assert whole["nbytes"] == sum(shell.json()["totals"].values())
    assert sizes(whole) == {
        "somelib": {".table": 80_000},
        "a": 800,
        "run": {"['w']": {"[2]": 80}, "['b']": 16},
        "Out[3]": 24,
    }


@pytest.mark.default_time_limit
def test_any_target_has_a_tree(shell):
    shell.cells(
        "somelib.cache = {'a': [np.ones(10**4)], 'b': np.ones(10**4 + 1)}",
        "def f(x): y = [np.ones(7)]; 1 / 0",
        "f(np.ones(5))  # raises",
    )
    assert sizes(shell.json("tree somelib.cache")) == {"['a']": {"[0]": 80_000}, "['b']": 80_008}
    assert sizes(shell.json("tree somelib.cache['a']")) == {"[0]": 80_000}
    assert sizes(shell.json("tree traceback")) == {".<f: y>": {"[0]": 56}, ".<f: x>": 40}
    assert shell.json(f"tree {shell.buffer(7)['id']}")["type"] == "float64[7]"
    assert shell.run("%live_arrays tree f") == "f holds no buffer.\n"


def test_by_dtype_and_device_with_shards_and_replicas(shell):
    shell.run("""
        from jax.sharding import Mesh, NamedSharding, PartitionSpec as P
        put = lambda a, *axes: jax.device_put(a, NamedSharding(Mesh(np.array(jax.devices()), 'a'), P(*axes)))
        x = {'s': put(jnp.ones(400, 'f4'), 'a'), 'r': put(jnp.ones(10, 'i4'))}
    """)  # noqa: E501
    assert sizes(shell.json("tree x --by dtype --depth 1")) == {"float32": 1600, "int32": 160}
    by_device = sizes(shell.json("tree x --by device"))
    assert by_device == {f"cpu:{n}": {"['s']": 400, "['r']": 40} for n in range(4)}
    printed = shell.run("%live_arrays tree x")
    assert "float32[400], sharded" in printed
    assert "int32[10], replicated" in printed


def test_roles_of_plain_jax_trees_follow_their_names(shell):
    shell.run("""
        params = {'w': jnp.ones(10)}; grads = {'params': {'w': jnp.ones(20)}}
        run = {'opt_state': {'params': jnp.ones(30)}, 'gradual': jnp.ones(40)}; weights = np.ones(1)
    """)
    expected = {"weights": 40, "gradients": 80, "optimizer": 120, "other": 168}
    assert sizes(shell.json("tree --by role --depth 1")) == expected


def test_like_siblings_fold_and_the_large_parts_open_first(shell):
    shell.run("""
        block = lambda: {'w': np.ones(2**17), 'b': np.ones(8)}
        net = {'blocks': [block() for _i in range(12)], 'head': np.ones(2**18), 'small': block()}
        net['small']['w'] = np.ones(9)
        mixed = [np.ones(1 + n % 2) for n in range(8)]
    """)
    assert rows(shell.run("%live_arrays tree net"))[1:-1] == [
        ["['blocks'][0…11]", "12 × 1.0 MiB"],
        ["['w']", "1.0 MiB"],
        ["['b']", "64 B"],
        ["['head']", "2.0 MiB"],
        ["['small']", "136 B"],
    ]
    assert rows(shell.run("%live_arrays tree mixed"))[1] == ["[1, 3, …, 7]", "4 × 16 B"]
    shell.run("rates = {rate: np.ones(1) for rate in (0.001, 0.01, 0.1)}")
    assert "[0.001, 0.01, 0.1]" in shell.run("%live_arrays tree rates")
    assert "['blocks'] 12.0 MiB · ['head'] 2.0 MiB · ['small'] 136 B" in shell.run("%live_arrays")


def test_it_fits_a_screen_however_wide_or_deep(shell):
    shell.run("""
        wide = {f'k{"x" * n}': {'a' * m: np.ones(n + m) for m in range(1, 9)} for n in range(60)}
        deep = np.ones(1)
        for _i in range(3000): deep = [deep, np.ones(_i % 7 + 1)]
    """)
    for line in ("tree", "tree wide", "tree deep", "why wide", "why deep"):
        printed = shell.run(f"%live_arrays {line}").splitlines()
        assert len(printed) <= 24, line
        assert max(map(len, printed)) <= 160, line
    assert shell.json("tree deep")["nbytes"] == shell.root("deep")["nbytes"]


def test_keys_stay_text(shell):
    shell.run(r"x = {'\x1b[2J\n': np.ones(9), '<b>': np.ones(8)}")
    assert "\x1b" not in shell.run("%live_arrays tree x")


def test_an_incomplete_tree_says_so(shell):
    shell.cells("x = jnp.ones(9)", "%config ArrayMem.time_limit = 1e-9")
    assert shell.json("tree")["complete"] is False
    assert "incomplete" in shell.run("%live_arrays tree")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("tree --by colour", "'colour' is not one of part, role, dtype, device"),
        ("tree --depth 0", "--depth takes a whole number from 1 up"),
        ("tree a b", "Usage: %live_arrays tree [TARGET]"),
        ("why x --by role", "--by goes only with tree"),
    ],
)
def test_bad_input(shell, line, said):
    assert said in shell.refuses(line)


def test_the_api_is_its_twin(shell):
    shell.run("x = [np.ones(2), np.ones(3)]")
    assert shell.value("am.tree('x', by='dtype').to_dict()") == shell.json("tree x --by dtype")
    assert shell.value("[part.nbytes for part in am.tree('x').children]") == [24, 16]
    assert shell.run("print(am.tree())") == shell.run("%live_arrays tree")

"""What the kernel sends to the widget and the sidebar."""

import json

import pytest

from jupyter_arraymem._jupyter.extension import _EXTENSION


@pytest.fixture
def ask(shell):
    def ask(action="page", **fields):
        reply = shell.ipython.meta[_EXTENSION].widgets._requests.reply({"action": action, **fields})
        return json.loads(json.dumps(reply["result"]))

    return ask


def opened(ask, root, by="part", parts=(), **query):
    detail = {"root": root, "by": by, "parts": list(map(list, parts)), "why": [root]}
    [found] = ask(query={"details": [detail], **query})["details"]
    return found


def walk(branch):
    yield branch
    for child in branch.get("children", ()):
        yield from walk(child)


def rows(page):
    return [row["name"] for group in page["groups"] for row in group["rows"]]


@pytest.mark.parametrize("by", ["part", "role", "dtype", "device"])
def test_parts_add_up_and_each_path_is_a_target(shell, ask, by):
    shell.run("m = {'params': {'a\\n<b>': [jnp.ones(3), jnp.ones(5, 'int8')]}, 'x': np.ones(7)}")
    branches = list(walk(opened(ask, "m", by)["tree"]["top"]))
    assert len({branch["key"] for branch in branches}) == len(branches)
    for branch in filter(lambda branch: branch["count"], branches):
        assert sum(child["nbytes"] for child in branch["children"]) == branch["nbytes"]
    leaves = {b["path"]: b["nbytes"] for b in branches if not b["count"]}
    assert leaves == {path: shell.value(f"{path}.nbytes") for path in leaves}
    assert sorted(leaves.values()) == [5, 12, 56]


def test_a_large_tree_is_sent_in_part_and_any_part_on_request(shell, ask):
    shell.run("t = [[[np.ones(1) for _ in range(30)] for _ in range(30)] for _ in range(30)]")
    assert len(list(walk(opened(ask, "t")["tree"]["top"]))) < 500
    way = [("", 1), ("[29]", 1), ("[29][29]", 1)]
    paths = {branch["path"] for branch in walk(opened(ask, "t", parts=way)["tree"]["top"])}
    assert "t[29][29][29]" in paths


def test_only_copies_of_a_model_are_summed(shell, ask):
    shell.run("def w(): return {'big': np.ones(2**17), 'small': np.ones(2**16)}")
    shell.run("state = {'params': w(), 'opt': [{'mu': w(), 'nu': w()}]}; runs = [w(), w()]")
    [note] = opened(ask, "state")["tree"]["notes"]
    assert note.endswith("together: ['big'] 3.0 MiB · ['small'] 1.5 MiB")
    assert opened(ask, "runs")["tree"]["notes"] == []


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("ckpt", ["best"]),
        ('BEST["ckpt"]', ["best"]),
        ("kernel", ["best", "state"]),
        ("float32[2,3]", ["best", "state"]),
        ("[2, 3]", ["best", "state"]),
        ("state float32", ["state"]),
        ("numpy", ["Out[3]"]),
        ("cpu:2", ["far"]),
        ("ckpt int8", []),
    ],
)
def test_search_matches_under_every_root(shell, ask, text, found):
    shell.run("state = {'kernel': jnp.ones((2, 3))}; best = {'ckpt': state}")
    shell.run("far = jax.device_put(jnp.ones(4, 'int8'), jax.devices()[2]); np.ones(5)")
    page = ask(query={"search": text, "holders": ["user", "output"]})
    assert sorted(rows(page)) == found
    assert page["warnings"] == []


@pytest.mark.parametrize(
    "query", [{"devices": ["cpu:1"]}, {"search": "w_"}, {"libraries": ["jax"]}]
)
def test_rows_that_are_picked_by_their_buffers_sort_by_the_sizes_shown(shell, ask, query):
    shell.run("def far(n): return jax.device_put(np.ones(n, 'int8'), jax.devices()[1])")
    shell.run("w_large = far(2000); w_mixed = [far(1000), bytearray(2**21)]")
    assert rows(ask(query={"holders": ["user"]})) == ["w_mixed", "w_large"]
    for sort in ("holds", "frees"):
        assert rows(ask(query={"sort": sort, **query})) == ["w_large", "w_mixed"]


def test_under_a_filter_by_device_a_sharded_array_has_one_size(shell, ask):
    shell.run("""
        mesh = jax.sharding.Mesh(np.array(jax.devices()), ('x',))
        everywhere = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec('x'))
        # The sum has memory of its own. What is put may be NumPy's, if that happens to be aligned.
        w = [jax.device_put(np.ones(n * 1024, 'int8'), where) + 1
             for n, where in [(16, everywhere), (5, jax.devices()[1])]]
        jax.block_until_ready(w);
    """)

    def sizes(**query):
        row = ask(query={"open": [["w", 0]], **query})["groups"][0]["rows"][0]
        in_the_list = [(buffer["path"], buffer["size"]) for buffer in row["buffers"]]
        parts = opened(ask, "w", **query)["tree"]["top"]["children"]
        assert in_the_list == [(part["path"], part["size"]) for part in parts]
        return row["holds"], in_the_list

    assert sizes() == ("21.0 KiB", [("w[0]", "16.0 KiB"), ("w[1]", "5.0 KiB")])
    narrowed = ("9.0 KiB of 21.0 KiB", [("w[1]", "5.0 KiB"), ("w[0]", "4.0 KiB")])
    assert sizes(devices=["cpu:1"]) == sizes(devices=["cpu:1"], search="w") == narrowed


def test_small_rows_are_listed_for_whoever_looks_for_them(shell, ask):
    def small(**query):
        return ask(query={"holders": ["user"], **query})["groups"][0]["small"]

    shell.run("big = np.ones(2**17); a, b, c = np.ones(3), np.ones(2), np.ones(1)")
    assert small() == {"count": 3, "text": "3 small ones, 48 B in all: a, b, c"}
    for query in ({"search": "float"}, {"sort": "name"}, {"details": [{"root": "c"}]}):
        assert small(**query) is None


def test_a_search_that_is_cut_short_says_so(shell, ask, monkeypatch):
    monkeypatch.setattr("jupyter_arraymem._views.layout._MOST_PATHS", 1)
    shell.run("d = {'a': np.ones(1), 'b': np.ones(1)}")
    assert "matches may be missing" in ask(query={"search": "zzz"})["warnings"][0]


@pytest.mark.parametrize(
    ("before", "between"),
    [
        ("big = np.ones(9); big, np.ones(1)", "del big"),
        ("big = [0.5 * i for i in range(10**5)]; big, np.ones(1)", "del big"),
        ("np.ones(1)", "Out[2] = _ = _2 = np.ones(1)"),
        ("np.ones(1)", "mine = Out[2]; np.ones(1)"),
        ("(lambda a: 1 / 0)(np.ones(1))  # raises", "(lambda a: 1 / 0)(np.ones(1))  # raises"),
    ],
)
def test_a_confirmation_holds_only_for_what_was_shown(shell, ask, before, between):
    shell.cells(before)
    shown = ask("free")
    shell.cells(between)
    again = ask("free", confirmed=shown["dropped"], offer=shown["offer"])
    assert not again["done"]
    shell.run("unrelated = np.ones(1)")
    assert ask("free", confirmed=again["dropped"], offer=again["offer"])["done"]


def test_a_confirmation_names_the_garbage_in_its_figure(shell, ask):
    shell.cells("np.ones(128)", "gc.disable(); a = [np.ones(256)]; a.append(a); del a")
    shown = ask("free", targets=["Out[2]"])
    assert shown["size"] == "3.0 KiB"
    assert shown["notes"] == ["2.0 KiB of it is garbage, which goes in any case."]

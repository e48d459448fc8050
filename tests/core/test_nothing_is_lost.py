"""Slips of the user's that must cost nothing."""

import json

import pytest

import jupyter_arraymem as am

pytestmark = pytest.mark.oldest


@pytest.mark.parametrize("text", ['{"cells": []}', "x,y\n1,2", '{"schema": 2}', "\xff\0"])
def test_save_spares_what_is_no_snapshot(shell, tmp_path, text):
    (file := tmp_path / "a.ipynb").write_text(text)
    (link := tmp_path / "link").symlink_to(file)
    assert "--force" in shell.refuses(f"save {file}")
    assert "--force" in shell.refuses(f"save {link}")
    assert file.read_text() == text
    shell.run(f"%live_arrays save {file} --force")
    assert am.Snapshot.load(file).complete


def test_save_replaces_a_snapshot_or_an_empty_file(shell, tmp_path):
    (file := tmp_path / "s.json").touch()
    shell.cells(f"%live_arrays save {file}", "x = np.ones(3)")
    file.write_bytes(file.read_text().encode("utf-16"))
    shell.run(f"%live_arrays save {file}")
    assert am.Snapshot.load(file).totals["user"] == 24


def test_nothing_replaces_a_read_only_file(shell, tmp_path):
    am.snapshot().save(file := tmp_path / "s.json")
    saved = file.read_text()
    file.chmod(0o444)
    shell.run("x = np.ones(3)")
    assert "read-only" in shell.refuses(f"save {file}")
    assert "read-only" in shell.refuses(f"save {file} --force")
    with pytest.raises(ValueError, match="read-only"):
        am.snapshot().save(file)
    assert file.read_text() == saved


@pytest.mark.parametrize("name", ["new/", "new/.", ".", ""])
def test_save_takes_no_folder(shell, tmp_path, name):
    assert "folder" in shell.refuses(f"save {tmp_path}/{name} --force")
    assert not list(tmp_path.iterdir())


def test_a_scope_with_a_misspelt_name_loses_nothing(shell):
    shell.run("rate, old, before_scope = 1, watch('old', np.ones(2)), 'mine'")
    printed = shell.run(
        "%%live_arrays scope --keep modle\nmodel = watch('model', np.ones(3)); rate = 2; del old"
    )
    assert printed.splitlines() == [
        "modle was to be kept, but is not bound. Did you mean model?",
        "So that nothing is lost, no name was put back. Still bound: rate, model.",
        "The earlier rate, old can be had from the dictionary before_scope_2.",
    ]
    assert shell.alive() == {"old", "model"}
    assert shell.value("[rate, before_scope_2['rate'], before_scope]") == [2, 1, "mine"]
    document = json.loads(shell.run("%%live_arrays scope --keep a --json\nb = np.ones(4)"))
    assert [buffer["paths"] for buffer in document["kept"]] == [["b"]]
    assert "a was to be kept" in document["notes"][0]


def test_a_scope_that_binds_a_near_miss_of_an_older_name_loses_nothing(shell):
    shell.run("result, log = 1, []")
    assert "Did you mean reslut?" in shell.run("%%live_arrays scope --keep result\nreslut = 2")
    assert shell.value("[result, reslut]") == [1, 2]
    shell.run("%%live_arrays scope --keep log result\nbatch = result = 3; log.append(batch)")
    assert shell.value("[log, result, 'batch' in globals()]") == [[3], 3, False]


def test_a_variable_takes_no_output_with_it_for_a_few_shared_bytes(shell):
    shell.cells("index = np.ones(9)", "index, watch('earlier', np.ones(10**5))")
    shell.run("table = index, watch('table', np.ones(10**5)); del index")
    assert shell.root("table")["frees"] == 800_000
    assert "72 B of it is also held by Out[3], so free leaves that." in shell.run(
        "%live_arrays why table"
    )
    released = shell.json("free table")
    assert (released["nbytes"], released["dropped"]) == (800_000, ["table"])
    assert shell.alive() == {"earlier"}


def test_a_scope_that_fails_before_its_result_still_puts_names_back(shell):
    printed = shell.cells("%%live_arrays scope --keep model\nbatch = 1; 1 / 0  # raises")
    assert "model was to be kept" in printed
    assert not shell.value("'batch' in globals()")


@pytest.mark.parametrize(
    ("view", "holder"),
    [
        ("v = np.asarray(a)", "held by v."),
        ("v = jax.device_get(a)[5:]", "held by v."),
        ("somelib.v = np.asarray(a)", "held by somelib.v."),
        ("np.asarray(a)", "held by Out[3]."),
        ("v = memoryview(a)", "memoryview"),
    ],
)
def test_force_is_refused_where_a_view_keeps_the_memory(shell, view, holder):
    shell.cells("a = jnp.ones(99_999)", view)
    assert holder in shell.refuses(f"free {shell.buffer(99_999)['id']} --force")
    assert shell.value("float(a[0])") == 1


def test_force_is_not_refused_for_the_view_that_printing_leaves(shell):
    shell.run("a = jnp.ones(999); somelib.b = jnp.ones(998); repr(a), repr(somelib.b);")
    for length in (999, 998):
        shell.run(f"%live_arrays free {shell.buffer(length)['id']} --force")
        assert not shell.buffers(length)


@pytest.mark.parametrize("name", ["__name__", "__builtins__", "__doc__", "__builtin__", "In"])
def test_the_namespaces_own_names_stay(shell, name):
    assert "Python's own" in shell.refuses(f"free {name}")
    assert "Python's own" in shell.refuses(f"free globals()[{name!r}]")
    assert name in shell.ipython.user_ns


@pytest.mark.parametrize("name", ["\xb5", "\ufb01t", "cafe\u0301", "\u0928\u093e\u092e"])
def test_names_are_read_as_python_reads_them(shell, name):
    shell.run(f"class Box: pass\n{name} = Box(); {name}.{name} = {{{name!r}: np.ones(3)}}")
    for target in (name, f"{name}.{name}[{name!r}]"):
        assert shell.json(f"why {target}")["buffers"][0]["nbytes"] == 24
    assert shell.json(f"free {name}")["nbytes"] == 24
    shell.run(f"%%live_arrays scope --keep {name}\n{name} = other = 5")
    assert shell.value(f"[{name}, 'other' in globals()]") == [5, False]

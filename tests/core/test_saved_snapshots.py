import json
import os
import tracemalloc

import jax.numpy as jnp
import pytest
from harness import ROOT

import jupyter_arraymem as am

pytestmark = [pytest.mark.oldest, pytest.mark.newest]

FIXTURE = ROOT / "tests" / "fixtures" / "schema-1.json"
TEXT = FIXTURE.read_text()


def test_the_schema_1_fixture_opens_whole(shell):
    """Never regenerate the fixture: it stands for the files that users have saved."""
    assert am.Snapshot.load(FIXTURE).to_dict() == json.loads(TEXT)
    assert "params['w'] float32[3, 4]" in shell.run(f"%live_arrays show {FIXTURE}")


def test_a_file_with_only_the_first_fields_opens_and_shows(shell, tmp_path):
    document = json.loads(TEXT)
    del document["warnings"]
    for buffer in document["buffers"]:
        del buffer["roots"]
    (tmp_path / "s.json").write_text(json.dumps(document))
    assert "params['w'] float32[3, 4]" in shell.run(f"%live_arrays show {tmp_path / 's.json'}")


def test_a_round_trip(tmp_path):
    tree = {"ключ\ud800": jnp.ones(3)}
    snapshot = am.snapshot()
    snapshot.save(tmp_path / "s.json")
    assert am.Snapshot.load(tmp_path / "s.json") == snapshot
    assert snapshot.buffers[0].paths == (f"tree[{next(iter(tree))!r}]",)


def test_a_round_trip_keeps_every_root(shell, tmp_path):
    shell.run("a = b = c = d = e = f = g = [np.ones(3), np.ones(4)]; saved = am.snapshot()")
    shell.run(f"saved.save({str(tmp_path / 's.json')!r})")
    assert am.Snapshot.load(tmp_path / "s.json") == shell.ipython.user_ns["saved"]
    report = shell.json()
    assert report["root_lists"] == [list("abcdefg")]
    assert [buffer["roots"] for buffer in report["buffers"]] == [list("abcde")] * 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_again_by_an_editor(tmp_path, encoding):
    text = json.dumps(json.loads(TEXT), indent="\t", ensure_ascii=False).replace("\n", "\r\n")
    (tmp_path / "s.json").write_bytes(text.encode(encoding))
    assert am.Snapshot.load(tmp_path / "s.json") == am.Snapshot.load(FIXTURE)


def test_whole_numbers_written_back_as_floats(tmp_path):
    (tmp_path / "s.json").write_text(json.dumps(json.loads(TEXT, parse_int=float)))
    assert am.Snapshot.load(tmp_path / "s.json") == am.Snapshot.load(FIXTURE)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (TEXT[: len(TEXT) // 2], "cut off"),
        ("hello", "not JSON"),
        ('{"cells": []}', "not a jupyter-arraymem snapshot"),
        ('{"schema": 2}', "newer"),
        ("[" * 10**6, "depth"),
        (TEXT.replace('"nbytes": 48', '"nbytes": "48"'), r"nbytes should be a whole number"),
        (TEXT.replace('"dtype"', '"type"'), r"buffers\[0\].dtype is missing"),
        (TEXT.replace('"holder": "user"', '"holder": "me"'), "should be one of user"),
        (TEXT.replace('"paths": [', '"paths": "x", "was": ['), "paths should be a list"),
        (TEXT.replace('"paths"', '"root_list": 3, "paths"'), "root_list"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_gets_its_cause(tmp_path, text, cause):
    (tmp_path / "s.json").write_text(text)
    with pytest.raises(ValueError, match=cause):
        am.Snapshot.load(tmp_path / "s.json")


def test_a_huge_or_missing_file(tmp_path):
    with pytest.raises(ValueError, match="No such file"):
        am.Snapshot.load(tmp_path / "s.json")
    with (tmp_path / "s.json").open("wb") as file:
        file.truncate(2**30)
    with pytest.raises(ValueError, match="256 MiB"):
        am.Snapshot.load(tmp_path / "s.json")


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def disk_is_full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "s.json").write_text("old")
    monkeypatch.setattr(os, "fsync", disk_is_full)
    with pytest.raises(ValueError, match="No space left"):
        am.snapshot().save(tmp_path / "s.json")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    "make",
    [
        "x = {f'layer{i}': [np.ones(1) for _ in range(10)] for i in range(300)}",
        "globals().update({f'v{i}': np.ones(i % 9 + 1) for i in range(3000)})",
        "a = b = c = d = e = f = [np.ones(1) for _ in range(3000)]",
    ],
)
def test_loading_peaks_under_five_times_the_file(shell, tmp_path, make):
    shell.cells(make, f"%live_arrays save {(file := tmp_path / 's.json')}")
    am.Snapshot.load(FIXTURE)  # The codec makes its readers once.
    tracemalloc.start()
    try:
        assert len(am.Snapshot.load(file).buffers) == 3000
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 5 * file.stat().st_size


def test_running_out_of_memory_while_loading(monkeypatch):
    def no_room(*_, **__):
        raise MemoryError

    monkeypatch.setattr(json, "loads", no_room)
    with pytest.raises(ValueError, match="not enough memory to open"):
        am.Snapshot.load(FIXTURE)


@pytest.mark.parametrize("path", [None, 3, ["s.json"]])
def test_a_path_of_the_wrong_type(path):
    for call in (am.Snapshot.load, am.Snapshot.load(os.fsencode(FIXTURE)).save):
        with pytest.raises(ValueError, match="named by a string or a Path"):
            call(path)

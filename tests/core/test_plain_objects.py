"""Python objects by root, and objects that cannot be measured."""

import json

import pytest

from jupyter_arraymem._heap import backend, twin
from jupyter_arraymem._heap.twin import PythonCapture
from jupyter_arraymem._scan import analysis

pytestmark = pytest.mark.newest

MIB = 2**20
BOX = """
class Box:
    def __init__(self, item): self.item = item
    def __sizeof__(self): raise SystemExit
def texts(mib): return [f'{n:1000}' for n in range(mib * 1000)]
"""


def about(mib):
    return pytest.approx(mib * MIB, rel=0.05)


@pytest.fixture
def boxes(shell):
    shell.run(BOX)
    return shell


@pytest.mark.parametrize("in_python", [False, True], ids=["in use", "twin"])
def test_each_root_has_what_only_it_keeps(boxes, in_python, monkeypatch):
    if in_python:
        monkeypatch.setattr(backend, "in_use", PythonCapture)
    boxes.cells(
        "rows = texts(3); column = np.array(texts(4), object); text = 'x' * 5 * 2**20; few = [1]",
        "lent = np.frombuffer(bytes(2**21), 'u1'); theirs = somelib.kept = texts(2)",
        "Box(texts(6))",
        "Box(rows)",
    )
    python = {root["name"]: root["python"] for root in boxes.json()["roots"]}
    assert python.pop("lent") < 1024  # Its bytes are a buffer.
    assert python == {"rows": about(3), "column": about(4), "text": about(5), "Out[5]": about(6)}


def test_a_root_with_no_buffer_has_a_row_that_filters_understand(boxes):
    boxes.run("rows = texts(3); a = np.ones(9)")
    assert "3.0 MiB of Python objects" in boxes.run("%live_arrays --top 1")
    for flags, is_shown in {"--holder user": 1, "--min-size 4MiB": 0, "--library numpy": 0}.items():
        assert ("rows" in boxes.run(f"%live_arrays {flags}")) == is_shown


def test_shared_objects_are_neither_roots_own(boxes):
    boxes.run("rows = [watch('w', Box(texts(3)))]; train = list(rows)")
    report = boxes.json()
    assert report["roots"] == []
    assert report["groups"] == [
        {"roots": ["rows", "train"], "holder": "user", "frees": 0, "python": about(3)}
    ]
    assert "rows, train share 3.0 MiB of Python objects" in boxes.run("%live_arrays")
    why = boxes.json("why rows")
    assert (why["python"], why["also_drops"]) == (about(3), ["train"])
    assert boxes.json("free rows --dry-run")["python"] < 1024
    assert "Freed 3.0 MiB of Python objects" in boxes.run(why["command"])
    assert not boxes.alive()


def test_why_names_who_shares_the_objects_of_an_array(boxes):
    boxes.run("rows = [watch('w', Box(texts(3)))]; column = np.array(rows, object)")
    said = boxes.run("%live_arrays why column")
    assert "3.0 MiB of its Python objects is also held by rows, so free leaves that." in said
    boxes.run("%live_arrays free column")
    assert boxes.alive()


def test_outputs_with_buffers_tell_what_they_share(boxes):
    boxes.cells("np.array([Box(texts(3)), None])", "_[::-1].copy()")
    assert "Out[3], Out[4] share 3.0 MiB of Python objects" in boxes.run("%live_arrays")


def test_much_that_counts_under_no_root_is_said(boxes):
    boxes.run("left = [[text] for text in texts(60)]")
    assert boxes.json()["warnings"] == []
    boxes.run("right = [row[:] for row in left]")
    [warning] = boxes.json()["warnings"]
    assert "of shared strings and numbers counts under no root" in warning


def test_plain_free_names_such_an_output_and_leaves_it(boxes):
    boxes.cells("watch('w', Box(texts(3)))", "_")
    for line in ("", "free --dry-run", "free"):
        said = boxes.run(f"%live_arrays {line}")
        assert "3.0 MiB of Python objects is held by Out[3], Out[4] alone" in said
        assert said.rstrip().endswith("%live_arrays free Out[3] Out[4]")
    assert boxes.alive()
    boxes.run("%live_arrays free Out[3] Out[4]")
    assert not boxes.alive()


def test_a_variable_takes_the_output_that_shows_it(boxes):
    boxes.cells("rows = watch('w', Box(texts(3)))", "rows", "Box(rows.item[:2])")
    assert boxes.json("free rows")["dropped"] == ["rows", "Out[4]"]
    assert not boxes.alive()


def test_the_twin_gives_no_figure_for_what_libraries_hold(boxes, monkeypatch):
    monkeypatch.setattr(backend, "in_use", PythonCapture)
    boxes.run("own = Box(texts(2)); theirs = somelib.kept = texts(3)")
    assert boxes.json("why own")["python"] == about(2)
    assert boxes.json("why theirs").get("python") is None
    assert "python" not in boxes.json()["process"]["parts"]


def test_what_a_library_holds_too_is_not_offered(boxes):
    boxes.run("rows = somelib.kept = texts(3)")
    why = boxes.json("why rows")
    assert (why["python"], why["command"]) == (about(3), None)
    assert "holds it too" in why["notes"][-1]


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        ("sqlite3.connect(':memory:')", "sqlite3.Connection"),
        ("Box(ctypes.c_void_p(8))", "Box"),
        ("[ctypes.c_void_p(8)]", "ctypes.c_void_p"),
        ("[zmq.Frame(b'abc')]", "zmq.Frame"),
    ],
)
def test_what_cannot_be_measured_is_never_nothing(boxes, code, kind):
    boxes.cells("import ctypes, sqlite3, zmq", code)
    [found] = boxes.json()["unmeasured"]
    assert (found["root"], found["holder"], found["kind"]) == ("Out[4]", "output", kind)
    for line in ("", "why Out[4]", "free", "free Out[4]"):
        said = boxes.run(f"%live_arrays {line}")
        assert f"cannot be measured ({kind})" in said
        assert "othing" not in said


def test_ordinary_objects_can_be_measured(shell):
    shell.cells(
        "import collections, datetime, decimal, pandas as pd, re",
        "[collections.deque(), datetime.date.today(), decimal.Decimal(1), re.compile('a b'), {1}]",
        "pd.Timestamp(0), np.float32(1), np.random.default_rng(), jnp.ones(3), jax.jit(abs)",
    )
    assert shell.json()["unmeasured"] == []


@pytest.mark.parametrize("runs_out", ["after the verdicts", "in the twin"])
def test_the_verdicts_stand_when_there_is_no_time_for_objects(boxes, runs_out, monkeypatch):
    def late(*_):
        raise TimeoutError

    boxes.cells("a = np.ones(9)", "Box(texts(2))")
    if runs_out == "in the twin":
        monkeypatch.setattr(backend, "in_use", PythonCapture)
        monkeypatch.setattr(twin, "_TIME_TO_WEIGH", float("inf"))
    else:
        monkeypatch.setattr(analysis, "weigh_objects", late)
    report = boxes.json()
    assert report["complete"]
    assert report["roots"] == [{"name": "a", "holder": "user", "nbytes": 72, "frees": 72}]
    assert "python" not in report["process"]["parts"]
    assert "not the time" in boxes.run("%live_arrays free")


def test_a_saved_snapshot_keeps_it_all(boxes, tmp_path):
    file = tmp_path / "all.json"
    boxes.cells("import sqlite3; a = b = texts(2); c = texts(3); d = sqlite3.connect(':memory:')")
    boxes.run(f"jax.jit(abs)(1); %live_arrays save {file}".replace("; ", "\n"))
    saved = json.loads(file.read_text())
    assert all(saved[field] for field in ("process", "groups", "unmeasured", "roots"))
    assert boxes.json(f"show {file}") == saved

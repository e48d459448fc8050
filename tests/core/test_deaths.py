"""A kernel that dies leaves a record, and the next one of its notebook tells what that shows."""

import json
import os
import random
import stat
import sys
import time
import zlib
from dataclasses import replace

import pytest
from harness import Kernel
from harness.kernel import PRODUCT, UNHURRIED, wait_until

from jupyter_arraymem._model.kernels import Held, Record
from jupyter_arraymem._process import record_files
from jupyter_arraymem._scan.deaths import death_of
from jupyter_arraymem._views.kernels import after_a_death

pytestmark = [pytest.mark.oldest, pytest.mark.newest]

MiB, GiB = 2**20, 2**30
LOAD = "%load_ext jupyter_arraymem"
GROW = """frames = []
for _ in range(50): frames.append(np.ones(10**6)); time.sleep(0.01)
while True: frames.append(np.ones(10**6)); time.sleep(0.05)"""
WAIT = "time.sleep(600)"


def started(env=None, **options):
    kernel = Kernel(env, imports=[PRODUCT], **options)
    kernel.run(UNHURRIED, silent=True)
    kernel.run("import numpy as np, time; corpus = np.ones(2**21); secret = 'hunter' + '2'")
    return kernel


@pytest.fixture
def kernel():
    with started() as kernel:
        yield kernel


def on_disk(kernel):
    documents = map(record_files._newer_line, sorted(kernel.records.iterdir()))
    return max(documents, key=lambda each: each["written"])


def kill_in(kernel, cell=WAIT, line=1):
    pid = kernel.pid
    kernel.client.execute(cell)
    wait_until(lambda: on_disk(kernel)["line"] == line)
    kernel.restart(after_killing=pid)
    return pid


def test_a_kernel_that_is_killed_as_it_grows(kernel):
    pid = kernel.pid
    kernel.client.execute(GROW)
    wait_until(lambda: (seen := on_disk(kernel))["line"] == 3 and seen["resident"] > 560 * MiB)
    [file] = kernel.records.iterdir()
    assert [stat.S_IMODE(each.stat().st_mode) for each in (file, file.parent)] == [0o600, 0o700]
    assert not any(word in file.read_bytes() for word in (b"hunter", b"np.ones", b"sleep"))
    kernel.restart(after_killing=pid)
    said = kernel.run(LOAD)
    for words in ("ended in cell 2", "line 3", "corpus 16.0 MiB", "had grown by", "memory_guard"):
        assert words in said
    died = kernel.json("history")["died"]
    assert (died["pid"], died["cell"], died["line"], died["evidence"]) == (pid, 2, 3, ["rise"])
    assert died["roots"] == [{"name": "corpus", "nbytes": 16 * MiB}]
    assert died["resident"] > 560 * MiB < died["limit"]
    assert time.time() - 600 < died["when"] < time.time()
    assert not kernel.run("%reload_ext jupyter_arraymem")
    assert kernel.json("history")["died"] == died
    assert "ended in cell 2" in kernel.run("%live_arrays history")
    kernel.run(said.splitlines()[-1].partition(": ")[2])
    assert kernel.value("get_ipython().meta['arraymem_settings'].memory_guard") == "90%"
    kernel.restart()
    assert (kernel.run(LOAD), kernel.json("history")["died"]) == ("", None)


def test_with_no_evidence_memory_is_not_blamed(kernel):
    kill_in(kernel)
    said = kernel.run(LOAD)
    assert "ended in cell 2" in said
    assert "Nothing shows that memory was the cause" in said
    assert not any(word in said for word in ("corpus", "memory_guard", "watch"))


def test_a_cell_that_lets_no_reading_be_taken_is_still_named(kernel):
    pid = kernel.pid
    kernel.client.execute("import ctypes; ctypes.PyDLL(None).sleep(600)")
    wait_until(lambda: on_disk(kernel)["is_running"] and on_disk(kernel)["cell"] == 2)
    kernel.restart(after_killing=pid)
    assert "ended in cell 2" in kernel.run(LOAD)


@pytest.mark.parametrize("cell", ["", WAIT, f"while True:\n try: {WAIT}\n except: pass"])
def test_an_orderly_shutdown_leaves_nothing(kernel, cell):
    kernel.client.execute(cell or "pass")
    wait_until(lambda: not cell or on_disk(kernel)["line"])
    kernel.restart()
    assert not list(kernel.records.iterdir())


@pytest.mark.parametrize(
    "cell", ["%config ArrayMem.record = False", "%unload_ext jupyter_arraymem"]
)
def test_turning_it_off_removes_the_file(kernel, cell):
    kernel.cells(cell, "pass")
    assert not list(kernel.records.iterdir())
    kernel.cells(LOAD, "%config ArrayMem.record = True", "pass")
    assert on_disk(kernel)["roots_cell"] == 6


def test_without_tracking_it_has_no_roots(kernel):
    assert on_disk(kernel)["roots"]
    kernel.run("%config ArrayMem.track = False")
    assert (on_disk(kernel)["roots"], on_disk(kernel)["roots_cell"]) == ([], None)


def test_with_the_setting_off_nothing_is_written():
    with started(config="c.ArrayMem.record = False") as kernel:
        assert not kernel.records.parent.exists()


def test_a_silent_load_tells_after_the_first_cell_that_can_take_it(kernel):
    kernel.restart(after_killing=kernel.pid)
    assert not kernel.run(LOAD, silent=True)
    assert "buffers" in kernel.json()
    assert "ended between cells" in kernel.run("pass")
    assert not kernel.run("pass")


def test_a_death_belongs_to_its_notebook(tmp_path):
    def of(notebook):
        return {"JUPYTER_RUNTIME_DIR": str(tmp_path), "JPY_SESSION_NAME": notebook}

    with started(of("/a/train.ipynb")) as first:
        kill_in(first)
    for notebook, is_told in (("/b/train.ipynb", False), ("/a/train.ipynb", True)):
        with Kernel(of(notebook), load=False, imports=[PRODUCT]) as later:
            assert ("ended in cell 2" in later.run(LOAD)) == is_told


def test_a_kernel_that_a_kernel_starts_is_not_of_its_notebook():
    with Kernel({"JPY_SESSION_NAME": "/a.ipynb"}) as outer:
        outer.run("""
            from jupyter_client.manager import start_new_kernel
            manager, client = start_new_kernel()
        """)
        names = {each["pid"]: each["notebook"] for each in outer.json("kernels")["kernels"]}
        assert (names[outer.pid], names[outer.value("manager.provisioner.pid")]) == (
            "/a.ipynb",
            None,
        )
        outer.run("manager.shutdown_kernel(now=True)")


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
def test_a_fork_neither_writes_nor_removes_the_record(kernel):
    kernel.run("""
        import atexit, os
        recorder = get_ipython().meta['arraymem_notebook']._recorder
        if not (child := os.fork()):
            recorder.end(None, None); recorder.close(); os._exit(0)
        os.waitpid(child, 0)
        from jupyter_arraymem._process.record_files import read_all
        print([record.is_running for _, record in read_all()])
    """)
    assert kernel.stream("stdout") == "[True]\n"


def test_a_disk_that_fills_up_costs_the_record_and_no_cell(kernel):
    kernel.run("import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (100, -1)); time.sleep(0.05)")
    kernel.run("r.setrlimit(r.RLIMIT_FSIZE, (-1, -1))")
    assert kernel.run("print(1)") + kernel.stream("stderr") == "1\n"
    assert not list(kernel.records.iterdir())


def test_a_folder_that_cannot_be_made_costs_no_cell(tmp_path):
    (tmp_path / "arraymem").write_text("in the way")
    with Kernel({"JUPYTER_RUNTIME_DIR": str(tmp_path)}, load=False, imports=[PRODUCT]) as kernel:
        assert kernel.run(LOAD) + kernel.stream("stderr") == ""
        assert kernel.json("kernels")["deaths"] == []


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has control groups")
@pytest.mark.parametrize(("before", "after", "evidence"), [(3, 4, ["killed"]), (3, 3, [])])
def test_the_containers_count_of_kills(tmp_path, before, after, evidence):
    (tmp_path / "own").write_text("0::/")
    config = f"""
from pathlib import Path
from jupyter_arraymem._process import limits
limits._GROUPS = Path({str(tmp_path)!r})
limits._GROUPS_OF_THIS_PROCESS = limits._GROUPS / "own"
"""
    (events := tmp_path / "memory.events").write_text("oom 9\noom_kill 0\n")
    with started(config=config) as kernel:
        events.write_text(f"oom 9\noom_kill {before}\n")  # It was a worker.
        kernel.run("pass")
        kill_in(kernel)
        events.write_text(f"oom 9\noom_kill {after}\n")
        assert ("ran out of memory" in kernel.run(LOAD)) == bool(evidence)
        events.write_text("oom_kill 99\n")
        assert kernel.json("history")["died"]["evidence"] == evidence
        assert kernel.json("kernels")["deaths"][0]["evidence"] == evidence


RECORD = Record("here", 1, 1.0, "/n.ipynb", "k.json", 10**9, True, 10**9, 4, line=2, limit=64 * GiB)


def with_curve(*points, **changes):
    readings = tuple((int(1000 * seconds), int(gib * GiB)) for seconds, gib in points)
    return replace(RECORD, readings=readings, resident=readings[-1][1], **changes)


@pytest.mark.parametrize(
    ("record", "evidence", "seconds"),
    [
        (with_curve((0, 1), (2, 2), (4, 3)), ("rise",), 4),
        (with_curve((0, 1), (2, 3), (9, 3)), (), 9),
        (with_curve((0, 20), (4, 21)), (), 4),
        (with_curve((0, 1), (1, 3), (2, 1), (5, 3), (6, 1), (7, 3)), (), 1),
        (with_curve((0, 1), (2, 9), (3, 4)), (), None),
        (with_curve((0, 1), (7000, 7.6), (7001, 7.6), ceiling=8 * GiB), ("limit",), 7001),
        (with_curve((0, 1), (1, 1), ceiling=8 * GiB, workers=7 * GiB), ("limit",), None),
    ],
)
def test_what_counts_as_evidence(record, evidence, seconds):
    death = death_of(record, {})
    assert (death.evidence, death.seconds) == (evidence, seconds)
    assert ("out of memory" in after_a_death(death)) == bool(evidence)


def test_where_others_took_the_rest_the_guard_is_a_size():
    said = after_a_death(death_of(with_curve((0, 1), (9, 10), ceiling=10 * GiB), {}))
    assert said.endswith("memory_guard = '9216MiB'")


def test_names_stay_text():
    record = with_curve((0, 1), (2, 3), roots=(Held("a\x1b[2J\nb", GiB),), roots_cell=1)
    assert r"a\x1b[2J\nb 1.0 GiB" in after_a_death(death_of(record, {}))


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(tmp_path))
    file = record_files.RecordFile.create(replace(RECORD, cell=3))
    file.write(RECORD)
    file.close()
    return file.path


def read():
    return [record for _, record in record_files.read_all()]


def line_of(document):
    text = json.dumps(document).encode()
    return (b"%08x %b" % (zlib.crc32(text), text)).ljust(8191) + b"\n"


def test_a_write_that_is_cut_short_leaves_the_record_before_it(file):
    before = file.read_bytes()
    record_files.rewrite(file, later := replace(RECORD, cell=5, notebook="/x" * 99))
    after = file.read_bytes()
    for length in range(0, len(after), 37):
        file.write_bytes(after[:length] + before[length:])
        assert read() in ([RECORD], [later])
    assert (after[:8192] == before[:8192]) != (after[8192:] == before[8192:])


def test_a_file_that_is_cut_off_foreign_or_newer_is_skipped(file):
    whole, good = file.read_bytes(), record_files._newer_line(file)
    assert read() == [RECORD]
    wrong = [{"format": 2}, {"serial": None}, {"pid": "1"}, {"roots": [[1]]}, {"written": "now"}]
    wrong += [{"written": float("nan")}, {"resident": -1}, {"readings": [[1]]}]
    contents = [2 * line_of(good | change) for change in wrong]
    contents += [line_of(good) + line_of({"format": 2}), 2 * line_of([1]), 2 * line_of(None)]
    contents += [
        b"",
        whole[:8192],
        whole[:-1],
        whole + b"x",
        random.Random(1).randbytes(len(whole)),
    ]
    for content in [*contents, whole.decode().encode("utf-16"), bytes(len(whole))]:
        file.write_bytes(content)
        assert read() == []
    file.unlink()
    file.mkdir()
    (file.parent / "link.record").symlink_to(file.parent / "link.record")
    os.mkfifo(file.parent / "pipe.record")
    assert read() == []


def test_the_longest_record_fits_its_line(kernel):
    kernel.run("__vsc_ipynb_file__ = '\\U0001f600' * 5000")
    kernel.run("%reload_ext jupyter_arraymem")
    kernel.run("for n in range(9): globals()['\\U00020000' * 999 + str(n)] = np.ones(2**22)")
    file = record_files.RecordFile(kernel.directory / "longest", os.O_CREAT)
    [path] = kernel.records.iterdir()
    record = record_files.codec.decode(record_files._newer_line(path), Record)
    file.write(replace(record, readings=((10**10, 2**44),) * 60, cell_id="x" * 64))
    assert len(record.roots) == 5
    assert file.path.exists()
    file.close()


def test_old_records_are_cleared_away_but_for_a_living_kernels(tmp_path):
    shared, long_ago = {"JUPYTER_RUNTIME_DIR": str(tmp_path)}, time.time() - 8 * 86_400
    with started(shared) as idle:
        [living] = idle.records.iterdir()
        old, young, other = (idle.records / n for n in ("1.record", "2.record", "notes.txt"))
        for path in (old, young, other):
            path.touch()
        for path in (living, old, other):
            os.utime(path, (long_ago, long_ago))
        with started(shared):
            assert [path.exists() for path in (living, old, young, other)] == [1, 0, 1, 1]

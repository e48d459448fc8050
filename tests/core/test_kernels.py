"""`kernels` lists this user's kernels from the outside, and changes nothing."""

import json
import os
import shutil
import subprocess
import sys

import psutil
import pytest
from harness import Kernel
from harness.driver import Gpu, build_driver
from harness.kernel import PRODUCT, UNHURRIED, wait_until

pytestmark = pytest.mark.oldest

MiB, GiB = 2**20, 2**30
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs /proc")


@pytest.fixture
def start(tmp_path):
    kernels = []

    def start(notebook, **options):
        env = {"JUPYTER_RUNTIME_DIR": str(tmp_path), "JPY_SESSION_NAME": notebook}
        kernels.append(Kernel(env, **{"imports": [PRODUCT]} | options))
        return kernels[-1]

    yield start
    for kernel in kernels:
        kernel.__exit__()


def in_a_terminal(folder, *words, env=None):
    scripts = os.path.dirname(sys.executable)
    env = os.environ | {"JUPYTER_RUNTIME_DIR": str(folder), "PATH": scripts} | (env or {})
    launch = "from jupyter_arraymem._cli import main; main()"
    is_installed = shutil.which("jupyter-arraymem", path=scripts)
    command = [f"{scripts}/jupyter", "arraymem"] if is_installed else [sys.executable, "-c", launch]
    return subprocess.run([*command, *words], env=env, capture_output=True, text=True, timeout=120)


def by_pid(document):
    return {kernel["pid"]: kernel for kernel in document["kernels"]}


def test_kernels_with_and_without_the_extension(start, tmp_path):
    other, ours = start("/a/old\x1b[2J.ipynb"), start("/a/new.ipynb")
    bare = start("/b/bare.ipynb", load=False, imports=())
    other.run(UNHURRIED, silent=True)
    other.cells("import numpy as np; forgotten = np.ones(2**23)", "np.ones(2**20)")
    pids = other.pid, bare.pid, ours.pid
    files = {path: path.read_bytes() for path in other.records.glob(f"{pids[0]}-*")}
    found = by_pid(ours.json("kernels"))
    old, plain, this = map(found.get, pids)
    assert old["roots"] == [
        {"name": "forgotten", "nbytes": 64 * MiB},
        {"name": "Out[2]", "nbytes": 8 * MiB},
    ]
    assert (old["idle"] > 0, this["idle"], old["is_this"], this["is_this"]) == (
        True,
        0,
        False,
        True,
    )
    assert (plain["notebook"], plain["idle"], plain["roots"]) == ("/b/bare.ipynb", None, None)
    for each in (old, plain):
        assert each["resident"] == pytest.approx(psutil.Process(each["pid"]).memory_info().rss, 0.1)
    for text in (
        ours.run("%live_arrays kernels"),
        ours.run("import jupyter_arraymem as am; print(am.kernels())"),
        in_a_terminal(tmp_path).stdout,
    ):
        assert r"old\x1b[2J.ipynb" in text
        assert "forgotten 64.0 MiB, Out[2] 8.0 MiB (after cell 2)" in text
    assert by_pid(json.loads(in_a_terminal(tmp_path, "--json").stdout)).keys() >= set(pids)
    assert len(files) == 1
    assert all(path.read_bytes() == content for path, content in files.items())


@on_linux
def test_a_fork_is_a_worker_and_no_kernel(start):
    ours, bare = start("/a.ipynb"), start("/b.ipynb", load=False, imports=())
    bare.run("""
        import multiprocessing, numpy as np
        def take(): global a; a = np.ones(2**23)
        pool = multiprocessing.get_context('fork').Pool(1); pool.apply(take)
    """)
    found = by_pid(ours.json("kernels"))
    assert bare.value("pool._pool[0].pid") not in found
    assert found[bare.pid]["workers"] == pytest.approx(70 * MiB, rel=0.2)
    bare.run("pool.terminate()")


def test_a_recent_death_is_listed_and_still_told_to_its_notebook(start):
    ours, other = start("/data/b.ipynb"), start("/runs/b.ipynb")
    other.restart(after_killing=(pid := other.pid))
    found = ours.json("kernels")
    assert [(each["pid"], each["notebook"]) for each in found["deaths"]] == [(pid, "/runs/b.ipynb")]
    assert pid not in by_pid(found)
    assert "runs/b.ipynb ended between cells" in ours.run("%live_arrays kernels")
    assert "ended between cells" in other.run("%load_ext jupyter_arraymem")


def test_a_kernel_on_another_machine_is_not_taken_for_dead(start):
    other = start("/a.ipynb", config="import socket; socket.gethostname = lambda: 'elsewhere'")
    psutil.Process(other.pid).kill()
    wait_until(lambda: not other.manager.is_alive())
    ours = start("/a.ipynb", load=False)
    assert not ours.run("%load_ext jupyter_arraymem")
    assert ours.json("kernels")["deaths"] == []


def test_a_bad_word_in_the_terminal(tmp_path):
    done = in_a_terminal(tmp_path, "free")
    assert (done.returncode, "invalid choice" in done.stderr) == (2, True)


@on_linux
def test_of_other_users_there_is_only_their_total_on_a_gpu(start, tmp_path):
    pytest.importorskip("pynvml")
    pid = start("/a.ipynb").pid
    env = build_driver(tmp_path, [Gpu(7 * GiB, 16 * GiB, ((pid, 2 * GiB), (1, 5 * GiB)))])
    script = f"""
import json, jupyter_arraymem as am
from jupyter_arraymem._process import kernels
kernels.is_this_users = lambda pid: pid == {pid}
print(json.dumps([am.kernels().to_dict(), repr(am.kernels())]))"""
    env = os.environ | env | {"JUPYTER_RUNTIME_DIR": str(tmp_path)}
    command = [sys.executable, "-c", script]
    found, text = json.loads(subprocess.check_output(command, env=env))
    assert [(each["pid"], each["devices"]) for each in found["kernels"]] == [
        (pid, {"gpu:0": 2 * GiB})
    ]
    assert [gpu["other_users"] for gpu in found["gpus"]] == [5 * GiB]
    assert "2.0 GiB on gpu:0" in text


@on_linux
def test_other_kernels_that_hold_much_of_the_limit_get_a_line(start, tmp_path):
    other, ours = start("/a.ipynb"), start("/b.ipynb")
    other.run("import numpy as np; a = np.ones(2**25)")
    line = "Another kernel of yours holds"
    for name, text in {"own": "0::/", "memory.max": 900 * MiB, "memory.current": 850 * MiB}.items():
        (tmp_path / name).write_text(str(text))
    ours.run(f"""
        import numpy as np, pathlib
        from jupyter_arraymem._process import limits
        limits._GROUPS = limits._PROC = pathlib.Path({str(tmp_path)!r})
        limits._GROUPS_OF_THIS_PROCESS = limits._GROUPS / 'own'
    """)
    assert line not in ours.run("%live_arrays --text")
    (tmp_path / str(other.pid)).mkdir()
    (tmp_path / str(other.pid) / "cgroup").write_text("0::/")
    [others] = ours.json()["process"]["kernels"]
    assert 256 * MiB < others["nbytes"] < 400 * MiB
    assert "To see which: %live_arrays kernels" in ours.run("%live_arrays --text")
    assert line in ours.run("raise MemoryError", raises=True)

"""What is packed for a GPU machine must be enough there, and no GPU must not pass for one."""

import platform
import subprocess
import sys

import pytest
from harness import ROOT

pytestmark = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="the wheels are for it"
)

IMPORTS = """
import sys; sys.path[:0] = sys.argv[1:]
import anywidget, ipykernel.kernelapp, nbclient, pynvml, pytest
from IPython.core.interactiveshell import InteractiveShell
assert InteractiveShell.instance().run_cell('%load_ext jupyter_arraymem\\n%live_arrays').success
"""


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    return done.returncode, done.stdout + done.stderr


def test_the_wheels_fit_and_need_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_COMPILE", "false")  # Few of their files are imported.
    wheels, site, version = tmp_path / "wheels", tmp_path / "site", platform.python_version()
    pack = [ROOT / "scripts/pack_offline.py", "--python", version, "--folder", wheels]
    unpack = ["-c", f"from check_gpu import *; unpack(Path('{wheels}'), Path('{site}'))"]
    for command in (pack, unpack, ["-I", "-S", "-c", IMPORTS, ROOT, site]):
        status, printed = python(*command, cwd=ROOT / "scripts")
        assert status == 0, printed


@pytest.mark.long
def test_with_no_gpu_the_check_fails_and_says_why(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    check = [ROOT / "scripts/check_gpu.py", "--folder", tmp_path, "-k", "test_the_budget and jax"]
    status, printed = python(*check)
    assert status == 1, printed
    assert printed.count("quickstart: ran, but its reports show no GPU") == 2, printed
    assert "tests/gpu: 1 skipped\n  skipped  test_the_budget[jax-cuda]" in printed

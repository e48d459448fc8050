"""The driver's figures against nvidia-smi."""

import shutil
import subprocess

import pytest

MiB = 2**20


def test_the_figures_are_those_of_nvidia_smi(start):
    pytest.importorskip("pynvml")
    if not shutil.which("nvidia-smi"):
        pytest.skip("nvidia-smi is not installed")
    shell = start("cuda", "torch")
    shell.run("from jupyter_arraymem._libraries import nvidia; small = new(1)")
    before = shell.value("nvidia.read([0])[0].this_process")
    shell.run(f"large = new({256 * MiB})")
    uuid = shell.value("str(torch.cuda.get_device_properties(0).uuid)")
    used, total, this_process = shell.value("nvidia.read([0])[0]")
    query = ["--query-gpu=memory.used,memory.total", "--format=csv,noheader,nounits"]
    shown = subprocess.check_output(["nvidia-smi", f"--id=GPU-{uuid}", *query], text=True)
    shown_used, shown_total = (int(figure) * MiB for figure in shown.split(","))
    assert total == pytest.approx(shown_total, abs=MiB)
    assert used == pytest.approx(shown_used, abs=64 * MiB)
    assert this_process is None or this_process - before == pytest.approx(1024 * MiB, rel=0.05)

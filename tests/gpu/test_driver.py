"""The driver's figures are held to nvidia-smi's, and to those of CUDA's runtime."""

import shutil
import subprocess

import pytest

pytestmark = pytest.mark.cuda

MiB = 2**20


def test_the_figures_are_those_of_nvidia_smi(start, pretend):
    pytest.importorskip("pynvml")
    if pretend or not shutil.which("nvidia-smi"):
        pytest.skip("it takes nvidia-smi and a real GPU")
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


def test_a_report_follows_what_the_runtime_has_left(start):
    pytest.importorskip("pynvml")
    shell = start("cuda", "torch")

    def figures():
        [driver] = [d["driver"] for d in shell.json()["devices"] if d["name"] == "cuda:0"]
        assert sum(driver["parts"].values()) == driver["used"]
        return (
            driver["used"],
            driver["parts"]["arrays"],
            -shell.value("torch.cuda.mem_get_info()[0]"),
        )

    shell.run(f"small = new({MiB})")
    before = figures()
    shell.run(f"large = new({256 * MiB})")
    grown = [now - then for now, then in zip(figures(), before, strict=True)]
    assert grown == pytest.approx([1024 * MiB] * 3, abs=64 * MiB)

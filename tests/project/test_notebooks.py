import re
import subprocess
import sys

import pytest
from harness import ROOT


def printed_by(name):
    command = [sys.executable, ROOT / "scripts" / "run_notebook.py", ROOT / "notebooks" / name]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_each_notebook_has_a_test():
    names = {file.stem.replace("-", "_") for file in (ROOT / "notebooks").glob("*.ipynb")}
    assert all(f"test_{name}" in globals() for name in names)


def test_quickstart():
    printed = printed_by("quickstart.ipynb")
    assert "traceback.<evaluate: hidden>" in printed
    assert "Freed 48.0 MiB" in printed
    first, second = map(float, re.findall(r"^loss (\S+)", printed, re.M))
    assert second < first
    reports = re.findall(r"^    %live_arrays\n\n(.*?)(?:\n\nIn \[|\Z)", printed, re.M | re.S)
    assert 0 < max(len(report.splitlines()) for report in reports) <= 24
    assert [report.count("\nOnly ") for report in reports] == [2, 0]
    # How much the training leaves spare differs from run to run.
    assert re.search(
        r"^(Nothing is held by old outputs or errors alone|Allocators keep).*\s*\Z", printed, re.M
    )


def test_finding_a_leak():
    printed = printed_by("finding-a-leak.ipynb")
    assert re.findall(r"cell to cell:\n((?:  .*\n)*)", printed) == ["  log   30.0 MiB\n"]
    assert "MiB\nFor ways to get it back: %live_arrays why log\n" in printed
    assert printed.count("\nNo arrays keep piling up.") == 2
    # What the allocator keeps of the peak shows as the process's size instead.
    rows = (re.findall(rf" In\[{n}\]  .* ([\d.]+) ([MG])iB", printed) for n in (11, 12))
    before, after = (float(size) * (1024 if unit == "G" else 1) for [(size, unit)] in rows)
    assert after - before > 400, printed
    assert re.findall(r"last sampled:\n  (<.*>) ", printed) == ["<train: history>"], printed
    assert "Kept growing" not in printed.rpartition("In [")[2]


@pytest.mark.long
def test_pytorch():
    printed = printed_by("pytorch.ipynb")
    counts = re.findall(r"^(\w+): reported (\S+), counted (\S+)$", printed, re.M)
    assert [role for role, *_ in counts] == ["weights", "gradients", "optimizer", "activations"]
    for role, *figures in counts:
        reported, counted = (int(figure.replace(",", "")) for figure in figures)
        # Hooks are not shown the scalars that a graph saves.
        assert reported == pytest.approx(counted, abs=4096 * (role == "activations")), role
    assert ".lora_A" in printed
    # Each cell that frees something is our advice, word for word.
    assert printed.count("\n    losses[:] = [item.detach() for item in losses]\n") == 2
    assert "only together: %live_arrays free base model trainer\n" in printed
    assert re.search(r"^0 of 88 weights are left", printed, re.M)


def test_every_byte():
    printed = printed_by("every-byte.ipynb")
    assert "train_step is compiled for 4 shapes" in printed
    assert int(re.findall(r"named parts explain (\d+)%", printed)[0]) >= 75
    experiments = re.findall(r"^(\w+): was (\d+) MiB, is (\d+) MiB; .* by (\d+) MiB", printed, re.M)
    assert [part for part, *_ in experiments] == ["spare", "python", "buffers"]
    for part, *figures in experiments:
        was, left, fell = map(int, figures)
        assert fell > 50, part
        assert was - left == pytest.approx(fell, rel=0.2), part
        assert part == "python" or left < was / 10  # The libraries' own objects stay.


def mebibytes(size):
    number, unit = size.split()
    return float(number) * 1024 ** "MGT".index(unit[0])


@pytest.mark.long
def test_making_it_fit():
    printed = printed_by("making-it-fit.ipynb")
    size = r"([\d.]+ [MGT]iB)"
    cells = re.split(r"^In \[\d+\]:\n", printed, flags=re.M)
    flax, torch = (cells[n : n + 4] for n, cell in enumerate(cells) if "\nOut of memory" in cell)
    assert re.search(rf"^Out of memory on cpu:0: train_step needs {size}", flax[0], re.M), printed
    assert re.search(r"Block.*MultiHeadAttention.* In\[3\] line 4\b", flax[0]), printed
    place = r"^The request came from In\[8\] line \d+, .*: loss = model\("
    assert re.search(place, torch[0], re.M), printed
    for (error, fit, _, peak), layer in ((flax, "MultiHeadAttention"), (torch, "h[0…5].mlp")):
        # The next cell is our advice, word for word, with the size of the device.
        [command] = re.findall(r"^Find the size that fits: (.*)", error, re.M)
        assert fit.startswith(f"    {command} --limit 2GiB\n"), printed
        assert "which does not fit in 2.0 GiB" in fit, printed
        [(largest, needs)] = re.findall(rf"that fits is (\d+), which needs {size}", fit)
        assert 1800 < mebibytes(needs) <= 2048, printed

        steps = re.findall(r"^batch of (\d+): loss (\S+)", peak, re.M)
        (length, first), (_, second) = (map(float, step) for step in steps)
        assert length == int(largest) * 3 // 4 > 0, printed
        assert second < first, printed
        assert layer in peak, printed

        # What is unnamed moves with malloc and the compiler, so only the arrays are compared.
        rows = re.findall(rf"^ +{size}   (.*)", peak, re.M)
        named = sum(mebibytes(nbytes) for nbytes, what in rows if what != "unnamed")
        [(given, whole)] = re.findall(rf"It is (\S+) now.*\n.*its peak is {size}", fit)
        foreseen = mebibytes(whole) * length / int(given.replace(",", ""))
        assert named == pytest.approx(foreseen, rel=0.1), printed


@pytest.mark.long
def test_saving_memory():
    printed = printed_by("saving-memory.ipynb")
    [(before, after)] = re.findall(
        r"^Arrays and objects: (\d+) MiB before, (\d+) MiB after", printed, re.M
    )
    assert 2 * int(after) <= int(before), printed
    assert "\nThe results are equal: True\n" in printed
    for title in ("Old outputs and errors", "Small views", "Duplicates", "Smaller dtypes"):
        assert f"\n{title}: " in printed

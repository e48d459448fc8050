"""`peak` on NumPy and pandas, and the help for a request that eager code has made."""

import json
import tracemalloc

import pytest
from harness.models import MiB, named, peak_of

pytestmark = [pytest.mark.every_python, pytest.mark.colab, pytest.mark.ipython8]

# `seen` waits until the poller has met the arrays that are alive.
SPREAD = """\
import time
from jupyter_arraymem._profile.peak import Recording
def seen(nbytes):
    while Recording._running._tally.level('cpu:0') < nbytes: time.sleep(0.001)
def spread(a):
    gaps = a[:, None] - a
    small = np.ones(2**18)
    seen(gaps.nbytes + small.nbytes)
    return float(gaps.sum() + small.sum())
"""


def help_for(shell, code):
    printed = shell.run(code, raises=True)
    return printed[printed.rindex("\nOut of memory") + 1 :]


def test_numpy_by_line_without_what_was_there_before(shell):
    shell.cells(SPREAD, "old = np.ones(2**22)")
    top, second, *_ = (peak := peak_of(shell, "spread(np.ones(2048));")["peak"])["parts"]
    assert (top["cell"], top["line"], top["function"], second["line"]) == (2, 6, "spread", 7)
    # A look may fall while a scalar operand is alive.
    assert [top["nbytes"], second["nbytes"]] == pytest.approx([32 * MiB, 2 * MiB], abs=64)
    assert named(peak) == pytest.approx(34 * MiB, rel=0.01)
    assert not tracemalloc.is_tracing()


def test_a_module_gives_its_file_and_pandas_the_users_line(shell, tmp_path):
    (file := tmp_path / "wrangle.py").write_text("def twice(frame):\n    return frame * 2\n")
    shell.cells(SPREAD, f"import pandas, runpy; twice = runpy.run_path({str(file)!r})['twice']")
    shell.run("frame = pandas.DataFrame({'a': np.ones(2**20)})")
    top = peak_of(shell, "both = twice(frame); seen(2**23)")["peak"]["parts"][0]
    assert (top["file"], top["cell"], top["line"], top["function"]) == (str(file), None, 2, "twice")


def test_the_cell_runs_as_usual(shell):
    printed = shell.run("%%live_arrays peak\nnp.random.seed(0)\nnp.random.rand()")
    assert shell.value("Out[2] == np.random.RandomState(0).rand()")
    assert "Peak" in printed
    assert "Peak" in shell.run("%%live_arrays peak\n\n1 / 0", raises=True)
    assert shell.value("sys.last_traceback.tb_next.tb_lineno") == 3
    assert "nothing to run" in shell.refuses("%%live_arrays peak\n \n")


def test_what_no_library_names_is_unnamed(kernel):
    found = peak_of(kernel, "text = b'x' * 2**28")
    top = found["peak"]["parts"][0]
    assert top["nbytes"] == pytest.approx(256 * MiB, rel=0.1)
    assert {key for key, value in top.items() if value is not None} == {"nbytes"}
    assert found["sampled"] == found["peak"]["nbytes"]


def test_it_answers_when_the_cell_runs_out_of_memory(shell):
    shell.cells(SPREAD, "a = np.ones(5 * 10**6)")
    printed = shell.run("%%live_arrays peak --json\nspread(a)", raises=True)
    found = json.loads(
        next(line for line in printed.splitlines() if '{"peak"' in line).lstrip("\x1b[0m")
    )
    top = found["peak"]["parts"][0]
    assert (top["shape"], top["line"], top["nbytes"]) == ([5 * 10**6] * 2, 6, found["refused"])


def test_the_api_and_a_user_who_is_tracing(shell):
    shell.cells(SPREAD, "with am.peak() as result: spread(np.ones(1024))")
    assert shell.value("[result.peak.parts[0].line, result.to_dict()['peak']['device']]") == [
        6,
        "cpu:0",
    ]
    assert "gaps = a[:, None] - a" in shell.value("repr(result)")
    assert "one at a time" in shell.run("with am.peak(), am.peak(): pass", raises=True)
    tracemalloc.start()
    try:
        shell.run("mine = bytes(2**20)\nwith am.peak(): pass")
        assert tracemalloc.get_traced_memory()[0] >= MiB
    finally:
        tracemalloc.stop()


def test_a_request_beyond_the_machine_has_its_line_and_no_freeing(shell):
    shell.cells("np.ones(2**22)", "def loss(y, guess):\n    return ((guess - y) ** 2).mean()")
    said = help_for(shell, "y = np.ones(5 * 10**6)\nloss(y, y[:, None])")
    assert "In[3] line 2 asked for float64[5000000, 5000000]" in said
    assert "[5000000, 1] and [5000000], are broadcast" in said
    assert "more than the whole" in said
    assert "%live_arrays free" not in said
    assert "broadcast" not in help_for(shell, "np.ones((10**7, 10**7)) + 1")
    assert "broadcast" not in help_for(shell, "c = y[:, None]; c @ c.T")


def test_a_merge_on_repeated_keys_and_no_local_of_a_library_to_keep(shell):
    shell.run("import pandas as pd; a = pd.DataFrame({'shop': np.zeros(3 * 10**6, int)})")
    said = help_for(shell, "a.merge(a, on='shop')")
    assert "in DataFrame.merge (pandas)" in said
    assert "keys repeat" in said
    assert " keep " not in said + shell.run("%live_arrays")
    shell.run("def join():\n    best = np.ones(2**20)\n    return a.merge(a, on='shop')")
    assert "keep traceback.<join: best>" in help_for(shell, "join()")


def test_a_sparse_matrix_made_dense(shell):
    pytest.importorskip("scipy")
    shell.run("import scipy.sparse")
    assert "sparse matrix dense" in help_for(shell, "scipy.sparse.eye(5 * 10**6).toarray()")

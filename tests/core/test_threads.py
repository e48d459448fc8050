"""Cells end and reports run beside threads that make and drop arrays.

`benchmarks/stress.py` does the same for minutes, with every library.
"""

from itertools import islice

import pytest
from harness import threads

pytestmark = [pytest.mark.oldest, pytest.mark.newest, pytest.mark.ipython8, pytest.mark.unfrozen]


def test_no_thread_fails_and_tracking_goes_on(kernel):
    threads.start(kernel, ["numpy", "jax"])
    for cell in islice(threads.cells(seed=1), len(threads.CELLS)):
        threads.run(kernel, cell)
    assert all(threads.finish(kernel).values())

"""The main path in a real kernel, with each capture. It runs on every Python that we allow."""

import pytest
from harness import Kernel

from jupyter_arraymem._heap import backend

pytestmark = pytest.mark.every_python

# A walk through a corrupted free list takes memory without end.
CEILING = "import resource; resource.setrlimit(resource.RLIMIT_DATA, (4 * 2**30, 4 * 2**30))"
FREE_LIST = """
import asyncio, gc, threading, numpy as np
def free_list_is_sound():
    '''It also fills the list, which before Python 3.12.6 `_asyncio` shows to the collector.'''
    future = asyncio.get_running_loop().create_future()
    iterators = [iter(future) for _ in range(300)]
    return len(set(map(id, iterators))) == 300
"""


@pytest.fixture(params=["compiled", "python"])
def kernel(request):
    with Kernel({backend.SETTING: request.param}, load=False) as kernel:
        kernel.cells(CEILING, FREE_LIST, "assert free_list_is_sound()")
        kernel.run("%load_ext jupyter_arraymem")
        assert kernel.run("%live_arrays --version").endswith(f", {request.param} capture\n")
        yield kernel


def test_tracking_and_questions_leave_asyncio_whole(kernel):
    for cell in [
        "import _asyncio; kept = {'module': _asyncio, 'w': watch('kept', np.ones(9001))}",
        "await asyncio.sleep(0.01); watch('shown', np.ones(9002))",
        "_asyncio.cache = [np.ones(9003)]",
        "%live_arrays --text",
        "%live_arrays why kept",
        "%live_arrays tree kept",
        "%live_arrays history",
    ]:
        kernel.run(cell)
        assert not kernel.stream("stderr")
        assert kernel.value("free_list_is_sound()"), cell
    report = kernel.json()
    assert report["complete"]
    assert {b["shape"][0]: b["holder"] for b in report["buffers"]} == {
        9001: "user",
        9002: "output",
        9003: "library",
    }
    assert kernel.buffer(9003)["paths"] == ["_asyncio.cache[0]"]
    assert kernel.json("free")["nbytes"] == 9002 * 8
    assert kernel.alive() == {"kept"}
    assert kernel.value("free_list_is_sound()")


def test_an_item_that_a_thread_is_replacing_is_destroyed_once(kernel):
    """NumPy 2.4 destroys the old item of an object array before it stores the new one."""
    kernel.run("""
        began, go = threading.Event(), threading.Event()
        class Slow:
            def __del__(self): began.set(); go.wait()
        table = np.empty(2, object); table[1] = np.ones(9001)
        table[0] = [watch('next in line', np.ones(3)), Slow()]  # A list lets go from its end.
        thread = threading.Thread(target=table.__setitem__, args=(0, 'new'))
        thread.start(); began.wait();
    """)
    kernel.cells("%live_arrays why table", "%live_arrays tree table")
    assert kernel.buffer(9001)["paths"][0] == "table[1]"
    assert kernel.alive() == {"next in line"}
    kernel.run("go.set(); thread.join(); gc.collect();")
    assert kernel.value("table[0]") == "new"
    assert not kernel.alive()

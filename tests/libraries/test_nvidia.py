"""The real `pynvml` against stand-ins for the driver, in a process of its own."""

import json
import shutil
import sys

import pytest
from harness import run_script
from harness.driver import NOT_AVAILABLE, RESERVED, START_CUDA, US, Gpu, build_driver
from harness.process import Process

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("gcc"), reason="the stand-ins need Linux and gcc"
)

GiB = 2**30
INIT, NOBODY = 1, 2**22 + 1
"""Process ids: one that every system has, and one above the largest."""
ONE = [Gpu(5 * GiB, 16 * GiB, ((US, 2 * GiB),))]
PRELUDE = """
import ctypes, json, sys
from jupyter_arraymem._libraries import nvidia
starts = lambda name: ctypes.c_int.in_dll(ctypes.CDLL(name), 'starts').value
"""


@pytest.fixture
def run(tmp_path):
    def run(gpus, *lines, **options):
        return run_script("\n".join([PRELUDE, *lines]), build_driver(tmp_path, gpus, **options))

    return run


@pytest.fixture
def read(run):
    def read(gpus, *lines, ordinals=(0,), **options):
        show = f"print(json.dumps(list(nvidia.read(iter({ordinals})).items())))"
        return dict(json.loads(run(gpus, START_CUDA, *lines, show, **options)))

    return read


def test_ordinals_are_cudas_and_one_that_cannot_be_placed_is_left_out(read):
    gpus = [Gpu(1, 8 * GiB), Gpu(2, 9 * GiB), Gpu(3, 10 * GiB, ((US, 7),), is_mig=True)]
    found = read(gpus, visible=[2, 0, 5], ordinals=(0, 1, 2, 3))
    assert found == {0: [3, 10 * GiB, 7], 1: [1, 8 * GiB, None]}


def test_an_old_driver(read):
    assert read(ONE, is_old=True) == {0: [5 * GiB + RESERVED, 16 * GiB, 2 * GiB]}


@pytest.mark.parametrize(
    ("processes", "in_a_container", "has_context", "ours"),
    [
        (((US, 7), (NOBODY, 9)), False, True, 7),
        (((US, NOT_AVAILABLE),), False, True, None),
        (((INIT, 9), (US, 7)), True, True, 7),
        (((NOBODY, 7),), True, True, None),
        (((US, 9), (NOBODY, 7)), True, True, None),  # On the host, a stranger has our id.
        (((US, 9),), True, False, None),
    ],
)
def test_this_process(read, processes, in_a_container, has_context, ours):
    namespace = "__import__('os').stat('/proc/self/ns/pid').st_ino"
    place = f"nvidia._FIRST_PID_NAMESPACE = {namespace} + {in_a_container}"
    found = read([Gpu(16, GiB, processes)], place, has_context=has_context)
    assert found == {0: [16, GiB, ours]}


def test_nothing_is_loaded_or_started_before_cuda_is(run):
    run(
        ONE,
        "assert nvidia.read([0]) == {} and 'libcuda' not in open('/proc/self/maps').read()",
        "assert starts('libcuda.so.1') == 0 and nvidia.read([0]) == {}",
        "assert starts('libcuda.so.1') == 0",
        START_CUDA,
        "assert nvidia.read([]) == {} and 'pynvml' not in sys.modules",
        "assert nvidia.read([0])",
    )


def test_nvml_is_started_once_and_again_after_someone_shuts_it_down(run):
    run(
        ONE,
        START_CUDA,
        "assert nvidia.read([0]) == nvidia.read([0]) != {} and starts('libnvidia-ml.so.1') == 1",
        "sys.modules['pynvml'].nvmlShutdown()",
        "assert nvidia.read([0])",
    )


@pytest.mark.parametrize(
    "lack",
    [
        "sys.modules['pynvml'] = None",
        "import os; open(os.environ['LD_LIBRARY_PATH'].split(':')[0] + '/libnvidia-ml.so.1', 'w')",
    ],
)
def test_without_the_package_or_its_library(read, lack):
    assert read(ONE, lack) == {}


POOLED = """
import jupyter_arraymem as am
class Blob: pass
class Blobs(am.Adapter):
    name, module = 'blobs', '__main__'
    def handles(self, cls): return cls is Blob
    def allocations(self, blob): return [am.Allocation(1, 'cuda:0', None, 2**30, (2**30,), 'u1')]
    def usage(self): return {'cuda:0': am.Usage(2**30, None, 3 * 2**29)}
am.register_adapter(Blobs()); blob = Blob()
"""


@pytest.mark.parametrize(
    ("processes", "rest", "words"),
    [
        (((US, 2 * GiB),), {"process": GiB // 2, "others": 3 * GiB}, "3.0 GiB other processes"),
        (((NOBODY, 2 * GiB),), {"untold": 7 * GiB // 2}, "3.5 GiB rest of this process and others"),
    ],
)
def test_a_report_adds_up_to_the_drivers_figure(tmp_path, processes, rest, words):
    with Process(build_driver(tmp_path, [Gpu(5 * GiB, 16 * GiB, processes)])) as shell:
        shell.run(POOLED)
        assert "driver" not in shell.json()["devices"][0]
        shell.run(START_CUDA)
        parts = {"arrays": GiB, "pool:blobs": GiB // 2} | rest
        driver = shell.json()["devices"][0]["driver"]
        assert driver == {"used": 5 * GiB, "total": 16 * GiB, "parts": parts}
        report = shell.run("%live_arrays")
        assert "nvidia-smi: 5.0 GiB of 16.0 GiB = 1.0 GiB arrays · 512 MiB blobs pool" in report
        assert words in report

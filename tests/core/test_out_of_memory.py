"""The help under an out-of-memory error, and our own work when the process has no memory left."""

import sys

import pytest
from harness import Kernel

import jupyter_arraymem as am
from jupyter_arraymem._libraries import catalog, out_of_memory
from jupyter_arraymem._libraries.jax import JaxAdapter
from jupyter_arraymem._model.block import FreeMemory
from jupyter_arraymem._scan import scanner

pytestmark = [pytest.mark.oldest, pytest.mark.newest]

MiB = 2**20


def error(words, name="RuntimeError", module="builtins", base=RuntimeError):
    return type(name, (base,), {"__module__": module})(words)


def tensorflows(words):
    found = error(None, "ResourceExhaustedError", "tensorflow.python.errors", Exception)
    found._message = words
    return found


@pytest.mark.parametrize(
    ("raised", "read"),
    [
        (
            error("CUDA out of memory. Tried to allocate 20.00 MiB. GPU 1 has"),
            ("cuda", 1, 20 * MiB),
        ),
        (error("HIP out of memory. Tried to allocate 2.00 GiB (GPU 0; "), ("cuda", 0, 2048 * MiB)),
        (
            error(
                "Allocation on device 1 would exceed allowed memory. (out of memory)\n"
                "Currently allocated     : 3.00 GiB\nRequested               : 2.00 GiB"
            ),
            ("cuda", 1, 2048 * MiB),
        ),
        (error("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling"), ("cuda", None, None)),
        (error("cuDNN error: CUDNN_STATUS_ALLOC_FAILED"), ("cuda", None, None)),
        (error("CUDA driver error: out of memory"), ("cuda", None, None)),
        (error("[2] CUDA_ERROR_OUT_OF_MEMORY", base=Exception), ("cuda", None, None)),
        (error("cudaErrorMemoryAllocation: out of memory"), ("cuda", None, None)),
        (error("cudaMalloc retry failed: out of memory"), ("cuda", None, None)),
        (MemoryError("std::bad_alloc: cudaErrorMemoryAllocation"), ("cuda", None, None)),
        (
            error(
                "Out of memory allocating 4,096 bytes", "OutOfMemoryError", "cupy.c", MemoryError
            ),
            ("cuda", None, 4096),
        ),
        (tensorflows("OOM when allocating tensor on /task:0/device:GPU:1 by"), ("cuda", 1, None)),
        (tensorflows("OOM when allocating tensor on /task:0/device:CPU:0 by"), ("cpu", None, None)),
        (tensorflows("failed to allocate memory"), ("", None, None)),
        (error("Invalid buffer size: 1.00 GB"), ("mps", None, 1024 * MiB)),
        (
            error("Native API returns: 39 (UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY)"),
            ("xpu", None, None),
        ),
        (error("DefaultCPUAllocator: can't allocate memory: allocate 8 bytes"), ("cpu", None, 8)),
        (error("RESOURCE_EXHAUSTED: Out of memory allocating 64 bytes."), ("cpu", None, 64)),
        (
            error(
                "RESOURCE_EXHAUSTED: Failed to allocate request for 528.00MiB on device ordinal 2"
            ),
            ("", 2, 528 * MiB),
        ),
        (error("RESOURCE_EXHAUSTED: Attempting to reserve 6.00G at"), ("", None, 6144 * MiB)),
        (
            error("RESOURCE_EXHAUSTED: Ran out of memory in memory space hbm. Used 2.00G of 1.00G"),
            ("tpu", None, 2048 * MiB),
        ),
        (error("429 RESOURCE_EXHAUSTED. Resource has been exhausted, allocate less"), None),
        (error("RESOURCE_EXHAUSTED: Quota exceeded for memory allocation"), None),
        (error("RESOURCE_EXHAUSTED: Received message larger than max"), None),
        (
            error("RESOURCE_EXHAUSTED: Ran out of memory in memory space vmem", module="jaxlib"),
            None,
        ),
        (error("RESOURCE_EXHAUSTED: Shared memory size limit exceeded", module="jaxlib"), None),
        (KeyError("CUDA out of memory"), None),
    ],
    ids=str,
)
def test_each_librarys_words(raised, read):
    found = out_of_memory.find(raised)
    assert (found and found[:3]) == read


class Blob:
    """Memory on a device that this machine need not have."""

    def __init__(self, device, megabytes):
        self.device, self.nbytes = device, megabytes * MiB


class PooledBlob(Blob):
    pass


class Blobs(am.Adapter):
    name, module, cls = "torch", "somelib", Blob

    def handles(self, cls):
        return cls is self.cls

    def allocations(self, blob):
        return [am.Allocation(id(blob), blob.device, None, blob.nbytes, (blob.nbytes,), "uint8")]


class PooledBlobs(Blobs):
    name, cls, pool_note = "jax", PooledBlob, JaxAdapter.pool_note
    error_words = JaxAdapter.error_words

    def usage(self):
        return {"cuda:0": am.Usage(8 * MiB, 96 * MiB, 96 * MiB)}


@pytest.fixture
def devices(shell, monkeypatch):
    numpy = catalog._adapters["numpy"]
    monkeypatch.setattr(catalog, "_adapters", {a.name: a for a in (numpy, Blobs(), PooledBlobs())})
    shell.ipython.push({"Blob": Blob, "PooledBlob": PooledBlob})
    return shell


def help_for(shell, words):
    """Its lines, without the one that comes and goes with whatever else this machine runs."""
    printed = shell.cells(f"raise RuntimeError({words!r})  # raises")
    lines = printed[printed.rindex("\nOut of memory") + 1 :].splitlines()
    return [line for line in lines if "of the host's memory is held by" not in line]


def test_it_speaks_of_the_device_that_ran_out(devices):
    devices.cells(
        "np.ones(2**20)", "Blob('cuda:1', 3), Blob('cuda:2', 50)", "w = Blob('cuda:1', 9)"
    )
    *lines, place = help_for(devices, "CUDA out of memory. Tried to allocate 2.00 MiB. GPU 1 has")
    assert place.startswith("The request came from In[5] line 1: raise RuntimeError(")
    assert lines == [
        "Out of memory while asking for 2.0 MiB. Arrays hold 12.0 MiB on cuda:1.",
        "%live_arrays free would give back 3.0 MiB of that.",
        "  w         9.0 MiB   variables",
        "  Out[3]    3.0 MiB   outputs",
    ]
    unnamed = help_for(devices, "CUDA error: out of memory")
    assert unnamed[0] == "Out of memory. Arrays hold 50.0 MiB on cuda:2."
    assert unnamed[-1] == "The error names no device, and cuda:2 is the fullest of 3."
    on_the_host = help_for(devices, "std::bad_alloc")
    assert on_the_host[1] == "%live_arrays free would give back 8.0 MiB of that."
    elsewhere = "\n".join(help_for(devices, "XPU out of memory. GPU 0 has"))
    assert "No arrays were found on xpu:0" in elsewhere
    assert "give back" not in elsewhere


def test_a_pool_keeps_its_bytes_from_other_libraries(devices):
    devices.cells("PooledBlob('cuda:0', 8)", "Blob('cuda:0', 1)")
    from_torch = help_for(devices, "CUDA out of memory. GPU 0 has")
    assert from_torch[1] == "%live_arrays free would give back 1.0 MiB of that."
    assert from_torch[-1].startswith("96.0 MiB of the device is in JAX's pool.")
    from_jax = help_for(devices, "RESOURCE_EXHAUSTED: Out of memory while trying to allocate 1B")
    assert "allocator: 8.0 MiB of 96.0 MiB" in from_jax[0]
    assert from_jax[1] == "%live_arrays free would give back 8.0 MiB of that."
    assert "pool" not in from_jax[-1]
    assert "8.0 MiB of it is in JAX's pool" in devices.run("%live_arrays free")


class SharedBlobs(Blobs):
    """Its device has 200 MiB, of which it has a pool of 24 and another process the rest."""

    def usage(self):
        return {"cuda:0": am.Usage(self.library.in_use * MiB, 200 * MiB, 24 * MiB)}

    def free_memory(self, device):
        return FreeMemory(self.library.free * MiB, 200 * MiB)


@pytest.mark.parametrize(
    ("in_use", "free", "headroom"),
    [
        (20, 80, "84.0 MiB for torch\n"),
        (20, 10, "14.0 MiB for torch, with 70.0 MiB held by other processes or outside"),
        (2, 80, "88.0 MiB for jax\n"),
    ],
)
def test_headroom_leaves_out_what_another_library_keeps(devices, library, in_use, free, headroom):
    library.in_use, library.free = in_use, free
    catalog._adapters["torch"] = SharedBlobs()
    assert f"; headroom at most {headroom}" in devices.cells("pass", "%live_arrays")


def test_with_nothing_in_history_it_leads_with_what_would_help(devices):
    devices.cells("w = Blob('cuda:1', 9)", "np.ones(3)")
    small = help_for(devices, "CUDA out of memory. Tried to allocate 2.00 MiB. GPU 1 has")
    assert small[1].startswith("To make room, ask for less at once")
    assert small[1].endswith("delete a variable that you can spare: %live_arrays free NAME")
    huge = help_for(devices, "CUDA out of memory. Tried to allocate 2.00 TiB. GPU 1 has")
    assert huge[1].endswith("would not be enough.")


FILL = "def fill():\n    parts = []\n    while True: parts.append(np.ones(2**17))\nfill()  # raises"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
# After a second try, malloc's heap may no longer shrink: the room is then in two pieces.
@pytest.mark.parametrize(("tries", "room"), [(1, 400), (2, 250)])
def test_free_works_in_a_process_that_has_no_memory_left(tries, room):
    with Kernel({"MALLOC_ARENA_MAX": "1"}) as kernel:  # Spare arenas would leave room.
        kernel.cells("import numpy as np, resource", "watch('shown', np.ones(25 * 2**20))")
        kernel.run("""
            size = int(open('/proc/self/statm').read().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (size + 300 * 2**20, -1))
        """)
        for _ in range(tries):
            said = kernel.cells(FILL)
            assert "%live_arrays free would give back" in said
            assert "limited by ulimit -v" in said
            assert "headroom" not in said
            assert "Unable to allocate" in kernel.sent("error")[0]["evalue"]
            assert kernel.stream("stderr") == ""
        assert kernel.json("free")["complete"]
        assert not kernel.alive()
        kernel.run("%config ArrayMem.output_budget = '1MB'")
        assert "Dropped" in kernel.run(f"np.ones({room} * 2**17)")


def fail_call(number, calls):
    def tracer(frame, event, argument):
        if "jupyter_arraymem" in frame.f_code.co_filename:
            calls.append(frame.f_code.co_name)
            if len(calls) == number:
                raise MemoryError

    return tracer


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.long
def test_tracking_and_the_budget_outlive_a_memory_error_anywhere(shell):
    shell.run("%config ArrayMem.output_budget = 1000\nx = [jnp.ones(5), np.ones(6)]")
    # The first call is the hook itself, which has nothing to catch an error with yet.
    for number in [*range(2, 12), *range(12, 700, 37)]:
        shell.ipython.push({"tracer": fail_call(number, calls := [])})
        try:
            shell.run("x[0] += 1; sys.settrace(tracer); np.ones(999)")
        finally:
            sys.settrace(None)
        assert len(calls) == number
        assert not hasattr(sys, "last_value"), calls[-1]
        shell.run("watch('large', jnp.ones(999))")
        assert not shell.alive(), calls[-1]
    assert [(root["name"], root["frees"]) for root in shell.json()["roots"]] == [("x", 68)]


def test_with_no_room_even_for_a_look_free_drops_the_error_and_what_is_named(shell, monkeypatch):
    def no_room(*_):
        raise MemoryError

    shell.cells("watch('shown', np.ones(3))", "(lambda a: 1 / 0)(watch('e', np.ones(4)))  # raises")
    monkeypatch.setattr(scanner, "capture_heap", no_room)
    printed = shell.run("%live_arrays")
    assert "not the memory" in printed
    assert "time_limit" not in printed
    assert "Freed an unknown amount. Dropped traceback." in shell.run("%live_arrays free")
    assert shell.alive() == {"shown"}
    shell.run("%live_arrays free Out[2]")
    assert not shell.alive()


def test_unloading_gives_ipython_its_own_method_back(shell):
    shell.cells("%reload_ext jupyter_arraymem", "%unload_ext jupyter_arraymem")
    assert shell.ipython.showtraceback.__func__ is type(shell.ipython).showtraceback

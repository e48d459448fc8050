"""Our figures against each allocator's own, and what `free` hands back to the device."""

import pytest

pytestmark = pytest.mark.cuda

MiB = 2**20
IN_USE = {
    "jax": "jax.devices()[0].memory_stats()['bytes_in_use']",
    "torch": "torch.cuda.memory_allocated()",
    "cupy": "cupy.get_default_memory_pool().used_bytes()",
}
RESERVED = {
    "torch": "torch.cuda.memory_reserved()",
    "cupy": "cupy.get_default_memory_pool().total_bytes()",
}
# Each library may then have about 1 GiB of the device.
LIMITS = {
    "jax": "",
    "torch": "torch.cuda.set_per_process_memory_fraction(2**30 / torch.cuda.mem_get_info()[1])",
    "cupy": "cupy.get_default_memory_pool().set_limit(2**30)",
}


def gpu(shell):
    [found] = [device for device in shell.json()["devices"] if device["name"] == "cuda:0"]
    return found


@pytest.mark.parametrize("library", IN_USE)
def test_totals_agree_with_the_allocator(start, library):
    shell = start("cuda", library)
    shell.cells(f"kept = new({16 * MiB})", f"class Box: w = new({32 * MiB})", "Box()", "del Box")
    before = gpu(shell)
    assert (before["totals"]["user"], before["totals"]["output"]) == (64 * MiB, 128 * MiB)
    assert before["bytes_in_use"] == shell.value(IN_USE[library])
    assert 0 <= before["bytes_in_use"] - sum(before["totals"].values()) < 8 * MiB
    assert shell.json("free")["nbytes"] == 128 * MiB
    given_back = before["bytes_in_use"] - shell.value(IN_USE[library])
    assert given_back == pytest.approx(128 * MiB, abs=4 * MiB)
    if library in RESERVED:
        assert shell.value(RESERVED[library]) < 128 * MiB


@pytest.mark.parametrize("library", LIMITS)
def test_a_real_shortage_and_the_recovery(start, library):
    shell = start("cuda", library, env={"XLA_PYTHON_CLIENT_MEM_FRACTION": "0.1"})
    shell.cells(LIMITS[library], "model = new(256); on_the_host = [np.ones(2**20)]")
    if library != "jax":
        assert gpu(shell)["bytes_limit"] == pytest.approx(2**30, rel=0.01)
    step = f"def step():\n    parts = []\n    while True: parts.append(new({16 * MiB}))"
    said = shell.cells(step, "step()  # raises")
    assert " on cuda:0" in said
    assert "%live_arrays free would give back" in said
    assert "on_the_host" not in said
    again = f"x = [new({16 * MiB}) for _i in range(4)]"
    shell.run("%live_arrays free")
    shell.run(again)
    assert gpu(shell)["totals"].keys() == {"user"}


def test_an_impossible_request(each):
    said = each.cells("model = new(2**20)", f"float(new({2**44})[0])  # raises")
    assert ("on cuda:0" if each.device == "cuda:0" else "in host memory") in said
    assert "so freeing cannot help" in said
    assert not each.computes or each.value("float(model[0])") == 1


def test_jaxs_pool_is_named_when_another_library_runs_out(start):
    pool = {"XLA_PYTHON_CLIENT_PREALLOCATE": "true", "XLA_PYTHON_CLIENT_MEM_FRACTION": "0.1"}
    shell = start("cuda", "jax", "torch", env=pool)
    nearly_all = "int(torch.cuda.mem_get_info()[1] * 0.95) // 4"
    said = shell.cells(f"[jax_new({16 * MiB})]", f"torch_new({nearly_all})  # raises")
    assert "JAX's pool" in said
    assert "would give back" not in said
    assert "64.0 MiB of it is in JAX's pool" in shell.run("%live_arrays free")


def test_one_gpu_has_one_name(start):
    shell = start("cuda", "jax", "torch", "cupy")
    shell.run("arrays = jax_new(256), torch_new(256), cupy_new(256)")
    assert [buffer["devices"] for buffer in shell.buffers(256)] == [{"cuda:0": 1024}] * 3


def test_looking_does_not_start_cuda(start):
    shell = start("cuda", "torch", "cupy")
    shell.cells("%live_arrays", "%live_arrays free")
    assert not shell.value("torch.cuda.is_initialized()")
    assert not shell.value("torch._C._cuda_hasPrimaryContext(0)")


def test_cupy_on_a_second_gpu_leaves_the_first_alone(start):
    shell = start("cuda", "torch", "cupy")
    if shell.value("cupy.cuda.runtime.getDeviceCount()") < 2:
        pytest.skip("it takes two GPUs")
    shell.run("cupy.cuda.Device(1).use(); x = new(256)")
    shell.run("""
        import threading, jupyter_arraymem as am
        looking = threading.Thread(target=am.free); looking.start(); looking.join()
    """)
    assert shell.buffer(256)["devices"] == {"cuda:1": 1024}
    assert not shell.value("torch._C._cuda_hasPrimaryContext(0)")


@pytest.mark.parametrize("first", ["torch_new", "cupy_new"])
def test_free_empties_the_pinned_caches(start, first):
    shell = start("cuda", "torch", "cupy")
    shell.cells(
        f"import cupyx; x = {first}(1); kept = torch.ones(9).pin_memory()",
        f"[torch.ones({16 * MiB}).pin_memory(), cupyx.empty_pinned({MiB})]",
    )
    assert shell.buffer(9)["devices"] == {"cpu:0/pinned_host": 36}
    resident = "int(open('/proc/self/statm').read().split()[1]) * __import__('mmap').PAGESIZE"
    before = shell.value(resident)
    shell.run("%live_arrays free")
    assert before - shell.value(resident) > 48 * MiB
    assert shell.value("cupy.get_default_pinned_memory_pool().n_free_blocks()") == 0

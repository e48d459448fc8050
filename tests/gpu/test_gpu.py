"""Each test skips unless its library has a CUDA device."""

import pytest
from harness import Kernel

ON_A_GPU = {
    "jax": ("import jax, jax.numpy as jnp", "jax.default_backend() == 'gpu'", "jnp.ones({})"),
    "torch": ("import torch", "torch.cuda.is_available()", "torch.ones({}, device='cuda')"),
    "cupy": ("import cupy", "cupy.cuda.is_available()", "cupy.ones({}, 'f4')"),
}
SIZE = 2**26


@pytest.fixture(params=ON_A_GPU)
def gpu(request):
    set_up, is_available, make = ON_A_GPU[request.param]
    with Kernel() as kernel:
        kernel.run(
            f"try:\n    {set_up}; found = {is_available}\nexcept Exception:\n    found = False"
        )
        if not kernel.value("bool(found)"):
            pytest.skip(f"{request.param} has no CUDA device")
        yield kernel, make


def device(kernel):
    [found] = [device for device in kernel.json()["devices"] if device["name"] == "cuda:0"]
    return found


def test_free_gives_the_allocator_its_bytes_back(gpu):
    kernel, make = gpu
    kernel.cells(f"small = {make.format(1)}", f"[{make.format(SIZE)}]")
    before = device(kernel)
    assert before["totals"]["output"] == 4 * SIZE
    kernel.run("%live_arrays free")
    assert before["bytes_in_use"] - device(kernel)["bytes_in_use"] >= 4 * SIZE


def test_out_of_memory_help(gpu):
    kernel, make = gpu
    assert "asking for 4.0 TiB" in kernel.cells(f"float({make.format(2**40)}[0])  # raises")


@pytest.mark.parametrize("gpu", ["torch"], indirect=True)
def test_torch_is_not_started_and_its_cache_is_handed_back(gpu):
    kernel, make = gpu
    kernel.run("%live_arrays")
    assert not kernel.value("torch.cuda.is_initialized()")
    kernel.cells(
        f"[{make.format(SIZE)}]", "pinned = torch.ones(9).pin_memory()", "%live_arrays free"
    )
    assert kernel.value("torch.cuda.memory_reserved()") < 4 * SIZE
    assert kernel.buffer(9)["devices"] == {"cpu:0/pinned_host": 36}

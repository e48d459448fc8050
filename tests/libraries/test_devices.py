"""The adapters' calls to devices that this machine need not have, against stand-ins for them."""

import sys
import threading
from types import SimpleNamespace

import jax.numpy as jnp
import pytest
import torch
from harness import run_script

import jupyter_arraymem as am
from jupyter_arraymem._libraries import jax as jax_adapter
from jupyter_arraymem._libraries import threads
from jupyter_arraymem._libraries.cupy import CupyAdapter
from jupyter_arraymem._libraries.torch import TorchAdapter
from jupyter_arraymem._model.selection import names_device


def test_cupy_never_makes_another_device_current(monkeypatch):
    current, started, emptied = threading.local(), set(), set()

    def device():
        return getattr(current, "device", 0)

    def set_device(index):
        current.device = index
        started.add(index)

    runtime = SimpleNamespace(getDevice=device, setDevice=set_device)
    pool = SimpleNamespace(
        used_bytes=lambda: 100 * device(),
        total_bytes=lambda: 512,
        get_limit=lambda: 0,
        free_all_blocks=lambda: emptied.add(device()),
    )
    pinned = SimpleNamespace(free_all_blocks=lambda: emptied.add("pinned"))
    cupy = SimpleNamespace(
        cuda=SimpleNamespace(runtime=runtime),
        get_default_memory_pool=lambda: pool,
        get_default_pinned_memory_pool=lambda: pinned,
    )
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    adapter = CupyAdapter()
    adapter._pooled_devices.add(2)
    assert adapter.usage() == {"cuda:2": am.Usage(200, None, 512)}
    adapter.release_cache()
    assert (started, emptied, device()) == ({2}, {2, "pinned"}, 0)


@pytest.mark.parametrize("kind", ["cuda", "xpu"])
def test_torchs_figures_and_caches(monkeypatch, kind):
    emptied = []
    # Each must be a name that the real module has.
    for name, function in {
        "is_initialized": lambda: True,
        "default_generators": (None, None),
        "memory_stats_as_nested_dict": lambda index: {
            "allocated_bytes": {"all": {"current": 100 * index, "peak": 300 * index}},
            "reserved_bytes": {"all": {"current": 512 * index}},
        },
        "get_device_properties": lambda index: SimpleNamespace(total_memory=4000),
        "get_per_process_memory_fraction": lambda index: 0.25,
        "empty_cache": lambda: emptied.append(kind),
    }.items():
        monkeypatch.setattr(getattr(torch, kind), name, function)
    monkeypatch.setattr(torch.accelerator, "empty_host_cache", lambda: emptied.append("pinned"))
    monkeypatch.setattr(torch.cuda, "get_allocator_backend", lambda: "native")
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(threads, "others_are_at_work", lambda: False)  # The test runner's may be.
    adapter = TorchAdapter()
    assert adapter.usage() == {f"{kind}:1": am.Usage(100, 1000, 512)}
    assert adapter.levels()[f"{kind}:1"].peak == 300
    adapter.release_cache()
    assert emptied == [kind, "pinned"]


def test_on_mps_a_pointer_is_a_handle_and_no_range():
    """Here the handles are real addresses, which lie as close together as `MTLBuffer` objects."""
    run_script("""
        import torch, jupyter_arraymem as am
        from jupyter_arraymem._libraries import catalog
        catalog._adapters['torch']._tensors.device_names[torch.device('cpu')] = 'mps:0'
        torch.mps.current_allocated_memory = torch.mps.driver_allocated_memory = lambda: 8000
        torch.mps.recommended_max_memory = lambda: 2**30
        memory = bytearray(9000)
        def at(n): return torch.frombuffer(memory, dtype=torch.uint8, offset=n, count=4000)
        a, b = at(0), at(64)
        view, same = a[5:], at(64)
        found = sorted((x.roots, x.devices) for x in am.snapshot().buffers)
        assert found == [(('a', 'view'), {'mps:0': 4000}), (('b', 'same'), {'mps:0': 4000})], found
    """)


@pytest.mark.skipif(sys.platform != "linux", reason="CuPy has wheels only for Linux and Windows")
def test_cupy_counts_all_that_a_dlpack_tensor_reaches():
    """NumPy makes the capsules, which then say that they are of a GPU."""
    run_script("""
        import ctypes, cupy, numpy as np, jupyter_arraymem as am
        from cupy._core.dlpack import DLPackMemory
        pointer_in = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.py_object, ctypes.c_char_p)(
            ('PyCapsule_GetPointer', ctypes.pythonapi))
        whole = np.ones((100, 50), 'f4')
        for lent, nbytes in [
            (whole, 20_000), (whole[:1], 200), (whole[:, :2], 19_808), (whole[::-1], 20_000),
            (whole[0, 0, ...], 4), (np.lib.stride_tricks.as_strided(whole, (900, 50), (0, 4)), 200),
        ]:
            capsule = lent.__dlpack__()
            ctypes.c_int.from_address(pointer_in(capsule, b'dltensor') + 8).value = 2
            memory = DLPackMemory(capsule)
            found = [b.nbytes for b in am.snapshot().buffers if b.library == 'cupy']
            assert found == [nbytes], (found, nbytes)
    """)


@pytest.mark.parametrize(
    ("shown", "number", "local", "name"),
    [("rocm:1", 1, 1, "cuda:1"), ("cuda:9", 9, 1, "cuda:1"), ("TPU_5(process=1)", 5, 1, "tpu:5")],
)
def test_jax_names_a_gpu_as_the_other_libraries_do(shown, number, local, name):
    fields = {"id": number, "local_hardware_id": local, "platform": "tpu"}
    device = type("Device", (), {"__str__": lambda _: shown, **fields})()
    assert jax_adapter.devices.device_name(device) == name
    assert names_device("rocm:1", name) == (name == "cuda:1")


def test_a_tpus_padding_counts(monkeypatch):
    x = jnp.ones((3, 5)).block_until_ready()
    assert x.on_device_size_in_bytes() == 60
    monkeypatch.setattr(jax_adapter, "_PADDING", {x.device.platform})
    monkeypatch.setattr(type(x), "on_device_size_in_bytes", lambda _: 4096)
    [allocation] = jax_adapter.JaxAdapter().allocations(x)
    assert (allocation.nbytes, allocation.shape) == (4096, (3, 5))

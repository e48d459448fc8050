"""The adapters' calls to devices that this machine need not have, against stand-ins for them."""

import sys
import threading
from types import SimpleNamespace

import jax.numpy as jnp
import pytest
import torch

import jupyter_arraymem as am
from jupyter_arraymem._libraries import jax as jax_adapter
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
        "device_count": lambda: 2,
        "memory_reserved": lambda index: 512 * index,
        "memory_allocated": lambda index: 100,
        "max_memory_allocated": lambda index: 300 * index,
        "get_device_properties": lambda index: SimpleNamespace(total_memory=4000),
        "get_per_process_memory_fraction": lambda index: 0.25,
        "empty_cache": lambda: emptied.append(kind),
    }.items():
        monkeypatch.setattr(getattr(torch, kind), name, function)
    monkeypatch.setattr(torch.accelerator, "empty_host_cache", lambda: emptied.append("pinned"))
    adapter = TorchAdapter()
    assert adapter.usage() == {f"{kind}:1": am.Usage(100, 1000, 512)}
    assert adapter._peaks() == {f"{kind}:1": 300}
    adapter.release_cache()
    assert emptied == [kind, "pinned"]


@pytest.mark.parametrize(
    ("shown", "number", "local", "name"),
    [("rocm:1", 1, 1, "cuda:1"), ("cuda:9", 9, 1, "cuda:1"), ("TPU_5(process=1)", 5, 1, "tpu:5")],
)
def test_jax_names_a_gpu_as_the_other_libraries_do(shown, number, local, name):
    fields = {"id": number, "local_hardware_id": local, "platform": "tpu"}
    device = type("Device", (), {"__str__": lambda _: shown, **fields})()
    assert jax_adapter._device_name(device) == name
    assert names_device("rocm:1", name) == (name == "cuda:1")


def test_a_tpus_padding_counts(monkeypatch):
    x = jnp.ones((3, 5)).block_until_ready()
    assert x.on_device_size_in_bytes() == 60
    monkeypatch.setattr(jax_adapter, "_PADDING", {x.device.platform})
    monkeypatch.setattr(type(x), "on_device_size_in_bytes", lambda _: 4096)
    [allocation] = jax_adapter.JaxAdapter().allocations(x)
    assert (allocation.nbytes, allocation.shape) == (4096, (3, 5))

"""The eager context: never started by us, and asked about GPUs through a stand-in."""

from types import SimpleNamespace

import pytest
import tensorflow as tf
from harness.process import Process
from tensorflow.python.eager import context

import jupyter_arraymem as am
from jupyter_arraymem._libraries.tensorflow import TensorflowAdapter
from jupyter_arraymem._libraries.tensorflow import context as tensorflow_context

pytestmark = [pytest.mark.tensorflow, pytest.mark.not_in_main]


def test_looking_does_not_start_the_context():
    with Process() as shell:
        shell.run("import tensorflow as tf; tf.config.list_physical_devices();")
        shell.cells("%live_arrays", "%live_arrays free")
        assert shell.json()["warnings"] == []
        # Each of these raises once the context has started.
        shell.run("tf.config.threading.set_inter_op_parallelism_threads(3)")
        shell.cells(
            "tf.ones(1);", "tf.config.threading.set_inter_op_parallelism_threads(4)  # raises"
        )


@pytest.fixture
def gpus(monkeypatch):
    """Of three GPUs the first is hidden, and the second is split in two."""
    physical = [tf.config.PhysicalDevice(f"/physical_device:GPU:{n}", "GPU") for n in range(3)]
    methods = {
        "list_physical_devices": lambda kind: physical,
        "get_visible_devices": lambda kind: physical[:0:-1],
        "get_logical_device_configuration": lambda gpu: [1, 2] if gpu is physical[1] else None,
        "get_memory_info": lambda name: {"current": 10 ** int(name[-1]), "peak": 1000},
    }
    assert methods.keys() <= vars(context.Context).keys()
    monkeypatch.setattr(tensorflow_context, "started", lambda: SimpleNamespace(**methods))


@pytest.mark.usefixtures("gpus")
def test_gpus_are_numbered_as_cuda_numbers_them():
    adapter = TensorflowAdapter()
    assert list(adapter.devices()) == ["cuda:1", "cuda:2"]
    assert adapter.usage() == {"cuda:1": am.Usage(11), "cuda:2": am.Usage(100)}
    assert [level.peak for level in adapter.levels().values()] == [None, 1000]
    names = [f"/job:localhost/replica:0/task:0/device:{n}" for n in ("GPU:2", "CPU:1", "TPU:3")]
    ours = [tensorflow_context.device_name(name, tensorflow_context.gpus()) for name in names]
    assert ours == ["cuda:2", "cpu:0", "tpu:3"]

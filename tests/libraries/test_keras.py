"""Keras on each backend. TensorFlow's runs in an environment of its own."""

from importlib.util import find_spec

import pytest
from harness.process import Process

pytestmark = pytest.mark.tensorflow

WEIGHTS = 2 * 1024 * 1024 * 4
TRAIN = """
import gc, keras, numpy as np
model = keras.Sequential([keras.Input((1024,)), *(keras.layers.Dense(1024) for _ in range(2))])
model.compile(keras.optimizers.Adam(), 'mse')
model.fit(np.ones((4, 1024)), np.ones((4, 1024)), batch_size=2, verbose=0)
gc.collect();
"""
# What is still alive, by an account that owes nothing to us.
IN_USE = {
    "tensorflow": "tensorflow.config.experimental.get_memory_info('CPU:0')['current']",
    "jax": "sum(a.nbytes for a in jax.live_arrays())",
    "torch": "sum(t.nbytes for p in gc.get_objects() if type(p) is torch.nn.Parameter"
    " for t in (p, p.grad) if t is not None)",
}


@pytest.mark.parametrize("backend", IN_USE)
def test_a_trained_model_with_its_optimizer(backend):
    if not (find_spec("keras") and find_spec(backend)):
        pytest.skip(f"it takes keras and {backend}")
    with Process({"KERAS_BACKEND": backend}) as shell:
        shell.cells(f"import {backend}", TRAIN, "first = model.layers[0].kernel")
        report = shell.json()
        kernels = [buffer for buffer in report["buffers"] if buffer["shape"] == [1024, 1024]]
        assert {buffer["library"] for buffer in kernels} == {backend}
        assert report["warnings"] == []
        assert shell.root("model")["nbytes"] >= 3 * WEIGHTS
        promised, before = shell.root("model")["frees"], shell.value(IN_USE[backend])
        assert shell.json("free model")["nbytes"] == promised
        assert before - shell.value(IN_USE[backend]) == pytest.approx(promised, rel=0.01)
        assert promised >= 2.5 * WEIGHTS  # All but the first kernel.

"""Libraries that keep their arrays in ordinary objects need no adapter."""


def paths_evaluate(kernel, root):
    buffers = [b for b in kernel.json()["buffers"] if root in b["roots"] and b["nbytes"] > 100]
    paths = [buffer["paths"][buffer["roots"].index(root)] for buffer in buffers]
    assert kernel.value(f"[list(a.shape) for a in [{', '.join(paths)}]]") == [
        b["shape"] for b in buffers
    ]
    return paths


def test_flax_optax_and_equinox(kernel):
    kernel.run("""
        import equinox, optax; from flax import nnx
        model = nnx.Linear(8, 64, rngs=nnx.Rngs(0))
        layer = equinox.nn.Linear(8, 64, key=jax.random.key(0))
        state = optax.adam(1e-3).init({'w': layer.weight})
    """)
    assert len(paths_evaluate(kernel, "model")) == 2
    assert paths_evaluate(kernel, "layer") == ["layer.weight", "layer.bias"]
    assert sorted(paths_evaluate(kernel, "state")) == ["state[0].mu['w']", "state[0].nu['w']"]


def test_pytensor(kernel):
    kernel.run("""
        import pytensor, pytensor.tensor as pt
        state = pytensor.shared(np.ones((60, 100)))
        x = pt.vector('x'); x.tag.test_value = np.ones(61)
        step = pytensor.function([x], x + np.arange(62.0), updates={state: state + 1}, mode='JAX')
        step(np.ones(62));
    """)
    assert "state.container.storage[0]" in paths_evaluate(kernel, "state")
    assert paths_evaluate(kernel, "x") == ["x.tag.test_value"]
    assert any(path.startswith("step.") for b in kernel.buffers(62) for path in b["paths"])

"""Linen, NNX and Equinox models get their layers or lines, and `fit` leaves them as they were."""

import pytest
from harness.models import named

LINEN = """
import flax.linen as nn
class Net(nn.Module):
    @nn.compact
    def __call__(self, x):
        for _ in range(3):
            x = nn.MultiHeadDotProductAttention(2)(x)
        return x
x = jnp.ones((2, 512, 8)); model = Net().init(jax.random.key(0), x[:, :2])
step = jax.jit(jax.grad(lambda model, x: Net().apply(model, x).sum()))
"""
NNX = """
from flax import nnx; import optax
class Net(nnx.Module):
    def __init__(self, rngs):
        self.up, self.drop = nnx.Linear(8, 2048, rngs=rngs), nnx.Dropout(0.5, rngs=rngs)
        self.down = nnx.Linear(2048, 8, rngs=rngs)
    def __call__(self, x):
        return self.down(self.drop(nnx.gelu(self.up(x))))
x, net = jnp.ones((512, 8)), Net(nnx.Rngs(0))
model = net, nnx.Optimizer(net, optax.adam(0.1), wrt=nnx.Param)
@nnx.jit
def step(model, x):
    model[1].update(model[0], nnx.grad(lambda net: (net(x) ** 2).sum())(model[0]))
"""
EQUINOX = """
import equinox as eqx
x, model = jnp.ones((4096, 8)), eqx.nn.MLP(8, 8, 256, 2, key=jax.random.key(0))
@eqx.filter_jit
def step(model, x):
    return eqx.filter_grad(lambda model: (jax.vmap(model)(x) ** 2).sum())(model)
"""


@pytest.mark.parametrize(
    ("code", "line", "layer"),
    [(LINEN, 6, "Net.MultiHeadDotProductAttention_0…2"), (NNX, 7, ""), (EQUINOX, 5, "MLP")],
    ids=["linen", "nnx", "equinox"],
)
def test_why_and_fit_agree_on_the_layer_and_the_line(shell, code, line, layer):
    shell.cells(code, "before = jax.tree.leaves(model)")
    fit = shell.json("fit step(model, x) --vary x --limit 1GiB")
    assert shell.value("all(a is b for a, b in zip(before, jax.tree.leaves(model), strict=True))")
    shell.run("step(model, x);")
    [program] = shell.json("why step")["programs"]
    assert named(fit["peak"]) == pytest.approx(program["needs"], rel=0.05)
    for peak in (fit["peak"], program["peak"]):
        top = peak["parts"][0]
        assert (top["cell"], top["line"]) == (2, line)
        assert (top["layer"] or "").startswith(layer)


def test_attention_scores_and_logits_are_named_in_words(shell):
    shell.run(LINEN)
    assert "makes attention scores" in shell.run("%live_arrays fit step(model, x)")
    shell.run("""
        w = jnp.ones((8, 5000))
        def loss(w, x):
            logits = x @ w
            return jax.nn.log_softmax(logits)[..., 0].mean()
    """)
    assert "makes logits" in shell.run("%live_arrays fit jax.jit(jax.grad(loss))(w, x)")

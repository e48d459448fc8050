"""These are small models of random shapes, with each library's own figure for a step's peak."""

import json
import random

MiB = 2**20

JAX = """
import jax, jax.numpy as jnp, numpy as np
def layer(kind, w, x):
    if kind == 'attention':
        return jax.nn.softmax(x @ x.swapaxes(1, 2)) @ x @ w
    if kind == 'scan':
        return jax.lax.scan(lambda h, _: (jnp.tanh(h), None), x @ w, length=3)[0]
    if kind == 'checkpoint':
        return jax.checkpoint(lambda h: jnp.sin(h @ w))(x)
    if kind == 'cond':
        return jax.lax.cond(x.sum() > 0, lambda h: jnp.cos(h @ w), lambda h: h @ w, x)
    return jax.nn.gelu(x @ w)
def loss(weights, x):
    for kind, w in zip(KINDS, weights):
        x = layer(kind, w, x)
    return (x ** 2).mean()
def update(weights, x):
    return jax.tree.map(lambda w, g: w - g, weights, jax.grad(loss)(weights, x))
KINDS, widths = {kinds}, {widths}
step = jax.jit(update, donate_argnums={donated})
mesh = jax.sharding.Mesh(np.array(jax.devices()[:{devices}]), ('batch',))
def place(a, *axes):
    return jax.device_put(a, jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec(*axes)))
weights = [place(np.ones(shape, 'f4') / 99) for shape in zip(widths, widths[1:])]
x = place(np.ones(({batch}, {length}, widths[0]), 'f4'), 'batch')
def truth(batch={batch}):
    shape = jax.ShapeDtypeStruct((batch, *x.shape[1:]), x.dtype, sharding=x.sharding)
    other = jax.jit(lambda weights, x: update(weights, x), donate_argnums={donated})
    xla = other.lower(weights, shape).compile().memory_analysis()
    peak = xla.temp_size_in_bytes + xla.output_size_in_bytes - xla.alias_size_in_bytes
    return peak, peak + xla.argument_size_in_bytes
"""

TORCH = """
import itertools, torch
from torch import nn
from torch.utils.checkpoint import checkpoint
class Layer(nn.Module):
    def __init__(self, kind, a, b):
        super().__init__()
        self.kind, self.linear, self.drop = kind, nn.Linear(a, b, bias=False), nn.Dropout()
    def forward(self, x):
        if self.kind == 'attention':
            return self.linear((x @ x.mT).softmax(-1) @ x)
        if self.kind == 'checkpoint':
            return checkpoint(lambda h: self.linear(h).sin().cos(), x, use_reentrant=False)
        if self.kind == 'dropout':
            return self.drop(self.linear(x))
        return nn.functional.gelu(self.linear(x))
widths = {widths}
net = nn.Sequential(*map(Layer, {kinds}, widths, widths[1:])).to({device!r})
optimizer = torch.optim.{optimizer}(net.parameters(), lr=0.01)
x = torch.ones({batch}, {length}, widths[0], device={device!r})
def step(x):
    net(x).square().mean().backward()
    optimizer.step()
    optimizer.zero_grad()
def truth(x):
    if x.is_cuda:
        before = torch.cuda.memory_allocated()
        torch.cuda.reset_peak_memory_stats()
        step(x)
        return torch.cuda.max_memory_allocated() - before
    with torch.profiler.profile(profile_memory=True) as run:
        step(x)
    events = (e for e in run.profiler.kineto_results.events() if e.name() == '[memory]')
    return max(itertools.accumulate(e.nbytes() for e in sorted(events, key=lambda e: e.start_ns())))
"""


def _sizes(rng, kinds):
    depth = rng.randint(2, 4)
    return {
        "kinds": rng.choices(kinds, k=depth),
        "widths": [64 * rng.randint(1, 6) for _ in range(depth + 1)],
        "batch": 4 * rng.randint(1, 3),
        "length": 64 * rng.randint(2, 4),
    }


def in_jax(seed, devices=1):
    rng = random.Random(seed)
    sizes = _sizes(rng, ["attention", "scan", "checkpoint", "cond", "dense"])
    return JAX.format(**sizes, devices=devices, donated=rng.choice([(), 0]))


def in_torch(seed, device="cpu"):
    rng = random.Random(seed)
    sizes = _sizes(rng, ["attention", "checkpoint", "dropout", "dense"])
    # A GPU's allocator does not split off a remainder under 1 MiB, and counts it as in use.
    sizes["batch"] *= 16 if device == "cuda" else 1
    return TORCH.format(**sizes, device=device, optimizer=rng.choice(["SGD", "Adam", "AdamW"]))


def named(peak):
    """Returns the bytes of a peak that have a line, having checked its parts."""
    sizes = [part["nbytes"] for part in peak["parts"]]
    assert sum(sizes) == peak["nbytes"]
    assert sizes == sorted(sizes, reverse=True)
    return sum(part["nbytes"] for part in peak["parts"] if part["line"])


def peak_of(shell, code):
    return json.loads(shell.run(f"%%live_arrays peak --json\n{code}"))

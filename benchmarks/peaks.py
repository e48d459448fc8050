"""This benchmark times `why`, `peak` and `fit` on 12-layer transformers, in real kernels.

python benchmarks/peaks.py [START_OF_A_NAME]
"""

import sys
from collections.abc import Callable
from itertools import permutations
from pathlib import Path
from statistics import median
from time import perf_counter

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from harness import Kernel
from speed import peer, row, slowed

# Each step counts its own runs in an iterator, since `fit` would roll a number back.
COMMON = """import itertools, time
import jupyter_arraymem as am
runs = itertools.count()
"""
FLAX = """import flax.linen as nn, jax, optax
class Block(nn.Module):
    @nn.compact
    def __call__(self, x, mask):
        x += nn.MultiHeadAttention(num_heads=6)(nn.LayerNorm()(x), mask=mask)
        return x + nn.Dense(384)(nn.gelu(nn.Dense(1536)(nn.LayerNorm()(x))))
class Transformer(nn.Module):
    @nn.compact
    def __call__(self, ids):
        x = nn.Embed(8192, 384)(ids) + nn.Embed(8192, 384)(jax.numpy.arange(ids.shape[1]))
        for _ in range(12):
            x = Block()(x, nn.make_causal_mask(ids))
        return nn.Dense(8192)(nn.LayerNorm()(x))
net, adamw = Transformer(), optax.adamw(1e-4)
def tokens(*shape):
    return jax.random.randint(jax.random.key(0), shape, 0, 8192)
ids = tokens(4, 128)
params = net.init(jax.random.key(1), ids)
state = adamw.init(params)
@jax.jit
def step(params, state, ids):
    next(runs)
    def error(params):
        logits = net.apply(params, ids)[:, :-1]
        return optax.softmax_cross_entropy_with_integer_labels(logits, ids[:, 1:]).mean()
    loss, grads = jax.value_and_grad(error)(params)
    updates, state = adamw.update(grads, state, params)
    return optax.apply_updates(params, updates), state, loss
"""
TORCH = """import torch, transformers
torch.manual_seed(0)
config = transformers.GPT2Config(
    n_layer=12, n_embd=384, n_head=6, vocab_size=8192, n_positions=8192, use_cache=False
)
net = transformers.GPT2LMHeadModel(config)
adamw = torch.optim.AdamW(net.parameters(), 1e-4)
def tokens(*shape):
    return torch.randint(8192, shape)
ids = tokens(4, 128)
def step(ids):
    next(runs)
    net(ids, labels=ids).loss.backward()
    adamw.step()
    adamw.zero_grad()
"""
JAX_CALL, TORCH_CALL = "step(params, state, ids)", "step(ids)"
COMPILE = f"""lowered = step.lower(params, state, ids)
start = time.perf_counter()
lowered.compile()
compiling = time.perf_counter() - start
del lowered
jax.block_until_ready({JAX_CALL});
"""
TIME_THE_READER = """from jupyter_arraymem._explain import targets
readings = []
def timed(*arguments, read=targets.with_peaks):
    start = time.perf_counter()
    programs = read(*arguments)
    readings.append(time.perf_counter() - start)
    return programs
targets.with_peaks = timed
"""
PROFILED = f"""with torch.profiler.profile(profile_memory=True, with_stack=True):
    {TORCH_CALL}
"""
LIMIT, MOST_TRACES = "16GiB", 6
# Name: the axis, and the shape to start from.
SEARCHES = {
    "batch, from one that fits": (0, (4, 128)),
    "batch, from one too large": (0, (1024, 128)),
    "length, from one that fits": (1, (4, 128)),
    "length, from one too long": (1, (4, 4096)),
}


def seconds(kernel: Kernel, cell: str) -> float:
    """Returns the whole cell's wall time, with the hooks and the words."""
    start = perf_counter()
    kernel.run(cell)
    return perf_counter() - start


def reading() -> None:
    """Each answer is its kernel's first. The compilation is XLA's alone, without the tracing."""
    times = []
    for _ in range(3):
        with Kernel() as kernel:
            kernel.cells(COMMON, FLAX, COMPILE, TIME_THE_READER)
            whole = seconds(kernel, "%live_arrays why step")
            assert "Transformer.Block" in kernel.stream("stdout"), "It shows no peak."
            times.append([*kernel.value("[compiling, sum(readings)]"), whole])
    compiling, read, whole = map(median, zip(*times, strict=True))
    row("reading a program's peak, the first time", read, compiling, "compiling", 0.1)
    row("  the whole of why", whole, compiling, "compiling")
    peer("compiling", compiling)


def recording() -> None:
    """The time of `peak` includes its answer. The profiler is not asked for a table."""
    cells = [TORCH_CALL, f"%%live_arrays peak\n{TORCH_CALL}", PROFILED]
    with Kernel({"KINETO_LOG_LEVEL": "6"}) as kernel:  # The profiler would log each start.
        kernel.cells(COMMON, TORCH, TORCH_CALL, TORCH_CALL)
        first = seconds(kernel, cells[1])
        assert "transformer.h[" in kernel.stream("stdout"), "It shows no peak."
        kernel.run(PROFILED)
        rounds = [
            {cell: seconds(kernel, cell) for cell in order} for order in [*permutations(cells)] * 3
        ]
    plain, ours, profiled = ([each[cell] for each in rounds] for cell in cells)
    slowed("peak, a PyTorch step", [*map(list, zip(ours, plain, strict=True))], 1.15)
    row("  the first time", first, median(plain), "without")
    row("  against torch.profiler", median(ours), median(profiled), "profiler", 1)
    row("  torch.profiler, memory and stacks", median(profiled), median(plain), "without")
    peer("the step alone", median(plain))


def fitting() -> None:
    """Each search has a new kernel, so that no cache spares it a trace."""
    for library, model, call in (("JAX", FLAX, JAX_CALL), ("PyTorch", TORCH, TORCH_CALL)):
        for name, (axis, shape) in SEARCHES.items():
            with Kernel() as kernel:
                kernel.cells(COMMON, model, f"ids = tokens{shape}")
                took = seconds(
                    kernel, f"fit = am.fit({call!r}, vary='ids:{axis}', limit={LIMIT!r})"
                )
                counted, reported, largest = kernel.value("[next(runs), fit.traces, fit.largest]")
            assert counted, "The counter saw no trace."
            verdict = "ok" if max(counted, reported) <= MOST_TRACES else "MISSED"
            work, goal = f"fit, {library}, {name}", f"at most {MOST_TRACES}"
            print(f"{work:<46}{took:>9.1f} s  {counted:>7} {'traces':<15}{goal:<22}{verdict}")
            print(f"  it reports {reported} traces, and that {largest:,} fits in {LIMIT}")


PARTS: list[Callable[[], None]] = [reading, recording, fitting]

if __name__ == "__main__":
    for part in PARTS:
        if part.__name__.startswith("".join(sys.argv[1:2])):
            part()

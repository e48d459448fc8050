"""`peak` and `fit`, against each real allocator."""

import pytest
from harness import models
from harness.models import named, peak_of

pytestmark = pytest.mark.cuda


@pytest.mark.parametrize("seed", range(3))
def test_torch_agrees_with_its_allocator(start, seed):
    shell = start("cuda", "torch")
    shell.cells(models.in_torch(seed, "cuda"), "step(x)")
    truth = shell.value("truth(x)")
    ran = peak_of(shell, "step(x)")["peak"]
    assert (ran["device"], named(ran)) == ("cuda:0", pytest.approx(truth, rel=0.05))
    in_use = shell.value("torch.cuda.memory_allocated()")
    fit = shell.json("fit step(x) --vary x")
    assert shell.value("torch.cuda.memory_allocated()") == in_use
    assert (fit["peak"]["device"], named(fit["peak"])) == ("cuda:0", pytest.approx(truth, rel=0.05))
    assert 0.9 * fit["limit"] < fit["largest_needs"] <= fit["limit"]


@pytest.mark.parametrize("seed", range(2))
def test_a_torch_step_that_runs_out_gets_a_batch_that_fits(start, seed):
    shell = start("cuda", "torch")
    shell.cells(models.in_torch(seed, "cuda"), "step(x)")
    shell.run("torch.cuda.set_per_process_memory_fraction(2**30 / torch.cuda.mem_get_info()[1])")
    shell.run("x = torch.ones(2**26 // x[0].numel(), *x.shape[1:], device='cuda')")
    said = shell.run("step(x)", raises=True)
    command = said.splitlines()[-1].partition("%live_arrays ")[2]
    assert command == "fit step(x) --vary x"
    shell.run("%live_arrays free traceback")
    largest = shell.json(command)["largest"]
    shell.run(f"step(x[:{largest * 8 // 10}])")


@pytest.mark.parametrize("seed", range(2))
def test_jax_agrees_with_xla(start, pretend, seed):
    if pretend:
        pytest.skip("XLA cannot compile for the pretend GPU")
    shell = start("cuda", "jax")
    shell.run(models.in_jax(seed))
    peak, needs = shell.value("truth()")
    fit = shell.json("fit step(weights, x)")
    assert (fit["peak"]["device"], fit["needs"]) == ("cuda:0", pytest.approx(needs, rel=0.05))
    ran = peak_of(shell, "weights = jax.block_until_ready(step(weights, x))")["peak"]
    assert (ran["device"], named(ran)) == ("cuda:0", pytest.approx(peak, rel=0.1))


def test_a_jax_program_that_runs_out_is_named(start, pretend):
    if pretend:
        pytest.skip("XLA cannot compile for the pretend GPU")
    shell = start("cuda", "jax")
    shell.run("""
        def rollout(c):
            turn = lambda u, _: (jnp.sin(c * u), None)
            return jax.lax.scan(turn, jnp.ones((512, 512)), length=10**6)[0].mean()
        slope = jax.jit(jax.grad(rollout))
    """)
    said = shell.run("slope(0.5).block_until_ready()", raises=True)
    assert "Out of memory on cuda:0: rollout needs" in said
    assert "jax.checkpoint" in said

"""Remedies on a device, held to what its buffers do."""

import pytest

pytestmark = pytest.mark.cuda

N = 2**20


def follow(shell, target):
    before = sum(shell.json()["totals"].values())
    remedy = shell.json(f"why {target}")["remedies"][0]
    shell.run(remedy["code"])
    assert before - sum(shell.json()["totals"].values()) == pytest.approx(remedy["frees"], abs=4096)
    return remedy["frees"]


def test_a_small_view_is_copied(each):
    if each.library == "jax":
        pytest.skip("a slice of a JAX array is a copy")
    each.run(f"head = new({N})[:5]")
    assert follow(each, "head") == 4 * N


def test_losses_are_detached(with_graphs):
    shell = with_graphs
    shell.run(f"w = new({N}).requires_grad_(); log = [w.exp().sum() for _i in range(3)]")
    assert follow(shell, "log") == 3 * 4 * N


def test_the_host_copy_of_a_printed_array(start):
    shell = start("cuda", "jax")
    shell.run(f"x = new({N}); print(x)")
    if len(shell.buffers(N)) == 1:
        pytest.skip("this JAX keeps no host copy")
    assert follow(shell, "x") == 4 * N

"""Paths, roles and remedies of the libraries that models are written in."""

import pytest
from harness import hoards

MiB = 2**20
NET = """
import torch; from torch import nn
class Net(nn.Module):
    def __init__(self):
        super().__init__(); self.embed = nn.Embedding(512, 512)
        self.blocks = nn.ModuleList(nn.Linear(512, 512, bias=False) for _ in range(4))
        self.heads = nn.ModuleDict({'a b': nn.Sequential(nn.Linear(3, 1, bias=False))})
        self.scales = nn.ParameterList([torch.ones(5)]); self.register_buffer('mask', torch.ones(7))
    def forward(self, x):
        x = self.embed(x)
        for block in self.blocks: x = block(x).exp().tanh()
        return x
net = Net()
"""


def top(shell, line):
    return {part["name"]: part["nbytes"] for part in shell.json(f"tree {line}")["children"]}


def follow(shell, target):
    remedy = shell.json(f"why {target}")["remedies"][0]
    shell.run(remedy["code"])
    return remedy


def user_bytes(shell):
    return shell.json()["totals"]["user"]


@pytest.mark.long
def test_each_remedy_of_random_notebooks_does_what_it_says():
    kinds = hoards.kinds_in(each for seed in range(6) for each in hoards.check(seed, ["torch"]))
    assert {"clone", "detach", "zero_grad"} <= kinds.keys()


def test_a_modules_paths_are_shown_and_accepted_as_typed(shell):
    shell.cells(
        NET, "run = Net(); run.optimizer = torch.optim.SGD(net.parameters()); run.net = net"
    )
    paths = {path for b in shell.json("why net")["buffers"] for path in b["paths"]}
    own = [".embed.weight", ".heads['a b'][0].weight", ".scales[0]", ".mask"]
    own += (f".blocks[{n}].weight" for n in range(4))
    assert paths == {start + way for start in ("net", "run.net") for way in own}
    assert all(shell.value(f"torch.is_tensor({path})") for path in paths)
    for target in (
        "net.blocks[3]",
        "net.blocks[-1].weight",
        "net._modules['blocks']._modules['3']",
    ):
        assert shell.json(f"why {target}")["buffers"][0]["paths"][0] == "net.blocks[3].weight"
    assert "The nearest steps are .blocks" in shell.refuses("why net.block[0]")


def test_torch_roles_and_frozen_weights(shell):
    shell.cells(
        NET,
        "net.embed.requires_grad_(False); opt = torch.optim.SGD(net.parameters(), momentum=0.9)",
        "net(torch.arange(9)).sum().backward(); opt.step(); out = net(torch.arange(512)).sum()",
    )
    assert top(shell, "--by role") == {
        "weights": 5 * MiB + 32,
        "gradients": 4 * MiB,
        "optimizer": 4 * MiB,
        "activations": 9 * MiB + 4,
        "other": 28,
    }
    assert top(shell, "net.blocks[0].weight") == {".<own>": MiB, ".grad": MiB}
    assert top(shell, "out") == {
        ".grad_fn": 9 * MiB,
        ".<own>": 4,
        ".<weights in its graphs>": 8 * MiB,
    }
    assert ".grad_fn 9.0 MiB · .<weights in its graphs> 8.0" in shell.run("%live_arrays --text")
    assert shell.json("tree net")["frozen"] == MiB
    assert "1.0 MiB of weights are frozen, and 4.0 MiB train" in shell.run("%live_arrays why net")
    assert shell.json("why opt")["remedies"][-1]["code"] == "opt.state.clear()"


@pytest.mark.parametrize(
    ("cell", "code"),
    [
        ("x = loss() + loss()", "x = x.detach()"),
        ("x = [loss() for _i in range(3)]", "x[:] = [item.detach() for item in x]"),
        ("x = [(n, loss()) for n in range(3)]", "for i in range(3): x[i][1].detach_()\ndel i"),
        ("x = loss()\nx", "x.detach_();"),
        ("x = net(torch.arange(512))[0]", "x = x.detach().clone()"),
    ],
)
def test_graphs_are_detached(shell, cell, code):
    shell.cells(NET, "loss = lambda: net(torch.arange(512)).sum()", cell)
    before = user_bytes(shell)
    remedy = follow(shell, "x")
    assert remedy["code"] == code
    assert before - user_bytes(shell) == pytest.approx(remedy["frees"], abs=4096)
    assert user_bytes(shell) < 5.01 * MiB


def test_only_the_other_tensors_that_share_a_graph_are_detached_and_they_are_named(shell):
    shell.cells(
        NET,
        "old = net(torch.arange(512)).sum(); penalty = net.embed.weight.sum()",
        "log = [net(torch.arange(512)).sum()]; total = log[0] + penalty",
    )
    remedy = follow(shell, "log")
    assert remedy["loses"] == "the autograd graphs of log[0], total"
    assert shell.value("[t.requires_grad for t in (old, penalty, total)]") == [True, True, False]


def test_gradients_and_the_cycle_of_create_graph(shell):
    shell.cells(NET, "net(torch.arange(512)).sum().backward(create_graph=True)")
    before = user_bytes(shell)
    remedy = follow(shell, "net")
    assert (remedy["code"], remedy["frees"]) == ("net.zero_grad()", before - user_bytes(shell))
    shell.cells("watch('w', net.embed.weight.untyped_storage());", "%live_arrays free net")
    assert not shell.alive()


def test_a_cycle_that_no_variable_reaches_any_more(shell):
    shell.cells(
        NET,
        "watch('w', net.embed.weight.untyped_storage())\n"
        "net(torch.arange(9)).sum().backward(create_graph=True); del net; gc.collect();",
    )
    native = shell.json()["totals"]["native"]
    assert follow(shell, "<native>")["frees"] == native
    assert (shell.alive(), shell.json()["totals"]["native"]) == (set(), 0)


def test_a_hooks_list_is_cleared_and_the_hook_goes_on(shell):
    shell.cells(
        NET,
        "def hook(seen): return lambda _m, _i, out: seen.append(out.detach())",
        "net.embed.register_forward_hook(hook([])); net(torch.arange(99)); net(torch.arange(98));",
    )
    remedy = shell.json(f"why {shell.buffer(99, 512)['id']}")["remedies"][-1]
    shell.cells(remedy["code"], "net(torch.arange(97));")
    assert [len(shell.buffers(rows, 512)) for rows in (99, 98, 97)] == [0, 0, 1]


def test_roles_and_paths_of_flax_equinox_and_optax(kernel):
    kernel.run("""
        import equinox as eqx, optax; from flax import core, linen, nnx
        from flax.training.train_state import TrainState
        params = linen.Dense(10, use_bias=False).init(jax.random.key(0), jnp.ones(10))['params']
        state = TrainState.create(apply_fn=None, params=core.freeze(params), tx=optax.trace(0.9))
        del params
        m = nnx.Sequential(*(nnx.Linear(20, 20, use_bias=False, rngs=nnx.Rngs(0)) for _ in 'ab'))
        o = nnx.Optimizer(m, optax.trace(0.9), wrt=nnx.Param)
        e = eqx.nn.Linear(30, 30, use_bias=False, key=jax.random.key(0))
        s, grads = optax.trace(0.9).init(e), jax.tree.map(jnp.sin, e)
    """)
    assert top(kernel, "state --by role") == {"weights": 400, "optimizer": 400}
    assert top(kernel, "m --by role") == {"weights": 3200}
    assert top(kernel, "o --by role") == {"optimizer": 3204}
    roles = [top(kernel, f"{name} --by role") for name in ("e", "s", "grads")]
    assert roles == [{"weights": 3600}, {"optimizer": 3600}, {"gradients": 3600}]
    for path in ("m.layers[1].kernel", "state.params['kernel']"):
        assert kernel.json(f"why {path}")["buffers"][0]["paths"] == [path]


def test_caches_of_equinox_and_numpyro(kernel):
    kernel.run("""
        import equinox as eqx, numpyro; from numpyro.infer import MCMC, NUTS
        traces = []
        def make(name):
            data = watch(name, jnp.ones(2**18))
            return eqx.filter_jit(lambda x: (traces.append(name), (data * x).sum())[1])
        def model(y):
            numpyro.sample('y', numpyro.distributions.Normal(numpyro.sample('m', numpyro.distributions.Normal())), obs=y)
        for name in ('old', 'new'): f = make(name); f(jnp.ones(()))
        for name, bar in (('done', True), ('quiet', False), ('sampler', True)):
            mcmc = MCMC(NUTS(model), num_warmup=1, num_samples=1, progress_bar=bar)
            mcmc.run(jax.random.key(0), watch(name, jnp.ones(2**18)))
    """)  # noqa: E501
    kernel.run("%live_arrays free")
    assert kernel.alive() == {"old", "new", "done", "quiet", "sampler"}
    promised = kernel.json()["caches"]
    assert promised == pytest.approx(3 * MiB, rel=0.01)
    assert kernel.json("free --caches")["nbytes"] >= promised
    assert kernel.alive() == {"new", "sampler"}
    assert kernel.value("[float(f(jnp.ones(()))), traces]") == [2**18, ["old", "new"]]
    assert kernel.value("len(numpyro.util.fori_collect._cache)") == 1
    assert kernel.run("%live_arrays why mcmc").count("--force") <= 1
    remedy = kernel.json("why mcmc")["remedies"][-1]
    assert remedy["code"] == "%live_arrays free mcmc --caches"
    kernel.run(remedy["code"])
    assert kernel.alive() == {"new"}


@pytest.mark.parametrize(("backend", "close"), [("agg", ""), ("widget", ""), ("widget", "2")])
def test_one_figure_is_closed_and_no_other(kernel, backend, close):
    kernel.run(f"%matplotlib {backend}\nimport matplotlib.pyplot as plt")
    kernel.run("for n in (300, 301): watch(n, plt.subplots()[1].imshow(np.ones((n, n))))")
    kernel.run(f"plt.close({close}); gc.disable()" if close else "gc.disable()")
    assert follow(kernel, kernel.buffer(301, 301)["id"])["frees"] >= 8 * 301**2
    assert (kernel.alive(), kernel.value("plt.get_fignums()")) == ({300}, [1])

"""`peak` and `fit` on PyTorch: by module, with the same results, and with nothing changed."""

from textwrap import dedent

import pytest
from harness import models
from harness.models import MiB, named, peak_of

pytestmark = pytest.mark.torch29

NET = """\
import copy, torch; from torch import nn
class Block(nn.Module):
    def __init__(self): super().__init__(); self.up, self.down = nn.Linear(32, 2048), nn.Linear(2048, 32)
    def forward(self, x):
        h = self.up(x)
        return self.down(nn.functional.dropout(h.tanh()))
net = nn.ModuleDict({'norm': nn.BatchNorm1d(32), 'blocks': nn.Sequential(Block(), Block(), Block())})
net.forward = lambda x: net.blocks(net.norm(x))
opt = torch.optim.AdamW(net.parameters()); schedule = torch.optim.lr_scheduler.StepLR(opt, 1)
x, losses = torch.randn(256, 32), []
def step(x):
    opt.zero_grad()
    loss = net(x).square().mean()
    loss.backward()
    opt.step(); schedule.step(); losses.append(loss.item())
def state():
    tensors = [*net.state_dict().values(), *(t for s in opt.state.values() for t in s.values())]
    tensors += [p.grad for p in net.parameters() if p.grad is not None] + [torch.get_rng_state()]
    facts = [(id(type(t)), float(t.double().sum()), t._version) for t in tensors]
    return repr([facts, opt.param_groups[0]['lr'], schedule.last_epoch, losses, x.shape])
"""  # noqa: E501


@pytest.mark.parametrize("seed", range(6))
def test_random_models_agree_with_the_allocator(shell, seed):
    shell.cells(models.in_torch(seed), "step(x)")
    truth = shell.value("truth(x)")
    assert named(peak_of(shell, "step(x)")["peak"]) == pytest.approx(truth, rel=0.05)
    fit = shell.json(f"fit step(x) --vary x --limit {4 * truth}")
    assert named(fit["peak"]) == pytest.approx(truth, rel=0.05)
    shell.run(f"larger = torch.ones({fit['largest']}, *x.shape[1:])")
    reads = fit["needs"] - fit["peak"]["nbytes"] + shell.value("larger.nbytes - x.nbytes")
    assert shell.value("truth(larger)") + reads == pytest.approx(fit["largest_needs"], rel=0.05)
    assert fit["traces"] <= 6


def test_parts_have_their_module_line_and_pass(shell):
    shell.run(NET)
    parts = [part for part in peak_of(shell, "step(x)")["peak"]["parts"] if part["line"]]
    top = parts[0]
    assert (top["layer"], top["shape"], top["line"]) == ("blocks[0…2]", [256, 2048], 6)
    assert (top["function"], top["phase"]) == ("forward", None)
    assert {part["line"] for part in parts if part["phase"] == "backward"} <= {5, 6, 8, 13}
    shell.run("opt.state.clear()")
    parts = peak_of(shell, "step(x[:2])")["peak"]["parts"]
    assert {part["line"] for part in parts if part["phase"] == "optimizer"} == {15}
    assert "blocks[0…2].up" in {part["layer"] for part in parts if part["phase"] == "backward"}


def test_peak_changes_no_result_and_keeps_no_tensor(shell):
    results = []
    for magic in ("", "%%live_arrays peak\n"):
        shell.run(f"import torch; torch.manual_seed(0)\n{NET}")
        shell.run(f"{magic}for _ in range(3): step(x)\nwatch('made', x + 1);")
        results.append(shell.value("state()"))
    assert (results[0], shell.alive()) == (results[1], set())


def test_peak_leaves_the_compiler_the_same_graphs(kernel):
    seen = []
    for magic in ("", "%%live_arrays peak\n"):
        kernel.run("""
            import torch; torch.compiler.reset(); graphs = []
            @torch.compile(backend=lambda graph, _: graphs.append(graph.code) or graph)
            def f(x):
                y = x.sin()
                torch._dynamo.graph_break()
                return y.nonzero() + 1
        """)
        kernel.run(f"{magic}total = int(f(torch.ones(2**18)).sum())")
        seen.append(kernel.value("[graphs, total]"))
    assert seen[0] == seen[1]
    assert seen[0][0]


def test_peak_counts_what_an_operation_resizes_or_copies_but_no_view(shell):
    shell.run("import torch; old, out = torch.ones(1024, 1024), torch.empty(0)")
    cell = """
        views = [old.t(), old.add_(1), old[1:], old.view(-1), old.unsafe_split(2)]
        torch.add(old, 1, out=out)
        grown = torch.empty(0).resize_(2, 1024, 1024)
        with torch.inference_mode(): copied, same = old.t().reshape(-1), old.reshape(-1)
    """
    assert named(peak_of(shell, dedent(cell))["peak"]) == 16 * MiB


@pytest.mark.parametrize("steps", [0, 2])
def test_fit_changes_nothing_and_counts_the_optimizers_state(shell, steps):
    shell.cells(NET, f"for _ in range({steps}): step(x)")
    before = shell.value("state()")
    fit = shell.json("fit step(x) --vary x --limit 1GiB")
    assert shell.value("state()") == before
    assert "reads a value" in fit["notes"][0]
    shell.run("step(x); step(x)")
    assert fit["needs"] == pytest.approx(shell.json("fit step(x)")["needs"], rel=0.01)


@pytest.mark.parametrize("clears_at", range(4))
def test_a_search_before_the_first_step_agrees_with_one_after_it(shell, clears_at):
    lines = ["loss = net(x).square().mean()", "loss.backward(); opt.step()", "next(runs)"]
    lines.insert(clears_at, "opt.zero_grad()" if clears_at < 3 else "pass")
    shell.cells(NET, "import itertools; runs = itertools.count()")
    shell.run(f"def step(x): {'; '.join(lines)}")
    before = shell.json("fit step(x) --vary x --limit 32MiB")
    assert before["traces"] == shell.value("next(runs)") <= 6
    shell.run(f"step(x); x = torch.ones({before['largest']}, 32)")
    assert before["largest_needs"] == pytest.approx(shell.json("fit step(x)")["needs"], rel=0.002)


def test_real_weights_get_no_gradient_from_a_custom_function_or_a_live_graph(shell):
    shell.cells(NET, "from torch.utils.checkpoint import checkpoint; live = net.norm(x)")
    shell.run("""
        def again(x):
            checkpoint(lambda a, b: net.blocks(a + b), live, x, use_reentrant=True).sum().backward()
            opt.step()
    """)
    before = shell.value("state()")
    parts = shell.json("fit again(x[:2].sum(0))")["peak"]["parts"]
    assert any(part["phase"] == "optimizer" for part in parts)
    assert shell.value("state()") == before
    shell.run("live.sum().backward()")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("x[x > 0]", "needs an array's values"),
        ("x.numpy()", "needs an array's values"),
        ("x if x.sum() > 0 else -x", "needs an array's values"),
        ("math.isnan(net(x).sum().item()) or net(x).sum().backward()", "needs an array's values"),
        ("lstm(x[None])[0].sum().backward()", "recurrent layer"),
        ("torch.save(net.state_dict(), path)", "writes a file"),
    ],
)
def test_what_cannot_be_foreseen_is_named(shell, tmp_path, line, cause):
    (file := tmp_path / "best.pt").write_text("precious")
    shell.cells(
        NET,
        f"import math; lstm = nn.LSTM(32, 8); path = {str(file)!r}\ndef f(x):\n    return {line}",
    )
    said = shell.refuses("fit f(x)")
    assert said.startswith("UsageError: In[3] line 3")
    assert cause in said
    assert "%%live_arrays peak" in said
    assert file.read_text() == "precious"


def test_each_change_saves_what_it_says(shell):
    shell.cells(NET, "big = torch.ones(2048, 32)")
    fit = shell.json("fit net(big)")
    assert len(fit["changes"]) == 2
    for change in fit["changes"]:
        measured = named(peak_of(shell, change["code"])["peak"])
        assert measured == pytest.approx(fit["peak"]["nbytes"] - change["saves"], rel=0.05)


def test_out_of_memory_has_the_shape_and_the_command(shell):
    shell.run("import torch; a = torch.ones(3 * 10**6); wide = torch.nn.Linear(1, 3 * 10**6)")
    said = shell.run("gaps = a.unsqueeze(1) - a", raises=True)
    assert "In[3] line 1 asked for the shape [3000000, 3000000]" in said
    shell.run("def train(x):\n    wide(x).sum().backward()\nx = a[:, None]")
    said = shell.run("%%live_arrays peak\nkept = a + 1\ntrain(x)", raises=True)
    assert "float32[3000000, 3000000]   Linear   In[4] line 2" in said
    assert said.splitlines()[-1].endswith("%live_arrays fit train(x) --vary x")


def test_memory_that_numpy_lends_is_not_counted_twice(shell):
    shell.run("import torch; a = np.ones(2**21)")
    peak = peak_of(shell, "lent = torch.from_numpy(a); copied = torch.tensor(a)")["peak"]
    assert named(peak) == pytest.approx(16 * MiB, rel=0.01)


def test_pytorchs_own_caches_are_not_put_back(shell):
    """C++ points to each overload that an operator has cached."""
    shell.run("import torch; ops, x = torch.ops, torch.ones(3); gamma = ops.aten.igammac")
    shell.json("fit ops.aten.xlogy(gamma.default(x, x), x)")
    assert shell.value("['default' in vars(gamma), 'xlogy' in vars(ops.aten)]") == [True, True]

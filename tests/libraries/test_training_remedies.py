"""Remedies for models, optimizers and their outputs spare the training that goes on."""

import pytest
from harness import Kernel, hoards

MiB = 2**20
LINEAR = """
import torch
m = torch.nn.Linear(512, 512); opt = torch.optim.Adam(m.parameters())
m(torch.ones(512)).sum().backward(); opt.step()
"""


def offers(shell, target):
    return {remedy["code"]: remedy["loses"] for remedy in shell.json(f"why {target}")["remedies"]}


def follow(shell, target, number=0):
    """Runs a remedy, and compares its figure with what the report loses."""
    before, remedy = shell.json()["totals"]["user"], shell.json(f"why {target}")["remedies"][number]
    shell.run(remedy["code"])
    assert before - shell.json()["totals"]["user"] == pytest.approx(remedy["frees"], abs=64)
    return remedy


def test_a_checkpoint_is_not_taken_apart_under_its_live_optimizer(shell):
    shell.cells(LINEAR, "ck = opt.state_dict()")
    assert "also held by opt, so deleting ck alone leaves that" in shell.run("%live_arrays why ck")
    assert offers(shell, "ck") == {}
    for target in ("ck['state'][0]", "ck['state'][0]['exp_avg']"):
        advice = shell.json(f"why {target}")
        assert advice["remedies"] == []
        assert any("the Adam opt has it as a part" in note for note in advice["notes"])


def test_a_list_of_gradients_does_not_cost_the_model(shell):
    shell.cells(LINEAR, "grads = [p.grad for p in m.parameters()]")
    assert offers(shell, "grads[0]").keys() == {"m.weight.grad = None\ngrads[0] = None"}
    expected = {"m.zero_grad()\ndel grads": "grads, and the gradients of m, opt"}
    assert offers(shell, "grads") == offers(shell, "m") == expected
    assert shell.json("why grads")["command"] is None
    assert follow(shell, "grads")["frees"] == MiB + 2048


def test_a_views_copy_keeps_its_gradient_and_attributes(shell):
    shell.run("import torch; x = torch.ones(2**18)[:2]; x.grad = g = torch.ones(2); x.tag = 'a'")
    follow(shell, "x")
    assert shell.value("[x.grad is g, x.tag, x.untyped_storage().nbytes()]") == [True, "a", 8]


def test_a_tensor_in_shared_memory_is_not_copied(shell):
    shell.run("import torch; x = torch.ones(2**18).share_memory_()[:2]")
    assert offers(shell, "x") == {}


def test_no_layer_moves(shell):
    shell.run("""
        import torch
        net = torch.nn.Sequential(*(torch.nn.Linear(n, 512) for n in (1, 512, 3))); last = net[2]
    """)
    assert follow(shell, "net[1]")["code"] == "net[1] = None"
    assert shell.value("net[2] is last")


def test_one_field_of_hugging_face_outputs(kernel):
    kernel.run("""
        import torch, transformers; torch.set_grad_enabled(False)
        config = transformers.GPT2Config(n_layer=1, n_embd=64, n_head=2, vocab_size=512)
        model = transformers.GPT2LMHeadModel(config).eval()
        out, *outs = (model(torch.ones(4, 64, dtype=int), output_hidden_states=True) for _ in range(5))
        best, keys = outs[0], list(out)
    """)  # noqa: E501
    cache = kernel.value("keys[1]")
    fields = (cache, "hidden_states", "logits")
    assert offers(kernel, "out") == {f"out[{f!r}] = None": f"out[{f!r}]" for f in fields}
    follow(kernel, "out.logits")
    assert kernel.value("[out.logits, out[0], list(out) == keys]") == [None, None, True]
    assert follow(kernel, "outs")["loses"] == f"each [{cache!r}] in outs"
    gone = kernel.value("[[part is None for part in o.values()] for o in outs]")
    assert gone == [[False, False, False]] + [[False, True, False]] * 3


def test_jax_training_on_several_devices():
    with Kernel(
        {"XLA_FLAGS": "--xla_force_host_platform_device_count=2"}, imports=["jax"]
    ) as kernel:
        kernel.run("""
            import jax, numpy as np, optax; from flax import nnx
            from flax.training.train_state import TrainState
            from jax.sharding import Mesh, NamedSharding, PartitionSpec
            def put(tree, *axes):
                sharding = NamedSharding(Mesh(np.array(jax.devices()), 'd'), PartitionSpec(*axes))
                return jax.tree.map(lambda a: jax.device_put(a, sharding) + 1, tree)
            weights = lambda *axes: put({f'w{n}': np.ones(2**18, 'f4') for n in range(3)}, *axes)
        """)
        host_copies = _host_copies, _a_view_of_a_host_copy, _host_copies_in_nnx
        for check in (_a_train_state, *host_copies, _views_of_one_replica):
            check(kernel)


def _a_train_state(kernel):
    kernel.run("state = TrainState.create(apply_fn=None, params=weights('d'), tx=optax.trace(0.9))")
    kernel.run("best = {'state': state}")
    remedy = follow(kernel, "state")
    assert remedy["code"] == "state = best['state'] = state.replace(opt_state=None)"
    assert remedy["loses"].startswith(
        "state.opt_state, best['state'].opt_state, and any more train"
    )
    assert kernel.value("[best['state'] is state, float(state.params['w0'][0])]") == [True, 2]


def _host_copies(kernel):
    kernel.run("params = weights('d'); host = jax.device_get(params)")
    assert kernel.json("why host")["command"] is None
    assert kernel.json("why params")["remedies"][0] == follow(kernel, "host")
    assert kernel.value("['host' in globals(), float(params['w2'][0])]") == [False, 2]


def _a_view_of_a_host_copy(kernel):
    kernel.run("head = np.asarray(params['w0'])[:4]")
    assert follow(kernel, "head")["frees"] == MiB
    assert kernel.value("head.tolist()") == [2] * 4


def _host_copies_in_nnx(kernel):
    kernel.run("""
        m = nnx.Linear(512, 512, use_bias=False, rngs=nnx.Rngs(0)); kernel = m.kernel
        nnx.update(m, put(nnx.state(m), 'd')); was = float(np.asarray(m.kernel[...]).sum())
        jax.device_get(nnx.state(m));
    """)
    assert "1.0 MiB of it is host copies" in kernel.run("%live_arrays why m")
    assert follow(kernel, "m")["frees"] == MiB
    assert kernel.value("m.kernel is kernel and float(np.asarray(m.kernel[...]).sum()) == was")


def _views_of_one_replica(kernel):
    kernel.run("params = weights(); host = jax.device_get(params)")
    [row] = (
        line for line in kernel.run("%live_arrays --text").splitlines() if line[2:7] == "host "
    )
    assert (row.split()[1:3], "<own>" in row) == (["3.0", "MiB"], False)
    assert kernel.run("%live_arrays why host").startswith("host: 3.0 MiB in 3 buffers")
    assert (kernel.json("tree host")["nbytes"], kernel.json("why host")["command"]) == (
        3 * MiB,
        None,
    )


def test_savings_finds_a_stale_optimizer_and_spares_the_model(shell):
    shell.run("""
        import copy, torch
        def build(): return torch.nn.Linear(1024, 512)
        net, other = build(), build()
        opt, fresh = torch.optim.Adam(net.parameters()), torch.optim.Adam(other.parameters())
        schedule = torch.optim.lr_scheduler.StepLR(opt, 1)
        net(torch.ones(1024)).sum().backward(); opt.step(); watch('old', net.weight.untyped_storage());
    """)  # noqa: E501
    assert "stale" not in [each["kind"] for each in shell.json("savings")["savings"]]
    shell.cells("net = build(); saved = copy.deepcopy(net.state_dict())", "saved;")
    [stale] = shell.json("savings")["savings"]
    assert (stale["kind"], stale["code"]) == ("stale", "del opt, schedule")
    assert stale["frees"] == pytest.approx(4 * 2**21, rel=0.01)
    shell.cells(stale["code"], "net;")
    assert not shell.alive()
    shell.cells("newer = torch.optim.Adam(net.parameters())", "newer;")
    [duplicate] = shell.json("savings")["savings"]
    assert duplicate["code"] == "del saved"
    assert duplicate["loses"].endswith("no copy is left once net is trained or changed")
    shell.run("net.weight.untyped_storage().resize_(0);")  # Showing it to NumPy would forbid that.


@pytest.mark.parametrize("seed", [0, 1, 113])
def test_the_savings_of_random_training_notebooks(seed):
    assert hoards.check_savings(seed, ["torch"])

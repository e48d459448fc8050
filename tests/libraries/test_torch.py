import pytest
import torch
from harness import notebooks, run_script

from jupyter_arraymem._libraries.torch import TorchAdapter
from jupyter_arraymem._libraries.torch import graph as torch_graph

pytestmark = pytest.mark.torch29

IS_OLD = torch.__version__ < "2.10"
since_2_10 = pytest.mark.skipif(IS_OLD, reason="it hides saved tensors, and who holds a storage")


@pytest.fixture
def shell(shell):
    shell.run("import torch\ndef kept(name, t): watch(name, t.untyped_storage()); return t")
    return shell


def test_a_displayed_slice_keeps_its_storage(shell):
    shell.cells("big = kept('big', torch.ones(51, 1000))", "big[:1, :2]", "del big")
    [buffer] = shell.json()["buffers"]
    assert (buffer["shape"], buffer["nbytes"], buffer["holder"]) == ([51, 1000], 204_000, "output")
    shell.run("%live_arrays free")
    assert not shell.alive()


def test_a_storage_that_another_thread_drops_midway_ends_nothing(shell, unhurried, monkeypatch):
    keys_of = TorchAdapter.keys_of

    def then_replace(adapter, arrays):
        keys = keys_of(adapter, arrays)
        shell.ipython.user_ns["w"].data = torch.ones(7)
        return keys

    shell.run("w = torch.ones(5)")
    monkeypatch.setattr(TorchAdapter, "keys_of", then_replace)
    shell.run("w.data = torch.ones(6)")
    # Before 2.10 the counts are read in two steps, so a change between them leaves a doubt.
    doubt = ["<native>"] * TorchAdapter()._tensors.reading_changes_counts
    assert shell.buffer(7)["roots"] in (["w"], ["w", *doubt])
    monkeypatch.setattr(TorchAdapter, "keys_of", keys_of)
    assert shell.buffer(7)["roots"] == ["w"]


def test_a_view_whose_graph_is_invalid_gives_no_warning():
    run_script("""
        import warnings, torch, jupyter_arraymem as am
        w = torch.ones(10, 1000, requires_grad=True); b = w * 2; parts = b.unbind(); b.mul_(2)
        with warnings.catch_warnings(record=True) as given:
            warnings.simplefilter('always')
            assert not am.snapshot().warnings or torch.__version__ < '2.10'
        assert not given, given[0].message
    """)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("t.resize_(9000)", {36_000: ["t"]}),
        ("t.set_(torch.ones(700))", {2800: ["t"]}),
        ("t.untyped_storage().resize_(0)", {}),
        ("t.share_memory_(); u = torch.ones(500)", {2000: ["t", "u"]}),
        ("n = t.numpy(); del t", {2000: ["n"]}),
        ("s = t.untyped_storage(); del t", {2000: ["s"]}),
    ],
)
def test_a_tensor_that_was_reported_is_read_again(shell, change, expected):
    shell.cells("t = torch.ones(500)", "%live_arrays", f"{change}\nNone")
    found = [(b["nbytes"], b["roots"]) for b in shell.json()["buffers"] if b["holder"] == "user"]
    assert sorted(found) == [(size, [name]) for size, names in expected.items() for name in names]


def test_a_storage_takes_the_shape_of_a_later_tensor_that_fits_it_better(shell):
    shell.cells("part = torch.ones(600)[:5].detach()", "%live_arrays")
    [before] = shell.buffers(5)
    shell.run("whole = part.as_strided((20, 30), (30, 1)).detach()")
    assert shell.buffer(20, 30)["id"] == before["id"]


def test_tied_weights_gradients_and_optimiser_state(shell):
    shell.run("""
        net = torch.nn.Sequential(*(torch.nn.Linear(9, 9, bias=False) for _ in range(2)))
        net[1].weight = net[0].weight
        opt = torch.optim.Adam(net.parameters())
        net(torch.ones(2, 9)).sum().backward(); opt.step()
    """)
    assert (shell.root("net")["nbytes"], shell.root("opt")["nbytes"]) == (2 * 324, 4 * 324 + 4)
    assert shell.root("opt")["frees"] == 2 * 324 + 4
    assert len(shell.json("why net._modules['0'].weight")["buffers"]) == 2


@since_2_10
def test_a_displayed_loss_holds_its_activations(shell):
    shell.cells("net = torch.nn.Linear(7, 53)", "kept('h', net(torch.ones(530, 7)).relu()).mean()")
    buffer = shell.buffer(530, 53)
    assert buffer["holder"] == "output"
    assert shell.value(f"{buffer['paths'][0]}.shape") == [530, 53]
    shell.run("%live_arrays free")
    assert not shell.alive()


@since_2_10
def test_a_graph_that_a_library_shares_is_not_promised(shell):
    shell.run("""
        w = torch.ones(40, requires_grad=True)
        shared = kept('h', (w * 2).exp()).sum(); somelib.logged = shared + 1
        shown = shared * 2; del shared; shown
    """)
    shell.run("del shown")
    assert {buffer["holder"] for buffer in shell.buffers(40)} == {"user", "library"}
    shell.run("%live_arrays free")
    assert shell.alive() == {"h"}


@pytest.mark.parametrize("shown", ["loss", "loss + 1", "loss.grad_fn"])
@pytest.mark.parametrize("node", ["loss.grad_fn", "loss.grad_fn.next_functions[0][0]"])
@since_2_10
def test_a_graph_node_that_a_library_holds_is_not_promised(shell, shown, node):
    shell.run("loss = (kept('t', torch.ones(44)) * torch.ones(1, requires_grad=True)).sum()")
    shell.cells(f"somelib.node = {node}; {shown}", "del loss")
    assert (shell.buffer(44)["holder"], shell.root("Out[4]")["frees"] < 176) == ("library", True)
    shell.run("del somelib.node")
    assert shell.buffer(44)["holder"] == "output"
    shell.run("%live_arrays free")
    assert not shell.alive()


def test_an_owner_in_cpp_counts_in_the_proof(shell):
    shell.cells("t = kept('t', torch.ones(41)); capsule = torch.to_dlpack(t[1:])", "t", "del t")
    assert shell.buffer(41)["holder"] == "native"
    shell.run("del capsule")
    assert shell.buffer(41)["holder"] == "output"


@since_2_10
def test_custom_functions_and_checkpoints_run_no_code(shell):
    shell.run("""
        from torch.utils.checkpoint import checkpoint
        calls = []
        class Double(torch.autograd.Function):
            @staticmethod
            def forward(ctx, x): ctx.save_for_backward(torch.ones(42)); return x * 2
        class Loud(torch.Tensor):
            @classmethod
            def __torch_function__(cls, *args, **kwargs): calls.append('hook')
        w = torch.ones(3, requires_grad=True); loud = torch.ones(43).as_subclass(Loud)
        loss = checkpoint(lambda x: calls.append('run') or x.exp(), Double.apply(w), use_reentrant=False)
        calls.clear()
    """)  # noqa: E501
    assert (shell.buffer(42)["roots"][0], shell.buffer(43)["roots"][0]) == ("loss", "loud")
    assert shell.value("calls") == []


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_tensors_without_ordinary_storage(shell):
    shell.run("""
        from torch._subclasses.fake_tensor import FakeTensorMode
        meta, lazy = torch.ones(56, 3, device='meta'), torch.nn.LazyLinear(3)
        with FakeTensorMode(): fake = torch.ones(57)
        coo, csr, packed = torch.eye(10).to_sparse(), torch.eye(10).to_sparse_csr(), torch.ones(2).to_mkldnn()
    """)  # noqa: E501
    report = shell.json()
    truth = shell.value(
        "[sum(p.untyped_storage().nbytes() for p in parts) for parts in ("
        "(coo._values(), coo._indices()), (csr.values(), csr.crow_indices(), csr.col_indices()))]"
    )
    assert {root["name"]: root["frees"] for root in report["roots"]} == dict(
        zip(("coo", "csr"), truth, strict=True)
    )
    assert report["warnings"] == []


def test_looking_leaves_tensors_swappable_resizable_and_shared(shell):
    shell.cells("a, b = torch.ones(58), torch.ones(59); lazy = a._lazy_clone()", "%live_arrays")
    assert shell.value("[torch._C._is_cow_tensor(lazy), b.untyped_storage().resizable()]") == [1, 1]
    assert shell.buffer(58)["roots"] == ["a", "lazy"]
    shell.run("lazy += 1; torch.utils.swap_tensors(a, b)")
    assert sorted(buffer["roots"] for buffer in shell.buffers(58)) == [["b"], ["lazy"]]


@pytest.mark.parametrize(
    ("owner", "borrow", "maker"),
    [
        ("watch('o', np.ones(20_000, 'f4'))", "torch.from_numpy(owner[64:])", "numpy"),
        ("kept('o', torch.ones(20_000))", "owner.numpy()[64:]", "torch"),
        ("kept('o', torch.ones(20_000))", "jnp.from_dlpack(owner)", "torch"),
        (
            "watch('o', (jnp.ones(20_000) * 2).block_until_ready())",
            "torch.from_dlpack(owner)",
            "jax",
        ),
    ],
)
def test_memory_shared_between_libraries_is_one_buffer(shell, owner, borrow, maker):
    shell.cells(f"owner = {owner}", "owner", f"borrower = {borrow}; del owner")
    [buffer] = shell.json()["buffers"]
    assert (buffer["library"], buffer["nbytes"], buffer["holder"]) == (maker, 80_000, "user")
    assert shell.root("borrower")["frees"] == 80_000
    assert shell.json("free borrower")["nbytes"] == 80_000
    assert not shell.alive()


def test_a_dead_autograd_context_is_garbage(shell):
    shell.run("""
        gc.disable()
        class Square(torch.autograd.Function):
            @staticmethod
            def forward(ctx, v): ctx.out = kept('out', v * v); return ctx.out
        Square.apply(torch.rand(45, requires_grad=True)) is None;
    """)
    assert [buffer["holder"] for buffer in shell.buffers(45)] == ["garbage"] * 2
    assert shell.json("free")["nbytes"] == 360
    assert not shell.alive()


def test_a_bare_storage_in_a_library(shell):
    shell.run("somelib.own = torch.ones(46).untyped_storage(); lender = np.ones(47)")
    shell.run("somelib.lent = torch.from_numpy(lender).untyped_storage()")
    assert [buffer["roots"] for buffer in shell.json()["buffers"]] == [
        ["lender", "somelib.lent"],
        ["somelib.own"],
    ]


@since_2_10
def test_the_storage_of_a_mapped_checkpoint_does_not_swallow_its_tensors(shell, tmp_path):
    (tmp_path / "weights").write_bytes(bytes(1000))
    shell.run(f"""
        file = torch.UntypedStorage.from_file({str(tmp_path / "weights")!r}, False, 1000)
        parts = [torch.empty(0).set_(file[start : start + 200]) for start in (0, 400)]
        del file
    """)
    assert [(b["nbytes"], b["roots"]) for b in shell.json()["buffers"]] == [(200, ["parts"])] * 2
    assert shell.value("len(am.live_arrays())") == 2


def test_a_tensor_that_once_lent_its_memory_is_not_its_own_borrower(shell):
    shell.cells("t = torch.ones(48); t.numpy(); capsule = torch.to_dlpack(t)", "t", "del t")
    assert shell.buffer(48)["holder"] == "native"
    shell.run("del capsule")


def test_a_first_look_in_inference_mode():
    run_script("""
        import torch, jupyter_arraymem as am
        with torch.inference_mode(): am.snapshot()
        view = torch.ones(49)[:5]
        assert [(root.name, root.frees) for root in am.snapshot().roots] == [('view', 196)]
    """)


def test_out_of_memory_help(shell):
    assert "while asking for 512 TiB" in shell.cells("torch.ones(2**47)  # raises")


@pytest.mark.parametrize(
    "seed", [100, 101, *(pytest.param(seed, marks=pytest.mark.repeat) for seed in (102, 103))]
)
def test_random_notebooks_with_tensors(seed):
    notebooks.check(seed, ["jax", "numpy", "torch", "lent"])


@pytest.mark.parametrize("target", ["val", "run['val']", "loss"])
@since_2_10
def test_advice_on_losses_spares_the_model_and_the_data(shell, target):
    """The weights are most of what a loss reaches."""
    shell.run("net = torch.nn.Linear(256, 256); x = watch('x', torch.ones(2, 256))")
    make = "watch('loss', net(x).exp().sum())"
    name = target.partition("[")[0]
    value = {"val": f"[{make}]", "run": f"{{'val': [{make}]}}", "loss": make}[name]
    shell.run(f"{name} = {value}")
    said = shell.run(f"%live_arrays why {target}")
    assert "also held by net, x, so free leaves that." in said
    assert ".detach() or .item()" in said
    assert shell.json(f"why {target}")["command"] == f"%live_arrays free {name}"
    assert f"autograd graph of {name}." in shell.run("%live_arrays why net")


def test_a_version_that_hides_saved_tensors_says_so(shell, monkeypatch):
    assert torch_graph.shows_saved_tensors(torch) != IS_OLD
    monkeypatch.setattr(torch_graph, "shows_saved_tensors", lambda _: False)
    shell.run("w = torch.ones(9, requires_grad=True)")
    assert shell.json()["warnings"] == []
    shell.run("loss = w.exp().sum()")
    for command in ("", "why loss", "free loss"):
        assert "activations are not measured" in shell.run(f"%live_arrays {command}")


@pytest.mark.parametrize("drop", ["weight.grad = None", "del weight.grad"])
def test_a_gradient_that_another_thread_is_dropping_is_not_read(drop):
    run_script(f"""
        import functools, operator, threading, time, weakref, torch
        from jupyter_arraymem._libraries.torch import TorchAdapter
        adapter, weight = TorchAdapter(), torch.ones(5, requires_grad=True)
        weight.grad = torch.ones(5)
        assert ".grad" in dict(adapter.hidden_edges(weight))
        # Freeing the gradient pauses in compiled code, as it does when it gives up the GIL.
        halfway = threading.Lock(); halfway.acquire()
        pause = filter(None, map(operator.call, [halfway.release, functools.partial(time.sleep, 1)]))
        weight.grad.mark = set()
        watch = weakref.ref(weight.grad.mark, functools.partial(next, pause))
        def drop(): {drop}
        thread = threading.Thread(target=drop); thread.start(); halfway.acquire()
        assert ".grad" not in dict(adapter.hidden_edges(weight))
        thread.join()
    """)  # noqa: E501

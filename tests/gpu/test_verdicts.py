"""Who holds a buffer on the device, proven by what dies."""

import pytest

pytestmark = pytest.mark.cuda

N = 2**18
"""Of float32, a whole number of any pool's blocks."""


def on_device(shell):
    """Holders by length. A printed array's copy on the host is left out."""
    report = shell.json()
    assert (report["complete"], report["warnings"]) == (True, [])
    found = [b for b in report["buffers"] if shell.device in b["devices"] and b["nbytes"] >= 4 * N]
    return sorted((b["nbytes"] // (4 * N), b["holder"]) for b in found)


def test_every_kind_of_holder(each):
    each.cells(
        f"kept = {{'w': watch('kept', new({N}))}}",
        "kept['w']",
        f"shown = watch('shown', new({2 * N}))",
        "shown",
        "del shown; gc.disable()",
        f"loop = [watch('garbage', new({3 * N}))]; loop.append(loop); del loop",
        f"sys.modules['somelib'] = types.ModuleType('somelib'); import somelib; somelib.w = watch('library', new({4 * N}))",  # noqa: E501
        f"f = (lambda w: lambda: w)(watch('closure', new({5 * N})))",
        f"alias(new({6 * N}))",
        f"(lambda batch: 1 / 0)(watch('failed', new({7 * N})))  # raises",
    )
    assert on_device(each) == [
        *((1, "user"), (2, "output"), (3, "garbage"), (4, "library")),
        *((5, "user"), (6, "output"), (7, "traceback")),
    ]
    freed = each.json("free")["freed"]
    assert sum(b["devices"].get(each.device, 0) for b in freed) // (4 * N) == 2 + 3 + 6 + 7
    assert each.alive() == {"kept", "library", "closure"}
    assert on_device(each) == [(1, "user"), (4, "library"), (5, "user")]


def test_a_named_view_makes_a_displayed_base_the_users(each):
    each.cells(f"[new({N})]", "view = alias(_[0])", "%live_arrays free")
    assert on_device(each) == [(1, "user")]
    assert not each.computes or each.value("float(view[5])") == 1
    each.run("%live_arrays free view")
    assert on_device(each) == []


def test_the_budget(each):
    each.run(f"%config ArrayMem.output_budget = {6 * N}")
    each.cells(f"[watch('old', new({N}))]", "pass")
    each.run(f"%config ArrayMem.output_budget = {N}")
    assert not each.alive()


@pytest.mark.parametrize(
    ("kind", "lender", "borrower"),
    [
        *(("cuda", "jax", "torch"), ("cuda", "torch", "jax"), ("cuda", "torch", "cupy")),
        *(("cuda", "cupy", "torch"), ("cuda", "jax", "cupy"), ("cuda", "cupy", "jax")),
        *(("cpu", "jax", "torch"), ("cpu", "torch", "jax")),
    ],
)
def test_memory_shared_through_dlpack_counts_once(start, kind, lender, borrower):
    shell = start(kind, borrower, lender)
    module = "jnp" if borrower == "jax" else borrower
    shell.cells(f"[watch('lent', new({N}))]", f"b = {module}.from_dlpack(_[0])")
    if borrower == "jax":  # Until then it has no address.
        shell.run("b.block_until_ready(); pass")
    assert on_device(shell) == [(1, "user")]
    assert shell.json("free")["nbytes"] < 4 * N
    assert not shell.computes or shell.value("float(b[5])") == 1
    shell.run("del b")
    assert on_device(shell) == [(1, "output")]
    shell.run("%live_arrays free")
    assert (on_device(shell), shell.alive()) == ([], set())


# Seconds of work, queued. A GPU would wait for a loop's condition, so there it is unrolled.
SLOW = {
    "cpu": """
        slow = jax.jit(lambda a, n: jax.lax.fori_loop(0, n, lambda _, m: jnp.tanh(m @ m), a))
        (slow(a, 1) + 1).block_until_ready()
        queued = slow(a, 10**8) + 1
    """,
    "cuda": """
        slow = jax.jit(lambda m: jnp.tanh(jnp.matmul(m, m, precision='highest')))
        add, big = jax.jit(lambda a, m: a + m[0, 0]), new((16384, 16384))
        add(a, slow(big)).block_until_ready()
        for _i in range(24): big = slow(big)
        queued = add(a, big)
    """,
}


def test_a_pending_array_is_counted_and_not_waited_for(start, kind, pretend):
    if pretend:
        pytest.skip("a pretend GPU finishes all work at once")
    shell = start(kind, "jax")
    shell.cells("a = new((512, 512))", SLOW[kind])
    assert shell.root("queued")["nbytes"] == 4 * N
    assert not shell.value("queued.is_ready()")


def test_deleted_donated_and_failed_arrays_hold_nothing(start, kind):
    shell = start(kind, "jax")
    shell.run(f"""
        deleted, donated = new({N}), new({2 * N})
        deleted.delete(); result = jax.jit(lambda a: a + 1, donate_argnums=0)(donated)
        try: failed = jnp.outer(*[new(2**22)] * 2); failed.block_until_ready()
        except Exception as error: said = str(error)
    """)
    assert "memory" in shell.value("said").lower() or "RESOURCE" in shell.value("said")
    assert [row for row in on_device(shell) if row[1] == "user"] == [(2, "user")]


def test_a_displayed_loss_keeps_its_activations(with_graphs):
    shell = with_graphs
    shell.cells(f"w = new({N}).requires_grad_()", "watch('hidden', w.exp()).sin().sum()")
    assert on_device(shell) == [(1, "output"), (1, "user")]
    shell.run("%live_arrays free")
    assert on_device(shell) == [(1, "user")]
    assert not shell.alive()

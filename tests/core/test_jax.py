import pytest
from harness import run_script

pytestmark = [pytest.mark.oldest, pytest.mark.newest]

MESH = """
from jax.sharding import Mesh, NamedSharding, PartitionSpec as P
mesh = Mesh(np.array(jax.devices()), ('d',))
def on_mesh(rows, *spec):
    made = jax.jit(lambda: jnp.ones((rows, 3)), out_shardings=NamedSharding(mesh, P(*spec)))()
    return made.block_until_ready()
"""


def jax_buffers(shell):
    return [buffer for buffer in shell.json()["buffers"] if buffer["library"] == "jax"]


def test_arrays_on_one_buffer_count_once(shell):
    shell.run("""
        x = (jnp.ones((40, 3)) * 2).block_until_ready()
        repr(x); aliases = [jax.device_put(x), np.asarray(x), jax.device_get(x), np.asarray(x)[3:]]
    """)
    [buffer] = shell.json()["buffers"]
    assert (buffer["library"], buffer["nbytes"]) == ("jax", 480)
    assert shell.root("x")["frees"] == 0


def test_a_host_view_keeps_the_buffer_after_its_array(shell):
    shell.run("x = (jnp.ones(1000) * 2).block_until_ready(); part = jax.device_get(x)[:2]")
    before = shell.buffer(1000)
    shell.run("del x")
    after = shell.buffer(1000)
    assert (after["id"], after["nbytes"], after["roots"]) == (before["id"], 4000, ["part"])


def test_an_array_from_dlpack_holds_its_lender(shell):
    shell.cells("jnp.from_dlpack(watch('lender', (jnp.ones(64) * 2).block_until_ready()))")
    assert shell.buffer(64)["holder"] == "output"
    shell.run("%live_arrays free")
    assert not shell.alive()


def test_shards_and_replicas_count_per_device(shell):
    shell.cells(MESH, "split = on_mesh(8, 'd'); copies = on_mesh(9)", "split.addressable_shards;")
    split, copies = shell.buffer(8, 3), shell.buffer(9, 3)
    assert split["devices"] == {f"cpu:{n}": 24 for n in range(4)}
    assert (copies["nbytes"], len(jax_buffers(shell))) == (4 * 108, 2)


def test_printing_a_sharded_array_leaves_a_host_copy(shell):
    shell.cells(MESH, "watch('a', on_mesh(8, 'd'))")
    if shell.value("getattr(Out[3], '_npy_value', None) is None"):
        pytest.skip("this JAX keeps no host copy")
    buffers = {buffer["library"]: buffer for buffer in shell.buffers(8, 3)}
    assert buffers["numpy"]["paths"] == ["Out[3]._npy_value"]
    assert shell.json("free")["nbytes"] == 2 * 96
    assert not shell.alive()


@pytest.mark.parametrize("name_the_shard", [False, True])
def test_a_host_copy_that_compiled_code_keeps_too(shell, name_the_shard):
    # On a CPU only a packed dtype is copied for printing. On a GPU every array is.
    shell.cells("x = jnp.asarray(np.ones(70_000, jnp.int4)); watch('copy', x._value)", "iter([x])")
    shell.cells("shard = x.addressable_data(0)" * name_the_shard + "\ndel x")
    [copy] = [buffer for buffer in shell.buffers(70_000) if buffer["library"] == "numpy"]
    shell.run("%live_arrays free")
    assert (copy["holder"] == "output") == (not shell.alive())
    assert name_the_shard or not shell.alive()


def test_a_named_shard_holds_only_its_own_part(shell):
    shell.cells(MESH, "[on_mesh(8, 'd')]; part = on_mesh(4, 'd').addressable_data(0)")
    assert [(b["shape"], b["nbytes"]) for b in jax_buffers(shell)] == [([1, 3], 12)]


def test_keys_refs_packed_dtypes_and_tracers(shell):
    shell.run("""
        key = jax.random.key(0); packed = jnp.ones(101, jnp.int4); tracers = []
        jax.make_jaxpr(tracers.append)(1.0)
        ref = jax.new_ref(jnp.ones(5)) if hasattr(jax, 'new_ref') else jnp.ones(5)
    """)
    assert {b["roots"][0]: b["nbytes"] for b in jax_buffers(shell)} == {
        "key": 8,
        "packed": 51,
        "ref": 20,
    }


def test_memory_kinds_are_devices_of_their_own(shell):
    if not shell.value("len(getattr(jax.devices()[0], 'addressable_memories', list)()) > 1"):
        pytest.skip("this JAX has one kind of memory on a CPU")
    shell.run("""
        sharding = jax.sharding.SingleDeviceSharding(jax.devices()[0], memory_kind='pinned_host')
        x = jax.device_put(jnp.ones(7), sharding)
    """)
    assert shell.buffer(7)["devices"] == {"cpu:0/pinned_host": 28}


def test_a_donated_buffer_is_gone(shell):
    shell.run("old = jnp.ones(25); new = jax.jit(lambda a: a + 1, donate_argnums=0)(old)")
    assert shell.buffer(25)["paths"] == ["new"]


def test_a_constant_of_compiled_code_is_left_alone_and_explained(shell):
    shell.cells(
        "table = watch('a', jnp.ones((35, 3))); lookup = jax.jit(lambda i: table[i].sum())",
        "lookup(1); table",
        "del table",
        "%live_arrays free",
    )
    assert shell.value("float(lookup(2))") == 3
    printed = shell.run(f"%live_arrays why {shell.buffer(35, 3)['id']}")
    assert "compile caches" in printed
    assert "jax.clear_caches()" in printed
    shell.run("jax.clear_caches(); del lookup")


def test_without_tracebacks_an_output_is_still_an_output():
    run_script("""
        import jax, jax.numpy as jnp, jupyter_arraymem as am
        if hasattr(jax.config, 'jax_include_full_tracebacks_in_locations'):
            from jax._src.lib import xla_client
            library = xla_client._xla
            if hasattr(library, 'set_tracebacks_enabled'): library.set_tracebacks_enabled(False)
            else: library.Traceback.enabled = False
        x = jnp.ones(3).block_until_ready(); repr(x)
        assert [(r.name, r.frees) for r in am.snapshot().roots] == [('x', 12)], am.snapshot().roots
    """)


class TestCallsThatKillAKernel:
    def test_a_failed_allocation(self):
        run_script("""
            import time, jax.numpy as jnp, jupyter_arraymem as am
            v = jnp.ones(1 << 22).block_until_ready()
            try:
                failed = jnp.outer(v, v)
                time.sleep(0.5)
            except Exception:
                pass
            assert [b.shape for b in am.snapshot().buffers] == [(1 << 22,)]
        """)

    def test_a_deleted_array(self):
        run_script("""
            import jax.numpy as jnp, jupyter_arraymem as am
            gone = jnp.ones(3); am.snapshot(); gone.delete()
            never_seen = jnp.ones(4); never_seen.delete()
            assert not am.snapshot().buffers and not am.why(gone).buffers
        """)

    @pytest.mark.parametrize("end", ["x.delete()", "donate(x)"])
    def test_an_array_that_ends_at_any_point_of_its_description(self, end):
        """Another thread may run at any call of a Python function, also from within JAX's C++."""
        run_script(f"""
            import itertools, sys, jax, jax.numpy as jnp
            from jupyter_arraymem._libraries.jax import JaxAdapter
            donate = jax.jit(lambda a: a + 1, donate_argnums=0)
            donate(jnp.ones(99))
            for point in itertools.count():
                x, calls = (jnp.ones(99) + 1).block_until_ready(), itertools.count()
                adapter = JaxAdapter()
                def at_a_call(frame, event, _):
                    if event == 'call' and next(calls) == point: {end}
                sys.setprofile(at_a_call)
                found = adapter.allocations(x)
                sys.setprofile(None)
                assert [each.nbytes for each in found] in ([], [396])
                if next(calls) <= point: break
            assert point > 5 and found
        """)

    def test_a_computation_queued_behind_a_callback(self):
        """The callback returns only after the snapshot has: any wait would never end."""
        printed = run_script("""
            import threading, jax, jax.numpy as jnp, jupyter_arraymem as am
            go, patience, gave_up = threading.Event(), [2], []
            def wait(x): gave_up.append(not go.wait(patience[0])); return x
            def slow(a): return jax.pure_callback(wait, a, a @ a)
            slow, a = jax.jit(slow), jnp.ones((1500, 1500))
            go.set(); (slow(a) + 1).block_until_ready(); go.clear()
            probe = slow(a @ a) + 1
            if any(gave_up): print('synchronous'); raise SystemExit
            go.set(); probe.block_until_ready(); go.clear(); patience[0] = 60
            first = a @ a
            queued = slow(first) + 1
            [before] = [b for b in am.snapshot().buffers if b.paths == ('queued',)]
            assert not queued.is_ready() and before.nbytes == 9_000_000
            go.set(); queued.block_until_ready()
            assert am.why('queued').buffers[0].id == before.id
        """)
        if "synchronous" in printed:
            pytest.skip("this JAX waits for a callback when it dispatches one")

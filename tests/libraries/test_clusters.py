import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import Kernel, run_script

pytestmark = pytest.mark.oldest

SET_UP = """
import ipyparallel as ipp, logging
cluster = ipp.Cluster(n=2, log_level=logging.ERROR)
rc = cluster.start_and_connect_sync()
rc[:].execute('''
import weakref, jax.numpy as jnp
x = jnp.ones(100); ref = weakref.ref(x)
''', block=True)
rc[1].execute('only = jnp.ones(7)', block=True);
"""


@pytest.fixture
def client():
    with Kernel() as kernel:
        kernel.run(SET_UP)
        yield kernel
        kernel.run("cluster.stop_cluster_sync()")


def test_one_report_why_and_free(client):
    report = client.json("--engines")
    assert report["complete"]
    assert [(d["name"], d["totals"]) for d in report["devices"]] == [
        ("e0:cpu:0", {"user": 400}),
        ("e1:cpu:0", {"user": 428}),
    ]
    owners = {(w["root"], w.get("ending")) for w in client.json()["process"]["workers"]}
    assert ("rc", "rc.cluster.stop_cluster_sync()") in owners
    assert "e1:only" in client.run("%live_arrays --engines cluster --text")
    assert (
        client.json("why only --engines rc")["command"] == "%live_arrays free e1:only --engines rc"
    )
    for line, parts in (
        ("tree", {"e0:x": 400, "e1:x": 400, "e1:only": 28}),
        ("tree x", {"e0:x": 400, "e1:x": 400}),
        ("tree --by dtype", {"float32": 828}),
    ):
        children = client.json(f"{line} --engines")["children"]
        assert {part["name"]: part["nbytes"] for part in children} == parts
    client.run("rc[0].execute(\"globals()['a b'] = jnp.ones(5)\", block=True);")
    command = client.json("why globals()['a b'] --engines")["command"]
    assert command == "%live_arrays free e0:globals()['a b'] --engines rc"
    assert client.json(command.removeprefix("%live_arrays"))["nbytes"] == 20
    client.cells("%live_arrays free x nope --engines  # raises")
    assert "No engine has 'nope'" in client.stream("stderr")
    assert client.json("free --engines e0:x")["nbytes"] == 400
    assert client.value("rc[:].apply_sync(lambda: ref() is None)") == [True, False]
    assert not client.value("'jax' in __import__('sys').modules")


def test_engines_that_cannot_answer_are_named(client):
    client.run(
        "%config ArrayMem.time_limit = 3\nbusy = rc[0].execute('import time; time.sleep(12)')"
    )
    answer = client.json("free x --engines")
    assert (answer["nbytes"], answer["complete"]) == (400, False)
    assert "Engine 0 is busy" in answer["notes"][0]
    assert client.value("busy.wait() and rc[0].apply_sync(lambda: ref() is not None)")

    client.run("rc[0].execute('import sys; sys.modules[\"jupyter_arraymem\"] = None', block=True);")
    report = client.json("--engines")
    assert "Engine 0 does not have jupyter-arraymem" in report["warnings"][0]
    assert [root["name"] for root in report["roots"]] == ["e1:only"]

    client.run("rc[0].execute('import os; os._exit(1)');")
    report = client.json("--engines")
    assert "Engine 0" in report["warnings"][0]
    assert [root["name"] for root in report["roots"]] == ["e1:only"]


def test_each_jax_process_counts_only_its_own_shards():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    script = f"""
        import os, jax, numpy as np, jupyter_arraymem as am
        from jax.sharding import Mesh, NamedSharding, PartitionSpec as P
        jax.distributed.initialize({address!r}, 2, int(os.environ['RANK']), coordinator_bind_address={address!r})
        sharding = NamedSharding(Mesh(np.array(jax.devices()), ('d',)), P('d'))
        x = jax.make_array_from_callback((8, 100), sharding, lambda _: jax.numpy.ones((4, 100)))
        [buffer] = [b for b in am.snapshot().buffers if 'x' in b.roots]
        assert (buffer.shape, buffer.nbytes) == ((8, 100), 1600), buffer
        assert list(buffer.devices) == [f'cpu:{{jax.local_devices()[0].id}}'], buffer
        print('device', *buffer.devices)
    """  # noqa: E501
    with ThreadPoolExecutor(2) as pool:
        printed = pool.map(lambda rank: run_script(script, {"RANK": rank, "XLA_FLAGS": ""}), "01")
        assert len({output.split("device ")[-1] for output in printed}) == 2

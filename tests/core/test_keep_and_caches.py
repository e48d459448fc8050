"""`keep`, and `free --caches`."""

import pytest

pytestmark = [pytest.mark.oldest, pytest.mark.newest]

TRAIN = """
def step(batch): raise KeyboardInterrupt
def train(params, steps=7):
    log = [watch('log', jnp.ones(2**19))]
    params = {'w': watch('trained', params['w'] + 5)}
    step(log[0])
"""


@pytest.fixture
def interrupted(kernel):
    kernel.cells(TRAIN, "train({'w': jnp.zeros(2**10)})  # raises")
    return kernel


def test_the_report_names_keep_and_its_command_rescues_the_weights(interrupted):
    command = "%live_arrays keep traceback.<train: params> as kept_params"
    for line in ("--text", "why traceback", "free --dry-run"):
        assert command in interrupted.run(f"%live_arrays {line}")
    interrupted.cells(
        command, "%live_arrays keep traceback.<train: steps> as n", "%live_arrays free"
    )
    assert interrupted.alive() == {"trained"}
    assert interrupted.value("[float(kept_params['w'][0]), n]") == [5, 7]


def test_any_path_or_id_can_be_kept(shell):
    shell.cells(
        "f = (lambda w: lambda: w)([np.ones(3)]); somelib.x = np.ones(10**4)", "[np.ones(5)]"
    )
    assert shell.json("keep f.<closure w>[0] as µ") == {
        **{"name": "μ", "path": "f.<closure w>[0]", "nbytes": 24, "complete": True}
    }
    shell.cells(
        "%live_arrays keep Out[3] as shown", f"am.keep('{shell.buffer(10**4)['id']}', 'x');"
    )
    assert shell.value("[µ is f()[0], shown is Out[3], x is somelib.x]") == [True] * 3


def test_a_chained_errors_locals(shell):
    shell.cells(
        "def inner(w): 1 / 0",
        "def outer():\n try: inner(np.ones(4))\n except Exception: raise KeyError",
        "outer()  # raises",
        "%live_arrays keep traceback.<inner: w> as w",
    )
    assert shell.value("len(w)") == 4


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("keep x as taken", "'taken' is in use"),
        ("keep x as Out", "'Out' is in use"),
        ("keep x as print", "'print' is in use"),
        ("keep x as class", "cannot be a variable's name"),
        ("keep x as a.b", "cannot be a variable's name"),
        ("keep x y", "Usage: %live_arrays keep PATH as NAME"),
        ("keep traceback.<f: ww> as y", "The nearest steps are .<f: w>"),
        ("keep traceback as y", "is not the path of one object"),
    ],
)
def test_a_refusal_changes_nothing(shell, line, said):
    shell.cells("x, taken = [np.ones(2)], None\ndef f(w): 1 / 0", "f(np.ones(3))  # raises")
    assert said in shell.refuses(line)
    assert shell.value("[taken, 'y' in globals()]") == [None, False]


def test_only_the_caches_of_functions_that_are_gone_are_dropped(kernel):
    if not kernel.value("hasattr(getattr(jax._src.interpreters.partial_eval, 'trace_to_jaxpr', 0), 'cache_keys')"):  # fmt: skip # noqa: E501
        pytest.skip("this JAX does not show the keys of its traces")
    kernel.run("""
        traces = []
        def caller():
            return jax.jit(lambda f, x: (traces.append(1), f(x))[1], static_argnums=0)
        def using(name):
            data = watch(name, jnp.ones(2**18))
            return lambda x: (data * x).sum()
        forsaken, mixed, live = caller(), caller(), using('live')
        forsaken(using('gone'), 1.0); mixed(using('beside a live one'), 1.0); mixed(live, 1.0);
    """)
    report = kernel.json()
    # In JAX 0.12 compiled code holds the constants too.
    assert report["caches"] + report.get("caches_unsure", 0) == 2**20
    assert "To drop it: %live_arrays free --caches" in kernel.run("%live_arrays free")
    assert "gone" in kernel.alive()
    assert kernel.json("free --caches --dry-run")["nbytes"] == report["caches"]
    assert kernel.json("free --caches")["nbytes"] == 2**20
    assert kernel.alive() == {"live", "beside a live one"}
    assert kernel.value("[float(mixed(live, 1.0)), len(traces)]") == [2**18, 3]

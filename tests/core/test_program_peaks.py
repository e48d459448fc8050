"""The peak of a compiled JAX program: in `why`, under an error, in `peak`, and against XLA."""

import jax
import pytest
from harness import models
from harness.models import MiB, named, peak_of

pytestmark = [pytest.mark.oldest, pytest.mark.newest, pytest.mark.colab]

HAS_LINES = jax.__version_info__ >= (0, 7, 2)
with_lines = pytest.mark.skipif(not HAS_LINES, reason="this JAX gives only the total")
GRAM = """
def gram(x):
    products = x @ x.T
    return jnp.sort(products, axis=1)[:, 1]
nearest = jax.jit(gram)
"""


def program(shell, name):
    [found] = shell.json(f"why {name}")["programs"]
    return found


def help_for(shell, code):
    printed = shell.run(code, raises=True)
    return printed[printed.rindex("\nOut of memory") + 1 :]


@pytest.mark.parametrize(("seed", "devices"), [(0, 1), (1, 4), (2, 1), (3, 4), (4, 4)])
def test_random_models_agree_with_xla(shell, seed, devices):
    shell.run(models.in_jax(seed, devices))
    peak, needs = shell.value("truth()")
    fit = shell.json(f"fit step(weights, x) --vary x --limit {20 * needs}")
    assert (fit["peak"]["nbytes"], fit["needs"]) == pytest.approx((peak, needs), rel=0.05)
    assert fit["devices"] == devices
    largest, more = fit["largest"], fit["largest"] + devices * (1 + fit["largest"] // 100)
    assert shell.value(f"truth({largest})")[1] <= 20 * needs < shell.value(f"truth({more})")[1]
    shell.run("weights = jax.block_until_ready(step(weights, x))")
    ran = peak_of(shell, "weights = jax.block_until_ready(step(weights, x))")
    assert named(ran["peak"]) == pytest.approx(peak, rel=0.05)
    assert len(ran["others"]) == (devices - 1) * (peak >= MiB)
    assert program(shell, "step")["needs"] == pytest.approx(peak, rel=0.05)
    if HAS_LINES:
        assert named(program(shell, "step")["peak"]) == pytest.approx(peak, rel=0.05)
        assert named(fit["peak"]) == pytest.approx(peak, rel=0.05)


@with_lines
def test_a_sharded_program_keeps_its_lines(shell):
    shell.cells(
        GRAM.strip(),
        "mesh = jax.sharding.Mesh(np.array(jax.devices()[:4]), ('batch',))",
        "by_batch = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec('batch'))",
        "def total(x):\n    halves = jnp.sin(x) / 2\n    return jax.vmap(gram)(halves).sum()",
        "step, x = jax.jit(total), jax.device_put(np.ones((8, 512, 3), 'f4'), by_batch)",
        "step(x);",
    )
    for peak in (program(shell, "step")["peak"], shell.json("fit step(x)")["peak"]):
        top = peak["parts"][0]
        assert (top["cell"], top["line"] in (2, 3), top["nbytes"] >= 2 * MiB) == (2, True, True)


def test_why_gives_the_line_and_does_not_advise_deleting_the_function(shell):
    shell.cells(GRAM.strip(), "nearest(jnp.ones((2048, 3)));")
    said, peak = shell.run("%live_arrays why nearest"), program(shell, "nearest")["peak"]
    assert "A call with float32[2048, 3] needs" in said
    assert "per device" in said
    assert "%live_arrays fit nearest(" in said
    assert "free" not in said
    if not HAS_LINES:
        assert (peak, "gives only the total" in said) == (None, True)
        return
    top = peak["parts"][0]
    assert (top["shape"], top["dtype"], top["function"]) == ([2048, 2048], "float32", "gram")
    assert (top["cell"], top["line"] in (2, 3)) == (2, True)


def test_a_program_that_was_only_compiled_is_not_what_a_call_needs(shell):
    shell.cells(GRAM, "ahead = nearest.lower(jnp.ones((4096, 3))).compile()")
    shell.run("nearest(jnp.ones((1024, 3)));")
    assert program(shell, "nearest")["arguments"][0]["shape"] == [1024, 3]
    [listed] = (each for each in shell.json()["programs"] if each["name"] == "gram")
    assert listed["scratch"] < 16 * MiB
    shell.run("nearest(jnp.ones((4096, 3)));")
    assert program(shell, "nearest")["arguments"][0]["shape"] == [4096, 3]


@with_lines
def test_functions_of_one_name_have_their_own_peaks(shell):
    shell.run("small = jax.jit(lambda x: jnp.sort(x @ x.T)[0]); small(jnp.ones((1024, 2)));")
    shell.run("large = jax.jit(lambda x: jnp.sort(x @ x.T)[0]); large(jnp.ones((2048, 2)));")
    assert program(shell, "small")["peak"]["parts"][0]["shape"] == [1024, 1024]
    assert program(shell, "large")["peak"]["parts"][0]["shape"] == [2048, 2048]


@with_lines
def test_a_line_that_first_used_a_library_function_is_not_blamed(shell):
    shell.run("def first(m): return jnp.linalg.inv(m)\njax.jit(first)(jnp.eye(600));")
    shell.run("@jax.jit\ndef second(m):\n    return jnp.linalg.inv(m).sum()\nsecond(jnp.eye(600));")
    assert {part["cell"] for part in program(shell, "second")["peak"]["parts"]} <= {3, None}


@with_lines
def test_scopes_are_layers_and_like_ones_are_folded(shell):
    shell.run("""
        def loss(x):
            for n in range(4):
                with jax.named_scope(f'block_{n}'), jax.named_scope('mix'):
                    x = jnp.tanh(jnp.sin(x @ x) @ x)
            return x.sum()
        slope = jax.jit(jax.grad(loss)); slope(jnp.ones((512, 512)));
    """)
    parts = program(shell, "slope")["peak"]["parts"]
    assert parts[0]["layer"] in ("block_0…3.mix", "block_0…2.mix")
    assert {part["line"] for part in parts if part["phase"] == "backward" and part["layer"]} == {4}


@pytest.mark.skipif(not HAS_LINES, reason="this JAX gives only the total")
def test_a_table_too_wide_for_a_notebook_has_its_source_below(shell):
    line = "return jnp.sort(x @ x.T, axis=1)[:, 1] + 1"
    shell.run(
        f"import jax, jax.numpy as jnp\n@jax.jit\n@jax.named_scope('a' * 44)\ndef f(x):\n {line}"
    )
    said = shell.cells("f(jnp.ones((2048, 3)));", "%live_arrays why f").splitlines()
    assert said[2].endswith("line 5")
    assert said[3].strip() == line


def test_random_bits_are_not_taken_for_a_scans_residuals(shell):
    shell.run("""
        def error(w, key): return (w * jax.random.bernoulli(key, 0.9, (1024, 1024))).sum() ** 2
        slope = jax.jit(jax.grad(error)); slope(1.0, jax.random.key(0));
    """)
    assert "scan" not in shell.run("%live_arrays why slope")


def test_the_help_names_the_program_that_failed_and_gives_a_command_that_works(shell):
    shell.cells(GRAM.strip(), "points = jnp.ones((3_000_000, 3)); nearest(points[:99]);")
    said = help_for(
        shell, "found = nearest(points)\nfound.block_until_ready(); nearest.lower(points)"
    )
    assert said.startswith("Out of memory on cpu:0: gram needs ")
    assert ("[3000000, 3000000]" in said) == HAS_LINES
    assert "more than the whole" in said
    assert "%live_arrays free" not in said
    command = said.splitlines()[-1].partition("%live_arrays ")[2]
    assert command == "fit nearest(points) --vary points"
    largest = shell.json(f"{command} --limit 64MiB")["largest"]
    assert 1000 < largest <= 4096


@with_lines
@pytest.mark.parametrize(
    ("code", "advice"),
    [
        (
            "jax.grad(lambda c: jax.lax.scan(lambda u, _: (jnp.sin(c * u), None), "
            "jnp.ones((2048, 2048)), length=10**6)[0].sum())",
            "jax.checkpoint",
        ),
        (
            "lambda c: jax.vmap(lambda v: jnp.sort(jnp.arange(4e6) * v)[9])(jnp.arange(1e6) * c)",
            "jax.lax.map",
        ),
    ],
)
def test_the_help_names_a_cause_in_words(shell, code, advice):
    assert advice in help_for(shell, f"f = jax.jit({code})\nf(0.5).block_until_ready()")


@with_lines
def test_an_eager_operation_is_put_down_to_its_own_line(shell):
    said = help_for(shell, "a = jnp.ones(3 * 10**6)\nd = a[:, None] - a\nprint(d.sum())")
    assert "In[2] line 2 asked for float32[3000000, 3000000]" in said
    assert "broadcast" in said


def test_peak_follows_results_while_they_live(shell):
    shell.run("grow = jax.jit(lambda x: x + 1); x = jnp.ones(2**20); grow(x);")
    kept = peak_of(shell, "kept = [grow(x) for _ in range(5)]")["peak"]
    assert named(kept) == pytest.approx(20 * MiB, rel=0.01)
    dropped = peak_of(shell, "for _ in range(5): grow(x).block_until_ready()")["peak"]
    assert named(dropped) == pytest.approx(4 * MiB, rel=0.01)

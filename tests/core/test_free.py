import pytest

pytestmark = [pytest.mark.oldest, pytest.mark.newest, pytest.mark.ipython8, pytest.mark.colab]

FAIL = "def step(h): raise ValueError('no')"


@pytest.fixture
def shell(shell):
    """Out[3] holds `shown`, Out[4] a number, Out[6] `named`, and the last error `failed`."""
    shell.cells(
        FAIL,
        "watch('shown', jnp.ones(10))",
        "42",
        "x = watch('named', jnp.ones(100))",
        "x",
        "step(watch('failed', jnp.ones(1000)))  # raises",
    )
    return shell


@pytest.mark.default_time_limit
def test_only_the_history_that_holds_releasable_buffers_goes(shell):
    printed = shell.run("%live_arrays free")
    assert "Freed 3.9 KiB in 2 buffers" in printed
    assert "%debug" in printed
    assert shell.alive() == {"named"}
    assert shell.value("[n for n in Out if n < 8]") == [4, 6]
    assert "nothing to give back" in shell.run("%live_arrays free")


@pytest.mark.parametrize(
    ("target", "dies"),
    [
        ("outputs", {"shown"}),
        ("tracebacks", {"failed"}),
        ("traceback", {"failed"}),
        ("Out[3]", {"shown"}),
        ("_3", {"shown"}),
        ("Out[6]", set()),
        ("x", {"named"}),
        ("x Out[3]", {"named", "shown"}),
    ],
)
def test_targets_narrow_it_and_a_dry_run_foretells_it(shell, target, dies):
    before = shell.alive()
    foretold = shell.json(f"free {target} --dry-run")
    assert shell.alive() == before
    done = shell.json(f"free {target}")
    assert before - shell.alive() == dies
    assert (foretold["nbytes"], foretold["dropped"]) == (done["nbytes"], done["dropped"])
    assert shell.json(f"free {target}")["nbytes"] == 0


@pytest.mark.default_time_limit
def test_a_dry_run_names_all_that_would_go(shell):
    shell.cells(*["np.ones(3)"] * 9)
    printed = shell.run("%live_arrays free outputs --dry-run")
    assert printed.count("Out[") == 10


def test_it_says_who_holds_what_stayed(shell):
    shell.run("y = [x]")
    assert "user: y[0]" in shell.run("%live_arrays free x")
    assert shell.value("['x' in globals(), 6 in Out]") == [False, True]


def test_an_id_or_a_path_drops_history_but_never_a_variable(shell):
    shell.run("box = {'w': x}; del x")
    shell.run(f"%live_arrays free {shell.buffer(100)['id']} box['w'] {shell.buffer(10)['id']}")
    assert shell.alive() == {"named", "failed"}
    assert shell.value("float(box['w'].sum())") == 100


def test_force_deletes_a_held_buffer_and_names_what_breaks(shell):
    line = f"%live_arrays free {shell.buffer(100)['id']} --force"
    assert "breaks x, Out[6]" in shell.run(f"{line} --dry-run")
    assert not shell.value("x.is_deleted()")
    assert "Freed 400 B" in shell.run(line)
    assert shell.value("x.is_deleted()")
    shell.run("n = np.ones(33)")
    assert "numpy" in shell.refuses(f"free {shell.buffer(33)['id']} --force")


def test_the_display_hook_and_the_debugger_work_afterwards(shell):
    shell.cells("jnp.ones(3)", "%live_arrays free", "1", "2", "3")
    assert shell.value("[_, __, ___, Out[max(Out)]]") == [3, 2, 1, 3]
    shell.cells("step(5)  # raises")
    assert shell.value("sys.last_traceback is get_ipython().InteractiveTB.tb")


def test_the_keyword_outputs_spares_a_variable_of_that_name(shell):
    shell.run("outputs = watch('mine', jnp.ones(2))")
    assert "globals()['outputs']" in shell.run("%live_arrays free outputs")
    assert "mine" in shell.alive()
    shell.run(shell.json("why outputs")["command"])
    assert "mine" not in shell.alive()


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("--frob", "'--frob'"),
        ("fre", "'fre'"),
        ("--holder outputs", "'outputs'"),
        ("--library theano", "'theano'"),
        ("--device tpu:9", "'tpu:9'"),
        ("--min-size lots", "'lots'"),
        ("--min-size -1MB", "'-1MB'"),
        ("--top 0", "'0'"),
        ("--text --json", "--json"),
        ("--dry-run", "--dry-run"),
        ("why", "TARGET"),
        ("why x y", "'y'"),
        ("scope", "%%live_arrays"),
        ("diff nope", "'nope'"),
        ("free --force", "--force"),
        ("free x --force", "'x'"),
        ("free Out[3] nope", "'nope'"),
        ("free Out[99]", "'Out[99]'"),
        ("free Out", "'Out'"),
        ("free b1", "'b1'"),
        ("free x[", "malformed"),
        ("free x.nope", "'x.nope'"),
        ("why x[watched.clear()]", "leads nowhere"),
        ("why {watched.clear()}", "malformed"),
        ("why x.delete()", "leads nowhere"),
        ("why x.size", "leads nowhere"),
        ("--engines", "ipyparallel"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(shell, line, named):
    message = shell.refuses(line)
    assert named in message
    assert len(message) < 300
    assert shell.alive() == {"shown", "named", "failed"}


def test_a_dry_run_names_the_holders_that_will_be_left(shell):
    shell.run("a = {'w': np.ones(9000), 'v': np.ones(10**5), 'u': np.ones(9)}; z = [a['w']]")
    shell.run("somelib.table = a['v']")
    foreseen = shell.json("free a --dry-run")["stayed"]
    assert [(each["holder"], each["paths"]) for each in foreseen] == [
        ("library", ["somelib.table"]),
        ("user", ["z[0]"]),
    ]
    assert foreseen == shell.json("free a")["stayed"]

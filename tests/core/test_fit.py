"""`fit` reads its line, changes nothing, measures what it advises, and searches in few trials."""

import random

import jax
import pytest
from harness.models import MiB

from jupyter_arraymem._commands import arguments
from jupyter_arraymem._profile.search import Search

pytestmark = [pytest.mark.oldest, pytest.mark.newest, pytest.mark.colab]

STEP = """
@jax.jit
def step(w, x): return w - jax.grad(lambda w: jnp.sin(jnp.tanh(x @ w) @ w.T).sum())(w)
w, x = jnp.ones((64, 1024)), jnp.ones((512, 64))
"""


@pytest.mark.parametrize(
    ("line", "call", "vary", "limit"),
    [
        ("fit f(a, b - 1, c=-2)", "f(a, b - 1, c=-2)", (), None),
        ("fit f(a , '#  --x') --vary a:1 --limit 16 GiB #", "f(a , '#  --x')", ("a:1",), "16GiB"),
        ("fit --vary a --limit 2 GB f(a < b > c) --vary b", "f(a < b > c)", ("a", "b"), "2GB"),
        ('--json fit "f(a, b)" --vary=a,b', "f(a, b)", ("a", "b"), None),
        ("fit p, loss = f(p)  # a step", "p, loss = f(p)", (), None),
    ],
)  # fmt: skip
def test_the_call_is_read_as_it_is_typed(line, call, vary, limit):
    command, _ = arguments.parse(line, None)
    assert (command.call, command.vary, command.limit) == (call, vary, limit)


def test_a_line_pasted_from_a_loop_is_the_same_call(shell):
    shell.run(STEP)
    plain = shell.json("fit step(w, x)")["needs"]
    for line in ("w = step(w, x);", "step(w, x=x).block_until_ready()", "step(*[w, x])"):
        assert shell.json(f"fit {line}")["needs"] == plain
    assert shell.json("fit step(w, jnp.ones((512, 64)))")["needs"] == plain
    assert shell.value("(lambda y: am.fit('step(w, y)').needs)(x)") == plain


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fit", "needs a CALL"),
        ("fit step", "is not one call"),
        ("fit step(w, x", "is not Python"),
        ("fit step(w, y)", "no variable named 'y'"),
        ("fit step(w, x) --vary y", "no variable named 'y'"),
        ("fit step(w, x) --vary x:2", "no axis 2: its shape is [512, 64]"),
        ("fit step(w, x) --vary x:b", "as in x or x:1"),
        ("fit step(w, x) --vary step", "holds no array"),
        ("fit step(w, x) --vary x --vary w", "must have one length"),
        ("fit step(w, x) --vary x:1", "Give --vary for each array"),
        ("fit step(w, x) --vary unread", "as much at any length"),
        ("fit step(w, x) --limit much", "is not a size"),
        ("fit step(x, x)", "In[2] line 2 (def step(w, x)"),
        ("fit len([1])", "computes nothing in JAX or PyTorch"),
        ("fit positive(x)", "In[3] line 2 (return x[x > 0]) needs an array's values"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(shell, line, cause):
    shell.cells(STEP, "def positive(x):\n    return x[x > 0]\nunread, before = x + 1, (w, x)")
    assert cause in shell.refuses(line)
    assert shell.value("before[0] is w and before[1] is x")


def test_what_the_call_stores_is_put_back(shell):
    shell.run(STEP)
    shell.run("""
        import collections, random
        class Slotted: __slots__ = ('w',)
        class Trainer:
            best = None
            def __init__(self):
                self.w, self.log, self.slotted = w, collections.OrderedDict(a=[1]), Slotted()
                self.slotted.w, self.rng, self.losses = w, np.random.default_rng(0), np.zeros(3)
                self.recent, self.seen = collections.deque([0], 1), set()
            def train(self, x, fails):
                global w, made
                w = made = self.w = self.new = self.slotted.w = Trainer.best = step(self.w, x)
                self.log['a'].append(w); self.log['b'] = w; self.recent.append(w); self.seen.add(1)
                self.losses[0] = self.rng.random() + np.random.rand() + random.random()
                count(w); print('trained')
                if fails: raise KeyError('boom')
        def counter():
            last = 0
            def count(new=None):
                nonlocal last
                earlier, last = last, last if new is None else new
                return earlier
            return count
        count, trainer, first = counter(), Trainer(), w
        def state():
            t = trainer
            same = [each is first for each in (w, t.w, t.slotted.w)]
            seeds = t.rng.bit_generator.state, np.random.get_state()[1:3], hash(random.getstate())
            rest = Trainer.best, list(vars(t)), t.log, t.recent, t.seen, t.losses, count()
            return repr([same, seeds, rest, 'made' in globals(), x.shape])
    """)
    before = shell.value("state()")
    assert shell.json("fit trainer.train(x, False) --vary x")["largest"]
    assert "raised KeyError: 'boom'" in shell.refuses("fit trainer.train(x, True)")
    assert shell.value("state()") == before


def test_a_later_call_does_not_find_its_trace(shell):
    shell.run("scale, x = 2, jnp.ones(8)\nf = jax.jit(lambda x: x * scale)")
    shell.json("fit f(x)")
    assert shell.value("(scale := 3) and float(f(x)[0])") == 3
    shell.json("fit f(x) --vary x")
    assert shell.json("why f")["programs"][0]["count"] == 1


@pytest.mark.parametrize("saving", ["np.save(path, y)", "open(path, 'w').write(str(y))"])
def test_it_writes_no_file(shell, tmp_path, saving):
    (file := tmp_path / "best.npy").write_text("precious")
    shell.run(f"path, x = {str(file)!r}, jnp.ones(3)\ndef f(x):\n    y = x + 1\n    {saving}")
    assert "line 4" in (said := shell.refuses("fit f(x)"))
    assert "writes a file" in said
    assert file.read_text() == "precious"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("os.remove(path)", "deletes or renames a file"),
        ("unlink(path)", "deletes or renames a file"),
        ("pathlib.Path(path).rename(path + '.old')", "deletes or renames a file"),
        ("shutil.rmtree(os.path.dirname(path), ignore_errors=True)", "deletes or renames a file"),
        ("os.close(os.open(path, os.O_WRONLY | os.O_TRUNC))", "writes a file"),
        ("os.system(f'rm {path}')", "starts a program"),
        ("subprocess.run(['rm', path])", "starts a program"),
        ("get_ipython().system('rm {path}')", "starts a program"),
    ],
)
def test_it_removes_no_file(shell, tmp_path, line, cause):
    (file := tmp_path / "best.npy").write_text("precious")
    shell.run("import os, pathlib, shutil, subprocess; from os import unlink")
    shell.run(f"path, x = {str(file)!r}, jnp.ones(3)\ndef f(x):\n    {line}\n    return x + 1")
    said = shell.refuses("fit f(x)")
    assert ("line 3" in said, cause in said, file.read_text()) == (True, True, "precious")
    assert shell.value("unlink is os.unlink and type(unlink) is type(len)")


def test_a_module_that_the_call_imports_may_write_its_files(shell, tmp_path):
    (tmp_path / "keeps_a_cache.py").write_text("open(__file__ + '.cache', 'w').close()")
    shell.run(f"""
        import sys; sys.path.append({str(tmp_path)!r}); x = jnp.ones(3)
        def f(x):
            import keeps_a_cache
            return x + 1
    """)
    shell.json("fit f(x)")
    shell.run("sys.path.pop(); del sys.modules['keeps_a_cache']")
    assert (tmp_path / "keeps_a_cache.py.cache").exists()


@pytest.mark.parametrize("line", ["data[:] -= 1", "half[0] = 0", "np.exp(mapped, out=mapped)"])
def test_it_writes_into_no_large_array(shell, tmp_path, line):
    shell.run(f"""
        data = np.ones(2**16); half = data[2**15:]; borrowed = np.frombuffer(bytearray(2**18))
        mapped = np.memmap({str(tmp_path / "m")!r}, 'f8', 'w+', shape=2**16); mapped[:] = 1
        def f(*arrays):
            {line}
            return jnp.sin(data)
    """)
    said = shell.refuses("fit f(half, data, borrowed, mapped[1:], mapped)")
    assert ("line 4" in said, "writes into an array" in said) == (True, True)
    assert shell.value("[float(data.mean()), float(mapped.mean())]") == [1, 1]
    assert shell.value("all(each.flags.writeable for each in (half, data, borrowed, mapped))")


def test_code_that_is_not_jitted_is_not_taken_to_be_fused(shell):
    shell.run("""
        def total(v):
            square = jnp.outer(v, v)
            grown = jnp.exp(square) * 2
            return (square * grown).sum()
        v = jnp.ones(2048)
    """)
    fit = shell.json("fit total(v) --vary v --limit 12MiB")
    assert fit["needs"] == pytest.approx(48 * MiB, rel=0.01)
    assert {part["line"] for part in fit["peak"]["parts"][:2]} == {2, 3}
    assert 1010 <= fit["largest"] < 1024
    assert "Under jax.jit, it would need" in fit["notes"][0]


def test_a_length_that_xla_cannot_compile_does_not_end_the_kernel(kernel):
    kernel.run("""
        import jax, jax.numpy as jnp
        f, v = jax.jit(lambda v: (v[:, None] * v)[:2].sum(1) + v.sum()), jnp.ones(1000)
    """)
    said = kernel.run("%live_arrays fit f(v) --vary v --limit 80GiB")
    assert "more numbers than XLA can compile" in said


def test_donation_names_the_other_variables_that_it_would_empty(shell):
    shell.run("""
        params = [jnp.ones((512, 512))]; best, copied = {'so far': params[0]}, params[0] + 0
        decay = jax.jit(lambda params: [w / 2 for w in params])
        class Reader:
            def read(self): return params
        reader = Reader()
    """)
    [donation] = (c for c in shell.json("fit decay(params)")["changes"] if "donate" in c["code"])
    assert "Those in best are the same arrays" in donation["costs"]


def test_another_threads_work_is_not_undone(shell):
    shell.run("""
        import threading
        go, done, stop = (threading.Event() for _ in range(3)); log, x = [0], jnp.ones(3)
        def work():
            global beats
            go.wait(); beats = 1; log.append(1); done.set(); stop.wait()
        def apart(x): go.set(); done.wait(); return x + 1
        def sharing(x): log.append(2); return x + 1
        (worker := threading.Thread(target=work, daemon=True)).start()
        while not go._cond._waiters: pass
    """)
    assert "Another thread" in shell.refuses("fit sharing(x)")
    shell.json("fit apart(x)")
    assert shell.value("[stop.set(), worker.join(), beats, log][2:]") == [1, [0, 1]]


def test_each_change_saves_what_it_says(shell):
    shell.run("""
        state = [jnp.ones((512, 512)) * n for n in range(4)]
        decay = jax.jit(lambda state, rate: [w * rate for w in state])
    """)
    before = shell.json("fit decay(state, 0.9)")
    [donation] = (each for each in before["changes"] if "donate" in each["code"])
    assert donation["saves"] == pytest.approx(4 * MiB, rel=0.01)
    assert not shell.value("state[0].is_deleted()")
    by_hand = "decay = jax.jit(decay.__wrapped__, donate_argnums=0)"
    assert "donate_argnums=0" in donation["code"]
    shell.run(by_hand if jax.__version__ == "0.4.30" else donation["code"])
    after = shell.json("fit decay(state, 0.9)")
    assert after["needs"] == before["needs"] - donation["saves"]
    assert not any("donate" in each["code"] for each in after["changes"])

    shell.run("x = jnp.ones(2048); spread = jax.jit(lambda x: x[:, None] - x)")
    [half] = (before := shell.json("fit spread(x)"))["changes"]
    shell.run(f"{half['code'].replace('spread(', 'result = spread(')}")
    assert shell.value("result.nbytes") == pytest.approx(before["needs"] - half["saves"], rel=0.01)


def test_it_says_what_its_figure_is_not(shell):
    shell.run(STEP)
    assert not [n for n in shell.json("fit step(w, x)")["notes"] if "only the total" not in n]
    assert "for the CPU" in shell.run("%live_arrays fit step(w, x) --limit 16GiB")
    assert "not one jitted function" in shell.run("%live_arrays fit jnp.sin(x @ w) @ w.T")
    nothing = shell.json("fit step(w, x) --vary x --limit 1KiB")
    assert (nothing["largest"], shell.json("fit step(w, x)")["largest"]) == (0, None)


def test_a_batch_may_be_a_tree_of_numpy_arrays_that_is_split_evenly(shell):
    shell.run("""
        batch = {'x': np.ones((8, 256), 'f4'), 'y': np.ones(8, 'i4'), 'scale': np.ones(3, 'f4')}
        f = jax.jit(lambda b: (b['x'] * b['y'][:, None]).reshape(8, -1, 256) + b['scale'].sum())
    """)
    largest = shell.json("fit f(batch) --vary batch --limit 1MiB")["largest"]
    assert (largest % 8, 496 <= largest < 512) == (0, True)


def searched(needs, length, limit, step=1):
    search, tried = Search(length, needs(length), limit, step), [length]
    search.run(lambda n: (tried.append(n), needs(n))[1])
    return search, len(tried)


@pytest.mark.parametrize("power", [1, 2])
def test_smooth_growth_takes_at_most_six_trials(power):
    rng = random.Random(power)
    for _ in range(500):
        fixed, each, square = (int(10 ** rng.uniform(2, top)) for top in (10, 8, 5))

        def needs(n, terms=(fixed, each, square * (power - 1))):
            return sum(term * n**k for k, term in enumerate(terms))

        limit, step = 16 * 2**30, rng.choice([1, 1, 4])
        search, trials = searched(needs, step * rng.randint(1, 2000), limit, step)
        found = search.largest
        assert trials <= 6
        assert found % step == 0
        assert not found or needs(found) <= limit
        assert needs(found + found // 100 + step) > limit


def test_growth_in_steps_and_a_length_that_the_call_refuses():
    search, _ = searched(lambda n: 1000 * (n // 128 + 1) ** 2 + n, 8, 10**6)
    assert 3930 <= search.largest < 3968
    search, _ = searched(lambda n: None if n > 1024 else 1000 * n, 1, 10**9)
    assert 1014 <= search.largest <= 1024
    assert search.too_long in search.failed

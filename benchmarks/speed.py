"""Times jupyter-arraymem and its peers in real kernels, and prints ratios beside the targets.

python benchmarks/speed.py [START_OF_A_NAME]
"""

import json
import os
import platform
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from itertools import product
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from time import perf_counter, sleep

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from harness import Kernel, lab

IN_KERNEL = Path(__file__).with_name("in_kernel.py").read_text()
REPORT = "bench.report"
CHANGE = "json.table = np.ones(len(In) * 10_000)"
ARRAYS = "params = bench.nested_arrays(10_000)"
TRANSFORMER = """import torch, transformers
net = transformers.GPT2LMHeadModel(transformers.GPT2Config(n_embd=96, vocab_size=999))
opt = torch.optim.AdamW(net.parameters()); ids = torch.ones((2, 64), dtype=torch.long)
net(ids, labels=ids).loss.backward(); opt.step()"""
LOSS_AND_ERROR = ["net(ids, labels=ids).loss", "net(ids + 5000)  # raises"]
NATIVE = "ctypes.pythonapi.Py_IncRef(ctypes.py_object(bench.jnp.ones(99)));"
VARIABLES = "globals().update({f'v{i}': np.ones(4) for i in range(10_000)})"
NUMPY_ARRAYS = "many = [np.ones(4) for _ in range({})]"
TWO_LISTS = "rows = [{'ids': [i]} for i in range(500_000)]; train = list(rows)"
NESTED = "{{i: {{j: jnp.ones(4) + j for j in range(100)}} for i in range({})}}"
FLAT = "[jnp.ones(4) + i for i in range(100_000)]"
UNEQUAL_ARRAYS = {
    "JAX": "jax.numpy.array(np.random.rand(1024, 1024).astype('f4'))",
    "PyTorch": "torch.rand(1024, 1024)",
    "NumPy": "np.random.rand(1024, 512)",
}
POOL = "pool = __import__('multiprocessing').get_context('fork').Pool({})"
WATCH = "%%live_arrays watch\n"
LOOPS = """import time, jax, jax.numpy as jnp
def python_loop(rounds):
    total = 0
    for i in range(rounds * 3_000_000): total += i
x, adam = jnp.ones((64, 256)), optax.adam(1e-3)
@jax.jit
def step(w, state):
    loss, grads = jax.value_and_grad(lambda w: (jnp.tanh(x @ w[0]) @ w[1]).mean() ** 2)(w)
    updates, state = adam.update(grads, state)
    return optax.apply_updates(w, updates), state, loss
def jitted_loop(rounds):
    w = [jnp.ones((256, 256)) / 256] * 2
    state = adam.init(w)
    for _ in range(rounds * 120):
        w, state, loss = step(w, state)
        float(loss)
"""
# Name: most times a collection, the set-up, and the cells before each report.
HEAPS = {
    "10,000 arrays": (2, ARRAYS, [CHANGE]),
    "100,000 arrays": (5, "params = bench.nested_arrays(100_000)", [CHANGE]),
    "a transformer, a shown loss, an error": (2.5, TRANSFORMER, LOSS_AND_ERROR),
    "10,000 arrays and a native holder": (2, ARRAYS, [NATIVE]),
    "a million records": (2, "rows = bench.records(1_000_000)", [CHANGE]),
    "500,000 records under two lists": (2, TWO_LISTS, [CHANGE]),
    "10,000 variables": (5, VARIABLES, [CHANGE]),
}


def row(work: str, ours: float, base: float, unit: str, at_most: float = 0, aim: float = 0) -> None:
    ratio = ours / base
    verdict = ("ok" if ratio <= at_most else "MISSED") * bool(at_most)
    goal = f"at most {at_most:g}" * bool(at_most) + f", aim {aim:g}" * bool(aim)
    print(f"{work:<46}{ours * 1e3:>9.1f} ms {ratio:>7.2f} x {unit:<13}{goal:<22}{verdict}")


def peer(work: str, seconds: float) -> None:
    print(f"  {work:<44}{seconds * 1e3:>9.1f} ms")


class Bench:
    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self.run = kernel.run

    def value(self, expression: str) -> float:
        return float(json.loads(self.run(f"print({expression})")))

    def time(self, function: str, repeats: int = 7) -> float:
        return self.value(f"bench.median_time({function}, {repeats})")

    def after_changes(self, *functions: str, cells: Sequence[str] = (CHANGE,)) -> list[list[float]]:
        """Five times for each function, taking turns, and each straight after the cells."""
        times: list[list[float]] = [[] for _ in functions]
        for _ in range(5):
            for function, own in zip(functions, times, strict=True):
                self.kernel.cells(*cells)
                own.append(self.time(function, 1))
        return times

    def added_to_a_cell(self, cell: str = "pass", cells: int = 200) -> float:
        """The mean of the time in the hooks, so that rare work counts too."""
        self.run("bench.time_hooks()")
        for _ in range(cells):
            self.run(cell)
        return self.value("bench.hook_seconds()") / cells

    def added_by_the_record(self, pause: float) -> float:
        """The median difference in the hooks' time, between empty cells with and without it."""

        def seconds(is_on: bool) -> float:
            self.run(f"bench.beyond_the_kernel({is_on}); bench.time_hooks()", silent=True)
            sleep(pause)
            self.run("pass")
            return float(self.run("print(bench.hook_seconds())", silent=True))

        return median(-seconds(False) + seconds(True) for _ in range(60))


@contextmanager
def notebook(
    arrays: int, imports: str = "import flax, optax, pandas", *, capture: str = "compiled"
) -> Iterator[Bench]:
    with Kernel({"JUPYTER_ARRAYMEM_CAPTURE": capture}) as kernel:
        kernel.run(
            "import ctypes, json, sys, time, types, numpy as np\n"
            "bench = sys.modules['bench'] = types.ModuleType('bench')\n"
            f"exec({IN_KERNEL!r}, vars(bench))\n{imports}"
        )
        if arrays:
            kernel.run(f"params = bench.nested_arrays({arrays})")
        yield Bench(kernel)


def heaps() -> None:
    for name, (at_most, set_up, cells) in HEAPS.items():
        _heap(name, at_most, set_up, cells, "compiled")


def twin() -> None:
    _heap("10,000 arrays, Python capture", 12, ARRAYS, [CHANGE], "python")


def _heap(name: str, at_most: float, set_up: str, cells: list[str], capture: str) -> None:
    with notebook(0, capture=capture) as b:
        b.run(set_up)
        reports, collections = b.after_changes(REPORT, "bench.collect", cells=cells)
        collect = median(collections)
        row(f"report, {name}", median(reports), collect, "gc.collect", at_most, 1)
        row("  the first time", reports[0], collect, "gc.collect", 2 * at_most)


def numpy_arrays() -> None:
    """The memory is how far five reports raise the process's peak, with all that they keep."""
    rises = []
    for count in (0, 1_000_000):
        with notebook(0) as b:
            b.kernel.cells("%config ArrayMem.time_limit = 5", NUMPY_ARRAYS.format(count))
            before = b.value("bench.resident()")
            [reports] = b.after_changes(REPORT)
            rises.append(b.value("bench.highest()") - before)
            is_complete = b.kernel.json("--top 1")["complete"]
    row("report, a million NumPy arrays", median(reports), 5, "time_limit", 1)
    peer(f"the first time; {'complete' if is_complete else 'INCOMPLETE'}", reports[0])
    each, fixed = (rises[1] - rises[0]) / 1e6, rises[0] / 1e6
    print(f"{'  its peak for each array':<46}{each:>9.1f} B, at most 150; {fixed:.0f} MB with none")


def memory() -> None:
    for name in ("10,000 arrays", "a million records"):
        with notebook(0) as b:
            b.run(HEAPS[name][1])
            peak, left, objects, tracked = json.loads(b.run("print(bench.memory_of_a_report())"))
            print(
                f"{f'peak of a report, {name}':<46}{peak / objects:>9.1f} B per object, at most 100"
            )
            print(f"{'  per object that the collector tracks':<46}{peak / tracked:>9.1f} B")
            print(f"{'  still held after it':<46}{left / 1e3:>9.1f} kB")


def time_limit() -> None:
    with notebook(1_000) as b:
        b.run("%config ArrayMem.time_limit = 1\nlists = [[[]] for _ in range(6_000_000)]")
        row("report, 12 million lists", b.time(REPORT, 3), 1, "time_limit", 1)
        b.run(
            "lists = None\nfor i in range(10_000): lists = globals()[f'v{i}'] = [lists, np.ones(4)]"
        )
        row("report, a chain of 10,000 variables", b.time(REPORT, 3), 1, "time_limit", 1)


def tracking() -> None:
    with notebook(10_000) as b:
        base, plain = b.time("bench.total"), b.added_to_a_cell()
        row("tracking an empty cell, 10,000 arrays", plain, base, "sum", 0.5, 0.1)
        making = b.added_to_a_cell("x = params['block0']['layer0']['w0'] + 1")
        row("  a cell that replaces an array", making, 0.01, "10 ms", 1)
        paused = b.added_to_a_cell("x = x + 1; time.sleep(2)", cells=10)
        row("  the same, with time saved up", paused, 0.01, "10 ms")
        b.run("records = bench.records(1_000_000)")
        row("  an empty one with a million records too", b.added_to_a_cell(), plain, "the first", 2)


def sampler() -> None:
    with notebook(0) as b:
        b.run(LOOPS)
        for name in ("python_loop", "jitted_loop"):
            pairs = json.loads(b.run(f"print(bench.with_and_without_the_sampler({name}, 300))"))
            slowed(f"sampler, {name}", pairs, 1.01)


def record() -> None:
    """What the record and the workers' readings add. Each worker is a fork of the whole kernel."""
    for workers in (0, 32):
        with notebook(0) as b:
            b.run(LOOPS + POOL.format(workers) * bool(workers))
            for pause in (0, 0.3):
                added = b.added_by_the_record(pause)
                row(
                    f"record, empty cell, {workers} workers, {pause} s apart",
                    added,
                    5e-4,
                    "0.5 ms",
                    1,
                )
            for name in ("python_loop", "jitted_loop"):
                pairs = json.loads(b.run(f"print(bench.with_and_without_the_record({name}, 200))"))
                slowed(f"record, {name}, {workers} workers", pairs, 1.01)


def kernels() -> None:
    with TemporaryDirectory() as folder, ExitStack() as stack:
        env = {"JUPYTER_RUNTIME_DIR": folder}
        for _ in range(50):
            kernel = stack.enter_context(Kernel(env))
            kernel.run("import numpy as np; a = np.ones(10**6)")
        command = [str(Path(sys.executable).with_name("jupyter")), "arraymem", "--json"]
        for work, ask in (
            ("kernels, the first time, of 50", lambda: kernel.run("%live_arrays kernels --json")),
            ("jupyter arraymem", lambda: subprocess.check_output(command, env=os.environ | env)),
        ):
            start = perf_counter()
            assert len(json.loads(ask())["kernels"]) >= 50
            row(work, perf_counter() - start, 1, "1 s", 1)


def watch() -> None:
    """The whole cell's wall time, with the last look and the words."""

    def seconds(cell: str) -> float:
        start = perf_counter()
        b.run(cell)
        return perf_counter() - start

    for arrays, name in product((0, 10_000), ("python_loop", "jitted_loop")):
        with notebook(arrays) as b:
            b.kernel.cells(LOOPS, f"{name}(1)")
            cells = [f"{WATCH}{name}(50)", f"{name}(50)"]
            pairs = [[*map(seconds, cells[::order])][::order] for order in (1, -1) * 4]
            slowed(f"watch, {name}, {arrays:,} arrays", pairs, 1.1)


def slowed(work: str, pairs: list[list[float]], at_most: float) -> None:
    """Each pair has the time with and without, which take turns to be first."""
    ratios, plain = [on / off for on, off in pairs], median(off for _, off in pairs)
    low, middle, high = quantiles(ratios)
    row(work, plain * middle, plain, "without", at_most)
    error = (high - low) / len(pairs) ** 0.5  # About the standard error of a median.
    print(f"  slower by {middle - 1:+.2%}, give or take {error:.2%}")


def budget() -> None:
    for name, output in (("arrays", "np.ones(100)"), ("DataFrames", "pandas.DataFrame([[1.0]])")):
        with notebook(0) as b:
            b.kernel.cells(*[output] * 980, "%config ArrayMem.output_budget = '1GB'")
            work = f"an empty cell, a budget, 980 {name}"
            row(work, b.added_to_a_cell(), 0.01, "10 ms", 1)
            row("  a cell that binds a name", b.added_to_a_cell("x = []"), 0.01, "10 ms")


def loading() -> None:
    with notebook(100_000) as b:
        b.run("%live_arrays save s.json")
        ratio = b.value("bench.peak_of_loading('s.json')")
        print(f"{'peak of loading 100,000 buffers':<46}{ratio:>9.1f} x the file, at most 5")


def own_memory() -> None:
    with notebook(10_000) as b:
        for number in range(5_000):
            b.run(f"x = params['block0']['layer0']['w{number % 10}'] + 1")
        b.time(REPORT, 1)
        own = b.value("bench.own_memory()")
        print(
            f"{'own memory after 5,000 cells, 10,000 arrays':<46}{own / 1e6:>9.1f} MB, at most 20"
        )


def why() -> None:
    with notebook(10_000) as b:
        ours = median(b.after_changes("bench.why")[0])
        row("why, one array", ours, b.time("bench.objgraph_chain", 3), "objgraph")
        row("why, one array", ours, b.time("bench.guppy_paths", 3), "guppy3")


def tree() -> None:
    with notebook(10_000) as b:
        ours, report = map(median, b.after_changes("bench.tree", REPORT))
        row("tree, 10,000 arrays", ours, report, "a report", 1.5)


def savings() -> None:
    """Each heap has 2 GiB in variables of like shapes. The memory is the rise of the peak."""
    for name, array in UNEQUAL_ARRAYS.items():
        with notebook(0, "import flax, optax, pandas, jax, torch") as b:
            b.run(f"def new(): return {array}")
            b.run("a, b, c, d = ({f'w{i}': new() for i in range(128)} for _ in range(4))")
            b.run("jax.block_until_ready((a, b, c, d));")
            before = b.value("bench.resident()")
            reports, own = b.after_changes(REPORT, "bench.savings")
            rise = (b.value("bench.highest()") - before) / 2**31
            answer = b.kernel.json("savings")
        row(f"savings, 2 GiB in {name}", median(own), median(reports), "a report", 2)
        peer(f"the first time; {'complete' if answer['complete'] else 'INCOMPLETE'}", own[0])
        print(f"{'  the peak rose by':<46}{rise:>9.1%} of the arrays, at most 5%")


def tensors() -> None:
    with notebook(0, "import torch, pytorch_memlab") as b:
        b.run("tensors = {i: [torch.ones(4) for _ in range(100)] for i in range(100)}")
        ours, memlab = map(median, b.after_changes(REPORT, "bench.memlab"))
        row("report, 10,000 tensors", ours, memlab, "memlab", 1)


def sidebar() -> None:
    with lab.running("lab") as server, lab.browser() as browser:
        page = lab.Page(browser, server)
        page.start(f"import jax.numpy as jnp\nparams = {NESTED.format(100)}")
        for prefix, work in (("v", "sidebar after a cell, 10,000 arrays"), ("w", "  root open")):
            names = [f"{prefix}{i}" for i in range(9)]
            delays = [page.seconds_until_row(name, f"{name} = jnp.ones(10**6)") for name in names]
            row(work, median(delays), 0.4, "400 ms", 1)
            peer("slowest of 9", max(delays))
            page.button("Buffers of params").click()
            page.page.wait_for_timeout(1000)
        page.close()
        for shape, tree in (("nested", NESTED.format(1000)), ("flat", FLAT)):
            page = lab.Page(browser, server)
            page.start(f"import jax.numpy as jnp\nparams = {tree}")
            opening, longest = page.time_opening("params")
            row(f"longest task, tree of 100,000, {shape}", longest, 0.05, "50 ms", 1)
            peer("until it shows", opening)
            page.close()


PARTS: list[Callable[[], None]] = [
    heaps,
    twin,
    numpy_arrays,
    memory,
    time_limit,
    tracking,
    sampler,
    record,
    kernels,
    watch,
    budget,
    loading,
    own_memory,
    why,
    tree,
    savings,
    tensors,
    sidebar,
]

if __name__ == "__main__":
    libraries = ", ".join(f"{name} {version(name)}" for name in ("ipython", "jax", "torch"))
    print(f"Python {platform.python_version()}, {libraries}")
    for part in PARTS:
        if part.__name__.startswith("".join(sys.argv[1:2])):
            part()

"""Times jupyter-arraymem and its peers in real kernels, and prints ratios beside the targets.

python benchmarks/speed.py [PART_OF_A_NAME]
"""

import json
import platform
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from harness import Kernel, lab

IN_KERNEL = Path(__file__).with_name("in_kernel.py").read_text()
REPORT = "bench.report"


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

    def added_to_a_cell(self, cell: str = "pass") -> float:
        """The mean over 200 cells of the time in the hooks, so that rare work counts too."""
        self.run("bench.time_hooks()")
        for _ in range(200):
            self.run(cell)
        return self.value("bench.hook_seconds()") / 200


@contextmanager
def notebook(
    arrays: int, imports: str = "import flax, optax, pandas", *, load: bool = True
) -> Iterator[Bench]:
    with Kernel(load=load) as kernel:
        kernel.run(
            "import sys, types\nbench = sys.modules['bench'] = types.ModuleType('bench')\n"
            f"exec({IN_KERNEL!r}, vars(bench))\n{imports}"
        )
        if arrays:
            kernel.run(f"params = bench.nested_arrays({arrays})")
        yield Bench(kernel)


def reports() -> None:
    with notebook(10_000) as b:
        first, base = b.time(REPORT, 1), b.time("bench.total")
        row("report, 10,000 arrays, first time", first, base, "sum", 10)
        row("report, 10,000 arrays", b.time(REPORT), base, "sum", 4, 2)
        peer("sum", base)
        peer("jax.profiler.device_memory_profile", b.time("bench.jax_profile", 3))
        peer("pympler summary", b.time("bench.pympler_summary", 1))
        peer("guppy3 heap", b.time("bench.guppy_heap", 1))
    with notebook(100_000) as b:
        b.time(REPORT, 1)
        row("report, 100,000 arrays", b.time(REPORT, 5), b.time("bench.total", 5), "sum", 5, 2)


def loading_late() -> None:
    with notebook(10_000, load=False) as b:
        load = b.time("lambda: get_ipython().run_line_magic('load_ext', 'jupyter_arraymem')", 1)
        first, base = b.time(REPORT, 1), b.time("bench.total")
        row("report, first time, loaded after the arrays", first, base, "sum", 10)
        peer("that %load_ext", load)


def crowded_heaps() -> None:
    with notebook(10_000) as b:
        one = b.time(REPORT)
        b.run("globals().update({f'name{i}': params for i in range(500)})")
        row("report, 500 names for the tree", b.time(REPORT), one, "one name")
        b.run("for i in range(500): del globals()[f'name{i}']")
        b.run("import json, jax.numpy as jnp\njson.stash = jnp.ones(7)")
        collect = b.time("bench.collect")
        row("report, one array only a module holds", b.time(REPORT), collect, "gc.collect", 5, 1)
        b.run("capsule = json.stash.__dlpack__()\ndel json.stash")
        row("report, one array only native code holds", b.time(REPORT, 3), collect, "gc.collect")
        b.run("del capsule\nrecords = bench.records(1_000_000)")
        collect = b.time("bench.collect")
        row("report, a million small dicts", b.time(REPORT, 5), collect, "gc.collect", 5, 2)
        peak, left = json.loads(b.run("print(bench.memory_of_a_report())"))
        print(f"{'memory during that report':<46}{peak / 1e6:>9.1f} B per container, at most 200")
        print(f"{'  still held after it, beyond the report before':<46}{left / 1e3:>8.1f} kB")


def time_limit() -> None:
    with notebook(1_000) as b:
        b.run("import json, jax.numpy as jnp\n%config ArrayMem.time_limit = 1")
        b.run("json.stash = [[[]] for _ in range(6_000_000)] + [[[jnp.ones(7)]]]")
        row("report, 12 million lists in a module", b.time(REPORT, 3), 1, "time_limit", 1)
        b.run("lists = json.stash\ndel json.stash")
        row("report, 12 million lists in a variable", b.time(REPORT, 3), 1, "time_limit", 1)


def tracking() -> None:
    with notebook(10_000) as b:
        base, plain = b.time("bench.total"), b.added_to_a_cell()
        row("tracking an empty cell, 10,000 arrays", plain, base, "sum", 0.5, 0.1)
        making = b.added_to_a_cell("x = params['block0']['layer0']['w0'] + 1")
        row("  a cell that replaces an array", making, base, "sum")
        b.run("records = bench.records(1_000_000)")
        row("  an empty one with a million records too", b.added_to_a_cell(), plain, "the first", 2)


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
        ours = b.time("bench.why")
        row("why, one array", ours, b.time("bench.objgraph_chain", 3), "objgraph", 1)
        row("why, one array", ours, b.time("bench.guppy_paths", 3), "guppy3", 1)


def tensors() -> None:
    with notebook(0, "import torch, pytorch_memlab") as b:
        b.run("tensors = {i: [torch.ones(4) for _ in range(100)] for i in range(100)}")
        row("report, 10,000 tensors", b.time(REPORT, 5), b.time("bench.memlab", 5), "memlab", 1)


def sidebar() -> None:
    with lab.running("lab") as server, lab.browser() as browser:
        page = lab.Page(browser, server)
        make = "import jax.numpy as jnp\nparams = {i: {j: jnp.ones(4) + j for j in range(100)}"
        page.open([make + " for i in range(100)}"])
        page.run_all()
        page.open_sidebar()
        page.row("params").wait_for()
        delays = [page.seconds_until_row(f"v{i}", f"v{i} = jnp.ones(10**6)") for i in range(9)]
        row("sidebar after a cell, 10,000 arrays", median(delays), 0.3, "300 ms", 1)
        peer("slowest of 9", max(delays))


PARTS: list[Callable[[], None]] = [
    reports,
    loading_late,
    crowded_heaps,
    time_limit,
    tracking,
    own_memory,
    why,
    tensors,
    sidebar,
]

if __name__ == "__main__":
    libraries = ", ".join(f"{name} {version(name)}" for name in ("ipython", "jax", "torch"))
    print(f"Python {platform.python_version()}, {libraries}")
    for part in PARTS:
        if "".join(sys.argv[1:2]) in part.__name__:
            part()

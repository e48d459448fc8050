"""Runs every test but the browser's, as jobs of one process each, two at a time.

python scripts/run_tests.py [JOB ...]

A test with a `shell` looks at the whole heap of its process, so it is slower where
PyTorch is imported. pytest-xdist would import every test file in every worker.
"""

import shlex
import subprocess
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from environments import ENVIRONMENTS, OTHER_PYTHONS, PYTEST, ROOT, install

sys.path.append(str(ROOT / "tests"))
from harness.pretend_gpu import VERSIONS as PRETEND_VERSIONS

CAPTURE = "tests/capture"
RUN_ELSEWHERE = {"browser", "mxnet", "with_tensorflow"}
# These start first, so that only short jobs are left when a core falls idle.
LONGEST = [
    *("tests/core", "tests/project", "oldest", "newest", "tests/libraries/test_parts.py"),
    *(f"gpu-torch{version}" for version in reversed(PRETEND_VERSIONS)),
    *("tensorflow", "ipython8", "tests/libraries/test_torch.py", "tests/gpu", "colab", "torch29"),
]

# What other environments leave to scripts/environments.py, as the starts of names in tests/core.
# The main environment runs it all.
SWEEPS = [
    "test_remedies.py::test_each_remedy_of_random_notebooks",
    "test_out_of_memory.py::test_tracking_and_the_budget_outlive_a_memory_error",
    "test_looking_changes_nothing.py::test_no_user_code_runs[PythonCapture]",
    # Two seeds stay, one for each oracle.
    *(
        f"test_random_notebooks.py::test_every_holder_and_promise_is_what_really_dies[{seed}]"
        for seed in range(2, 10)
    ),
]
OUR_OWN_LOGIC = [
    "test_advice.py",
    "test_browser_pages.py",
    "test_budget.py",
    "test_figures.py",
    "test_remedies_lose_nothing.py",
    "test_time_limit.py",
]
# These depend on the version of Python, which the main environment and `newest` cover.
OF_THE_INTERPRETER = ["test_guard.py", "test_plain_objects.py"]
NOT_REPEATED = {
    "newest": [*SWEEPS, *OUR_OWN_LOGIC, "test_nothing_is_lost.py", "test_timeline.py"],
    # `colab` runs `watch` on the same IPython.
    "oldest": [*SWEEPS, *OUR_OWN_LOGIC, *OF_THE_INTERPRETER, "test_watch.py"],
    # What works on IPython 7 and 9 is left out, but for what reads the shell's slots and cells.
    "ipython8": [
        *(*SWEEPS, *OUR_OWN_LOGIC, *OF_THE_INTERPRETER, "test_api.py", "test_comm.py"),
        *("test_hard_to_break.py", "test_keep_and_caches.py", "test_looking_changes_nothing.py"),
        *("test_nothing_is_lost.py", "test_out_of_memory.py", "test_paths.py", "test_process.py"),
        *("test_programs.py", "test_remedies.py", "test_tree.py", "test_watch.py"),
        *("test_peaks.py", "test_random_notebooks.py", "test_report.py", "test_scope.py"),
    ],
}
# The Pythons between the oldest and the newest repeat only these, and the capture's tests: a
# kernel's main path, and what reads the interpreter's frames and objects.
ON_EVERY_PYTHON = [
    f"tests/core/test_{name}.py" for name in ("interpreter", "running_functions", "whole_heap")
]


def parts_of_the_suite() -> list[str]:
    """Each folder, but each file of `libraries`, since each imports something else."""
    parts = set()
    for file in (ROOT / "tests").rglob("test_*.py"):
        path = file.relative_to(ROOT).parts
        if path[1] not in RUN_ELSEWHERE:
            parts.add("/".join(path if path[1] == "libraries" else path[:2]))
    return sorted(parts)


def all_jobs() -> dict[str, tuple[str | None, list[str]]]:
    """Name: its environment unless that is this one, and the arguments for Python."""
    jobs = {part: (None, [*PYTEST, part]) for part in parts_of_the_suite()}
    for name, (_, _, tests) in ENVIRONMENTS.items():
        left_out = [f"--deselect=tests/core/{start}" for start in NOT_REPEATED.get(name, [])]
        repeated = ON_EVERY_PYTHON if name in OTHER_PYTHONS else tests
        jobs[name] = name, [*PYTEST, *(each for each in repeated if each != CAPTURE), *left_out]
        if CAPTURE in tests:  # It is several times quicker with no JAX in its heap.
            jobs[f"{name}-capture"] = name, [*PYTEST, CAPTURE]
    for version in PRETEND_VERSIONS:
        jobs[f"gpu-torch{version}"] = None, [*PYTEST, "tests/gpu", "--pretend-gpu", version]
    jobs["sanitizers"] = None, ["scripts/sanitize.py"]
    # Nothing else compiles the capture with the newest headers.
    jobs["sanitizers-newest"] = "newest", ["scripts/sanitize.py"]
    return jobs


def run(name: str, installed: Future[Path] | None, arguments: list[str]) -> bool:
    """Prints all the output at the end, so that two jobs do not mix theirs."""
    try:
        command = [str(installed.result() if installed else sys.executable), *arguments]
    except subprocess.CalledProcessError as error:
        print(f"--- {name}\n{error}", flush=True)
        return False
    start = time.monotonic()
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    report = f"--- {name}, {time.monotonic() - start:.0f} s\n{done.stdout.decode(errors='replace')}"
    if done.returncode:
        report += f"Exit {done.returncode} from: {shlex.join(command)}\n"
    print(report, end="", flush=True)
    return done.returncode == 0


def main(chosen: list[str]) -> str | None:
    jobs = all_jobs()
    if unknown := set(chosen) - jobs.keys():
        return f"No such job: {', '.join(sorted(unknown))}. There are: {', '.join(jobs)}"
    order = list(dict.fromkeys(chosen or [*LONGEST, *jobs]))
    # The other environments are made while the first tests run.
    installer, cores = ThreadPoolExecutor(1), ThreadPoolExecutor(2)
    try:
        needed = dict.fromkeys(jobs[name][0] for name in order)
        pythons = {each: installer.submit(install, each) for each in needed if each}
        runs = {
            name: cores.submit(run, name, pythons.get(jobs[name][0]), jobs[name][1])
            for name in order
        }
        failed = [name for name, passed in runs.items() if not passed.result()]
    finally:
        for pool in (cores, installer):  # After Ctrl-C, start nothing more.
            pool.shutdown(wait=False, cancel_futures=True)
    return f"Failed: {', '.join(failed)}" if failed else None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

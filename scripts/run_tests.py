"""This runs the tests of some environments, each file in a process of its own.

python scripts/run_tests.py [--in-full] NAME ... [tests/FOLDER ...]

A name is `main`, `others` for all the rest, or one of those, such as `oldest`. The markers in
pyproject.toml say what each runs. With `--in-full`, each Python and IPython runs all of `core`.

A test with a `shell` looks at the whole heap of its process, so it is slower for whatever other
files have imported or left there. pytest-xdist would import every test file in every worker.
"""

import os
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from environments import ENVIRONMENTS, OTHER_PYTHONS, ROOT, install

sys.path.append(str(ROOT / "tests"))
from harness import pretend_gpu, warm
from harness.kernel import PRODUCT

# Name: the markers of what it runs.
OTHERS = {
    "repeats": ["repeat"],
    **{name: [name] for name in ("pretend_gpu", *ENVIRONMENTS)},
    **{name: [name, "every_python"] for name in ("oldest", "newest")},
    **{name: ["every_python"] for name in OTHER_PYTHONS},
}
IN_VENV = {"main": "not repeat", "repeats": "repeat"}
"""Between them, these two run every test of the main environment."""


class Job(NamedTuple):
    environment: str
    arguments: list[str]
    imports: tuple[str, ...] = ()
    """What the process that it is forked from has imported."""


def jobs_of(name: str, in_full: bool) -> Iterator[Job]:
    """The long ones come first, so that only short ones are left when a core falls idle."""
    markers = OTHERS.get(name, [])
    in_full = in_full and bool({"every_python", "ipython8"} & {*markers})
    chosen = [] if in_full else ["-m", IN_VENV.get(name, f"({' or '.join(markers)}) and not long")]
    for part, text in parts_of_the_suite():
        marked = set(re.findall(r"\bmark\.(\w+)", text))
        if name == "pretend_gpu" and "cuda" in marked:
            for version in reversed(pretend_gpu.VERSIONS):
                yield Job(name, ["-m", "pytest", part, "-m", "cuda", "--pretend-gpu", version])
        is_in_main = name == "main" and "not_in_main" not in marked
        if is_in_main or marked & {*markers} or (in_full and part.startswith("tests/core/")):
            imports = imports_of(text) if part.endswith(".py") else ()
            yield Job(name, ["-m", "pytest", part, *chosen], imports)
    # Nothing else compiles the capture with the newest headers.
    if name in ("sanitizers", "newest"):
        yield Job(name, ["scripts/sanitize.py"])


def imports_of(text: str) -> tuple[str, ...]:
    """What the process of a test file would import anyway."""
    takes_jax = re.search(r"\bshell[,)]", text) and re.search(r"jax|jnp", text)
    return ("pytest", "IPython", *(["jax"] if takes_jax else []), PRODUCT)


def parts_of_the_suite() -> list[tuple[str, str]]:
    """Each file with its text, but a whole folder where its files share a `conftest.py`."""
    texts: dict[str, str] = {}
    for file in sorted((ROOT / "tests").glob("*/**/test_*.py")):
        conftest = file.with_name("conftest.py")
        name = (file.parent if conftest.exists() else file).relative_to(ROOT).as_posix()
        texts.setdefault(name, conftest.read_text("utf-8") if conftest.exists() else "")
        texts[name] += file.read_text("utf-8")

    def likely_length(part: tuple[str, str]) -> tuple[bool, bool, int]:
        name, text = part
        return not name.endswith(".py"), "mark.long" in text, len(text)

    return sorted(texts.items(), key=likely_length, reverse=True)


def run(job: Job, installed: Future[Path] | None) -> bool:
    """Prints at the end, so that two jobs do not mix their output."""
    try:
        python = str(installed.result() if installed else sys.executable)
    except subprocess.CalledProcessError as error:
        print(f"{job.environment}: {error}", flush=True)
        return False
    start = time.monotonic()
    command = [*warm.command(python, job.imports), *job.arguments]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(command, cwd=ROOT, text=True, errors="replace", **streams)
    said = done.stdout.strip().rpartition("\n")[2]
    if done.returncode:
        said = f"\n{done.stdout}Exit {done.returncode} from: {shlex.join([python, *job.arguments])}"
    print(f"{time.monotonic() - start:4.0f} s  {title(job)}: {said}\n", end="", flush=True)
    return done.returncode == 0


def title(job: Job) -> str:
    words = [each for each in job.arguments if "/" in each or each in pretend_gpu.VERSIONS]
    return " ".join([job.environment, *words])


def main(arguments: list[str]) -> str | None:
    paths = tuple(each for each in arguments if each.startswith("tests/"))
    names = [each for each in arguments if each not in (*paths, "--in-full")] or ["main"]
    if "others" in names:
        names = [*(name for name in names if name != "others"), *OTHERS, "sanitizers"]
    if unknown := {*names} - {*(known := ["main", *OTHERS, "sanitizers"])}:
        return f"No such environment: {', '.join(sorted(unknown))}. There are: {', '.join(known)}"
    jobs = [job for name in names for job in jobs_of(name, "--in-full" in arguments)]
    jobs = [job for job in jobs if not paths or any(a.startswith(paths) for a in job.arguments)]
    # Plug-ins of installed libraries would be imported into every heap.
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    os.environ["PYTEST_ADDOPTS"] = f"-q -p no:cacheprovider {os.environ.get('PYTEST_ADDOPTS', '')}"
    os.environ.update(warm.NO_SPINNING)
    warm.share()
    # The environments are made while the first tests run. Tests also wait, hence one job more.
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    installer, workers = ThreadPoolExecutor(1), ThreadPoolExecutor(min(cores + 1, 8))
    try:
        pythons = {name: installer.submit(install, name) for name in names if name in ENVIRONMENTS}
        runs = [workers.submit(run, job, pythons.get(job.environment)) for job in jobs]
        failed = [title(job) for job, passed in zip(jobs, runs, strict=True) if not passed.result()]
    finally:
        for pool in (workers, installer):  # After Ctrl-C, start nothing more.
            pool.shutdown(wait=False, cancel_futures=True)
    if not jobs:
        return "No test was chosen."
    return f"Failed: {', '.join(failed)}" if failed else None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

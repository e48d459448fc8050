"""Runs tests against other versions, each set in an environment of its own.

python scripts/environments.py [oldest] [colab] [ipython8] [newest] [mxnet]
"""

import shutil
import subprocess
import sys
import tomllib
from itertools import chain
from pathlib import Path

ROOT = Path(__file__).parents[1]
UV = [sys.executable, "-m", "uv", "--native-tls", "--quiet"]
NEWEST_PYTHON = "3.15"

CORE = ["--editable", ".", "--group", "core-test"]
CORE_TESTS = ["tests/capture", "tests/core"]
# What the version of IPython has no bearing on is run in the other sets.
IPYTHON_TESTS = [
    "tests/core",
    "-k",
    "not (test_whole_heap or test_jax or test_numpy or test_analysis)",
]
# Whatever the host has a bearing on. Figures from github.com/googlecolab/backend-info.
COLAB = [
    *("anywidget==0.9.21", "debugpy==1.8.15", "ipykernel==6.17.1", "ipython==7.34.0"),
    *("ipywidgets==7.7.1", "jax==0.7.2", "jupyter_client==7.4.9", "numpy==2.1.3"),
    *("pandas==2.2.3", "traitlets==5.7.1"),
]
COLAB_TESTS = [f"tests/core/test_{name}.py" for name in ("comm", "free", "hosts", "tracking")]


def lower_bounds() -> list[str]:
    """Every dependency and extra, at exactly the oldest version that we allow."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    allowed = chain(project["dependencies"], *project["optional-dependencies"].values())
    return ["{}=={}".format(*requirement.split(">=")) for requirement in allowed]


# Name: Python, what to install, what to test.
ENVIRONMENTS = {
    "oldest": (
        "3.11",
        [*CORE, *lower_bounds(), "ipykernel==6.*", "jaxlib==0.4.30"],
        [*CORE_TESTS, "tests/libraries/test_clusters.py"],
    ),
    "colab": ("3.13", [*CORE, *COLAB], COLAB_TESTS),
    "ipython8": ("3.11", [*CORE, "ipython==8.*"], IPYTHON_TESTS),
    "newest": (NEWEST_PYTHON, [*CORE, "--upgrade"], CORE_TESTS),
    "mxnet": ("3.11", [*CORE, "mxnet==1.9.1", "numpy==1.23.5"], ["tests/mxnet"]),
}


def find_python(version: str) -> str:
    """This Python, or conda-forge's. Given a bare version instead, uv finds or fetches it."""
    if version == "{}.{}".format(*sys.version_info):
        return sys.executable
    if not shutil.which("micromamba"):
        return version
    prefix = ROOT / f".venv-python{version}"
    if not (prefix / "bin" / "python").exists():
        create = ["micromamba", "create", "-qy", "-p", str(prefix), "-c", "conda-forge"]
        subprocess.run([*create, f"python={version}"], check=True)
    return str(prefix / "bin" / "python")


def test(name: str) -> bool:
    version, packages, tests = ENVIRONMENTS[name]
    python = ROOT / f".venv-{name}" / "bin" / "python"
    if not python.exists():
        subprocess.run([*UV, "venv", "-p", find_python(version), python.parents[1]], check=True)
    subprocess.run([*UV, "pip", "install", "-p", python, *packages], cwd=ROOT, check=True)
    print(f"--- {name}", flush=True)
    options = ["-q", "-n", "2", "--dist", "loadfile", "-p", "no:cacheprovider"]
    return subprocess.run([python, "-m", "pytest", *options, *tests], cwd=ROOT).returncode == 0


if __name__ == "__main__":
    passed = [test(name) for name in sys.argv[1:] or ENVIRONMENTS]
    sys.exit(not all(passed))

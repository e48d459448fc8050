"""This makes the environments in which `run_tests.py` tries other versions."""

import shutil
import subprocess
import sys
import tomllib
from itertools import chain
from pathlib import Path

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
UV = [sys.executable, "-m", "uv", "--system-certs", "--quiet"]
OLDEST_PYTHON, NEWEST_PYTHON = PROJECT["requires-python"].removeprefix(">="), "3.15"
# Ubuntu 24.04's. Before 3.12.6, `_asyncio` shows the collector objects that are dead.
EARLY_PYTHON = "3.12.3"
OLD_CPU_TORCH = "pytorch=2.9.1=cpu*"

CORE = [*PROJECT["dependencies"], "--group", "core-test"]
# Figures from github.com/googlecolab/backend-info.
COLAB = [
    *("anywidget==0.9.21", "debugpy==1.8.15", "ipykernel==6.17.1", "ipython==7.34.0"),
    *("ipywidgets==7.7.1", "jax==0.7.2", "jupyter_client==7.4.9", "numpy==2.1.3"),
    *("pandas==2.2.3", "traitlets==5.7.1"),
]


def lower_bounds() -> list[str]:
    """Every dependency and extra, at exactly the oldest version that we allow."""
    allowed = chain(PROJECT["dependencies"], *PROJECT["optional-dependencies"].values())
    return ["{}=={}".format(*requirement.split(">=")) for requirement in allowed]


def pythons_between() -> list[str]:
    """Each minor version after the oldest and before the newest."""
    oldest, newest = (int(version.split(".")[1]) for version in (OLDEST_PYTHON, NEWEST_PYTHON))
    return [f"3.{minor}" for minor in range(oldest + 1, newest)]


# Name: Python, what to install.
OTHER_PYTHONS = {f"python{each}": (each, CORE) for each in (EARLY_PYTHON, *pythons_between())}
ENVIRONMENTS = {
    "oldest": (OLDEST_PYTHON, [*CORE, *lower_bounds(), "ipykernel==6.*", "jaxlib==0.4.30"]),
    "newest": (NEWEST_PYTHON, [*CORE, "--upgrade"]),
    "tensorflow": ("3.11", [*CORE, "tensorflow-cpu"]),
    "ipython8": ("3.11", [*CORE, "ipython==8.*"]),
    "colab": ("3.13", [*CORE, *COLAB]),
    "torch29": ("3.13", [*CORE, "torch==2.9.1"]),
    **OTHER_PYTHONS,
    "mxnet": ("3.11", [*CORE, "mxnet==1.9.1", "numpy==1.23.5"]),
}


def from_conda_forge(name: str, *packages: str) -> str | None:
    """The Python of a prefix with these packages. None without micromamba."""
    if not shutil.which("micromamba"):
        return None
    prefix = ROOT / f".venv-conda-{name}"
    if not (prefix / "bin" / "python").exists():
        create = ["micromamba", "create", "-qy", "-p", str(prefix), "-c", "conda-forge"]
        subprocess.run([*create, *packages], check=True)
    return str(prefix / "bin" / "python")


def make_venv(version: str, folder: Path) -> None:
    """Given a bare version, uv finds or fetches that Python."""
    is_this_python = version == "{}.{}".format(*sys.version_info)
    base = sys.executable if is_this_python else from_conda_forge(version, f"python={version}")
    subprocess.run([*UV, "venv", "-p", base or version, folder], check=True)


def install(name: str) -> Path:
    """The environment's Python."""
    version, packages = ENVIRONMENTS[name]
    python = ROOT / f".venv-{name}" / "bin" / "python"
    # PyPI's old PyTorch comes with gigabytes of CUDA, and conda-forge has one without.
    if name == "torch29" and (own := from_conda_forge(name, f"python={version}", OLD_CPU_TORCH)):
        python, packages = Path(own), CORE
    if not python.exists():
        make_venv(version, python.parents[1])
    subprocess.run([*UV, "pip", "install", "-p", python, *packages], cwd=ROOT, check=True)
    # An editable install would rebuild the capture under running tests. One build serves every
    # Python, since it keeps to the stable ABI.
    minor = ".".join(version.split(".")[:2])
    site = python.parents[1] / "lib" / f"python{minor}" / "site-packages"
    (site / "checkout.pth").write_text(f"{ROOT}\n")
    return python

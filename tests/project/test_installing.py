"""Installs the package into fresh environments outside the checkout."""

import os
import re
import subprocess
import sys

import pytest
from harness import ROOT, run_script

USE_IT = """
import sys, pathlib, jupyter_arraymem
from IPython.core.interactiveshell import InteractiveShell
assert jupyter_arraymem.__file__.startswith(sys.prefix)
assert pathlib.Path(jupyter_arraymem.__file__).with_name('_generated').joinpath('widget.js').exists()
assert pathlib.Path(sys.prefix, 'share/jupyter/labextensions/jupyter-arraymem/package.json').exists()
shell = InteractiveShell.instance()
for cell in ('%load_ext jupyter_arraymem', 'import jax.numpy as jnp; jnp.ones(256)', '%live_arrays free', '%live_arrays --version'):
    assert shell.run_cell(cell, store_history=True).success
"""  # noqa: E501


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def test_nothing_says_to_install_by_our_bare_name():
    """We are not on PyPI, so the name could fetch a stranger's package."""
    by_name = re.compile(r"""install (-\S+ )*['"]?jupyter[-_]arraymem""", re.IGNORECASE)
    shipped = ["README.md", "docs/*.md", "notebooks/*.ipynb", "jupyter_arraymem/**/*.py"]
    files = [
        file for pattern in (*shipped, "labextension/src/**/*.ts") for file in ROOT.glob(pattern)
    ]
    assert [file.name for file in files if by_name.search(file.read_text("utf-8"))] == []


def wheel(folder):
    """What `make dist` builds and checks."""
    run(sys.executable, ROOT / "scripts" / "dist.py", folder)
    platform = "manylinux" * (sys.platform == "linux")
    [built], [_] = folder.glob(f"*-cp311-abi3-{platform}*.whl"), folder.glob("*.tar.gz")
    return built


def git_url(folder):
    """A repository of the working tree, which may be ahead of its own."""
    git = ["git", f"--git-dir={folder / '.git'}", f"--work-tree={ROOT}"]
    run("git", "init", folder)
    run(*git, "add", "--all", cwd=ROOT)
    run(*git, "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "test")
    return f"git+file://{folder}"


@pytest.mark.long
@pytest.mark.parametrize(
    ("source", "compiler", "capture"),
    [(wheel, {}, "compiled"), (git_url, {"CC": "no-such-compiler"}, "python")],
)
def test_it_runs_when_installed(tmp_path, source, compiler, capture):
    python, uv = (
        tmp_path / "venv" / "bin" / "python",
        [sys.executable, "-m", "uv", "--system-certs"],
    )
    run(*uv, "venv", "--python", sys.executable, tmp_path / "venv")
    package = source(tmp_path / "source")
    run(*uv, "pip", "install", "--python", python, package, env=os.environ | compiler)
    printed = run_script(USE_IT, {"IPYTHONDIR": str(tmp_path)}, python, tmp_path)
    assert "Freed 1.0 KiB" in printed
    assert f"{capture} capture" in printed

"""Builds the capture with warnings as errors and sanitizers on, and runs its tests on that build.

python scripts/sanitize.py
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
COMPILER = os.environ.get("CC", "cc")
FLAGS = [
    *("-std=c11", "-Wall", "-Wextra", "-Wshadow", "-Werror", "-g", "-O1", "-shared", "-fPIC"),
    *("-fsanitize=address,undefined", "-fno-sanitize-recover=all"),
]


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        package = Path(folder, "jupyter_arraymem")
        made = shutil.ignore_patterns("*.so", "__pycache__")  # Other tests are writing there.
        shutil.copytree(ROOT / package.name, package, ignore=made)
        shutil.copytree(ROOT / "tests" / "capture", Path(folder, "tests"), ignore=made)
        shutil.copy(ROOT / "pyproject.toml", folder)  # It declares the markers.
        source = package / "_heap" / "_compiled.c"
        headers = ["-isystem", sysconfig.get_path("include")]
        built = source.with_suffix(".abi3.so")
        subprocess.run([COMPILER, *FLAGS, *headers, source, "-o", built], check=True)
        runtime = subprocess.check_output([COMPILER, "-print-file-name=libasan.so"], text=True)
        environment = {
            "LD_PRELOAD": runtime.strip(),
            "PYTHONMALLOC": "malloc",  # Python's own allocator would hide a freed object.
            "ASAN_OPTIONS": "detect_leaks=0",  # Python does not free all at exit.
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        }
        # With the copy as the working directory, its package comes before the installed one.
        tests = [sys.executable, "-m", "pytest", "-s", "-k", "not PythonCapture", "tests"]
        return subprocess.run(tests, cwd=folder, env=os.environ | environment).returncode


if __name__ == "__main__":
    if sys.platform != "linux":
        print("The sanitizers are run only on Linux.")
    else:
        sys.exit(main())

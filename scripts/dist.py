"""This builds the source package, and from it a wheel with the compiled capture, and checks both.

python scripts/dist.py FOLDER

On Linux the wheel is a manylinux one. One wheel serves every Python, by the stable ABI.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

ROOT = Path(__file__).parents[1]


def run(*arguments: str | Path) -> None:
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])  # For patchelf.
    subprocess.run([sys.executable, "-m", *arguments], check=True, env=os.environ | {"PATH": path})


def main(folder: Path) -> str | None:
    with TemporaryDirectory() as temporary:
        built = Path(temporary)
        run("build", "--no-isolation", "--outdir", built, ROOT)
        [wheel] = built.glob("*-abi3-*.whl")
        # The capture is optional, so a build whose compiler fails still succeeds.
        with ZipFile(wheel) as archive:
            if not any(name.endswith((".abi3.so", ".pyd")) for name in archive.namelist()):
                return "The wheel lacks the compiled capture. It needs a C compiler and Python.h."
        if sys.platform == "linux":
            run("auditwheel", "repair", "--wheel-dir", built, wheel)
            wheel.unlink()
        run("twine", "check", "--strict", *built.iterdir())
        folder.mkdir(parents=True, exist_ok=True)
        for file in built.iterdir():
            print(shutil.copy(file, folder))
    return None


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))

"""Builds the front-end bundles, which are committed so that installing needs no Node.

python scripts/bundles.py          build them, and record the hash of their sources
python scripts/bundles.py --check  fail if the sources have changed since
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

import protocol

ROOT = Path(__file__).parents[1]
SOURCES = ROOT / "labextension"
GENERATED = ROOT / "jupyter_arraymem" / "_generated"
STAMP = GENERATED / "sources.sha256"


def source_hash() -> str:
    """The bundles' own hashes would not do: they vary with the directory of the build."""
    settings = [SOURCES / name for name in ("package.json", "package-lock.json", "tsconfig.json")]
    digest = hashlib.sha256()
    for file in sorted([*settings, *filter(Path.is_file, (SOURCES / "src").rglob("*"))]):
        digest.update(file.relative_to(SOURCES).as_posix().encode() + b"\0")
        digest.update(file.read_bytes().replace(b"\r\n", b"\n") + b"\0")
    return digest.hexdigest() + "\n"


def build() -> None:
    protocol.FILE.write_text(protocol.source())
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    subprocess.run(
        ["npm", "run", "build"], cwd=SOURCES, env=os.environ | {"PATH": path}, check=True
    )
    STAMP.write_text(source_hash())


if __name__ == "__main__":
    if "--check" not in sys.argv:
        build()
    elif protocol.FILE.read_text() != protocol.source():
        sys.exit("protocol.ts differs from the Python messages. Run: make bundles")
    elif STAMP.read_text() != source_hash():
        sys.exit("The bundles are older than labextension/. Run: make bundles")

"""Stand-ins for NVIDIA's two driver libraries, for the real `pynvml` to call."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

START_CUDA = "import ctypes; ctypes.CDLL('libcuda.so.1').cuInit(0);"
"""Does what an array library would have done."""
US = -1
"""Stands for the id of the process that asks."""
NOT_AVAILABLE = -1
"""What Windows gives as a process's bytes."""
RESERVED = 300 * 2**20


class Gpu(NamedTuple):
    used: int
    total: int
    processes: tuple[tuple[int, int], ...] = ()
    """Each id, with its bytes."""
    is_mig: bool = False


def build_driver(folder, gpus, visible=None, *, has_context=True, is_old=False):
    """Returns the environment for a new process.

    `visible` gives the place in `gpus` of each CUDA ordinal. An old driver lacks `MemoryInfo_v2`.
    """
    visible = range(len(gpus)) if visible is None else visible
    rows = (
        f"{{{gpu.used}ull, {gpu.total}ull, {gpu.is_mig:d}, {len(gpu.processes)}, "
        f"{{{''.join(f'{{{pid}, {nbytes}}}, ' for pid, nbytes in gpu.processes)}}}}}"
        for gpu in gpus
    )
    macros = {
        "GPUS": ", ".join(rows),
        "VISIBLE": ", ".join(map(str, visible)),
        "HAS_CONTEXT": int(has_context),
        "IS_OLD": int(is_old),
        "RESERVED": RESERVED,
    }
    for name, is_cuda in (("libcuda.so.1", 1), ("libnvidia-ml.so.1", 0)):
        flags = [f"-D{key}={value}" for key, value in {**macros, "IS_CUDA": is_cuda}.items()]
        output = ["-shared", "-fPIC", f"-Wl,-soname,{name}", "-o", Path(folder, name)]
        subprocess.run(["gcc", *flags, *output, Path(__file__).with_suffix(".c")], check=True)
    paths = filter(None, [str(folder), os.environ.get("LD_LIBRARY_PATH")])
    return {"LD_LIBRARY_PATH": os.pathsep.join(paths)}

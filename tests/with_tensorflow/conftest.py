"""Run in an environment of its own: see scripts/environments.py."""

import ctypes
import gc
from pathlib import Path

import pytest
import tensorflow as tf
from harness import Shell

_FRAMEWORK = Path(tf.sysconfig.get_lib()) / "libtensorflow_framework.so.2"


def in_use():
    return tf.config.experimental.get_memory_info("CPU:0")["current"]


class CountingShell(Shell):
    def frees(self, target=""):
        """What `free` promised and reported, once the allocator's own counter has borne it out."""
        gc.collect()
        promised, before = self.json(f"free {target} --dry-run")["nbytes"], in_use()
        assert self.json(f"free {target}")["nbytes"] == promised
        assert before - in_use() == pytest.approx(promised, abs=2**16)
        return promised


@pytest.fixture(scope="session", autouse=True)
def _count_allocations():
    ctypes.CDLL(_FRAMEWORK)._ZN3tsl23EnableCPUAllocatorStatsEv()


@pytest.fixture
def shell(library):
    """`new()` makes a tensor of 4 MiB."""
    with CountingShell() as shell:
        shell.run("import gc, numpy as np, tensorflow as tf, somelib")
        shell.run("new = lambda: tf.random.uniform((1024, 1024))")
        yield shell
        vars(library).clear()
